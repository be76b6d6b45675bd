"""A study's results as tables and remarks, for a terminal, a notebook or a report."""

import math
import shlex
import textwrap
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from tabulate import tabulate

from hubbub.broker.picture import Table
from hubbub.studies.design import VARIANT, Paper, shown
from hubbub.studies.rows import RUNS_FILE
from hubbub.studies.statistics import Estimate

if TYPE_CHECKING:
    from hubbub.studies.stored import Cell, Study, Summary

Part = Table | str

_NOTHING = "-"
_LABEL_WIDTH = 44
_TEXT_WIDTH = 100


def parts(study: "Study", brief: bool = False) -> list[Part]:
    """A table for each metric, so that it stays narrow. `brief` leaves out what a paper does not speak of."""
    compared = list(dict.fromkeys(metric for cell in study.cells for metric in cell.paper))
    found: list[Part] = [_heading(study)]
    found += [paper_table(study, metric) for metric in compared]
    if not (brief and compared) or study.design.show or study.design.baseline:
        metrics = study.design.show or (compared if brief and compared else list(study.metrics))
        constant = {} if study.design.show else _constant(study, metrics)
        found.append(outcome_table(study))
        found += [
            metric_table(study, each) for each in metrics if each in study.metrics and each not in constant
        ]
        if constant:
            found.append("In every run: " + ", ".join(map(" = ".join, constant.items())) + ".")
        found.append(_legend(study))
    return found + _remarks(study)


def outcome_table(study: "Study") -> Table:
    rows = [
        [cell.label, *(f"{count:,}" for count in cell.outcomes.values()), _not_run(cell)]
        for cell in study.cells
    ]
    return _table("outcomes", ["cell", "finished", "timed out", "failed", "not run"], rows)


def metric_table(study: "Study", metric: str) -> Table:
    kind, cells = study.metrics[metric], [cell for cell in study.cells if cell.runs]
    partial = kind == "time" and any(cell.outcomes["timed_out"] for cell in cells)
    columns = [
        "cell",
        "runs",
        "rate" if kind == "rate" else "mean of\nfinished runs" if partial else "mean",
        "median of all runs\n(Kaplan–Meier)",
        "minus baseline" + ",\nwhere both finished" * partial,
    ]
    rows = []
    for cell in cells:
        summary = cell.summary(metric)
        median = _median(cell, metric, summary) if partial else ""
        mean = interval(summary.mean, kind == "rate")
        rows.append(
            [cell.label, _counted(summary.mean.n, cell), mean, median, _gap(cell, summary, kind == "rate")]
        )
    return _table(metric, columns, rows)


def paper_table(study: "Study", metric: str) -> Table:
    kind = study.metrics.get(metric)
    is_rate, is_time = kind == "rate", metric in study.design.censored
    columns = [
        "cell",
        "runs",
        "our rate" if is_rate else "our mean of\nfinished runs" if is_time else "our mean",
        *("min", "max", "never\nconverged"),
        *("paper's\nrate" if is_rate else "paper's\nmean", "min", "max", "never\nconverged"),
        "ours /\npaper's",
        "paper's claim",
    ]
    rows = []
    for cell in study.cells:
        paper, summary = cell.paper.get(metric, Paper()), cell.summary(metric)
        ours, mean = [f"{cell.runs:,}" if cell.runs else "not run", "", "", "", ""], summary.mean.value
        if cell.runs:
            ours[1] = interval(summary.mean, is_rate)
            ours[2:4] = ("", "") if is_rate else (figure(summary.min), figure(summary.max))
            if is_time:
                ours[4] = f"{cell.outcomes['timed_out']:,}"
            if summary.mean.n < cell.runs - is_time * cell.outcomes["timed_out"]:
                ours[0] = _counted(summary.mean.n, cell)
        theirs = [
            "" if value is None else figure(value, is_rate and place == 0)
            for place, value in enumerate([paper.mean, paper.min, paper.max, paper.unconverged])
        ]
        # A claim's figure is a bound or a round number, which a ratio would take too seriously.
        ratio = f"{mean / paper.mean:.2f}" if mean is not None and paper.mean and not paper.claim else ""
        if paper.claim:
            theirs[0] = ""
        rows.append([cell.label, *ours, *theirs, ratio, paper.claim or ""])
    return _table(f"{metric}, beside the paper", columns, rows)


def figure(value: float | None, is_rate: bool = False, signed: bool = False) -> str:
    sign = "+" * signed
    if value is None:
        return _NOTHING
    if is_rate:
        near_an_end = 0 < abs(value) < 0.01 or 0.99 < abs(value) < 1
        return f"{100 * value:{sign}.{2 if near_an_end else 0}f}%"
    return f"{value:{sign},.0f}" if 1000 <= abs(value) < 1e15 else f"{value:{sign}.4g}"


def interval(estimate: Estimate, is_rate: bool = False, signed: bool = False) -> str:
    """To two digits of its margin, as further digits are noise."""
    value, low, high, _ = estimate
    if value is None or low is None or high is None:
        return figure(value, is_rate, signed)
    texts = [figure(each, is_rate, signed) for each in (value, low, high)]
    if not is_rate and 1e-6 < high - low < 1e12:
        decimals = max(0, 1 - math.floor(math.log10((high - low) / 2)))
        texts = [f"{each:{'+' * signed},.{decimals}f}" for each in (value, low, high)]
    return "{} [{}, {}]".format(*texts)


