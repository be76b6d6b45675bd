"""A run's tables, curves and marks, as much of them as a page can hold."""

from collections.abc import Callable
from typing import Any

import msgspec

from hubbub.base.time import NS_PER_S
from hubbub.broker.trace_reader import Mark, Plot, Record, Table
from hubbub.reports.replay.thinning import Thinner
from hubbub.reports.values import as_label

_CURVE_BYTES = 2**15  # of JSON
_MAX_TITLES, _MAX_CELLS, _MAX_COLUMNS, _MAX_CELL_TEXT = 24, 2000, 40, 60


class Learning:
    def __init__(self, table_bytes: int) -> None:
        self.tables: dict[str, Thinner[Table]] = {}
        self.curves: dict[str, Thinner[Plot]] = {}
        self.version = 0  # counts the changes
        self._marks: dict[str, float] = {}
        self._table_bytes = table_bytes
        self._left_out: set[str] = set()

    def add(self, record: Record) -> None:
        """Any other kind of record is passed over."""
        if isinstance(record, Table):
            self._extend(self.tables, as_label(record.title), record, self._encode_table, self._table_bytes)
        elif isinstance(record, Plot):
            self._extend(self.curves, as_label(record.name), record, _encode_point, _CURVE_BYTES)
        elif isinstance(record, Mark):
            self._marks.pop(label := as_label(record.label)[:40], None)
            self._marks[label] = record.now_ns / NS_PER_S
            if len(self._marks) > _MAX_TITLES:
                del self._marks[next(iter(self._marks))]
                self._left_out.add(f"Only the last {_MAX_TITLES} marks are shown.")
        else:
            return
        self.version += 1

    def _extend[T](
        self, series: dict[str, Thinner[T]], name: str, item: T, encode: Callable[[T], bytes], size: int
    ) -> None:
        if name not in series and len(series) < _MAX_TITLES:
            series[name] = Thinner(encode, size)
        if name in series:
            series[name].add(item)
        else:
            self._left_out.add(f"Only the first {_MAX_TITLES} tables and curves are shown.")

    def _encode_table(self, table: Table) -> bytes:
        width = min(_MAX_COLUMNS, max(1, len(table.columns), *map(len, table.rows)))
        rows = [table.columns, *table.rows[: _MAX_CELLS // width]]
        if len(rows) <= len(table.rows) or any(len(row) > width for row in rows):
            self._left_out.add(f"Tables are cut to {_MAX_COLUMNS} columns and {_MAX_CELLS:,} cells.")
        cells = [
            [as_label(cell).encode()[:_MAX_CELL_TEXT].decode(errors="ignore") for cell in row[:width]]
            for row in rows
        ]
        return msgspec.json.encode([table.now_ns / NS_PER_S, cells])

    def data(self) -> dict[str, Any]:
        return {
            "tables": [[title, table.kept()] for title, table in self.tables.items()],
            "curves": [[name, curve.kept()] for name, curve in self.curves.items()],
            "marks": list(self._marks.items()),
        }

    def omissions(self) -> list[str]:
        notes = []
        for what, series in (("tables", self.tables), ("curves", self.curves)):
            if (stride := max((each.stride for each in series.values()), default=1)) > 1:
                notes.append(f"Thinned out: {what} keep at least 1 update in {stride}, and the last.")
        return notes + sorted(self._left_out)


def _encode_point(plot: Plot) -> bytes:
    value = None if plot.value is None else float(f"{plot.value:.6g}")
    return msgspec.json.encode([plot.now_ns / NS_PER_S, value])
