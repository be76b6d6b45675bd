"""Our figures beside a paper's."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from math import inf
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from hubbub.reports.charts.cells import MAX_ROWS, ROWS_A_FIGURE, rows_of, why_absent
from hubbub.reports.charts.measure import average_label
from hubbub.reports.charts.plotting import (
    MARKERS,
    SMALL_PT,
    Chart,
    add_legend,
    add_notes,
    left_out,
    name_axes,
    numbered,
    panels,
    scale,
    with_unit,
)
from hubbub.reports.palette import BLUE, GREY, SERIES, VERMILION
from hubbub.studies.define.design import Paper
from hubbub.studies.results.agreement import verdict
from hubbub.studies.results.cells import Cell
from hubbub.studies.results.statistics import Estimate
from hubbub.studies.results.study import Study

_OURS: dict[str, Any] = {"color": BLUE, "marker": "o"}
_THEIRS: dict[str, Any] = {"color": VERMILION, "marker": "D", "markerfacecolor": "white"}
_APART = 0.1
_MOST_NUMBERED = 10


def paper_charts(study: Study, metric: str) -> Iterator[Chart]:
    parts = list(batched(study.cells[:MAX_ROWS], ROWS_A_FIGURE))
    for number, cells in enumerate(parts, 1):
        yield _beside(study, metric, numbered(f"{metric}-beside-paper", number, len(parts)), cells)


def _beside(study: Study, metric: str, name: str, cells: Sequence[Cell]) -> Chart:
    """Papers give means, so this shows means also where runs were cut off, and says how many were."""
    figure, axes = rows_of([_label(cell, metric, study) for cell in cells])
    values: list[float | None] = []
    papers = [cell.paper.get(metric, Paper()) for cell in cells]
    has_ranges = any(paper.max is not None and not paper.claim for paper in papers)
    for row, (cell, paper) in enumerate(zip(cells, papers)):
        summary = cell.summary(metric)
        ends = (summary.min, summary.max) if has_ranges else (None, None)
        _span(axes, row - _APART, *ends, BLUE, 0.7)
        _span(axes, row - _APART, summary.mean.low, summary.mean.high, BLUE, 2.2)
        _span(axes, row + _APART, paper.min, paper.max, VERMILION, 0.7)
        theirs = [paper.min, paper.max] if paper.claim and paper.mean is None else [paper.mean]
        for value, shift, style in (
            (summary.mean.value, -_APART, _OURS),
            *((each, _APART, _THEIRS) for each in theirs),
        ):
            if value is not None:
                axes.plot(value, row + shift, **style)
        values += [summary.mean.value, *ends, paper.mean, paper.min, paper.max]
    scale(axes.xaxis, values, study.kinds.get(metric) == "rate")
    name_axes([axes], f"{with_unit(metric)}, {average_label(study, metric)}", "")
    add_legend(
        figure, [Line2D([], [], linestyle="", **style) for style in (_OURS, _THEIRS)], ["hubbub", "the paper"]
    )
    ranges = "Thin lines run from the least to the most." if has_ranges else ""
    add_notes(figure, ["Thick bars are our 95% intervals.", ranges, left_out(len(cells), len(study.cells))])
    return Chart(name, f"{metric}, beside the paper.", figure)


def _label(cell: Cell, metric: str, study: Study) -> str:
    outcomes, claim, remarks = cell.outcomes, cell.paper.get(metric, Paper()).claim, []
    if study.kinds.get(metric) == "time" and outcomes["timed_out"]:
        remarks.append(f"{outcomes['timed_out']:,} of {cell.runs:,} cut off")
    elif (values := len(cell.values(metric))) < 2:
        remarks.append("one run" if values else why_absent(cell))
    if 0 < outcomes["failed"] < cell.runs:
        remarks.append(f"{outcomes['failed']:,} failed")
    if claim:
        remarks.append(f"paper: {claim}")
    if verdict(cell, metric) == "NO":
        remarks.append("disagrees")
    return f"{cell.label} ({'; '.join(remarks)})" if remarks else cell.label


def _span(axes: Axes, row: float, low: float | None, high: float | None, colour: str, width: float) -> None:
    if low is not None and high is not None:
        axes.plot([low, high], [row, row], color=colour, linewidth=width, solid_capstyle="butt")


class _Point(NamedTuple):
    study: str
    cell: Cell
    theirs: float
    ours: Estimate
    is_cut_off: bool

    @property
    def ratio(self) -> float:
        """Of the larger mean to the smaller."""
        smaller, larger = sorted(map(abs, (self.theirs, self.ours.value or 0.0)))
        return larger / smaller if smaller else inf


def agreement_charts(studies: Mapping[str, Study]) -> Iterator[Chart]:
    """For each metric that a paper gives several means of, all of them against ours."""
    points: dict[str, list[_Point]] = {}
    absent: dict[str, int] = {}
    for name, study in studies.items():
        for cell in study.cells:
            for metric, paper in cell.paper.items():
                if paper.mean is None or paper.claim:
                    continue
                if (ours := cell.summary(metric).mean).value is None:
                    absent[metric] = absent.get(metric, 0) + 1
                else:
                    is_cut_off = metric in study.design.censored and cell.outcomes["timed_out"] > 0
                    points.setdefault(metric, []).append(_Point(name, cell, paper.mean, ours, is_cut_off))
    for metric, found in points.items():
        if len(found) > 2:
            yield _agreement(metric, found, absent.get(metric, 0))


def _agreement(metric: str, points: list[_Point], absent: int) -> Chart:
    figure, (axes,) = panels([""], height_in=2.6)
    values = [value for point in points for value in (point.theirs, point.ours.value or 0.0)]
    ends = [min(values), max(values)]
    axes.plot(ends, ends, color=GREY, linewidth=0.8)
    studies = {
        name: _study_style(index) for index, name in enumerate(dict.fromkeys(each.study for each in points))
    }
    for study, _, theirs, (ours, low, high, _), is_cut_off in points:
        style: dict[str, Any] = studies[study] | ({"markerfacecolor": "white"} if is_cut_off else {})
        if low is not None and high is not None:
            axes.plot([theirs, theirs], [low, high], color=style["color"], linewidth=0.6)
        axes.plot(theirs, ours or 0.0, **style)
    for axis in axes.xaxis, axes.yaxis:
        scale(axis, values)
    name_axes([axes], f"the paper: mean {with_unit(metric)}", f"hubbub: mean {with_unit(metric)}")
    add_legend(figure, [Line2D([], [], **style) for style in studies.values()], list(studies))
    notes = ["Bars are 95% intervals, and the line is where both are equal."]
    if any(point.is_cut_off for point in points):
        notes.append("A hollow point leaves out runs that were cut off.")
    if absent:
        notes.append(f"Not drawn, as no run has finished: {absent:,} of {absent + len(points):,} cells.")
    add_notes(figure, [*notes, _number_points(axes, metric, points)])
    return Chart(
        f"{metric}-agreement", f"Our mean {metric} against the paper's, in {len(points):,} cells.", figure
    )


def _study_style(index: int) -> dict[str, Any]:
    marker = MARKERS[(index + index // len(SERIES)) % len(MARKERS)]
    return {"color": SERIES[index % len(SERIES)], "marker": marker, "markersize": 3.5, "linestyle": ""}


def _number_points(axes: Axes, metric: str, points: list[_Point]) -> str:
    """All if they are few, or else those that disagree the most. Gives the key."""
    heading = "Points"
    if len(points) > _MOST_NUMBERED:
        off = sorted(
            (each for each in points if verdict(each.cell, metric) == "NO"), key=lambda each: -each.ratio
        )
        heading, points = "Furthest off", off[:_MOST_NUMBERED]
    key = []
    for number, point in enumerate(sorted(points, key=lambda each: each.theirs), 1):
        ours = point.ours.value or 0.0
        aside = (4, -6) if ours <= point.theirs else (-8, 2)
        axes.annotate(str(number), (point.theirs, ours), aside, textcoords="offset points", size=SMALL_PT)
        key.append(f"({number}) {point.study}, {point.cell.label}")
    return f"{heading}: {'; '.join(key)}." if key else ""
