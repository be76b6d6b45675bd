"""A metric against the settings that a study varies."""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from types import NoneType

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator
from matplotlib.transforms import ScaledTranslation

from hubbub.reports.charts.measure import Measure
from hubbub.reports.charts.plotting import (
    MAX_PANELS,
    Chart,
    fitted,
    left_out,
    name_axes,
    needs_log,
    panels,
    scale,
    series_style,
    spaced,
    with_unit,
)
from hubbub.reports.palette import SERIES
from hubbub.studies.define.design import VARIANT, shown
from hubbub.studies.results.formatting import figure as as_figure
from hubbub.studies.results.stored import Cell
from hubbub.studies.results.study import Study

MAX_ROWS = 40
_MAX_TICKS = 12


def sweep_charts(study: Study, metric: str) -> Iterator[Chart]:
    measure = Measure(study, metric)
    cells = list(measure.estimates)
    axes = [axis for axis in study.axes if len(grouped(cells, [axis])) > 1]
    numeric = [axis for axis in axes if _is_numeric(cells, axis)]
    # Such as radio.burst=none,5,20.
    nearly_numeric = [axis for axis in axes if _is_numeric(cells, axis, NoneType)]
    if numeric := numeric or nearly_numeric:
        across = max(reversed(numeric), key=lambda axis: len(grouped(cells, [axis])))
        yield _lines(measure, across, [other for other in axes if other != across])
    elif cells:
        yield _dots(measure)
    if len(axes) > 1:
        one, other, *rest = sorted(axes, key=lambda axis: -len(grouped(cells, [axis])))
        up, across = sorted([one, other], key=axes.index)
        yield _heat_map(measure, up, across, rest)


def grouped(cells: Sequence[Cell], axes: Sequence[str]) -> dict[str, list[Cell]]:
    """By their values on these axes, in words."""
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(_value(cell, *axes) if len(axes) == 1 else assignments(cell, axes), []).append(cell)
    return groups


def _is_numeric(cells: Iterable[Cell], axis: str, *also: type) -> bool:
    return all(type(cell.coordinates.get(axis)) in (int, float, *also) for cell in cells)


def _value(cell: Cell, axis: str) -> str:
    return str(cell.variant) if axis == VARIANT else shown(cell.coordinates.get(axis))


def assignments(cell: Cell, axes: Sequence[str]) -> str:
    return " ".join(
        _value(cell, axis) if axis == VARIANT else f"{axis}={_value(cell, axis)}" for axis in axes
    )


def _by_panel(measure: Measure, axes: Sequence[str]) -> dict[str, list[Cell]]:
    groups = spaced(list(grouped(list(measure.estimates), axes).values()), MAX_PANELS)
    return {assignments(cells[0], axes): cells for cells in groups}


def _lines(measure: Measure, across: str, others: Sequence[str]) -> Chart:
    by_panel, drawn = _by_panel(measure, others[1:]), 0
    names = spaced(list(grouped(list(measure.estimates), others[:1])), len(SERIES))
    figure, grid = panels(list(by_panel))
    steps = _steps(list(measure.estimates), across)
    is_to_scale = _is_numeric(measure.estimates, across)
    place_of = {
        cell: cell.coordinates[across] if is_to_scale else steps.index(_value(cell, across))
        for cell in measure.estimates
    }
    places = sorted(set(place_of.values()))
    gaps = np.diff(np.log(places) if needs_log(places) else places)
    # Series stand side by side, or one's bars would hide another's, but never far from their true place.
    apart_in = min(0.035, 0.8 * gaps.min() / gaps.sum() / len(names))
    lines = {}
    for axes, panel in zip(grid, by_panel.values()):
        for name, cells in grouped(panel, others[:1]).items():
            if name in names:
                along = {cell: place_of[cell] for cell in sorted(cells, key=lambda cell: place_of[cell])}
                index, earlier = names.index(name), len(axes.lines)
                lines[name] = measure.draw(axes, along, upright=True, **series_style(index))
                aside_in = (index - (len(names) - 1) / 2) * apart_in
                shift = ScaledTranslation(aside_in, 0, figure.dpi_scale_trans)
                for line in axes.lines[earlier:]:
                    line.set_transform(axes.transData + shift)
                drawn += len(cells)
    scale(grid[0].xaxis, places)
    scale(grid[0].yaxis, measure.span, measure.is_rate)
    if not is_to_scale:
        grid[0].set_xticks(spaced(places, _MAX_TICKS), spaced(steps, _MAX_TICKS))
    elif gaps.min() >= gaps.sum() / _MAX_TICKS:
        grid[0].xaxis.set_major_locator(FixedLocator(places))
        grid[0].xaxis.set_minor_locator(NullLocator())
    name_axes(grid, with_unit(across), measure.label)
    if others:
        title = None if others[0] == VARIANT else with_unit(others[0])
        labels = [fitted(name, 24) for name in lines]
        figure.legend(lines.values(), labels, loc="outside right upper", title=title)
    caption = (
        f"{measure.caption}, against {across}. {measure.legend}{left_out(drawn, len(measure.estimates))}"
    )
    return Chart(f"{measure.metric}-by-{across}", caption, figure)


