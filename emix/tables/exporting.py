"""Write results in the formats of other tools."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from emix.errors import EmixError, unknown_name
from emix.files import replacing, write_json
from emix.tables.assembly import IDENTITY, describe
from emix.tables.blocks import make_block
from emix.tables.marl_eval import to_marl_eval
from emix.tables.names import tidy

RLIABLE_FORMAT = 1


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
    unfinished = table[~finished].drop_duplicates(IDENTITY)
    return table[finished], [
        f"Left out {describe(run)}, which is unfinished." for _, run in unfinished.iterrows()
    ]


def write_marl_eval(table: pd.DataFrame, path: Path, runs: int | None) -> None:
    write_json(path, to_marl_eval(table, runs))


def write_rliable(table: pd.DataFrame, path: Path, runs: int | None, metric: str | None) -> None:
    """Save arrays whose slice for one algorithm is rliable's [runs, tasks] or [runs, tasks, points]."""
    present = sorted(table["metric"].unique())
    metric = tidy("metric", metric or ("test/win_rate" if "test/win_rate" in present else "test/return"))
    if metric not in present:
        raise unknown_name("metric", metric, present)
    block = make_block(table, [metric], runs)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file,
            format=RLIABLE_FORMAT,
            backend=table["backend"].iloc[0],
            protocol=table["protocol"].iloc[0],
            metric=metric,
            algorithms=block.algorithms,
            tasks=block.tasks,
            steps=block.steps,
            seeds=block.seeds.swapaxes(1, 2),
            scores=block.scores[:, :, :, 0].swapaxes(1, 2),
            curves=block.curves[:, :, :, 0].swapaxes(1, 2),
        )