def as_text(found: Iterable[Part]) -> str:
    return "\n\n".join(part if isinstance(part, str) else _text(part) for part in found)


def as_html(found: Iterable[Part]) -> str:
    return "\n".join(
        f'<p style="white-space: pre-wrap">{escape(part)}</p>'
        if isinstance(part, str)
        else f"<h4>{escape(part.title)}</h4>"
        + tabulate(part.rows, part.columns, "html", disable_numparse=True)
        for part in found
    )


def _text(table: Table) -> str:
    rows = [[textwrap.fill(text, _LABEL_WIDTH, break_on_hyphens=False) for text in row] for row in table.rows]
    sides = ["left" if column in ("cell", "paper's claim") else "right" for column in table.columns]
    lines = tabulate(rows, table.columns, disable_numparse=True, colalign=sides or None)
    return f"{table.title}\n{lines}"


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """Without the columns that are empty."""
    kept = [place for place in range(len(columns)) if any(row[place] for row in rows)]
    return Table(title, [columns[place] for place in kept], [[row[place] for place in kept] for row in rows])


def _heading(study: "Study") -> str:
    runs = max(cell.planned for cell in study.cells)
    seeds = f"seed {study.seed}" if runs == 1 else f"seeds {study.seed} to {study.seed + runs - 1}"
    fixed = [
        textwrap.shorten(f"{key}={shown(value)}", 60, placeholder=f"{key}=...")
        for key, value in study.settings.items()
    ]
    setup = " ".join([study.scenario, *fixed]) + f", {seeds}" * bool(runs)
    setup = textwrap.fill(setup, _TEXT_WIDTH, break_on_hyphens=False, break_long_words=False)
    return setup if study.title == study.scenario else f"{study.title}\n{setup}"


def _legend(study: "Study") -> str:
    baseline = [
        value if key == VARIANT else f"{key}={shown(value)}" for key, value in study.design.baseline.items()
    ]
    name = " ".join(baseline) or study.cells[0].label
    alike = ", with the other settings alike" * (0 < len(baseline) < len(study.axes))
    paired = f" Differences are seed by seed, from {name}{alike}." * (len(study.cells) > 1)
    return f"Brackets hold 95% intervals.{paired}"


def _constant(study: "Study", metrics: Iterable[str]) -> dict[str, str]:
    """The metrics that every one of several runs had one value for."""
    runs, found = sum(study.outcomes.values()), {}
    for metric in metrics:
        cells = [values for cell in study.cells if len(values := cell.values(metric))]
        ends = {float(end) for values in cells for end in (values.min(), values.max())}
        if len(ends) == 1 and sum(map(len, cells)) == runs > 1 and study.metrics[metric] == "number":
            found[metric] = figure(ends.pop())
    return found


def _counted(used: int, cell: "Cell") -> str:
    return f"{used:,}" if used == cell.runs else f"{used:,} of {cell.runs:,}"


def _not_run(cell: "Cell") -> str:
    left = cell.planned - cell.runs
    return f"{left:,}" if left else "" if cell.planned else "slow"


def _median(cell: "Cell", metric: str, summary: "Summary") -> str:
    """Where the curve never falls far enough, all that is known is that the figure lies beyond its end."""
    if not (summary.median and summary.median.n):
        return _NOTHING
    beyond = f">{figure(cell.survival(metric).times[-1])}"
    value, low, high = (beyond if each is None else figure(each) for each in summary.median[:3])
    return value if summary.median.low is None else f"{value} [{low}, {high}]"


def _gap(cell: "Cell", summary: "Summary", is_rate: bool) -> str:
    if not summary.difference:
        return ""
    pairs = summary.difference.n
    fewer = f" ({pairs:,} pair{'s' * (pairs != 1)})" * (pairs != summary.mean.n)
    return interval(summary.difference, is_rate, signed=True) + fewer


def _remarks(study: "Study") -> list[str]:
    found = []
    if left_out := sum(not cell.planned for cell in study.cells):
        found.append(
            f"Not run, as they are slow: {left_out:,} of {len(study.cells):,} cells. --all runs them."
        )
    if unknown := [metric for metric in study.design.show if study.metrics and metric not in study.metrics]:
        found.append(f"No run gave {', '.join(unknown)}. The metrics are {', '.join(study.metrics)}.")
    if study.other_runs:
        found.append(f"{RUNS_FILE} also holds {study.other_runs:,} runs of other cells or seeds.")
    for cell in study.cells:
        if row := cell.first_failure:
            words = [f"{key}={shown(value)}" for key, value in (study.settings | cell.settings).items()]
            command = ["hubbub", "run", study.scenario, *words, "--seed", str(row.seed)]
            failed = f"{study.outcomes['failed']:,} of {sum(study.outcomes.values()):,} runs failed"
            found.append(f"{failed}, and are in no estimate. The first: {row.error}")
            found.append(f"To repeat it: {shlex.join(command)}")
            break
    return ["\n".join(found)] if found else []