def rows_of(cells: Sequence[Cell]) -> tuple[Figure, Axes]:
    """Axes with a row for each cell, from the top."""
    labels = [fitted(cell.label) for cell in cells]
    row_in = 0.36 if any("\n" in label for label in labels) else 0.28
    figure, (axes,) = panels([""], height_in=1.1 + row_in * len(cells))
    axes.set_yticks(range(len(cells)), labels)
    axes.set_ylim(len(cells) - 0.4, -0.6)
    axes.grid(False, axis="y")
    return figure, axes


def _dots(measure: Measure) -> Chart:
    cells = list(measure.estimates)[:MAX_ROWS]
    figure, axes = rows_of(cells)
    rows: dict[Cell, float] = {cell: row for row, cell in enumerate(cells)}
    measure.draw(axes, rows, upright=False, linestyle="", **series_style(0))
    scale(axes.xaxis, measure.span, measure.is_rate)
    axes.set_xlabel(measure.label)
    caption = f"{measure.caption}. {measure.legend}{left_out(len(cells), len(measure.estimates))}"
    return Chart(measure.metric, caption, figure)


def _steps(cells: Sequence[Cell], axis: str) -> list[str]:
    """The values on an axis: numbers in their order, and others in the study's."""
    if _is_numeric(cells, axis):
        cells = sorted(cells, key=lambda cell: cell.coordinates[axis])
    return list(grouped(cells, [axis]))


def _heat_map(measure: Measure, up: str, across: str, rest: Sequence[str]) -> Chart:
    by_panel, values = _by_panel(measure, rest), np.array(measure.values, float)
    rows, columns = (_steps(list(measure.estimates), axis) for axis in (up, across))
    low, high = (0, 1) if measure.is_rate else (values.min(), values.max())
    norm = LogNorm(low, high) if needs_log([low, high]) else Normalize(low, high)
    figure, grid = panels(list(by_panel))
    has_room = len(rows) <= 10 and len(columns) <= (7 if len(grid) == 1 else 4)
    for axes, cells in zip(grid, by_panel.values()):
        tiles = np.full((len(rows), len(columns)), np.nan)
        for cell in cells:
            row, column = rows.index(_value(cell, up)), columns.index(_value(cell, across))
            tiles[row, column] = value = measure.estimates[cell].value or 0.0
            if has_room:
                text = (">" if cell in measure.beyond else "") + as_figure(value, measure.is_rate)
                colour = "black" if high > low and norm(value) > 0.55 else "white"
                axes.text(column, row, text, ha="center", va="center", size=8, color=colour)
            elif cell in measure.beyond:
                axes.plot(column, row, "k^", markersize=3)
        mesh = axes.pcolormesh(range(len(columns)), range(len(rows)), tiles, cmap="cividis", norm=norm)
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    for axis, steps, most, width in (grid[0].xaxis, columns, 7, 12), (grid[0].yaxis, rows, _MAX_TICKS, 24):
        ticked = range(0, len(steps), ceil(len(steps) / most))
        axis.set_ticks(ticked, [fitted(steps[place], width) for place in ticked])
    if not _is_numeric(measure.estimates, up):
        grid[0].invert_yaxis()  # names read from the top
    name_axes(grid, with_unit(across), "" if up == VARIANT else with_unit(up))
    bar = figure.colorbar(mesh, ax=grid, label=measure.label)
    bar.outline.set_visible(False)
    scale(bar.ax.yaxis, [], measure.is_rate)
    bar.ax.yaxis.set_minor_locator(NullLocator())
    bar.ax.set_ylim(norm.vmin, norm.vmax)
    caption = f"{measure.caption}, by {up} and {across}."
    if measure.beyond:
        caption += " Marked cells are lower bounds: over half their runs were cut off."
    caption += left_out(sum(map(len, by_panel.values())), len(measure.estimates))
    return Chart(f"{measure.metric}-heat-map", caption, figure)
