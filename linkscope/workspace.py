"""What the user pointed at: its links, and the edits to start with."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from linkscope.diagnose.analysis import Analysis, Analyst
from linkscope.errors import LinkScopeError, NotInLinkError
from linkscope.link.edits import Edit
from linkscope.link.model import Verdict
from linkscope.link.naming import refusal
from linkscope.model.links import Link
from linkscope.store.small_files import is_pack
from linkscope.store.store import Store
from linkscope.targets import find_links

if TYPE_CHECKING:
    from linkscope.packs.lesson import Lesson


class Request(NamedTuple):
    targets: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    link: str = ""
    edits: tuple[Edit, ...] = ()
    step: int = 0  # of a lesson


class Workspace:
    def __init__(self, request: Request, store: Store) -> None:
        self.request, self.store = request, store
        self.stored_edits: tuple[Edit, ...] = ()  # those that came with a pack
        self.edits = request.edits
        self.lesson: Lesson | None = None
        self.is_pack = len(request.targets) == 1 and is_pack(request.targets[0])
        self.links = self._open_pack() if self.is_pack else find_links(request.targets, request.command, store)
        self.candidates = _named(self.links, request.link) if request.link else self.links

    def _open_pack(self) -> list[Link]:
        from linkscope.packs.reader import open_pack
        from linkscope.packs.writer import as_edits

        pack = open_pack(self.request.targets[0], self.store)
        self.lesson, edits = pack.lesson, pack.edits
        if self.lesson:
            step = self.lesson.steps[self.request.step]
            pack = open_pack(step.pack, self.store) if step.pack else pack
            edits = pack.edits + step.edits
        self.stored_edits = tuple(as_edits(edits))
        self.edits = self.stored_edits + self.request.edits
        return [pack.link]

    def analyses(self) -> Iterator[Analysis]:
        """Each link, under those of the edits that concern it. Links of which nothing is built count only alone."""
        if len(self.candidates) == 1:
            yield Analyst(self.candidates[0], self.store).analyse(self.edits)
            return
        unused: dict[Edit, LinkScopeError | None] = dict.fromkeys(self.edits)
        unbuilt, count = [], 0
        for link in self.candidates:
            analyst = Analyst(link, self.store)
            if not (link.doubts or link.refusal or analyst.simulator.is_begun()):
                unbuilt += [link] if link.device else []
            elif analyst.simulator.involves_cuda():
                count += 1
                yield analyst.analyse(self._edits_for(analyst, unused))
        if not count and not unbuilt:
            raise LinkScopeError(f"{' '.join(self.request.targets) or '.'}: none of its links has CUDA code in it")
        yield from (Analyst(link, self.store).analyse() for link in unbuilt if not count)
        for error in filter(None, unused.values()):
            raise error

    def most_urgent(self) -> Analysis:
        return max(self.analyses(), key=urgency)

    def _edits_for(self, analyst: Analyst, unused: dict[Edit, LinkScopeError | None]) -> list[Edit]:
        edits: list[Edit] = []
        for edit in self.edits:
            try:
                # A library that one link lacks would only clash in the links that are well.
                if edit.action != "add" or analyst.simulator.simulate(edits).verdict is not Verdict.LINKS:
                    analyst.simulator.plan([*edits, edit])
                    edits.append(edit)
                    unused.pop(edit, None)
            except NotInLinkError as error:
                if edit in unused:
                    unused[edit] = unused[edit] or error
        return edits


def urgency(analysis: Analysis) -> tuple[int, bool, bool]:
    return analysis.result.verdict.urgency, bool(analysis.result.edits), bool(analysis.risks)


def _named(links: Sequence[Link], name: str) -> list[Link]:
    def outputs(link: Link) -> list[str]:
        return [os.path.basename(line.output) for line in link.lines]

    matches = [link for link in links if link.name == name]
    matches = matches or [link for link in links if name in (os.path.basename(link.name), *outputs(link))]
    if len(matches) != 1:
        problem = f"'{name}' could be any of" if matches else f"no link is called '{name}'; the links are"
        raise refusal(problem, (link.name for link in matches or links))
    return matches
