"""The messages of nvlink, nvcc and ptxas, and the compiler's errors in the registration stub."""

from __future__ import annotations

import re

from linkscope.logs.messages import Message, Passage, loosely

_SIZES = r"\((?P<size>0x[0-9a-f]{1,16}) bytes, (?P<limit>0x[0-9a-f]{1,16}) max\)"
_NVIDIA_MESSAGES = [
    (kind, loosely(pattern))
    for kind, pattern in (
        ("multiple definition", "[Mm]ultiple definitions? of <symbol>(?: in <file>, first defined in <first>)?"),
        ("undefined reference", "Undefined reference to <symbol>(?: in <file>)?"),
        ("size mismatch", "Size doesn'?t match for <symbol> in <file>, first specified in <first>"),
        ("space mismatch", "Memory space doesn'?t match for <symbol> in <file>, first specified in <first>"),
        ("managed mismatch", "Managed attribute doesn'?t match for <symbol> in <file>, first specified in <first>"),
        ("prototype mismatch", "Prototype doesn'?t match for <symbol> in <file>, first defined in <first>"),
        ("kernel mismatch", "Function <symbol> not declared (?:__)?global"),
        ("parameter mismatch", "Duplicate weak parameter bank for <symbol>"),
        ("size mismatch", "Common symbol <symbol> in file <file> has larger size"),
        ("constant overflow", f"File uses too much global constant data {_SIZES}"),
        ("shared overflow", f"Entry function <symbol> uses too much shared data {_SIZES}"),
        ("literal overflow", "Entry function <symbol> uses too much data for compiler-generated constants"),
        (
            "register limit",
            r"[Ee]ntry function <symbol> with max regcount of (?P<limit>\d{1,4}) calls function <callee> "
            r"with regcount of (?P<size>\d{1,4})",
        ),
        ("unknown stack size", "Stack size for entry function <symbol> cannot be statically determined"),
        ("missing target", r"SM Arch \(<arch>\) not found in <file>"),
        ("missing target", "Input file <file> arch does not match target <arch>"),
        ("foreign object", "Could not find fatbin in <file>"),
        ("missing input", "Could not open input file <file>"),
        ("newer object", r"Input file <file> newer than toolkit(?: \((?P<made>\d{2,4}) vs (?P<linker>\d{2,4})\))?"),
        ("incompatible object", "Input file <file> (?:size does not match target|ABI version|abi does not match)"),
        ("incompatible object", "Uncompress failed"),
        ("incompatible object", r"Unsupported \.version"),
        ("after device runtime", r"unexpected object after cudadevrt(?: \((?!target)(?P<file>[^()]+)\))?"),
        ("lto without flag", "LTO objects found, use -dlto"),
        ("lto library", "elfLink linker library load error"),
        ("lto ignored", "Ignoring -dlto option"),
        (
            "multiple definition",
            r"(?P<file>[^:]{1,500}(?::[^:]{1,500})?): link error: (?:error: )?Linking globals named <symbol>",
        ),
        ("skipped library", "Skipping incompatible <file>"),
        ("thin archive", "Memory allocation failure"),
        ("not relocatable", "Unresolved extern function <symbol>"),
        ("unsupported target", "(?:Unsupported gpu architecture|Unknown arch name) <arch>"),
        ("unsupported target", "Value <arch> is not defined for option .(?:gpu-|arch)"),
        ("unknown file type", "Don'?t know what to do with <file>"),
        ("unknown option", "Unknown option <option>"),
        ("sequel", "merge_elf failed|elfLink|Internal error|Ptx assembly aborted"),
    )
]
_HEAD = re.compile(r"(nvlink|nvcc|ptxas|fatbinary)\s(fatal|error|warning|info)(?: error)?\s{0,16}:\s{0,16}")
_TARGET = loosely(r" \(target: (\w+)\)")
_REDEFINED = re.compile(
    r"""['"`](?:[^'"]{0,100}?[ *])?(?:__cudaRegisterLinkedBinary|def_module_id_str|__fatbinwrap)(_\w+)"""
)


def _read_tool_message(passage: Passage) -> Message | None:
    if not (head := _HEAD.match(passage.lines[0])):
        return None
    tool, severity = head.groups()
    line, body = passage.lines[0][head.end() :].strip(), passage.joined[head.end() :]
    is_error = severity in ("error", "fatal")
    for kind, pattern in _NVIDIA_MESSAGES:
        if found := pattern.match(body):
            fields = {name: value for name, value in found.groupdict().items() if value}
            files = tuple(fields.pop(name) for name in ("first", "file") if name in fields)
            target = _TARGET.match(body, found.end()) or _TARGET.search(line)
            symbol = fields.pop("symbol", "")
            is_error |= kind == "multiple definition"  # link-time optimisation reports it as information
            return Message(kind, tool, symbol, files, target[1] if target else "", fields, line, is_error)
    target = _TARGET.search(line)
    return Message("other", tool, target=target[1] if target else "", text=line) if is_error else None


def _read_redefinition(passage: Passage) -> Message | None:
    found = _REDEFINED.search(passage.joined[:400]) or _REDEFINED.search(passage.lead)
    if not found or "note:" in passage.lead:
        return None
    return Message("registered twice", "stub", f"__cudaRegisterLinkedBinary{found[1]}", text=passage.lines[0])


READERS = {
    **dict.fromkeys(("nvlink error", "nvlink fatal", "nvlink warning", "nvlink info"), _read_tool_message),
    **dict.fromkeys(("nvcc fatal", "ptxas error", "ptxas fatal", "fatbinary fatal"), _read_tool_message),
    **dict.fromkeys(("redefinition", "already has a body"), _read_redefinition),
}
