"""How every figure looks, and how it is saved."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from hubbub.printing import printable
from hubbub.reports.palette import INK, SERIES
from hubbub.studies.results.units import UNITS, has_unit

COLUMN_IN = 3.3  # every figure is this wide, so that its lettering is printed as large as it is set
SMALL_PT = 7
MAX_PANELS, PANELS_A_FIGURE = 6, 3
DASHES = "-", "--", "-.", ":"
MARKERS = "osD^vPXh"
_LOG_FROM_RATIO, _FEW_DECADES = 30, 200
_LINE_IN, _LETTER_IN = 0.125, 0.058  # of small lettering
_LETTERS_A_LINE = 56
_STYLE = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "axes.titlesize": 8,
    "xtick.labelsize": SMALL_PT,
    "ytick.labelsize": SMALL_PT,
    "legend.fontsize": SMALL_PT,
    "legend.title_fontsize": SMALL_PT,
    "legend.labelspacing": 0.25,
    "legend.columnspacing": 1.2,
    "legend.borderpad": 0,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.edgecolor": INK,
    "grid.color": "#e6e9ee",
    "lines.markersize": 4,
    "lines.linewidth": 1.2,
    "text.parse_math": False,  # a $ in a name stays a $
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",  # text stays text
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


def panels(titles: Sequence[str], height_in: float = 1.75) -> tuple[Figure, list[Axes]]:
    """Axes for each title, one above the other, on shared scales."""
    titles = [fitted(title, 48) for title in titles]
    lines = sum(len(title.splitlines()) for title in titles)
    figure = Figure((COLUMN_IN, 0.4 + height_in * len(titles) + _LINE_IN * lines), layout="constrained")
    grid = list(figure.subplots(len(titles), sharex=True, sharey=True, squeeze=False).flat)
    for axes, title in zip(grid, titles):
        axes.set_title(title)
    return figure, grid


def name_axes(grid: Sequence[Axes], across: str, up: str) -> None:
    grid[-1].set_xlabel(fitted(across, 42))
    for axes in grid:
        axes.set_ylabel(fitted(up, 26, lines=3))


def add_legend(
    figure: Figure, keys: Sequence[Artist], labels: Sequence[str], title: str | None = None
) -> None:
    """Above the axes. The figure grows to hold it."""
    labels = distinct([fitted(label, _LETTERS_A_LINE - 10, lines=3) for label in labels])
    longest = max(len(line) for label in labels for line in label.splitlines() or [""])
    columns = max(1, min(len(labels), int((COLUMN_IN - 0.1) / (0.45 + _LETTER_IN * longest))))
    heading = title and fitted(title, _LETTERS_A_LINE)
    figure.legend(keys, labels, loc="outside upper left", ncols=columns, title=heading, alignment="left")
    label_lines = sum(len(label.splitlines()) for label in labels)
    lines = ceil(label_lines / columns) + len((heading or "").splitlines())
    figure.set_figheight(figure.get_figheight() + _LINE_IN * lines)


def add_notes(figure: Figure, notes: Iterable[str]) -> None:
    """Below the axes, so that a figure explains its marks and its gaps wherever it is put."""
    if text := fitted(" ".join(filter(None, notes)), _LETTERS_A_LINE, lines=30):
        figure.supxlabel(text, x=0.015, ha="left", size=SMALL_PT)
        figure.set_figheight(figure.get_figheight() + _LINE_IN * len(text.splitlines()))


def distinct(labels: Sequence[str]) -> list[str]:
    """Those that shortening has made alike get a number."""
    counts, seen, unlike = Counter(labels), Counter[str](), []
    for label in labels:
        seen[label] += 1
        unlike.append(f"{label} ({seen[label]})" if counts[label] > 1 else label)
    return unlike


def numbered(name: str, number: int, count: int) -> str:
    """The name of one of several charts, from 1."""
    return f"{name}-{number}" if count > 1 else name


def series_style(index: int) -> dict[str, Any]:
    return {"color": SERIES[index], "marker": MARKERS[index]}


def series_key(index: int) -> Line2D:
    return Line2D([], [], **series_style(index))


def fitted(text: str, width: int, lines: int = 2) -> str:
    """Users' text on so many lines at most, without what SVG cannot hold. No word or number is split."""
    text = printable(text[:2000])
    head = (width - 1) // 2
    words = [
        word if len(word) <= width else f"{word[:head]}…{word[head + 1 - width :]}" for word in text.split()
    ]
    options: dict[str, Any] = {"break_on_hyphens": False, "break_long_words": False, "placeholder": " …"}
    return textwrap.fill(" ".join(words), width, max_lines=lines, **options)


def with_unit(name: str) -> str:
    """A quantity's name ends in its unit: `radio.range_m` becomes `radio.range (m)`."""
    stem, _, suffix = name.rpartition("_")
    return f"{stem} ({UNITS[suffix]})" if has_unit(name) else name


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
        known = [value for value in values if value is not None]
        is_short = max(known) < _FEW_DECADES * min(known)  # or it might have a single label
        axis.set_major_locator(LogLocator(subs=(1, 3) if is_short else (1,), numticks=6))
        axis.set_minor_formatter(NullFormatter())
    elif name == "x" and axis.get_scale() == "linear":
        axis.axes.locator_params("x", nbins=4, steps=[1, 2, 2.5, 5, 10])  # or long numbers would touch
    is_large = any(value and abs(value) >= 50_000 for value in values)
    axis.set_major_formatter(FuncFormatter(lambda value, _: as_tick(value, is_large).replace("-", "−")))


def as_tick(value: float, abbreviate: bool) -> str:
    for size, letter in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if abbreviate and size <= abs(value) < 1e12:
            return f"{value / size:.6g}{letter}"
    return f"{value + 0.0:,.7g}"


def left_out(drawn: int, cells: int) -> str:
    return f"Shows {drawn:,} of {cells:,} cells." if drawn < cells else ""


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
