"""The libraries that end every CUDA link line: NVIDIA's runtimes, and the C and C++ ones."""

from __future__ import annotations

from linkscope.model.links import Input

DEVICE_RUNTIME = "cudadevrt"
# These hold no device code, so nothing is hidden from the device link if they are not on this machine.
HOST_RUNTIMES = frozenset(
    "c m rt dl pthread util stdc++ stdc++fs gcc gcc_s gomp atomic cuda cudart cudart_static culibos".split()
)


def library_name(given: Input) -> str:
    """`m`, for both `-lm` and `/usr/lib/libm.so.6`."""
    return given.library or given.name.removeprefix("lib").partition(".")[0]


def is_runtime(given: Input) -> bool:
    is_library = not given.path or given.name.startswith("lib") or given.name.endswith(".lib")
    library = library_name(given)
    return is_library and (library in HOST_RUNTIMES or library == DEVICE_RUNTIME)
