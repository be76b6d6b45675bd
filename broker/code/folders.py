"""Where the files that settings name are looked for."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from hubbub.base.bad_input import BadInput


@dataclass(frozen=True)
class Folders:
    working: Path = field(default_factory=Path.cwd)
    of_file: tuple[Path, ...] = ()  # for the names in a settings file; the working folder comes after these
    typed: Collection[str] = ()  # keys that were set on top of the file, for which it comes first
    own_results: Collection[Path] = ()  # of the run that stored the file, which it cannot have meant

    def locate(self, name: str, key: str = "") -> Path:
        is_typed = any(f"{key}.".startswith((f"{each}.", f"{each}[")) for each in self.typed)
        folders = (self.working, *self.of_file) if is_typed else (*self.of_file, self.working)
        usual, *places = (real(folder / os.path.expanduser(name)) for folder in (self.working, *folders))
        for place in [*filter(os.path.exists, places), usual]:
            if is_typed or place not in self.own_results:
                return place
        raise BadInput(f"{key} is {name}, which here is this run's own result. Set {key} to what it loaded.")


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def shortened(path: Path, folder: Path) -> str:
    """A path as one would type it in a folder."""
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)
