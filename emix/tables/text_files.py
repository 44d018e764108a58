"""Open a table as text, whatever its encoding and whether or not it is gzipped."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from emix.errors import EmixError

MAX_TABLE_BYTES = 16 << 30
MAX_LINE_BYTES = 1 << 20
MAX_GZIP_EXPANSION = 200
SMALL_TABLE_BYTES = 16 << 20  # below this, any expansion is harmless

_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Yield the file as text. `encoding` applies unless the file's first bytes name another."""
    if path.is_dir():
        raise EmixError(f"{path} is a folder, not a table. To make a table from logs, use `emix import`.")
    if path.exists() and not path.is_file():
        raise EmixError(f"{path} is not a regular file. Save the table to a file first.")
    try:
        with path.open("rb") as file:
            source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            start = source.peek(4)[:4]
            if start in _WORKBOOKS:
                raise EmixError(f"{path} is a workbook or an archive, not a text table. Save it as CSV.")
            wide = next((name for mark, name in _MARKED_ENCODINGS.items() if start.startswith(mark)), None)
            if len(start) == 4 and start[1::2] == b"\0\0" and 0 not in start[::2]:
                wide = "utf-16-le"
            guarded = _Guarded(source, path, allow_zero_bytes=bool(wide))
            yield io.TextIOWrapper(io.BufferedReader(guarded), wide or encoding)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise EmixError(f"{path} is a damaged or cut-off gzip file. Copy or make it again.") from None
    except OSError as error:
        raise EmixError(f"Cannot read {path}: {error.strerror}.") from None


class _Guarded(io.RawIOBase):
    """Passes bytes on, and stops at the first limit that they break."""

    def __init__(self, source: io.BufferedIOBase, path: Path, *, allow_zero_bytes: bool) -> None:
        self._source, self._path, self._allow_zero_bytes = source, path, allow_zero_bytes
        self._size = path.stat().st_size
        self._total = self._line = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(min(len(buffer), MAX_LINE_BYTES))
        self._total += len(data)
        last_break = max(data.rfind(b"\n"), data.rfind(b"\r"))
        self._line = self._line + len(data) if last_break < 0 else len(data) - last_break
        if b"\0" in data and not self._allow_zero_bytes:
            raise EmixError(f"{self._path} is a binary file, not a text table. Save it as CSV.")
        if max(self._total, self._size) > MAX_TABLE_BYTES:
            raise EmixError(
                f"{self._path} is larger than the limit of {MAX_TABLE_BYTES >> 30} GiB. Split it."
            )
        if self._total > max(SMALL_TABLE_BYTES, MAX_GZIP_EXPANSION * self._size):
            raise EmixError(
                f"{self._path} unpacks to more than {MAX_GZIP_EXPANSION} times its size. "
                "If it is a real table, unpack it first."
            )
        if self._line > MAX_LINE_BYTES:
            raise EmixError(f"{self._path} has a line over the limit of {MAX_LINE_BYTES >> 20} MiB.")
        buffer[: len(data)] = data
        return len(data)
