"""Reads a study's folder, whole or partial. It runs and imports no code that the study names."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hubbub.studies.define.design import CellDesign, Design, place
from hubbub.studies.results import statistics
from hubbub.studies.results.remark_tally import RemarkTally
from hubbub.studies.results.rows import OUTCOMES, Reader, Row, metric_column, remarks_column, remarks_text
from hubbub.studies.results.statistics import Estimate, Numbers, Survival

# A time is a metric of `World.censored`: for a run that was cut off, it is only a lower bound.
Kind = Literal["rate", "time", "number"]

_NOT_RUN = -1
_FINISHED, _TIMED_OUT, _FAILED = range(len(OUTCOMES))


@dataclass(frozen=True)
class Summary:
    """One metric in one cell. Failed runs, and runs without a finite value, are in none of these.

    Of a time, `mean`, `min`, `max` and `difference` cover finished runs alone; `median` covers all.
    """

    mean: Estimate  # of a rate, the share that were true
    min: float | None
    max: float | None
    median: Estimate | None  # Kaplan–Meier, of a time
    difference: Estimate | None  # this cell minus its baseline, seed by seed


class Cell:
    """The runs of one combination of settings."""

    def __init__(self, design: Design, own: CellDesign, kinds: dict[str, Kind]) -> None:
        self.label, self.variant, self.settings = design.label(own), own.variant, own.settings
        self.coordinates = own.coordinates  # the settings, with "variant" if the cell has a name
        self.paper, self.slow, self.planned = own.paper, own.slow, own.runs
        self.baseline: Cell | None = None
        self.first_failure: Row | None = None
        self.checksum = 0  # of its rows, in any order
        self._kinds = kinds
        # By seed, so that cells pair up and a run takes a few bytes.
        self._outcomes = np.full(own.runs, _NOT_RUN, np.int8)
        self._values: defaultdict[str, Numbers] = defaultdict(partial(np.full, own.runs, np.nan))

    @property
    def outcomes(self) -> dict[str, int]:
        """How many runs finished, timed out and failed."""
        return {name: int(np.count_nonzero(self._outcomes == code)) for code, name in enumerate(OUTCOMES)}

    @property
    def runs(self) -> int:
        """How many of the planned runs are done."""
        return sum(self.outcomes.values())

    def values(self, metric: str) -> Numbers:
        """What the metric's mean is taken over, in order of seed."""
        values = self._by_seed(metric)
        return values[np.isfinite(values)]

    def lacks(self, metric: str) -> bool:
        """Whether it has runs, none of which failed or gave the metric."""
        return bool(self.runs and not self.first_failure and np.isnan(self._values[metric]).all())

    def survival(self, metric: str) -> Survival:
        times = self._values[metric]
        known = np.isfinite(times)
        return statistics.survival(times[known], self._outcomes[known] == _TIMED_OUT)

    def summary(self, metric: str) -> Summary:
        kind, values, difference = self._kinds.get(metric), self.values(metric), None
        if self.baseline:
            pairs = min(self.planned, self.baseline.planned)
            gaps = self._by_seed(metric)[:pairs] - self.baseline._by_seed(metric)[:pairs]
            estimator = statistics.rate_difference if kind == "rate" else statistics.mean
            difference = estimator(gaps[np.isfinite(gaps)])
        return Summary(
            mean=statistics.rate(values) if kind == "rate" else statistics.mean(values),
            min=float(values.min()) if len(values) else None,
            max=float(values.max()) if len(values) else None,
            median=statistics.median(self.survival(metric)) if kind == "time" else None,
            difference=difference,
        )

    def _by_seed(self, metric: str) -> Numbers:
        values = self._values[metric]
        counted = self._outcomes == _FINISHED if self._kinds.get(metric) == "time" else True
        return np.where(counted & np.isfinite(values), values, np.nan)

    def _add(self, number: int, row: Row) -> None:
        self._outcomes[number] = OUTCOMES.index(row.outcome)
        self.checksum ^= hash(repr((row.seed, row.outcome, row.metrics, row.error, row.digest)))
        if row.outcome == "failed":
            self.first_failure = self.first_failure or row
            return
        for metric, value in row.metrics.items():
            self._values[metric][number] = value


class Results:
    """A study's cells, with the runs that its folder holds."""

    def __init__(self, folder: Path, stored: Design, asked: Design | None = None) -> None:
        """`asked` narrows what the folder holds to some of its cells and seeds."""
        self.folder, self.design = folder, asked or stored
        design = self.design
        self.title, self.scenario, self.seed = design.title, design.scenario, design.seed
        self.settings, self.keys, self.axes = design.settings, design.keys, design.axes
        self.metrics: dict[str, Kind] = {}
        self.cells = [Cell(design, own, self.metrics) for own in design.cells]
        self.other_runs = 0  # in the folder, but not asked for
        self.remark_tally = RemarkTally()
        self._stored = stored
        by_place = {place(design.settings | cell.coordinates, stored.columns): cell for cell in self.cells}
        self._cell_of_row = [by_place.get(place(own.coordinates, stored.columns)) for own in stored.cells]
        self._types: dict[str, set[type]] = {}
        self._read()
        by_axes = {place(cell.coordinates, design.axes): cell for cell in self.cells}
        reference = design.baseline or self.cells[0].coordinates
        for cell in self.cells:
            baseline = by_axes.get(place(cell.coordinates | reference, design.axes))
            cell.baseline = None if baseline is cell else baseline

    @property
    def outcomes(self) -> dict[str, int]:
        counts = [cell.outcomes for cell in self.cells]
        return {outcome: sum(count[outcome] for count in counts) for outcome in OUTCOMES}

    def is_cut_off(self, metric: str) -> bool:
        """Whether some of a metric's values are only lower bounds, so that its mean misleads."""
        return self.metrics.get(metric) == "time" and self.outcomes["timed_out"] > 0

    def average_name(self, metric: str) -> str:
        """What to call a metric's mean or rate, saying so if it is not of all the runs that did not fail."""
        name = "rate" if self.metrics.get(metric) == "rate" else "mean"
        if self.is_cut_off(metric):
            return f"{name} of\nfinished runs"
        counts = ((len(cell.values(metric)), cell.runs - cell.outcomes["failed"]) for cell in self.cells)
        is_patchy = any(0 < gave < ran for gave, ran in counts)
        return f"{name} of runs\nthat gave one" if is_patchy else name

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each run, with the columns of runs.csv. `pandas.DataFrame` and polars take the list."""
        columns, rows = self.design.columns, []
        names = {metric: metric_column(metric, self.design) for metric in self.metrics}
        # polars takes a column's type from its first values, and would cut 0.5 down to 0 after whole ones.
        fractional = [metric for metric in self.metrics if float in self._types[metric]]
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
            self.metrics[metric] = "rate" if types == {bool} else "time" if is_time else "number"
