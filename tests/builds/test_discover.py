"""Manifests, logs, bare folders and Visual Studio folders."""

import os
import shutil
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkscope.builds.systems.ninja_file import read_edges
from linkscope.builds.systems.ninja_logs import parse_dependency_log
from linkscope.errors import LinkScopeError
from linkscope.logs.errors import LogWithoutInputs
from linkscope.model.links import Driver, Role, Standing
from linkscope.targets import find_links
from tests.builds.helpers import by_name, files_of, shell, write


def links_of(*targets):
    return find_links([str(target) for target in targets])


def test_manifest_expands_as_ninja_does(tmp_path):
    manifest = """
flags = -a $
    -b
cost = $$5
include rules.ninja
build out$ put a$:b | extra: join in$ 1 it's | hidden || later
  # a comment
  flags = $flags -c${cost}
"""
    write(tmp_path, {"build.ninja": manifest, "rules.ninja": "rule join\n  command = tool $flags $in -o $out $unset\n"})
    (edge,) = read_edges(str(tmp_path / "build.ninja"))
    assert edge.value("command") + "\n" == shell("ninja -t commands a:b", tmp_path)


def test_ninja_response_file_comes_from_the_manifest(tmp_path):
    manifest = "rule link\n command = : && g++ @$out.rsp -o $out && :\n rspfile = $out.rsp\n rspfile_content = $in\n"
    write(tmp_path, {"build.ninja": manifest + "build app: link a.o b$ c.o\n", "app.rsp": "stale.o"})
    assert files_of(links_of(tmp_path)[0].host) == ["a.o", "b c.o"]


def test_pytorch_extension_that_was_moved(tmp_path):
    old = "/gone/build/temp.linux"
    manifest = f"""nvcc = /gone/cuda-12.4/bin/nvcc
cuda_dlink_post_cflags = --compiler-options ''"'"'-fPIC'"'"'' -dlink -L/x -lshmem -gencode=arch=compute_90,code=sm_90
rule cuda_compile
  command = $nvcc -c $in -o $out
rule cuda_devlink
  command = $nvcc $in -o $out $cuda_dlink_post_cflags
build {old}/src/a.o: cuda_compile /gone/src/a.cu
build {old}/src/dlink.o: cuda_devlink {old}/src/a.o
"""
    (link,) = links_of(write(tmp_path, {"build/temp.linux/build.ninja": manifest}))
    assert (link.device.targets, link.toolkit.release, link.doubts) == (("sm_90",), (12, 4), ())
    assert [one.path for one in link.device.inputs if one.path] == [str(tmp_path / "build/temp.linux/src/a.o")]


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


def test_nvcc_named_by_a_folder_is_never_run(tmp_path):
    files = {
        "cuda/bin/nvcc": f"#!/bin/sh\ntouch {tmp_path}/ran\n",
        "cuda/version.json": '{"cuda": {"version": "12.6.3"}}',
        "build.ninja": "rule link\n  command = cuda/bin/nvcc $in -o $out\nbuild app: link a.o\n",
    }
    (write(tmp_path, files) / "cuda/bin/nvcc").chmod(0o755)
    assert links_of(tmp_path)[0].toolkit.release == (12, 6)
    assert not (tmp_path / "ran").exists()


def test_hundreds_of_links_stay_quick_and_get_names_of_their_own(tmp_path):
    rules = "rule d\n command = /x/nvcc -dlink $in -o $out\nrule h\n command = g++ $in -o $out\n"
    edges = "".join(f"build {n}/d.o: d {n}/a.o\nbuild {n}/app: h {n}/a.o {n}/d.o\n" for n in range(500))
    started = time.process_time()
    links = by_name(links_of(write(tmp_path, {"build.ninja": rules + edges})))
    assert time.process_time() - started < 2
    assert set(links) == {f"{n}/app" for n in range(500)}
    assert all(link.device and link.host for link in links.values())


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("include build.ninja\n", "includes itself"),
        ("a = x\n" + "a = $a$a$a$a\n" * 30, "limit"),
        ("include no\n", "no"),
    ],
)
def test_bad_manifests(manifest, cause, tmp_path):
    with pytest.raises(LinkScopeError, match=cause):
        links_of(write(tmp_path, {"build.ninja": manifest}))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1, 4, 8, 16, 1 << 31, (1 << 31) + 16, 0x61, 2**32 - 1])))
def test_damaged_dependency_log_is_read_as_far_as_it_goes(numbers):
    good = [4, 8, 0x6F, 2**32 - 1, 8, 0x68, 2**32 - 2, (1 << 31) + 16, 1, 0, 0, 0]
    data = b"# ninjadeps\n" + b"".join(number.to_bytes(4, "little") for number in good + numbers)
    assert set(parse_dependency_log(data).inputs_of("h")) <= {"o", "h", "a", ""}
    assert parse_dependency_log(data[: 12 + 4 * len(good)]).inputs_of("h") == ["o"]


