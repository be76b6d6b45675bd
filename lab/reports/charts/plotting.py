"""How every figure looks, and how it is saved."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from hubbub.reports.palette import INK, SERIES

MAX_PANELS = 6
MARKERS = "osD^vPXh"
_LOG_FROM_RATIO = 30
_UNITS = {"s": "s", "min": "min", "m": "m", "mps": "m/s", "rad": "rad", "deg": "°", "db": "dB", "kg": "kg"}
_UNITS |= {"bps": "bit/s", "bits": "bits", "bytes": "bytes"}
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.edgecolor": INK,
    "grid.color": "#e6e9ee",
    "lines.markersize": 4.5,
    "text.parse_math": False,  # a $ in a name stays a $
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "hubbub",
}


class Chart(NamedTuple):
    name: str
    caption: str
    figure: Figure


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this. It sets the user's own matplotlib style aside."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def panels(titles: Sequence[str], width_in: float = 5.6, height_in: float = 3.3) -> tuple[Figure, list[Axes]]:
    """Axes for each title, at most three abreast, on shared scales."""
    columns = 2 if len(titles) == 4 else min(3, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = Figure((width_in + 2.6 * (columns - 1), height_in + 2.4 * (rows - 1)), layout="constrained")
    grid = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for axes, title in zip(grid, titles):
        axes.set_title(fitted(title))
    for place in range(len(titles), len(grid)):
        grid[place].remove()
        grid[place - columns].tick_params(labelbottom=True)
    return figure, grid[: len(titles)]


def name_axes(grid: Sequence[Axes], across: str, up: str) -> None:
    for axes in grid:
        axes.set_xlabel(across)
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel(up)


def series_style(index: int) -> dict[str, Any]:
    return {"color": SERIES[index], "marker": MARKERS[index]}


def fitted(text: str, width: int = 34) -> str:
    """Users' text on at most two lines, without what SVG cannot hold."""
    text = "".join(character if character.isprintable() else " " for character in text[:200])
    return textwrap.fill(text, width, max_lines=2, placeholder=" …", break_on_hyphens=False)


def with_unit(name: str) -> str:
    """A quantity's name ends in its unit: `radio.range_m` becomes `radio.range (m)`."""
    stem, _, suffix = name.rpartition("_")
    return fitted(f"{stem} ({_UNITS[suffix]})" if stem and suffix in _UNITS else name, 44)


def needs_log(values: Iterable[float | None]) -> bool:
    known = [value for value in values if value is not None]
    return bool(known) and min(known) > 0 and max(known) >= _LOG_FROM_RATIO * min(known)


def scale(axis: Axis, values: Sequence[float | None], is_rate: bool = False) -> None:
    """Percentages for a rate, and a log scale for values far apart."""
    name: str = axis.axis_name  # type: ignore[attr-defined]
    if is_rate:
        axis.axes.set(**{f"{name}lim": (-0.04, 1.04)})
        axis.set_major_formatter(PercentFormatter(1))
        return
    if needs_log(values):
        axis.axes.set(**{f"{name}scale": "log"})
        axis.set_major_locator(LogLocator())
        axis.set_minor_formatter(NullFormatter())
    elif name == "x":
        axis.axes.locator_params("x", nbins=4)  # or numbers with thousands would touch
    is_large = any(value and abs(value) >= 50_000 for value in values)
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value, is_large).replace("-", "−")))


def _tick(value: float, abbreviate: bool) -> str:
    for size, letter in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if abbreviate and size <= abs(value) < 1e12:
            return f"{value / size:.6g}{letter}"
    return f"{value + 0.0:,.7g}"


def left_out(drawn: int, cells: int) -> str:
    """For the end of a caption."""
    return f" Shows {drawn:,} of {cells:,} cells." if drawn < cells else ""


def spaced[T](items: Sequence[T], most: int) -> list[T]:
    """At most so many, evenly spread from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(place * (len(items) - 1) / (most - 1))] for place in range(most)]


def saved(figure: Figure) -> dict[str, bytes]:
    """By file suffix. Without dates, the same results give the same files."""
    files = {}
    for suffix, date_key in ("svg", "Date"), ("pdf", "CreationDate"):
        figure.savefig(buffer := io.BytesIO(), format=suffix, metadata={date_key: None})
        figure.set_layout_engine("none")  # once is enough, and it takes most of the time
        files[suffix] = buffer.getvalue()
    return files
