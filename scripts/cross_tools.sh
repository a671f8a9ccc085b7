#!/usr/bin/env bash
# cross_tools.sh RELEASE: install that release's nvlink for Windows and for aarch64, with Wine and QEMU to run them.
# Prints the folder that holds `windows` and `aarch64`. Needs Debian or Ubuntu on x86-64, and root or sudo the first time.
set -euo pipefail
release=$1
root=${CUDA_TOOLKITS:-$HOME/.cache/cuda-toolkits}/$release-cross

missing=()
for package in wine wine64 qemu-user g++-aarch64-linux-gnu; do
  [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
done
if [ ${#missing[@]} -gt 0 ]; then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get -qq update
  "${as_root[@]}" apt-get -qq install -y --no-install-recommends "${missing[@]}"
fi >&2

unpack() {
  python3 -m pip install -q --upgrade --no-deps --only-binary :all: --platform "$2" --target "$root/$1" \
    nvidia-cuda-{nvcc,runtime}=="$release.*"
}
if [ ! -e "$root/ready" ]; then
  unpack windows win_amd64
  unpack aarch64 manylinux2014_aarch64
  touch "$root/ready"
fi >&2
echo "$root"
