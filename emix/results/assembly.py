"""Join rows into one table, and refuse rows that contradict each other."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from emix.errors import EmixError
from emix.results.columns import COLUMNS, TEXT, VERSIONED_RUN
from emix.results.rows import Rows
from emix.results.spelling import is_rate

RATE_TOLERANCE = 1e-6  # a mean in single precision can pass 1 by a hair

Locate = Callable[[int], str]


def assemble(pieces: list[Rows], sources: Iterable[object]) -> pd.DataFrame:
    """Return the table. The pieces are emptied on the way, so that no row is held twice."""
    pieces = [piece for piece in pieces if len(piece.records)]
    if not pieces:
        raise EmixError(
            f"There are no results in {', '.join(map(str, sources)) or 'an empty list of files'}."
        )
    for piece in pieces:
        check_rates(piece)
    starts = [0, *accumulate(len(piece.records) for piece in pieces)]

    def locate(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return pieces[index].locate(int(pieces[index].records[row - starts[index]]))

    table = pd.DataFrame({name: _joined(pieces, name) for name in COLUMNS}, copy=False)
    _check_spelling(table, locate)
    _check_runs(table, locate)
    return _without_repeats(table, locate)


def describe(row: pd.Series) -> str:
    return f"{row['algorithm']} on {row['task']}, seed {row['seed']}"


def _joined(pieces: list[Rows], name: str) -> object:
    cells = [piece.columns.pop(name) for piece in pieces]
    if name not in TEXT:
        return np.concatenate(cells)
    joined = union_categoricals(cells, sort_categories=True)
    used = np.zeros(len(joined.categories), np.bool_)
    used[joined.codes] = True
    return joined if used.all() else joined.set_categories(joined.categories[used])


def check_rates(rows: Rows) -> None:
    metric, value = rows.columns["metric"], rows.columns["value"]
    rates = np.array([is_rate(name) for name in metric.categories], np.bool_)[metric.codes]
    faulty = rates & ((value < 0) | (value > 1 + RATE_TOLERANCE))
    if faulty.any():
        row = int(faulty.argmax())
        hint = " If these are percentages, add % signs or convert them with `emix import --percent`."
        raise EmixError(
            f"{rows.locate(int(rows.records[row]))}: {metric[row]} is {value[row]:g}, "
            "but a rate is a fraction from 0 to 1." + (hint if 0 < value[row] <= 100 else "")
        )


def _check_spelling(table: pd.DataFrame, locate: Locate) -> None:
    for column in ("task", "algorithm"):
        seen: dict[str, str] = {}
        for name in table[column].cat.categories:
            other = seen.setdefault(name.casefold(), name)
            if other != name:
                here, there = (locate(int((table[column] == each).argmax())) for each in (name, other))
                raise EmixError(
                    f"{here}: the {column} {name!r} differs only in letter case from {other!r} ({there}). "
                    "Spell them alike, or tell them apart."
                )


def _check_runs(table: pd.DataFrame, locate: Locate) -> None:
    facts = ["base", "changes", "status"]
    changed = np.zeros(len(table), np.bool_)
    changed[0] = True
    for name in (*VERSIONED_RUN, *facts):
        cells = _cells(table, name)
        changed[1:] |= cells[1:] != cells[:-1]
    starts = table.loc[changed, [*VERSIONED_RUN, *facts]]
    runs = starts[~pd.Series(_keys(starts, starts.columns)).duplicated().to_numpy()]
    clashes = runs[runs.duplicated(VERSIONED_RUN)]
    if len(clashes):
        second = clashes.iloc[0]
        first = runs[(runs[VERSIONED_RUN] == second[VERSIONED_RUN]).all(axis=1)].iloc[0]
        fact = next(name for name in facts if first[name] != second[name])
        raise EmixError(
            f"{locate(second.name)}: {describe(second)} has the {fact} {second[fact]!r}, "
            f"but {first[fact]!r} in {locate(first.name)}. Keep one run, or name their algorithms apart."
        )


def _without_repeats(table: pd.DataFrame, locate: Locate) -> pd.DataFrame:
    columns = [*VERSIONED_RUN, "metric", "step"]
    keys = _keys(table, columns)
    keys.sort()  # in place, where a hash table would take several times the memory
    if not (keys[1:] == keys[:-1]).any():
        return table
    keys = _keys(table, columns)
    order = keys.argsort(kind="stable")
    keys.sort()
    repeats = keys[1:] == keys[:-1]
    earlier, later = order[:-1][repeats], order[1:][repeats]
    value = table["value"].to_numpy()
    # A spreadsheet keeps 15 digits, so a copy that went through one is still the same row.
    disagree = ~np.isclose(value[earlier], value[later], rtol=1e-14, atol=0)
    if disagree.any():
        pair = later[disagree].argmin()
        first, second = int(earlier[disagree][pair]), int(later[disagree][pair])
        row = table.iloc[second]
        raise EmixError(
            f"{locate(second)}: duplicate rows disagree. {row['metric']} of {describe(row)}, "
            f"step {row['step']} is {value[second]} here, but {value[first]} in {locate(first)}. "
            "Delete one, or give the runs different seeds or algorithm names."
        )
    keep = np.ones(len(table), np.bool_)
    keep[later] = False
    return table[keep].reset_index(drop=True)


def _cells(table: pd.DataFrame, name: str) -> NDArray[np.integer]:
    return table[name].array.codes if name in TEXT else table[name].to_numpy()


def _keys(table: pd.DataFrame, columns: Iterable[str]) -> NDArray[np.int64]:
    """Number the rows so that two get the same number just when they agree in `columns`."""
    keys, bound = np.zeros(len(table), np.int64), 1
    for name in columns:
        codes = _cells(table, name)
        if codes.max() >= 2**31:
            codes = pd.factorize(codes)[0]
        size = int(codes.max()) + 1
        if bound * size >= 2**63:
            keys = pd.factorize(keys)[0]
            bound = int(keys.max()) + 1
        keys *= size
        keys += codes
        bound *= size
    return keys
