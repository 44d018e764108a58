"""QMIX's learning curves in the simulator, beside those logged on the game."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from emix.envs.battle.version import VERSION
from emix.errors import EmixError
from emix.fidelity.checks import WIN_RATE_TOLERANCE, cite, game_figures, rate_within, row
from emix.fidelity.record import Row

# As the game's logs were read: the nearest test early on, and later the mean of the tests nearby.
NEAREST_UP_TO = 100_000
WINDOW = 25_000
STOCK_QMIX = {"backend": "sim", "protocol": "paper", "base": "qmix", "changes": "", "metric": "test/win_rate"}


def learning_rows(table: pd.DataFrame, maps: Sequence[str]) -> list[Row]:
    """Compare at every step that the game's logs give and that a run has reached."""
    wanted = STOCK_QMIX | {"version": VERSION}
    tests = table[np.logical_and.reduce([table[column] == value for column, value in wanted.items()])]
    rows = [found for task in maps for found in _rows_of(task, tests[tests["task"] == task])]
    if not rows:
        logged = [task for task in maps if "learning" in game_figures().get(task, {})]
        raise EmixError(
            f"The table has no curve to compare. It needs 50,000 steps or more of unchanged qmix under the "
            f"protocol paper, on simulator version {VERSION}, on a chosen map that has logs from the game "
            f"({', '.join(logged) or 'none has'}). For SMACv2, give the runs' folders."
        )
    return rows


def _rows_of(task: str, tests: pd.DataFrame) -> Iterator[Row]:
    logs = game_figures().get(task, {}).get("learning", {"win_rate": {}})
    # A run that two tables list under two labels is still one run.
    runs = [
        run.set_index("step")["value"] for _, run in tests.drop_duplicates(["seed", "step"]).groupby("seed")
    ]
    for step, (game, n_logged) in logs["win_rate"].items():
        rates = np.array([_rate_at(run, step) for run in runs if run.index.max() >= step])
        if len(rates := rates[~np.isnan(rates)]):
            source = cite(n_logged, "run", logs["sources"])
            target = rate_within(game, WIN_RATE_TOLERANCE)
            yield row("learning", task, f"win rate at {step:,} steps", rates, game, target, source)


def _rate_at(run: pd.Series, step: int) -> float:
    nearby = run[abs(run.index - step) <= WINDOW]
    if step <= NEAREST_UP_TO and len(nearby):
        return nearby.iloc[abs(nearby.index - step).argmin()]
    return nearby.mean()
