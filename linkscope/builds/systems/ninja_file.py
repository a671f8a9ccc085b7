"""The Ninja manifest language.

A `rule` is a command with variables, and a `build` statement, or edge, applies one to files:

    build OUTPUTS | IMPLICIT OUTPUTS: RULE INPUTS | IMPLICIT INPUTS || ORDER-ONLY INPUTS
      variable = value

`$ `, `$:` and `$$` are escapes, and `$` before a newline continues the line. Most edges only compile, so an edge is
parsed only when it is first used.
"""

from __future__ import annotations

import os
import re
from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import cached_property

from linkscope.errors import LinkScopeError
from linkscope.store.small_files import MEBIBYTE, read_text

LONGEST_VALUE = 32 * MEBIBYTE
DEEPEST_INCLUDE = 50

_RULE_VARIABLES = ("command", "rspfile", "rspfile_content", "depfile")

_CONTINUATION = re.compile(r"(\$\$)|\$\n *")  # `$$` is matched so that its second `$` continues no line
_STATEMENT = re.compile(r"^([^\s#].*)((?:\n(?: +\S|#).*)*)", re.M)  # a line, and the indented lines below it
_REFERENCE = re.compile(r"\$(?:(?P<escaped>[ :$])|\{(?P<braced>[\w.-]+)\}|(?P<bare>[\w-]+))")
_EDGE_HEAD = re.compile(r"build +(?P<outputs>(?:[^:$]|\$.)*): *(?P<rule>[\w.-]+)(?P<inputs>.*)")
_PATH_OR_BAR = re.compile(r"(?:[^ $|]+|\$.)+|\|[|@]?")
_SAFE_FOR_SHELL = re.compile(r"[\w+./-]+")


class Edge:
    def __init__(self, head: re.Match[str], body: str, rule: dict[str, str], scope: Mapping[str, str]) -> None:
        self.rule = rule
        self._head = head
        self._body = body
        self._scope = scope
        self._expanded_from_rule: dict[str, str] = {}

    @cached_property
    def outputs(self) -> list[str]:
        return self._explicit_paths(self._head["outputs"])

    @cached_property
    def inputs(self) -> list[str]:
        return self._explicit_paths(self._head["inputs"])

    @property
    def dependencies(self) -> list[str]:
        """The explicit, implicit and order-only inputs."""
        words = _PATH_OR_BAR.findall(self._head["inputs"])
        return [_expand(word, self._edge_variable) for word in words if not word.startswith("|")]

    def value(self, name: str) -> str:
        """A variable as the edge's command sees it. The edge comes first, then its rule, then the file."""
        if name in ("in", "in_newline"):
            return " ".join(map(_quoted, self.inputs))
        if name == "out":
            return " ".join(map(_quoted, self.outputs))
        if name in self._bindings:
            return self._bindings[name]
        if name not in self.rule:
            return self._file_variable(name)
        if name not in self._expanded_from_rule:
            self._expanded_from_rule[name] = ""  # what the variable finds if it refers to itself
            self._expanded_from_rule[name] = _expand(self.rule[name], self.value)
        return self._expanded_from_rule[name]

    @cached_property
    def _bindings(self) -> dict[str, str]:
        return {name: _expand(value, self._file_variable) for name, value in _bindings_in(self._body).items()}

    def _explicit_paths(self, text: str) -> list[str]:
        paths = []
        for word in _PATH_OR_BAR.findall(text):
            if word.startswith("|"):
                break
            paths.append(_expand(word, self._edge_variable))
        return paths

    def _file_variable(self, name: str) -> str:
        return self._scope.get(name, "")

    def _edge_variable(self, name: str) -> str:
        return self._bindings.get(name, self._file_variable(name))


def read_edges(manifest: str) -> list[Edge]:
    """The edges of a manifest and of the files that it includes."""
    reader = _ManifestReader(os.path.dirname(manifest))
    reader.read(manifest, ChainMap(), depth=0)
    return reader.edges


class _ManifestReader:
    def __init__(self, root: str) -> None:
        self.edges: list[Edge] = []
        self._root = root
        self._rules: dict[str, dict[str, str]] = {}
        self._files_read: set[str] = set()

    def read(self, path: str, scope: ChainMap[str, str], depth: int) -> None:
        if path in self._files_read or depth > DEEPEST_INCLUDE:
            raise LinkScopeError(f"{path}: includes itself, or is included twice or too deeply")
        self._files_read.add(path)

        def expanded(text: str) -> str:
            return _expand(text, lambda name: scope.get(name, ""))

        text = _CONTINUATION.sub(r"\1", read_text(path).replace("\r\n", "\n"))
        for head, body in _STATEMENT.findall(text):
            keyword, _, rest = head.partition(" ")
            if keyword == "build" and (edge := _EDGE_HEAD.match(head)):
                self.edges.append(Edge(edge, body, self._rules.get(edge["rule"], {}), scope))
            elif keyword == "rule":
                bindings = _bindings_in(body)
                self._rules[rest.strip()] = {name: bindings[name] for name in _RULE_VARIABLES if name in bindings}
            elif keyword in ("include", "subninja"):
                included = os.path.normpath(os.path.join(self._root, expanded(rest.strip())))
                included_scope = scope if keyword == "include" else scope.new_child()
                self.read(included, included_scope, depth + 1)
            else:
                scope.update({name: expanded(value) for name, value in _bindings_in(head).items()})


def _bindings_in(text: str) -> dict[str, str]:
    parts = (line.partition("=") for line in text.split("\n"))
    return {name.strip(): value.lstrip(" ") for name, equals, value in parts if equals}


def _expand(text: str, lookup: Callable[[str], str]) -> str:
    if "$" not in text:
        return text
    size = 0

    def replace(found: re.Match[str]) -> str:
        nonlocal size
        value = found["escaped"] or lookup(found["braced"] or found["bare"])
        size += len(value)
        if size > LONGEST_VALUE:
            raise LinkScopeError(f"a Ninja variable grows past the limit of {LONGEST_VALUE // MEBIBYTE} MiB")
        return value

    return _REFERENCE.sub(replace, text)


def _quoted(path: str) -> str:
    if _SAFE_FOR_SHELL.fullmatch(path):
        return path
    return "'" + path.replace("'", "'\\''") + "'"
