"""The keys that work with the current what-if: fixes, verification, export, sources and other links."""

from __future__ import annotations

import asyncio
import os
import shlex
import subprocess
import threading
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import SuspendNotSupported

from linkscope.diagnose import replay as replaying
from linkscope.diagnose.fixes import find_fixes
from linkscope.diagnose.model import Fix, Place
from linkscope.diagnose.words import counted, party
from linkscope.errors import LinkScopeError
from linkscope.link.model import Verdict
from linkscope.link.result import Result
from linkscope.model.links import Link
from linkscope.report import summary
from linkscope.report.export import other_changes, where_to_apply
from linkscope.report.patch import source_patch
from linkscope.tui import details
from linkscope.tui.dialogs import Page, Picker
from linkscope.tui.look import stacked, styled
from linkscope.tui.session import Move, Session
from linkscope.tui.status import VERDICT_LOOKS

if TYPE_CHECKING:
    from linkscope.tui.app import Explorer

_MOST_SOURCE_LINES = 600
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


async def fixes(app: Explorer, session: Session) -> None:
    analysis = session.view.analysis
    app.board.say("Searching for fixes…", "dim")
    found = await app.think(partial(find_fixes, analysis))
    if not found:
        raise LinkScopeError(
            "There is nothing to fix."
            if analysis.is_sound
            else "No edit that can be simulated mends this. The Why pane says what has to change."
        )
    app.board.say("")

    def label(fix: Fix) -> Text:
        return styled(("! " if fix.caveats else "✓ ", "yellow" if fix.caveats else "green"), fix.title)

    def describe(fix: Fix) -> Text:
        links = fix.verdict is Verdict.LINKS
        outcome = ("It links in the simulation. ", "green") if links else ("It mends every error found. ", "")
        lines = [styled(outcome, f"{fix.assurance} {summary.cost(fix)}".strip())]
        lines += [styled((caveat, "yellow")) for caveat in fix.caveats]
        return stacked([*lines, styled((summary.flags(fix.edits[:20]), "dim"))])

    if fix := await app.push_screen_wait(Picker("Fixes, the safest first", found, label, describe, "apply")):
        await app.change(partial(session.apply, Move(fix.title, fix.edits)))


async def verify(app: Explorer, session: Session) -> None:
    if app.verification:
        app.verification.set()
        return
    app.verification = threading.Event()
    app.board.say("The real nvlink is running. v cancels.", "dim")
    app.run_worker(_verify(app, session.view.analysis.result, app.verification), group="verify")


async def _verify(app: Explorer, result: Result, cancel: threading.Event) -> None:
    from linkscope.relink.verify import verify as run_nvlink

    answer = await asyncio.to_thread(run_nvlink, result, cancel)
    app.verification = None
    is_current = app.session is not None and app.session.view.analysis.result is result
    style = {True: "green", False: "bold red", None: "yellow"}[answer.agrees]
    app.board.say("Before the last edit: " * (not is_current) + answer.remark, style)
    if answer.agrees is False and app.screen is app.board:
        lines = [answer.remark, "", shlex.join(answer.command), *answer.lines]
        app.push_screen(_page("The real nvlink disagrees", lines, "verification.txt"))


def _page(title: str, lines: list[str], file_name: str) -> Page:
    return Page(title, stacked(list(map(styled, lines[: details.MOST_LINES]))), "\n".join([*lines, ""]), file_name)


async def export(app: Explorer, session: Session) -> None:
    analysis = session.view.analysis
    if not session.moves:
        raise LinkScopeError("There is no edit to export yet. f offers fixes.")
    patch = await app.think(partial(source_patch, analysis, os.getcwd()))
    notes = await app.think(partial(other_changes, analysis, patch)) + [where_to_apply(patch)] * bool(patch.diff)
    diff = [
        styled((line.expandtabs(4), _DIFF_STYLES.get(line[:1], "")))
        for line in patch.diff.splitlines()[: details.MOST_LINES]
    ]
    # `patch` skips the text above a diff, so one file serves for both.
    content = "".join(f"{note}\n" for note in notes) + "\n" * bool(patch.diff) + patch.diff
    text = stacked([*diff, *[Text()] * bool(diff), *map(styled, notes or ["These edits change nothing in the build."])])
    app.push_screen(
        Page("To make the what-if real", text, content, "linkscope.patch" if patch.diff else "linkscope.txt")
    )


