"""Reads a study's folder, whole or partial. It runs and imports no code that the study names."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from hubbub.base.bad_input import BadInput, nearest
from hubbub.studies.define.design import FATE, METRIC, Design, in_words, place
from hubbub.studies.results.cells import Cell, Kind
from hubbub.studies.results.curves import Curve
from hubbub.studies.results.curves_file import read_records, unpacked_points
from hubbub.studies.results.remark_tally import RemarkTally
from hubbub.studies.results.rows import OUTCOMES, Reader, Row, metric_column, remarks_column, remarks_text
from hubbub.studies.results.statistics import NO_LIMITS, Limits, Numbers, limits_of


class Results:
    """A study's cells, with the runs that its folder holds."""

    def __init__(self, folder: Path, stored: Design, asked: Design | None = None) -> None:
        """`asked` narrows what the folder holds to some of its cells and seeds."""
        self.folder, self.design = folder, asked or stored
        design = self.design
        self.title, self.scenario, self.seed = design.title, design.scenario, design.seed
        self.settings, self.keys, self.axes = design.settings, design.keys, design.axes
        self.kinds: dict[str, Kind] = {}  # of the metrics, and of the figures that every run has
        limits: dict[str, Limits] = defaultdict(lambda: NO_LIMITS)
        self.cells = [Cell(design, number, self.kinds, limits) for number in range(len(design.cells))]
        self.other_runs = 0  # in the folder, but not asked for
        self.remark_tally = RemarkTally()
        self._stored = stored
        by_place = {place(design.settings | cell.coordinates, stored.columns): cell for cell in self.cells}
        self._cell_of_row = [by_place.get(place(own.coordinates, stored.columns)) for own in stored.cells]
        self._types: dict[str, set[type]] = {}
        self._read()
        common = [name for name, column in stored.figures.items() if column.kind != METRIC]
        self.metrics = {name: kind for name, kind in self.kinds.items() if name not in common}
        for name in self.kinds:
            limits[name] = limits_of([cell.values(name) for cell in self.cells], name)
        self.baselines = self._pair_cells()

    def _pair_cells(self) -> list[str]:
        """Unless a baseline was named, each setting that is varied has its first value as one."""
        design, first = self.design, self.cells[0].coordinates
        varied = [
            axis for axis in design.axes if len({place(cell.coordinates, [axis]) for cell in self.cells}) > 1
        ]
        references = [design.baseline] if design.baseline else [{axis: first.get(axis)} for axis in varied]
        by_axes, names = {place(cell.coordinates, design.axes): cell for cell in self.cells}, []
        for reference in references:
            names.append(in_words(reference, axes=reference))
            for cell in self.cells:
                other = by_axes.get(place(cell.coordinates | reference, design.axes))
                cell.baseline = None if other is cell else other
                if cell.baseline:
                    cell.baselines[names[-1]] = cell.baseline
        return names

    @cached_property
    def curve_names(self) -> list[str]:
        """Of the curves that worlds plotted and robots logged."""
        return list({name: None for record in read_records(self.folder) for name in record.curves})

    def curve(self, name: str) -> Curve:
        if name not in self.curve_names:
            known = (
                f" It has {', '.join(map(repr, self.curve_names))}." if self.curve_names else " It has none."
            )
            raise BadInput(
                f"the study has no curve {name!r:.60}.{nearest(str(name), self.curve_names) or known}"
            )
        return Curve(name, partial(self._runs_with, name), self.design.columns)

    def _runs_with(self, name: str) -> Iterator[tuple[Cell, int, Numbers]]:
        """Only those that runs.csv has, and each once: a run whose line was lost has been done again."""
        left = {cell: cell.with_figures() for cell in self.cells}
        for record in read_records(self.folder):
            cell = self._cell_of_row[record.cell] if record.cell < len(self._cell_of_row) else None
            number = record.seed - self.seed
            if cell and name in record.curves and 0 <= number < cell.planned and left[cell][number]:
                left[cell][number] = False
                yield cell, record.seed, unpacked_points(record.curves[name])

    @property
    def outcomes(self) -> dict[str, int]:
        counts = [cell.outcomes for cell in self.cells]
        return {outcome: sum(count[outcome] for count in counts) for outcome in OUTCOMES}

    def is_fate(self, name: str) -> bool:
        return name in self._stored.figures and self._stored.figures[name].kind == FATE

    def is_cut_off(self, metric: str) -> bool:
        """Whether some of a metric's values are only lower bounds, so that its mean misleads."""
        return self.kinds.get(metric) == "time" and self.outcomes["timed_out"] > 0

    def average_name(self, metric: str) -> str:
        """What to call a metric's mean or rate, saying so if it is not of all the runs that did not fail."""
        name = "rate" if self.kinds.get(metric) == "rate" else "mean"
        if self.is_cut_off(metric):
            return f"{name} of\nfinished runs"
        counts = ((len(cell.values(metric)), cell.runs - cell.outcomes["failed"]) for cell in self.cells)
        is_patchy = any(0 < gave < ran for gave, ran in counts)
        return f"{name} of runs\nthat gave one" if is_patchy else name

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each run, with the columns of runs.csv. `pandas.DataFrame` and polars take the list."""
        columns, rows = self.design.columns, []
        names = {metric: metric_column(metric, self.design) for metric in self.kinds}
        # polars takes a column's type from its first values, and would cut 0.5 down to 0 after whole ones.
        fractional = [metric for metric in self.kinds if float in self._types[metric]]
        reader = Reader(self.folder, self._stored)
        for row in reader:
            if cell := self._cell_of(row):
                values = row.metrics | {m: float(row.metrics[m]) for m in fractional if m in row.metrics}
                rows.append(
                    {column: cell.coordinates.get(column) for column in columns}
                    | {"seed": row.seed, "outcome": row.outcome}
                    | {name: values.get(metric) for metric, name in names.items()}
                    | {"error": row.error}
                    | ({remarks_column(self.design): remarks_text(row.remarks)} if reader.has_remarks else {})
                    | {name: text for name, text in zip(reader.added, row.added) if name}
                    | {"digest": row.digest}
                )
        return rows

    def _cell_of(self, row: Row) -> Cell | None:
        cell = self._cell_of_row[row.cell]
        return cell if cell and row.seed - self.seed < cell.planned else None

    def _read(self) -> None:
        reader = Reader(self.folder, self._stored)
        self._types = {metric: set() for metric in reader.metrics}
        for row in reader:
            if cell := self._cell_of(row):
                cell._add(row.seed - self.seed, row)
                self.remark_tally.add(cell.label, row.remarks)
                for metric, value in row.metrics.items():
                    self._types[metric].add(type(value))
            else:
                self.other_runs += 1
        for metric, types in self._types.items():
            is_time = metric in self.design.censored
            self.kinds[metric] = "rate" if types == {bool} else "time" if is_time else "number"
