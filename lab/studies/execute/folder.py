"""A study's folder while a sweep fills it: one writer, and one study."""

import errno
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

import msgspec
from filelock import FileLock, SoftFileLock, Timeout

from hubbub.base.bad_input import BadInput
from hubbub.broker.code.folders import real
from hubbub.broker.code.inputs import ABSENT
from hubbub.runs.folder import RESULTS
from hubbub.settings.file import way_back
from hubbub.studies.define.design import STUDY_FILE, Column, Design, read_design, write_design
from hubbub.studies.define.extension import extended
from hubbub.studies.define.prepared import Prepared, whole_name

_LOCK_FILE = ".lock"
_NO_FLOCK = errno.ENOLCK, errno.EOPNOTSUPP, errno.EINVAL  # filelock itself does without it on ENOSYS

# Gives the hashes of files that are not on this machine, as the workers have them.
Elsewhere = Callable[[list[str]], dict[str, str]]


class Claim:
    """A study, and the design that it and its folder make together."""

    def __init__(self, folder: Path, study: Prepared, elsewhere: Elsewhere) -> None:
        """Raises `BadInput` if the folder cannot take the study."""
        self.folder, self.study, self.working = folder, study, study.plans[0].folder
        self.asked = self.whole = study.design_from(self.working)
        if (folder / STUDY_FILE).exists():
            self._go_on_from(read_design(folder), elsewhere)
        elif folder.is_file():
            raise BadInput(f"{folder} is a file, not a folder.")
        elif folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise BadInput(f"{folder} holds something that is not a study. Choose a new or empty folder.")
        self.whole.working_folder = way_back(self.working, folder)

    def changed(self, inputs: dict[str, str]) -> str | None:
        """Store what a run has read, unless something was otherwise for earlier runs: then give its name."""
        known, inputs = self.whole.inputs, self.study.stored_inputs(inputs, self.working)
        for name, digest in inputs.items():
            if known.get(name, digest) != digest:
                return name.removeprefix("./")
        if inputs.keys() - known.keys():
            known |= inputs
            write_design(self.folder, self.whole)
        return None

    def note_figures(self, seed: int, cell: int, *kinds: Iterable[str]) -> None:
        """Store where the columns of a run's metrics, common figures and fates belong."""
        known, earlier = self.whole.figures, {}
        for kind, names in reversed(list(enumerate(kinds))):  # a metric keeps its name
            for spot, name in enumerate(names):
                if name not in known or (kind, seed, cell, spot) < known[name]:
                    earlier[name] = Column(kind, seed, cell, spot)
        if earlier:
            known |= earlier
            write_design(self.folder, self.whole)

    def _go_on_from(self, stored: Design, elsewhere: Elsewhere) -> None:
        """Files are named from here, as after the project has moved, or from where the study was begun."""
        for working in dict.fromkeys([self.working, real(self.folder / stored.working_folder)]):
            self.working, self.asked = working, self.study.design_from(working)
            names = {name: whole_name(name, working) for name in stored.inputs}
            now = {whole: self.study.hash_now(whole) for whole in names.values()}
            gone = [whole for name, whole in names.items() if now[whole] == ABSENT != stored.inputs[name]]
            if gone:
                now |= elsewhere(gone)
            try:
                self.whole = extended(stored, self.asked, {name: now[names[name]] for name in names})
                return
            except BadInput as error:
                refusal = error
        raise BadInput(f"{self.folder} {refusal} Results never mix: choose another folder.")


@contextmanager
def claimed(studies: Mapping[Path, Prepared], elsewhere: Elsewhere) -> Iterator[list[Claim]]:
    """Lock each folder, and start or extend its study. If one is refused, no study is changed."""
    with ExitStack() as stack:
        for folder, study in studies.items():
            Claim(folder, study, elsewhere)  # before a lock file is left in someone else's folder
        for folder in studies:
            try:
                folder.mkdir(parents=True, exist_ok=True)
                _lock(folder, stack)
            except Timeout:
                raise BadInput(
                    f"another sweep is writing to {folder}. Wait, or choose another folder."
                ) from None
            except OSError as error:
                raise BadInput(f"{folder} cannot be written: {error.strerror}.") from None
        claims = [Claim(folder, study, elsewhere) for folder, study in studies.items()]
        for claim in claims:
            write_design(claim.folder, claim.whole)
        yield claims


def default_folder(name: str, studies: Mapping[str, Prepared], elsewhere: Elsewhere) -> Path:
    """The first of results/NAME, results/NAME-2, ... whose sub-folders can take these studies."""
    for number in count(1):
        folder = RESULTS / (name if number == 1 else f"{name}-{number}")
        with suppress(BadInput):
            for inside, study in studies.items():
                Claim(folder / inside, study, elsewhere)
            break
    return folder


def identity(design: Design) -> str:
    """A few characters that more runs and more values leave as they are."""
    essence = design.scenario, design.seed, design.settings, sorted(design.columns)
    return sha256(msgspec.json.encode(essence, order="sorted")).hexdigest()[:6]


def _lock(folder: Path, stack: ExitStack) -> None:
    try:
        stack.enter_context(FileLock(folder / _LOCK_FILE, timeout=0))
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        stack.enter_context(SoftFileLock(folder / f"{_LOCK_FILE}-holder", timeout=0.2))