async def _place(app: Explorer, session: Session) -> Place:
    detail = await app.board.settled_detail()
    if not (detail and detail.place):
        raise LinkScopeError("No source is known for this. Choose a problem, a symbol or an object that has one.")
    if not os.path.isfile(detail.place.path):
        raise LinkScopeError(f"{detail.place.path} is not on this machine.")
    return detail.place


async def edit(app: Explorer, session: Session) -> None:
    place = await _place(app, session)
    if session.workspace.is_pack:
        raise LinkScopeError(
            "The sources in a pack cannot be rebuilt, so there is no point in editing them. S shows them."
        )
    editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
    try:
        words = [*shlex.split(editor), f"+{place.line}", place.path]
        with app.suspend():
            status = subprocess.call(["env", *words])
    except (ValueError, SuspendNotSupported) as error:
        raise LinkScopeError(f"$EDITOR ({editor}) cannot be started here: {error}") from error
    app.board.say(
        f"$EDITOR ({editor}) ended with status {status}." if status else "After a rebuild, r reads the new objects.", ""
    )


async def source(app: Explorer, session: Session) -> None:
    place, analysis = await _place(app, session), session.view.analysis
    text = await app.think(partial(details.source_around, analysis, place, _MOST_SOURCE_LINES, _MOST_SOURCE_LINES))
    title = summary.location(place, analysis.analyst.places.sources)
    app.push_screen(Page(title, text, line=min(place.line, _MOST_SOURCE_LINES) - 5))


async def copy(app: Explorer, session: Session) -> None:
    if detail := await app.board.settled_detail():
        page = _page(detail.title, [line.plain for line in detail.lines], "linkscope.txt")
        await app.push_screen(page)
        page.action_copy()


async def replay(app: Explorer, session: Session) -> None:
    analysis = session.view.analysis
    result, finding = analysis.result, app.board.problems.current
    target = app.board.browser.target or next(iter(finding.targets if finding else ()), None)
    run = next((run for run in result.runs if target in (None, run.target)), None)
    steps = replaying.steps_of(result, run)
    if not steps:
        raise LinkScopeError("This link has no input to step through.")
    faulty = {(fault.entries[0], fault.target) for fault in result.faults if fault.entries and fault.is_error}

    def label(step: replaying.Step) -> Text:
        is_faulty = (step.entry, step.run and step.run.target) in faulty
        return styled(
            ("✗ " if is_faulty else "  ", "bold red"),
            (f"{step.run.target if step.run else 'host'!s:<7}", "dim"),
            party(step.entry),
        )

    def describe(step: replaying.Step) -> Text:
        events = replaying.events_of(step, result)[: details.MOST_LINES]
        return stacked(
            [styled((f"{event.verb:<10} ", "bold red" if event.is_fault else "cyan"), event.text) for event in events]
        )

    app.push_screen(Picker("The link, input by input", steps, label, describe, verb=""))


async def other_link(app: Explorer, session: Session) -> None:
    if len(session.workspace.links) < 2:
        raise LinkScopeError("This is the only link here.")
    verdicts: list[tuple[Link, Verdict]] = []
    for link in session.workspace.links:
        app.board.say(f"Checking {link.name}…", "dim")
        if verdict := await app.think(partial(session.verdict_of, link)):
            verdicts.append((link, verdict))
    app.board.say("")

    def label(pair: tuple[Link, Verdict]) -> Text:
        _, colour = VERDICT_LOOKS[pair[1]]
        return styled(
            (f"{pair[1].name.lower():<8}", colour),
            pair[0].name,
            ("  on screen" * (pair[0] is session.analyst.link), "dim"),
        )

    verdicts.sort(key=lambda pair: (-pair[1].urgency, pair[0] is session.analyst.link))
    if chosen := await app.push_screen_wait(Picker("Links, as built", verdicts, label, verb="open")):
        await app.change(partial(session.switch, chosen[0]))


async def reload(app: Explorer, session: Session) -> None:
    app.board.say("Reading what has changed…", "dim")
    before = len(session.moves)
    view, changed = await app.think(session.reload)
    app.show(view)
    lost = before - len(view.moves)
    app.board.say(
        f"Read {counted(changed, 'changed file')}." + f" {counted(lost, 'edit')} no longer applied." * bool(lost), ""
    )
    app.run_worker(app.think(session.store.save), group="cache")
