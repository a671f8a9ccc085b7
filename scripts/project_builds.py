"""The real projects that `real_projects.py` checks. Each is fetched and built once, under the user's cache folder.

Needs Debian with gfortran, libopenmpi-dev, liblapack-dev and python3-dev, and micromamba. No GPU or driver is needed.
"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "linkscope-projects")

_PYTHON = shlex.quote(sys.executable)

# Takes a source package from another Debian suite, and leaves the system's own lists as they are.
_DEBIAN_SOURCE = r"""
debian_source() {
  local package=$1 suite=$2 component=$3
  mkdir -p apt/lists/partial apt/sources source
  sed "/^$/q; s/^Types:.*/Types: deb-src/; s/^Suites:.*/Suites: $suite/; s/^Components:.*/Components: $component/" \
    /etc/apt/sources.list.d/debian.sources >apt/sources/debian.sources
  local apt=(apt-get -q -o Dir::Etc::sourcelist=/dev/null -o "Dir::Etc::sourceparts=$PWD/apt/sources"
    -o "Dir::State::lists=$PWD/apt/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
  "${apt[@]}" update
  (cd apt && "${apt[@]}" source --download-only "$package")
  tar xf apt/*.orig.tar.?z -C source --strip-components=1
  rm -r apt
}
"""


class RealLink(NamedTuple):
    target: str
    build: Path  # what `linkscope check` is given
    folder: Path  # where the line runs
    line: list[str]


def environment() -> dict[str, str]:
    """That of a user who has the projects' toolkit on PATH."""
    return {**os.environ, "PATH": f"{toolkit()}/bin{os.pathsep}{os.environ['PATH']}"}


def toolkit() -> Path:
    """CUDA 12.8, the release for which conda-forge has all the static libraries, laid out as NVIDIA does."""
    script = """
        micromamba create -q -y -p "$PWD/conda" -c conda-forge cuda-version=12.8 cuda-nvcc-tools cuda-nvcc-impl \
          cuda-cudart-static cuda-cudart-dev cuda-cccl cuda-driver-dev libcufft-dev libcufft-static libcurand-dev \
          libcurand-static
        ln -s targets/x86_64-linux/lib conda/lib64
        rm -rf conda/include
        ln -s targets/x86_64-linux/include conda/include
    """
    return _made("toolkit", script, dict(os.environ)) / "conda"


def _made(name: str, script: str, variables: dict[str, str] | None = None) -> Path:
    folder = HOME / name
    if not (folder / "complete").exists():
        variables = variables or environment()
        print(f"Building {name}; the log is {folder}/build.log", file=sys.stderr, flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with open(folder / "build.log", "w") as log:
            command = ["bash", "-ec", _DEBIAN_SOURCE + script]
            subprocess.run(command, cwd=folder, env=variables, stdout=log, stderr=log, check=True)
        (folder / "complete").touch()
    return folder


def _cmake_link(build: Path, target: str) -> RealLink:
    (record,) = build.glob(f"**/CMakeFiles/{target}.dir/link.txt")
    return RealLink(target, build, record.parents[2], shlex.split(record.read_text()))


def kokkos_source() -> Path:
    script = "git clone --depth 1 --branch 4.6.01 https://github.com/kokkos/kokkos source"
    return _made("kokkos-source", script) / "source"


def kokkos() -> list[RealLink]:
    """With relocatable device code. One program is linked by nvcc_wrapper, and one through kokkos_launch_compiler."""
    source = shlex.quote(str(kokkos_source()))
    script = f"""
        cmake -G 'Unix Makefiles' -S {source} -B build -DCMAKE_INSTALL_PREFIX="$PWD/installed" \
          -DCMAKE_CXX_COMPILER={source}/bin/nvcc_wrapper -DCMAKE_BUILD_TYPE=None -DKokkos_ENABLE_CUDA=ON \
          -DKokkos_ARCH_AMPERE80=ON -DKokkos_ENABLE_CUDA_RELOCATABLE_DEVICE_CODE=ON -DKokkos_ENABLE_OPENMP=ON
        make -C build install
        for compiler in g++ "$PWD/installed/bin/nvcc_wrapper"; do
          cmake -G 'Unix Makefiles' -S {source}/example/build_cmake_installed -B "by-${{compiler##*/}}" \
            -DCMAKE_PREFIX_PATH="$PWD/installed" -DCMAKE_CXX_COMPILER="$compiler"
          make -C "by-${{compiler##*/}}" VERBOSE=1
        done
    """
    folder = _made("kokkos", script)
    return [_cmake_link(folder / build, "example") for build in ("by-nvcc_wrapper", "by-g++")]


def arpack() -> list[RealLink]:
    """Fortran with MPI, BLAS and LAPACK: static with CMake's own MPI flags, and shared with the MPI wrappers."""
    programs = ["issue46", "icb_parpack_c", "icb_parpack_cpp"]
    script = f"""
        debian_source arpack trixie main
        configure() {{ cmake -G 'Unix Makefiles' -S source -DCMAKE_BUILD_TYPE=None -DMPI=ON -DICB=ON "$@"; }}
        configure -B static -DBUILD_SHARED_LIBS=OFF
        FC=mpif90 CC=mpicc CXX=mpicxx configure -B shared
        make -C static {" ".join(programs)}
        make -C shared {" ".join(programs)}
    """
    folder = _made("arpack", script)
    targets = {"static": programs, "shared": ["arpack", "parpack", *programs]}
    return [_cmake_link(folder / build, target) for build in targets for target in targets[build]]


def kmcuda() -> list[RealLink]:
    """A Python extension with CUDA kernels, cuRAND and OpenMP. Only with --no-undefined can a lost library show."""
    script = f"""
        {_PYTHON} -m pip download --no-deps --no-binary libKMCUDA libKMCUDA==6.2.3
        {_PYTHON} -m pip install --target numpy 'numpy<2'
        mkdir source
        tar xf *.tar.gz -C source --strip-components=1
        # It predates today's compilers and Python 3.9.
        sed -i 's/ -Werror//' source/CMakeLists.txt
        sed -i -E 's/if (Py.*[)]) [{{]/if (\\1) {{/' source/python.cc
        configure() {{
          cmake -G 'Unix Makefiles' -S source -DDISABLE_R=ON -DCUDA_ARCH=80 "$@" \
            -DNUMPY_INCLUDES="$PWD/numpy/numpy/core/include" -DCUDA_TOOLKIT_ROOT_DIR={shlex.quote(str(toolkit()))}
        }}
        configure -B plain
        configure -B strict -DCMAKE_SHARED_LINKER_FLAGS=-Wl,--no-undefined
        make -C plain
        make -C strict
    """
    folder = _made("kmcuda", script)
    return [_cmake_link(folder / build, "KMCUDA") for build in ("plain", "strict")]


def cuda_samples() -> list[RealLink]:
    """NVIDIA's samples on static cuFFT, whose callbacks need a device link, and static cuRAND. Plain Makefiles."""
    samples = ["simpleCUFFT_callback", "MersenneTwisterGP11213"]
    make = f"make CUDA_PATH={shlex.quote(str(toolkit()))} SMS=80"
    script = f"""
        debian_source nvidia-cuda-samples trixie 'contrib non-free'
        cd source/Samples/4_CUDA_Libraries
        for sample in {" ".join(samples)}; do
          (cd $sample && {_PYTHON} -m linkscope record -- {make} >make.log)
        done
    """
    parent = _made("cuda-samples", script) / "source/Samples/4_CUDA_Libraries"
    links = []
    for sample in samples:
        folder = parent / sample
        (line,) = [line for line in (folder / "make.log").read_text().splitlines() if f" -o {sample} " in line]
        links.append(RealLink(sample, folder, folder, shlex.split(line)))
    return links


PROJECTS: dict[str, Callable[[], list[RealLink]]] = {
    "kokkos": kokkos,
    "arpack": arpack,
    "kmcuda": kmcuda,
    "cuda-samples": cuda_samples,
}
