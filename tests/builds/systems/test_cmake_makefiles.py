"""Written samples of what CMake's Makefile generator leaves."""

from linkscope.model.links import Driver, Role
from tests.builds.helpers import links_of, write


def test_cmake_with_clang_calls_nvlink_once_for_each_target(tmp_path):
    folder = "sub/CMakeFiles/app.dir"
    recipes = "".join(f"{folder}/sm_{n}.cubin: a.o\n\t/cuda/bin/nvlink -arch=sm_{n} -o=$@ sub/a.o\n" for n in (75, 80))
    files = {
        "CMakeCache.txt": "",
        "CMakeFiles/TargetDirectories.txt": f"{tmp_path}/{folder}\n",
        f"{folder}/build.make": recipes,
        f"{folder}/link.txt": "clang++-19 a.o CMakeFiles/app.dir/cmake_device_link.o -o app",
    }
    (link,) = links_of(write(tmp_path, files))
    assert (link.device.targets, link.device.driver) == (("sm_75", "sm_80"), Driver.NVCC)
    assert [one.role for one in link.host.inputs] == [Role.USER, Role.DEVICE_OUTPUT]
