"""The words around a study's tables."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping

from hubbub.studies.define.design import shown
from hubbub.studies.define.extension import part_name
from hubbub.studies.results.rows import RUNS_FILE
from hubbub.studies.results.stored import Results

_TEXT_WIDTH = 100
_MOST_TWINS = 3


def heading(study: Results) -> str:
    runs = max(cell.planned for cell in study.cells)
    seeds = f"seed {study.seed}" if runs == 1 else f"seeds {study.seed} to {study.seed + runs - 1}"
    fixed = [
        textwrap.shorten(f"{key}={shown(value)}", 60, placeholder=f"{key}=...")
        for key, value in study.settings.items()
    ]
    setup = " ".join([study.scenario, *fixed])
    if runs:
        setup += f", {seeds}"
    setup = textwrap.fill(setup, _TEXT_WIDTH, break_on_hyphens=False, break_long_words=False)
    return setup if study.title == study.scenario else f"{study.title}\n{setup}"


def legend(study: Results) -> str:
    alike = ", between cells that are otherwise alike" if len(study.axes) > 1 else ""
    paired = f" Differences are seed by seed{alike}." if study.baselines else ""
    return f"Brackets hold 95% intervals.{paired}"


def remarks(study: Results, left_out: Mapping[str, int]) -> list[str]:
    """`left_out` is how many cells each metric's table leaves out."""
    of_runs = study.remark_tally.lines([cell.label for cell in study.cells if cell.runs])
    return [*_gaps(study, left_out), *_twins(study), *of_runs, *_first_failure(study)]


def _gaps(study: Results, left_out: Mapping[str, int]) -> Iterator[str]:
    if lacking := [f"{count:,} for {metric}" for metric, count in left_out.items() if count]:
        yield f"Cells left out, as none of their runs gave the metric: {', '.join(lacking)}."
    if slow := sum(not cell.planned for cell in study.cells):
        yield f"Not run, as they are slow: {slow:,} of {len(study.cells):,} cells. --all runs them."
    if unknown := [metric for metric in study.design.show if study.metrics and metric not in study.kinds]:
        yield f"No run gave {', '.join(unknown)}. The metrics are {', '.join(study.metrics)}."
    if study.design.shard:
        yield f"This is {part_name(study.design)}, with some of the runs. `hubbub merge` joins shards."
    if study.other_runs:
        yield f"{RUNS_FILE} also holds {study.other_runs:,} runs of other cells or seeds."


def _twins(study: Results) -> Iterator[str]:
    """Equal figures could be taken for a finding, when a setting is simply not in play."""
    alike = defaultdict(list)
    for cell in study.cells:
        if cell.runs and not cell.first_failure:
            alike[cell.checksum].append(cell.label)
    if twins := [f"{labels[0]} and {label}" for labels in alike.values() for label in labels[1:]]:
        more = f"; and {len(twins) - _MOST_TWINS:,} more" if len(twins) > _MOST_TWINS else ""
        named = "; ".join(twins[:_MOST_TWINS])
        yield f"What tells these cells apart had no effect on any run, digest included: {named}{more}."


def _first_failure(study: Results) -> Iterator[str]:
    for cell in study.cells:
        if row := cell.first_failure:
            failed = f"{study.outcomes['failed']:,} of {sum(study.outcomes.values()):,} runs failed"
            yield f"{failed}, and are in no estimate. The first: {row.error}"
            yield f"To repeat it: {cell.command(row.seed)}"
            return
