"""The keys that load a link: another one of the build, or the same one after a rebuild."""

from __future__ import annotations

from typing import NamedTuple

from rich.text import Text

from linkscope.errors import LinkScopeError
from linkscope.model.links import Link
from linkscope.model.results import Verdict
from linkscope.model.wording import counted, sentences
from linkscope.tui.base_app import ExplorerBase
from linkscope.tui.session import Session
from linkscope.tui.snapshot import Snapshot
from linkscope.tui.status_lines import COLOUR_OF_VERDICT
from linkscope.tui.styled_text import styled
from linkscope.tui.widgets.dialogs import Picker


class _LinkChoice(NamedTuple):
    link: Link
    verdict: Verdict
    is_on_screen: bool


async def switch_link(app: ExplorerBase, session: Session) -> None:
    links = session.workspace.links
    if len(links) < 2:
        raise LinkScopeError("This is the only link here.")
    choices = []
    for link in links:
        app.main.say(f"Checking {link.name}…", "dim")
        if verdict := await app.link_thread.run(session.verdict_of, link):
            choices.append(_LinkChoice(link, verdict, is_on_screen=link is session.snapshot.result.plan.original))
    app.main.say("")

    choices.sort(key=lambda choice: (-choice.verdict.urgency, choice.is_on_screen))
    if chosen := await app.push_screen_wait(Picker("Links, as built", choices, _label, verb="open")):
        snapshot = await app.link_thread.run(session.switch_to, chosen.link)
        app.show(snapshot)
        app.main.say(_about_waiting_edits(snapshot), "")


def _label(choice: _LinkChoice) -> Text:
    verdict = (f"{choice.verdict.name.lower():<8}", COLOUR_OF_VERDICT[choice.verdict])
    return styled(verdict, choice.link.name, ("  on screen" if choice.is_on_screen else "", "dim"))


async def reload(app: ExplorerBase, session: Session) -> None:
    app.main.say("Reading what has changed…", "dim")
    snapshot, changed_count = await app.link_thread.run(session.reload)
    app.show(snapshot)
    app.main.say(sentences(f"Read {counted(changed_count, 'changed file')}.", _about_waiting_edits(snapshot)), "")
    app.save_cache(session)


def _about_waiting_edits(snapshot: Snapshot) -> str:
    count = sum(step.is_waiting for step in snapshot.history)
    return f"{counted(count, 'edit')} cannot apply to the link as it is now, and will when it can." if count else ""
