"""A metric against the settings that a study varies."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from math import ceil
from operator import itemgetter
from types import NoneType

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import NullLocator
from matplotlib.transforms import ScaledTranslation

from hubbub.reports.charts.cells import (
    MAX_ROWS,
    ROWS_A_FIGURE,
    gaps,
    grouped,
    rows_of,
    value_on,
    why_absent,
)
from hubbub.reports.charts.measure import Measure
from hubbub.reports.charts.plotting import (
    MAX_PANELS,
    PANELS_A_FIGURE,
    SMALL_PT,
    Chart,
    add_legend,
    add_notes,
    as_tick,
    distinct,
    fitted,
    left_out,
    name_axes,
    needs_log,
    numbered,
    panels,
    scale,
    series_key,
    series_style,
    spaced,
    with_unit,
)
from hubbub.reports.palette import SERIES
from hubbub.studies.define.design import VARIANT, in_words
from hubbub.studies.results.cells import Cell
from hubbub.studies.results.formatting import figure as as_figure
from hubbub.studies.results.study import Study

_MAX_TICKS = 7
_LETTERS_ACROSS = 40  # that fit along an axis

Panels = Sequence[tuple[str, list[Cell]]]  # each with its title


def sweep_charts(study: Study, metric: str) -> Iterator[Chart]:
    if not (measure := Measure(study, metric)).estimates:
        return
    cells = study.cells
    axes = [axis for axis in study.axes if len(grouped(cells, [axis])) > 1]
    numeric = [axis for axis in axes if _is_numeric(cells, axis)]
    # Such as radio.burst=none,5,20.
    nearly_numeric = [axis for axis in axes if _is_numeric(cells, axis, NoneType)]
    if numeric := numeric or nearly_numeric:
        across = max(reversed(numeric), key=lambda axis: len(grouped(cells, [axis])))
        others = [other for other in axes if other != across]
        figures = _by_figure(measure, others[1:])
        for number, panelled in enumerate(figures, 1):
            name = numbered(f"{metric}-by-{across}", number, len(figures))
            yield _lines(measure, name, across, others[:1], panelled)
    else:
        parts = list(batched(cells[:MAX_ROWS], ROWS_A_FIGURE))
        for number, part in enumerate(parts, 1):
            yield _dots(measure, numbered(metric, number, len(parts)), part)
    if len(axes) > 1:
        one, other, *rest = sorted(axes, key=lambda axis: -len(grouped(cells, [axis])))
        (up, across), figures = sorted([one, other], key=axes.index), _by_figure(measure, rest)
        for number, panelled in enumerate(figures, 1):
            yield _heat_map(
                measure, numbered(f"{metric}-heat-map", number, len(figures)), up, across, panelled
            )


def _is_numeric(cells: Iterable[Cell], axis: str, *also: type) -> bool:
    return all(type(cell.coordinates.get(axis)) in (int, float, *also) for cell in cells)


def _by_figure(measure: Measure, axes: Sequence[str]) -> list[Panels]:
    groups = [
        cells for cells in grouped(measure.study.cells, axes).values() if measure.estimates.keys() & cells
    ]
    titled = [(in_words(cells[0].coordinates, axes), cells) for cells in spaced(groups, MAX_PANELS)]
    return list(batched(titled, PANELS_A_FIGURE))


def _steps(cells: Sequence[Cell], axis: str) -> list[str]:
    """The values on an axis: numbers in their order, and others in the study's."""
    if _is_numeric(cells, axis):
        cells = sorted(cells, key=lambda cell: cell.coordinates[axis])
    return list(grouped(cells, [axis]))


def _places(cells: Sequence[Cell], axis: str) -> dict[str, float]:
    """Of each value along an axis. A 0 among values that are far apart stands a decade below the least."""
    steps = _steps(cells, axis)
    if not _is_numeric(cells, axis):
        return {step: place for place, step in enumerate(steps)}
    first, *others = places = list(map(float, steps))
    return dict(zip(steps, [others[0] / 10, *others] if first == 0 and needs_log(others) else places))


def _lines(measure: Measure, name: str, across: str, by_line: Sequence[str], panelled: Panels) -> Chart:
    everything = measure.study.cells
    names = spaced(list(grouped(list(measure.estimates), by_line)), len(SERIES))
    place_of, is_to_scale = _places(everything, across), _is_numeric(everything, across)
    places = list(place_of.values())
    is_log = is_to_scale and needs_log(places)
    spans = np.diff(np.log(places) if is_log else places)
    # Series stand side by side, or one's bars would hide another's, but never far from their true place.
    apart_in = min(0.03, 0.8 * spans.min() / spans.sum() / len(names))
    figure, grid = panels([title for title, _ in panelled])
    lines, drawn = {}, list[Cell]()
    for axes, (_, panel) in zip(grid, panelled):
        for label, cells in grouped(panel, by_line).items():
            if label in names:
                along = {cell: place_of[value_on(cell, across)] for cell in cells}
                along = dict(sorted(along.items(), key=itemgetter(1)))
                index, earlier = names.index(label), len(axes.lines)
                lines[label] = measure.draw(axes, along, upright=True, **series_style(index))
                shift = ScaledTranslation(
                    (index - (len(names) - 1) / 2) * apart_in, 0, figure.dpi_scale_trans
                )
                for line in axes.lines[earlier:]:
                    line.set_transform(axes.transData + shift)
                drawn += cells
    scale(grid[0].xaxis, places if is_to_scale else [])
    grid[0].update_datalim([(place, 0) for place in places], updatey=False)
    scale(grid[0].yaxis, measure.span, measure.is_rate)
    is_zero_moved = is_to_scale and bool(place_of.get("0"))
    if is_zero_moved or not is_to_scale or spans.min() >= spans.sum() / (_MAX_TICKS + 3):
        _tick_steps(grid[0], place_of)
    name_axes(grid, with_unit(across), measure.label)
    if by_line:
        labels = [label for label in names if label in lines]
        title = None if by_line[0] == VARIANT else with_unit(by_line[0])
        add_legend(figure, [series_key(names.index(label)) for label in labels], labels, title)
    shown = left_out(len(measure.estimates.keys() & drawn), len(measure.estimates))
    add_notes(figure, [*measure.notes(drawn), "0 is not to scale." if is_zero_moved else "", shown])
    return Chart(name, f"{measure.caption}, against {across}.", figure)


