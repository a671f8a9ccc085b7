"""Host links on Unix: the words of a compiler driver such as g++, and those of the linker behind it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from linkscope.builds.commands.context import Context
from linkscope.builds.commands.errors import NotALinkError, RefusedError, not_understood
from linkscope.builds.commands.response_files import ResponseFiles
from linkscope.builds.commands.words import split_gnu
from linkscope.model.links import HostLink, Input, Link, Role, Scope

_STOPS_BEFORE_LINK = re.compile(r"-(?:c|S|E|M|MM|fsyntax-only|-version|-help|dump\w+|-?print-.*|-?show.*)")
_SOURCE = re.compile(r"\.(?:c|cc|cp|cpp|cxx|c\+\+|C|CPP|cu|ii?|s|S|[fF](?:or|77|90|95|03|08)?|cuf|CUF)$")
_DRIVER_OPTION_WITH_VALUE = re.compile(
    r"-(?:[BDIU]|M[FTQ]|i(?:nclude|macros|system|quote|dirafter|sysroot)|X(?:assembler|preprocessor|clang|cuda-\w+"
    r"|offload-linker.*|openmp-target.*|arch_\w+)|-param|-sysroot|target|arch|mllvm|module|J|tp|specs|rpath|ccbin)"
)
_LINKER_OPTION_WITH_VALUE = re.compile(
    r"[eyfFhImORGYabAT]|entry|soname|rpath(?:-link)?|Map|version-script|dynamic-list|dynamic-linker|plugin(?:-opt)?"
    r"|exclude-libs|hash-style|dependency-file|retain-symbols-file|trace-symbol|export-dynamic-symbol|init|fini|audit"
    r"|sysroot|script|wrap|defsym|just-symbols|mllvm|thread-count|unresolved-symbols|require-defined|undefined|output"
    r"|library|library-path|out-implib|symbol-ordering-file|[lLouz]"
)
_MEANT_FOR_ANOTHER_TOOL = re.compile(
    r"-(?:Wl|dlink|Xcompiler.*|Xnvlink.*|rdc=.*|arch=.*|-?gen(?:erate-)?code.*|-(?:no-)?(?:whole-archive|as-needed)"
    r"|-(?:start|end)-group|-gc-sections|-allow-multiple-definition|-no-undefined)"
)
_NOT_SIMULATED = re.compile(r"T|script|wrap|defsym|just-symbols|start-lib|b|format|noinhibit-exec|warn-backrefs")
# The driver hands these to the linker: the first with the next word, and the second as they are.
_PASSED_WITH_NEXT_WORD = ("-o", "-l", "-L", "-u", "-z", "-T", "-e")
_PASSED_AS_IT_IS = re.compile(r"--?shared$|-r$|-[lLTz]|-o(?!penmp)|-u(?!ndef|nwindlib)")
_LINKER_LIBRARY_OPTION = re.compile(r"-[lL].")
_LINKER_OPTION_TOUCHING_VALUE = re.compile(r"-(?:[oz]|u(?!nique)|T(?!text|data|bss))")
_STATIC = ("Bstatic", "static", "dn", "non_shared")
_DYNAMIC = ("Bdynamic", "dy", "call_shared")
_ORDER_FREE_LINKERS = ("lld", "mold", "wild")
_NO_GROUP = 0


class _LinkerOption(NamedTuple):
    name: str  # without dashes
    value: str

    def __str__(self) -> str:
        dashes = "-" if len(self.name) == 1 else "--"
        return f"{dashes}{self.name} {self.value}".strip()


class _InputMode(NamedTuple):
    """How the linker treats the inputs that follow. --push-state saves it."""

    whole_archive: bool = False
    static: bool = False


def parse_host(words: Sequence[str], context: Context, *, is_linker: bool = False) -> Link:
    program, *arguments = words
    line = HostLine(context)
    if is_linker:
        line.use_linker(program)
        expanded = line.read_linker_arguments(arguments)
    else:
        expanded = line.read_driver_arguments(arguments)
    if not line.inputs:
        message = f"{program} is given no input files"
        # With no output either, it is more likely a query such as `gcc -v` than a broken link.
        raise RefusedError(message) if "-o" in arguments else NotALinkError(message)
    return Link("", context.folder, None, line.host_link([program, *expanded]), doubts=tuple(line.doubts))


class HostLine:
    """The linker's state while it reads its arguments from left to right."""

    def __init__(self, context: Context) -> None:
        self.inputs: list[Input] = []
        self.doubts: list[str] = []
        self._context = context
        self._response_files = ResponseFiles(context, split_gnu)
        self._library_folders: list[str] = []
        self._settings = HostLink((), output=context.locate("a.out"))
        self._group = _NO_GROUP
        self._group_count = 0
        self._mode = _InputMode()
        self._saved_modes: list[_InputMode] = []

    def add(self, *inputs: Input) -> None:
        mode = self._mode
        self.inputs += [one._replace(group=self._group, whole=mode.whole_archive, static=mode.static) for one in inputs]

    def use_linker(self, program: str) -> None:
        any_order = any(name in os.path.basename(program) for name in _ORDER_FREE_LINKERS)
        self._settings = self._settings._replace(any_order=any_order)

    def read_driver_arguments(self, words: Sequence[str]) -> list[str]:
        """Returns the words with their response files expanded."""
        words = self._response_files.expand(words)
        if "-static" in words or "-static-pie" in words:  # for the driver, their place on the line does not matter
            self._mode = self._mode._replace(static=True)
        for_linker: list[str] = []
        language = "none"
        rest = iter(words)
        for word in rest:
            if not word.startswith("-"):
                if language == "none" and not _SOURCE.search(word):
                    for_linker.append(word)
                else:
                    self.read_linker_arguments(for_linker)
                    for_linker = []
                    self.add(self._context.file(word, Role.SOURCE))
            elif word == "-x":
                language = next(rest, "none")
            else:
                for_linker += self._read_driver_option(word, rest)
        self.read_linker_arguments(for_linker)
        return words

    def _read_driver_option(self, word: str, rest: Iterator[str]) -> list[str]:
        """Returns the words that the driver passes on to the linker."""
        if word == "-Xlinker":
            return [next(rest, "")]
        if word.startswith("-Wl,"):
            return word.removeprefix("-Wl,").split(",")
        if word in _PASSED_WITH_NEXT_WORD:
            return [word, next(rest, "")]
        if _PASSED_AS_IT_IS.match(word):
            return [word]
        if word.startswith(("-fuse-ld=", "--ld-path=")):
            self.use_linker(word.partition("=")[2])
        elif _STOPS_BEFORE_LINK.fullmatch(word):
            raise NotALinkError(f"a command with {word} does not link")
        elif _MEANT_FOR_ANOTHER_TOOL.fullmatch(word):
            self.doubts.append(f"the host compiler may reject '{word}', which is meant for another tool")
        elif _DRIVER_OPTION_WITH_VALUE.fullmatch(word):
            next(rest, "")
        return []

    def read_linker_arguments(self, words: Sequence[str]) -> list[str]:
        """Returns the words with their response files expanded."""
        words = self._response_files.expand(words)
        rest = iter(words)
        for word in rest:
            if word.startswith("-"):
                self._apply(_parse_linker_option(word, rest))
            elif word:
                self.add(self._context.file(word))
        return words

    def _apply(self, option: _LinkerOption) -> None:
        name = option.name
        if name in ("l", "library"):
            self.add(Input(f"-l{option.value}"))
        elif name in ("L", "library-path"):
            self._library_folders.append(option.value)
        elif name in ("(", "start-group"):
            if self._group == _NO_GROUP:
                self._group_count += 1
                self._group = self._group_count
        elif name in (")", "end-group"):
            self._group = _NO_GROUP
        elif name in ("whole-archive", "no-whole-archive"):
            self._mode = self._mode._replace(whole_archive=name == "whole-archive")
        elif name in _STATIC or name in _DYNAMIC:
            self._mode = self._mode._replace(static=name in _STATIC)
        elif name == "push-state":
            self._saved_modes.append(self._mode)
        elif name == "pop-state" and self._saved_modes:
            self._mode = self._saved_modes.pop()
        elif _NOT_SIMULATED.fullmatch(name):
            self.doubts.append(not_understood(str(option)))
        elif name == "z":  # its value is a keyword such as `defs`
            self._settings = self._with_setting(option.value, option.value)
        else:
            self._settings = self._with_setting(name, option.value)

    def _with_setting(self, name: str, value: str) -> HostLink:
        """The options that hold for the whole link, wherever they stand."""
        settings = self._settings
        if name in ("o", "output"):
            return settings._replace(output=self._context.locate(value))
        if name in ("u", "undefined", "require-defined"):
            return settings._replace(wanted=(*settings.wanted, value))
        if name in ("shared", "Bshareable"):
            return settings._replace(shared=True)
        if name in ("no-undefined", "defs", "undefs"):
            return settings._replace(no_undefined=name != "undefs")
        if name in ("allow-multiple-definition", "muldefs"):
            return settings._replace(allow_duplicates=True)
        if name in ("gc-sections", "no-gc-sections"):
            return settings._replace(drops_unused=name == "gc-sections")
        if name in ("r", "i", "Ur", "relocatable", "warn-unresolved-symbols"):
            return settings._replace(allow_undefined=True)
        if name == "unresolved-symbols":
            ignored = value in ("ignore-all", "ignore-in-object-files")
            return settings._replace(allow_undefined=ignored, no_undefined=not ignored)
        return settings

    def host_link(self, command: Sequence[str], toolkit_folders: Sequence[str] = ()) -> HostLink:
        folders = (
            *self._context.folders(self._library_folders),
            *self._context.folders(toolkit_folders, Scope.TOOLKIT),
            *self._context.environment_folders(),
            *self._context.folders(_system_folders(), Scope.SYSTEM),
        )
        return self._settings._replace(inputs=tuple(self.inputs), folders=folders, command=tuple(command))


def _system_folders() -> list[str]:
    multiarch = f"{os.uname().machine}-linux-gnu"
    return [
        f"/usr/lib/{multiarch}",
        f"/lib/{multiarch}",
        "/usr/lib64",
        "/lib64",
        "/usr/lib",
        "/lib",
        "/usr/local/lib64",
        "/usr/local/lib",
    ]


def _parse_linker_option(word: str, rest: Iterator[str]) -> _LinkerOption:
    """ld takes one dash or two before a long name, and lets a one-letter option touch its value."""
    if _LINKER_LIBRARY_OPTION.match(word):
        return _one_letter_option(word)
    name, equals, value = word.lstrip("-").partition("=")
    if _LINKER_OPTION_WITH_VALUE.fullmatch(name):
        return _LinkerOption(name, value if equals else next(rest, ""))
    if _LINKER_OPTION_TOUCHING_VALUE.match(word):
        return _one_letter_option(word)
    return _LinkerOption(name, value)


def _one_letter_option(word: str) -> _LinkerOption:
    return _LinkerOption(name=word[1], value=word[2:])
