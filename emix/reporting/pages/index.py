"""The answers to a study's questions."""

import re
from collections.abc import Iterator, Sequence
from math import nan
from operator import attrgetter

from matplotlib.figure import Figure

from emix.compare.answers import INTERVAL_NAME, Answer
from emix.compare.questions import scope_of
from emix.compare.rankings import Ranking
from emix.compare.rule import Decision
from emix.reporting import plots
from emix.reporting.display import Element
from emix.reporting.pages.success import task_links
from emix.reporting.report import Report
from emix.reporting.tables import Cell, Table, Tone, estimate_cell, number_cell
from emix.results.names import label_of
from emix.results.run import split
from emix.stats.estimates import Estimate
from emix.wording import listed, number, p_value

DECISIONS: dict[Decision, tuple[Tone, str]] = {
    "ahead": ("good", "{} {} ahead of {}"),
    "behind": ("bad", "{} {} behind {}"),
    "below_margin": ("none", "{} {} not ahead of {} by a margin that matters"),
    "undecided": ("unsure", "it is undecided whether {} {} ahead of {}"),
}


def questions(report: Report) -> Iterator[object]:
    """Answers that differ only in one side are one question. The first ranking goes with the first."""
    side = "algorithm" if report.results.questions else "against"
    sources = {answer.source for answer in report.answers if answer.source}
    about = attrgetter(side, "source", "metric", "condition", "score")
    for place, answers in enumerate(split(report.answers, lambda a: (*about(a), *sorted(a.tasks))).values()):
        first, (ours, verb, theirs) = answers[0], _sides(answers, "Does", "Do")
        when = f" under {first.condition}" if first.condition else " over training" * (first.score == "auc")
        when += f" ({first.source})" * bool(first.source and len(sources) > 1)
        yield Element("question", f"{verb} {ours} beat {theirs}{when}?", {"summary": _summary(answers)})
        rankings = [] if place else report.rankings[:1]
        yield _leads(report, answers), [_ranks(report, each) for each in rankings]
        if first.seeds:
            seeds, steps = [own for a in answers for own in a.seeds], [n for a in answers for n in a.steps]
            scope = scope_of(first.source, first.tasks, seeds, steps)
            yield task_links(f"Scope: {scope}. Tasks:", first.tasks)
        shared = [remark for remark in first.remarks if all(remark in answer.remarks for answer in answers)]
        for answer in answers:
            own = [remark for remark in answer.remarks if remark not in shared]
            word = "no answer" if answer.lead is None else answer.answer.replace("_", " ")
            yield _card(answer.sentence, word, DECISIONS[answer.answer][0], own)
        yield " ".join(shared), [_ranking_card(each) for each in rankings]


def other_rankings(report: Report) -> Iterator[object]:
    for ranking in report.rankings[bool(report.answers) :]:
        names = [label_of(each.algorithm) for each in ranking.places]
        summary = {"summary": f"From the highest mean down: {', '.join(names) or 'not yet known'}."}
        yield Element("question", f"How do {listed(sorted(names), 12) or 'they all'} rank?", summary)
        yield _ranks(report, ranking), _ranking_card(ranking)


def _ranking_card(ranking: Ranking) -> Element:
    remarks = [f"Scope: {ranking.scope}."] * bool(ranking.scope) + ranking.remarks
    return _card(ranking.sentence, "ranking", "good" if ranking.is_settled else "unsure", remarks)


def _sides(answers: Sequence[Answer], singular: str, plural: str) -> tuple[str, str, str]:
    """Return those who are asked about, the verb that suits their number, and their rivals."""
    ours, theirs = ([label_of(getattr(a, side)) for a in answers] for side in ("algorithm", "against"))
    return listed(ours, 12), plural if len(set(ours)) > 1 else singular, listed(theirs, 12)


