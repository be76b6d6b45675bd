"""A study's folder while a sweep fills it: one writer, and one study."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from itertools import count
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from hubbub.noise.bad_input import BadInput
from hubbub.studies.design import STUDY_FILE, Design, read_design, write_design
from hubbub.studies.extension import extended
from hubbub.studies.ledger import Ledger

RESULTS = Path("results")
_LOCK_FILE = ".lock"


@contextmanager
def claimed(designs: Mapping[Path, Design]) -> Iterator[list[Ledger]]:
    """Lock each folder, and start or extend its study. If one is refused, no study is changed."""
    with ExitStack() as stack:
        for folder, design in designs.items():
            _design_for(folder, design)  # before a lock file is left in someone else's folder
        for folder in designs:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(folder / _LOCK_FILE, timeout=0))
            except Timeout:
                raise BadInput(
                    f"another sweep is writing to {folder}. Wait, or choose another folder."
                ) from None
            except OSError as error:
                raise BadInput(f"{folder} cannot be written: {error.strerror}.") from None
        whole = {folder: _design_for(folder, design) for folder, design in designs.items()}
        for folder, design in whole.items():
            write_design(folder, design)
        yield [Ledger(folder, design) for folder, design in whole.items()]


def default_folder(name: str, designs: Mapping[str, Design]) -> Path:
    """The first of results/NAME, results/NAME-2, ... whose sub-folders can take these studies."""
    for number in count(1):
        folder = RESULTS / (name if number == 1 else f"{name}-{number}")
        try:
            for inside, design in designs.items():
                _design_for(folder / inside, design)
        except BadInput:
            continue
        break
    return folder


def identity(design: Design) -> str:
    """A few characters that more runs and more values leave as they are."""
    essence = design.scenario, design.seed, design.settings, sorted(design.columns)
    return sha256(msgspec.json.encode(essence, order="sorted")).hexdigest()[:6]


def _design_for(folder: Path, asked: Design) -> Design:
    if (folder / STUDY_FILE).exists():
        stored = read_design(folder)
        try:
            return extended(stored, asked)
        except BadInput as error:
            raise BadInput(f"{folder} {error} Results never mix: choose another folder.") from None
    if folder.is_file():
        raise BadInput(f"{folder} is a file, not a folder.")
    if folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise BadInput(f"{folder} holds something that is not a study. Choose a new or empty folder.")
    return asked
