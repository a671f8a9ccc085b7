"""Real CMake and Meson builds, in a folder whose name needs quoting."""

import os
import shutil

import pytest

from linkscope.model.links import LineSource, Role
from linkscope.targets import find_links
from tests.builds.helpers import by_name, files_of, shell, snapshot, write

PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(sample CUDA)
        set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
        set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK "env LAUNCHED=1")
        add_library(loose OBJECT loose.cu)
        add_library(core STATIC core.cu)
        add_library(sealed STATIC loose.cu)
        set_target_properties(sealed PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON EXCLUDE_FROM_ALL ON)
        add_subdirectory(app)
    """,
    "app/CMakeLists.txt": "add_executable(app main.cu)\ntarget_link_libraries(app core loose)",
    "app/main.cu": "int main() {}",
    "core.cu": '#include "core.cuh"\n__device__ int core() { return 1; }',
    "core.cuh": "__device__ int core();",
    "loose.cu": "__device__ int loose() { return 2; }",
    "meson.build": """project('sample', 'cpp', 'cuda', default_options: ['buildtype=plain'])
core = static_library('core', 'core.cu', cuda_args: ['-rdc=true', '-arch=sm_80'])
executable('app', 'app/main.cu', link_with: core, link_args: ['-arch=sm_80'])""",
}


@pytest.fixture(scope="module", params=["Unix Makefiles", "Ninja", "Ninja Multi-Config"])
def project(request, tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("cmake") / "dé jà (1)", PROJECT)
    shell(f"cmake -B build -G '{request.param}' -DCMAKE_CUDA_ARCHITECTURES=80", folder)
    shell("cmake --build build --config Release", folder)
    return folder


def test_links_of_a_cmake_build(project):
    before = snapshot(project)
    links = by_name(find_links([str(project / "build")]))
    assert sorted(links) == ["app", "sealed"]
    app = links["app"]
    assert (app.line_source, app.doubts, app.refusal) == (LineSource.DISCOVERED, (), "")
    assert sorted(files_of(app.device)) == sorted(files_of(app.host)) == ["libcore.a", "loose.cu.o", "main.cu.o"]
    assert all(os.path.exists(one.path) for one in app.device.inputs + app.host.inputs if one.path)
    assert [one.path for one in app.host.inputs if one.role is Role.DEVICE_OUTPUT] == [app.device.output]
    assert app.device.targets == ("sm_80",)
    assert "release {}.{},".format(*app.toolkit.release) in shell("nvcc --version", project)
    assert any(os.path.exists(f"{folder.path}/libcudadevrt.a") for folder in app.device.folders)
    assert links["sealed"].host is None
    assert snapshot(project) == before


def test_project_folder_and_subfolder_lead_to_the_build(project):
    assert sorted(by_name(find_links([str(project)]))) == ["app", "sealed"]
    assert list(by_name(find_links([str(project / "build/app")]))) == ["app"]


def test_records_of_a_cmake_build(project):
    app = by_name(find_links([str(project)]))["app"]
    records = app.records
    (archive,) = (one.path for one in app.device.inputs if one.name == "libcore.a")
    (member,) = records.objects_in(archive)
    assert records.source_of(member) == str(project / "core.cu")
    assert str(project / "core.cuh") in records.headers_of(member)
    assert records.target_of(member) == records.target_of(archive) == "core"
    assert sorted(records.library_graph()["app"]) == ["core", "loose"]
    assert {archive, member} <= set(records.products())
    assert (records.seconds_to_build(member) is not None) == ("Ninja" in app.origin)


def test_copied_project_is_rebased(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    app = by_name(find_links([str(copy / "build")]))["app"]
    assert all(one.path.startswith(str(copy)) for one in app.device.inputs + app.host.inputs if one.path)
    (main,) = (one.path for one in app.device.inputs if one.name == "main.cu.o")
    assert (
        app.records.source_of(main) == app.records.local_path(str(project / "app/main.cu")) == str(copy / "app/main.cu")
    )


@pytest.mark.parametrize("project", ["Unix Makefiles"], indirect=True)
@pytest.mark.parametrize(
    "damage", ["rm dlink.txt; mkfifo dlink.txt", ": > dlink.txt", "echo nvcc -dlink -optf no >dlink.txt"]
)
def test_one_broken_link_hides_no_other(project, damage, tmp_path):
    copy = shutil.copytree(project / "build", tmp_path / "copy")
    shell(damage, copy / "CMakeFiles/sealed.dir")
    links = by_name(find_links([str(copy)]))
    assert links["sealed"].doubts
    assert not links["sealed"].refusal
    assert not links["app"].doubts


def test_meson(tmp_path):
    shell("meson setup build && ninja -C build", write(tmp_path, PROJECT))
    (app,) = find_links([str(tmp_path)])
    assert (app.name, app.origin, app.toolkit.source) == ("app", "Meson, Ninja", "from Meson's records")
    assert (app.doubts, app.refusal, app.device.targets) == ((), "", ("sm_80",))
    assert files_of(app.host) == ["app_main.cu.o", "libcore.a"]
    (member,) = app.records.objects_in(str(tmp_path / "build/libcore.a"))
    assert app.records.source_of(member) == str(tmp_path / "core.cu")
    assert app.records.library_graph()["app"] == ("libcore.a",)
