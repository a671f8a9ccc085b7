"""From the names that a user types to the inputs and symbols that they mean."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable

from linkscope.errors import LinkScopeError, NotInLinkError
from linkscope.formats import names
from linkscope.link.files import Files
from linkscope.model.links import Input, Link, Role
from linkscope.store.store import Unit

_MENTION = re.compile(r"(.+)#([1-9]\d{0,5})")
_MOST_CANDIDATES = 12


def refusal(problem: str, candidates: Iterable[str], error: type[LinkScopeError] = LinkScopeError) -> LinkScopeError:
    listed = list(dict.fromkeys(candidates))
    lines = [f"  {names.printable(candidate)}" for candidate in listed[:_MOST_CANDIDATES]]
    if len(listed) > _MOST_CANDIDATES:
        lines.append(f"  and {len(listed) - _MOST_CANDIDATES} more")
    return error("\n".join([names.printable(problem) + (":" if lines else ""), *lines]))


def split_mention(text: str) -> tuple[str, int | None]:
    found = _MENTION.fullmatch(text)
    return (found[1], int(found[2])) if found else (text, None)


class InputNames:
    """The inputs of a link by what they stand for: a file, or a library that was not found."""

    def __init__(self, link: Link, files: Files) -> None:
        self._link, self._files = link, files
        self._archives = {
            given.spelling: found for given, found in reversed(list(files.of_link(link))) if not given.path
        }
        self._inputs = [given for line in link.lines for given in line.inputs if given.role is not Role.DEVICE_OUTPUT]

    def identity(self, given: Input) -> str:
        found = self._archives.get(given.spelling)
        return os.path.normpath(given.path or (found.file.path if found else given.spelling))

    def find(self, text: str) -> tuple[str, int | None]:
        """The identity that the text names, and which mention of it, if it says."""
        for name, mention in ((text, None), split_mention(text)):
            if identity := self._identity_of(name):
                if mention and not any(
                    len(self.positions(line.inputs, identity)) >= mention for line in self._link.lines
                ):
                    raise refusal(f"'{name}' is not named {mention} times", ())
                return identity, mention
        spellings = [given.spelling for given in self._inputs]
        close = _closest(text, spellings)
        raise refusal(
            f"no input is called '{text}'; the {'nearest' if close else 'inputs'} are",
            close or spellings,
            NotInLinkError,
        )

    def positions(self, inputs: Iterable[Input], identity: str, mention: int | None = None) -> list[int]:
        positions = [position for position, given in enumerate(inputs) if self.identity(given) == identity]
        return positions[mention - 1 : mention] if mention else positions

    def members(self, text: str) -> list[Unit]:
        """The members that `lib.a:member.o` or a bare `member.o` names, if it is not an input's own name."""
        name, mention = split_mention(text)
        if self._identity_of(text) or self._identity_of(name):
            return []
        owner, _, member = name.rpartition(":")
        wanted = self.find(owner)[0] if owner else None
        entries = [entry for entry in self._files.own_entries(self._link) if entry.unit.member]
        entries = [entry for entry in entries if wanted in (None, self.identity(entry.input))]
        matches = [entry for entry in entries if member in (entry.unit.member, entry.name)]
        matches = matches[mention - 1 : mention] if mention else matches
        if owner and not matches:
            raise refusal(f"{owner} has no member '{member}'; it has", (entry.name for entry in entries))
        if len({self.identity(entry.input) for entry in matches}) > 1:
            raise refusal(f"'{text}' could be any of", (entry.label for entry in matches))
        return [entry.unit for entry in matches]

    def units(self, text: str) -> list[Unit]:
        return self.members(text) or list(self._files.store.file(self.find(text)[0]).units)

    def _identity_of(self, text: str) -> str | None:
        paths = (os.path.normpath(os.path.join(self._link.folder, text)), os.path.abspath(text))
        tests: tuple[Callable[[Input], bool], ...] = (
            lambda given: given.spelling == text,
            lambda given: self.identity(given) in paths,
            lambda given: self.identity(given).endswith("/" + text),
            lambda given: text.startswith("-l") and given.name in (f"lib{text[2:]}.a", f"lib{text[2:]}.so"),
        )
        for test in tests:
            matches = {self.identity(given): given for given in self._inputs if test(given)}
            if len(matches) > 1:
                raise refusal(f"'{text}' could be any of", (given.spelling for given in matches.values()))
            if matches:
                return next(iter(matches))
        return None


def find_symbols(text: str, device: Collection[str], host: Collection[str]) -> list[str]:
    """The symbols of one thing in the source. A constructor has several."""
    if text in device or text in host:
        return [variant for variant in names.structor_variants(text) if variant in device or variant in host] or [text]
    known = {*device, *(name for name in host if not name.startswith("?") or not device)}
    wanted, word = _spaceless(text), names.identifier(text)
    stem = word.lstrip("~") if word.lstrip("~").isidentifier() else ""
    near = {symbol: names.readable(symbol) for symbol in known if stem in symbol}
    tests: tuple[Callable[[str], bool], ...] = (
        lambda name: _spaceless(name) == wanted,
        lambda name: _spaceless(names.without_parameters(name)) == wanted,
        lambda name: _ends_in(name, wanted) or _ends_in(names.without_parameters(name), wanted),
        lambda name: _ends_in(names.without_parameters(name).partition("<")[0], wanted),
    )
    for test in tests:
        matches = {symbol: name for symbol, name in near.items() if test(name)}
        if len(set(matches.values())) > 1:
            raise refusal(
                f"'{text}' could be any of",
                sorted(f"{names.folded(name)}  {symbol}" for symbol, name in matches.items()),
            )
        if matches:
            return list(matches)
    if not near:
        bare = {names.identifier(name): name for name in map(names.readable, sorted(known)[:5000])}
        near = {word: bare[word] for word in _closest(word, bare)}
    problem = f"no symbol is called '{text}'" + ("; the nearest are" if near else "")
    raise refusal(problem, sorted(map(names.folded, near.values())), NotInLinkError)


def _closest(text: str, known: Iterable[str]) -> list[str]:
    from difflib import get_close_matches

    return get_close_matches(text, known, _MOST_CANDIDATES, 0.7)


def _spaceless(name: str) -> str:
    return "".join(name.split())


def _ends_in(name: str, wanted: str) -> bool:
    """Whether the name is the wanted one, but for namespaces or a return type in front."""
    return any(
        _spaceless(name[cut.end() :]) == wanted
        for cut in re.finditer(r"^|::| ", name[: name.find("(") % (len(name) + 1)])
    )
