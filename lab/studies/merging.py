"""Joins the shards of a study, or of a replication, into the folder that one sweep would have written."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from hubbub.base.bad_input import BadInput
from hubbub.base.files import replacing
from hubbub.broker.code.folders import real
from hubbub.printing import counted, some_of
from hubbub.settings.file import way_back
from hubbub.studies.define.design import STUDY_FILE, Design, read_design, write_design
from hubbub.studies.define.extension import extended, part_name
from hubbub.studies.execute.runs_writer import RunsWriter
from hubbub.studies.replication import Replication, paper_with
from hubbub.studies.results.curves_file import CURVES_FILE, HEADER, encoded, read_records
from hubbub.studies.results.rows import RUNS_FILE, Layout, Reader
from hubbub.studies.results.study import Study, is_study, load_study, study_folders

Shards = list[tuple[Path, Design]]


def merge(*folders: str | PathLike[str], out: str | PathLike[str]) -> Study | Replication:
    """Each folder is a shard, or holds shards. They are left as they are, and `out` must be new or empty."""
    out, by_name = Path(out), defaultdict[str, Shards](list)
    for folder in folders:
        for name, path in _studies_in(Path(folder)):
            by_name[name].append((path, read_design(path)))
    if not by_name:
        raise BadInput("there is nothing to merge. Give the folders that `hubbub sweep --shard` wrote.")
    if "" in by_name and len(by_name) > 1:
        raise BadInput(f"{by_name[''][0][0]} is a sweep's, but other folders are a replication's.")
    wholes = {name: _whole(shards) for name, shards in by_name.items()}
    if out.is_file() or (out.is_dir() and any(out.iterdir())):
        raise BadInput(f"{out} is not empty, and results are never overwritten. Choose another folder.")
    with _filling(real(out)) as draft:
        for name, shards in by_name.items():
            first_path, first = shards[0]
            wholes[name].working_folder = way_back(real(first_path / first.working_folder), out / name)
            (draft / name).mkdir(exist_ok=True)
            _write(draft / name, wholes[name], shards)
    if "" in by_name:
        return load_study(out)
    return Replication(out, {path.name: load_study(path) for path in study_folders(out)})


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """A draft whose files go into the folder once all are written.

    The folder itself is never replaced, as it may be the working folder or a mount point.
    """
    nearby = folder if folder.is_dir() else folder.parent
    nearby.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".merging-", dir=nearby) as draft:
        yield Path(draft)
        folder.mkdir(exist_ok=True)
        # study.json goes last, as it is what makes the folder a study.
        for path in sorted(Path(draft).iterdir(), key=lambda path: path.name == STUDY_FILE):
            path.replace(folder / path.name)


def _studies_in(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each with the name that it has within a replication, if it is part of one."""
    if is_study(folder):
        yield "", folder
    elif inside := study_folders(folder):
        is_replication = len({read_design(path).shard for path in inside}) == 1 and paper_with(
            [path.name for path in inside]
        )
        yield from ((path.name if is_replication else "", path) for path in inside)
    else:
        there = f"holds no {STUDY_FILE}" if folder.is_dir() else "is no folder"
        raise BadInput(f"{folder} {there}. Give the folders that `hubbub sweep --shard` wrote.")


def _whole(shards: Shards) -> Design:
    """Refuses shards that do not make exactly one study."""
    (first_path, first), by_index = shards[0], dict[int, Path]()
    whole = replace(first, shard=None, inputs={}, figures={})
    for path, design in shards:
        if not (design.shard and first.shard):
            raise BadInput(f"{path} holds a whole study, not a shard. Leave it out.")
        if design.shard[1] != first.shard[1]:
            raise BadInput(f"{path} holds {part_name(design)}, but {first_path} holds {part_name(first)}.")
        _check_match(path, design, first_path, whole)
        if design.shard[0] in by_index:
            raise BadInput(f"{by_index[design.shard[0]]} and {path} overlap: both hold {part_name(design)}.")
        by_index[design.shard[0]] = path
        whole.inputs |= design.inputs
        whole.figures |= {name: min(at, whole.figures.get(name, at)) for name, at in design.figures.items()}
    count = first.shard[1] if first.shard else 0
    if missing := count - len(by_index):
        names = (f"{index}/{count}" for index in range(count) if index not in by_index)
        verb = "is" if missing == 1 else "are"
        raise BadInput(
            f"beside {first_path}, {counted(missing, 'shard')} {verb} missing: {some_of(names, missing)}."
        )
    return whole


def _check_match(path: Path, design: Design, first_path: Path, whole: Design) -> None:
    try:
        extended(replace(design, shard=None), whole, whole.inputs)
    except BadInput as error:
        raise BadInput(f"{path} does not match {first_path}: it {error}") from None
    # Which runs a shard has follows from these, in their order.
    if design.cells != whole.cells:
        sizes = [
            f"{len(each.cells):,} cells and {sum(cell.runs for cell in each.cells):,} runs"
            for each in (design, whole)
        ]
        how = "other values, or another order" if sizes[0] == sizes[1] else f"{sizes[0]}, not {sizes[1]}"
        raise BadInput(f"{path} does not match {first_path}: its study has {how}.")


def _write(folder: Path, whole: Design, shards: Shards) -> None:
    readers = [Reader(path, design) for path, design in shards]
    metrics = whole.in_order(dict.fromkeys(name for reader in readers for name in reader.metrics))
    added = list(dict.fromkeys(name for reader in readers for name in reader.added))
    layout, unfinished = Layout(whole, metrics, any(reader.has_remarks for reader in readers), added), []
    with replacing(folder / RUNS_FILE) as file:
        file.write(layout.header)
        for (path, design), reader in zip(shards, readers):
            own, runs = design.own_numbers(), 0
            for row in reader:
                if row.seed - design.seed not in own[row.cell]:
                    run = f"seed {row.seed} of {design.label(design.cells[row.cell])}"
                    raise BadInput(
                        f"{path / RUNS_FILE} overlaps another shard, with {run}. Delete that line."
                    )
                texts, runs = dict(zip(reader.added, row.added)), runs + 1
                file.write(layout.line(row._replace(added=tuple(texts.get(name, "") for name in added))))
            if runs < (owed := sum(map(len, own))):
                unfinished.append(f"{path} ({part_name(design)}) has {runs:,} of its {counted(owed, 'run')}")
    if unfinished:
        raise BadInput(f"{some_of(unfinished, len(unfinished))}. A shard's own command finishes it.")
    if any((path / CURVES_FILE).exists() for path, _ in shards):
        with replacing(folder / CURVES_FILE) as file:
            file.write(HEADER)
            file.writelines(encoded(record) for path, _ in shards for record in read_records(path))
    write_design(folder, whole)
    RunsWriter(folder, whole)  # puts both files in order