def _summary(answers: Sequence[Answer]) -> str:
    if all(answer.lead is None for answer in answers):
        return "These runs cannot say."
    found = split(answers, lambda answer: answer.answer)
    clauses = [
        DECISIONS[key][1].format(*_sides(found[key], "is", "are")) for key in DECISIONS if key in found
    ]
    return re.sub("^it is undecided", "It is undecided", "; ".join(clauses)) + "."


def _card(text: str, word: str, tone: Tone, remarks: Sequence[str]) -> Element:
    return Element("answer", text, {"word": word, "tone": tone, "remarks": remarks})


def lead_of(answer: Answer) -> Estimate:
    return Estimate(*(nan if end is None else end for end in (answer.lead, answer.low, answer.high)))


def _dot(report: Report, algorithm: str, label: str, estimate: Estimate) -> plots.Dot:
    return plots.Dot(label, next((g.rank for g in report.groups if g.algorithm == algorithm), -1), estimate)


def _leads(report: Report, answers: Sequence[Answer]) -> Figure | None:
    if not (known := [answer for answer in answers if answer.lead is not None]):
        return None
    side = "against" if report.results.questions else "algorithm"
    labels = [f"{label_of(answer.algorithm)} over {label_of(answer.against)}" for answer in known]
    rows = [_dot(report, getattr(a, side), label, lead_of(a)) for a, label in zip(known, labels, strict=True)]
    caption = f"Bar: {INTERVAL_NAME}. Red tick: the margin. Source: {known[0].source}."
    drawing = plots.dots("Leads", rows, known[0].unit.capitalize(), caption, reference=0)
    drawing.axes[0].plot([a.margin for a in known], range(len(known)), "|", color="firebrick", markersize=13)
    return drawing


def _ranks(report: Report, ranking: Ranking) -> Figure | None:
    if not ranking.places:
        return None
    rows = [
        _dot(report, name, f"{label_of(name)} ({number(mean, 2)})", Estimate(rank, best - 0.3, worst + 0.3))
        for rank, (name, mean, best, worst, _) in enumerate(ranking.places, 1)
    ]
    caption = f"Bar: ranks that {INTERVAL_NAME}s allow. In brackets: mean {ranking.measure}; {ranking.scope}."
    drawing = plots.dots("Possible ranks", rows, "Rank (1: highest mean)", caption)
    drawing.axes[0].set_xticks(range(1, len(rows) + 1))
    return drawing


def search_table(answer: Answer) -> Table:
    rows = [{"Setting": label, "Mean score": number_cell(score)} for label, score in answer.search.items()]
    return Table(f"The search of {answer.name}", rows, "On the search's own seeds. Win rates are in percent.")


def ranking_table(ranking: Ranking) -> Table:
    rows = [
        {"Algorithm": name, f"Mean {ranking.measure}": number_cell(mean, 3)}
        | {"Best rank": best, "Worst rank": worst, "Shown to lead": ", ".join(leads)}
        for name, mean, best, worst, leads in ranking.places
    ]
    return Table(f"Ranking {ranking.name}".strip(), rows, f"Scope: {ranking.scope}.")


def table(answers: list[Answer]) -> Table:
    rows = []
    for answer in answers:
        row: dict[str, object] = {"Algorithm": answer.algorithm, "Against": answer.against}
        row["Answer"] = Cell(answer.answer, tone=DECISIONS[answer.answer][0])
        if answer.lead is not None:
            row[f"Lead ({answer.unit})"] = estimate_cell(lead_of(answer), signed=True)
            row[f"Margin ({answer.unit})"] = answer.margin
            row["Probability of improvement"] = number_cell(answer.improvement or 0, 2)
            row["p"] = Cell(p_value(answer.p or 0), values={"": answer.p})
        rows.append(row | {"Runs": answer.runs, "Tasks": len(answer.tasks), "Source": answer.source})
    return Table("Answers", rows, f"Leads are means over tasks, with {INTERVAL_NAME}s.")
