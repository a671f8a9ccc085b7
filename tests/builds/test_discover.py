"""Finding the builds in a project folder."""

import errno
import resource
from contextlib import suppress

import pytest

from linkscope.errors import LinkScopeError
from linkscope.model.links import LineSource
from linkscope.store import scan
from linkscope.store.small_files import optional_text
from linkscope.targets import find_links
from tests.builds.helpers import files_of, links_of, shell, write


def test_nothing_to_read(tmp_path):
    write(tmp_path, {"notes.txt": "hello"})
    for target, cause in ((tmp_path, "holds no"), (tmp_path / "absent", "no such file"), ("/dev/zero", "device")):
        with pytest.raises(LinkScopeError, match=cause):
            links_of(target)


def test_pasted_shell_line(objects):
    (link,) = find_links([str(objects.parent)], ["cd 'work dir' && nvcc -dlink scale.o -o d.o && g++ *n.o d.o -o app"])
    assert (link.name, link.line_source, files_of(link.host)) == ("app", LineSource.PASTED, ["main.o"])
    assert link.device.inputs[0].path == str(objects / "scale.o")


BUILD = {"build.ninja": "rule link\n  command = g++ $in -o $out\nbuild app: link a.o\n"}


def names_in(project):
    return [link.name for link in links_of(project)]


@pytest.mark.parametrize("name", ["build", "cmake-build-debug", "gpu"])
def test_build_behind_a_symbolic_link(name, tmp_path):
    scratch = write(tmp_path / "scratch", BUILD)
    project = write(tmp_path / "project", {"CMakeLists.txt": ""})
    (project / name).symlink_to(scratch)
    (project / "again").symlink_to(scratch)
    (link,) = links_of(project)
    assert (link.name, link.folder) == ("app", str(scratch))


def test_builds_and_objects_below_a_linked_build_folder(objects, tmp_path):
    for configuration in ("debug", "release"):
        write(tmp_path / "scratch" / configuration, BUILD)
    shell("mkdir presets plain && ln -s ../scratch presets/build && ln -s '../work dir' plain/obj", tmp_path)
    assert names_in(tmp_path / "presets") == ["build/debug/app", "build/release/app"]
    assert names_in(tmp_path / "plain") == ["main", "test"]


def test_no_build_is_listed_twice(tmp_path):
    write(tmp_path / "project/out/release", BUILD)
    write(tmp_path / "scratch/deep", BUILD)
    links = {"build": "out/release", "build-1": "../scratch", "build-2": "../scratch/deep", "build-3": "../scratch"}
    for name, target in links.items():
        (tmp_path / "project" / name).symlink_to(target)
    assert names_in(tmp_path / "project") == ["out/release/app", "build-1/deep/app"]


def test_links_lead_neither_in_circles_nor_over_the_disk(tmp_path):
    write(tmp_path / "elsewhere/build", BUILD)
    project = write(tmp_path / "project", {"README": ""})
    links = {"build": "..", "build-all": "/", "out": ".", "obj": "obj", "_build": "gone", "data": "../elsewhere"}
    for name, target in links.items():
        (project / name).symlink_to(target)
    with pytest.raises(LinkScopeError, match="holds no"):
        links_of(project)


def test_running_out_of_files_is_no_answer(tmp_path):
    """With no descriptor to spare, the error comes through. With enough, the answer is the usual one."""
    manifest = "rule link\n  command = g++ *.o @more -o $out\nbuild app: link\n"
    write(tmp_path, {"build/build.ninja": manifest, "build/more": "b.a", "build/a.o": ""})
    assert files_of(links_of(tmp_path)[0].host) == ["a.o", "b.a"]
    readers = [
        lambda: links_of(tmp_path),
        lambda: list(scan.walk(str(tmp_path))),
        lambda: optional_text(str(tmp_path / "build/more")),
        lambda: find_links([str(tmp_path / "build")], ["g++ @more"]),
        lambda: find_links([str(tmp_path / "build")], ["g++ *.o"]),
        lambda: find_links([str(tmp_path / "build")], ["link.exe", "A.OBJ"]),
        lambda: links_of(tmp_path / "build/more"),
    ]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    for read in readers:
        with suppress(LinkScopeError):
            read()  # loads the modules that it needs
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        try:
            with pytest.raises(OSError) as raised:
                read()
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert raised.value.errno == errno.EMFILE
