"""Scores pooled across tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from matplotlib.figure import Figure

from emix.reporting import plots
from emix.reporting.canvas import canvas, finish
from emix.reporting.display import Element, cautions, conclusion, heading
from emix.reporting.tables import Cell, Table, estimate_cell
from emix.results.groups import Group, comparable, scored
from emix.results.names import WIN_RATE
from emix.results.pools import Pool, pools
from emix.stats import aggregates
from emix.stats.estimates import Estimate
from emix.wording import counted, interval, listed, number, short, span

SHARES_OF_TRAINING = np.linspace(0, 1, 11)
PROFILE_POINTS = 51
IMPROVEMENT = "Probability of improvement"
INTERVAL = "95% stratified bootstrap interval (none for one seed)"


@dataclass
class Aggregate:
    """The estimates, table and figures of one pool."""

    pool: Pool
    baseline: str

    def __post_init__(self) -> None:
        members = self.pool.members
        self.groups = next(iter(members.values()))
        self.score = "win rate" if self.groups[0].metric == WIN_RATE else "scaled return"
        self.tasks, scope = counted(len(self.groups), "task"), self.groups[0].scope.label
        self.title = f"{self.score.capitalize()} on {self.tasks} ({scope})"
        self.source = f"{self.tasks}, n seeds on each. Source: {scope}."
        self.labels = {
            name: f"{own[0].label} (n={span(len(g.runs) for g in own)})" for name, own in members.items()
        }

    @cached_property
    def estimates(self) -> dict[str, dict[str, Estimate]]:
        return {name: self._estimates_of(name) for name in self.pool.members}

    def conclusion(self) -> Element:
        best = max(self.estimates, key=lambda name: self.estimates[name]["IQM"].value)
        top = self.estimates[best]["IQM"]
        close = [
            self.pool.members[name][0].label
            for name, found in self.estimates.items()
            if name != best and found["IQM"].high >= top.low
        ]
        overlap = f" The interval overlaps that of {listed(close)}." if close else ""
        return conclusion(
            f"{self.title}: {self.pool.members[best][0].label} has the highest interquartile mean, "
            f"{number(top.value, 2)} ({'95% interval ' * (top.low <= top.high)}{interval(top, 2)}).{overlap}"
        )

    def introduction(self) -> list[object]:
        tasks = [
            f"{g.task} at {short(self.pool.scales[g.task].steps)} steps"
            + f" ({g.fidelity})" * bool(g.fidelity)
            for g in self.groups
        ]
        cut = ", ".join(f"{group.label} on {group.task}" for group in self.pool.cut_short())
        remarks = [f"Scored before their end, where another algorithm stops: {cut}."] * bool(cut)
        return [heading(self.title), f"Tasks: {', '.join(tasks)}.", cautions(remarks)]

    def table(self) -> Table:
        rows = [
            {"Algorithm": Cell(self.labels[name], values={"": name})}
            | {
                key + f" ({self.score}, 0 to 1)" * (key != IMPROVEMENT): estimate_cell(estimate, 3)
                for key, estimate in found.items()
            }
            for name, found in self.estimates.items()
        ]
        note = (
            f"With {INTERVAL}. With few tasks and seeds these intervals are too narrow; no answer uses them."
        )
        return Table(self.title, rows, note)

    def figures(self) -> list[Figure]:
        caption = f"Bar: {INTERVAL}. {self.source}"
        figures = [plots.dots("Interquartile mean", self._dots("IQM"), f"Final {self.score}", caption)]
        if improved := self._dots(IMPROVEMENT):
            xlabel = f"P(beats {self.pool.members[self.baseline][0].label})"
            figures.append(
                plots.dots(IMPROVEMENT, improved, xlabel, caption, limits=(-0.03, 1.03), reference=0.5)
            )
        return [*figures, self._profiles(), self._efficiency()]

    def _estimates_of(self, name: str) -> dict[str, Estimate]:
        finals = self.pool.finals(name)
        found = {
            "IQM": aggregates.estimate(aggregates.interquartile_mean, finals),
            "Mean": aggregates.estimate(aggregates.mean, finals),
            "Median": aggregates.estimate(aggregates.median, finals),
            "IQM of time average": aggregates.estimate(aggregates.interquartile_mean, self.pool.areas(name)),
        }
        if self.baseline in self.pool.members and name != self.baseline:
            found[IMPROVEMENT] = aggregates.probability_of_improvement(
                finals, self.pool.finals(self.baseline)
            )
        return found

    def _dots(self, statistic: str) -> list[plots.Dot]:
        having = {name: found[statistic] for name, found in self.estimates.items() if statistic in found}
        return [
            plots.Dot(self.labels[name], self.pool.members[name][0].rank, x) for name, x in having.items()
        ]

    def _profiles(self) -> Figure:
        finals = {name: self.pool.finals(name) for name in self.pool.members}
        everything = np.concatenate([runs for scores in finals.values() for runs in scores])
        thresholds = np.linspace(min(0, everything.min()), max(1, everything.max()), PROFILE_POINTS)
        share_above = partial(aggregates.profile, thresholds=thresholds)
        bands = [
            plots.Band(
                self.labels[name], own[0].rank, thresholds, *aggregates.bootstrap(share_above, finals[name])
            )
            for name, own in self.pool.members.items()
        ]
        drawing, axes = canvas("Performance profile", f"Final {self.score} τ", "Share of runs above τ")
        caption = f"Line: mean over tasks. Band: pointwise {INTERVAL}. {self.source}"
        return finish(drawing, caption, plots.draw_bands(axes, bands))

    def _efficiency(self) -> Figure:
        bands = []
        for name, members in self.pool.members.items():
            points = [
                (100 * share, *aggregates.estimate(aggregates.interquartile_mean, scores))
                for share in SHARES_OF_TRAINING
                if (scores := self.pool.part_way(name, share))
            ]
            bands.append(plots.Band(self.labels[name], members[0].rank, *np.array(points).T))
        drawing, axes = canvas("Sample efficiency", "Share of each task's steps (%)", f"Test {self.score}")
        caption = f"Line: interquartile mean. Band: pointwise {INTERVAL}. {self.source}"
        return finish(drawing, caption, plots.draw_bands(axes, bands))


def aggregate(groups: Sequence[Group], baseline: str) -> list[Aggregate]:
    return [
        Aggregate(pool, baseline)
        for members in comparable(scored(groups))
        for pool in pools(members, baseline)
    ]


def conclusions(found: Sequence[Aggregate]) -> list[Element]:
    """A pool in which some algorithm has a single seed concludes nothing, unless there is no other."""
    sound = [
        each for each in found if all(len(g.runs) > 1 for own in each.pool.members.values() for g in own)
    ]
    return [each.conclusion() for each in sound or found]


def not_pooled(groups: Sequence[Group], found: Sequence[Aggregate]) -> list[Element]:
    pooled = {(group.scope, group.task) for each in found for group in each.groups}
    left = ", ".join(dict.fromkeys(g.task for g in scored(groups) if (g.scope, g.task) not in pooled))
    reason = "too few algorithms ran there to the same step, or the baseline's return never changed"
    return cautions([f"Not pooled, because {reason}: {left}."] * bool(left))