def _tick_steps(axes: Axes, place_of: dict[str, float]) -> None:
    """At the study's own values, or as many of them as fit."""
    labels = [fitted(step, 12, lines=1) for step in place_of]
    every = ceil(len(labels) * (max(map(len, labels)) + 1) / _LETTERS_ACROSS)
    axes.set_xticks(list(place_of.values())[::every], labels[::every])
    axes.xaxis.set_minor_locator(NullLocator())


def _dots(measure: Measure, name: str, cells: Sequence[Cell]) -> Chart:
    labels = [
        cell.label if cell in measure.estimates else f"{cell.label} ({why_absent(cell)})" for cell in cells
    ]
    figure, axes = rows_of(labels)
    rows: dict[Cell, float] = {cell: row for row, cell in enumerate(cells)}
    measure.draw(axes, rows, upright=False, linestyle="", **series_style(0))
    scale(axes.xaxis, measure.span, measure.is_rate)
    name_axes([axes], measure.label, "")
    add_notes(figure, [*measure.notes(cells), left_out(len(cells), len(measure.study.cells))])
    return Chart(name, f"{measure.caption}.", figure)


def _colour_scale(measure: Measure) -> Normalize:
    """From 0, so that figures which hardly differ hardly differ in colour."""
    values = np.array(measure.values, float)
    if measure.is_rate or (measure.are_shares and values.max() > 0.5):
        return Normalize(0, 1)
    if needs_log(measure.span):
        return LogNorm(values.min(), values.max())
    return Normalize(min(0, values.min()), max(0, values.max()) if values.any() else 1)


def _heat_map(measure: Measure, name: str, up: str, across: str, panelled: Panels) -> Chart:
    everything, norm = measure.study.cells, _colour_scale(measure)
    rows, columns = (_steps(everything, axis) for axis in (up, across))
    figure, grid = panels(
        [title for title, _ in panelled], height_in=min(max(0.3 * len(rows), 0.9), 2.4) + 0.2
    )
    has_room, drawn = len(rows) <= 10 and len(columns) <= 5, [cell for _, cells in panelled for cell in cells]
    for axes, (_, cells) in zip(grid, panelled):
        tiles = np.full((len(rows), len(columns)), np.nan)
        for cell in cells:
            row, column = rows.index(value_on(cell, up)), columns.index(value_on(cell, across))
            mark, text, colour = "", why_absent(cell).replace(" ", "\n"), "black"
            if cell in measure.estimates:
                tiles[row, column] = value = measure.estimates[cell].value or 0.0
                mark = ">" if cell in measure.beyond else "×" if measure.is_single(cell) else ""
                text = mark + _in_brief(value, measure.is_rate)
                colour = "black" if norm(value) > 0.55 else "white"
            if text := text if has_room else mark:
                axes.text(column, row, text, ha="center", va="center", size=SMALL_PT, color=colour)
        mesh = axes.pcolormesh(range(len(columns)), range(len(rows)), tiles, cmap="cividis", norm=norm)
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    for axis, steps, most, width in (grid[0].xaxis, columns, 5, 8), (grid[0].yaxis, rows, 10, 14):
        ticked = range(0, len(steps), ceil(len(steps) / most))
        axis.set_ticks(ticked, distinct([fitted(steps[place], width) for place in ticked]))
    if not _is_numeric(everything, up):
        grid[0].invert_yaxis()  # names read from the top
    name_axes(grid, with_unit(across), "" if up == VARIANT else with_unit(up))
    bar = figure.colorbar(mesh, ax=grid, location="top", aspect=30, label=fitted(measure.label, 40))
    figure.set_figheight(figure.get_figheight() + 0.45)
    bar.outline.set_visible(False)
    scale(bar.ax.xaxis, [], measure.is_rate)
    bar.ax.xaxis.set_minor_locator(NullLocator())
    bar.ax.set_xlim(norm.vmin, norm.vmax)
    notes = []
    if measure.beyond.intersection(drawn):
        notes.append("A > is a lower bound, as over half the runs were cut off.")
    if any(measure.is_single(each) and each not in measure.beyond for each in drawn):
        notes.append("A × is one run.")
    notes += gaps(measure.study, measure.estimates)
    notes.append(left_out(len(measure.estimates.keys() & drawn), len(measure.estimates)))
    add_notes(figure, notes)
    return Chart(name, f"{measure.caption}, by {up} and {across}.", figure)


def _in_brief(value: float, is_rate: bool) -> str:
    """To fit a tile."""
    if is_rate:
        return as_figure(value, is_rate)
    return as_tick(float(f"{value:.3g}"), abbreviate=abs(value) >= 10_000)
