"""How a study's cells are grouped and named in charts, and what a chart says of those that it lacks."""

from collections.abc import Container, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hubbub.printing import counted, some_of
from hubbub.reports.charts.plotting import MAX_PANELS, SMALL_PT, distinct, fitted, panels, spaced
from hubbub.reports.palette import SERIES
from hubbub.studies.define.design import VARIANT, in_words, shown
from hubbub.studies.results.cells import Cell
from hubbub.studies.results.study import Study

MAX_ROWS = 40
ROWS_A_FIGURE = 20
_MOST_NAMED = 3


def grouped(cells: Sequence[Cell], axes: Sequence[str]) -> dict[str, list[Cell]]:
    """By their values on these axes, in words."""
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        name = value_on(cell, axes[0]) if len(axes) == 1 else in_words(cell.coordinates, axes)
        groups.setdefault(name, []).append(cell)
    return groups


def value_on(cell: Cell, axis: str) -> str:
    return str(cell.variant) if axis == VARIANT else shown(cell.coordinates.get(axis))


class Batch(NamedTuple):
    """Cells that share one chart, each as a line."""

    cells: Sequence[Cell]
    title: str  # what they have in common
    labels: list[str]  # and the rest


def batches(study: Study, cells: Sequence[Cell]) -> list[Batch]:
    """One, or for many cells one for each value of the settings that come first."""
    groups = grouped(cells, study.axes[:-1] if len(cells) > len(SERIES) else [])
    found = []
    for batch in spaced(
        [each for group in groups.values() for each in batched(group, len(SERIES))], MAX_PANELS
    ):
        shared = [axis for axis in study.axes if len(grouped(batch, [axis])) == 1]
        varied = [axis for axis in study.axes if axis not in shared]
        labels = [in_words(cell.coordinates, varied) or "all runs" for cell in batch]
        found.append(Batch(batch, in_words(batch[0].coordinates, shared), labels))
    return found


def gaps(study: Study, with_values: Container[Cell]) -> Iterator[str]:
    """Sentences on the cells that have nothing to draw, and on failed runs."""
    absent: dict[str, list[str]] = {}
    for cell in study.cells:
        if cell not in with_values:
            absent.setdefault(why_absent(cell), []).append(fitted(cell.label, 60, lines=1))
    for why, labels in absent.items():
        yield f"{_REASONS[why]}, so not drawn: {some_of(labels, len(labels), _MOST_NAMED)}."
    if failed := sum(cell.outcomes["failed"] for cell in study.cells if cell in with_values):
        yield f"Leaves out {counted(failed, 'failed run')}."


_REASONS = {"not run": "Not run", "failed": "All runs failed", "no value": "No run gave it"}


def why_absent(cell: Cell) -> str:
    return "not run" if not cell.runs else "failed" if cell.outcomes["failed"] == cell.runs else "no value"


def rows_of(labels: Sequence[str]) -> tuple[Figure, Axes]:
    """Axes with a row for each label, from the top. It stands above its row, where there is room for it."""
    labels = distinct([fitted(label, 54) for label in labels])
    lines = max(len(label.splitlines()) for label in labels)
    figure, (axes,) = panels([""], height_in=0.1 + (0.2 + 0.12 * lines) * len(labels))
    for row, label in enumerate(labels):
        place = axes.get_yaxis_transform()
        axes.annotate(
            label, (0, row), (0, 6), xycoords=place, textcoords="offset points", size=SMALL_PT, va="bottom"
        )
    axes.set_ylim(len(labels) - 0.65, -0.8)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    return figure, axes
