"""Visual Studio folders, copied from Windows."""

import os
import shutil

import pytest

from linkscope.model.host_options import Linker
from linkscope.model.links import LineSource, Role
from tests.builds.helpers import files_of, links_of, write


@pytest.fixture
def visual_studio(objects):
    """The layout is Visual Studio's. The objects are not Windows ones, which the commands do not depend on."""
    arguments = r'/OUT:"C:\CODE\X64\DEBUG\APP.EXE" /LIBPATH:"C:\CODE\X64\DEBUG" CORE.LIB KERNEL32.LIB'
    inputs = "X64\\DEBUG\\SCALE.CU.OBJ\r\nX64\\DEBUG\\APP.DEVICE-LINK.OBJ"
    tracked = f"^C:\\CODE\\APP\\X64\\DEBUG\\SCALE.CU.OBJ\r\n{arguments} {inputs}\r\n"
    files = {"app/app.vcxproj": "", "app/x64/Debug/app.tlog/link.command.1.tlog": tracked.encode("utf-16")}
    folder = write(objects.parent / "copied", {**files, "x64/Debug/core.lib": "!<arch>\n"})
    shutil.copy(objects / "scale.o", folder / "app/x64/Debug/scale.cu.obj")
    return folder


def test_visual_studio_folder_with_its_log(visual_studio):
    line = (
        r'  C:\code\app>"C:\Program Files\CUDA\v12.4\bin\nvcc.exe" -dlink -o x64\Debug\app.device-link.obj -Xcompiler '
        r'"/EHsc /W3" -L"C:\code\x64\Debug" core.lib kernel32.lib '
        r"-gencode=arch=compute_86,code=sm_86 x64\Debug\scale.cu.obj"
    )
    (link,) = links_of(write(visual_studio, {"app/x64/Debug/app.log": line + "\r\n"}))
    assert (link.name, link.device.targets, link.toolkit.release) == ("app", ("sm_86",), (12, 4))
    found = [os.path.relpath(one.path, visual_studio) for one in link.device.inputs if one.path]
    assert found == ["x64/Debug/core.lib", "app/x64/Debug/scale.cu.obj"]
    assert [one.role for one in link.host.inputs].count(Role.DEVICE_OUTPUT) == 1


def test_visual_studio_folder_without_a_log_is_a_guess(visual_studio):
    (link,) = links_of(visual_studio)
    assert (link.line_source, files_of(link.device)) == (LineSource.GUESSED, ["scale.cu.obj", "core.lib"])
    assert link.host.options.linker is Linker.MSVC
    (visual_studio / "app/x64/Debug/app.tlog/link.command.1.tlog").unlink()
    assert files_of(links_of(visual_studio)[0].device) == ["scale.cu.obj", "core.lib"]


@pytest.mark.parametrize(
    "form",
    [r"2>  C:\code\app>{}", 'CUDA 12.4.targets(908,9): error MSB3721: The command "{}" exited with code 255.'],
)
def test_device_link_in_a_parallel_or_failed_msbuild_log(visual_studio, form):
    command = r'"C:\CUDA\v12.4\bin\nvcc.exe" -dlink -o x64\Debug\app.device-link.obj -arch=sm_86 x64\Debug\scale.cu.obj'
    log = f"  scale.cu\r\n{form.format(command)}\r\n".encode("utf-16")
    (link,) = links_of(write(visual_studio, {"app/x64/Debug/app.log": log}))
    assert (link.line_source, link.device.targets) == (LineSource.DISCOVERED, ("sm_86",))
