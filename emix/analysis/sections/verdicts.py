"""The verdicts: at a glance, with their evidence, and the rules that gave them."""

from collections.abc import Iterator
from math import inf, isnan
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from emix.analysis import evidence
from emix.analysis.claims import CLAIMS
from emix.analysis.judging import Entry, entries, verdict_table
from emix.analysis.page import Block, Cell, Tone, details, heading, join, slug, table, text
from emix.analysis.report import Report
from emix.analysis.sections import theory
from emix.analysis.sections.common import fidelity_mark
from emix.analysis.theory.checks import all_checks
from emix.analysis.verdicts import (
    CLAIM_ERROR,
    MAX_CLAIMS_PER_TOPIC,
    MIN_SEEDS,
    Claim,
    Finding,
    Verdict,
)
from emix.analysis.wording import counted, interval, number, span

TONES: dict[Verdict, Tone] = {
    "supported": "good",
    "contradicted": "bad",
    "inconclusive": "unsure",
    "not tested": "none",
}


class Item(NamedTuple):
    verdict: Verdict
    statement: str
    scope: str
    anchor: str


def headline(report: Report) -> Block:
    """Return the paper's main claim, which is the first, in a sentence for each scope that tests it."""
    main = entries(report)[0].claim
    line = Markup('<p class="headline">{}: <span class="tag {}">{}</span> <small>{}</small></p>')
    lines = []
    for entry in entries(report):
        if entry.claim is main:
            figures = (
                _in_a_sentence(report, main, entry.finding) if entry.finding else f"It needs {main.needs}."
            )
            lines.append(line.format(main.statement, TONES[entry.verdict], entry.verdict, figures))
    return join(lines)


def _in_a_sentence(report: Report, claim: Claim, finding: Finding) -> str:
    maps = counted(len({group.task for group in finding.groups}), "map")
    scope = "; ".join([finding.groups[0].scope.label, *_remarks(report, finding)])
    ours = f"Lead in points of win rate on {maps}: {_figure(claim, finding)} ({scope})."
    return f"{ours} The authors report {finding.part.paper}."


def at_a_glance(report: Report) -> Block:
    # Sources that agree on a claim share a line, so that a study of two protocols still fits one screen.
    scopes: dict[tuple[Verdict, str, str], list[str]] = {}
    for entry in entries(report):
        key = entry.verdict, entry.claim.statement, slug(entry.topic)
        scopes.setdefault(key, []).append(entry.scope.replace(" protocol", ""))
    measured = [
        Item(verdict, statement, "; ".join(agreeing), anchor)
        for (verdict, statement, anchor), agreeing in scopes.items()
    ]
    computed = [
        Item("supported" if check.holds else "contradicted", check.statement, check.source, "theory")
        for check in all_checks()
    ]
    boards = _board("Put to the runs", measured), _board("Theory, checked numerically", computed)
    return Markup('<div class="glance">{}</div>').format(join(boards))


def _board(title: str, items: list[Item]) -> Block:
    line = Markup('<li><a href="#{0.anchor}">{0.statement}</a> <small>{0.scope}</small></li>')
    box = Markup('<div class="board {}"><b>{}</b><ul>{}</ul></div>')
    boxes = [
        box.format(tone, verdict.capitalize(), lines)
        for verdict, tone in TONES.items()
        if (lines := join(line.format(item) for item in items if item.verdict == verdict))
    ]
    return Markup("<section>{}</section>").format(join([heading(title), *boxes]))


def with_evidence(report: Report) -> Block:
    blocks = []
    for topic in CLAIMS:
        chosen = [entry for entry in entries(report) if entry.topic == topic]
        shown = pd.DataFrame([_row(report, entry) for entry in chosen])
        blocks.append((slug(topic), table(topic, shown, data=verdict_table(chosen), cards=True)))
    blocks.append(("theory", theory.overview()))
    return join(Markup('<div id="{}">{}</div>').format(*block) for block in blocks)


