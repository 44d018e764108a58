"""The results table: runs as a CSV file with a row for each value. Here it is read as emix writes it."""

import csv
import gzip
import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from emix.errors import EmixError
from emix.files import replacing
from emix.results.changes import parse_changes, settings_that_matter
from emix.results.columns import COLUMNS, FORMAT, LABELS, OPTIONAL, REQUIRED, TEXT
from emix.results.joining import with_checked_rates
from emix.results.run import Origin, Run
from emix.results.spelling import escape, tidy, unescape
from emix.results.table_files import MAX_ROWS, open_table
from emix.schema import check_format
from emix.stats.curves import Curve

GZIP_LEVEL = 6
ROWS_AT_ONCE = 300_000
TYPES = dict.fromkeys(TEXT, "category") | {"seed": "int64", "step": "int64", "value": "float64"}
TYPES |= dict.fromkeys(["task", "algorithm", "version"], "object")  # as a category, 4.10 would become 4.1


def write_table(runs: Sequence[Run], path: Path) -> None:
    """Write gzipped if `path` ends in .gz. The same runs always give the same bytes."""
    settings = [settings_that_matter(run.settings) for run in runs]
    with (
        replacing(path) as scratch,
        scratch.open("wb") as file,
        io.TextIOWrapper(
            gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) if path.suffix == ".gz" else file, "utf-8"
        ) as text,
    ):
        table, width = csv.writer(text, lineterminator="\n"), len(COLUMNS) - (not any(settings))
        table.writerow([*COLUMNS[:width], "format"])
        for run, own in zip(runs, settings, strict=True):
            before = [*map(escape, (run.backend, run.protocol, run.task, run.algorithm)), run.seed]
            after = list(map(escape, (run.version, run.base, run.changes, run.status)))
            for number, (step, metric, value) in enumerate(run.rows()):
                # Only a run's first row holds its settings, which are long.
                cells = [*before, step, escape(metric), value, *after, "" if number else own]
                table.writerow([*cells[:width], FORMAT])


def to_csv(frame: pd.DataFrame) -> str:
    """Return any other table as CSV, with no text that a spreadsheet would run."""
    safe = frame.map(lambda value: escape(value) if isinstance(value, str) else value)
    return safe.to_csv(index=False, header=[escape(str(name)) for name in frame], lineterminator="\n")


def read_strictly(path: Path) -> Iterator[Run]:
    """Yield the parts of runs in a study's table, to be joined. Nothing is guessed at."""
    try:
        with open_table(path) as file:
            for block in pd.read_csv(file, dtype=TYPES, na_filter=False, chunksize=ROWS_AT_ONCE):
                yield from runs_in(_checked(block, path), path) if len(block) else ()
    except (ValueError, OverflowError) as error:
        cause = str(error).splitlines()[0].removeprefix(f"{path}").strip(" ,.")
        raise EmixError(
            f"{path} is not as its study wrote it: {cause}. Make it again with `emix collect`, "
            "or read an edited table with `emix import`."
        ) from None


def runs_in(rows: pd.DataFrame, path: Path) -> Iterator[Run]:
    """Split rows into runs. Their index is the line in the file, and their text is `converted`."""
    lines, steps, values = rows.index.to_numpy(), rows["step"].to_numpy(), rows["value"].to_numpy()
    metrics, codes = rows["metric"].cat.categories.tolist(), rows["metric"].array.codes
    for cells, places in rows.groupby(LABELS, observed=True, sort=False).indices.items():
        places = places[codes[places].argsort(kind="stable")]
        edges = [*np.flatnonzero(np.diff(codes[places], prepend=-1)).tolist(), len(places)]
        series = {metrics[codes[places[start]]]: places[start:end] for start, end in pairwise(edges)}
        labels = dict(zip(LABELS, cells, strict=True))
        labels |= {"seed": int(labels["seed"]), "base": labels["base"] or labels["algorithm"]}
        run = Run(
            settings=parse_changes(labels.pop("run_settings")),
            curves={metric: Curve(steps[each], values[each]) for metric, each in series.items()},
            origin=Origin(str(path), {metric: lines[each] for metric, each in series.items()}),
            **labels,
        )
        yield with_checked_rates(run)


def converted(cells: pd.Series, convert: Callable[[str], Any], path: Path) -> Any:
    """Convert each distinct cell once. Text comes back categorical, and an error names its line."""
    codes, distinct = pd.factorize(cells)
    codes[codes < 0] = len(distinct)  # the empty cells
    results = []
    try:
        for cell in [*distinct.tolist(), ""][: codes.max() + 1]:
            results.append(convert(str(cell)))
    except EmixError as error:
        raise EmixError(f"{path}, line {cells.index[(codes == len(results)).argmax()]}: {error}") from None
    return (pd.Categorical(results) if isinstance(results[0], str) else np.array(results))[codes]


def label_in(column: str, cell: str) -> str:
    return tidy(column, unescape(cell))


def _checked(block: pd.DataFrame, path: Path) -> pd.DataFrame:
    if "format" in block:
        check_format({"format": int(block.pop("format").max())}, FORMAT, "it")
    if not (set(REQUIRED) <= set(block) <= set(COLUMNS) and isinstance(block.index, pd.RangeIndex)):
        raise EmixError(f"its columns should be {', '.join(COLUMNS)}")
    if block.index[-1] >= MAX_ROWS:
        raise EmixError(f"it holds more than {MAX_ROWS:,} values")
    block = block.set_axis(block.index + 2).assign(**{name: "" for name in OPTIONAL if name not in block})
    faulty = ~np.isfinite(block["value"]) | (block["seed"] < 0) | (block["step"] < 0)
    if faulty.any():
        raise EmixError(f"line {faulty.idxmax()} has a negative seed or step, or a value that is not finite")
    return block.assign(**{name: converted(block[name], partial(label_in, name), path) for name in TEXT})
