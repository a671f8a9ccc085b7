#!/usr/bin/env bash
# test_install.sh [PYTHON]: install the last commit from a git URL and from a folder of wheels with no index, and run
# each outside the checkout.
set -euo pipefail
python=${1:-python3}
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$python" -m venv online
online/bin/pip install --quiet "git+file://$checkout"
online/bin/pip wheel --quiet --wheel-dir wheels "git+file://$checkout"
"$python" -m venv offline
offline/bin/pip install --quiet --no-index --find-links wheels linkscope

echo '__device__ int twice(int x) { return 2 * x; }' | tee first.cu >second.cu
nvcc -dc first.cu second.cu
for venv in online offline; do
  $venv/bin/linkscope demo >demo.txt
  grep -q 'tide: FAILS' demo.txt
  $venv/bin/linkscope check --inline twice -- nvcc -dlink first.o second.o
  rm -rf .linkscope
  $venv/bin/linkscope record -- g++ -shared -x c++ /dev/null -o empty.so
  grep -q empty.so .linkscope/links.json
  $venv/bin/python -c 'from importlib.resources import files; assert files("linkscope.tui").joinpath("explorer.tcss").is_file()'
done
