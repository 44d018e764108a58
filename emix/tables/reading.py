"""Read results tables."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from emix.tables.assembly import assemble
from emix.tables.delimited import read_csv
from emix.tables.manifest import table_in
from emix.tables.parts import Hints


def read_tables(paths: Iterable[Path | str]) -> pd.DataFrame:
    """Return the rows of all the tables in file order, with every column filled in.

    Text columns are categorical. Values are finite, win rates are fractions, and a run has one value for
    each metric and step. A table that cannot promise as much raises `EmixError`.
    """
    files = [table_in(Path(path)) for path in paths]
    return assemble([part for path in files for part in read_csv(path, Hints())], files)
