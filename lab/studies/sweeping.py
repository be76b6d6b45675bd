"""Runs studies into their folders."""

import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hubbub.base.bad_input import BadInput
from hubbub.printing import counted
from hubbub.runs.bar import Bar
from hubbub.runs.folder import plain_name
from hubbub.runs.running import launcher
from hubbub.settings.plan import Scenario
from hubbub.studies.define.definition import prepare
from hubbub.studies.define.prepared import Prepared
from hubbub.studies.execute.dispatch import Work, dispatch
from hubbub.studies.execute.folder import Claim, claimed, default_folder, identity
from hubbub.studies.execute.pools import Pool, choose_pool
from hubbub.studies.execute.runs_writer import RunsWriter
from hubbub.studies.execute.worker import Ending
from hubbub.studies.results.report_files import remove_report
from hubbub.studies.results.rows import Row
from hubbub.studies.results.study import Study

_TRIES = 3


def sweep(
    scenario: Scenario,
    grid: Mapping[str, Any] | None = None,
    *,
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    runs: int | None = None,
    seed: int | None = None,
    baseline: str | None = None,
    out: str | PathLike[str] | None = None,
    slow: bool = False,
    shard: str | tuple[int, int] | None = None,
    jobs: int | None = None,
    transport: str = "inline",
    executor: Executor | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Study:
    """Run every cell of a grid or of named variants `runs` times, or as many as its folder still lacks.

    `scenario` is a name, a `World` class or a study file; other keywords are fixed settings. Raises
    `BadInput` before any run starts. A run that fails is a row with the outcome "failed".
    """
    if not isinstance(grid, Mapping | None):
        raise BadInput(f'grid is {grid!r:.60}, but must be a dict, as in {{"radio.loss": [0, 0.1]}}.')
    pool = choose_pool(jobs, executor, scheduler)
    options = {"variants": variants, "runs": runs, "seed": seed, "baseline": baseline, "shard": shard}
    prepared = partial(prepare, scenario, settings, grid or {}, slow, **options)
    return run_study(prepared, Path(out) if out else None, transport, pool)


def run_study(
    prepared: Callable[[], Prepared], out: Path | None, transport: str, pool: AbstractContextManager[Pool]
) -> Study:
    return run_studies(lambda: {"": prepared()}, out, None, transport, pool)[0]


def run_studies(
    prepared: Callable[[], Mapping[str, Prepared]],
    out: Path | None,
    name: str | None,
    transport: str,
    pool: AbstractContextManager[Pool],
) -> list[Study]:
    """Run each study in its sub-folder of `out`, or of results/`name`, all from one queue.

    If a file that the runs read changes meanwhile, they start again in a new folder.
    """
    studies = prepared()
    for robots in {plan.settings.robots for study in studies.values() for plan in study.plans}:
        launcher(transport, robots)
    with pool as workers:
        tries_left = _TRIES
        while True:
            tries_left -= 1
            shard = next(iter(studies.values())).design.shard
            part = "-shard-{}-of-{}".format(*shard) if shard else ""
            folder = out or default_folder((name or _name(studies[""])) + part, studies, workers.hashes)
            try:
                by_folder = {folder / inside: study for inside, study in studies.items()}
                with claimed(by_folder, workers.hashes) as claims:
                    return _fill(folder, claims, transport, workers)
            except _InputChanged as what:
                cause = f"{what} has changed, or differs between workers, and {folder} holds runs from before"
            if out or not tries_left:
                raise BadInput(f"{cause}. Results never mix: restore it, or choose another folder.")
            print(f"{cause}. Starting again.", file=sys.stderr)
            studies = prepared()


class _InputChanged(Exception):
    pass


def _name(study: Prepared) -> str:
    return f"{plain_name(study.name)}-{identity(study.design)}"


def _fill(out: Path, claims: Sequence[Claim], transport: str, pool: Pool) -> list[Study]:
    writers = [RunsWriter(claim.folder, claim.whole) for claim in claims]
    work, total, left, failed = [], 0, 0, 0

    def record(claim: Claim, writer: RunsWriter, cell: int, seed: int, ending: Ending) -> None:
        nonlocal failed
        if changed := ending.changed or (ending.inputs and claim.changed(ending.inputs)):
            raise _InputChanged(changed)
        claim.note_figures(seed, cell, ending.metrics, ending.figures, ending.fates)
        figures = ending.fates | ending.figures | ending.metrics
        given = {name: value for name, value in figures.items() if value is not None}
        row = Row(cell, seed, ending.outcome, given, ending.error, ending.digest, ending.remarks)
        writer.add(row, figures, ending.curves)
        if ending.outcome == "failed":
            failed += 1
            bar.set_postfix_str(f"{failed:,} failed", refresh=False)
        bar.update()

    for claim, writer in zip(claims, writers):
        for cell, task in zip(claim.asked.cells, claim.study.tasks):
            number = writer.cell_number(claim.asked.settings | cell.coordinates)
            seeds, task = writer.seeds_left(number, cell.runs), replace(task, transport=transport)
            work.append(Work(task, seeds, partial(record, claim, writer, number)))
            total += writer.runs_owed(number, cell.runs)
            left += writer.runs_left(number, cell.runs)
    if left:
        for folder in {out, *(claim.folder for claim in claims)}:
            remove_report(folder)
    done = f", {total - left:,} of them done already" if left < total else ""
    print(f"{out}: {counted(total, 'run')}{done}", file=sys.stderr)
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    with Bar(
        total=total, initial=total - left, unit="run", smoothing=0, leave=False, disable=not watched
    ) as bar:
        try:
            dispatch(work, pool)
        except KeyboardInterrupt:
            bar.close()
            print(f"What finished is in {out}. The same command finishes the rest.", file=sys.stderr)
            raise
    for writer in writers:
        writer.tidy()
    return [Study(claim.folder, claim.whole, claim.asked) for claim in claims]
