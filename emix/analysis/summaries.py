"""Means over seeds as plain tables, for tools that track metrics and plots."""

import pandas as pd

from emix.analysis.grouping import group_runs
from emix.analysis.results import IDENTITY
from emix.tables.scores import align

KEY = [*IDENTITY, "metric"]


def final_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Return the mean final score of each task and algorithm that has a finished run."""
    groups = [group for group in group_runs(table) if group.runs]
    rows = [(*g.identity, g.metric, g.steps, len(g.runs), g.scores.mean()) for g in groups]
    return pd.DataFrame(rows, columns=[*KEY, "steps", "n", "mean"])


def mean_curves(table: pd.DataFrame) -> pd.DataFrame:
    """Return the mean test curve of each task and algorithm, over the steps that all its seeds span."""
    rows = []
    for group in group_runs(table):
        if group.runs:
            steps, values = align(group.curves())
            points = zip(steps, values.mean(axis=0), strict=True)
            rows += [(*group.identity, group.metric, step, len(values), mean) for step, mean in points]
    return pd.DataFrame(rows, columns=[*KEY, "step", "n", "mean"])
