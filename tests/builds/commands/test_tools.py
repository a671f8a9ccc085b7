"""Launchers, wrappers and the other tools that link."""

import pytest

from linkscope.model.links import Driver
from tests.builds.helpers import files_of, parse, write


@pytest.mark.parametrize(
    "launcher",
    [
        "ccache",
        "A=1 env B=2 time",
        "cmake -E env C=3",
        "sccache /opt/wrap.sh",
        "kokkos_launch_compiler /k/nvcc_wrapper c++",
    ],
)
def test_launchers_are_skipped(launcher):
    link = parse(f"{launcher} x86_64-conda-linux-gnu-g++-12 a.o -o app")
    assert (link.name, link.device, files_of(link.host)) == ("app", None, ["a.o"])


@pytest.mark.parametrize(
    "tool",
    [
        "/k/nvcc_wrapper",
        "OMPI_CXX=/k/nvcc_wrapper mpicxx",
        "kokkos_launch_compiler /k/nvcc_wrapper c++ c++ -DKOKKOS_DEPENDENCE",
    ],
)
def test_nvcc_wrapper_hides_response_files_from_nvlink(tool, tmp_path):
    write(tmp_path, {"more": "hidden.a"})
    link = parse(
        f"{tool} -arch=sm_80 -fopenmp -Wl,-rpath,/x a.o b.a a.o @more libz.so.1 --remove-duplicate-link-files", tmp_path
    )
    assert (link.refusal, link.doubts) == ("", ())
    assert files_of(link.device) == ["b.a", "a.o"]
    assert files_of(link.host) == ["b.a", "a.o", "libz.so.1", "hidden.a"]


def test_direct_nvlink():
    device = parse("nvlink -arch sm_80 -r --kernels-used=a,b x.cubin -Llib -lq -o=out.cubin").device
    assert (device.driver, device.targets, device.output) == (Driver.NVLINK, ("sm_80",), "/project/out.cubin")
    assert [one.spelling for one in device.inputs] == ["x.cubin", "-lq"]
    assert (device.options.relocatable, device.options.kernels_used) == (True, ("a", "b"))


def test_compilers_that_run_nvlink_themselves():
    assert parse("clang++ a.o -o app").device is None
    assert parse("clang++ --offload-link --offload-arch=sm_80 a.o").device.driver is Driver.CLANG
    assert parse("mpif90 a.o -o app").device is None
    assert parse("nvfortran -cuda -gpu=cc80,nordc a.o").device is None
    link = parse("mpif90 -acc -gpu=cc70,cc80 a.o libb.a -o app")
    assert (link.device.driver, link.device.targets) == (Driver.NVHPC, ("sm_70", "sm_80"))
    assert link.doubts


def test_msvc_link(tmp_path):
    write(tmp_path, {"Lib/Core.lib": "", "objects.rsp": '"x64\\a b.obj"'.encode("utf-16")})
    host = parse(
        "link.exe /DLL /LIBPATH:lib core.lib user32.lib @objects.rsp /WHOLEARCHIVE:core /FORCE:MULTIPLE", tmp_path
    ).host
    assert [(one.path, one.whole) for one in host.inputs] == [
        (f"{tmp_path}/x64/a b.obj", False),
        (f"{tmp_path}/Lib/Core.lib", True),
        ("", False),
    ]
    assert (host.shared, host.options.allows_duplicates, host.options.checks_objects) == (True, True, True)
