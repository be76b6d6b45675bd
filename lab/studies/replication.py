"""A paper's experiments: the study files that scenarios ship under `studies/<paper>/`."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from hubbub.base.bad_input import BadInput, nearest
from hubbub.printing import Part, as_html, as_text, some_of
from hubbub.runs.folder import SETTINGS_FILE
from hubbub.settings.file import read_toml
from hubbub.studies.define.definition import prepare, shipped_studies
from hubbub.studies.define.prepared import Prepared
from hubbub.studies.execute.pools import choose_pool
from hubbub.studies.results import formatting, table
from hubbub.studies.results.study import Study, in_reading_order, is_study
from hubbub.studies.sweeping import run_studies


@dataclass(repr=False)
class Replication:
    """It prints as our figures beside the paper's."""

    folder: Path
    studies: dict[str, Study]

    def __repr__(self) -> str:
        return as_text(self._parts(), formatting.narrow)

    def _repr_html_(self) -> str:
        return as_html(self._parts())

    def _parts(self) -> list[Part]:
        paper, lacks = paper_with(list(self.studies)), list(shortfalls(self.studies))
        found: list[Part] = [citation(paper)] if paper else []
        if lacks:
            found.append("\n".join(["This replication is partial.", *lacks]))
        for name, study in self.studies.items():
            heading, *rest = table.parts(study, brief=True)
            found += [f"== {name}: {heading}", *rest]
        return found


def papers() -> dict[str, dict[str, Path]]:
    """Each paper's study files, by name."""
    found: dict[str, dict[str, Path]] = {}
    for path in in_reading_order(shipped_studies("*/*")):
        found.setdefault(path.parent.name, {})[path.stem] = path
    return dict(sorted(found.items()))


def paper_with(names: Sequence[str]) -> str | None:
    """The paper that has studies of all these names, if one does."""
    return next((paper for paper, files in papers().items() if files.keys() >= set(names)), None)


def citation(paper: str) -> str:
    """From a citation.txt beside its study files."""
    paths = (path.with_name("citation.txt") for path in papers()[paper].values())
    return next((path.read_text(encoding="utf-8").strip() for path in paths if path.exists()), paper)


def shortfalls(studies: Mapping[str, Study]) -> Iterator[str]:
    """The ways in which a replication is less than the whole."""
    files = papers().get(paper_with(list(studies)) or "", {})
    if lacking := [name for name in files if name not in studies]:
        yield f"It lacks {len(lacking)} of the {len(files)} studies: {some_of(lacking, len(lacking), 14)}."
    cells = [cell for study in studies.values() for cell in study.cells]
    if slow := sum(not cell.planned for cell in cells):
        yield f"{slow:,} of {len(cells):,} cells were left out as slow; --all runs them."
    if (done := sum(cell.runs for cell in cells)) < (planned := sum(cell.planned for cell in cells)):
        yield f"{done:,} of {planned:,} runs are done."
    brief = []
    for name, study in studies.items():
        asked = read_toml(files[name])["runs"] if name in files else 0
        if any(0 < cell.planned < asked for cell in study.cells):
            brief.append(name)
    if brief:
        yield f"These have fewer runs a cell than their files ask for: {some_of(brief, len(brief), 14)}."


def replicate(
    paper: str,
    *names: str,
    runs: int | None = None,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    slow: bool = False,
    shard: str | tuple[int, int] | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Replication:
    """Run a paper's studies, or those named, each in a sub-folder of `out`. `slow` adds the slow cells."""
    pool = choose_pool(jobs, executor, scheduler)
    known = papers()
    files = known[_one_of(list(known), paper, "there is no paper")]
    chosen = [_one_of(list(files), name, f"{paper} has no study") for name in names] or list(files)
    folder = Path(out) if out else None

    def prepared() -> dict[str, Prepared]:
        studies = {name: prepare(files[name], {}, {}, slow, shard, runs=runs, seed=seed) for name in chosen}
        if folder and (is_study(folder) or (folder / SETTINGS_FILE).exists()):
            raise BadInput(f"{folder} holds other results. Choose another folder.")
        return studies

    studies = run_studies(prepared, folder, f"{paper}-seed{seed}" if seed else paper, "inline", pool)
    return Replication(studies[0].folder.parent, {study.folder.name: study for study in studies})


def _one_of(known: Sequence[str], name: str, complaint: str) -> str:
    for each in known:
        if each.lower() == name.lower():
            return each
    raise BadInput(f"{complaint} {name}.{nearest(name, known)} Choose from {', '.join(known)}.")
