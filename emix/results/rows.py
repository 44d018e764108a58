"""Rows on their way into a table, each of which remembers where it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass
class Rows:
    columns: dict[str, Any]  # every column of the table, text as pd.Categorical
    records: NDArray[np.int32]  # for each row, the number by which `locate` knows it
    locate: Callable[[int], str]
    knows_status: bool  # whether the source says which runs finished


def categorical(names: Sequence[str], codes: NDArray[np.integer]) -> pd.Categorical:
    """Return `names[code]` for each code. The names need not differ."""
    merged, distinct = pd.factorize(np.array(names, object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype=str), validate=False)


def constant(label: str | int, rows: int) -> Any:
    if isinstance(label, int):
        return np.full(rows, label, np.int64)
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([label], dtype=str), validate=False)


def base_or_algorithm(base: pd.Categorical, algorithm: pd.Categorical) -> pd.Categorical:
    """An algorithm with no base is its own."""
    codes = np.where(base == "", algorithm.codes.astype(int) + len(base.categories), base.codes)
    return categorical([*base.categories, *algorithm.categories], codes)
