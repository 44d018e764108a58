"""A table's text, in any of the encodings that spreadsheets and Windows save."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from emix.errors import EmixError
from emix.results.table_files import open_table

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]


def text_of(path: Path) -> Callable[[], TextIO]:
    """Return a function that opens the table as text, each time from its start."""
    with open_table(path) as file:
        match = from_bytes(file.read(), cp_isolation=ENCODINGS, threshold=1).best()
    if match is None or "\0" in str(match):
        raise EmixError(f"{path} is a workbook or a binary file, not a text table. Save it as CSV, in UTF-8.")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return lambda: io.TextIOWrapper(open_table(path), encoding)
