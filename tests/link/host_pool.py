"""Tiny real objects and libraries in C, C++, Fortran and CUDA, for random host links.

    pic/, pie/, nopic/    every object and archive, compiled that way; again in pic-sections/ and so on
    so/                   every library, shared. Each finds those that it needs through $ORIGIN
    so-rpath/             those that need others, which they find through an absolute DT_RPATH
    so-origin/            ... through $ORIGIN/../so
    so-lost/              ... not at all
    so-underlinked/       the same without their DT_NEEDED, so with undefined symbols
    so-old/               an earlier release of the library that has symbol versions
    scripts/              linker scripts that stand for libraries
    dlink/                device links

A `Client` is an object of the program. Its ENTRY is a constructor, which every linker keeps. In NAME.unused.o it is a
function that nothing calls, which --gc-sections may remove.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.toolkit import built, run

CODE_MODELS = {"pic": "-fPIC", "pie": "-fPIE", "nopic": "-fno-pic"}
TARGET = "-arch=sm_80"
TOOLS = "gcc g++ gfortran clang-19 clang++-19 mpicc mpicxx mpif90 ld.bfd ld.gold ld.lld-14 ld.lld-19 mold".split()


class Source(NamedTuple):
    file: str
    text: str
    compiler: str = ""  # with its flags; empty for the usual one of the language

    @property
    def object(self):
        return f"{Path(self.file).stem}.o"


class Library(NamedTuple):
    sources: list
    needs: tuple = ()  # other libraries of the pool
    runtimes: tuple = ()  # of the system
    can_be_shared: bool = True  # in a link that is right


class Client(NamedTuple):
    source: Source
    needs: tuple = ()
    runtimes: tuple = ()

    @property
    def has_entry(self):
        return "ENTRY" in self.source.text


_SHAPES = """
#include <string>
struct Shape { virtual ~Shape(); virtual int sides() const; };
template <class T> struct Box { static T count; T twice(T x) { return x + x + count; } };
template <class T> T Box<T>::count;
inline int next_id() { static int id; return ++id; }
inline thread_local int depth;
std::string name_of(const Shape &);
"""
_RDC = "nvcc -rdc=true"

LIBRARIES = {
    "base": Library(
        [
            Source("base_f.c", "int base_calls; int base_f(void) { return ++base_calls; }"),
            Source("base_table.c", "int base_table[4] = {1, 2, 3, 4};"),
            Source("base_spare.c", "int base_spare(int x) { return x; }"),
        ]
    ),
    "mid": Library([Source("mid_f.c", "int base_f(void); int mid_f(void) { return base_f(); }")], ("base",)),
    "top": Library(
        [Source("top_f.c", 'int mid_f(void), puts(const char *); int top_f(void) { return puts("a") + mid_f(); }')],
        ("mid",),
    ),
    "twin": Library([Source("twin_f.c", "int base_f(void) { return 0; } int twin_f(void) { return 1; }")]),
    "ping": Library(
        [
            Source("ping_1.c", "int pong_1(void); int ping_1(void) { return pong_1(); }"),
            Source("ping_2.c", "int ping_2(void) { return 2; }"),
        ],
        ("pong",),
    ),
    "pong": Library([Source("pong_1.c", "int ping_2(void); int pong_1(void) { return ping_2(); }")]),
    "ragged": Library(
        [
            Source("ragged_good.c", "int ragged_good(void) { return 1; }"),
            Source("ragged_bad.c", "int nowhere(void); int ragged_bad(void) { return nowhere(); }"),
        ],
        can_be_shared=False,
    ),
    "hooks": Library(
        [
            Source(
                "hooks_run.c", "__attribute__((weak)) int hook(void) { return 0; } int run(void) { return hook(); }"
            ),
            Source("hooks_extra.c", "int extra(void) { return 1; }"),
        ]
    ),
    "caller": Library([Source("caller_f.c", "int callback(void); int caller_f(void) { return callback(); }")]),
    "commons": Library(
        [
            Source("commons_f.c", "int tally[2]; int commons_f(void) { return tally[0]; }", "gcc -fcommon"),
            Source("commons_init.c", "int limit = 3; int commons_init(void) { return limit; }"),
        ]
    ),
    "threadlocal": Library(
        [
            Source("local_slot.c", "__thread int slot = 1;"),
            Source("local_f.c", "static __thread int own; int local_f(void) { return ++own; }", "gcc -O2"),
        ]
    ),
    "secret": Library(
        [
            Source(
                "secret_f.c",
                "int secret_f(void) { return 1; }\n"
                '__attribute__((visibility("default"))) int open_f(void) { return 2; }',
                "gcc -fvisibility=hidden",
            ),
            Source("secret_guarded.c", '__attribute__((visibility("protected"))) int guarded = 1;'),
        ],
        can_be_shared=False,
    ),
    "versions": Library(
        [
            Source(
                "versions_f.c",
                """
                int get_1(void) { return 1; } int get_2(void) { return 2; } int retired_1(void) { return 3; }
                __asm__(".symver get_1, get@V1; .symver get_2, get@@V2; .symver retired_1, retired@V1");
                """,
            )
        ]
    ),
    "modern": Library([Source("modern_f.c", "int get(void); int modern_f(void) { return get(); }")], ("versions",)),
    "wave": Library(
        [Source("wave_f.c", "double cos(double); double wave_f(double x) { return cos(x); }", "clang-19 -g")],
        runtimes=("m",),
    ),
    "shapes": Library(
        [
            Source("shapes_class.cpp", _SHAPES + "Shape::~Shape() {} int Shape::sides() const { return next_id(); }"),
            Source(
                "shapes_name.cpp",
                _SHAPES + 'std::string name_of(const Shape &) { if (Box<int>().twice(depth)) throw 1; return "a"; }',
                "g++ -O2",
            ),
        ],
        runtimes=("stdc++",),
    ),
    "solver": Library(
        [
            Source(
                "solver_f.f90",
                """
                module grid
                  real :: cells(8)
                end module
                subroutine solve(x)
                  use grid
                  common /state/ steps
                  print *, exp(x), cells, steps
                end subroutine
                """,
            )
        ],
        runtimes=("gfortran", "m"),
    ),
    "loops": Library(
        [
            Source(
                "loops_f.c",
                'void loops_f(int *p) { _Pragma("omp parallel for") for (int i = 0; i < 9; ++i) p[i] = i; }',
                "gcc -fopenmp",
            )
        ],
        runtimes=("openmp",),
    ),
    "ranks": Library(
        [Source("ranks_f.c", "#include <mpi.h>\nint ranks_f(void) { return MPI_Barrier(MPI_COMM_WORLD); }", "mpicc")],
        runtimes=("mpi",),
    ),
    "kernels": Library(
        [Source("kernels_f.cu", '__global__ void fill() {}\nextern "C" void kernels_f() { fill<<<1, 1>>>(); }')],
        runtimes=("cudart", "stdc++"),
    ),
    "device": Library(
        [
            Source(
                "device_launch.cu",
                """
                __device__ int scale(int);
                __global__ void apply(int *p) { *p = scale(*p); }
                extern "C" void device_launch() { apply<<<1, 1>>>(0); }
                """,
                _RDC,
            ),
            Source("device_scale.cu", "__device__ int scale(int x) { return 2 * x; }", _RDC),
        ],
        runtimes=("device link", "cudart", "stdc++"),
    ),
}


def _client(file, declarations, statements, needs="", runtimes="", compiler=""):
    source = Source(
        file, f"{declarations}\nENTRY {{ static volatile long sink; {statements} (void)sink; }}\n", compiler
    )
    return Client(source, tuple(needs.split()), tuple(runtimes.split()))


def _fortran_client(file, statements, needs, runtimes, compiler=""):
    text = f"subroutine {Path(file).stem}(x)\n{statements}\nend subroutine\n"
    return Client(Source(file, text, compiler), tuple(needs.split()), tuple(runtimes.split()))


_WEAK = "__attribute__((weak))"
_HIDDEN = '__attribute__((visibility("hidden")))'

CLIENTS = [
    _client("calls_base.c", "int base_f(void);", "base_f();", "base"),
    _client("reads_base.c", "extern int base_table[];", "sink = base_table[1];", "base"),
    _client("points_to_base.c", "int base_f(void); int (*const pointer)(void) = base_f;", "", "base"),
    _client("takes_address.c", "int base_f(void);", "sink = (long)base_f;", "base", compiler="clang-19"),
    _client("calls_mid.c", "int mid_f(void);", "mid_f();", "mid", compiler="gcc -fno-plt"),
    _client("calls_top.c", "int top_f(void);", "top_f();", "top", compiler="gcc -g"),
    _client("calls_both.c", "int top_f(void), base_spare(int);", "base_spare(top_f());", "top base"),
    _client("calls_ping.c", "int ping_1(void);", "ping_1();", "ping"),
    _client("calls_ragged.c", "int ragged_good(void);", "ragged_good();", "ragged"),
    _client("overrides_hook.c", "int run(void); int hook(void) { return 1; }", "run();", "hooks"),
    _client("probes_extra.c", f"{_WEAK} int extra(void), absent(void);", "if (extra) extra(); if (absent) absent();"),
    _client("probes_base.c", f"{_WEAK} int base_f(void);", "if (base_f) base_f();", "base"),
    _client("is_called_back.c", "int caller_f(void); int callback(void) { return 1; }", "caller_f();", "caller"),
    _client("shares_tally.c", "int tally[4], limit, commons_f(void);", "commons_f();", "commons", "", "gcc -fcommon"),
    _client("reads_slot.c", "extern __thread int slot;", "sink = slot;", "threadlocal"),
    _client("calls_local.c", "int local_f(void);", "local_f();", "threadlocal"),
    _client("calls_secret.c", "int secret_f(void), open_f(void);", "secret_f(); open_f();", "secret"),
    _client("reads_guarded.c", "extern int guarded;", "sink = guarded;", "secret"),
    _client("calls_get.c", "int get(void);", "get();", "versions"),
    _client("calls_old_get.c", 'int old(void); __asm__(".symver old, get@V1");', "old();", "versions"),
    _client("calls_modern.c", "int modern_f(void);", "modern_f();", "modern"),
    _client("calls_wave.c", "double wave_f(double);", "wave_f(1);", "wave"),
    _client("uses_pow.c", "double pow(double, double);", "sink = pow(sink, sink);", runtimes="m"),
    _client("uses_zlib.c", "const char *zlibVersion(void);", "zlibVersion();", runtimes="z"),
    _client(
        "uses_threads.c", "int pthread_detach(long), dlclose(void *);", "pthread_detach(dlclose(0));", "", "pthread"
    ),
    _client("uses_libgcc.c", "volatile __int128 wide;", "wide /= sink;", compiler="gcc -fstack-protector-all"),
    _client("uses_atomic.c", "_Atomic __int128 counter;", "++counter;", runtimes="atomic"),
    _client("uses_libc.c", "#include <stdio.h>\n#include <stdlib.h>", 'atexit(abort); fputs("a", stderr);'),
    _client(
        "uses_linker_symbols.c",
        'extern char _end[], etext[], __start_plugins[]; __attribute__((section("plugins"))) int plugin = 1;',
        "sink = _end - etext + *__start_plugins;",
    ),
    _client("uses_shapes.cpp", _SHAPES, "sink = name_of(Shape()).size() + next_id();", "shapes", "stdc++"),
    _client(
        "uses_box.cpp", _SHAPES, "sink = Box<int>().twice(next_id()) + depth;", "", "stdc++", "clang++-19 -std=c++17"
    ),
    _client("uses_new.cpp", "", "delete new int;", runtimes="stdc++"),
    _client("plain_cxx.cpp", 'extern "C" int base_f();', "base_f();", "base"),
    _client("calls_solver.c", "void solve_(float *);", "solve_(0);", "solver"),
    _client("calls_loops.c", "void loops_f(int *);", "loops_f(0);", "loops"),
    _client("calls_ranks.c", "int ranks_f(void);", "ranks_f();", "ranks"),
    _client("uses_mpi.c", "int MPI_Finalize(void);", "MPI_Finalize();", runtimes="mpi"),
    _client("uses_cudart.c", "int cudaDeviceSynchronize(void);", "cudaDeviceSynchronize();", runtimes="cudart"),
    _client("calls_kernels.c", "void kernels_f(void);", "kernels_f();", "kernels"),
    _client("calls_device.c", "void device_launch(void);", "device_launch();", "device"),
    _fortran_client("steps.f90", "common /state/ count, more\ncall solve(count)", "solver", ""),
    _fortran_client("writes.f90", "write (*, *) sin(x)", "", "gfortran m"),
    _fortran_client("gathers.f90", "call mpi_finalize(i)", "", "mpifort"),
    _fortran_client("forks.f90", "!$omp parallel\nx = 1\n!$omp end parallel", "", "openmp", "gfortran -fopenmp"),
]

# Each has a mistake in its source, though some linkers and some forms of its library let it pass.
FAULTY_CLIENTS = [
    _client("calls_nothing.c", "int nowhere(void);", "nowhere();"),
    _client("calls_twin.c", "int twin_f(void); extern int base_calls;", "sink = twin_f() + base_calls;", "twin base"),
    _client("redefines_base.c", "int base_calls = 1; int base_f(void);", "base_f();", "base"),
    _client("redefines_init.c", "int limit; int commons_init(void) { return 0; }", "", "commons", "", "gcc -fcommon"),
    _client("forgets_extern_c.cpp", "int base_f();", "base_f();", "base"),
    _client("forgets_underscore.c", "void solve(float *);", "solve(0);", "solver"),
    _client("forgets_thread.c", "extern int slot;", "sink = slot;", "threadlocal"),
    _client("forgets_virtual.cpp", "struct Part { virtual void f(); };", "Part part; sink = (long)&part;"),
    _client("forgets_callback.c", "int caller_f(void);", "caller_f();", "caller"),
    _client(
        "hides_callback.c", f"int caller_f(void); {_HIDDEN} int callback(void) {{ return 1; }}", "caller_f();", "caller"
    ),
    _client("hides_import.c", f"{_HIDDEN} int base_f(void);", "base_f();", "base"),
    _client("skips_base.c", "int mid_f(void), base_spare(int);", "base_spare(mid_f());", "mid"),
    _client("calls_retired.c", "int retired(void);", "retired();", "versions"),
    _client("calls_future_get.c", 'int next(void); __asm__(".symver next, get@V3");', "next();", "versions"),
    _client("old_abi.cpp", _SHAPES, "name_of(Shape());", "shapes", "stdc++", "g++ -D_GLIBCXX_USE_CXX11_ABI=0"),
    _client(
        "huge_arrays.c", "static volatile char a[1500000000], b[1500000000], c[1500000000];", "sink = *a + *b + *c;"
    ),
]

MAINS = [
    Client(Source("main_c.c", "int main(void) { return 0; }")),
    Client(Source("main_cxx.cpp", "#include <iostream>\nint main() { std::cout << 1; }"), runtimes=("stdc++",)),
    Client(Source("main_fortran.f90", "program main\nend program"), runtimes=("gfortran",)),
]

_OTHER_FILES = {
    "versions.map": "V1 { global: get; retired; }; V2 { global: get; } V1;",
    "old_versions.map": "V1 { global: get; local: *; };",
    "old_versions.c": "int get(void) { return 1; }",
    "exports.map": "{ global: main; local: *; };",
}
_USUAL_COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran", ".cu": "nvcc"}


@cache
def cuda_libraries():
    """The folder of the CUDA runtime."""
    listing = run("nvcc --dryrun x.o").stdout
    folders = [Path(folder) for folder in re.findall(r'"-L([^"]+)"', listing)]
    return next(folder.resolve() for folder in folders if (folder / "libcudart_static.a").exists())


def _compilations(source, has_entry):
    compiler = source.compiler or _USUAL_COMPILERS[Path(source.file).suffix]
    stem = Path(source.file).stem
    for folder, flag in CODE_MODELS.items():
        if compiler.startswith("nvcc"):  # slow, so compiled once for both folders
            yield f"{compiler} {TARGET} -Xcompiler {flag},-ffunction-sections -c {source.file} -o {folder}/{stem}.o"
            yield f"cp {folder}/{stem}.o {folder}-sections"
            continue
        command = f"{compiler} {flag} -c {source.file}"
        in_sections = f"{command} -ffunction-sections -fdata-sections"
        kept = "'-DENTRY=__attribute__((constructor)) static void entry(void)'" if has_entry else ""
        yield f"{command} {kept} -o {folder}/{stem}.o"
        yield f"{in_sections} {kept} -o {folder}-sections/{stem}.o"
        if has_entry:
            yield f"{in_sections} '-DENTRY=void {stem}(void)' -o {folder}-sections/{stem}.unused.o"


def _archives(name, library):
    objects = " ".join(source.object for source in library.sources)
    commands = f"ar rcs lib{name}.a {objects}; ar rcsT lib{name}_thin.a {objects}"
    for folder in CODE_MODELS:
        yield f"for d in {folder} {folder}-sections; do (cd $d; {commands}) done"


def _shared_libraries(name, library):
    runtime_words = {
        "openmp": "-fopenmp",
        "device link": "dlink/device.o",
        "cudart": f"-L{cuda_libraries()} -lcudart_static",
    }
    objects = " ".join(f"pic/{source.object}" for source in library.sources)
    runtimes = " ".join(runtime_words.get(runtime, f"-l{runtime}") for runtime in library.runtimes)
    needs = " ".join(f"so/lib{need}.so" for need in library.needs)
    link = f"gcc -shared -Wl,-soname,lib{name}.so.1 {objects}"
    if name == "versions":
        link += " -Wl,--version-script=versions.map"
    options = {"so": f"{needs} {runtimes} -Wl,-rpath,'$ORIGIN'"}
    if needs:
        options["so-rpath"] = f'{needs} -Wl,--disable-new-dtags,-rpath,"$PWD/so"'
        options["so-origin"] = f"{needs} -Wl,-rpath,'$ORIGIN/../so'"
        options["so-lost"] = needs
    if can_be_underlinked(library):
        options["so-underlinked"] = ""
    for folder, words in options.items():
        yield f"{link} {words} -o {folder}/lib{name}.so.1; ln -s lib{name}.so.1 {folder}/lib{name}.so"


def can_be_underlinked(library):
    return bool(library.needs or library.runtimes) and "device link" not in library.runtimes


def _linker_scripts(name, library):
    archives = " ".join(f"pic/lib{member}.a" for member in (name, *library.needs))
    yield f"echo '/* GNU ld script */ GROUP ( {archives} )' >scripts/lib{name}_group.a"
    needs = " ".join(f"AS_NEEDED ( $PWD/so/lib{need}.so.1 )" for need in library.needs)
    yield f'echo "INPUT ( $PWD/so/lib{name}.so.1 {needs} )" >scripts/lib{name}_input.so'


def _script():
    yield "mkdir {pic,pie,nopic}{,-sections} so so-{rpath,origin,lost,underlinked,old} scripts dlink"
    for client in (*CLIENTS, *FAULTY_CLIENTS, *MAINS):
        yield from _compilations(client.source, client.has_entry)
    for library in LIBRARIES.values():
        for source in library.sources:
            yield from _compilations(source, has_entry=False)
    yield f"nvcc {TARGET} -dlink -Xcompiler -fPIC pic/device_*.o -o dlink/device.o"
    yield f"nvcc {TARGET} -dlink -Xcompiler -fPIC pic/device_scale.o -o dlink/stale.o"
    for name in sorted(LIBRARIES, key=_depth):
        yield from _archives(name, LIBRARIES[name])
        yield from _shared_libraries(name, LIBRARIES[name])
        yield from _linker_scripts(name, LIBRARIES[name])
    yield (
        "gcc -shared -fPIC old_versions.c -Wl,-soname,libversions.so.1,--version-script=old_versions.map"
        " -o so-old/libversions.so.1; ln -s libversions.so.1 so-old/libversions.so"
    )


def _depth(name):
    return 1 + max(map(_depth, LIBRARIES[name].needs), default=0)


def with_needs(names):
    """The libraries and all that they need, each before those that it needs."""
    found = dict.fromkeys(names)
    for name in names:
        found.update(dict.fromkeys(with_needs(LIBRARIES[name].needs)))
    return sorted(found, key=_depth, reverse=True)


@cache
def pool_folder():
    sources = [client.source for client in (*CLIENTS, *FAULTY_CLIENTS, *MAINS)]
    sources += [source for library in LIBRARIES.values() for source in library.sources]
    files = {**_OTHER_FILES, **{source.file: source.text + "\n" for source in sources}}
    # Real outcomes are kept in the folder, so other tools need another folder.
    files["tools.txt"] = run("; ".join(f"{tool} --version" for tool in TOOLS)).stdout
    return built("host-pool", files, "\n".join(_script()))
