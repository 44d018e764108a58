"""The verdicts on a paper's claims: at a glance, with their evidence, and the rules that gave them."""

from collections import Counter
from collections.abc import Sequence
from math import inf, isnan

from emix.compare.claims import Claim, Evidence, Range, Verdict
from emix.compare.papers import COMPUTED, Check, Judgement, Paper, scope_of
from emix.reporting.display import Element, conclusion
from emix.reporting.report import Report
from emix.reporting.tables import Cell, Table, Tone, estimate_cell
from emix.results.names import label_of
from emix.results.run import split
from emix.wording import counted, listed, number, percent, span

TONES: dict[Verdict, Tone] = {
    "supported": "good",
    "true of the baseline too": "none",
    "contradicted": "bad",
    "inconclusive": "unsure",
    "not tested": "none",
}


def tally(what: str, verdicts: Sequence[Verdict]) -> Element:
    counts = Counter(verdicts)
    found = [f"{counts[word]} {word}" for word in TONES if counts[word]]
    return conclusion(f"{counted(len(verdicts), 'verdict')} on {what}: {listed(found)}.")


def at_a_glance(report: Report, paper: Paper, judgements: Sequence[Judgement]) -> list[Element]:
    """List each claim under its verdict, with the readings that got it."""
    alike = split(judgements, lambda each: (each.verdict, each.claim.statement, _where(each)))
    lines = [
        (
            word,
            statement,
            "; ".join(filter(None, [listed(label_of(each.reading) for each in own), where])),
            f"{own[0].claim.page or 'verdicts'}.html",
        )
        for (word, statement, where), own in alike.items()
    ]
    checks = paper.checked()
    lines += [(check.verdict, check.statement, COMPUTED, "verdicts.html#theory") for check in checks]
    boxes = [(word, tone, [line[1:] for line in lines if line[0] == word]) for word, tone in TONES.items()]
    text = "\n".join(f"{word}: {statement} ({scope})" for word, statement, scope, _ in lines)
    verdicts = [each.verdict for each in judgements] + [check.verdict for check in checks]
    return [
        tally(f"the claims of the {paper.title}", verdicts),
        Element("verdict_list", text, {"boxes": [box for box in boxes if box[2]]}),
        *(paper.function(paper.cautions)(report.groups) if paper.cautions else ()),
    ]


def on_page(report: Report, page: str, what: str) -> list[Element]:
    """Return the verdicts that open a paper's own page."""
    chosen = [
        each for _, judgements in report.results.judgements for each in judgements if each.claim.page == page
    ]
    shown = [tally(what, [each.verdict for each in chosen])] if chosen else []
    for each in chosen:
        evidence, scope = f"It needs {each.claim.needed}.", ""
        for finding in each.evidence[:1]:
            evidence = _in_words(each.claim, finding)
            scope = f"Scope: {scope_of(each.claim, finding)}; {_extent(finding)}"
        shown.append(_verdict(each.claim.statement, each.verdict, evidence, scope, label_of(each.reading)))
    return shown


def of_check(check: Check) -> Element:
    return _verdict(check.statement, check.verdict, check.evidence)


def evidence_tables(judgements: Sequence[Judgement]) -> list[Table]:
    return [
        Table(topic, [_row(each, next(iter(each.evidence), None)) for each in own])
        for topic, own in split(judgements, lambda each: each.topic).items()
    ]


def other_sources(judgements: Sequence[Judgement]) -> Table:
    rows = [_row(each, finding) for each in judgements for finding in each.evidence[1:]]
    return Table("The same claims on the runs of other sources", rows)


def checks_table(checks: Sequence[Check]) -> Table:
    rows = [
        {
            "Statement": Cell(check.statement, check.source),
            "Verdict": Cell(check.verdict, tone=TONES[check.verdict]),
            "Computed": check.evidence,
        }
        for check in checks
    ]
    note = (
        "One counterexample contradicts a statement. Supported means that none was found, which is no proof."
    )
    return Table("Statements of theory (numerical checks, no training runs)", rows, note)


def _verdict(statement: str, word: Verdict, evidence: str, scope: str = "", reading: str = "") -> Element:
    parts = {"word": word, "tone": TONES[word], "evidence": evidence, "scope": scope, "reading": reading}
    return Element("verdict", statement, parts)


def _where(judgement: Judgement) -> str:
    if not judgement.evidence:
        return ""
    first, *others = judgement.evidence
    opposed = any({first.verdict, other.verdict} == {"supported", "contradicted"} for other in others)
    parts = [scope_of(judgement.claim, first), first.coverage, "another source disagrees" * opposed]
    return "; ".join(filter(None, parts))


def _row(judgement: Judgement, finding: Evidence | None) -> dict[str, Cell]:
    claim, verdict = judgement.claim, finding.verdict if finding else "not tested"
    row = {
        "Claim": Cell(claim.statement, claim.source),
        "Reading": Cell(label_of(judgement.reading)),
        "Verdict": Cell(verdict, tone=TONES[verdict]),
        "In the paper": Cell((finding and finding.quantity.in_paper) or claim.in_paper),
    }
    if finding is None:
        rule = f"{claim.quantity}; true if {_range(claim)}"
        return row | {"Here": Cell("–", rule, values={"": None}), "Scope": Cell(f"Needs {claim.needed}.")}
    figure = estimate_cell(finding.estimate, claim.digits, claim.is_signed)
    level = f"{percent(finding.level)} interval" * (not isnan(finding.estimate.low))
    rule = "; ".join(filter(None, [_quantity(claim, finding), level, f"true if {_range(claim)}"]))
    return row | {
        "Here": Cell(f"{figure.text} {figure.sub}", rule, values={**figure.values, "note": rule}),
        "Scope": Cell(scope_of(claim, finding), _extent(finding)),
    }


def _extent(finding: Evidence) -> str:
    groups = finding.groups
    tasks, marked = dict.fromkeys(g.task for g in groups), {group.task for group in groups if group.fidelity}
    sizes = [
        listed(tasks) if len(tasks) < 3 else counted(len(tasks), "task"),
        f"{span(len(group.runs) for group in groups)} seeds",
        f"{span(group.steps for group in groups)} steps",
    ]
    fidelity = [f"fidelity missed or unknown on {counted(len(marked), 'map')}"] * bool(marked)
    return "; ".join([*sizes, *finding.remarks, *fidelity])


def _quantity(claim: Claim, finding: Evidence) -> str:
    return claim.quantity + f" ({finding.quantity.label})" * bool(finding.quantity.label)


def _in_words(claim: Claim, finding: Evidence) -> str:
    value, low, high = (number(each, claim.digits, claim.is_signed) for each in finding.estimate)
    ends = f"a {percent(finding.level)} confidence interval from {low} to {high}"
    quantity, ends = _quantity(claim, finding), "no interval" if isnan(finding.estimate.low) else ends
    rule = f"The claim is true if this is {_range(claim)}."
    return f"{quantity[0].upper()}{quantity[1:]}: {value}, with {ends}. {rule}"


def _range(claim: Claim) -> str:
    if not claim.lenient:
        return _between(claim)
    return f"{_between(claim)}, by a threshold of ours, and false unless it is {_between(claim.lenient)}"


def _between(ends: Range) -> str:
    above, below = (f"{edge:g}".replace("-", "−") for edge in (ends.above, ends.below))
    if ends.below == inf:
        return f"above {above}"
    return f"below {below}" if ends.above == -inf else f"between {above} and {below}"
