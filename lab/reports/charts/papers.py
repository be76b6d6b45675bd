"""Our figures beside a paper's."""

from collections.abc import Iterator, Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from hubbub.reports.charts.measure import average_label
from hubbub.reports.charts.plotting import Chart, fitted, left_out, panels, scale, with_unit
from hubbub.reports.charts.sweeps import MAX_ROWS, rows_of
from hubbub.reports.palette import BLUE, GREY, VERMILION
from hubbub.studies.define.design import Paper
from hubbub.studies.results.study import Study

_OURS: dict[str, Any] = {"color": BLUE, "marker": "o"}
_THEIRS: dict[str, Any] = {"color": VERMILION, "marker": "D", "markerfacecolor": "white"}
_APART = 0.17


def paper_chart(study: Study, metric: str) -> Chart:
    """Papers give means, so this shows means also where runs were cut off, and says how many were."""
    cells, kind = study.cells[:MAX_ROWS], study.metrics.get(metric)
    figure, axes = rows_of(cells)
    values: list[float | None] = []
    remarks = []
    has_ranges = any(cell.paper.get(metric, Paper()).max is not None for cell in cells)
    for row, cell in enumerate(cells):
        summary, paper = cell.summary(metric), cell.paper.get(metric, Paper())
        ends = (summary.min, summary.max) if has_ranges else (None, None)
        _span(axes, row - _APART, *ends, BLUE, 0.8)
        _span(axes, row - _APART, summary.mean.low, summary.mean.high, BLUE, 2.5)
        _span(axes, row + _APART, paper.min, paper.max, VERMILION, 0.8)
        for value, shift, style in (summary.mean.value, -_APART, _OURS), (paper.mean, _APART, _THEIRS):
            if value is not None:
                axes.plot(value, row + shift, **style)
        values += [summary.mean.value, *ends, paper.mean, paper.min, paper.max]
        ours = "" if cell.runs else "not run"
        if kind == "time" and (cut_off := cell.outcomes["timed_out"]):
            ours = f"{cut_off:,} of {cell.runs:,} cut off"
        theirs = fitted(f"paper: {paper.claim}", 24) if paper.claim else ""
        remarks.append(f"{ours}\n{theirs}".strip())
    if any(remarks):
        beside = axes.secondary_yaxis("right")
        beside.set_yticks(range(len(cells)), remarks, size=7.5)
        beside.tick_params(length=0)
        beside.spines[:].set_visible(False)
    scale(axes.xaxis, values, kind == "rate")
    axes.set_xlabel(f"{with_unit(metric)}, {average_label(study, metric)}")
    keys = [Line2D([], [], linestyle="", **style) for style in (_OURS, _THEIRS)]
    figure.legend(keys, ["hubbub", "the paper"], loc="outside upper right", ncols=2)
    caption = f"{metric}, beside the paper. Thick bars are our 95% intervals."
    if has_ranges:
        caption += " Thin lines run from the least to the most."
    return Chart(f"{metric}-beside-paper", caption + left_out(len(cells), len(study.cells)), figure)


def _span(axes: Axes, row: float, low: float | None, high: float | None, colour: str, width: float) -> None:
    if low is not None and high is not None:
        axes.plot([low, high], [row, row], color=colour, linewidth=width, solid_capstyle="butt")


def agreement_charts(studies: Mapping[str, Study]) -> Iterator[Chart]:
    """For each metric that a paper gives several means of, all of them against ours."""
    points: dict[str, list[tuple[float, float, float, float, bool]]] = {}
    for study in studies.values():
        for cell in study.cells:
            for metric, paper in cell.paper.items():
                ours, low, high, _ = cell.summary(metric).mean
                if ours is not None and paper.mean is not None and not paper.claim:
                    is_cut = metric in study.design.censored and cell.outcomes["timed_out"] > 0
                    point = paper.mean, ours, ours if low is None else low, ours if high is None else high
                    points.setdefault(metric, []).append((*point, is_cut))
    for metric, found in points.items():
        if len(found) > 2:
            yield _agreement(metric, found)


def _agreement(metric: str, points: list[tuple[float, float, float, float, bool]]) -> Chart:
    figure, (axes,) = panels([""], 4.6, 4.2)
    values = [value for point in points for value in point[:2]]
    ends = [min(values), max(values)]
    axes.plot(ends, ends, color=GREY, linewidth=1, label="equal")
    for is_cut, label in (False, "a cell"), (True, "a cell without its cut-off runs"):
        if chosen := [point[:4] for point in points if point[4] == is_cut]:
            theirs, ours, low, high = zip(*chosen)
            axes.vlines(theirs, low, high, color=BLUE, linewidth=0.8)
            axes.plot(theirs, ours, "o", color=BLUE, markerfacecolor="white" if is_cut else BLUE, label=label)
    for axis in axes.xaxis, axes.yaxis:
        scale(axis, values)
    axes.set(xlabel=f"the paper: mean {with_unit(metric)}", ylabel=f"hubbub: mean {with_unit(metric)}")
    axes.legend(loc="upper left")
    caption = f"Our mean {metric} against the paper's, in {len(points):,} cells. Bars are 95% intervals."
    return Chart(f"{metric}-agreement", caption, figure)
