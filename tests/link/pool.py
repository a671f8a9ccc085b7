"""A seeded pool of varied real objects and archives, for random link lines."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tests.toolkit import built_once, run, write

FUNCTIONS = [f"f{number}" for number in range(10)]
VARIABLES = [f"v{number}" for number in range(5)]
# The pool is also built with each of these edits really made in the source.
SPELLINGS = {"inline": "inline", "weak": "inline __attribute__((used))", "static": "static"}
EDITED = ("f0", "v0")
_TARGETS = [
    *["-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90"] * 4,
    *["-gencode arch=compute_80,code=sm_80"] * 3,
    "-gencode arch=compute_75,code=sm_80",
    "-gencode arch=compute_86,code=sm_86",
    "-gencode arch=compute_90,code=sm_90",
]


@dataclass
class Source:
    name: str
    flags: str
    text: str = ""
    strong: set = field(default_factory=set)
    defines: set = field(default_factory=set)
    needs: set = field(default_factory=set)


def _body(chance, source, callees, variables):
    """Statements that call and use some of the names, and sometimes take many registers or much shared memory."""
    lines = [f"x += {name}(p, x);" for name in callees] + [f"x += {name}[x];" for name in variables]
    if chance.random() < 0.25:
        count = chance.choice([30, 50])
        lines.append(f"int h[{count}]; for (int i = 0; i < {count}; ++i) h[i] = p[i];")
        lines.append(f"for (int i = 0; i < {count}; ++i) p[i] = h[{count - 1} - i];")
    if chance.random() < 0.3:
        kind, size = chance.choice([("char", 15001), ("int", 4001), ("double", 2500), ("short", 7)])
        lines.append(f"__shared__ volatile {kind} s[{size}]; s[x] = x; x = s[*p];")
    source.needs.update(callees, variables)
    return " ".join(lines)


def _source(chance, number):
    flags = chance.choice(_TARGETS) + chance.choice([""] * 9 + [" -G", " -maxrregcount=32", " -lineinfo"])
    source = Source(f"u{number}", flags)
    functions = chance.sample(FUNCTIONS, 4)
    defined, variables = functions[: chance.randint(1, 2)], chance.sample(VARIABLES, chance.randint(0, 2))
    lines = []
    for name in variables:
        space = "__constant__" if name in ("v3", "v4") else "__device__"
        space = chance.choice([space] * 20 + ["__constant__", "__managed__"])
        size = chance.choice([4] * 20 + [5]) * (2500 if name == "v4" else 1)
        form = chance.choice(["extern", "", "inline"])
        prefix = f"EDIT_{name}" if name in EDITED and not form else form
        lines.append(f"{prefix} {space} int {name}[{size}];")
        source.defines.update([name] * (form != "extern"))
        source.strong.update([name] * (not form))
    if chance.random() < 0.25:
        lines.append(
            f"{chance.choice(['static', ''])} __constant__ char c{number}[{chance.choice([3, 20001, 25000])}] = {{1}};"
        )
        variables += [f"c{number}"] * chance.randint(0, 1)
    heads = {}
    for name in functions:
        form = chance.choice(["", "", "inline __attribute__((used))"]) if name in defined else ""
        prefix = f"EDIT_{name}" if name in EDITED and name in defined and not form else form
        heads[name] = f"{prefix} __device__ {chance.choice(['int'] * 30 + ['long'])} {name}(volatile int *p, int x)"
        lines.append(heads[name] + ";")
        source.strong.update([name] * (name in defined and not form))
    for name in defined:
        callees = [other for other in functions if other != name and chance.random() < 0.2]
        used = [variable for variable in variables if chance.random() < 0.5]
        lines.append(f"{heads[name]} {{ {_body(chance, source, callees, used)} return x + {number}; }}")
    source.defines.update(defined)
    pointed = chance.choice(functions)
    if chance.random() < 0.15 and "long" not in heads[pointed]:
        lines.append(f"__device__ int (*table{number}[])(volatile int *, int) = {{{pointed}}};")
        source.needs.add(pointed)
    for kernel in range(chance.choice([0, 1, 1, 2])):
        name, bounds = f"k{number}_{kernel}", chance.choice([""] * 4 + ["__launch_bounds__(1024, 2)"])
        body = _body(chance, source, chance.sample(functions, chance.randint(0, 2)), variables[:1])
        body += chance.choice([""] * 10 + ["x += call(p, x);", 'printf("%d", x);'])
        signature = f"{name}(volatile int *p, int x, int (*call)(volatile int *, int))"
        lines.append(f"{chance.choice(['', '', 'static'])} __global__ void {bounds} {signature} {{ {body} *p = x; }}")
        if chance.random() < 0.5:
            lines.append(f"void start_{name}() {{ {name}<<<1, 1>>>(0, 0, 0); }}")
    source.text = "\n".join(["#include <cstdio>", *lines, ""])
    source.needs &= {*FUNCTIONS, *VARIABLES}
    return source


class Pool:
    def __init__(self, seed, size):
        chance = random.Random(seed)
        self.sources = {f"u{number}.o": _source(chance, number) for number in range(size)}
        self.archives = {
            f"liba{number}.a": chance.sample(sorted(self.sources), chance.randint(1, 2)) for number in range(size // 2)
        }
        self.oddities = ["host.o", "plain.o", "earlier.o", "merged.o", "libcopy.a", "libnotes.a", "launch.o"]
        recipe = [(source.text, source.flags) for source in self.sources.values()], self.archives, self._script()
        self.folder = built_once("pool", recipe, self._build)

    def _script(self):
        return "\n".join(
            [
                *(f"ar qcs {name} {' '.join(members)}" for name, members in self.archives.items()),
                "cp liba0.a libcopy.a; ar rcs libempty.a; echo notes >notes.txt; ar qcs libnotes.a u1.o notes.txt u2.o",
                "ld -r u3.o u4.o -z muldefs -o merged.o",
            ]
        )

    def _compile(self, folder, names, edit=""):
        macros = f"'-DEDIT_f0={edit}' '-DEDIT_v0={edit.partition(' ')[0]}'"
        sources = [self.sources[name] for name in names]
        commands = [f"nvcc -w -std=c++17 -dc -Xcompiler -fPIC {macros} {one.flags} ../{one.name}.cu" for one in sources]
        with ThreadPoolExecutor(2) as threads:
            for name, done in zip(names, threads.map(lambda command: run(command, folder, check=False), commands)):
                # A few random sources pass a limit of the compiler's own.
                assert not done.returncode or "ptxas" in done.stdout, done.stdout
                if done.returncode:
                    run(f"echo | gcc -c -x c - -o {name}", folder)

    def _build(self, top):
        write(top, {f"{source.name}.cu": source.text for source in self.sources.values()})
        write(
            top,
            {
                "base/main.cpp": "int main() {}",
                "base/plain.cu": "__device__ int f1(volatile int *, int x) { return x; }",
                "base/launch.cu": "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }",
                "base/alone.cu": "__device__ int f2(volatile int *, int x) { return x; }",
            },
        )
        self._compile(top / "base", list(self.sources))
        run(
            """g++ -fPIC -c main.cpp -o host.o; nvcc -c -Xcompiler -fPIC -arch=sm_80 plain.cu
            nvcc -dc -Xcompiler -fPIC -arch=sm_80 -gencode arch=compute_90,code=sm_90 launch.cu alone.cu
            nvcc -dlink -Xcompiler -fPIC -arch=sm_80 alone.o -o earlier.o""",
            top / "base",
        )
        for action, spelling in SPELLINGS.items():
            run(f"cp -r base {action}", top)
            self._compile(
                top / action, [name for name, source in self.sources.items() if "EDIT_" in source.text], spelling
            )
        for folder in ("base", *SPELLINGS):
            run(self._script(), top / folder)
