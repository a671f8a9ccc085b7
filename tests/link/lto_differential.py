"""Random links with -dlto, predicted and then really made.

python -m tests.link.lto_differential SEED COUNT
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from linkscope.builds.commands.parse import parse_command
from linkscope.diagnose.analysis import Analyzer
from linkscope.model.results import Verdict
from linkscope.report.nvlink import nvlink_lines
from linkscope.store.store import Store
from tests.toolkit import built, diagnostics, lto_nvcc, run

FILES = 7
HEADER = """
template <int N> __device__ int shared_helper(int x) { return x * N + 1; }
__device__ bool never();
extern "C" __device__ int printf(const char *, ...);
""" + "".join(f"__device__ int f{n}(int); extern __device__ int v{n}[4];\n" for n in range(FILES))
FORMS = {
    "lto": "-gencode arch=compute_80,code=lto_80",
    "both": "-dlto -arch=sm_80",
    "plain": "-arch=sm_80",
}
# Each may be added to a link: its source, and further options.
EXTRAS = {
    "duplicate": ("__device__ int f3(int x) { return x; }", ""),
    "other_size": ("extern __device__ int v2[9]; __device__ int peek(int i) { return v2[i]; }", ""),
    "other_type": ("__device__ double f5(int); __global__ void wide(double *p) { *p = f5(1); }", ""),
    "fast": ("__device__ float third(float x) { return x / 3; }", "--use_fast_math"),
    "capped": ("__device__ int f1(int); __global__ void tight(int *p) { *p = f1(*p); }", "-maxrregcount=32"),
    "table_a": ("__constant__ int a[9000]; void fill_a() { cudaMemcpyToSymbol(a, &a, 4); }", ""),
    "table_b": ("__constant__ int b[9000]; void fill_b() { cudaMemcpyToSymbol(b, &b, 4); }", ""),
    "launch": ("__global__ void child() {} __global__ void parent() { child<<<1, 1>>>(); }", ""),
}


def _statement(rng, first_callee):
    other = rng.randrange(first_callee, FILES) if first_callee < FILES else None
    local = [f"x += v{rng.randrange(FILES)}[x & 3];", f"x = shared_helper<{rng.randrange(2)}>(x);", 'printf("%d", x);']
    if other is None:
        return rng.choice(local)
    call = f"x += f{other}(x);"
    guarded = [f"if (x > 3) {call}", f"if (never()) {call}", f"for (int i = 0; i < x % 5; ++i) {call}"]
    return rng.choice([call, call, call, call, *guarded, *local])


def _source(rng, number):
    def body(first_callee):
        return " ".join(_statement(rng, first_callee) for _ in range(rng.randint(1, 2)))

    lines = [
        f"__device__ int v{number}[4];",
        f"__device__ int f{number}(int x) {{ {body(number + 1)} return x + {number}; }}",
    ]
    if number == 0:
        lines.append("__device__ bool never() { return false; }")
    if rng.random() < 0.3:
        lines.append(f"__device__ int dead{number}(int x) {{ {body(0)} return x; }}")
    if rng.random() < 0.15:
        lines.append(f"__device__ int (*pointer{number})(int) = f{rng.randrange(FILES)};")
    if number == 0 or rng.random() < 0.5:
        storage = rng.choice(["", "", "static"])
        guard = rng.choice(["", "if (threadIdx.x >= n) return;"])
        lines.append(f"{storage} __global__ void k{number}(int *p, int n) {{ {guard} int x = *p; {body(0)} *p = x; }}")
        if rng.random() < 0.75:
            lines.append(f"void launch{number}() {{ k{number}<<<1, 1>>>(0, 1); }}")
    return HEADER + "\n".join(lines)


def sources(seed):
    """By name, each with its further options. The parts make one healthy program."""
    rng = random.Random(seed)
    return {f"part{number}": (_source(rng, number), "") for number in range(FILES)} | EXTRAS


def build_pool(seed):
    script = ["echo 'int host;' | gcc -xc -c - -o host.o"]
    for name, (_, options) in sources(seed).items():
        forms = FORMS if name.startswith("part") else ("lto", "plain")
        script += [f"nvcc -w -dc {FORMS[form]} {options} {name}.cu -o {name}.{form}.o" for form in forms]
    return built("lto-pool", {f"{name}.cu": text for name, (text, _) in sources(seed).items()}, "\n".join(script))


def random_line(rng):
    plain_share = rng.choice([0, 0, 0.3])

    def compiled(name, lto_forms):
        return f"{name}.{'plain' if rng.random() < plain_share else rng.choice(lto_forms)}.o"

    kept = rng.sample(range(FILES), FILES - rng.choice([0, 0, 1, 1, 2, 4]))
    files = [compiled(f"part{number}", ["lto", "lto", "both"]) for number in kept]
    files += [compiled(name, ["lto"]) for name in EXTRAS if rng.random() < (0.25 if "table" in name else 0.06)]
    if rng.random() < 0.2:
        files.append("host.o")
    rng.shuffle(files)
    options = rng.choice([[], [], [], ["-lcudadevrt", "-lcudart_static"], ["-Werror", "all-warnings"]])
    return [lto_nvcc(), "-dlink", "-dlto", "-arch=sm_80", *files, *options]


def judge(line, real, folder, store=None):
    """`exact`, `verdict` if only the messages differ, `unknown` or `WRONG`; and a report."""
    result = Analyzer(parse_command(line, str(folder)), store or Store()).analyze().result
    predicted = "\n".join(nvlink_lines(result))
    if result.verdict is Verdict.UNKNOWN:
        outcome = "unknown"
    elif (result.verdict is Verdict.LINKS) != (real.returncode == 0):
        outcome = "WRONG"
    else:
        outcome = "exact" if diagnostics(predicted) == diagnostics(real.stdout) else "verdict"
    doubts = "\n".join(f"{doubt.symbol}: {doubt.reason}" for doubt in result.doubts)
    return outcome, f"cd {folder}; {' '.join(line)}\n-- real\n{real.stdout}-- ours\n{predicted}\n{doubts}"


def outcomes(seed, count, scratch):
    """For each link: the outcome, whether the real link passes, and a report."""
    folder, store, rng = build_pool(seed), Store(), random.Random(seed)
    for _ in range(count):
        line = [*random_line(rng), "-cubin", "-o", str(scratch / "out.cubin")]
        real = run(line, folder, check=False)
        outcome, report = judge(line, real, folder, store)
        yield outcome, real.returncode == 0, report


if __name__ == "__main__":
    tally = Counter()
    seed, count = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        for outcome, passes, report in outcomes(seed, count, Path(scratch)):
            tally[outcome, "passes" if passes else "fails"] += 1
            if outcome in ("WRONG", "unknown"):
                print(outcome, report, sep="\n")
    print(", ".join(f"{count} {outcome} ({real})" for (outcome, real), count in sorted(tally.items())))
