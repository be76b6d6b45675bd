"""A study's results as tables and remarks, for a terminal, a notebook or a report."""

from collections.abc import Iterable, Sequence

from hubbub.broker.record.picture import Table
from hubbub.printing import Part, counted
from hubbub.studies.define.design import Paper
from hubbub.studies.results import agreement, prose
from hubbub.studies.results.cells import Cell, Summary
from hubbub.studies.results.formatting import bracketed, figure, interval
from hubbub.studies.results.stored import Results

AGREES = "agrees"
_CLAIM = "paper's claim"
_RADIO = "radio."
_MOST_FATES = 4


def parts(study: Results, brief: bool = False) -> list[Part]:
    """A heading, then a table for each metric, so that none grows wide.

    `brief` is for replications: it keeps to what the paper speaks of and what the study asks to show.
    """
    design, outcomes = study.design, study.outcomes
    papers = [(metric, paper) for cell in study.cells for metric, paper in cell.paper.items()]
    spoken_of = dict.fromkeys(metric for metric, _ in papers)
    with_figures = dict.fromkeys(metric for metric, paper in papers if not paper.claim)
    metrics = list(spoken_of | dict.fromkeys(design.show or ([] if brief and papers else study.metrics)))
    if brief and not design.baseline:
        metrics = [metric for metric in metrics if metric not in with_figures]
    constant = {} if design.show else _constant(study, [each for each in metrics if each not in spoken_of])

    found: list[Part] = [prose.heading(study)]
    if not brief or outcomes["failed"] or (outcomes["timed_out"] and not with_figures):
        found.append(outcome_table(study))
    found += [paper_table(study, metric) for metric in with_figures]
    tabled = [each for each in metrics if each in study.kinds and each not in constant]
    left_out = {each: len(study.cells) - len(_cells_with(study, each)) for each in tabled}
    found += [metric_table(study, each) for each in tabled if left_out[each] < len(study.cells)]
    if not (brief or design.show) and (radio := radio_table(study)):
        found.append(radio)
    notes = []
    if constant:
        notes.append(f"In every run: {', '.join(f'{name} = {text}' for name, text in constant.items())}.")
    if metrics:
        notes.append(prose.legend(study))
    if any(isinstance(part, Table) and AGREES in part.columns for part in found):
        notes.append(agreement.LEGEND)
    notes += prose.remarks(study, left_out)
    return [*found, "\n".join(notes)] if notes else found


def outcome_table(study: Results) -> Table:
    rows = [
        {"cell": cell.label}
        | {outcome.replace("_", " "): f"{count:,}" for outcome, count in cell.outcomes.items()}
        | {"not run": f"{cell.planned - cell.runs or ''}" if cell.planned else "slow"}
        for cell in study.cells
    ]
    return _table("outcomes", rows)


def metric_table(study: Results, metric: str) -> Table:
    is_rate, partial, rows = study.kinds[metric] == "rate", study.is_cut_off(metric), []
    mean = study.average_name(metric)
    where = ",\nwhere both finished" if partial else ""
    for cell in _cells_with(study, metric):
        summary = cell.summary(metric)
        median = bracketed(*_median(cell, metric, summary)) + _fewer_runs(cell, summary)
        row = {
            mean: interval(summary.mean, is_rate),
            "median of all runs\n(Kaplan–Meier)": median if partial else "",
        } | {
            f"minus {_short(name)}{where}": _gap(
                cell, cell.baselines.get(name), metric, summary.mean.n, is_rate
            )
            for name in study.baselines
        }
        rows.append(
            {"cell": cell.label, "runs": _runs_used(summary.mean.n, cell)}
            | (row if cell.runs else dict.fromkeys(row, ""))
            | {_CLAIM: cell.paper.get(metric, Paper()).claim or "", AGREES: agreement.verdict(cell, metric)}
        )
    return _table(metric, rows)


def radio_table(study: Results) -> Table | None:
    """The commonest fates, and what the talk cost. None if nothing was sent."""
    totals = {
        name: sum(float(cell.values(name).sum()) for cell in study.cells)
        for name in study.kinds
        if name.startswith(_RADIO) and name not in study.metrics
    }
    fates = sorted((name for name in totals if study.is_fate(name)), key=totals.__getitem__, reverse=True)
    names = [
        _RADIO + "sent",
        *fates[:_MOST_FATES],
        *(_RADIO + name for name in ("bits", "latency_s", "energy_j")),
    ]
    if not (names := [name for name in names if totals.get(name)]):
        return None

    def mean(cell: Cell, name: str) -> str:
        return figure(float(values.mean()) if len(values := cell.values(name)) else None)

    rows = [
        {"cell": cell.label} | {name.removeprefix(_RADIO): mean(cell, name) for name in names}
        for cell in study.cells
        if cell.runs
    ]
    return _table("radio, means of a run", rows)