def test_bare_folder_skips_what_is_not_an_input(objects):
    shell(
        "mkdir CompilerIdCUDA install && cp scale.o CompilerIdCUDA/probe.o && ar rc core.archive scale.o && "
        "cp core.archive install/ && rm test.o && mkfifo pipe && ln -s . loop && g++ main.o -o program",
        objects,
    )
    (link,) = links_of(objects)
    assert files_of(link.device) == ["main.o", "core.archive"]
    assert (link.standing, link.host, link.device.targets, link.toolkit.release) == (Standing.GUESSED, None, (), None)
    assert link.records.source_of(str(objects / "scale.o")) == str(objects / "scale.cu")
    assert str(objects / "main.o") in link.records.products()


def test_bare_folder_with_two_programs_or_configurations(objects):
    assert {link.name: files_of(link.device) for link in links_of(objects)} == {
        "main": ["main.o", "scale.o"],
        "test": ["test.o", "scale.o"],
    }
    shell("rm test.o && mkdir Debug Release && cp scale.o Debug && mv scale.o Release", objects)
    assert [files_of(link.device) for link in links_of(objects)] == [["scale.o", "main.o"]] * 2


def test_named_files_keep_their_order_and_repeats(objects):
    (link,) = links_of(objects / "scale.o", objects / "main.o", objects / "scale.o")
    assert files_of(link.device) == ["scale.o", "main.o", "scale.o"]


def test_nothing_to_read(tmp_path):
    write(tmp_path, {"notes.txt": "hello"})
    for target, cause in ((tmp_path, "holds no"), (tmp_path / "absent", "no such file"), ("/dev/zero", "device")):
        with pytest.raises(LinkScopeError, match=cause):
            links_of(target)


def test_log_with_its_inputs_at_hand(objects, tmp_path):
    log = f"""make: Entering directory '{objects}'
nvcc -dc scale.cu -o scale.o
12:00:01 nvcc -arch=sm_80 -dlink s*.o \\
   main.o -o gone.o
g++ main.o scale.o gone.o -o app 2>&1 | tee out
g++ elsewhere.o -o other
"""
    (link,) = links_of(write(tmp_path, {"build.log": log.encode("utf-16")}) / "build.log")
    assert (link.name, link.folder) == ("app", str(objects))
    assert (files_of(link.device), files_of(link.host)) == (["scale.o", "main.o"], ["main.o", "scale.o"])


@pytest.mark.parametrize("failed", ["", "nvcc -dlink gone.o -o d.o\n"])
def test_links_that_passed_do_not_stand_in_for_the_failed_one(objects, failed):
    passed = "nvcc -dlink scale.o -o fine.o\n" if failed else ""
    write(objects, {"build.log": f"{passed}{failed}nvlink error   : Undefined reference to 'f' in 'gone.o'\n"})
    with pytest.raises(LogWithoutInputs):
        links_of(objects / "build.log")


def test_commands_of_equal_length_are_not_taken_for_wrapped_lines(objects):
    compiles = "".join(f"nvcc -O3 -std=c++17 -Iinclude -Ithird_party/include -dc {n}.cu -o {n}.o\n" for n in "ab")
    write(objects, {"build.log": f"{compiles}nvcc scale.o -o app\n"})
    assert [link.name for link in links_of(objects / "build.log")] == ["app"]


def test_custom_commands(tmp_path):
    commands = ["python generate.py /x/nvcc notes.txt", "/x/nvcc a.o `pkg-config --libs x` -o app"]
    edges = "".join(f"build {index}: run\n  line = {line}\n" for index, line in enumerate(commands))
    (link,) = links_of(write(tmp_path, {"build.ninja": "rule run\n  command = $line\n" + edges}))
    assert (link.name, link.refusal) == ("app", "")
    assert "pkg-config" in link.doubts[0]


def test_pasted_shell_line(objects):
    (link,) = find_links([str(objects.parent)], ["cd 'work dir' && nvcc -dlink scale.o -o d.o && g++ *n.o d.o -o app"])
    assert (link.name, link.standing, files_of(link.host)) == ("app", Standing.PASTED, ["main.o"])
    assert link.device.inputs[0].path == str(objects / "scale.o")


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
    assert (link.standing, files_of(link.device)) == (Standing.GUESSED, ["scale.cu.obj", "core.lib"])
    assert link.host.any_order
    (visual_studio / "app/x64/Debug/app.tlog/link.command.1.tlog").unlink()
    assert files_of(links_of(visual_studio)[0].device) == ["scale.cu.obj", "core.lib"]


def test_windows_objects_get_a_host_link(tmp_path):
    if not (clang := shutil.which("clang") or shutil.which("clang-19")):
        pytest.skip("clang is not installed")
    shell(f"{clang} --target=x86_64-windows-msvc -c a.c -o a.obj", write(tmp_path, {"a.c": "int a;"}))
    (link,) = links_of(tmp_path / "a.obj")
    assert files_of(link.host) == files_of(link.device) == ["a.obj"]
    assert link.host.any_order
