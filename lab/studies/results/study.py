"""A stored study as people get it, and how to find one."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from hubbub.printing import as_html, as_text
from hubbub.studies.define.design import STUDY_FILE, read_design
from hubbub.studies.results import formatting, table
from hubbub.studies.results.stored import Results


class Study(Results):
    """It prints as its tables."""

    def __repr__(self) -> str:
        return as_text(table.parts(self), formatting.narrow)

    def _repr_html_(self) -> str:
        return as_html(table.parts(self))


def is_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()


def load_study(folder: str | PathLike[str]) -> Study:
    """The study in a folder that `sweep` wrote, or is still writing."""
    return Study(Path(folder), read_design(Path(folder)))


def study_folders(folder: Path) -> list[Path]:
    """The studies of a replication's folder; none if it is something else."""
    return in_reading_order([path.parent for path in folder.glob(f"*/{STUDY_FILE}")])


def in_reading_order(paths: Sequence[Path]) -> list[Path]:
    """B.2 before B.10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))
