"""Arrange runs as full arrays on an even grid, which is how marl-eval and rliable want them.

Axes: A algorithms, T tasks, R runs, M metrics, P points of the grid.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from emix.errors import EmixError
from emix.stats.curves import Curve, cut, final_score


@dataclass(frozen=True)
class RunArrays:
    algorithms: list[str]
    tasks: list[str]
    metrics: list[str]
    seeds: NDArray[np.int64]  # [A, T, R]
    steps: NDArray[np.int64]  # [T, P]
    curves: NDArray[np.float64]  # [A, T, R, M, P]
    scores: NDArray[np.float64]  # [A, T, R, M], the mean over the last tenth of training


def as_arrays(table: pd.DataFrame, metrics: list[str], runs: int | None) -> RunArrays:
    """Use the `runs` lowest seeds of each algorithm and task, or all of them."""
    algorithms, tasks = sorted(set(table["algorithm"].unique())), sorted(set(table["task"].unique()))
    _check_scope(table)
    seeds = _seeds(table, algorithms, tasks, runs)
    rows = table[table["metric"].isin(metrics)].sort_values("step")
    steps, values = rows["step"].to_numpy(), rows["value"].to_numpy()
    found = rows.groupby(["algorithm", "task", "seed", "metric"], observed=True).indices
    series: list[dict[tuple[int, int, int], NDArray[np.intp]]] = [{} for _ in tasks]
    for (a, t, r), (m, metric) in product(np.ndindex(seeds.shape), enumerate(metrics)):
        key = (algorithms[a], tasks[t], int(seeds[a, t, r]), metric)
        if key not in found:
            raise EmixError(
                "{} on {}, seed {} has no {}. Leave it out with --algorithm or --task.".format(*key)
            )
        series[t][a, r, m] = found[key]
    points = min(len(index) for of_task in series for index in of_task.values())
    grid = np.zeros((len(tasks), points), np.int64)
    curves = np.zeros((*seeds.shape, len(metrics), points))
    scores = np.zeros(curves.shape[:-1])
    for t, of_task in enumerate(series):
        # Only the steps that all runs cover: nothing is extrapolated.
        start = max(steps[index[0]] for index in of_task.values())
        end = min(steps[index[-1]] for index in of_task.values())
        if end - start < points - 1:
            raise EmixError(f"The runs on {tasks[t]} have too few steps in common to be put on one grid.")
        grid[t] = np.linspace(start, end, points).round()
        for (a, r, m), index in of_task.items():
            curves[a, t, r, m] = np.interp(grid[t], steps[index], values[index])
            scores[a, t, r, m] = final_score(cut(Curve(steps[index], values[index]), int(end)))
    return RunArrays(algorithms, tasks, metrics, seeds, grid, curves, scores)


def _check_scope(table: pd.DataFrame) -> None:
    for column in ("backend", "protocol"):
        if len(found := sorted(table[column].unique())) > 1:
            raise EmixError(
                f"Runs of different {column}s are never pooled. Pick one of {found} with --{column}."
            )
    for task, versions in table.groupby("task", observed=True)["version"].unique().items():
        if len(versions) > 1:
            raise EmixError(
                f"{task} has runs of versions {sorted(versions)}. Export them from separate tables."
            )


def _seeds(
    table: pd.DataFrame, algorithms: list[str], tasks: list[str], runs: int | None
) -> NDArray[np.int64]:
    found = table.groupby(["algorithm", "task"], observed=True)["seed"].unique().to_dict()
    cells = []
    for algorithm, task in product(algorithms, tasks):
        if (algorithm, task) not in found:
            raise EmixError(
                f"This format needs every algorithm on every task, but {algorithm} has no finished run "
                f"on {task}. Choose a complete part with --algorithm and --task."
            )
        cells.append(sorted(found[algorithm, task]))
    fewest, wanted = min(map(len, cells)), runs or max(map(len, cells))
    if fewest < wanted:
        algorithm, task = min(found, key=lambda cell: len(found[cell]))
        raise EmixError(
            f"This format needs equally many runs, but {algorithm} on {task} has {fewest} finished, "
            f"not {wanted}. Take the lowest seeds of each with --runs {fewest}."
        )
    return np.array([cell[:wanted] for cell in cells]).reshape(len(algorithms), len(tasks), wanted)
