"""The commands as scripts see them: statuses, formats and refusals."""

import shutil
import subprocess
import sys

import pytest

from linkscope import __version__, demo
from linkscope.cli.arguments import NAMED_SUBCOMMANDS
from tests.cli.processes import LINKSCOPE, environment
from tests.link import case
from tests.toolkit import ROOT, built, release, run

DLINK = "nvcc -dlink -arch=sm_80"


@pytest.fixture(scope="module")
def build():
    header = "namespace geo { __device__ int norm(int x) { return x; } __device__ float norm(float x) { return x; } }\n"
    files = {
        "geo.cuh": header,
        "a.cu": '#include "geo.cuh"\n',
        "b.cu": '#include "geo.cuh"\n',
        "c.cu": "__global__ void k() {}\n",
    }
    script = "nvcc -dc -arch=sm_80 a.cu b.cu c.cu; mkdir x y; ar rcs x/libgeo.a a.o c.o; ar rcs y/libgeo.a b.o"
    return built("commands", files, script)


@pytest.mark.parametrize(
    ("edits", "inputs", "status"),
    [
        ("", "a.o b.o", 1),
        ("--inline geo::norm(int) --weak norm(float)", "a.o b.o", 0),
        ("--static _ZN3geo4normEi@b.o --static norm(float)@a.o", "a.o b.o", 0),
        ("--drop b.o", "a.o b.o", 0),
        ("--drop b.o --add b.o", "a.o b.o", 1),
        ("--drop -lgeo", "a.o -Ly -lgeo", 0),
        ("--drop libgeo.a", "a.o -Ly -lgeo", 0),
        ("--drop x/libgeo.a:a.o", "x/libgeo.a y/libgeo.a", 0),
        ("--drop c.o#2", "c.o c.o", 0),
        ("", "x/libgeo.a x/libgeo.a", 0),
        ("--toolkit 9.0", "x/libgeo.a x/libgeo.a", 1),
        ("--toolkit 11.2", "x/libgeo.a x/libgeo.a", 3),
        ("--toolkit 12.2", "x/libgeo.a", 0),
        ("--arch 90", "a.o b.o", 1),
        ("", "a.o absent.o", 1),
        ("", "a.o --no-such-option=1 b.txt", 1),
        ("", "a.o c.cu", 3),
    ],
)
def test_what_ifs_decide_the_status(edits, inputs, status, build, linkscope):
    assert linkscope(build, f"check {edits} -- {DLINK} {inputs}").status == status


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("--inline norm", "could be any of:\n  geo::norm(float)  _ZN3geo4normEf\n  geo::norm(int)"),
        ("--inline nrom", "no symbol is called 'nrom'; the nearest are:\n  geo::norm"),
        ("--drop libgeo.a", "could be any of:\n  x/libgeo.a\n  y/libgeo.a"),
        ("--drop x/libgeo.a:b.o", "has no member 'b.o'; it has:\n  a.o\n  c.o"),
        ("--drop x/libgeo.a#2", "is not named 2 times"),
        ("--move x/libgeo.a", "takes A:before:B"),
        ("--add libnone.a", "there is no file 'libnone.a' to add"),
        ("--arch volta", "takes targets such as"),
        ("--toolkit new", "takes a release"),
    ],
)
def test_an_unknown_or_ambiguous_edit_is_refused_with_the_candidates(edit, message, build, linkscope):
    refusal = linkscope(build, f"check {edit} -- {DLINK} x/libgeo.a y/libgeo.a")
    assert (refusal.status, refusal.out) == (2, "") and message in refusal.err


def test_json_has_the_documented_fields(linkscope):
    link = linkscope(ROOT, "check", "--format", "json", demo.path_of()).link
    documented = (ROOT / "docs/commands.md").read_text()
    assert [
        key for data in (link, link["findings"][0], link["fixes"][0]) for key in data if f"`{key}`" not in documented
    ] == []
    assert (link["name"], link["verdict"], link["targets"]) == ("tide", "FAILS", ["sm_75", "sm_86"])
    assert [
        (finding["kind"], finding["name"], finding["targets"], finding["first"]) for finding in link["findings"]
    ] == [
        ("multiple-definition", "tide::minmod(float, float)", ["sm_75", "sm_86"], True),
        ("undefined-reference", "physics::viscosity(float)", ["sm_86"], False),
    ]


