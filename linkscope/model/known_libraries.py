"""The libraries that people most often leave off a host link, by the symbols that are then undefined.

A name only suggests where to look. Where the library is at hand, its symbol table decides.
"""

from __future__ import annotations

import re
from typing import NamedTuple


class KnownLibrary(NamedTuple):
    symbols: str  # a pattern
    title: str
    names: tuple[str, ...]  # for -l, the usual one first
    flags: str = ""  # what to add, if that is more than the usual name

    @property
    def advised_flags(self) -> str:
        return self.flags or f"-l{self.names[0]}"


_KNOWN_LIBRARIES = (
    KnownLibrary(r"_*cuda[A-Z]\w+", "the CUDA runtime", ("cudart", "cudart_static")),
    KnownLibrary(
        r"cu[A-Z]\w+", "the CUDA driver", ("cuda",), "-lcuda (without a driver, from the toolkit's lib64/stubs)"
    ),
    KnownLibrary(
        r"cublasLt\w+",
        "cuBLASLt",
        ("cublasLt", "cublasLt_static"),
        "-lcublasLt (with static cuBLAS, -lcublasLt_static -lculibos)",
    ),
    KnownLibrary(r"culibos\w+", "the base of NVIDIA's static libraries", ("culibos",)),
    *(
        KnownLibrary(rf"{name}[A-Z]\w+", f"the {name} library", (name, f"{name}_static"))
        for name in ("cublas", "cufft", "curand", "cusparse", "cusolver", "cudnn", "nvrtc", "nccl", "nvJitLink")
    ),
    KnownLibrary(r"nvshmem[a-z]?_\w+", "NVSHMEM", ("nvshmem_host", "nvshmem")),
    KnownLibrary(r"P?MPI_\w+|ompi_\w+", "MPI", ("mpi",), "-lmpi (or link with mpicxx)"),
    KnownLibrary(r"mpi_\w+_", "MPI for Fortran", ("mpi_mpifh", "mpifort"), "its libraries (link with mpifort)"),
    KnownLibrary(r"(?:GOMP|omp|__kmpc)_\w+", "OpenMP", ("gomp", "omp"), "-fopenmp (for nvcc, -Xcompiler -fopenmp)"),
    KnownLibrary(r"__(?:a|t|ub|l)san_\w+", "a sanitizer", (), "the objects' own -fsanitize= option"),
    KnownLibrary(r"__gcov_\w+", "GCC's coverage library", ("gcov",), "--coverage"),
    KnownLibrary(r"_gfortran_\w+", "the Fortran runtime", ("gfortran",)),
    KnownLibrary(
        r"(?:__cxa_|__gxx_|_Z(?:T[ISV])?N?K?(?:S[tasiod]|10__cxxabi)|_Z(?:nw|na|dl|da)).+",
        "the C++ runtime",
        ("stdc++",),
        "-lstdc++ (or link with g++)",
    ),
    KnownLibrary(
        r"dl(?:open|sym|close|error|mopen|vsym)|shm_\w+|clock_gettime|(?:pthread|sem)_\w+",
        "glibc",
        ("rt", "pthread", "dl"),
        "-lrt -lpthread -ldl",
    ),
)


def known_library_of(symbol: str) -> KnownLibrary | None:
    return next((library for library in _KNOWN_LIBRARIES if re.fullmatch(library.symbols, symbol)), None)
