"""Trained policies under conditions: who leads, what each loses, and how that grows with the strength."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from emix.compare.answers import INTERVAL_NAME, Answer
from emix.compare.pools import pools
from emix.compare.rule import ERROR
from emix.envs.conditions.kinds import KINDS, with_strength
from emix.fidelity.record import mean_gap
from emix.reporting import plots
from emix.reporting.canvas import canvas, finish
from emix.reporting.display import Element, conclusion, note
from emix.reporting.pages.index import DECISIONS, lead_of
from emix.reporting.provenance import settings_text
from emix.reporting.report import Report
from emix.reporting.tables import Cell, Table, estimate_cell, number_cell
from emix.results.conditions import UNDISTURBED, curves_under, name_in, strength_in
from emix.results.groups import IDENTITY, Group, by_algorithm, by_task, comparable, scored
from emix.results.manifest import Question
from emix.results.names import RETURN, WIN_RATE, label_of
from emix.results.run import split
from emix.stats.estimates import Estimate, contrast
from emix.wording import counted, listed, number, p_value, span

PHRASES = {
    "ahead": "ahead",
    "behind": "behind",
    "below_margin": "not ahead by a margin that matters",
    "undecided": "undecided",
}


@dataclass(frozen=True)
class Panel:
    """Algorithms whose scores may be averaged over the same tasks. By label, each one's groups."""

    under: dict[str, dict[str, list[Group]]]

    @cached_property
    def groups(self) -> list[Group]:
        return [group for sides in self.under.values() for own in sides.values() for group in own]

    def where(self, labels: Sequence[str]) -> str:
        tasks = by_task(group for label in labels for own in self.under[label].values() for group in own)
        return listed(tasks) if len(tasks) < 3 else counted(len(tasks), "task")


