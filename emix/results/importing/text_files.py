"""A table's text, in any of the encodings that spreadsheets and Windows save."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import chardet

from emix.errors import EmixError
from emix.results.table_files import MAX_TABLE_BYTES, open_table

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]


def text_of(path: Path) -> Callable[[], TextIO]:
    """Return a function that opens the table as text, each time from its start."""
    with open_table(path) as file:
        guess = chardet.detect(file.read(), max_bytes=MAX_TABLE_BYTES, include_encodings=ENCODINGS)
    if (encoding := guess["encoding"]) is None:
        raise EmixError(f"{path} is a workbook or a binary file, not a text table. Save it as CSV, in UTF-8.")
    return lambda: io.TextIOWrapper(open_table(path), encoding)