def paper_table(study: Results, metric: str) -> Table:
    is_rate, is_time = study.kinds.get(metric) == "rate", metric in study.design.censored
    partial, name, rows = study.is_cut_off(metric), f"our {study.average_name(metric)}", []
    for cell in study.cells:
        paper, summary = cell.paper.get(metric, Paper()), cell.summary(metric)
        mean, cut_off = summary.mean.value, cell.outcomes["timed_out"] if is_time else 0
        median = _median(cell, metric, summary)[0] + _fewer_runs(cell, summary)
        ours = {
            name: interval(summary.mean, is_rate),
            "min": "" if is_rate else figure(summary.min),
            "max": "" if is_rate else figure(summary.max),
            "never\nconverged": f"{cut_off:,}" if is_time else "",
            "median of\nall runs": median if partial else "",
        }
        theirs = {
            f"paper's\n{'rate' if is_rate else 'mean'}": _if_given(paper.mean, is_rate),
            "paper's\nmin": _if_given(paper.min),
            "paper's\nmax": _if_given(paper.max),
            "paper's never\nconverged": _if_given(paper.unconverged),
            "ours /\npaper's": f"{mean / paper.mean:.2f}" if mean is not None and paper.mean else "",
        }
        # A claim's figure is a bound or a round number, which a ratio would take too seriously.
        rows.append(
            {"cell": cell.label, "runs": _runs_used(min(cell.runs, summary.mean.n + cut_off), cell)}
            | (ours if cell.runs else dict.fromkeys(ours, ""))
            | (dict.fromkeys(theirs, "") if paper.claim else theirs)
            | {_CLAIM: paper.claim or "", AGREES: agreement.verdict(cell, metric)}
        )
    return _table(f"{metric}, beside the paper", rows)


def _table(title: str, rows: Sequence[dict[str, str]]) -> Table:
    """Without the columns that are empty."""
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    return Table(title, columns, [[row[column] for column in columns] for row in rows])


def _constant(study: Results, metrics: Iterable[str]) -> dict[str, str]:
    """The metrics that every one of several runs had one value for."""
    runs, found = sum(study.outcomes.values()), {}
    for metric in metrics:
        cells = [values for cell in study.cells if len(values := cell.values(metric))]
        ends = {float(end) for values in cells for end in (values.min(), values.max())}
        if len(ends) == 1 and sum(map(len, cells)) == runs > 1 and study.kinds[metric] == "number":
            found[metric] = figure(ends.pop())
    return found


def _cells_with(study: Results, metric: str) -> list[Cell]:
    return [cell for cell in study.cells if metric in cell.paper or not cell.lacks(metric)]


def _runs_used(used: int, cell: Cell) -> str:
    if not cell.runs:
        return "not run"
    return f"{used:,}" if used == cell.runs else f"{used:,} of {cell.runs:,}"


def _if_given(value: float | None, is_rate: bool = False) -> str:
    return "" if value is None else figure(value, is_rate)


def _median(cell: Cell, metric: str, summary: Summary) -> list[str]:
    """With its interval's ends. What the curve never falls far enough for lies beyond its last time."""
    if not (summary.median and summary.median.n):
        return [figure(None)] * 3
    ends = summary.median[:3]
    return [f">{figure(cell.survival(metric).times[-1])}" if end is None else figure(end) for end in ends]


def _fewer_runs(cell: Cell, summary: Summary) -> str:
    """A run that failed or gave no time is not in the median, either."""
    runs = summary.median.n if summary.median else cell.runs
    return f" ({counted(runs, 'run')})" if runs < cell.runs else ""


def _gap(cell: Cell, baseline: Cell | None, metric: str, runs: int, is_rate: bool) -> str:
    if not baseline or baseline.lacks(metric):
        return ""
    difference = cell.minus(baseline, metric)
    fewer = f" ({counted(difference.n, 'pair')})" if difference.n != runs else ""
    return interval(difference, is_rate, signed=True) + fewer


def _short(name: str) -> str:
    """For a heading. A long value is cut in the middle, which leaves its key."""
    return name if len(name) <= 60 else f"{name[:45]}...{name[-12:]}"
