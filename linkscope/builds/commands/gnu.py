"""Host links on Unix: the words of a compiler driver such as g++, and those of the linker behind it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from linkscope.builds.commands.context import (
    Context,
    NotALinkError,
    RefusedError,
    ResponseFiles,
    at_file,
    not_understood,
)
from linkscope.builds.commands.words import split_gnu
from linkscope.model.links import HostLink, Input, Link, Role, Scope

_NO_LINK = re.compile(r"-(?:c|S|E|M|MM|fsyntax-only|-version|-help|dump\w+|-?print-.*|-?show.*)")
_SOURCE = re.compile(r"\.(?:c|cc|cp|cpp|cxx|c\+\+|C|CPP|cu|ii?|s|S|[fF](?:or|77|90|95|03|08)?|cuf|CUF)$")
_DRIVER_VALUED = re.compile(
    r"-(?:[BDIU]|M[FTQ]|i(?:nclude|macros|system|quote|dirafter|sysroot)|X(?:assembler|preprocessor|clang|cuda-\w+"
    r"|offload-linker.*|openmp-target.*|arch_\w+)|-param|-sysroot|target|arch|mllvm|module|J|tp|specs|rpath|ccbin)"
)
_LINKER_VALUED = re.compile(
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
_STATIC = ("Bstatic", "static", "dn", "non_shared")
_DYNAMIC = ("Bdynamic", "dy", "call_shared")


class HostLine:
    """The linker's state while it reads its arguments from left to right."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.files = ResponseFiles(context, split_gnu)
        self.inputs: list[Input] = []
        self.folders: list[str] = []
        self.doubts: list[str] = []
        self.settings = HostLink((), output=context.locate("a.out"))
        self.groups = self.group = 0
        self.whole = self.static = False
        self.saved: list[tuple[bool, bool]] = []

    def add(self, *inputs: Input) -> None:
        self.inputs += [one._replace(group=self.group, whole=self.whole, static=self.static) for one in inputs]

    def read_driver_words(self, words: Sequence[str]) -> list[str]:
        """Returns the words with their response files expanded."""
        words = self.files.expand(words, at_file)
        self.static |= "-static" in words or "-static-pie" in words
        for_linker: list[str] = []
        language = "none"
        rest = iter(words)
        for word in rest:
            if word == "-Xlinker":
                for_linker.append(next(rest, ""))
            elif word.startswith("-Wl,"):
                for_linker += word.split(",")[1:]
            elif word in ("-o", "-l", "-L", "-u", "-z", "-T", "-e"):
                for_linker += [word, next(rest, "")]
            elif word in ("-shared", "--shared", "-r") or re.match(r"-(?:[lLTz]|o(?!penmp)|u(?!ndef|nwindlib))", word):
                for_linker.append(word)
            elif word == "-x":
                language = next(rest, "none")
            elif word.startswith(("-fuse-ld=", "--ld-path=")):
                self.use_linker(word.partition("=")[2])
            elif _NO_LINK.fullmatch(word):
                raise NotALinkError(f"a command with {word} does not link")
            elif _MEANT_FOR_ANOTHER_TOOL.fullmatch(word):
                self.doubts.append(f"the host compiler may reject '{word}', which is meant for another tool")
            elif _DRIVER_VALUED.fullmatch(word):
                next(rest, "")
            elif word.startswith("-"):
                continue
            elif language != "none" or _SOURCE.search(word):
                self.read_linker_words(for_linker)
                for_linker = []
                self.add(self.context.file(word, Role.SOURCE))
            else:
                for_linker.append(word)
        self.read_linker_words(for_linker)
        return words

    def use_linker(self, name: str) -> None:
        self.settings = self.settings._replace(any_order=bool(re.search("lld|mold|wild", os.path.basename(name))))

    def read_linker_words(self, words: Sequence[str]) -> list[str]:
        words = self.files.expand(words, at_file)
        rest = iter(words)
        for word in rest:
            if word.startswith("-"):
                self._apply(*_linker_option(word, rest))
            elif word:
                self.add(self.context.file(word))
        return words

    def _apply(self, name: str, value: str) -> None:
        if name in ("l", "library"):
            self.add(Input(f"-l{value}"))
        elif name in ("L", "library-path"):
            self.folders.append(value)
        elif name in ("(", "start-group"):
            self.groups += not self.group
            self.group = self.groups
        elif name in (")", "end-group"):
            self.group = 0
        elif name in ("whole-archive", "no-whole-archive"):
            self.whole = name == "whole-archive"
        elif name in _STATIC + _DYNAMIC:
            self.static = name in _STATIC
        elif name == "push-state":
            self.saved.append((self.whole, self.static))
        elif name == "pop-state" and self.saved:
            self.whole, self.static = self.saved.pop()
        elif _NOT_SIMULATED.fullmatch(name):
            self.doubts.append(not_understood(f"-{'-' * (len(name) > 1)}{name} {value}".strip()))
        else:
            self.settings = self._with_setting(value if name == "z" else name, value)

    def _with_setting(self, name: str, value: str) -> HostLink:
        settings = self.settings
        if name in ("o", "output"):
            return settings._replace(output=self.context.locate(value))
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

    def link(self, command: Sequence[str], toolkit_folders: Sequence[str] = ()) -> HostLink:
        system = [f"/{top}lib{kind}" for kind in (f"/{os.uname().machine}-linux-gnu", "64", "") for top in ("usr/", "")]
        folders = (
            *self.context.folders(self.folders),
            *self.context.folders(toolkit_folders, Scope.TOOLKIT),
            *self.context.environment_folders(),
            *self.context.folders([*system, "/usr/local/lib64", "/usr/local/lib"], Scope.SYSTEM),
        )
        return self.settings._replace(inputs=tuple(self.inputs), folders=folders, command=tuple(command))


def _linker_option(word: str, rest: Iterator[str]) -> tuple[str, str]:
    """ld takes one dash or two before a long name, and lets a one-letter option touch its value."""
    name, equals, value = word.lstrip("-").partition("=")
    if re.match(r"-[lL].", word):
        return word[1], word[2:]
    if _LINKER_VALUED.fullmatch(name):
        return name, value if equals else next(rest, "")
    if re.match(r"-(?:[oz]|u(?!nique)|T(?!text|data|bss))", word):
        return word[1], word[2:]
    return name, value


def parse_host(words: Sequence[str], context: Context, *, is_linker: bool = False) -> Link:
    line = HostLine(context)
    if is_linker:
        line.use_linker(words[0])
    expanded = line.read_linker_words(words[1:]) if is_linker else line.read_driver_words(words[1:])
    if not line.inputs:
        raise (RefusedError if "-o" in words else NotALinkError)(f"{words[0]} is given no input files")
    return Link("", context.folder, None, line.link([words[0], *expanded]), doubts=tuple(line.doubts))
