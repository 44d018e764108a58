"""Means over seeds as plain tables, for tools that track metrics and plots."""

import pandas as pd

from emix.analysis.grouping import group_runs
from emix.analysis.results import Group
from emix.analysis.scores import align

KEY = ["backend", "protocol", "version", "task", "algorithm", "metric"]


def final_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Return the mean final score of each task and algorithm that has a finished run."""
    groups = [group for group in group_runs(table) if group.runs]
    rows = [(*_key(group), group.steps, len(group.runs), group.scores.mean()) for group in groups]
    return pd.DataFrame(rows, columns=[*KEY, "steps", "n", "mean"])


def mean_curves(table: pd.DataFrame) -> pd.DataFrame:
    """Return the mean test curve of each task and algorithm, over the steps that all its seeds span."""
    rows = []
    for group in group_runs(table):
        if group.runs:
            steps, values = align(group.curves())
            points = zip(steps, values.mean(axis=0), strict=True)
            rows += [(*_key(group), step, len(values), mean) for step, mean in points]
    return pd.DataFrame(rows, columns=[*KEY, "step", "n", "mean"])


def _key(group: Group) -> tuple[str, ...]:
    return group.scope.backend, group.scope.protocol, group.version, group.task, group.algorithm, group.metric
