"""The completion scripts, in the real shells."""

import os
import pty
import select
import shutil
import subprocess

import pytest

from tests.cli.processes import LINKSCOPE, environment

# What is typed before Tab, and the word that it becomes.
CASES = [
    ("che", "check"),
    ("--vers", "--version"),
    ("fix --pa", "--patch"),
    ("check --format js", "json"),
    ("my-b", "my-build.log"),
    ("check my-b", "my-build.log"),
    ("check --strict --add my-b", "my-build.log"),
    ("my-build.log --stri", "--strict"),
    ("check my-build.log --ver", "--verify"),
    ("check a.o my-b", "my-build.log"),
    ("a.o my-b", "my-build.log"),
    ("check -- nvcc -dlink my-b", "my-build.log"),
    ("record -- sh my-b", "my-build.log"),
    ("pack -o my-b", "my-build.log"),
]
# After this, `linkscope` prints its last argument between angle brackets.
SETUP = 'source ./script; linkscope() { printf "<%s>\\n" "${@: -1}"; }'
INTERACTIVE = {
    "bash": (["bash", "--norc", "-i"], SETUP),
    "zsh": (["zsh", "-f", "-i"], f"autoload -U compinit; compinit -u -D; {SETUP}"),
}


def prepare(name, folder):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    (folder / "my-build.log").touch()
    subprocess.run(f"{LINKSCOPE} --completion {name} >script", shell=True, cwd=folder, env=environment(), check=True)


def read_until(terminal, marker):
    output = b""
    while marker not in output:
        assert select.select([terminal], [], [], 60)[0], output
        output += os.read(terminal, 4096)
    return output.decode()


@pytest.mark.parametrize("name", INTERACTIVE)
def test_tab_completes_commands_flags_and_files(name, tmp_path):
    prepare(name, tmp_path)
    command, setup = INTERACTIVE[name]
    lines = [setup, *(f"linkscope {typed}\t" for typed, _ in CASES), "echo DONE$((1+1))"]
    terminal, other_end = pty.openpty()
    streams = {"stdin": other_end, "stdout": other_end, "stderr": other_end}
    variables = environment(TERM="xterm", HOME=str(tmp_path))
    with subprocess.Popen(command, cwd=tmp_path, env=variables, start_new_session=True, **streams) as process:
        try:
            os.write(terminal, "".join(f"{line}\n" for line in lines).encode())
            output = read_until(terminal, b"DONE2")
        finally:
            process.kill()
            os.close(terminal)
            os.close(other_end)
    completed = [line.rpartition("<")[2].removesuffix(">") for line in output.splitlines() if line.endswith(">")]
    assert completed == [word for _, word in CASES]


def test_fish_offers_commands_flags_and_files(tmp_path):
    prepare("fish", tmp_path)
    variables = environment(HOME=str(tmp_path))
    offered = []
    for typed, _ in CASES:
        command = ["fish", "-c", f"function linkscope; end; source script; complete -C 'linkscope {typed}'"]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        offered.append(done.stdout.partition("\n")[0].partition("\t")[0])
    assert offered == [word for _, word in CASES]
