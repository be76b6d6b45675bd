"""How a study's figures are rounded, and its tables of them laid out."""

import math
import textwrap
from collections.abc import Sequence

from hubbub.printing import tabulated
from hubbub.studies.results.statistics import Estimate

_LABEL_WIDTH = 48


def figure(value: float | None, is_rate: bool = False, signed: bool = False) -> str:
    sign = "+" if signed and value != 0 else ""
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
    scale, kind = (100, "%") if is_rate else (1, "f")
    decimals = max(0, 1 - math.floor(math.log10(scale * margin)))
    style = f"{'+' if signed else ''}z,.{decimals}{kind}"
    return bracketed(*(format(each, style) for each in (value, low, high)))


def bracketed(value: str, low: str, high: str) -> str:
    return f"{value} [{low}, {high}]"


def narrow(rows: Sequence[Sequence[str]], columns: Sequence[str]) -> str:
    """The header goes in as a row, as tabulate would pad it and make the table a fifth wider."""
    rows = [[textwrap.fill(text, _LABEL_WIDTH, break_on_hyphens=False) for text in row] for row in rows]
    rule = ["-" * max(map(len, "\n".join(column).splitlines())) for column in zip(columns, *rows)]
    sides = ["left" if column.endswith(("cell", "claim")) else "right" for column in columns]
    return tabulated([columns, rule, *rows], colalign=sides)
