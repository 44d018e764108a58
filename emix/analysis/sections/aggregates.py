"""Scores pooled across tasks."""

from functools import partial

import numpy as np
import pandas as pd

from emix.analysis import aggregates, plots
from emix.analysis.canvas import canvas, finish
from emix.analysis.estimates import Estimate
from emix.analysis.names import RETURN, WIN_RATE
from emix.analysis.page import Block, Cell, grid, heading, join, note, table, text
from emix.analysis.pools import Pool, pools
from emix.analysis.report import Report
from emix.analysis.results import Group, Scope
from emix.analysis.sections.common import each_scope, fidelity_mark, scored
from emix.analysis.wording import counted, interval, number, short, span

SHARES_OF_TRAINING = np.linspace(0, 1, 11)
PROFILE_POINTS = 51
IMPROVEMENT = "P(improvement)"
INTERVAL = "95% stratified bootstrap interval (none for one seed)"


def across_tasks(report: Report) -> Block:
    def build(_: Scope, groups: list[Group]) -> Block:
        blocks = []
        for metric in (WIN_RATE, RETURN):
            members = [group for group in groups if group.metric == metric]
            found = pools(members, report.baseline) if members else []
            blocks += [_pool_section(report, pool) for pool in found]
            pooled = {task for pool in found for task in pool.scales}
            if left := dict.fromkeys(group.task for group in members if group.task not in pooled):
                reason = (
                    "too few algorithms ran there to the same step, or the baseline's return never changed"
                )
                blocks.append(note(f"Not pooled, because {reason}: {', '.join(left)}."))
        return join(blocks)

    return each_scope(report, scored(report.compared), build, "no run of a compared algorithm has finished.")


def summarise(pool: Pool, algorithm: str, baseline: str) -> dict[str, Estimate]:
    finals = pool.finals(algorithm)
    estimates = {
        "IQM": aggregates.estimate(aggregates.interquartile_mean, finals),
        "Mean": aggregates.estimate(aggregates.mean, finals),
        "Median": aggregates.estimate(aggregates.median, finals),
        "IQM of time average": aggregates.estimate(aggregates.interquartile_mean, pool.areas(algorithm)),
    }
    if baseline in pool.members and algorithm != baseline:
        estimates[IMPROVEMENT] = aggregates.probability_of_improvement(finals, pool.finals(baseline))
    return estimates


def _pool_section(report: Report, pool: Pool) -> Block:
    heads = {name: members[0] for name, members in pool.members.items()}
    first = next(iter(pool.members.values()))
    score, tasks = "win rate" if first[0].metric == WIN_RATE else "scaled return", counted(len(first), "task")
    title = f"{score.capitalize()} on {tasks}"
    marks = [
        f"{g.task} at {short(pool.scales[g.task].steps)} steps"
        + (f" ({mark})" if (mark := fidelity_mark(report, g)) else "")
        for g in first
    ]
    source = f"{tasks}, n seeds on each. Source: {first[0].scope.label}."
    labels = {
        name: f"{heads[name].label} (n={span(len(g.runs) for g in pool.members[name])})" for name in heads
    }
    estimates = {name: summarise(pool, name, report.baseline) for name in heads}

    def rows(statistic: str) -> list[plots.Row]:
        having = [name for name in heads if statistic in estimates[name]]
        return [plots.Row(labels[name], heads[name].rank, estimates[name][statistic]) for name in having]

    caption = f"Dot: interquartile mean. Bar: {INTERVAL}. {source}"
    figures = [plots.dots("Interquartile mean", rows("IQM"), f"Final {score}", caption)]
    if improved := rows(IMPROVEMENT):
        caption = f"Dot: mean over tasks. Bar: {INTERVAL}. {source}"
        xlabel = f"P(beats {heads[report.baseline].label})"
        figures.append(
            plots.dots(
                "Probability of improvement", improved, xlabel, caption, limits=(-0.03, 1.03), reference=0.5
            )
        )
    figures += [_profiles(pool, labels, score, source), _efficiency(pool, labels, score, source)]
    shown = [
        {"Algorithm": labels[name]}
        | {key: Cell(number(e.value, 3), interval(e, digits=3)) for key, e in found.items()}
        for name, found in estimates.items()
    ]
    data = [
        {"algorithm": name, "statistic": key, "tasks": " ".join(pool.scales)} | estimate._asdict()
        for name, found in estimates.items()
        for key, estimate in found.items()
    ]
    explained = (
        f"With {INTERVAL}. With few tasks and seeds these intervals are too narrow; no verdict uses them."
    )
    return join(
        [
            heading(title),
            text(f"Tasks: {', '.join(marks)}."),
            note(f"Scored before their end, where another algorithm stops: {', '.join(cut)}.", "unsure")
            if (cut := [f"{group.label} on {group.task}" for group in pool.cut_short()])
            else Block(),
            table(
                f"{title} ({first[0].scope.label})",
                pd.DataFrame(shown),
                note=explained,
                data=pd.DataFrame(data),
            ),
            grid(figures),
        ]
    )


def _profiles(pool: Pool, labels: dict[str, str], score: str, source: str) -> Block:
    finals = {name: pool.finals(name) for name in pool.members}
    everything = np.concatenate([runs for scores in finals.values() for runs in scores])
    thresholds = np.linspace(min(0, everything.min()), max(1, everything.max()), PROFILE_POINTS)
    share_above = partial(aggregates.profile, thresholds=thresholds)
    bands = [
        plots.Band(
            labels[name], pool.members[name][0].rank, thresholds, *aggregates.bootstrap(share_above, scores)
        )
        for name, scores in finals.items()
    ]
    drawing, axes = canvas("Performance profile", f"Final {score} τ", "Share of runs above τ")
    legend = plots.draw_bands(axes, bands)
    return finish(drawing, f"Line: mean over tasks. Band: pointwise {INTERVAL}. {source}", legend)


def _efficiency(pool: Pool, labels: dict[str, str], score: str, source: str) -> Block:
    bands = []
    for name, members in pool.members.items():
        points = [
            (100 * share, *aggregates.estimate(aggregates.interquartile_mean, scores))
            for share in SHARES_OF_TRAINING
            if (scores := pool.part_way(name, share))
        ]
        bands.append(plots.Band(labels[name], members[0].rank, *np.array(points).T))
    drawing, axes = canvas("Sample efficiency", "Share of each task's steps (%)", f"Test {score}")
    legend = plots.draw_bands(axes, bands)
    return finish(drawing, f"Line: interquartile mean. Band: pointwise {INTERVAL}. {source}", legend)
