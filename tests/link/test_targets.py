"""Which code serves which target, for every pair that the toolkit on PATH knows."""

import pytest

from linkscope.model.results import Verdict
from linkscope.toolchain.releases import neighbours
from tests.toolkit import built_once, release, run, simulator_for

TARGETS = "52 53 60 61 62 70 72 75 80 86 87 88 89 90 90a 100 100a 100f 101 103 103a 103f 107 110 120 120f 121 121a"
SOURCES = {
    "user": "__device__ int scale(int);\n__global__ void run(int *out) { *out = scale(*out); }",
    "scale": "__device__ int scale(int x) { return x; }",
}


def known_targets():
    return [target for target in TARGETS.split() if target in neighbours(release())[0].targets.split()]


def build(folder):
    """One compilation to PTX is retargeted for all, since the front end is what takes time."""
    for name, text in SOURCES.items():
        (folder / f"{name}.cu").write_text(text)
    run("nvcc -rdc=true -ptx -arch=compute_75 user.cu scale.cu", folder)
    for target in known_targets():
        for name in SOURCES:
            (folder / f"{name}{target}.ptx").write_text(
                (folder / f"{name}.ptx").read_text().replace("sm_75", f"sm_{target}")
            )
        run(f"nvcc -rdc=true -cubin -arch=sm_{target} user{target}.ptx", folder)
        for form in ("sm", "compute"):
            code = f"-gencode arch=compute_{target},code={form}_{target}"
            run(f"nvcc -rdc=true -fatbin {code} scale{target}.ptx -o {form}{target}.fatbin", folder)


@pytest.mark.parametrize("form", ["sm", "compute"])
def test_code_serves_the_targets_that_it_really_serves(form):
    folder, wrong = built_once("targets", (TARGETS, SOURCES), build), []
    for target in known_targets():
        for built in known_targets():
            line = ["nvlink", f"-arch=sm_{target}", f"user{target}.cubin", f"{form}{built}.fatbin", "-o", f"{form}.out"]
            verdict = simulator_for(line, folder).simulate().verdict
            if (run(line, folder, check=False).returncode == 0) != (verdict is Verdict.LINKS):
                wrong.append(f"{form}_{built} for sm_{target}: we say {verdict.name}")
    assert not wrong, "\n".join(wrong)
