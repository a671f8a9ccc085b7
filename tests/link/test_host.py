"""Random host link lines, with the real linkers as judges."""

import random
import shutil

import pytest

from linkscope.model.edits import parse_edit
from linkscope.model.results import Verdict
from tests.toolkit import built, run, simulator_for

FORMS = {
    "strong": "int {0}() {{ return {1}; }}",
    "inline": "inline __attribute__((used)) int {0}() {{ return {1}; }}",
    "weak": "__attribute__((weak)) int {0}() {{ return {1}; }}",
}
NAMES = [f"f{number}" for number in range(7)]
COUNT = 16


def make_sources():
    chance, sources = random.Random(1), {}
    for number in range(COUNT):
        *own, callee = chance.sample(NAMES, chance.randint(2, 3))
        value = chance.choice(["1", f"{callee}()"])
        lines = [f"int {callee}();", *(FORMS[chance.choice(["strong", *FORMS])].format(name, value) for name in own)]
        sources[f"h{number}.cpp"] = "\n".join(lines)
    for number, name in enumerate(NAMES[:3]):
        sources[f"main{number}.cpp"] = f"int {name}();\nint main() {{ return {name}(); }}"
    return sources


def random_inputs(chance):
    inputs = [f"main{chance.randrange(3)}.o"]
    for _ in range(chance.randint(2, 5)):
        number = chance.randrange(COUNT // 2)
        inputs.append(chance.choice([f"h{number}.o", *[f"lib{number}.a"] * 4, f"-l{number}", f"./libs{number % 2}.so"]))
    return inputs if chance.random() < 0.7 else chance.sample(inputs, len(inputs))


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_the_host_link_is_predicted(linker, tmp_path):
    if linker == "lld" and not shutil.which("ld.lld-19"):
        pytest.skip("lld is not installed")
    script = ["g++ -c -fPIC *.cpp; echo 'int f0() { return 0; }' | g++ -shared -xc++ - -o libs0.so"]
    script += ["echo 'int f1() { return 0; } int f4() { return 0; }' | g++ -shared -xc++ - -o libs1.so"]
    script += [f"ar rcs lib{number}.a h{2 * number}.o h{2 * number + 1}.o" for number in range(COUNT // 2)]
    folder = built("host", make_sources(), "\n".join(script))
    (tmp_path / "ld.lld").symlink_to(shutil.which("ld.lld-19") or "ld")
    wrong, failures = [], 0
    for chance in map(random.Random, range(60)):
        inputs = random_inputs(chance)
        opening, closing = chance.choice(
            [("", "")] * 3 + [("--start-group", "--end-group"), ("--whole-archive", "--no-whole-archive")]
        )
        dropped = chance.choice([None, chance.choice(inputs[1:])])
        dropped = dropped if dropped and dropped.endswith(".o") else None

        def line(inputs):
            around = [f"-Wl,{opening}", *inputs[1:], f"-Wl,{closing}"] if opening else inputs[1:]  # noqa: B023
            return [
                "g++",
                f"-B{tmp_path}",
                f"-fuse-ld={linker}",
                "-Wl,--no-as-needed",
                "-L.",
                inputs[0],
                *around,
                "-o",
                f"{tmp_path}/app",
            ]

        real = run(line([inputs[0], *(one for one in inputs[1:] if one != dropped)]), folder, check=False)
        verdict = (
            simulator_for(line(inputs), folder)
            .simulate([parse_edit("drop", dropped)] if dropped and dropped != inputs[0] else [])
            .verdict
        )
        fails = bool(real.returncode)
        failures += fails
        if dropped != inputs[0] and verdict is not (Verdict.FAILS if fails else Verdict.LINKS):
            wrong.append(f"{verdict.name} without {dropped}: {line(inputs)[4:-2]}\n{real.stdout}")
    assert not wrong, "\n".join(wrong)
    assert 5 < failures < 55
