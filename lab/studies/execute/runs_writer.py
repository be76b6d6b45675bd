"""runs.csv and the curves, while a sweep fills them: every record whole, and each run once."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hubbub.base.bad_input import BadInput
from hubbub.base.files import write_whole
from hubbub.studies.define.design import Design, place
from hubbub.studies.execute.sorting import write_sorted
from hubbub.studies.results.curves_file import CURVES_FILE, HEADER, Record, encoded, read_records
from hubbub.studies.results.rows import MAX_METRICS, RUNS_FILE, Layout, Reader, Row, metric_column


class RunsWriter:
    """Adds rows to a locked folder's runs.csv."""

    def __init__(self, folder: Path, design: Design) -> None:
        self.folder, self.design = folder, design
        self._path = folder / RUNS_FILE
        self._done = [bytearray(cell.runs) for cell in design.cells]
        self._own = design.own_numbers()
        self._cells = {place(cell.coordinates, design.columns): n for n, cell in enumerate(design.cells)}
        self._is_tidy = self._was_recased = False
        self.tidy()

    def cell_number(self, coordinates: dict[str, object]) -> int:
        return self._cells[place(coordinates, self.design.columns)]

    def seeds_left(self, cell: int, runs: int) -> Iterator[int]:
        done = self._done[cell]
        return (self.design.seed + number for number in self._own_of(cell, runs) if not done[number])

    def runs_owed(self, cell: int, runs: int) -> int:
        """Of a cell's first so many runs, how many are this folder's."""
        return len(self._own_of(cell, runs))

    def runs_left(self, cell: int, runs: int) -> int:
        own = self._own_of(cell, runs)
        return self._done[cell][own.start : own.stop : own.step].count(0)

    def _own_of(self, cell: int, runs: int) -> range:
        return range(self._own[cell].start, runs, self._own[cell].step)

    def add(self, row: Row, metrics: Iterable[str], curves: dict[str, bytes]) -> None:
        """`metrics` also names those that were None."""
        layout, metrics = self._layout, dict.fromkeys(metrics)
        if metrics.keys() - layout.metrics.keys() or (row.remarks and not layout.has_remarks):
            self._rewrite(metrics, bool(row.remarks))
        self._is_tidy = False
        # Only the last record can be torn, as a write that fails ends the sweep. The line comes last, as it
        # is what counts a run as done.
        if curves:
            with self._writing(path := self.folder / CURVES_FILE):
                if not path.exists():
                    write_whole(path, HEADER)
                _append(path, encoded(Record(row.cell, row.seed, curves)))
        with self._writing(self._path):
            _append(self._path, self._layout.line(row))

    def tidy(self) -> None:
        """Put the rows in order of seed and cell, whichever run ended first."""
        if not self._is_tidy:
            self._rewrite((), False)
            if (path := self.folder / CURVES_FILE).exists():
                with self._writing(path):
                    write_sorted(path, HEADER, self._curves_of_done_runs())
            self._is_tidy = True

    def _curves_of_done_runs(self) -> Iterator[tuple[int, bytes]]:
        for record in read_records(self.folder):
            done = self._done[record.cell] if record.cell < len(self._done) else b""
            number = record.seed - self.design.seed
            if 0 <= number < len(done) and done[number]:
                yield self._rank(record.cell, record.seed), encoded(record)

    def _rank(self, cell: int, seed: int) -> int:
        return (seed - self.design.seed) * len(self._done) + cell

    def _rewrite(self, metrics: Collection[str], has_remarks: bool) -> None:
        """Write the file afresh, with these columns as well as those that it has."""
        reader = Reader(self.folder, self.design, metrics if self._was_recased else ())
        self._was_recased |= reader.is_recased
        names = self.design.in_order([*reader.metrics, *metrics])
        layout = Layout(self.design, names, reader.has_remarks or has_remarks, reader.added)
        if len(layout.metrics) > MAX_METRICS:
            raise BadInput(f"the runs give over {MAX_METRICS} metrics, which is the limit. Report fewer.")
        if both := {metric_column(name, self.design) for name in metrics}.intersection(reader.added):
            raise BadInput(
                f"the runs give the metric {min(both)}, but that column of {self._path} holds words or does "
                "not stand between outcome and error. Restore it or, if it is your own, rename it."
            )

        def lines() -> Iterator[tuple[int, bytes]]:
            for row in reader:
                self._done[row.cell][row.seed - self.design.seed] = True
                yield self._rank(row.cell, row.seed), layout.line(row)

        with self._writing(self._path):
            write_sorted(self._path, layout.header, lines())
        self._layout = layout

    @contextmanager
    def _writing(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(
                f"{path} cannot be written: {error.strerror}. Its rows are safe. Mend that, and "
                "the same command finishes the rest."
            ) from None


def _append(path: Path, record: bytes) -> None:
    with path.open("ab") as file:
        file.write(record)
