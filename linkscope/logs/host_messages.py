"""The messages of host linkers: GNU ld, gold, lld, mold and MSVC's link, and of the loader."""

from __future__ import annotations

import re

from linkscope.logs.messages import Message, Passage, loosely

_TOOL = "host linker"
_OBJECT = r"[^\s:'`]{1,400}\.(?:o|obj|a|lib|so[.\d]*)(?:\([^()\s]{1,400}\))?"
_OBJECT_BEFORE_COLON = re.compile(rf"(?<![^\s:])({_OBJECT})(?=:)")
_LINKER_NAME = re.compile(r"^.*(?:\bld(?:\.\w+)?|\bmold|lld-link|-ld): (?:(?:fatal )?error: |warning: )?")
_NAME = r"[`'](?P<symbol>[^']+)'"
_UNDEFINED = loosely(f"undefined references? to (?:symbol )?{_NAME}")
_DUPLICATE = loosely(f"multiple definition of {_NAME}")
_LLD_ARCHIVE = re.compile(r"(\S+?):\(.*\) in archive (.+)")
_LLD_OBJECT = re.compile(rf"(?:^|\s)({_OBJECT})(?::\(|$)")
_MSVC_SYMBOL = re.compile(r"\((\?[\w?@$<>-]+)\)|(?<![\w?@$])(__cuda\w+|__fatbinwrap\w+)")
_MSVC_OBJECT = r"(?:[A-Za-z]:)?[^:\"]{1,400}?\.(?:obj|lib|o)(?:\([^()]{1,400}\))?"


def _object_in(lead: str) -> str:
    """The object that a GNU message starts with, if it names one and not a source."""
    named_linker = _LINKER_NAME.match(lead)
    lead = lead[named_linker.end() :] if named_linker else lead
    if named_linker and (whole := lead.partition(":")[0]).endswith((".o", ".o)")):
        return whole  # only here is it plain where a path with spaces starts
    found = _OBJECT_BEFORE_COLON.findall(lead)
    return found[-1] if found else ""


def _read_function(passage: Passage) -> Message | None:
    name = _object_in(passage.lead) if passage.lead.endswith(": ") else ""
    return Message("in function", _TOOL, files=(name,)) if name else None


def _read_gnu_undefined(passage: Passage) -> Message | None:
    if not (found := _UNDEFINED.match(passage.joined)):
        return None
    own = _object_in(passage.lead.rpartition("': ")[2])
    return Message("undefined reference", _TOOL, found["symbol"], (own,), text=found[0])


def _read_gnu_duplicate(passage: Passage) -> Message | None:
    joined = passage.joined
    if not (found := _DUPLICATE.match(joined)):
        return None
    rest, said, _ = (
        joined[found.end() :][:2048].replace("previous definition", "first defined").partition("first defined")
    )
    first = _object_in(rest.lstrip("; ")) if said else ""
    files = (*filter(None, [first]), _object_in(passage.lead.rpartition("': ")[2]))
    return Message("multiple definition", _TOOL, found["symbol"], files, text=found[0])


def _read_hidden(passage: Passage) -> Message | None:
    found = loosely(f"hidden symbol {_NAME} isn't defined").match(passage.joined)
    return Message("undefined reference", _TOOL, found["symbol"], text=found[0]) if found else None


def _read_lld(passage: Passage) -> Message | None:
    """A headline, then one or two lines after `>>>` for each place."""
    headline, *places = (part.strip() for part in "\n".join(passage.lines).split(">>> ")[:20])
    keyword, _, symbol = headline.partition("\n")[0].partition(": ")
    kind = "multiple definition" if keyword.startswith("duplicate") else "undefined reference"
    if not symbol:
        return None
    if passage.lead.endswith(": ") and not passage.lead.endswith(("error: ", "warning: ")):
        name = symbol.split()[0].rstrip(",.'\")")
        return Message(kind, "loader", name, (passage.lead[:-2].rpartition(" ")[2],), text=f"{keyword}: {name}")
    files = [name for place in places if (name := _lld_place(place.partition("\n")[0][:2048]))]
    if not places and (mold := re.match(rf"({_OBJECT}): ({_OBJECT}): (.+)", symbol)):
        files, symbol = [mold[2], mold[1]], mold[3]
    return Message(kind, _TOOL, symbol, tuple(files), text=f"{keyword}: {symbol}")


