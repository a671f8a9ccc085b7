"""Host links, wrappers, other compilers, response files and the toolkit."""

import os
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkscope.builds.commands.parse import parse_command
from linkscope.builds.commands.words import split_gnu, split_shell
from linkscope.errors import LinkScopeError
from linkscope.model.links import Driver, Role
from linkscope.toolchain import installations
from tests.builds.helpers import files_of, write


def parse(line, folder="/project"):
    return parse_command(shlex.split(line), str(folder))


@pytest.mark.parametrize(
    "line",
    [
        "a.o -Wl,--start-group b.a -lc1 -Wl,--end-group -Wl,-( d.a -Wl,-) -o app",
        "-Wl,--whole-archive,a.a,--no-whole-archive b.a -Wl,-Bstatic -lx -Wl,-Bdynamic -l y",
        "-shared -Wl,-soname,libx.so.1 -Xlinker -rpath -Xlinker /opt a.o -Wl,-z,defs -u keep -olibx.so",
        "a.o -Wl,--push-state,--whole-archive b.a -Wl,--pop-state c.a -z muldefs -Wl,--gc-sections",
        "@list -include x.h -isystem /inc -D A -MF dep.d -Wl,-Map,out.map -Wl,--version-script=v",
    ],
)
def test_driver_line_means_what_gcc_tells_its_linker(line, tmp_path):
    write(tmp_path, {"list": "'a b.o' \"c d.o\" e\\ f.o @more", "more": "-lnested"})
    words = shlex.split(line.replace("(", "\\(").replace(")", "\\)"))
    write(
        tmp_path,
        {name: "" for name in ("a b.o", "c d.o", "e f.o", *words) if name.endswith((".o", ".a")) and "," not in name},
    )
    write(
        tmp_path, {"spy": '#!/bin/sh\nshift\nfor a; do case $a in @*) cat "${a#@}" ;; *) echo "\'$a\'" ;; esac; done\n'}
    )
    (tmp_path / "spy").chmod(0o755)
    spied = ["gcc", "-wrapper", "./spy", "-nostdlib", *words]
    told = subprocess.run(spied, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    real, ours = (parse_command(command, str(tmp_path)).host for command in (["ld", *split_gnu(told)], ["gcc", *words]))
    assert ours._replace(folders=(), command=()) == real._replace(folders=(), command=())


def test_state_of_the_linker_is_kept_for_each_input():
    host = parse("g++ a.o -Wl,--start-group,--whole-archive b.a -Wl,--end-group,-Bstatic -lc k.cpp -fuse-ld=lld").host
    assert [one[2:] for one in host.inputs] == [
        (Role.USER, 0, False, False),
        (Role.USER, 1, True, False),
        (Role.USER, 0, True, True),
        (Role.SOURCE, 0, True, True),
    ]
    assert host.any_order


def test_linker_option_without_its_prefix_is_a_doubt():
    assert "'--whole-archive'" in parse("g++ --whole-archive a.a").doubts[0]
    assert "'-Wl'" in parse("nvcc a.o -Xcompiler -Wl,-rpath,/x").doubts[0]


def test_what_rewrites_symbols_is_a_doubt():
    assert "--wrap malloc" in parse("g++ a.o -Wl,--wrap=malloc").doubts[0]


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
    assert files_of(link.host) == ["b.a", "a.o", "hidden.a", "libz.so.1"]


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
    assert (host.shared, host.allow_duplicates, host.allow_undefined) == (True, True, False)


def test_parent_of_a_linked_folder(tmp_path):
    (tmp_path / "real/deep").mkdir(parents=True)
    (tmp_path / "short").symlink_to("real/deep")
    assert parse("g++ ../a.o", tmp_path / "short").host.inputs[0].path == str(tmp_path / "real/a.o")


@pytest.mark.parametrize("tool", ["nvcc -dlink -optf ", "g++ @"])
def test_bad_response_files(tool, tmp_path):
    mention = tool.rpartition("dlink")[2].replace("g++", "")
    write(tmp_path, {"self": f"{mention}./self", "wide": "a.o".encode("utf-16"), "bomb9": "a.o", "huge": ""})
    write(tmp_path, {f"bomb{n}": f"{mention}bomb{n + 1} " * 9 for n in range(9)})
    os.truncate(tmp_path / "huge", 1 << 32)
    os.mkfifo(tmp_path / "pipe")
    os.symlink("loop", tmp_path / "loop")
    for name, cause in {"self": "includes itself", "absent": "cannot be opened", "loop": "symbolic links"}.items():
        assert cause in parse(f"{tool}{name}", tmp_path).refusal
    for name, cause in {
        "wide": "UTF-16",
        "bomb0": "exceed",
        "huge": "limit",
        "pipe": "regular",
        "/dev/zero": "regular",
    }.items():
        with pytest.raises(LinkScopeError, match=cause):
            parse(f"{tool}{name}", tmp_path)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("ab '\"\\$`*;&|<>()#é", max_size=6), min_size=1, max_size=4))
def test_shell_quoting_is_undone(words):
    (command,) = split_shell(shlex.join(words) + " 2>&1 >log # done")
    assert command == (tuple(words), (), ())


@pytest.fixture
def counting_nvcc(tmp_path, monkeypatch):
    script = write(tmp_path, {"bin/nvcc": f'#!/bin/sh\necho >> {tmp_path}/runs\nexec {installations.on_path()} "$@"\n'})
    (script / "bin/nvcc").chmod(0o755)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "bin/nvcc"


def test_answer_of_nvcc_is_cached_until_it_changes(counting_nvcc, tmp_path):
    first, second = (parse(f"{counting_nvcc} -dlink a.o") for _ in range(2))
    assert first == second
    assert first.toolkit.release
    assert (tmp_path / "runs").read_text() == "\n"
    assert [path.stat().st_mode & 0o077 for path in (tmp_path / "cache/linkscope").iterdir()] == [0]
    counting_nvcc.write_text(counting_nvcc.read_text() + "# changed\n")
    parse(f"{counting_nvcc} -dlink a.o")
    assert (tmp_path / "runs").read_text() == "\n\n"


def test_unusable_cache_only_costs_time(counting_nvcc, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert parse(f"{counting_nvcc} -dlink a.o").toolkit.release


def test_no_toolkit_is_needed(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert parse("nvcc -dlink a.o").toolkit.release is None
    assert parse("/opt/cuda-11.8/bin/nvcc -dlink a.o").toolkit.release == (11, 8)
    assert "Unknown option" in parse("/opt/cuda-11.8/bin/nvcc -dlink a.o --compress-mode=size").refusal
