"""The libraries that end every CUDA link line: NVIDIA's runtimes, and the C and C++ ones."""

from __future__ import annotations

from linkscope.model.links import Input

DEVICE_RUNTIME = "cudadevrt"
# These hold no device code, so nothing is hidden from the device link if they are not on this machine.
HOST_RUNTIMES = frozenset(
    "c m rt dl pthread util stdc++ stdc++fs gcc gcc_s gomp atomic cuda cudart cudart_static culibos".split()
)
# The import libraries of Windows that Visual Studio and CMake put on every line, and the like. None has device code.
WINDOWS_LIBRARIES = frozenset(
    """kernel32 user32 gdi32 winspool comdlg32 advapi32 shell32 ole32 oleaut32 uuid odbc32 odbccp32 ws2_32 winmm shlwapi
    comctl32 opengl32 glu32 dbghelp psapi bcrypt crypt32 d3d11 d3d12 dxgi""".split()
)


def library_name(given: Input) -> str:
    """`m`, for both `-lm` and `/usr/lib/libm.so.6`."""
    return given.library or given.name.removeprefix("lib").partition(".")[0]


def is_runtime(given: Input) -> bool:
    is_library = not given.path or given.name.startswith("lib") or given.name.endswith(".lib")
    library = library_name(given)
    return is_library and (library in HOST_RUNTIMES or library == DEVICE_RUNTIME)
