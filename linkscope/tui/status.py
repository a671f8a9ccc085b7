"""The lines that are always on screen: the verdict, the edits with what the last one did, and the keys."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from linkscope.diagnose.changes import Change
from linkscope.diagnose.headlines import brief, headline
from linkscope.diagnose.model import Finding
from linkscope.link.model import Verdict
from linkscope.model.links import Standing
from linkscope.model.targets import Target
from linkscope.report import summary
from linkscope.tui.browser import mark
from linkscope.tui.look import styled
from linkscope.tui.rows import spread
from linkscope.tui.session import Move, View

VERDICT_LOOKS = {Verdict.LINKS: ("✓", "green"), Verdict.FAILS: ("✗", "red"), Verdict.UNKNOWN: ("?", "magenta")}


def verdict_line(view: View, target: Target | None, link_count: int, width: int) -> Text:
    """Shorter and shorter forms are tried, and the verdicts are the last to give way."""
    result = view.analysis.result
    tally = styled((f"  {summary.tally(view.analysis.findings)} ", "dim"))
    notes = ["guess"] * (result.link.standing is Standing.GUESSED) + [f"1 of {link_count}"] * (link_count > 1)
    release = (
        summary.release_of(result)
        + " (reported)" * result.rules.from_reports
        + " (untested)" * (result.toolkit.release != result.rules.release)
    )
    for brevity in range(4):
        parts = Text()
        for part, verdict in result.verdicts.items():
            if verdict is not Verdict.LINKS or (part != "stub" and brevity < 3) or not brevity:
                sign, colour = VERDICT_LOOKS[verdict]
                name = part.removeprefix("sm_") if brevity > 1 else part
                parts.append_text(
                    styled("  ", (name, "underline" if part == str(target) else ""), (f" {sign}", f"bold {colour}"))
                )
        name = result.link.name[-(40 if not brevity else 14) :]
        about = styled(
            (f" {name}", "bold"), (f" ({', '.join(notes)})" * bool(notes), "yellow"), (f"  {release}  ", "dim")
        )
        line = styled(about, (f" {result.verdict.name} ", f"bold reverse {VERDICT_LOOKS[result.verdict][1]}"), parts)
        if line.cell_len + tally.cell_len * (brevity < 2) <= width:
            break
    return spread(line, tally if line.cell_len + tally.cell_len <= width else Text(), width)


def edits_line(moves: Sequence[Move], width: int) -> Text:
    if not moves:
        return styled((" No edits", "dim"))
    titles = " · ".join(move.title for move in moves)
    label = f" {len(moves)} edit{'s' * (len(moves) > 1)}: "
    room = width - len(label)
    return styled(
        (label, "bold bright_blue"), titles if len(titles) <= room else "…" + titles[len(titles) - room + 1 :]
    )


def change_line(change: Change) -> Text:
    def told(verb: str, findings: Sequence[Finding], style: str) -> Text:
        more = f" (and {len(findings) - 1:,} more)" * (len(findings) > 1)
        return styled((verb, style), brief(findings[0]), more, ". ") if findings else Text()

    is_risk = bool(change.broken) and change.broken[0].severity == "risk"
    is_doubt = bool(change.broken) and change.broken[0].doubt is not None
    verb, style = (
        ("New risk: ", "bold yellow")
        if is_risk
        else ("In doubt: ", "bold magenta")
        if is_doubt
        else ("Broke: ", "bold red")
    )
    return styled(
        told("Mended: ", change.mended, "bold green"), told(verb, change.broken, style), (change.remark, "yellow")
    )


def problem_row(finding: Finding, width: int) -> Text:
    places = summary.where(finding)
    where = " ".join(places if len(places) < 5 else [*places[:3], f"+{len(places) - 3}"])
    right = styled((f" {where} ", "dim"))
    return spread(styled(mark(finding), headline(finding, max(24, width - right.cell_len - 30))), right, width)
