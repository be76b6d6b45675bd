"""How many runs had reached their goal by each time."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from hubbub.reports.charts.plotting import (
    MAX_PANELS,
    Chart,
    fitted,
    name_axes,
    panels,
    scale,
    spaced,
    with_unit,
)
from hubbub.reports.charts.sweeps import assignments, grouped
from hubbub.reports.palette import SERIES
from hubbub.studies.results.stored import Cell
from hubbub.studies.results.study import Study

_MAX_STEPS = 300
_DASHES = ("-", "--", "-.", ":")


def convergence_charts(study: Study, metric: str) -> Iterator[Chart]:
    """One chart, or for many cells one for each value of the settings that come first."""
    cells = [cell for cell in study.cells if cell.survival(metric).n]
    ends = [float(time) for cell in cells for time in cell.survival(metric).times[[0, -1]]]
    groups = grouped(cells, study.axes[:-1] if len(cells) > len(SERIES) else [])
    batches = [
        group[start : start + len(SERIES)]
        for group in groups.values()
        for start in range(0, len(group), len(SERIES))
    ]
    for number, batch in enumerate(drawn := spaced(batches, MAX_PANELS), 1):
        # What all its cells have in common goes above a chart, and the rest in its legend.
        shared = [axis for axis in study.axes if len(grouped(batch, [axis])) == 1]
        varied = [axis for axis in study.axes if axis not in shared]
        figure, (axes,) = panels([assignments(batch[0], shared)])
        lines = [_curve(axes, cell, metric, index, min(ends)) for index, cell in enumerate(batch)]
        axes.update_datalim([(min(ends), 0), (max(ends), 0)])  # so that all the charts have one scale
        scale(axes.xaxis, ends)
        scale(axes.yaxis, [], is_rate=True)
        name_axes([axes], with_unit(metric), "runs that have finished")
        figure.legend(lines, [_label(cell, metric, varied) for cell in batch], loc="outside right upper")
        caption = f"Runs finished, against {metric}: Kaplan–Meier curves with 95% bands."
        if any(cell.outcomes["timed_out"] for cell in batch):
            caption += " A × marks where runs were cut off."
        if len(drawn) < len(batches):
            caption += f" These charts show {sum(map(len, drawn)):,} of {len(cells):,} cells."
        suffix = f"-{number}" if len(drawn) > 1 else ""
        yield Chart(f"{metric}-convergence{suffix}", caption, figure)


def _label(cell: Cell, metric: str, axes: list[str]) -> str:
    """Runs that failed or gave no time are not on the curve, and so not in its count."""
    name, runs = fitted(assignments(cell, axes) or "all runs", 24), cell.survival(metric).n
    cut_off = runs - len(cell.values(metric))
    return f"{name}\n({cut_off:,} of {runs:,} cut off)" if cut_off else name


def _curve(axes: Axes, cell: Cell, metric: str, index: int, earliest: float) -> Line2D:
    curve, colour = cell.survival(metric), SERIES[index]
    steps = spaced(range(len(curve.times)), _MAX_STEPS)
    times, done = curve.times[steps], 1 - curve.share[steps]
    band = 1 - curve.high[steps], 1 - curve.low[steps]
    axes.fill_between(times, *band, step="post", color=colour, alpha=0.11, lw=0)
    is_cut = ~np.isin(curve.times, cell.values(metric))
    is_cut[-1] |= curve.share[-1] > 0
    cuts = spaced(np.flatnonzero(is_cut).tolist(), _MAX_STEPS)
    axes.plot(curve.times[cuts], 1 - curve.share[cuts], "x", color=colour, markersize=6, markeredgewidth=1.5)
    dashes = _DASHES[index % len(_DASHES)]
    start = earliest if curve.share[0] == 1 else times[0]
    return axes.step([start, *times], [0, *done], where="post", color=colour, linestyle=dashes)[0]
