"""Write results in the formats of other tools."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from emix.errors import EmixError, unknown_name
from emix.files import replacing, write_json
from emix.results.arrays import RunArrays, as_arrays
from emix.results.assembly import describe
from emix.results.columns import VERSIONED_RUN
from emix.results.comparisons import STEPS_TOLERANCE
from emix.results.spelling import tidy

RLIABLE_FORMAT = 1
# Marks an environment of ours whose tasks have no win rate. marl-eval wants the same metrics throughout one.
RETURNS_ONLY = "-returns"


def select_finished(
    table: pd.DataFrame, choices: Mapping[str, Sequence[str]]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the finished runs among those chosen, and a note on each unfinished one."""
    for column, given in choices.items():
        names = [tidy(column, name) for name in given]
        for name in names:
            if name not in table[column].cat.categories:
                raise unknown_name(column, name, table[column].cat.categories)
        table = table[table[column].isin(names)] if names else table
    finished = table["status"] == "finished"
    if not finished.any():
        raise EmixError("There is no finished run to export.")
    unfinished = table[~finished].drop_duplicates(VERSIONED_RUN)
    return table[finished], [
        f"Left out {describe(run)}, which is unfinished." for _, run in unfinished.iterrows()
    ]


def write_marl_eval(table: pd.DataFrame, path: Path, runs: int | None) -> list[str]:
    """Return a note for each environment whose steps marl-eval will draw wrongly."""
    with_wins = table["task"].isin(table.loc[table["metric"] == "test/win_rate", "task"].unique())
    document, notes = {}, []
    groups = table.groupby(["backend", "protocol", with_wins.rename("with_wins")], observed=True)
    for (backend, protocol, wins), rows in groups:
        metrics = [metric for metric in ("test/win_rate", "test/return") if (rows["metric"] == metric).any()]
        arrays = as_arrays(rows, metrics or ["test/return"], runs)
        for name in arrays.algorithms:
            if "," in name:
                raise EmixError(f"marl-eval allows no comma in an algorithm's name. Rename {name!r}.")
        environment = f"{backend}-{protocol}{'' if wins else RETURNS_ONLY}"
        document[environment] = _environment(arrays)
        notes += [f"In {environment}, {note}" for note in _about_the_axis(arrays)]
    write_json(path, document)
    return notes


def _about_the_axis(arrays: RunArrays) -> list[str]:
    """marl-eval draws evaluation n at n times the mean gap of all tasks, with a first gap from 0."""
    ends, points = arrays.steps[:, -1], arrays.steps.shape[1]
    drawn = (points - 1) * round(ends.mean() / points)
    if ends.min() < (1 - STEPS_TOLERANCE) * ends.max():
        return [
            f"the tasks end at steps from {ends.min():,} to {ends.max():,}, but marl-eval has one axis for "
            f"all, which will end at {drawn:,}. Read it as a share of training, or choose tasks with --task."
        ]
    if drawn < (1 - STEPS_TOLERANCE) * ends.max():
        return [
            f"marl-eval's plots will end at step {drawn:,} and not {ends.max():,}, because it averages the "
            "gaps between evaluations with one gap too many. The file's step_count is right."
        ]
    return []


def _environment(arrays: RunArrays) -> dict[str, Any]:
    # marl-eval needs every algorithm's runs to have the same names.
    same_seeds = (arrays.seeds == arrays.seeds[0, 0]).all()
    names = [f"seed_{seed}" if same_seeds else f"run_{run}" for run, seed in enumerate(arrays.seeds[0, 0])]

    def metrics(values: Any) -> dict[str, list[float]]:
        return {m.removeprefix("test/"): [float(v)] for m, v in zip(arrays.metrics, values, strict=True)}

    def run(algorithm: int, task: int, index: int) -> dict[str, Any]:
        points = zip(arrays.steps[task].tolist(), arrays.curves[algorithm, task, index].T, strict=True)
        steps = {
            f"step_{n}": {"step_count": step, **metrics(values)} for n, (step, values) in enumerate(points)
        }
        return {**steps, "absolute_metrics": metrics(arrays.scores[algorithm, task, index])}

    return {
        task: {
            algorithm: {name: run(a, t, index) for index, name in enumerate(names)}
            for a, algorithm in enumerate(arrays.algorithms)
        }
        for t, task in enumerate(arrays.tasks)
    }


def write_rliable(table: pd.DataFrame, path: Path, runs: int | None, metric: str | None) -> None:
    """Save arrays whose slice for one algorithm is rliable's [runs, tasks] or [runs, tasks, points]."""
    present = sorted(table["metric"].unique())
    metric = tidy("metric", metric or ("test/win_rate" if "test/win_rate" in present else "test/return"))
    if metric not in present:
        raise unknown_name("metric", metric, present)
    arrays = as_arrays(table, [metric], runs)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file,
            format=RLIABLE_FORMAT,
            backend=table["backend"].iloc[0],
            protocol=table["protocol"].iloc[0],
            metric=metric,
            algorithms=arrays.algorithms,
            tasks=arrays.tasks,
            steps=arrays.steps,
            seeds=arrays.seeds.swapaxes(1, 2),
            scores=arrays.scores[:, :, :, 0].swapaxes(1, 2),
            curves=arrays.curves[:, :, :, 0].swapaxes(1, 2),
        )
