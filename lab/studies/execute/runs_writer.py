"""runs.csv while a sweep fills it: every line whole, and each run once."""

import tempfile
from array import array
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.base.files import replacing
from hubbub.studies.define.design import Design, place
from hubbub.studies.results.rows import MAX_METRICS, RUNS_FILE, Layout, Reader, Row, metric_column


class RunsWriter:
    """Adds rows to a locked folder's runs.csv."""

    def __init__(self, folder: Path, design: Design) -> None:
        self.folder, self.design = folder, design
        self._path = folder / RUNS_FILE
        self._done = [bytearray(cell.runs) for cell in design.cells]
        self._cells = {place(cell.coordinates, design.columns): n for n, cell in enumerate(design.cells)}
        self._is_tidy = self._was_recased = False
        self.tidy()

    def cell_number(self, coordinates: dict[str, object]) -> int:
        return self._cells[place(coordinates, self.design.columns)]

    def seeds_left(self, cell: int, runs: int) -> Iterator[int]:
        return (self.design.seed + number for number in range(runs) if not self._done[cell][number])

    def runs_left(self, cell: int, runs: int) -> int:
        return self._done[cell].count(0, 0, runs)

    def add(self, row: Row, metrics: Iterable[str]) -> None:
        """`metrics` also names those that were None."""
        layout, metrics = self._layout, dict.fromkeys(metrics)
        if metrics.keys() - layout.metrics.keys() or (row.remarks and not layout.has_remarks):
            self._rewrite(metrics, bool(row.remarks))
        self._is_tidy = False
        # Only the last line can be torn, as a write that fails ends the sweep.
        with self._writing(), self._path.open("ab") as file:
            file.write(self._layout.line(row))

    def tidy(self) -> None:
        """Put the rows in order of seed and cell, whichever run ended first."""
        if not self._is_tidy:
            self._rewrite((), False)

    def _rewrite(self, metrics: Collection[str], has_remarks: bool) -> None:
        """Write the file afresh, with these columns as well as those that it has."""
        reader = Reader(self.folder, self.design, metrics if self._was_recased else ())
        self._was_recased |= reader.is_recased
        layout = Layout(
            self.design, [*reader.metrics, *metrics], reader.has_remarks or has_remarks, reader.added
        )
        if len(layout.metrics) > MAX_METRICS:
            raise BadInput(f"the runs give over {MAX_METRICS} metrics, which is the limit. Report fewer.")
        if both := {metric_column(name, self.design) for name in metrics}.intersection(reader.added):
            raise BadInput(
                f"the runs give the metric {min(both)}, but that column of {self._path} holds words or does "
                "not stand between outcome and error. Restore it or, if it is your own, rename it."
            )
        order, offsets = array("q"), array("q", [0])
        with self._writing(), tempfile.TemporaryFile(dir=self.folder) as spool:
            for row in reader:
                number = row.seed - self.design.seed
                self._done[row.cell][number] = True
                order.append(number * len(self._done) + row.cell)
                offsets.append(offsets[-1] + spool.write(layout.line(row)))
            with replacing(self._path) as file:
                file.write(layout.header)
                for index in np.argsort(order):
                    spool.seek(offsets[index])
                    file.write(spool.read(offsets[index + 1] - offsets[index]))
        self._layout, self._is_tidy = layout, True

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(
                f"{self._path} cannot be written: {error.strerror}. Its rows are safe. Mend that, and "
                "the same command finishes the rest."
            ) from None
