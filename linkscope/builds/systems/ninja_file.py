"""The Ninja manifest language.

A `rule` is a command with variables, and a `build` statement, or edge, applies one to files:

    build OUTPUTS | IMPLICIT OUTPUTS: RULE INPUTS | IMPLICIT INPUTS || ORDER-ONLY INPUTS
      variable = value

`$ `, `$:` and `$$` are escapes, and `$` before a newline continues the line. Most edges only compile, so an edge is
taken apart when it is first asked about.
"""

from __future__ import annotations

import os
import re
from collections import ChainMap
from collections.abc import Callable, MutableMapping
from functools import cached_property

from linkscope.errors import LinkScopeError
from linkscope.store.small_files import MEBIBYTE, read_text

LONGEST_VALUE = 32 * MEBIBYTE
DEEPEST_INCLUDE = 50

_STATEMENT = re.compile(r"^([^\s#].*)((?:\n(?: +\S|#).*)*)", re.M)
_REFERENCE = re.compile(r"\$(?:([ :$])|\{([\w.-]+)\}|([\w-]+))")
_EDGE_HEAD = re.compile(r"build +((?:[^:$]|\$.)*): *([\w.-]+)(.*)")
_PATH = re.compile(r"(?:[^ $|]+|\$.)+|\|[|@]?")
_SAFE_FOR_SHELL = re.compile(r"[\w+./-]+")

Variables = MutableMapping[str, str]


class Edge:
    def __init__(self, head: re.Match[str], body: str, rule: dict[str, str], scope: Variables) -> None:
        self._head, self._body, self._scope = head, body, scope
        self.rule = rule
        self._from_rule: dict[str, str] = {}

    @cached_property
    def _bindings(self) -> dict[str, str]:
        return {name: _expand(value, self._outer) for name, value in _bindings(self._body).items()}

    @cached_property
    def outputs(self) -> list[str]:
        return self._paths(self._head[1])[0]

    @cached_property
    def inputs(self) -> list[str]:
        return self._paths(self._head[3])[0]

    @property
    def dependencies(self) -> list[str]:
        """The inputs of every kind."""
        return [path for group in self._paths(self._head[3]) for path in group]

    def value(self, name: str) -> str:
        if name in ("in", "in_newline", "out"):
            return " ".join(map(_quoted, self.outputs if name == "out" else self.inputs))
        if name in self._bindings:
            return self._bindings[name]
        if name not in self.rule:
            return self._outer(name)
        if name not in self._from_rule:
            self._from_rule[name] = ""  # ends a variable that refers to itself
            self._from_rule[name] = _expand(self.rule[name], self.value)
        return self._from_rule[name]

    def _outer(self, name: str) -> str:
        return self._scope.get(name, "")

    def _paths(self, text: str) -> list[list[str]]:
        groups: list[list[str]] = [[]]
        for word in _PATH.findall(text):
            if word.startswith("|"):
                groups.append([])
            else:
                groups[-1].append(_expand(word, self._local))
        return groups

    def _local(self, name: str) -> str:
        return self._bindings.get(name, self._outer(name))


class Manifest:
    def __init__(self, path: str) -> None:
        self.root = os.path.dirname(path)
        self.edges: list[Edge] = []
        self._rules: dict[str, dict[str, str]] = {}
        self._read_files: set[str] = set()
        self._read(path, ChainMap(), 0)

    def _read(self, path: str, scope: ChainMap[str, str], depth: int) -> None:
        if path in self._read_files or depth > DEEPEST_INCLUDE:
            raise LinkScopeError(f"{path}: includes itself, or is included twice or too deeply")
        self._read_files.add(path)

        def expanded(text: str) -> str:
            return _expand(text, lambda name: scope.get(name, ""))

        text = re.sub(r"(\$\$)|\$\n *", r"\1", read_text(path).replace("\r\n", "\n"))
        for head, body in _STATEMENT.findall(text):
            keyword, _, rest = head.partition(" ")
            if keyword == "build" and (edge := _EDGE_HEAD.match(head)):
                self.edges.append(Edge(edge, body, self._rules.get(edge[2], {}), scope))
            elif keyword == "rule":
                self._rules[rest.strip()] = {n: v for n, v in _bindings(body).items() if n in _RULE_VARIABLES}
            elif keyword in ("include", "subninja"):
                included = os.path.normpath(os.path.join(self.root, expanded(rest.strip())))
                self._read(included, scope if keyword == "include" else scope.new_child(), depth + 1)
            else:
                scope.update({name: expanded(value) for name, value in _bindings(head).items()})


_RULE_VARIABLES = ("command", "rspfile", "rspfile_content", "depfile")


def _bindings(text: str) -> dict[str, str]:
    parts = (line.partition("=") for line in text.split("\n"))
    return {name.strip(): value.lstrip(" ") for name, equals, value in parts if equals}


def _expand(text: str, lookup: Callable[[str], str]) -> str:
    if "$" not in text:
        return text
    size = 0

    def replace(found: re.Match[str]) -> str:
        nonlocal size
        value = found[1] or lookup(found[2] or found[3])
        size += len(value)
        if size > LONGEST_VALUE:
            raise LinkScopeError(f"a Ninja variable grows past the limit of {LONGEST_VALUE // MEBIBYTE} MiB")
        return value

    return _REFERENCE.sub(replace, text)


def _quoted(path: str) -> str:
    return path if _SAFE_FOR_SHELL.fullmatch(path) else "'" + path.replace("'", "'\\''") + "'"
