"""The rows of a file of measured links: a CSV or, under a line of JSON, a K7 file."""

import gzip
import json
import math
import re
import zlib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hubbub.base.bad_input import BadInput, read_limited
from hubbub.base.sheet import Record, Sheet

MAX_BYTES, MAX_ROWS, MAX_LINE_BYTES = 2**28, 5_000_000, 2**16
ANY = -1
ROW = np.dtype(
    [(name, np.int64) for name in ("line", "src", "dst", "channel", "time_ns")]
    + [("pdr", float), ("rssi_dbm", float)]
)
_NEEDED = "src", "dst", "pdr"
_MAX_LINES_ABOVE = 100
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?)(:.*))?", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read_rows(path: Path) -> Any:
    """An array of `ROW`, with times from the trace's start, and `ANY` for an empty robot or channel."""
    return _rows_in(path, _bytes_of(path))


@lru_cache(maxsize=1)  # as each cell of a sweep reads the file
def _rows_in(path: Path, data: bytes) -> Any:
    lines = _lines(path, data)
    above = _lines_above_header(path, lines)
    cells = _Cells(Sheet(path, b"\n" * above + b"\n".join(lines[above:])))
    start_ns = _start_ns(path, lines[:above], cells)
    del lines
    rows = np.fromiter(cells.rows(), ROW)
    if not len(rows):
        raise BadInput(f"{path}, line {above + 1}: no links follow the header.")
    if "datetime" in cells.names:
        rows["time_ns"] -= rows["time_ns"].min() if start_ns is None else start_ns
    rows.flags.writeable = False
    return rows


def _bytes_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
            return read_limited(gzip.GzipFile(fileobj=file) if is_gzipped else file, path, MAX_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"{path} is a damaged gzip file: {error}.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None


def _lines(path: Path, data: bytes) -> list[bytes]:
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS:
        raise BadInput(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
    lines = data.splitlines()
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_BYTES:
            raise BadInput(f"{path}, line {number}: it is longer than the limit of {MAX_LINE_BYTES:,} bytes.")
    return lines


def _lines_above_header(path: Path, lines: list[bytes]) -> int:
    """K7's line of JSON, or a title."""
    for above, line in enumerate(lines[:_MAX_LINES_ABOVE]):
        header = next(iter(Sheet(path, line)), None)
        if header and set(_NEEDED) <= set(_names(header)):
            return above
    is_utf_16 = bool(lines) and b"\0" in lines[0]
    way_out = ' Save the file as "CSV UTF-8".' if is_utf_16 else ""
    raise BadInput(f"{path}, line 1: no header names the columns src, dst and pdr.{way_out}")


def _names(header: Record) -> list[str]:
    return [re.sub(r"[\s-]+", "_", text.lower()) for text in header.texts]


def _start_ns(path: Path, lines_above: list[bytes], cells: _Cells) -> int | None:
    """The `start_date` of a K7 file."""
    for number, line in enumerate(lines_above, 1):
        if b"start_date" in line:
            try:
                start = str(json.loads(line)["start_date"])
            except ValueError, KeyError, TypeError, RecursionError:
                raise BadInput(f"{path}, line {number}: K7's first line must be a JSON object.") from None
            try:
                return cells.time_ns(start)
            except ValueError as why:
                raise BadInput(f"{path}, line {number}: start_date is {start!r:.40}, which {why}.") from None
    return None


class _Cells:
    """Reads each kind of cell. A `ValueError` continues the sentence "pdr is 85, which ..."."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.header = sheet, next(iter(sheet))
        self.names = _names(self.header)
        self.is_zoned: bool | None = None  # whether the times so far have a time zone

    def rows(self) -> Iterator[tuple[Any, ...]]:
        # In the order of `ROW`, each with the value that it has if the file lacks the column.
        columns: dict[str, tuple[Callable[[str], float], float]] = {
            "src": (self.id, ANY),
            "dst": (self.id, ANY),
            "channel": (self.id, ANY),
            "datetime": (self.time_ns, 0),
            "pdr": (self.pdr, 0),
            "mean_rssi": (self.rssi_dbm, math.nan),
        }
        row = [0, *(absent for _, absent in columns.values())]
        readers = []
        for field, (name, (read, _)) in enumerate(columns.items(), 1):
            if self.names.count(name) > 1:
                raise self.fault(self.header, f"two columns are named {name}")
            if name in self.names:
                readers.append((field, self.names.index(name), lru_cache(2**14)(read)))
        least, most = max(column for _, column, _ in readers) + 1, len(self.names)
        records = iter(self.sheet)
        next(records)
        for record in records:
            row[0], texts = record.line, record.texts
            if len(texts) < least or any(texts[most:]):
                raise self.fault(record, f"it has {len(texts)} values, but the header has {most}")
            for field, column, read in readers:
                try:
                    row[field] = read(texts[column])
                except ValueError as why:
                    self.sheet.check_encoding(record)
                    shown = f"{texts[column]!r:.40}" if texts[column] else "empty"
                    raise self.fault(record, f"{self.names[column]} is {shown}, which {why}") from None
            yield tuple(row)

    def fault(self, record: Record, what: str) -> BadInput:
        return BadInput(f"{self.sheet.path}, line {record.line}: {what}.")

    def id(self, text: str) -> int:
        if not text:
            return ANY
        number = self.sheet.number(text)
        if not (0 <= number < 10**9 and number == int(number)):
            raise ValueError("is not a whole number from 0 up")
        return int(number)

    def pdr(self, text: str) -> float:
        pdr = self.sheet.number(text[:-1].strip()) / 100 if text.endswith("%") else self.sheet.number(text)
        if not 0 <= pdr <= 1:
            way_out = f". For {pdr:g}%, write {pdr / 100:g}" if 1 < pdr <= 100 else ""
            raise ValueError(f"is not a chance between 0 and 1{way_out}")
        return pdr

    def rssi_dbm(self, text: str) -> float:
        if text.lower() in ("", "nan", "na", "n/a", "#n/a", "null", "none"):
            return math.nan
        rssi_dbm = self.sheet.number(text.replace("−", "-"))
        if not -200 <= rssi_dbm <= 50:
            raise ValueError("is not a strength between -200 and 50 dBm")
        return rssi_dbm

    def time_ns(self, text: str) -> int:
        parts = _YEAR_FIRST.fullmatch(text)
        if not parts:
            raise ValueError("could mean several times. Write the year first, as in 2018-01-11 16:32:22")
        year, month, day, hour, rest = parts.groups()
        try:
            moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour or 0:0>2}{rest or ''}")
        except ValueError:
            raise ValueError("is not a time such as 2018-01-11 16:32:22") from None
        is_zoned = moment.tzinfo is not None
        if self.is_zoned not in (None, is_zoned):
            raise ValueError(f"has {'a' if is_zoned else 'no'} time zone, unlike the times before it")
        self.is_zoned = is_zoned
        if not 1900 <= moment.year < 2190:  # so that any two are less than 2**63 ns apart
            raise ValueError("is not between the years 1900 and 2190")
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