def test_loose_files_are_a_labelled_guess_whose_release_comes_from_the_objects(build, linkscope):
    report = linkscope(build, "check a.o b.o")
    assert (
        report.status == 1 and "guess" in report.out and "CUDA {}.{}, from the objects".format(*release()) in report.out
    )


def test_a_damaged_member_is_named_and_the_rest_is_still_judged(build, tmp_path, linkscope):
    shutil.copytree(build, tmp_path, dirs_exist_ok=True)
    run("head -c 2000 c.o >cut.o; ar rcS libcut.a cut.o a.o", tmp_path)
    alone = linkscope(tmp_path, f"check -- {DLINK} libcut.a")
    assert alone.status == 3 and "libcut.a:cut.o could not be read" in alone.out
    assert linkscope(tmp_path, f"check -- {DLINK} libcut.a b.o").status == 1


def test_a_called_inline_function_that_another_file_declares_is_unknown_and_weak_is_offered(linkscope):
    header = "__noinline__ __device__ int f(int x) { return x + 1; }\n"
    files = {f"{name}.cu": header + f"__global__ void {name}(int *v) {{ *v = f(*v); }}\n" for name in "ab"}
    files["c.cu"] = "__device__ int f(int);\n__global__ void c(int *v) { *v = f(*v); }\n"
    folder = built("optimiser", files, "nvcc -dc -arch=sm_80 a.cu b.cu c.cu")
    report = linkscope(folder, f"check --format json --inline f -- {DLINK} a.o b.o c.o")
    assert report.status == 3 and report.link["fixes"][0]["flags"] == ["--weak", "_Z1fi"]


def test_fix_says_what_to_change_where_no_edit_helps(linkscope):
    failing = case.load("field-numbered-initializer-clash")
    report = linkscope(failing.folder, "fix", "--", *failing.command)
    assert report.status == 1 and "Fill the arrays with a loop" in report.out


def test_a_folder_with_nothing_to_read_is_a_wrong_call(tmp_path, linkscope):
    assert linkscope(tmp_path, "check").status == 2


def test_without_a_terminal_it_reports_and_a_closed_pipe_is_no_error():
    report = run(f"{LINKSCOPE} {demo.path_of()}", check=False, stdin=subprocess.DEVNULL)
    assert report.returncode == 1 and report.stdout.startswith("tide: FAILS")
    closed = run(f"set -o pipefail; {LINKSCOPE} demo | true", check=False)
    assert (closed.returncode, closed.stdout) == (0, "")


def test_check_never_loads_the_screen_or_the_graph_library():
    script = (
        "import sys; from linkscope.cli.main import run; run(['check', "
        "sys.argv[1]]); print(sorted({'textual', 'rich', 'networkx'} & set(sys.modules)))"
    )
    assert run([sys.executable, "-c", script, demo.path_of()]).stdout.endswith("\n[]\n")


def test_checking_a_build_loads_nothing_that_only_packs_or_completion_need(build):
    script = (
        "import sys; from linkscope.cli.main import run; run(['check', 'a.o']); "
        "print(sorted({'msgspec', 'shtab', 'zipfile', 'tempfile', 'json'} & set(sys.modules)))"
    )
    run(f"{LINKSCOPE} check a.o", build, env=environment())  # asks nvcc, whose answer is then cached
    assert run([sys.executable, "-c", script], build, env=environment()).stdout.endswith("\n[]\n")


def test_version():
    assert run(f"{LINKSCOPE} --version").stdout == f"linkscope {__version__}\n"


@pytest.mark.parametrize("name", NAMED_SUBCOMMANDS)
def test_every_command_has_help_and_is_listed(name, linkscope):
    assert linkscope(ROOT, name, "--help").out.startswith(f"usage: linkscope {name} ")
    assert f"\n  {name} " in linkscope(ROOT, "--help").out
