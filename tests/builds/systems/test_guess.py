"""Links guessed from bare objects and archives."""

import shutil

import pytest

from linkscope.model.host_options import Linker
from linkscope.model.links import LineSource
from tests.builds.helpers import files_of, links_of, shell, write


def test_bare_folder_skips_what_is_not_an_input(objects):
    shell(
        "mkdir CompilerIdCUDA install && cp scale.o CompilerIdCUDA/probe.o && ar rc core.archive scale.o && "
        "cp core.archive install/ && rm test.o && mkfifo pipe && ln -s . loop && g++ main.o -o program",
        objects,
    )
    (link,) = links_of(objects)
    assert files_of(link.device) == ["main.o", "core.archive"]
    assert (link.line_source, link.host, link.device.targets, link.toolkit.release) == (
        LineSource.GUESSED,
        None,
        (),
        None,
    )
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


def test_windows_objects_get_a_host_link(tmp_path):
    if not (clang := shutil.which("clang") or shutil.which("clang-19")):
        pytest.skip("clang is not installed")
    shell(f"{clang} --target=x86_64-windows-msvc -c a.c -o a.obj", write(tmp_path, {"a.c": "int a;"}))
    (link,) = links_of(tmp_path / "a.obj")
    assert files_of(link.host) == files_of(link.device) == ["a.obj"]
    assert link.host.options.linker is Linker.MSVC