def _lld_place(line: str) -> str:
    line = re.sub(r"^(?:referenced by|defined at|defined in) ", "", line)
    if member := _LLD_ARCHIVE.match(line):
        return f"{member[2]}({member[1]})"
    found = _LLD_OBJECT.search(line)
    return found[1] if found else ""


def _read_msvc(passage: Passage) -> Message | None:
    """The words may be in any language, but the code, the names and the files are not."""
    line = passage.lines[0][:8192]
    code, _, rest = line.partition(": ")
    if not _MSVC_SYMBOL.search(rest) and '"' in rest:
        rest = passage.joined[:8192].partition(": ")[2]
    own = re.match(f"({_MSVC_OBJECT}) ?:", passage.lead)
    plain = re.match(r"(?:unresolved external symbol )?(\w+)(?: referenced| already|\s*(?:\[|$))", rest)
    decorated = _MSVC_SYMBOL.search(rest)
    if not (found := plain or decorated):
        return None
    symbol = found[found.lastindex or 0]
    files = [own[1]] if own else []
    quoted = re.search(r'"([^"]*)" ?\($', rest[: found.start() + 1])
    if code == "LNK2005" and (first := re.search(rf"\b(?:in|dans|en) ({_MSVC_OBJECT})", rest[found.end() :])):
        files.insert(0, first[1])
    kind = "multiple definition" if code == "LNK2005" else "undefined reference"
    return Message(kind, _TOOL, symbol, tuple(files), detail={"name": quoted[1]} if quoted else {}, text=line)


def _read_overflow(passage: Passage) -> Message | None:
    line = passage.lines[0]
    if line.startswith("out of range") and "relocation" not in passage.lead:
        return None
    named = re.search(r"(?:section|defined) in (\S+\.so[.\d]*|\S+)$", line[-400:])
    files = (named[1],) if named and not re.search(r"\.o\)?$", named[1]) else ()
    return Message("relocation overflow", _TOOL, files=files, text=line)


def _read_position_dependent(passage: Passage) -> Message | None:
    name = _object_in(passage.lead.partition("relocation")[0])
    return Message("position-dependent code", _TOOL, files=(name,) if name else (), text=passage.lines[0])


def _read_missing(passage: Passage) -> Message | None:
    found = re.search(r"-l[^\s:']+|(?<=')[^']+(?=')|(?<= )[^\s:]+\.(?:o|a|so)(?=:)", passage.lines[0][:1024])
    is_linker = passage.lines[0].startswith("LNK") or _LINKER_NAME.match(passage.lead)
    return Message("missing input", _TOOL, files=(found[0],), text=passage.lines[0]) if found and is_linker else None


READERS = {
    **dict.fromkeys(("in function `", "In function `", "in function '", "In function '"), _read_function),
    "undefined reference to": _read_gnu_undefined,
    "multiple definition of": _read_gnu_duplicate,
    "hidden symbol `": _read_hidden,
    **dict.fromkeys(("undefined symbol: ", "undefined hidden symbol: ", "duplicate symbol: "), _read_lld),
    **dict.fromkeys(("LNK2001: ", "LNK2005: ", "LNK2019: "), _read_msvc),
    **dict.fromkeys(
        ("relocation truncated", "out of range: ", "failed to convert GOTPCREL", "LNK1248"), _read_overflow
    ),
    "recompile with -fPI": _read_position_dependent,
    **dict.fromkeys(("cannot find ", "unable to find library", "LNK1181: ", "LNK1104: "), _read_missing),
}
