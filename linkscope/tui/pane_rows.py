"""The rows of the Archives, Objects and Symbols panes."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from linkscope.diagnose.inventory import InputGroup, InputState, Inventory, ObjectContent
from linkscope.diagnose.symbol_lists import SymbolCopy, TargetSymbols, symbols_in
from linkscope.formats import names
from linkscope.model.findings import Finding
from linkscope.model.objects import ObjectRef
from linkscope.tui.snapshot import Snapshot
from linkscope.tui.styled_text import STYLE_OF_LABEL, TARGET_COLUMN_WIDTH, left_and_right, sign_of, styled

_ROOM_FOR_LONG_LABEL = 21
_ROOM_FOR_ARCHIVE_NAME = 32
_ROOM_FOR_DEFINERS = 90
_NARROWEST_NAME = 10
_MOST_OBJECTS_COMPARED = 100
_MARK_OF_BINDING = {"weak": "w", "common": "w", "local": "s", "declared": "u"}  # the first that applies is shown
_STYLE_OF_MARK = {"w": "cyan", "s": "bright_blue", "1": "green"}


def input_row(group: InputGroup, inventory: Inventory, width: int) -> Text:
    file_name = group.spellings[0].rpartition("/")[2]
    if group.state is InputState.DROPPED:
        left = styled("  ", (file_name, "strike dim"))
    elif group.is_loose:
        label = "(loose objects)" if width > _ROOM_FOR_LONG_LABEL else "(loose)"
        left = styled(sign_of(inventory.worst_problem(group.objects)), (label, "dim"))
    else:
        left = styled(sign_of(inventory.worst_problem(group.objects)), file_name)
    return left_and_right(left, _note(group.state.value or str(len(group.objects))), width)


def object_row(ref: ObjectRef, inventory: Inventory, width: int) -> Text:
    if ref.unit_id in inventory.dropped:
        return left_and_right(styled("  ", (ref.name, "strike dim")), _note("dropped"), width)
    content = inventory.contents[ref.unit_id]
    note = content.value
    if content is ObjectContent.RELOCATABLE_CODE and ref.member and width > _ROOM_FOR_ARCHIVE_NAME:
        note = ref.spelling.rpartition("/")[2]
    return left_and_right(styled(sign_of(inventory.problem_by_unit.get(ref.unit_id)), ref.name), _note(note), width)


def _note(text: str) -> Text:
    return styled((f" {text} ", "dim")) if text else Text()


def symbol_row(
    symbol: str,
    problem: Finding | None,
    columns: Sequence[TargetSymbols],
    chosen_object: ObjectRef | None,
    is_mangled: bool,
    width: int,
) -> Text:
    copies_by_column = [column.copies(symbol) for column in columns]
    right = Text()
    if width > _ROOM_FOR_DEFINERS:
        right = _kind_and_definers([copy for copies in copies_by_column for copy in copies], width // 3)
    for column, copies in zip(columns, copies_by_column):
        if chosen_object and not problem:  # a problem is about all the copies
            copies = [copy for copy in copies if copy.holder.unit_id == chosen_object.unit_id]
        mark = _mark(copies, was_edited=symbol in column.rewritten)
        if problem and column.target in problem.targets:
            right.append(f"{'*' + mark:>{TARGET_COLUMN_WIDTH}}", STYLE_OF_LABEL[problem.severity])
        else:
            right.append(f"{mark:>{TARGET_COLUMN_WIDTH}}", _STYLE_OF_MARK.get(mark, "dim"))
    right.append("  ")

    sign = sign_of(problem)
    name_style = "bold" if problem else ""
    if is_mangled:
        return left_and_right(styled(sign, (symbol, name_style)), right, width)
    name = names.folded(names.readable(symbol), max(_NARROWEST_NAME, width - right.cell_len - sign.cell_len))
    return_type, bare_name, parameters = name.partition(names.without_parameters(name) or name)
    return left_and_right(
        styled(sign, (return_type, "dim"), (bare_name, name_style), (parameters, "dim")), right, width
    )


def _mark(copies: Sequence[SymbolCopy], was_edited: bool) -> str:
    """The number of strong definitions, or else a sign that the help explains."""
    bindings = [copy.symbol.binding for copy in copies]
    if strong_count := bindings.count("strong"):
        return str(strong_count)
    for binding, mark in _MARK_OF_BINDING.items():
        if binding in bindings:
            return mark
    return "-" if was_edited else "·"


def _kind_and_definers(copies: Sequence[SymbolCopy], width: int) -> Text:
    kind = copies[0].symbol.kind if copies else ""
    definers = dict.fromkeys(copy.holder.name for copy in copies[:_MOST_OBJECTS_COMPARED] if copy.symbol.defined)
    text = styled((f" {kind:<9}", "magenta" if kind == "kernel" else "dim"), (", ".join(definers), "dim"))
    return left_and_right(text, Text(), width)


def symbols_of_objects(snapshot: Snapshot, refs: Sequence[ObjectRef]) -> list[str]:
    """Those with a problem first, which may be host symbols. Runs on the link thread."""
    unit_ids = {ref.unit_id for ref in refs}
    devices = snapshot.for_link_thread.simulation.devices
    held = symbols_in(module for device in devices for module in device.modules if module.ref.unit_id in unit_ids)
    held_set = set(held)
    with_problem = []
    for name, problem in snapshot.inventory.problem_by_symbol.items():
        is_host_symbol = not problem.targets
        is_involved = any(ref.unit_id in unit_ids for ref in problem.objects[:_MOST_OBJECTS_COMPARED])
        if is_involved and (is_host_symbol or name in held_set):
            with_problem.append(name)
    return list(dict.fromkeys((*with_problem, *held)))
