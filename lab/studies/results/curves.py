"""One curve of a study: each run's points, and each cell's mean with its band."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from hubbub.studies.results.cells import Cell
from hubbub.studies.results.statistics import Limits, Numbers, limits_of, t_margin

_TIMES = 120
_LOG_FROM_RATIO = 100

# A cell, a seed, and that run's points.
Runs = Callable[[], Iterator[tuple[Cell, int, Numbers]]]


class Band(NamedTuple):
    """A cell's mean at each time, with its 95% interval, which is NaN for fewer than two runs."""

    times_s: Numbers
    mean: Numbers
    low: Numbers
    high: Numbers
    runs: Numbers  # whose curves have begun
    going: Numbers  # those of them that have not ended


class _Sums:
    """Welford's running mean and spread at each time, so that no run need be kept."""

    def __init__(self, times_s: Numbers) -> None:
        self.times_s = times_s
        self.runs, self.going, self.mean, self.squares = np.zeros((4, len(times_s)))

    def add(self, points: Numbers) -> None:
        has_begun = self.times_s >= points[0, 0]
        values = np.interp(self.times_s, *points.T)
        self.runs += has_begun
        self.going += has_begun & (self.times_s <= points[-1, 0])
        gaps = has_begun * (values - self.mean)
        self.mean += gaps / np.maximum(self.runs, 1)
        self.squares += gaps * (values - self.mean)

    def band(self, limits: Limits) -> Band:
        with np.errstate(invalid="ignore", divide="ignore"):
            margin = t_margin(np.sqrt(self.squares / (self.runs - 1)), self.runs)
        low, high = np.clip([self.mean - margin, self.mean + margin], *limits)
        return Band(self.times_s, self.mean, low, high, self.runs, self.going)


class Curve:
    """Between its points a run's curve is straight. After its last, it keeps that value.

    Otherwise the mean would come to be of the slow runs alone.
    """

    def __init__(self, name: str, runs: Runs, columns: list[str]) -> None:
        self.name, self._runs, self._columns = name, runs, columns

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each point of each run. `pandas.DataFrame` and polars take the list."""
        rows = []
        for cell, seed, points in self._runs():
            run = self._coordinates(cell) | {"seed": seed}
            time_name, value_name = self._free("time_s"), self._free("value")
            rows += [run | {time_name: time_s, value_name: value} for time_s, value in points.tolist()]
        return rows

    @cached_property
    def means(self) -> list[dict[str, Any]]:
        """A dict for each time of each cell's band."""
        names = [self._free(name) for name in ("time_s", *Band._fields[1:])]
        means = []
        for cell, band in self.bands.items():
            columns = band._replace(runs=band.runs.astype(int), going=band.going.astype(int))
            for row in zip(*(column.tolist() for column in columns)):
                values = [None if isnan(value) else value for value in row]
                means.append(self._coordinates(cell) | dict(zip(names, values)))
        return means

    def _coordinates(self, cell: Cell) -> dict[str, Any]:
        return {column: cell.coordinates.get(column) for column in self._columns}

    def _free(self, name: str) -> str:
        """A setting that is varied keeps its name."""
        return f"curve.{name}" if name in self._columns else name

    @cached_property
    def bands(self) -> dict[Cell, Band]:
        # All of a cell's times if they are few, and at least the first and the last.
        times_s: dict[Cell, set[float]] = {}
        least, most = np.inf, -np.inf
        for cell, _, points in self._runs():
            if len(known := times_s.setdefault(cell, set())) > _TIMES:
                ends = min(points.item(0, 0), min(known)), max(points.item(-1, 0), max(known))
                known -= {min(known), max(known)}
                known.update(ends)
            else:
                known.update(points[:, 0].tolist())
            least, most = min(least, points[:, 1].min()), max(most, points[:, 1].max())
        sums = {cell: _Sums(_grid(sorted(known))) for cell, known in times_s.items()}
        for cell, _, points in self._runs():
            if cell in sums:  # a sweep may be adding runs
                sums[cell].add(points)
        limits = limits_of([np.array([least, most])] if sums else [], self.name)
        return {cell: sums[cell].band(limits) for cell in sorted(sums, key=lambda cell: cell.number)}


def _grid(times_s: list[float]) -> Numbers:
    if len(times_s) <= _TIMES:
        return np.array(times_s)
    first_s, last_s = times_s[0], times_s[-1]
    # Fine at first too, as a figure of runs that differ this much in length has a logarithmic axis.
    early_s: Any = (
        np.geomspace(first_s, last_s, _TIMES // 2) if 0 < first_s < last_s / _LOG_FROM_RATIO else []
    )
    return np.unique([*np.linspace(first_s, last_s, _TIMES - len(early_s)), *early_s])