def rules() -> Block:
    rows = [
        {"Claim": claim.statement, "Quantity": claim.quantity, "True if": _range(claim)}
        for claims in CLAIMS.values()
        for claim in claims
    ]
    return join(
        [*map(text, _rules_text()), details("Every claim's rule", table("Rules", pd.DataFrame(rows)))]
    )


def _rules_text() -> Iterator[str]:
    yield (
        "Each claim names a quantity and the range in which the claim is true. It is supported if the "
        "quantity's whole interval lies inside that range, and contradicted if it lies wholly outside. "
        "Anything else is inconclusive: failing to find a difference does not show that there is none."
    )
    yield (
        f"Intervals are {1 - CLAIM_ERROR:.0%} Welch t intervals over seeds; U's comes from its spread when "
        f"nothing differs. A topic has at most {MAX_CLAIMS_PER_TOPIC} claims, so the chance of any wrong "
        f"verdict within a topic and source is at most about {CLAIM_ERROR * MAX_CLAIMS_PER_TOPIC:.0%}. A "
        f"claim of several parts splits its {CLAIM_ERROR:.0%} among them, needs all to hold, and shows the "
        "least favourable."
    )
    yield (
        f"A verdict needs {MIN_SEEDS} seeds a side, and assumes that win rates vary by at least "
        f"{evidence.MIN_SD_POINTS:g} point between seeds. A claim that two methods are level leaves out "
        f"maps where both win under {evidence.LEARNED:.0%}. A verdict speaks only of the tasks, steps and "
        "source in its row."
    )
    yield (
        "Some things bar support, wherever the interval lies, and the row then names them: for a claim about "
        "surprise, a failed run or a dead or runaway network; for its staying finite, a drifting one too; "
        "for the best β, a grid on one side of 0.01; for less harm from prey, no harm to QMIX."
    )


def _row(report: Report, entry: Entry) -> dict[str, Cell]:
    claim, finding = entry.claim, entry.finding
    row = {
        "Claim": Cell(claim.statement, claim.source),
        "Verdict": Cell(entry.verdict, tone=TONES[entry.verdict]),
        "Paper": Cell(finding.part.paper or claim.paper if finding else claim.paper),
    }
    if finding is None:
        return row | {"Ours": Cell("–"), "Scope": Cell(f"Needs {claim.needs}.")}
    groups = finding.groups
    level = "" if isnan(finding.estimate.low) else f"{100 * finding.level:.4g}% interval; "
    tasks = dict.fromkeys(group.task for group in groups)
    size = (
        f"{', '.join(tasks) if len(tasks) < 3 else counted(len(tasks), 'task')}; "
        f"n={span(len(group.runs) for group in groups)}; {span(group.steps for group in groups)} steps"
    )
    return row | {
        "Ours": Cell(
            f"{_figure(claim, finding)} {finding.part.label}".strip(),
            f"{claim.quantity}; {level}true if {_range(claim)}",
        ),
        "Scope": Cell(entry.scope, "; ".join([size, *_remarks(report, finding)])),
    }


def _remarks(report: Report, finding: Finding) -> list[str]:
    marked = {group.task for group in finding.groups if fidelity_mark(report, group)}
    return finding.remarks + [f"fidelity missed or unknown on {counted(len(marked), 'map')}"] * bool(marked)


def _figure(claim: Claim, finding: Finding) -> str:
    digits, signed = claim.digits, claim.above <= 0
    value, ends = (
        number(finding.estimate.value, digits, signed),
        interval(finding.estimate, 1, digits, signed),
    )
    return f"{value} ({ends})" if isnan(finding.estimate.low) else f"{value} {ends}"


def _range(claim: Claim) -> str:
    if claim.below == inf:
        wording = f"above {claim.above:g}"
    elif claim.above == -inf:
        wording = f"below {claim.below:g}"
    else:
        wording = f"between {claim.above:g} and {claim.below:g}"
    return wording.replace("-", "−")
