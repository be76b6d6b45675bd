"""What a chart shows of a metric in each cell."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.markers import CARETRIGHTBASE, CARETUPBASE

from hubbub.reports.charts.cells import gaps
from hubbub.reports.charts.plotting import with_unit
from hubbub.studies.results.cells import Cell
from hubbub.studies.results.statistics import Estimate
from hubbub.studies.results.study import Study


def average_label(study: Study, metric: str) -> str:
    name = study.average_name(metric).replace("\n", " ")
    return "share of runs" if name == "rate" else name


class Measure:
    """What is plotted of a metric: its mean or rate, or its median if any run was cut off."""

    def __init__(self, study: Study, metric: str) -> None:
        self.study = study
        self.metric, self.is_rate = metric, study.kinds[metric] == "rate"
        self.is_median = study.is_cut_off(metric)
        self.estimates: dict[Cell, Estimate] = {}
        self.beyond: set[Cell] = set()  # their medians lie beyond the value that is plotted
        self.open_ended: set[Cell] = set()  # their intervals go on beyond the top that is plotted
        for cell in study.cells:
            if cell.runs and (estimate := self._estimate(cell)).value is not None:
                self.estimates[cell] = estimate
        what = "median" if self.is_median else average_label(study, metric)
        self.label = f"{with_unit(metric)}, {what}"
        self.caption = f"{metric}: {'Kaplan–Meier median of all runs' if self.is_median else what}"

    def _estimate(self, cell: Cell) -> Estimate:
        summary = cell.summary(self.metric)
        if not (self.is_median and summary.median and summary.median.n):
            return summary.mean
        value, low, high, runs = summary.median
        last = float(cell.survival(self.metric).times[-1])
        if value is None:
            self.beyond.add(cell)
        if high is None:
            self.open_ended.add(cell)
        return Estimate(last if value is None else value, low, last if high is None else high, runs)

    @property
    def values(self) -> list[float | None]:
        return [estimate.value for estimate in self.estimates.values()]

    @property
    def are_shares(self) -> bool:
        return all(0 <= (value or 0) <= 1 for value in self.values)

    @property
    def span(self) -> list[float | None]:
        """What its axis must hold. Shares whose intervals reach zero would be distorted by a log scale."""
        reaches_zero = any(each.low is not None and each.low <= 0 for each in self.estimates.values())
        return [0, *self.values] if reaches_zero and self.are_shares else self.values

    def draw(self, axes: Axes, places: dict[Cell, float], upright: bool, **style: Any) -> Line2D:
        """Draws these cells' values with their intervals, and gives the line through them.

        The line is broken at a cell that has no value.
        """

        def plot(along: Sequence[float], values: Sequence[Any], **more: Any) -> Line2D:
            return axes.plot(*((along, values) if upright else (values, along)), **style | more)[0]

        values = [self.estimates[cell].value if cell in self.estimates else nan for cell in places]
        line = plot(list(places.values()), values, markevery=[not self.is_single(cell) for cell in places])
        for cell, place in places.items():
            if cell not in self.estimates:
                continue
            value, low, high, _ = self.estimates[cell]
            if self.is_single(cell):
                plot([place], [value], marker="x", markersize=5)
            else:
                ends = [value if low is None else low, value if high is None else high]
                plot([place, place], ends, linestyle="-", linewidth=0.9, marker="_" if upright else "|")
            if cell in self.open_ended:
                plot([place], [high], marker=CARETUPBASE if upright else CARETRIGHTBASE, markersize=6)
            if cell in self.beyond and not self.is_single(cell):
                plot([place], [value], markerfacecolor="white")
        return line

    def is_single(self, cell: Cell) -> bool:
        return cell in self.estimates and self.estimates[cell].n == 1

    def notes(self, cells: Sequence[Cell]) -> Iterator[str]:
        """On the marks of these cells, and on what is missing."""
        singles = [self.is_single(cell) for cell in cells if cell in self.estimates]
        if not all(singles):
            yield "Bars are 95% intervals."
        if any(singles):
            yield "A × is one run, which gives no interval."
        if self.open_ended.intersection(cells):
            yield "An arrowhead: the runs give no upper limit."
        if any(cell in self.beyond and not self.is_single(cell) for cell in cells):
            yield "A hollow point is a lower bound."
        yield from gaps(self.study, self.estimates)
