"""Runs studies into their folders."""

import re
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from hubbub.broker.plugins import pack_code
from hubbub.plan import Scenario
from hubbub.running import launcher
from hubbub.studies.definition import Prepared, prepare
from hubbub.studies.dispatch import Work, dispatch
from hubbub.studies.folder import claimed, default_folder, identity
from hubbub.studies.ledger import Ledger
from hubbub.studies.pools import Pool, choose_pool
from hubbub.studies.rows import Row
from hubbub.studies.stored import Study
from hubbub.studies.worker import Ending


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
    pool = choose_pool(jobs, executor, scheduler)
    study = prepare(
        scenario, settings, grid or {}, slow, variants=variants, runs=runs, seed=seed, baseline=baseline
    )
    return run_study(study, Path(out) if out else None, transport, pool)


def run_study(study: Prepared, out: Path | None, transport: str, pool: AbstractContextManager[Pool]) -> Study:
    name = re.sub(r"[^\w.-]+", "-", study.name.removesuffix(".py"))[:60]
    folder = out or default_folder(f"{name}-{identity(study.design)}", {"": study.design})
    return run_studies(folder, {"": study}, transport, pool)[0]


def run_studies(
    out: Path, studies: Mapping[str, Prepared], transport: str, pool: AbstractContextManager[Pool]
) -> list[Study]:
    """Run each study in its sub-folder of `out`, all from one queue."""
    for robots in {plan.settings.robots for study in studies.values() for plan in study.plans}:
        launcher(transport, robots)
    codes = [[pack_code((plan, transport)) for plan in study.plans] for study in studies.values()]
    with pool as workers, claimed({out / name: study.design for name, study in studies.items()}) as ledgers:
        _fill(out, list(studies.values()), codes, ledgers, workers)
        for ledger in ledgers:
            ledger.tidy()
        return [
            Study(ledger.folder, ledger.design, study.design)
            for ledger, study in zip(ledgers, studies.values())
        ]


def _fill(
    out: Path, studies: Sequence[Prepared], codes: list[list[bytes]], ledgers: list[Ledger], pool: Pool
) -> None:
    work, total, left, failed = [], 0, 0, 0

    def record(ledger: Ledger, cell: int, seed: int, ending: Ending) -> None:
        nonlocal failed
        outcome, metrics, error, digest = ending
        given = {name: value for name, value in metrics.items() if value is not None}
        ledger.add(Row(cell, seed, outcome, given, error, digest), metrics)
        if outcome == "failed":
            failed += 1
            bar.set_postfix_str(f"{failed:,} failed", refresh=False)
        bar.update()

    for study, packed, ledger in zip(studies, codes, ledgers):
        for cell, code in zip(study.design.cells, packed):
            number = ledger.cell_number(study.design.settings | cell.coordinates)
            work.append(Work(code, ledger.seeds_left(number, cell.runs), partial(record, ledger, number)))
            total, left = total + cell.runs, left + ledger.runs_left(number, cell.runs)
    done = f", {total - left:,} of them done already" * (left < total)
    print(f"{out}: {total:,} run{'s' * (total != 1)}{done}", file=sys.stderr)
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    with tqdm(
        total=total, initial=total - left, unit="run", smoothing=0, leave=False, disable=not watched
    ) as bar:
        try:
            dispatch(work, pool)
        except KeyboardInterrupt:
            bar.close()
            print(f"What finished is in {out}. The same command finishes the rest.", file=sys.stderr)
            raise
