"""How a study's figures and tables read, as text and as HTML."""

import math
import textwrap
from collections.abc import Iterable
from html import escape

from tabulate import tabulate

from hubbub.broker.record.picture import Table
from hubbub.studies.results.statistics import Estimate

Part = Table | str

_LABEL_WIDTH = 48


def figure(value: float | None, is_rate: bool = False, signed: bool = False) -> str:
    sign = "+" * (signed and value != 0)
    if value is None:
        return "-"
    if is_rate:
        rounds_to_an_end = 0 < abs(value) <= 0.005 or 0.995 <= abs(value) < 1
        return f"{100 * value:{sign}.{2 if rounds_to_an_end else 0}f}%"
    return f"{value:{sign},.0f}" if 1000 <= abs(value) < 1e15 else f"{value:{sign}.4g}"


def interval(estimate: Estimate, is_rate: bool = False, signed: bool = False) -> str:
    """To about two digits of its margin, as further digits are noise."""
    value, low, high, _ = estimate
    if value is None or low is None or high is None:
        return figure(value, is_rate, signed)
    margin = (high - low) / 2
    if not 1e-6 < margin < (0.02 if is_rate else 1e12):
        return bracketed(*(figure(each, is_rate, signed) for each in (value, low, high)))
    decimals = max(0, 1 - 2 * is_rate - math.floor(math.log10(margin)))
    style = f"{'+' * signed}z,.{decimals}{'%' if is_rate else 'f'}"
    return bracketed(*(format(each, style) for each in (value, low, high)))


def bracketed(value: str, low: str, high: str) -> str:
    return f"{value} [{low}, {high}]"


def as_text(parts: Iterable[Part]) -> str:
    return "\n\n".join(part if isinstance(part, str) else _text(part) for part in parts)


def as_html(parts: Iterable[Part]) -> str:
    return "\n".join(
        f'<p style="white-space: pre-wrap">{escape(part)}</p>'
        if isinstance(part, str)
        else f"<h4>{escape(part.title)}</h4>"
        + tabulate(part.rows, part.columns, "html", disable_numparse=True)
        for part in parts
    )


def _text(table: Table) -> str:
    """The header goes in as a row, as tabulate would pad it and make the table a fifth wider."""
    rows = [[textwrap.fill(text, _LABEL_WIDTH, break_on_hyphens=False) for text in row] for row in table.rows]
    rule = ["-" * max(map(len, "\n".join(column).splitlines())) for column in zip(table.columns, *rows)]
    sides = ["left" if column.endswith(("cell", "claim")) else "right" for column in table.columns]
    lines = tabulate([table.columns, rule, *rows], tablefmt="plain", disable_numparse=True, colalign=sides)
    return f"{table.title}\n{lines}"
