"""Read results tables: a study's strictly, as emix wrote it, and any other as people save them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from emix.errors import EmixError
from emix.results.assembly import assemble
from emix.results.columns import COLUMNS, FORMAT, OPTIONAL, REQUIRED, TEXT
from emix.results.importing.delimited import read_csv
from emix.results.importing.logged_run import Hints
from emix.results.manifest import has_manifest, table_in
from emix.results.rows import Rows, base_or_algorithm, categorical
from emix.results.spelling import tidy, unescape
from emix.results.table_files import MAX_ROWS, open_table
from emix.schema import check_format

ROWS_AT_ONCE = 300_000
TYPES = dict.fromkeys(TEXT, "object") | {
    "seed": "int64",
    "step": "int64",
    "value": "float64",
    "format": "int64",
}


def read_tables(paths: Iterable[Path | str]) -> pd.DataFrame:
    """Return the rows of all the tables in file order, with every column filled in.

    Text columns are categorical. Values are finite, win rates are fractions, and a run has one value for
    each metric and step. A table that cannot promise as much raises `EmixError`.
    """
    files = [table_in(Path(path)) for path in paths]
    readers = (_read_ours(path) if has_manifest(path) else read_csv(path, Hints()) for path in files)
    return assemble([rows for reader in readers for rows in reader], files)


def _read_ours(path: Path) -> Iterator[Rows]:
    try:
        with open_table(path) as file:
            for block in pd.read_csv(file, dtype=TYPES, na_filter=False, chunksize=ROWS_AT_ONCE):
                if len(block):
                    records = block.index.to_numpy(np.int32)
                    yield Rows(_columns(block), records, lambda row: f"{path}, line {row + 2}", True)
    except (ValueError, OverflowError) as error:
        cause = str(error).splitlines()[0].removeprefix(f"{path} ").rstrip(".")
        raise EmixError(
            f"{path} is not as its study wrote it: {cause}. Make it again with `emix collect`, "
            "or read an edited table with `emix import`."
        ) from None


def _columns(block: pd.DataFrame) -> dict[str, Any]:
    if "format" in block:
        check_format({"format": int(block["format"].max())}, FORMAT, "it")
    if not (set(REQUIRED) <= set(block) <= set(TYPES) and isinstance(block.index, pd.RangeIndex)):
        raise EmixError(f"its columns should be {', '.join(COLUMNS)}")
    if block.index[-1] >= MAX_ROWS:
        raise EmixError(f"it holds more than {MAX_ROWS:,} values")
    faulty = ~np.isfinite(block["value"]) | (block["seed"] < 0) | (block["step"] < 0)
    if faulty.any():
        raise EmixError(
            f"line {faulty.idxmax() + 2} has a negative seed or step, or a value that is not finite"
        )
    block = block.assign(**{name: "" for name in OPTIONAL if name not in block})
    columns = {name: block[name].to_numpy() for name in COLUMNS}
    for name in TEXT:
        codes, names = pd.factorize(columns[name])
        columns[name] = categorical([tidy(name, unescape(text)) for text in names], codes)
    return columns | {"base": base_or_algorithm(columns["base"], columns["algorithm"])}
