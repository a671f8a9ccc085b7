"""Random device links for Windows and for aarch64, predicted and then made by those systems' own nvlink.

nvlink.exe runs under Wine, on objects that objcopy has turned into COFF, since MSVC cannot be had. aarch64's nvlink
runs under QEMU, on objects from the cross compiler. `make test-cross` installs the tools and runs this.

    python -m tests.link.cross_differential COUNT
"""

import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.link.lto_differential import EXTRAS, FILES, judge, sources
from tests.toolkit import ROOT, built, nvcc_folder, release, run

SEED = 1


class System(NamedTuple):
    name: str
    launcher: list
    nvlink: Path
    libraries: Path
    compile: str  # a shell line that makes an object of `$name.cu`
    object_name: str
    archive_name: str


def systems(tools):
    windows, aarch64 = (tools / name / "nvidia/cu13" for name in ("windows", "aarch64"))
    headers = nvcc_folder().parent / "include"  # nvcc would look for those of a toolkit for aarch64
    to_coff = "objcopy -O pe-x86-64 --long-section-names enable $name.o $name.obj"
    quiet_wine = ["env", f"WINEPREFIX={tools}/wine", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree=;mshtml=", "wine"]
    return [
        System(
            name="Windows",
            launcher=quiet_wine,
            nvlink=windows / "bin/nvlink.exe",
            libraries=windows / "lib/x64",
            compile=f"nvcc -w -dc -arch=sm_80 $options $name.cu && {to_coff}",
            object_name="{}.obj",
            archive_name="{}.lib",
        ),
        System(
            name="aarch64",
            launcher=["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
            nvlink=aarch64 / "bin/nvlink",
            libraries=aarch64 / "lib",
            compile=f"nvcc -w -dc -arch=sm_80 -ccbin aarch64-linux-gnu-g++ -I{headers} $options $name.cu",
            object_name="{}.o",
            archive_name="lib{}.a",
        ),
    ]


def build_pool(system):
    """Each source as an object, and as an archive of that one object."""
    files, script = {}, []
    for name, (text, options) in sources(SEED).items():
        files[f"{name}.cu"] = text
        script.append(f"name={name} options={options}; {system.compile}")
        script.append(f"ar rc {system.archive_name.format(name)} {system.object_name.format(name)}")
    return built(f"pool-{system.name}", files, "\n".join(script))


def random_arguments(rng, system):
    names = [f"part{number}" for number in rng.sample(range(FILES), FILES - rng.choice([0, 0, 0, 1, 2]))]
    names += [name for name in EXTRAS if rng.random() < (0.25 if "table" in name else 0.08)]
    if rng.random() < 0.2:
        names.append(rng.choice(names))
    rng.shuffle(names)
    spellings = [system.object_name] * 3 + [system.archive_name, "-l{}"]
    first, *others = names
    inputs = [system.object_name.format(first), *(rng.choice(spellings).format(name) for name in others)]
    target = rng.choice(["sm_80", "sm_80", "sm_86", "sm_90", "sm_75"])
    folders = ["-Labsent/bin/crt", "-L.", f"-L{system.libraries}"]
    return ["-m64", f"-arch={target}", *folders, *inputs, "-lkernel32", "-lcudadevrt"]


def main(count):
    name = "{}.{}".format(*release())
    tools = Path(subprocess.check_output([ROOT / "scripts/cross_tools.sh", name], text=True).strip())
    is_wrong = False
    for system in systems(tools):
        system.nvlink.chmod(0o755)
        folder, rng, tally = build_pool(system), random.Random(SEED), Counter()
        with tempfile.TemporaryDirectory() as scratch:
            for _ in range(count):
                line = [str(system.nvlink), *random_arguments(rng, system), "-o", os.path.join(scratch, "out.cubin")]
                real = run([*system.launcher, *line], folder, check=False)
                outcome, report = judge(line, real, folder)
                tally[outcome, "passes" if real.returncode == 0 else "fails"] += 1
                if outcome != "exact":
                    print(outcome, report, sep="\n")
                is_wrong = is_wrong or outcome == "WRONG"
        counts = ", ".join(f"{number} {outcome} ({real})" for (outcome, real), number in sorted(tally.items()))
        print(f"{system.name}, CUDA {name}: {counts}")
    return int(is_wrong)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
