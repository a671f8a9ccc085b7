"""CMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT, which names a target's folder by a hash. The samples follow CMake 4.2."""

from tests.builds.helpers import links_of, write


def test_makefiles(tmp_path):
    files = {
        "CMakeCache.txt": "",
        "CMakeFiles/TargetDirectories.txt": f"{tmp_path}/.o/0102d702\n{tmp_path}/sub/.o/7d82459a\n",
        "CMakeFiles/Makefile2": """all: .o/0102d702/all
sub/all: sub/.o/7d82459a/all
.o/0102d702/all: sub/.o/7d82459a/all
app: .o/0102d702/rule
sub/.o/7d82459a/all:
core: sub/.o/7d82459a/rule
""",
        ".o/0102d702/link.txt": "g++ .o/0102d702/30583cdc.o -o tool sub/libcore.a\n",
        "sub/.o/7d82459a/link.txt": "ar qc libcore.a .o/7d82459a/5c4a4855.o\n",
    }
    (link,) = links_of(write(tmp_path, files))
    assert link.name == "app"
    assert link.records.library_graph() == {"app": ("core",), "core": ()}
    assert link.records.target_of(f"{tmp_path}/sub/libcore.a") == "core"


def test_ninja_with_several_configurations(tmp_path):
    def manifest(configuration):
        rule = f"CUDA_EXECUTABLE_LINKER__my.2eapp_{configuration}"
        return f"""rule {rule}
  command = g++ $in -o $out
build {configuration}/tool: {rule} .o/0102d702/{configuration}/30583cdc.o
  CONFIG = {configuration}
"""

    files = {f"build-{name}.ninja": manifest(name) for name in ("Debug", "Release")}
    write(tmp_path, {**files, "build.ninja": "", "CMakeCache.txt": "", ".o/0102d702/Release/30583cdc.o": ""})
    (link,) = links_of(tmp_path)
    assert (link.name, link.host.output) == ("my.app", f"{tmp_path}/Release/tool")