class Robustness:
    def __init__(self, report: Report) -> None:
        self.report, self.results = report, report.results
        self.labels = [label for label in self.results.conditions if label != UNDISTURBED]
        self.by_name = split(self.labels, name_in)

    @cached_property
    def by_pair(self) -> list[list[Answer]]:
        """The studies' questions about conditions, and then every question again under each condition."""
        pair_of = attrgetter("algorithm", "against", "source")
        found = {
            (pair_of(answer), answer.condition): answer for answer in self.report.answers if answer.condition
        }
        for asked in (answer for answer in self.report.answers if answer.source):
            for label in map(self._main_label, self.by_name):
                if (key := (pair_of(asked), label)) not in found:
                    (found[key],) = self.results.answers([self._under(asked, label)])
        known = (answer for answer in found.values() if answer.lead is not None)
        return list(split(known, pair_of).values())

    def opening(self) -> Iterator[Element]:
        for answers in self.by_pair[:1]:
            ours, theirs = label_of(answers[0].algorithm), label_of(answers[0].against)
            decided = split(answers, lambda answer: answer.answer)
            clauses = [
                f"{phrase} under {_conditions_of(decided[decision], len(answers))}"
                for decision, phrase in PHRASES.items()
                if decision in decided
            ]
            summary = f"{ours} against {theirs}, on average: {'; '.join(clauses)}."
            shown = (a for a in answers if a.answer == "undecided" and (a.p or 0) <= ERROR)
            for is_higher, own in split(shown, lambda answer: (answer.improvement or 0) > 0.5).items():
                summary += f" {ours}'s runs usually score {'higher' if is_higher else 'lower'} under "
                summary += f"{_conditions_of(own, len(answers))}."
            yield Element("question", f"Is {ours} more robust than {theirs}?", {"summary": summary})
            answer = max(answers, key=lambda each: sum(each.drops) * (_unit(each) == _unit(answers[0])))
            yield conclusion(
                f"Under {answer.condition}, the hardest of these, {ours}'s lead is "
                f"{number(answer.lead or 0, signed=True)} {_unit(answer)}. From undisturbed, it drops by "
                f"{number(answer.drops[0])} and {theirs} by {number(answer.drops[1])}."
            )
        if self.labels and not self.by_pair:
            yield conclusion("No two algorithms can be compared under a condition. The scores are below.")

    def answer_tables(self) -> Iterator[Table]:
        for answers in self.by_pair:
            ours, theirs = label_of(answers[0].algorithm), label_of(answers[0].against)
            rows = [
                {
                    "Condition": Cell(answer.condition, f"In {_unit(answer)}; {answer.scope}"),
                    "Answer": Cell(answer.answer.replace("_", " "), tone=DECISIONS[answer.answer][0]),
                    "Lead": estimate_cell(lead_of(answer), signed=True),
                    "Probability of improvement": number_cell(answer.improvement or 0, 2),
                    "p": Cell(p_value(answer.p or 0), values={"": answer.p}),
                    f"Drop of {ours}": number_cell(answer.drops[0]),
                    f"Drop of {theirs}": number_cell(answer.drops[1]),
                }
                for answer in answers
            ]
            about = f"Each lead has its own {INTERVAL_NAME}, with no correction for the number of rows."
            yield Table(f"{ours} against {theirs} under conditions ({answers[0].source})", rows, about)

    def lead_figures(self) -> Iterator[Figure]:
        """Draw the first question's leads, which the opening sentence is about."""
        units = split(self.by_pair[0] if self.by_pair else [], lambda answer: (_unit(answer), answer.source))
        for (unit, source), answers in units.items():
            title = f"Lead of {label_of(answers[0].algorithm)} over {label_of(answers[0].against)}"
            rows = [plots.Dot(answer.condition, plots.NEUTRAL_RANK, lead_of(answer)) for answer in answers]
            yield plots.dots(
                title, rows, unit.capitalize(), f"Bar: {INTERVAL_NAME}. Source: {source}.", reference=0
            )

    def panels(self, battle_returns: bool = False) -> Iterator[Panel]:
        """Win rates are averaged over maps. A task without wins has a panel to itself."""
        if battle_returns and not any(group.curves(RETURN.name) for group in self.report.compared):
            return
        metric = RETURN.name if battle_returns else ""
        under = {
            label: {
                g.identity: g
                for g in scored(self.results.groups_for(Question(metric=metric, condition=label)))
            }
            for label in [UNDISTURBED, *self.labels]
        }
        for groups in comparable(scored(self.report.compared)):
            if groups[0].metric == WIN_RATE:
                sets = [pool.groups for pool in pools(groups, self.report.baseline)]
            else:
                sets = [] if battle_returns else list(by_task(groups).values())
            for own in sets:
                found = {
                    label: _sides([known[g.identity] for g in own if g.identity in known])
                    for label, known in under.items()
                }
                if any(found[label] for label in self.labels):
                    yield Panel({label: sides for label, sides in found.items() if sides})

    def figures(self, panel: Panel) -> Iterator[Figure]:
        for name, labels in self.by_name.items():
            if own := [label for label in labels if label in panel.under]:
                yield _by_strength(panel, own, self._kind(own[0])) if "=" in own[0] else _dots(panel, name)

    def definitions(self) -> Table:
        rows = []
        for name, (label, *_) in self.by_name.items():
            entry, kind = self.results.conditions[label], KINDS.get(self._kind(label))
            parts = [
                kind.definition if kind else f"The study's own: {entry.kind}." if entry and entry.kind else ""
            ]
            is_plain = not (entry and (entry.task or entry.options))
            if entry and not is_plain:
                options = settings_text({f"task.{key}": value for key, value in entry.options.items()})
                parts += [
                    f"The policy plays {entry.task or 'its task'}" + f" with {options}" * bool(options) + "."
                ]
            checked = self._check_of(self._kind(label)) if kind and is_plain else ""
            rows.append(
                {
                    "Condition": name,
                    "What happens": " ".join(filter(None, parts)) or "The table does not say.",
                    "Its strength is the": kind.strength_is if kind else None,
                    "Episodes a run": entry.episodes if entry else None,
                    "Checked against StarCraft II": Cell("yes", checked, "good")
                    if checked
                    else Cell("no", tone="none"),
                }
            )
        return Table(
            "The conditions",
            rows,
            "Where it says no, the simulator's figures may not carry over to the game.",
        )

    def unevaluated(self) -> list[Element]:
        """Name the finished runs that lack what another run on their task has, or have nothing."""
        planned = {each.label for manifest in self.results.manifests for each in manifest.conditions}
        lacking = []
        for groups in comparable(self.report.compared, each_task=True):
            runs = [run for group in groups for run in group.finished]
            due = {label for label in self.labels if any(curves_under(run, label) for run in runs)}
            due |= planned & {UNDISTURBED}
            lacking += [run.title for run in runs if not all(curves_under(run, label) for label in due)]
        text = (
            f"Not evaluated under every condition, and left out there: {'; '.join(lacking[:20])}"
            + f"; and {len(lacking) - 20:,} more" * (len(lacking) > 20)
            + ". A run that was restored without its weights cannot be. Delete its folder to train it again."
        )
        return [note(text, "unsure")] * bool(lacking)

    def each_task(self) -> Table:
        rows = [
            (*group.identity, label, group.metric.name, len(group.runs), _mean([group]).value, _drop([group]))
            for label in self.labels
            for group in scored(self.results.groups_for(Question(condition=label)))
        ]
        frame = pd.DataFrame(rows, columns=[*IDENTITY, "condition", "metric", "n", "mean", "drop"])
        return Table.of("Each task under each condition", frame, "Win rates are in percent.")

    def _check_of(self, kind: str) -> str:
        """Say how the game's own policies fare under it in the simulator, if that was measured."""
        if not (rows := [row for row in self.results.fidelity.rows if row.check == kind]):
            return ""
        gap = mean_gap(rows)
        return (
            f"Policies trained on the game win within {number(gap)} points of their published rates under "
            f"it, on average over {counted(len({row.task for row in rows}), 'map')} ({rows[0].version})."
        )

    def _kind(self, label: str) -> str:
        entry = self.results.conditions[label]
        return entry.kind if entry else name_in(label)

    def _main_label(self, name: str) -> str:
        """Of several strengths, that which a question or a claim names, or the default, or the middle one."""
        labels = sorted(self.by_name[name], key=strength_in)
        claims = (claim for paper in self.results.papers for own in paper.claims.values() for claim in own)
        named = [*(each.condition for each in self.results.questions), *(claim.condition for claim in claims)]
        named += [with_strength(name, KINDS[name].strength)] if name in KINDS else []
        return next((label for label in named if label in labels), labels[len(labels) // 2])

    def _under(self, asked: Answer, label: str) -> Question:
        scope = next(group.scope for group in self.results.groups if group.scope.label == asked.source)
        evaluated = by_task(g for g in self.results.groups_for(Question(condition=label)) if g.scope == scope)
        return Question(
            algorithm=asked.algorithm,
            against=asked.against,
            tasks=[task for task in asked.tasks if task in evaluated],
            margin=asked.margin,
            condition=label,
            backend=scope.backend,
            protocol=scope.protocol,
        )


def scores(panel: Panel) -> Table:
    def cell(groups: Sequence[Group], label: str) -> Cell:
        mean = estimate_cell(_mean(groups))
        if label == UNDISTURBED:
            return mean
        drop = _drop(groups)
        return Cell(mean.text, f"{mean.sub}\ndrop {number(drop)}", values={**mean.values, "drop": drop})

    first, where = panel.groups[0], panel.where(list(panel.under))
    rows = [
        {"Condition ": Cell(label, "" if panel.where([label]) == where else panel.where([label]))}
        | {own[0].label: cell(own, label) for own in sides.values()}
        for label, sides in panel.under.items()
    ]
    about = f"Mean of {_seeds(panel)}, its 95% t interval, and its drop from the same runs undisturbed."
    return Table(f"Test {first.metric.unit} on {where} ({first.scope.label})", rows, about)


def _unit(answer: Answer) -> str:
    return answer.unit.removesuffix(f" under {answer.condition}")


def _conditions_of(answers: Sequence[Answer], asked: int) -> str:
    return (
        f"all {asked} conditions" if len(answers) == asked > 1 else listed((a.condition for a in answers), 12)
    )


def _sides(groups: Sequence[Group]) -> dict[str, list[Group]]:
    """Leave out an algorithm that lacks one of the tasks, since its mean would be of others."""
    tasks = len(by_task(groups))
    return {algorithm: own for algorithm, own in by_algorithm(groups).items() if len(own) == tasks}


def _mean(groups: Sequence[Group]) -> Estimate:
    metric = groups[0].metric
    return contrast([(1 / len(groups), metric.scale * group.scores) for group in groups]).within(
        *metric.bounds
    )


def _undisturbed(groups: Sequence[Group]) -> list[Group]:
    return [group.undisturbed or group for group in groups]


def _drop(groups: Sequence[Group]) -> float:
    return _mean(_undisturbed(groups)).value - _mean(groups).value


def _seeds(panel: Panel) -> str:
    return f"{span(len(group.runs) for group in panel.groups)} seeds a task"


def _by_strength(panel: Panel, labels: Sequence[str], kind: str) -> Figure:
    first, bands = panel.groups[0], []
    for algorithm in by_algorithm(panel.groups):
        found = {strength_in(label): own for label in labels if (own := panel.under[label].get(algorithm))}
        if not found:
            continue
        weakest = found[min(found)]
        # Only a built-in kind is known to do nothing at strength 0.
        found = {0.0: _undisturbed(weakest)} | found if kind in KINDS else found
        points = sorted(found.items())
        estimates = np.array([_mean(own) for _, own in points]).T
        bands.append(
            plots.Band(weakest[0].label, weakest[0].rank, np.array([x for x, _ in points]), *estimates)
        )
    title = f"{name_in(labels[0])} on {panel.where(labels)}"
    drawing, axes = canvas(
        title, KINDS[kind].strength_is.capitalize() if kind in KINDS else "Strength", first.metric.label
    )
    legend = plots.draw_bands(axes, bands, "o")
    if first.metric == WIN_RATE:
        axes.set_ylim(plots.PERCENT)
    zero = " At 0: undisturbed." * (kind in KINDS)
    return finish(drawing, f"Mean of {_seeds(panel)}. Band: 95% t interval.{zero} {_source(panel)}", legend)


def _dots(panel: Panel, label: str) -> Figure:
    rows = [
        plots.Dot(f"{own[0].label}{words}", rank, _mean(groups))
        for own in panel.under[label].values()
        for words, rank, groups in (
            (", undisturbed", plots.NEUTRAL_RANK, _undisturbed(own)),
            ("", own[0].rank, own),
        )
    ]
    metric = panel.groups[0].metric
    caption = f"Dot: mean of {_seeds(panel)}. Bar: 95% t interval. {_source(panel)}"
    return plots.dots(f"{label} on {panel.where([label])}", rows, metric.label, caption, limits=metric.bounds)


def _source(panel: Panel) -> str:
    marks = dict.fromkeys(group.task for group in panel.groups if group.fidelity)
    return (
        f"Source: {panel.groups[0].scope.label}"
        + f"; fidelity missed or unknown on {listed(marks, 3)}" * bool(marks)
        + "."
    )
