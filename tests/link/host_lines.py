"""Random host link lines over the pool: a link that is right, then everyday mistakes, then perhaps a what-if."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from linkscope.model.edits import parse_edit
from tests.link.host_pool import (
    CLIENTS,
    FAULTY_CLIENTS,
    LIBRARIES,
    MAINS,
    TARGET,
    can_be_underlinked,
    cuda_libraries,
    with_needs,
)


class Driver(NamedTuple):
    weight: int
    supplies: tuple = ()  # the runtimes that it links unasked


DRIVERS = {
    "gcc": Driver(24),
    "g++": Driver(20, ("stdc++", "m")),
    "gfortran": Driver(12, ("gfortran", "m")),
    "clang-19": Driver(12),
    "clang++-19": Driver(10, ("stdc++", "m")),
    "mpicc": Driver(5, ("mpi",)),
    "mpicxx": Driver(5, ("mpi", "stdc++", "m")),
    "mpif90": Driver(4, ("mpi", "mpifort", "gfortran", "m")),
    "nvcc": Driver(8, ("cudart", "device link", "stdc++", "m", "pthread")),
}
_LINKERS = {"ld": 40, "gold": 16, "lld-14": 12, "lld-19": 14, "mold": 18}
_OUTPUTS = {"pie": 50, "no-pie": 16, "static": 4, "shared": 30}
_MISTAKE_COUNTS = {0: 14, 1: 46, 2: 40}

# The ways to ask for each linker.
_GCC_LINKER_WORDS = {
    "ld": ["", "", "", "-fuse-ld=bfd"],
    "gold": ["-fuse-ld=gold"],
    "lld-14": ["-B/usr/lib/llvm-14/bin -fuse-ld=lld"],
    "lld-19": ["-B/usr/lib/llvm-19/bin -fuse-ld=lld"],
    "mold": ["-fuse-ld=mold", "-fuse-ld=mold", "-B/usr/libexec/mold"],
}
_CLANG_LINKER_WORDS = {
    **_GCC_LINKER_WORDS,
    "lld-14": ["-fuse-ld=lld-14", "--ld-path=/usr/bin/ld.lld-14"],
    "lld-19": ["-fuse-ld=lld"],
    "mold": ["-fuse-ld=mold"],
}
_HARMLESS_OPTIONS = """
    -O2 -g -Wall -m64 -pipe -s -pthread -fPIC -DNDEBUG -Iinclude -Wl,-O1 -Wl,-z,relro -Wl,-z,now -Wl,-z,noexecstack
    -Wl,--build-id -Wl,--hash-style=both -Wl,--sort-common -Wl,--enable-new-dtags -Wl,-rpath,/opt/app/lib -Lnowhere
