"""How many runs had reached their goal by each time."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from hubbub.reports.charts.cells import batches, gaps
from hubbub.reports.charts.plotting import (
    DASHES,
    Chart,
    add_legend,
    add_notes,
    left_out,
    name_axes,
    numbered,
    panels,
    scale,
    spaced,
    with_unit,
)
from hubbub.reports.palette import SERIES
from hubbub.studies.results.cells import Cell
from hubbub.studies.results.study import Study

_MAX_STEPS = 300


def convergence_charts(study: Study, metric: str) -> Iterator[Chart]:
    curves = {cell: curve for cell in study.cells if (curve := cell.survival(metric)).n}
    ends = [float(time) for curve in curves.values() for time in curve.times[[0, -1]]]
    for number, batch in enumerate(drawn := batches(study, list(curves)), 1):
        figure, (axes,) = panels([batch.title])
        lines = [_curve(axes, cell, metric, index, min(ends)) for index, cell in enumerate(batch.cells)]
        axes.update_datalim([(min(ends), 0), (max(ends), 0)])  # so that all the charts have one scale
        scale(axes.xaxis, ends)
        scale(axes.yaxis, [], is_rate=True)
        name_axes([axes], with_unit(metric), "runs that have finished")
        add_legend(
            figure, lines, [label + _cut_off(cell, metric) for cell, label in zip(batch.cells, batch.labels)]
        )
        is_cut = any(cell.outcomes["timed_out"] for cell in batch.cells)
        notes = [
            "Kaplan–Meier curves, with 95% bands.",
            "A × marks where runs were cut off." if is_cut else "",
        ]
        add_notes(figure, [*notes, *gaps(study, curves), left_out(len(batch.cells), len(curves))])
        yield Chart(
            numbered(f"{metric}-convergence", number, len(drawn)), f"Runs finished, against {metric}.", figure
        )


def _cut_off(cell: Cell, metric: str) -> str:
    """Runs that failed or gave no time are not on the curve, and so not in its count."""
    runs = cell.survival(metric).n
    cut_off = runs - len(cell.values(metric))
    return f" ({cut_off:,} of {runs:,} cut off)" if cut_off else " (one run)" if runs == 1 else ""


def _curve(axes: Axes, cell: Cell, metric: str, index: int, earliest: float) -> Line2D:
    curve, colour = cell.survival(metric), SERIES[index]
    steps = spaced(range(len(curve.times)), _MAX_STEPS)
    times, done = curve.times[steps], 1 - curve.share[steps]
    band = 1 - curve.high[steps], 1 - curve.low[steps]
    axes.fill_between(times, *band, step="post", color=colour, alpha=0.11, lw=0)
    is_cut = ~np.isin(curve.times, cell.values(metric))
    is_cut[-1] |= curve.share[-1] > 0
    cuts = spaced(np.flatnonzero(is_cut).tolist(), _MAX_STEPS)
    axes.plot(curve.times[cuts], 1 - curve.share[cuts], "x", color=colour, markersize=5, markeredgewidth=1.2)
    dashes = DASHES[index % len(DASHES)]
    start = earliest if curve.share[0] == 1 else times[0]
    return axes.step([start, *times], [0, *done], where="post", color=colour, linestyle=dashes)[0]
