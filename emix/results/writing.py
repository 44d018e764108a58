"""Write a results table as CSV."""

import gzip
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from emix.files import replacing
from emix.results.columns import COLUMNS, FORMAT, TEXT
from emix.results.spelling import escape

GZIP_LEVEL = 6


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    """Write `frame`, gzipped if `path` ends in .gz. The same rows always give the same bytes."""
    path = Path(path)
    table = frame[[name for name in COLUMNS if name in frame]].assign(format=FORMAT)
    if "run_settings" in table and (table["run_settings"] == "").all():
        table = table.drop(columns="run_settings")
    for name in table.columns.intersection(TEXT):
        table[name] = table[name].astype("category").cat.rename_categories(lambda text: escape(str(text)))
    with (
        replacing(path) as scratch,
        scratch.open("wb") as file,
        gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0)
        if path.suffix == ".gz"
        else nullcontext(file) as out,
    ):
        table.to_csv(out, index=False, lineterminator="\n")