""".split()
_OPTIONS = {
    "-Wl,--as-needed": 0.15,
    "-Wl,--no-as-needed": 0.12,
    "-Wl,--gc-sections": 0.2,
    "-Wl,--allow-shlib-undefined": 0.04,
    "-Wl,--no-allow-shlib-undefined": 0.04,
    "-Wl,--unresolved-symbols=ignore-all": 0.01,
    "-Wl,--unresolved-symbols=ignore-in-object-files": 0.01,
    "-Wl,--unresolved-symbols=ignore-in-shared-libs": 0.015,
    "-Wl,--unresolved-symbols=report-all": 0.01,
    "-Wl,--warn-unresolved-symbols": 0.01,
    "-Wl,-z,muldefs": 0.015,
    "-Wl,--allow-multiple-definition": 0.015,
    "-Wl,-u,base_f": 0.02,
    "-Wl,--undefined=ragged_bad": 0.02,
    "-u mid_f": 0.02,
    "-rdynamic": 0.06,
    "-Wl,--export-dynamic": 0.02,
    "-Wl,-rpath-link,so": 0.03,
    "-static-libgcc": 0.02,
    "-static-libstdc++": 0.01,
}
_SHARED_OPTIONS = {
    "-Wl,--no-undefined": 0.4,
    "-Wl,-z,defs": 0.25,
    "-Wl,-soname,libout.so.1": 0.4,
    "-Wl,-Bsymbolic": 0.1,
    "-Wl,-Bsymbolic-functions": 0.05,
    "-Wl,--exclude-libs,ALL": 0.04,
}
_RUNTIME_ORDER = "cudart mpifort mpi openmp gfortran stdc++ z atomic m pthread".split()
_COMPILER_FLAGS_OF_NVCC = ("-shared", "-O2", "-g", "-m64", "-D", "-I", "-L", "-l", "-arch", "-cudart")


class Trial(NamedTuple):
    driver: str
    linker: str
    mistakes: list
    line: list
    edits: list
    real_line: list  # with the edits really made


@dataclass(eq=False)
class Piece:
    """Words that stay together on the line: an input, with any options that enclose it."""

    words: list
    library: str = ""  # the pool's name for it, or the runtime's; empty for an object of the program
    folder: str = ""  # the -L that it needs
    is_misspelt: bool = False


@dataclass
class Draft:
    driver: str
    linker: str
    output: str
    objects: str  # the pool's folder that has the right code model
    options: list = field(default_factory=list)
    pieces: list = field(default_factory=list)
    forgotten: list = field(default_factory=list)  # words that a what-if may add again
    omitted_folders: set = field(default_factory=set)

    @property
    def libraries(self):
        return [piece for piece in self.pieces if piece.library]


def _pick(chance, weights):
    return chance.choices(list(weights), list(weights.values()))[0]


def _some(chance, probabilities):
    return [word for words, share in probabilities.items() if chance.random() < share for word in words.split()]


# A link that is right


def _right_link(chance, extra_clients):
    driver = _pick(chance, {name: driver.weight for name, driver in DRIVERS.items()})
    output = _pick(chance, _OUTPUTS)
    clients = chance.sample(CLIENTS, chance.randint(1, 3)) + extra_clients
    if driver == "nvcc" or chance.random() < 0.1:
        with_cuda = [client for client in CLIENTS if "cudart" in _runtimes_of([client]) and client not in clients]
        clients += chance.sample(with_cuda, min(1, len(with_cuda)))
    if output != "shared":
        suitable = [main for main in MAINS if set(main.runtimes) <= set(DRIVERS[driver].supplies)]
        clients.insert(0, chance.choice(suitable if chance.random() < 0.9 else MAINS))
    has_mpi = {"mpi", "mpifort"} & {*_runtimes_of(clients), *DRIVERS[driver].supplies}
    if output == "static" and has_mpi:  # Debian has no static MPI
        output = "no-pie"

    code_models = {"shared": ["pic"], "pie": ["pic", "pie", "pie"]}.get(output, ["pic", "pie", "nopic", "nopic"])
    objects = chance.choice(code_models) + chance.choice(["", "-sections"])
    draft = Draft(driver, _pick(chance, _LINKERS), output, objects)
    for client in clients:
        name = client.source.object
        if client.has_entry and objects.endswith("-sections") and chance.random() < 0.35:
            name = name.replace(".o", ".unused.o")
        draft.pieces.append(Piece([f"{objects}/{name}"]))
    runtimes = {runtime for client in clients for runtime in client.runtimes}
    runtimes |= _add_libraries(chance, draft, [name for client in clients for name in client.needs])
    _add_runtimes(chance, draft, runtimes - set(DRIVERS[driver].supplies))
    _add_options(chance, draft)
    return draft


def _runtimes_of(clients):
    libraries = [LIBRARIES[name] for client in clients for name in with_needs(client.needs)]
    return {runtime for user in (*clients, *libraries) for runtime in user.runtimes}


def _add_libraries(chance, draft, names):
    """Returns the runtimes that they leave to the link."""
    if chance.random() < 0.15:  # real lines name libraries that nothing uses
        names = [*names, chance.choice(["base", "top", "hooks", "wave", "threadlocal", "commons"])]
    wanted, runtimes = set(names), set()
    for name in with_needs(names):
        library = LIBRARIES[name]
        if name not in wanted and chance.random() < 0.6:  # a shared library brings it along
            continue
        must_be_shared = name == "versions" and draft.output == "shared"  # or the link needs its version script
        may_be_shared = library.can_be_shared and draft.output != "static"
        if must_be_shared or (may_be_shared and chance.random() < 0.45):
            folder = _shared_folder(chance, library)
            draft.pieces.append(_as_shared(chance, name, folder))
            if folder == "so-lost":
                draft.options.append(chance.choice(["-Wl,-rpath-link,so", "-Wl,-rpath,so"]))
            if folder != "so-underlinked":
                continue
        else:
            draft.pieces.append(_as_static(chance, draft, name))
        wanted.update(library.needs)
        runtimes.update(library.runtimes)
    _close_cycle(chance, draft)
    return runtimes


def _shared_folder(chance, library):
    folders = ["so", "so"]
    if library.needs:
        folders += ["so-rpath", "so-origin", "so-lost"]
    if can_be_underlinked(library):
        folders.append("so-underlinked")
    return chance.choice(folders)


def _as_shared(chance, name, folder):
    forms = [Piece([f"{folder}/lib{name}.so"], name), Piece([f"-l{name}"], name, folder)] * 3
    forms.append(Piece([f"-l:lib{name}.so.1"], name, folder))
    forms.append(Piece(["-Wl,--push-state,--no-as-needed", f"{folder}/lib{name}.so", "-Wl,--pop-state"], name))
    if folder == "so":
        forms.append(Piece([f"-l{name}_input"], name, "scripts"))
    return chance.choice(forms)


def _as_static(chance, draft, name):
    folder = draft.objects
    archive = f"{folder}/lib{name}.a"
    objects = [f"{folder}/{source.object}" for source in LIBRARIES[name].sources]
    forms = [Piece([archive], name), Piece([f"-l{name}"], name, folder)] * 4
    forms += [Piece([f"-l:lib{name}.a"], name, folder), Piece([f"{folder}/lib{name}_thin.a"], name)]
    if name != "ragged":
        forms += [Piece(objects, name), Piece(["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"], name)]
    if draft.driver != "nvcc":  # it would put these options before all inputs, and give the script to nvlink
        forms.append(Piece([f"-l{name}_group"], name, "scripts"))
        if draft.output != "static":
            forms.append(Piece(["-Wl,-Bstatic", f"-l{name}", "-Wl,-Bdynamic"], name, folder))
        if draft.linker != "ld":
            forms.append(Piece(["-Wl,--start-lib", *objects, "-Wl,--end-lib"], name))
    return chance.choice(forms)


def _close_cycle(chance, draft):
    """ping and pong need each other."""
    cycle = [piece for piece in draft.pieces if piece.library in ("ping", "pong")]
    if len(cycle) != 2:
        return
    ping, pong = cycle
    is_plain = len(ping.words) == len(pong.words) == 1
    if is_plain and draft.driver != "nvcc" and chance.random() < 0.6:
        draft.pieces.remove(pong)
        ping.words = ["-Wl,--start-group", *ping.words, *pong.words, "-Wl,--end-group"]
        draft.options += [f"-L{pong.folder}"] if pong.folder else []
    elif len(ping.words) == 1:
        draft.pieces.append(Piece(list(ping.words), "ping", ping.folder))


def _add_runtimes(chance, draft, runtimes):
    if "device link" in runtimes:
        first_library = draft.pieces.index(draft.libraries[0])
        draft.pieces.insert(first_library, Piece(["dlink/device.o"], "device link"))
    for runtime in sorted(runtimes & set(_RUNTIME_ORDER), key=_RUNTIME_ORDER.index):
        draft.pieces.append(_as_runtime(chance, draft, runtime))


def _as_runtime(chance, draft, runtime):
    if runtime == "cudart":
        folder = cuda_libraries()
        forms = [Piece(["-lcudart_static", "-lrt", "-lpthread", "-ldl"], runtime, str(folder))]
        if draft.output != "static":
            forms += [Piece(["-lcudart"], runtime, str(folder)), Piece([f"{folder}/libcudart.so"], runtime)]
        return chance.choice(forms)
    spellings = {
        "openmp": ["-fopenmp", "-fopenmp", "-lgomp"],
        "mpifort": ["-lmpi_mpifh -lmpi"],
        "pthread": ["-pthread", "-lpthread -ldl"],
        "gfortran": ["-lgfortran -lquadmath -lm"] if draft.output == "static" else ["-lgfortran"],
    }
    return Piece(chance.choice(spellings.get(runtime, [f"-l{runtime}"])).split(), runtime)


def _add_options(chance, draft):
    draft.options += chance.sample(_HARMLESS_OPTIONS, chance.choice([0, 0, 1, 2, 4]))
    draft.options += _some(chance, _OPTIONS)
    if draft.output == "shared":
        draft.options += _some(chance, _SHARED_OPTIONS)
    if draft.output != "static" and chance.random() < 0.03:
        draft.options.append("-Wl,--version-script=exports.map")
    if draft.driver == "nvcc":
        draft.options += chance.choice([[], [], ["-cudart=shared"]])


# Mistakes. Each returns whether the link gave it an opening.


def _forget_library(chance, draft):
    if not draft.libraries:
        return False
    piece = chance.choice(draft.libraries)
    draft.pieces.remove(piece)
    if len(piece.words) == 1 and _is_input(piece.words[0]):
        draft.forgotten += [] if piece.is_misspelt else piece.words
        draft.options += [f"-L{piece.folder}"] if piece.folder else []
    return True


def _misspell_library(chance, draft):
    pieces = [piece for piece in draft.libraries if len(piece.words) == 1 and _is_input(piece.words[0])]
    if not pieces:
        return False
    piece = chance.choice(pieces)
    piece.words = [re.sub(r"^-l:?|/(lib)?(?=[^/]*$)", r"\g<0>x", piece.words[0])]
    piece.is_misspelt = True
    return True


def _forget_folder(chance, draft):
    folders = [piece.folder for piece in draft.pieces if piece.folder]
    draft.omitted_folders.update(chance.sample(folders, min(1, len(folders))))
    return bool(folders)


def _name_library_too_early(chance, draft):
    if not draft.libraries:
        return False
    piece = chance.choice(draft.libraries)
    position = draft.pieces.index(piece)
    draft.pieces.insert(chance.choice([0, chance.randint(0, position)]), draft.pieces.pop(position))
    return True


def _use_wrong_driver(chance, draft):
    if not DRIVERS[draft.driver].supplies:
        return False
    draft.options = [word for word in draft.options if not word.startswith("-cudart")]
    draft.driver = chance.choice([name for name in ("gcc", "g++", "gfortran", "clang-19") if name != draft.driver])
    return True


def _forget_pic(chance, draft):
    pieces = [piece for piece in draft.pieces if any(word.startswith(f"{draft.objects}/") for word in piece.words)]
    if not pieces or draft.output not in ("shared", "pie"):
        return False
    code_model = chance.choice(["pie", "nopic"]) if draft.output == "shared" else "nopic"
    piece = chance.choice(pieces)
    piece.words = [re.sub(r"^pi[ce]\b", code_model, word) for word in piece.words]
    return True


def _define_twice(chance, draft):
    """An object is named twice, or is named and is in its library too."""
    libraries = [LIBRARIES[piece.library] for piece in draft.pieces if piece.library in LIBRARIES]
    members = [source.object for library in libraries for source in library.sources]
    own = [piece.words[0] for piece in draft.pieces if not piece.library]
    word = chance.choice(own + [f"{draft.objects}/{member}" for member in members])
    draft.pieces.insert(chance.randint(0, len(draft.pieces)), Piece([word]))
    return True


def _break_device_link(chance, draft):
    pieces = [piece for piece in draft.pieces if piece.library == "device link"]
    for piece in pieces:
        piece.words = chance.choice([[], ["dlink/stale.o"]])
    return bool(pieces)


def _forget_rpath_link(chance, draft):
    options = [word for word in draft.options if word in ("-Wl,-rpath-link,so", "-Wl,-rpath,so")]
    draft.options = [word for word in draft.options if word not in options]
    return bool(options)


def _take_wrong_build(chance, draft):
    """A shared library that hides or lacks what is wanted, or that was linked without what it needs."""
    pieces = [piece for piece in draft.pieces if piece.library in LIBRARIES]
    if not pieces:
        return False
    piece = chance.choice(pieces)
    folders = ["so-old"] if piece.library == "versions" else ["so"]
    if can_be_underlinked(LIBRARIES[piece.library]):
        folders = ["so-underlinked"]
    if LIBRARIES[piece.library].needs:
        folders.append("so-lost")
    piece.words, piece.folder = [f"{chance.choice(folders)}/lib{piece.library}.so"], ""
    return True


def _leave_option_open(chance, draft):
    closers = ("-Wl,--no-whole-archive", "-Wl,-Bdynamic")
    pieces = [piece for piece in draft.pieces if any(word in closers for word in piece.words)]
    for piece in pieces[:1]:
        piece.words = piece.words[:-1]
    return bool(pieces)


def _forget_main(chance, draft):
    own = [piece for piece in draft.pieces if not piece.library]
    if draft.output == "shared" or len(own) < 2:
        return False
    draft.pieces.remove(own[0])
    draft.forgotten += own[0].words
    return True


_MISTAKES = {
    _forget_library: 24,
    _misspell_library: 4,
    _forget_folder: 5,
    _name_library_too_early: 20,
    _use_wrong_driver: 8,
    _forget_pic: 12,
    _define_twice: 7,
    _break_device_link: 40,  # few links give the opening for these two
    _forget_rpath_link: 30,
    _leave_option_open: 6,
    _take_wrong_build: 9,
    _forget_main: 1,
}
_SHARE_IN_SOURCE = 0.22  # of all mistakes


# The line, and what-ifs on it


def _is_input(word):
    return word.startswith("-l") or bool(re.fullmatch(r"[^-].*\.(o|a|so)", word))


def _words(chance, draft):
    """The options, and the inputs with the options among them."""
    linker_words = _CLANG_LINKER_WORDS if draft.driver.startswith("clang") else _GCC_LINKER_WORDS
    options = chance.choice(linker_words[draft.linker]).split()
    options += [f"-{draft.output}"] if draft.output != "pie" else chance.choice([[], [], ["-pie"]])
    options += draft.options
    folders = dict.fromkeys(piece.folder for piece in draft.pieces if piece.folder)
    options += [f"-L{folder}" for folder in folders if folder not in draft.omitted_folders]
    return options, [word for piece in draft.pieces for word in piece.words]


def _line(driver, words):
    if driver != "nvcc":
        return [driver, *words]
    line = [driver, TARGET]
    for word in words:
        if word.startswith("-Wl,"):
            line += ["-Xlinker", word.removeprefix("-Wl,")]
        elif _is_input(word) or word.startswith(_COMPILER_FLAGS_OF_NVCC):
            line.append(word)
        else:
            line += ["-Xcompiler", word]
    return line


def _what_if(chance, draft, inputs):
    """Edits, and the inputs as they leave them. Only edits whose line is beyond doubt are made."""

    def stem(word):
        return re.sub(r"^(.*/)?(-l:?)?(lib)?|\.(a|so).*", "", word)

    stems = [stem(word) for word in inputs]
    named_once = [word for word in inputs if _is_input(word) and stems.count(stem(word)) == 1]
    unenclosed = [piece.words[0] for piece in draft.pieces if len(piece.words) == 1 and piece.words[0] in named_once]
    edited = list(inputs)
    action = chance.choice(["drop", "move", "add"])
    has_spare_object = sum(word.endswith(".o") for word in inputs) > 1
    droppable = [word for word in named_once if has_spare_object or not word.endswith(".o")]
    if action == "drop" and droppable:
        dropped = chance.choice(droppable)
        edited.remove(dropped)
        return [parse_edit("drop", dropped)], edited
    if action == "move" and len(unenclosed) > 1:
        moved, anchor = chance.sample(unenclosed, 2)
        side = chance.choice(["before", "after"])
        edited.remove(moved)
        edited.insert(edited.index(anchor) + (1 if side == "after" else 0), moved)
        return [parse_edit("move", f"{moved}:{side}:{anchor}")], edited
    # An added input goes before any runtime libraries that end the line, so the line must not end in one.
    last = draft.pieces[-1]
    if action == "add" and inputs[-1] in unenclosed and last.library not in _RUNTIME_ORDER:
        added = chance.choice(draft.forgotten or [f"{draft.objects}/lib{chance.choice(sorted(LIBRARIES))}.a"])
        return [parse_edit("add", added)], [*inputs, added]
    return [], inputs


def make_trial(chance):
    count = _pick(chance, _MISTAKE_COUNTS)
    in_source = sum(chance.random() < _SHARE_IN_SOURCE for _ in range(count))
    faulty_clients = chance.sample(FAULTY_CLIENTS, in_source)
    draft = _right_link(chance, faulty_clients)
    mistakes = [client.source.file for client in faulty_clients]
    while len(mistakes) < count:
        plant = _pick(chance, _MISTAKES)
        if plant(chance, draft):
            mistakes.append(plant.__name__.strip("_").replace("_", " "))
    options, inputs = _words(chance, draft)
    edits, edited = _what_if(chance, draft, inputs) if chance.random() < 0.3 else ([], inputs)
    line, real_line = (_line(draft.driver, options + words) for words in (inputs, edited))
    return Trial(draft.driver, draft.linker, mistakes, line, edits, real_line)
