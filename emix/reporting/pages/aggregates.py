"""Scores pooled across tasks."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from emix.compare.pools import pools, scaled
from emix.compare.scores import Scores
from emix.reporting import plots
from emix.reporting.canvas import canvas, finish
from emix.reporting.display import Element, cautions, conclusion, heading
from emix.reporting.tables import Cell, Table, estimate_cell
from emix.results.groups import Group, by_algorithm, comparable, scored
from emix.results.names import WIN_RATE, label_of
from emix.stats import aggregates
from emix.stats.curves import STEPS_TOLERANCE, Curve, Floats, area_score, cut_within, final_score
from emix.stats.estimates import Estimate
from emix.wording import counted, interval, listed, number, short, span

SHARES_OF_TRAINING = np.linspace(0, 1, 11)
PROFILE_POINTS = 51
IMPROVEMENT = "Probability of improvement"
INTERVAL = "95% stratified bootstrap interval (none for one seed)"


class Aggregate:
    """The estimates, table and figures of one pool."""

    def __init__(self, pool: Scores, baseline: str) -> None:
        self.pool, self.baseline, self.algorithms = pool, baseline, pool.rows[0].groups
        self.score = "win rate" if pool.metric == WIN_RATE else "scaled return"
        tasks, scope = counted(len(pool), "task"), self.algorithms[0].scope.label
        self.title = f"{self.score.capitalize()} on {tasks} ({scope})"
        self.source = f"{tasks}, n seeds on each. Source: {scope}."
        # These are keyed by each algorithm's group on the first task.
        self.labels = {
            own[0]: f"{own[0].label} (n={span(len(group.runs) for group in own)})"
            for own in by_algorithm(pool.groups).values()
        }
        self.finals = {group: self._scaled(group, partial(_up_to, final_score)) for group in self.algorithms}
        self.reference = next((group for group in self.algorithms if group.algorithm == baseline), None)
        self.estimates = {group: self._estimates_of(group) for group in self.algorithms}

    def conclusion(self) -> Element:
        iqms = {group: found["IQM"] for group, found in self.estimates.items()}
        best, top = max(iqms.items(), key=lambda item: item[1].value)
        close = [group.label for group, iqm in iqms.items() if group is not best and iqm.high >= top.low]
        overlap = f" The interval overlaps that of {listed(close)}." if close else ""
        return conclusion(
            f"{self.title}: {best.label} has the highest interquartile mean, "
            f"{number(top.value, 2)} ({'95% interval ' * (top.low <= top.high)}{interval(top, 2)}).{overlap}"
        )

    def introduction(self) -> list[object]:
        marks = {group.task: f" ({group.fidelity})" for group in self.pool.groups if group.fidelity}
        tasks = [f"{row.task} at {short(row.steps)} steps{marks.get(row.task, '')}" for row in self.pool]
        longer = [g for row in self.pool for g in row.groups if row.steps < g.steps * (1 - STEPS_TOLERANCE)]
        names = ", ".join(f"{g.label} on {g.task}" for g in sorted(longer, key=lambda group: group.rank))
        remarks = [f"Scored before their end, where another algorithm stops: {names}."] * bool(names)
        return [heading(self.title), f"Tasks: {', '.join(tasks)}.{self._scale()}", cautions(remarks)]

    def table(self) -> Table:
        unit = "win rate, 0 to 1" if self.pool.metric == WIN_RATE else self.score
        rows = [
            {"Algorithm": Cell(self.labels[group], values={"": group.algorithm})}
            | {
                key + f" ({unit})" * (key != IMPROVEMENT): estimate_cell(estimate, 3)
                for key, estimate in found.items()
            }
            for group, found in self.estimates.items()
        ]
        note = (
            f"With {INTERVAL}. With few tasks and seeds these intervals are too narrow; no answer uses them."
        )
        return Table(self.title, rows, note)

    def figures(self) -> list[Figure]:
        caption = f"Bar: {INTERVAL}. {self.source}"
        figures = [plots.dots("Interquartile mean", self._dots("IQM"), f"Final {self.score}", caption)]
        if improved := self._dots(IMPROVEMENT):
            xlabel = f"P(beats {label_of(self.baseline)})"
            figures.append(plots.dots(IMPROVEMENT, improved, xlabel, caption, limits=(0, 1), reference=0.5))
        return [*figures, self._profiles(), self._efficiency()]

    def _scale(self) -> str:
        if self.pool.metric == WIN_RATE:
            return ""
        label = (self.reference or self.algorithms[0]).label
        return (
            f" On each, 0 and 1 are the lowest and the highest evaluation of {label}. So a score can pass 1, "
            "and 1 may be far from solving the task."
        )

    def _scaled(self, group: Group, score: Callable[[Curve, int], float]) -> list[Floats]:
        return scaled(self.pool, self.algorithms.index(group), self.baseline, score)

    def _estimates_of(self, group: Group) -> dict[str, Estimate]:
        finals, areas = self.finals[group], self._scaled(group, partial(_up_to, area_score))
        found = {
            "IQM": aggregates.estimate(aggregates.interquartile_mean, finals),
            "Mean": aggregates.estimate(aggregates.mean, finals),
            "Median": aggregates.estimate(aggregates.median, finals),
            "IQM of time average": aggregates.estimate(aggregates.interquartile_mean, areas),
        }
        if self.reference and group is not self.reference:
            found[IMPROVEMENT] = aggregates.probability_of_improvement(finals, self.finals[self.reference])
        return found

    def _dots(self, statistic: str) -> list[plots.Dot]:
        having = {group: found[statistic] for group, found in self.estimates.items() if statistic in found}
        return [plots.Dot(self.labels[group], group.rank, estimate) for group, estimate in having.items()]

    def _profiles(self) -> Figure:
        everything = np.concatenate([runs for scores in self.finals.values() for runs in scores])
        thresholds = np.linspace(min(0, everything.min()), max(1, everything.max()), PROFILE_POINTS)
        share_above = partial(aggregates.profile, thresholds=thresholds)
        bands = [
            plots.Band(self.labels[group], group.rank, thresholds, *aggregates.bootstrap(share_above, finals))
            for group, finals in self.finals.items()
        ]
        drawing, axes = canvas("Performance profile", f"Final {self.score} τ", "Share of runs above τ")
        caption = f"Line: mean over tasks. Band: pointwise {INTERVAL}. {self.source}"
        return finish(drawing, caption, plots.draw_bands(axes, bands))

    def _efficiency(self) -> Figure:
        bands = []
        for group in self.algorithms:
            points = [
                (100 * share, *aggregates.estimate(aggregates.interquartile_mean, scores))
                for share in SHARES_OF_TRAINING
                if np.isfinite(np.concatenate(scores := self._scaled(group, partial(_part_way, share)))).all()
            ]
            bands.append(plots.Band(self.labels[group], group.rank, *np.array(points).T))
        drawing, axes = canvas("Sample efficiency", "Share of each task's steps (%)", f"Test {self.score}")
        caption = f"Line: interquartile mean. Band: pointwise {INTERVAL}. {self.source}"
        return finish(drawing, caption, plots.draw_bands(axes, bands))


def _up_to(score: Callable[[Curve], float], curve: Curve, steps: int) -> float:
    return score(cut_within(curve, steps))


def _part_way(share: float, curve: Curve, steps: int) -> float:
    return float(np.interp(share * steps, *curve, left=np.nan))


def aggregate(groups: Sequence[Group], baseline: str) -> list[Aggregate]:
    return [
        Aggregate(pool, baseline)
        for members in comparable(scored(groups))
        for pool in pools(members, baseline)
    ]


def conclusions(found: Sequence[Aggregate]) -> list[Element]:
    """A pool in which some algorithm has a single seed concludes nothing, unless there is no other."""
    sound = [each for each in found if all(len(group.runs) > 1 for group in each.pool.groups)]
    return [each.conclusion() for each in sound or found]


def not_pooled(groups: Sequence[Group], found: Sequence[Aggregate]) -> list[Element]:
    pooled = {(group.scope, group.task) for each in found for group in each.pool.groups}
    left = ", ".join(dict.fromkeys(g.task for g in scored(groups) if (g.scope, g.task) not in pooled))
    reason = "too few algorithms ran there to the same step, or the baseline's return never changed"
    return cautions([f"Not pooled, because {reason}: {left}."] * bool(left))
