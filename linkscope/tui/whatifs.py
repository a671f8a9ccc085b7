"""The keys that edit the link."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from rich.text import Text

from linkscope.diagnose.headlines import own_symbols
from linkscope.diagnose.inventory import Shelf
from linkscope.diagnose.remedies import input_name
from linkscope.diagnose.words import counted, party
from linkscope.errors import LinkScopeError
from linkscope.formats import names
from linkscope.link.edits import Action, Edit
from linkscope.link.model import Entry
from linkscope.model.links import Role
from linkscope.toolchain import releases
from linkscope.tui.dialogs import Picker, Prompt
from linkscope.tui.look import styled
from linkscope.tui.session import Move, Session

if TYPE_CHECKING:
    from linkscope.tui.app import Explorer


async def _apply(app: Explorer, session: Session, title: str, *edits: Edit) -> None:
    await app.change(partial(session.apply, Move(title, edits)))


async def rewrite(app: Explorer, session: Session, action: str) -> None:
    board = app.board
    finding = board.problems.current if board.pane is board.problems else None
    symbols = own_symbols(finding) if finding else list(filter(None, [board.browser.symbols.current]))
    if not symbols:
        raise LinkScopeError(f"There is no symbol here to make {action}. Choose one in the Symbols or Problems pane.")
    runs = session.view.analysis.result.runs
    bindings = {
        module.original.code.symbols[symbols[0]].binding
        for run in runs
        for module in run.table.index.mentions(symbols[0])
    }
    name = names.folded(names.without_parameters(names.readable(symbols[0])), 40)
    if bindings and bindings.isdisjoint(("strong", "weak")):
        reason = "is already private to its file" if "local" in bindings else "has no definition in this link"
        raise LinkScopeError(f"{name} {reason}, so there is nothing to make {action}.")
    edits = [Edit(cast(Action, action), symbol) for symbol in symbols]
    await _apply(app, session, f"{action} {name if len(symbols) == 1 else counted(len(symbols), 'symbol')}", *edits)


def _spelling(session: Session, entry: Entry) -> str:
    return input_name(entry, session.view.analysis.result, member=True)


async def drop(app: Explorer, session: Session) -> None:
    board, browser = app.board, app.board.browser
    entry, shelf = browser.objects.current, browser.archives.current
    spelling: str | None
    if board.pane is browser.objects and entry:
        if session.view.inventory.is_dropped(entry):
            raise LinkScopeError("That is dropped already. u undoes an edit.")
        spelling = _spelling(session, entry)
    elif board.pane in (browser.archives, browser.objects):
        spelling = _only_spelling(shelf, "drop")
    else:
        spelling = await _pick_party(app, session)
    if spelling:
        await _apply(app, session, f"drop {spelling.rpartition('/')[2]}", Edit("drop", spelling))


def _only_spelling(shelf: Shelf | None, verb: str) -> str:
    if not shelf or len(shelf.spellings) > 1:
        raise LinkScopeError(f"Choose one library in the Archives pane, or one object in the Objects pane, to {verb}.")
    if shelf.state == "dropped":
        raise LinkScopeError("That is dropped already. u undoes an edit.")
    return shelf.spellings[0]


async def _pick_party(app: Explorer, session: Session) -> str | None:
    result, finding, symbol = session.view.analysis.result, app.board.finding, app.board.browser.symbols.current or ""
    entries: Sequence[Entry] = (
        finding.entries if finding else [module.entry for run in result.runs for module in run.table.holders(symbol)]
    )
    entries = entries[::-1]
    spellings = dict.fromkeys(
        [*(input_name(entry, result) for entry in entries), *(_spelling(session, entry) for entry in entries)]
    )
    if not spellings:
        _only_spelling(None, "drop")
    return await app.push_screen_wait(Picker("Drop which input?", list(spellings), styled, verb="drop"))


async def move(app: Explorer, session: Session, side: str) -> None:
    """A library moves past a whole run of loose objects; an object moves one input at a time."""
    browser, step = app.board.browser, 1 if side == "after" else -1
    shelves = [shelf for shelf in session.view.inventory.shelves if shelf.state != "dropped"]
    entry = browser.objects.current if app.board.pane is browser.objects else None
    if entry and entry.unit.member:
        raise LinkScopeError(f"{party(entry)} cannot move by itself. Move its archive in the Archives pane.")
    moved = _spelling(session, entry) if entry else _only_spelling(browser.archives.current, "move")
    places = [
        (spelling, given)
        for shelf in shelves
        for position, (spelling, given) in enumerate(zip(shelf.spellings, shelf.inputs))
        if entry or spelling == moved or position == (len(shelf.inputs) - 1 if step > 0 else 0)
    ]
    spellings = [spelling for spelling, given in places if given.role is Role.USER or spelling == moved]
    position = spellings.index(moved) + step if moved in spellings else -1
    if not 0 <= position < len(spellings):
        raise LinkScopeError(f"It is {'last' if step > 0 else 'first'} already.")
    anchor = spellings[position]
    title = f"move {os.path.basename(moved)} {side} {os.path.basename(anchor)}"
    await _apply(app, session, title, Edit("move", f"{moved}:{side}:{anchor}"))


async def add(app: Explorer, session: Session) -> None:
    analysis = session.view.analysis
    link = analysis.result.link
    helpful = list(dict.fromkeys(entry.unit.path for finding in analysis.findings for entry in finding.elsewhere))
    products = await app.think(
        lambda: sorted(filter(os.path.isfile, link.records.products()), key=lambda path: not path.endswith(".a"))
    )
    on_line = {given.path for line in link.lines for given in line.inputs}
    paths = list(dict.fromkeys([*helpful, *(path for path in products if path not in on_line), ""]))

    def label(path: str) -> Text:
        if not path:
            return styled(("Another file or -lname…", "italic"))
        return styled(os.path.relpath(path, link.folder), ("  defines what is missing" * (path in helpful), "green"))

    path = await app.push_screen_wait(Picker("Add to the link", paths, label, verb="add"))
    spelling = os.path.relpath(path, link.folder) if path else None
    if path == "":
        spelling = await app.push_screen_wait(Prompt("Add to the link", "A path, or -lname:"))
    if spelling:
        await _apply(app, session, f"add {os.path.basename(spelling)}", Edit("add", spelling))


async def arch(app: Explorer, session: Session) -> None:
    current = ",".join(target.short for target in session.view.analysis.result.targets)
    if targets := await app.push_screen_wait(Prompt("Targets", "Link for which targets? As in 80,90a:", current)):
        await _apply(app, session, f"targets {targets}", Edit("arch", targets))


async def device_link(app: Explorer, session: Session) -> None:
    if not session.analyst.link.host:
        raise LinkScopeError("This command is itself the device link, so there is none to add or redo.")
    await _apply(app, session, "device link", Edit("device-link"))


async def toolkit(app: Explorer, session: Session) -> None:
    def label(rules: releases.Rules) -> Text:
        return styled(
            f"CUDA {releases.spelled(rules.release)}", ("  known from reports only" * rules.from_reports, "dim")
        )

    if rules := await app.push_screen_wait(Picker("Link with the rules of", releases.TABLE[::-1], label)):
        release = releases.spelled(rules.release)
        await _apply(app, session, f"CUDA {release}", Edit("toolkit", release))


async def undo(app: Explorer, session: Session) -> None:
    await _go_back(app, session, 1)


async def reset(app: Explorer, session: Session) -> None:
    await _go_back(app, session, len(session.moves))


async def _go_back(app: Explorer, session: Session, count: int) -> None:
    titles = [move.title for move in session.moves[-count:]]
    await app.change(partial(session.undo, count))
    app.board.say(f"Undone: {titles[0] if count == 1 else counted(count, 'edit')}. U redoes.", "")


async def redo(app: Explorer, session: Session) -> None:
    await app.change(session.redo)
