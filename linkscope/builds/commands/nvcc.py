"""An nvcc command line, regrouped as nvcc regroups it for nvlink and for the host compiler."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from linkscope.builds.commands.context import Context, NotALinkError, RefusedError, not_understood
from linkscope.builds.commands.nvcc_targets import link_targets
from linkscope.builds.commands.nvidia_options import (
    FILE,
    NEWER_NVCC_OPTIONS,
    NVCC,
    NVCC_VALUES,
    UNKNOWN,
    expand_options_files,
    items,
)
from linkscope.builds.commands.nvlink import read_nvlink_words
from linkscope.builds.commands.words import split_gnu, split_nvcc, split_nvcc_list, split_windows
from linkscope.model.links import DeviceLink, Driver, HostLink, Input, Link, Role, Scope
from linkscope.toolchain.installations import FLAG_VARIABLES, Installation

_NEVER_LINK = """cuda ptx optix-ir preprocess generate-dependencies generate-nonsystem-dependencies compile device-c
    device-w clean-targets help version list-gpu-code list-gpu-arch"""
_LINK_ONLY_WITH_DLINK = "cubin fatbin ltoir lib tilebc tilecubin tilefatbin"
_NOT_SIMULATED = "m32 host-linker-script augment-host-linker-script compile-as-tools-patch prune tile-only"
_LINKABLE = (".o", ".a", ".so", ".obj", ".lib", ".res")
_DEVICE_CODE = (".cubin", ".fatbin", ".ptx")
_SOURCES = (".cu", ".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".i", ".ii", ".cup", ".gpu")
# Habits from gcc. Any other unknown option could be one that a release hides or has added.
_HOST_COMPILER_OPTION = re.compile(
    r"-(?:W[lap],|Wall|Wextra|f(?:PI[CE]|pi[ce]|openmp|no-|use-ld|lto|visibility)|m(?:arch|tune|avx|sse|cmodel)|o.|g\w"
    r"|-?(?:pthread|rdynamic|static|pie|no-pie|pipe|(?:no-)?whole-archive|(?:start|end)-group)$|-(?:arch|gencode|rdc))"
)


def parse_nvcc(words: Sequence[str], context: Context, installation: Installation) -> Link:
    before, after = (split_nvcc(context.environment.get(name, "")) for name in FLAG_VARIABLES)
    line = _Line((words[0], *expand_options_files([*before, *words[1:], *after], context)), context, installation)
    line.check()
    device = None if line.skips_device_link else line.device_link()
    host = None if line.has("device-link") else line.host_link()
    return Link("", context.folder, device, host, installation.toolkit, doubts=tuple(line.doubts))


class _Line:
    def __init__(self, words: tuple[str, ...], context: Context, installation: Installation) -> None:
        self.words = words
        self.context = context
        self.installation = installation
        self.doubts: list[str] = []
        self.values: dict[str, list[str]] = {}
        self.places: dict[str, list[int]] = {}
        for place, (name, value) in enumerate(NVCC.options(words[1:])):
            self.values.setdefault(name, []).append(value)
            self.places.setdefault(name, []).extend([place] * (len(items(value)) if name == "library" else 1))

    def has(self, names: str) -> bool:
        return any(name in self.values for name in names.split())

    def all(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def last(self, name: str, default: str = "") -> str:
        return self.values.get(name, [default])[-1]

    def listed(self, name: str) -> list[str]:
        return [item for value in self.all(name) for item in items(value)]

    def passed_on(self, name: str) -> list[list[str]]:
        """The items of an -X option. They reach their tool through a shell, which splits each once more."""
        split = split_windows if self.context.windows else split_gnu
        return [split(item) for value in self.all(name) for item in split_nvcc_list(value)]

    @property
    def debug(self) -> bool:
        return self.has("device-debug") and not self.has("dopt")

    @property
    def lto(self) -> bool:
        return self.has("dlink-time-opt lto")

    @property
    def skips_device_link(self) -> bool:
        return self.has("no-device-link") or self.last("cudart") == "none"

    def check(self) -> None:
        if self.has(_NEVER_LINK) or (self.has(_LINK_ONLY_WITH_DLINK) and not self.has("device-link")):
            raise NotALinkError(f"this {self.words[0]} command does not link")
        for name, pattern in NVCC_VALUES.items():
            for value in self.all(name):
                if not re.fullmatch(pattern, value.strip('"')):
                    raise RefusedError(f"Value '{value}' is not defined for option '{name}'")
        self._check_options_are_known()
        if not self.has(FILE):
            raise RefusedError("No input files specified")
        if self.has("device-link") and self.skips_device_link:
            raise RefusedError("-dlink is not compatible with -nodlink, which -cudart none implies")
        if self.lto and self.debug:
            raise RefusedError("Option --link-time-opt cannot be combined with --device-debug")
        self.doubts += [not_understood(f"--{name}") for name in _NOT_SIMULATED.split() if self.has(name)]
        if self.has("relocatable-link host-relocatable-link") and (self.installation.toolkit.release or ()) < (13, 0):
            self.doubts.append("nvcc -r is simulated from CUDA 13.0 on, where its meaning changed")

    def _check_options_are_known(self) -> None:
        if self.has("forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts"):
            return
        for word in self.all(UNKNOWN):
            if _HOST_COMPILER_OPTION.match(word):
                raise RefusedError(f"Unknown option '{word}'")
            self.doubts.append(not_understood(word))
        release = self.installation.toolkit.release
        for (lacking, having), names in NEWER_NVCC_OPTIONS.items():
            for name in filter(self.has, names.split()):
                if release and release <= lacking:
                    raise RefusedError(f"Unknown option '--{name}'")
                if release and release < having:
                    self.doubts.append(f"this release of nvcc may not know --{name}")

    def files(self) -> list[Input]:
        return [self._file(spelling) for spelling in self.all(FILE)]

    def _file(self, spelling: str) -> Input:
        extension = os.path.splitext(spelling.lower() if self.context.windows else spelling)[1]
        if self.has("x") or extension in _SOURCES:
            return self.context.file(spelling, Role.SOURCE)
        if extension in _DEVICE_CODE and not self.has("device-link"):
            raise RefusedError(f"{extension} input files are only allowed with '--device-link (-dlink)'")
        if extension not in _LINKABLE + _DEVICE_CODE:
            raise RefusedError(f"Don't know what to do with '{spelling}'")
        if self.context.windows:
            from linkscope.builds.commands.msvc import windows_input

            return windows_input(spelling, self.context, self.context.folders(self.listed("library-path")))
        return self.context.file(spelling)

    def libraries(self) -> list[str]:
        folders = [f"-L{folder}" for folder in self.listed("library-path")]
        return folders + [f"-l{name}" for name in self.listed("library")]

    def output(self, default: str) -> str:
        return self.last("output-file") or os.path.join(self.last("output-directory"), default)

    def device_link(self) -> DeviceLink:
        arch = self.last("gpu-architecture").strip('"')
        targets, report_arch = link_targets(arch, self.listed("gpu-code"), self.all("generate-code"))
        switches = {
            "--report-arch": report_arch,
            "--debug": self.debug,
            "--dlto": self.lto,
            "--shared": self.has("shared"),
            "--relocatable-link": self.has("relocatable-link"),
            "--register-link-binaries=reg.c": not self.has("cubin fatbin ltoir relocatable-link"),
            "--disable-warnings": self.has("disable-warnings"),
            "--warning-as-error": "all-warnings" in self.listed("Werror"),
        }
        words = [word for item in self.passed_on("nvlink-options") for word in item]
        words += [switch for switch, is_on in switches.items() if is_on]
        device, doubts = read_nvlink_words(words + self.libraries(), self.context)
        self.doubts += doubts + [not_understood(f"-Xnvlink -arch={target}") for target in device.targets]
        runtime = [] if self.last("cudadevrt") == "none" else [Input("-lcudadevrt", role=Role.DRIVER)]
        toolkit_folders = self.context.folders(self.installation.folders, Scope.TOOLKIT)
        return device._replace(
            inputs=(*self._as_written(device.inputs), *runtime),
            folders=device.folders + toolkit_folders + self.context.environment_folders(),
            targets=targets,
            driver=Driver.NVCC,
            output=self.context.locate(self.output("a_dlink.o")) if self.has("device-link") else "",
            command=self.words,
        )

    def _as_written(self, for_nvlink: tuple[Input, ...]) -> list[Input]:
        """nvcc puts the -l libraries before the files, but a user who moves one thinks of the line as written."""
        library_places = self.places.get("library", [])
        places = [-1] * (len(for_nvlink) - len(library_places)) + library_places + self.places[FILE]
        return [given for _, given in sorted(zip(places, (*for_nvlink, *self.files())), key=lambda pair: pair[0])]

    def host_link(self) -> HostLink:
        from linkscope.builds.commands.gnu import HostLine

        made = [] if self.skips_device_link else [device_output(self.context)]
        if self.context.windows:
            libraries = [Input(f"-l{name}") for name in self.listed("library")]
            return HostLink(
                (*made, *self.files(), *libraries, *self._runtime_libraries()),
                self.context.folders(self.listed("library-path")),
                shared=self.has("shared"),
                no_undefined=True,
                any_order=True,
                output=self.context.locate(self.output("a.exe")),
                command=self.words,
            )
        for_compiler = [word for item in self.passed_on("compiler-options") for word in item]
        for_linker = [word for item in self.passed_on("linker-options") for word in ("-Xlinker", *item)]
        if self.has("forward-unknown-to-host-compiler forward-unknown-opts"):
            for_compiler += self.all(UNKNOWN)
        if self.has("forward-unknown-to-host-linker forward-unknown-opts"):
            for_linker += [word for unknown in self.all(UNKNOWN) for word in ("-Xlinker", unknown)]
        line = HostLine(self.context)
        line.read_driver_words([*for_compiler, "-Wl,--start-group"])
        line.add(*made, *self.files())
        line.read_driver_words(["-shared"] * self.has("shared") + for_linker + self.libraries())
        line.add(*self._runtime_libraries())
        line.read_driver_words(["-r"] * self.has("relocatable-link") + ["-o", self.output("a.out")])
        self.doubts += line.doubts
        return line.link(self.words, self.installation.folders)

    def _runtime_libraries(self) -> list[Input]:
        if self.has("relocatable-link") or self.last("cudart") == "none":
            return []
        names = [] if self.last("cudadevrt") == "none" else ["cudadevrt"]
        names += ["cudart"] if self.last("cudart") == "shared" else ["cudart_static", "rt", "pthread", "dl"]
        return [Input(f"-l{name}", role=Role.DRIVER) for name in names]


def device_output(context: Context) -> Input:
    """The temporary object of a device link that the driver runs by itself."""
    return context.file("a_dlink.o", Role.DEVICE_OUTPUT)
