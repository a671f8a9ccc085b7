"""A link under a what-if, simulated and diagnosed. The screen, the commands and the lessons all start here."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from linkscope.diagnose.findings import findings_of
from linkscope.diagnose.model import Explanation, Finding
from linkscope.diagnose.places import Places
from linkscope.diagnose.whereabouts import Whereabouts
from linkscope.diagnose.words import short
from linkscope.errors import LinkScopeError
from linkscope.link.edits import Edit
from linkscope.link.model import Verdict
from linkscope.link.result import Result
from linkscope.link.simulate import Simulator
from linkscope.model.links import Link
from linkscope.store.store import Store

_MOST_SOURCE_FINDINGS = 200
_MOST_CHECKED = 20


class Analysis(NamedTuple):
    analyst: Analyst
    result: Result
    findings: Sequence[Finding]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def risks(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "risk"]

    @property
    def is_sound(self) -> bool:
        return self.result.verdict is Verdict.LINKS and not self.risks

    def stops_build(self, finding: Finding) -> bool:
        return finding.severity == "error" and finding is self.findings[0]

    def explain(self, finding: Finding) -> Explanation:
        """This reads sources, so it is done only for the findings that someone looks at."""
        from linkscope.diagnose.explain import explain

        return explain(finding, self.result, self.analyst.places)


class Analyst:
    def __init__(self, link: Link, store: Store) -> None:
        self.link, self.store = link, store
        self.simulator = Simulator(link, store)
        self.places = Places(link)
        self.whereabouts = Whereabouts(self.simulator.files)

    def analyse(self, edits: Sequence[Edit] = ()) -> Analysis:
        """Raises LinkScopeError if an edit names something that is unknown or ambiguous."""
        result = self.simulator.simulate(edits)
        self._refuse_impossible(result)
        return Analysis(self, result, findings_of(result, self.whereabouts))

    def _refuse_impossible(self, result: Result) -> None:
        """The compiler would reject `static` on these, so no link would follow."""
        private = {name: module.entry for run in result.runs for module in run.table.modules for name in module.private}
        for name, entry in islice(private.items(), _MOST_CHECKED):
            if not self.places.can_be_static(name, entry):
                what = "a member, a specialisation or a definition outside its namespace"
                raise LinkScopeError(f"{short(name, 60)} cannot be static, being {what}. Try inline.")

    def source_files(self, edits: Sequence[Edit] = ()) -> list[str]:
        """The files that the findings point to, before the edits and after."""
        analyses = [self.analyse(), self.analyse(edits)]
        explanations = [one.explain(finding) for one in analyses for finding in one.findings[:_MOST_SOURCE_FINDINGS]]
        return list(dict.fromkeys(place.path for explanation in explanations for place in explanation.places))
