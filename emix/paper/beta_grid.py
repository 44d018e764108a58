"""Which runs belong to which way of choosing β, and how a chosen β is judged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil, log10
from typing import NamedTuple

import numpy as np

from emix.paper.variants import BETA_KEYS, PAPER_BETA, number_in
from emix.results.groups import Group, by_task
from emix.results.run import split
from emix.stats.curves import Floats

BETA = "surprise/beta"


class Choice(NamedTuple):
    """What a search of the grid is worth."""

    best: float  # the β with the highest mean over all seeds
    chosen: list[float]  # for each seed, the β that the other seeds chose
    held_out: Floats  # each seed's score at that β


def method_of(group: Group) -> str | None:
    """Return fixed, armijo or auto for EMIX with nothing but β changed, else None."""
    if (
        group.base != "emix"
        or not group.runs
        or group.page not in ("", "beta")
        or not set(group.changes) <= BETA_KEYS
    ):
        return None
    return group.changes.get("beta_tuning", "fixed") if beta_of(group) > 0 else None


def beta_of(group: Group) -> float:
    """Return the fixed β, or the one that tuning started from."""
    if "beta" in group.changes:
        return number_in(group.changes, "beta") or 0.0
    logged = group.curves(BETA)
    # A study may set β for all its runs, which is then no variant's change.
    if logged and group.changes.get("beta_tuning", "fixed") == "fixed":
        return float(f"{logged[0].values[0]:.5g}")
    return PAPER_BETA


def with_tuned_beta(groups: Sequence[Group]) -> list[Group]:
    return [group for group in groups if method_of(group) in ("armijo", "auto")]


def tuning_label(group: Group) -> str:
    return "Armijo" if method_of(group) == "armijo" else f"Automatic from {beta_of(group):g}"


def last_betas(group: Group) -> list[float]:
    return [curve.values[-1] for curve in group.curves(BETA)]


def grids(groups: Sequence[Group]) -> dict[str, dict[float, Group]]:
    """Return each task's runs of a fixed β, by β. Plain EMIX is one of them, and is counted once."""
    tasks: dict[str, dict[float, Group]] = {}
    for task, own in by_task(group for group in groups if method_of(group) == "fixed").items():
        by_beta = sorted(split(own, beta_of).items())
        tasks[task] = {beta: max(alike, key=lambda group: len(group.runs)) for beta, alike in by_beta}
    return tasks


def swept(groups: Sequence[Group]) -> dict[str, dict[float, Group]]:
    """Return the grids that have more than one value of β."""
    return {task: points for task, points in grids(groups).items() if len(points) > 1}


def pooled_by_decade(points: Mapping[float, Group]) -> dict[tuple[float, float], Group]:
    """Join the values of β in one decade, by their lowest and highest, since one seed alone shows nothing.

    Runs that share a seed are not independent, so their values stay apart. So does the paper's.
    """
    pooled = {}
    for betas in split(points, lambda beta: (beta == PAPER_BETA, ceil(log10(beta)))).values():
        groups = [points[beta] for beta in betas]
        runs = tuple(run for group in groups for run in group.runs)
        if len({run.seed for run in runs}) == len(runs) and len({group.steps for group in groups}) == 1:
            unscored = tuple(run for group in groups for run in group.unscored)
            pooled[betas[0], betas[-1]] = replace(groups[0], runs=runs, unscored=unscored)
        else:
            pooled |= {(beta, beta): points[beta] for beta in betas}
    return pooled


def evenly_seeded(points: Mapping[float, Group], steps: int) -> tuple[Floats, Floats]:
    """Return log10 β and the score of each run. Every value gives as many as the one with the fewest."""
    seeds = min(len(group.runs) for group in points.values())
    scores = [group.metric.scale * group.scores_at(steps)[:seeds] for group in points.values()]
    return np.log10(list(points)).repeat(seeds), np.concatenate(scores)


def held_out_choice(scores: Floats) -> list[int]:
    """Given scores [β, seeds], return for each seed the row with the best mean over all the other seeds."""
    return [
        int(np.delete(scores, seed, axis=1).mean(axis=1).round(12).argmax())
        for seed in range(scores.shape[1])
    ]


def judge_grid(points: Mapping[float, Group], steps: int) -> Choice | None:
    """Leave one seed out at a time. None unless two values of β share two seeds."""
    groups, betas = list(points.values()), list(points)
    seeds = sorted(set.intersection(*({run.seed for run in group.runs} for group in groups)))
    if len(groups) < 2 or len(seeds) < 2:
        return None
    by_seed = [dict(zip((run.seed for run in g.runs), g.scores_at(steps), strict=True)) for g in groups]
    scores = np.array([[row[seed] for seed in seeds] for row in by_seed])
    rows = held_out_choice(scores)
    return Choice(
        betas[scores.mean(axis=1).argmax()], [betas[row] for row in rows], scores[rows, range(len(seeds))]
    )
