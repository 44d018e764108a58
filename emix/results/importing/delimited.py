"""Read a CSV file as people save it, long or wide, a block of rows at a time."""

import csv
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from emix.errors import EmixError
from emix.results.columns import COLUMNS, FORMAT, OPTIONAL, simplified
from emix.results.importing import numbers
from emix.results.importing.header import find_header
from emix.results.importing.logged_run import Hints
from emix.results.importing.text_files import text_of
from emix.results.rows import Rows, base_or_algorithm, categorical, constant
from emix.results.spelling import is_rate, says_percent, tidy, unescape
from emix.results.table_files import MAX_ROWS
from emix.schema import check_format

BLOCK_CELLS = 4_000_000
SAMPLE_LINES = 2000
SAMPLE_CHARACTERS = 4 << 20


def read_csv(path: Path, hints: Hints) -> list[Rows]:
    try:
        return list(_Reader(path, hints).rows())
    except UnicodeError:
        raise EmixError(f"{path} is not text in an encoding that emix knows. Save it as UTF-8 CSV.") from None


class _Reader:
    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, self.hints, self.open = path, hints, text_of(path)
        with self.open() as text:
            self.header = find_header(text.readlines(SAMPLE_CHARACTERS)[:SAMPLE_LINES], path, hints)

    def rows(self) -> Iterator[Rows]:
        rows = 0
        for block in self._blocks():
            rows += len(block) * len(self.header.values)
            if rows > MAX_ROWS:
                raise EmixError(f"{self.path} holds more than {MAX_ROWS:,} values. Split it.")
            block = self._without_padding(block)
            if len(block):
                yield self._rows(block)

    def locate(self, record: int) -> str:
        """Find a record's line by reading again, so that only a faulty table pays for line numbers."""
        with self.open() as text:
            above = self.header.line_number
            rows = csv.reader(
                islice(text, above, None), delimiter=self.header.delimiter, skipinitialspace=True
            )
            filled = (row for row in rows if len(row) > 1 or "".join(row).strip(" \t"))
            with suppress(csv.Error):  # a quote has run on, and lines cannot be counted further
                next(islice(filled, record, None), None)
            return f"{self.path}, line {above + rows.line_num}"

    def _blocks(self) -> Iterator[pd.DataFrame]:
        header = self.header
        width = len(header.headings) + 1  # the spare column catches a cell too many
        # pandas reads plain numbers itself, and leaves a column as text if any cell is something else.
        as_text = [place for place in range(width) if place not in header.values or header.decimal == ","]
        with self.open() as text, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.ParserWarning)
            for _ in range(header.line_number):
                text.readline()
            try:
                blocks = pd.read_csv(
                    text,
                    sep=header.delimiter,
                    names=range(width),
                    index_col=False,
                    dtype=dict.fromkeys(as_text, object),  # as "category", version 4.10 would become 4.1
                    keep_default_na=False,
                    na_values=[""],
                    skipinitialspace=True,
                    low_memory=False,
                    chunksize=BLOCK_CELLS // width,
                )
                for block in blocks:
                    for place in as_text:
                        block[place] = pd.Categorical.from_codes(*pd.factorize(block[place].to_numpy()))
                    yield block
            except pd.errors.ParserError as error:
                found = re.search(r"(in line|at row) (\d+)", str(error))
                if not found:
                    raise EmixError(f"{self.path} cannot be read as CSV. Save it again.") from None
                line = header.line_number + int(found[2]) + (found[1] == "at row")
                fault = "a quote opens and never closes." if found[1] == "at row" else _TOO_MANY_CELLS
                raise EmixError(f"{self.path}, line {line}: {fault}") from None

    def _without_padding(self, block: pd.DataFrame) -> pd.DataFrame:
        """Drop empty rows, comments, and the headers of files that were joined."""
        header = self.header
        no_value = np.logical_and.reduce([_is_empty(block[place]) for place in header.values])
        no_label = np.logical_and.reduce([_is_empty(block[place]) for place in header.places.values()])
        comment = _matching(block[0], lambda text: text.startswith(("#", "```")))
        repeated = [_is_heading(block[place], header.headings[place]) for place in header.places.values()]
        padding = (no_value & (no_label | comment)) | np.logical_and.reduce(repeated)
        block = block[~padding] if padding.any() else block
        last_named = max(place for place, heading in enumerate(header.headings) if heading)
        for place in block.columns[last_named + 1 :]:
            self._refuse(block, ~_is_empty(block[place]), _TOO_MANY_CELLS)
        return block

    def _rows(self, block: pd.DataFrame) -> Rows:
        header, hints = self.header, self.hints
        if "format" in header.places:
            self._convert(block[header.places["format"]], self._check_format)
        given = {**dict.fromkeys(OPTIONAL, ""), **hints.defaults, **hints.labels}
        columns: dict[str, Any] = {}
        for column in COLUMNS:
            if column in header.places and column not in hints.labels:
                labels, codes = self._convert(block[header.places[column]], partial(self._label, column))
                columns[column] = _column(labels, np.tile(codes, len(header.values)))
            elif column in header.spread:
                codes = np.repeat(np.arange(len(header.values)), len(block))
                columns[column] = _column(
                    [self._heading(column, text) for text in header.spread[column]], codes
                )
            elif column != "value":
                columns[column] = constant(
                    self._label(column, given[column]), len(block) * len(header.values)
                )
        columns["base"] = base_or_algorithm(columns["base"], columns["algorithm"])
        columns["value"] = self._values(block, columns["metric"])
        records = np.tile(block.index.to_numpy(np.int32), len(header.values))
        measured = ~np.isnan(columns["value"])
        if not header.spread:
            self._refuse(
                block, ~measured, "the value is empty or not a number. Fill it in, or delete the row."
            )
        if not measured.all():
            columns, records = {name: cells[measured] for name, cells in columns.items()}, records[measured]
        return Rows(columns, records, self.locate, "status" in header.places)

    def _values(self, block: pd.DataFrame, metric: pd.Categorical) -> NDArray[np.float64]:
        header = self.header
        pieces, unscaled = [], []
        for place in header.values:
            cells = block[place]
            if cells.dtype.kind in "fiu":
                pieces.append(cells.to_numpy(np.float64))
                self._refuse(block, np.isinf(pieces[-1]), "the value should be a finite number.")
            else:
                found, codes = self._convert(cells, partial(numbers.value, mark=header.decimal))
                pieces.append(np.array(found)[codes])
            in_percent = self.hints.percent or "%" in header.headings[place]
            in_percent |= "metric" in header.spread and says_percent(header.headings[place])
            by_row = (
                _matching(block[header.places["metric"]], says_percent)
                if "metric" in header.places
                else False
            )
            unscaled.append((in_percent | by_row) & ~_matching(cells, lambda text: "%" in text))
        values = np.concatenate(pieces)
        rates = np.array([is_rate(name) for name in metric.categories])[metric.codes]
        percentages = np.concatenate(unscaled) & rates
        values[percentages] = [numbers.from_percent(number) for number in values[percentages]]
        return values

    def _label(self, column: str, text: str) -> str | int:
        if column in ("seed", "step"):
            quick = text.isdecimal() and len(text) < 19
            return int(text) if quick else numbers.whole(column, text, self.header.decimal)
        return tidy(column, unescape(text))

    def _heading(self, column: str, text: str) -> str | int:
        try:
            return self._label(column, text)
        except EmixError as error:
            raise EmixError(f"{self.path}, line {self.header.line_number}: {error}") from None

    def _check_format(self, text: str) -> None:
        check_format({"format": numbers.whole("format", text or "1", self.header.decimal)}, FORMAT, "the row")

    def _convert(self, cells: pd.Series, convert: Callable[[str], Any]) -> tuple[list[Any], NDArray[np.intp]]:
        """Convert each distinct cell once. Return the results, and each row's index into them."""
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        results = []
        try:
            for cell in distinct.tolist():
                results.append(convert("" if pd.isna(cell) else str(cell)))
        except EmixError as error:
            self._refuse(cells, codes == len(results), str(error))
        return results, codes

    def _refuse(self, rows: pd.DataFrame | pd.Series, faulty: NDArray[np.bool_], message: str) -> None:
        if faulty.any():
            raise EmixError(f"{self.locate(int(rows.index[faulty.argmax()]))}: {message}") from None


_TOO_MANY_CELLS = (
    "the row has more cells than the header. A name or a decimal comma that holds the delimiter needs quotes."
)


def _matching(cells: pd.Series, test: Callable[[str], bool]) -> NDArray[np.bool_]:
    """Say which cells pass `test`. A column that was read as numbers has no text to pass."""
    if cells.dtype.kind in "fiub":
        return np.zeros(len(cells), np.bool_)
    coded = cells.astype("category").array
    # An empty cell has the code -1.
    return np.array([*(test(str(text)) for text in coded.categories.tolist()), test("")])[coded.codes]


def _is_empty(cells: pd.Series) -> NDArray[np.bool_]:
    return cells.isna().to_numpy() | _matching(cells, lambda text: not text.strip())


def _is_heading(cells: pd.Series, heading: str) -> NDArray[np.bool_]:
    return _matching(cells, lambda text: simplified(text) == simplified(heading))


def _column(labels: list[Any], codes: NDArray[np.intp]) -> Any:
    return np.array(labels, np.int64)[codes] if isinstance(labels[0], int) else categorical(labels, codes)
