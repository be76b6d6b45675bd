"""learned.json: what a run's robots learned, for people to read and other runs to load."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_128_hexdigest

from hubbub.base.bad_input import BadInput, read_text
from hubbub.base.exact_json import Unstorable, as_base64, from_base64, tagged, untagged
from hubbub.base.files import check_version, write_whole

LEARNED_FILE = "learned.json"
DATA_FOLDER = "learned-data"
_FORMAT = "hubbub-learned"
_VERSION = 2
_MAX_BYTES = 2**31
_LEAST_FILE_BYTES = 2**16
_HASH = re.compile("[0-9a-f]{32}")


class Learned(msgspec.Struct, kw_only=True):
    format: str = _FORMAT
    version: int = _VERSION
    scenario: str
    about: dict[str, Any] = {}  # the world's `about_tables`
    robots: list[Any] = []  # each one's `on_tables`, or None
    learned: Any = None  # the world's `Findings.learned`

    def write(self, folder: Path, write: Callable[[Path, bytes], None] = write_whole) -> None:
        """Raises `Unstorable` for whatever `read_learned` would not give back.

        Large arrays go first, each into a file that its hash names, so learned.json is whole at any moment.
        """
        used = set()

        def spell(data: bytes) -> Any:
            if len(data) < _LEAST_FILE_BYTES:
                return as_base64(data)
            used.add(path := folder / DATA_FOLDER / xxh3_128_hexdigest(data))
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                write(path, data)
            return {"$file": path.name}

        data = msgspec.json.encode(tagged(msgspec.structs.asdict(self), depth=-2, spell=spell))
        data = msgspec.json.format(data, indent=1) + b"\n"
        if len(data) > _MAX_BYTES:
            raise Unstorable(f"it takes {len(data):,} bytes, but the limit is {_MAX_BYTES >> 20:,} MiB")
        write(folder / LEARNED_FILE, data)
        for outdated in set((folder / DATA_FOLDER).glob("*")) - used:
            outdated.unlink()

    def check_scenario(self, path: object, scenario: str) -> None:
        if self.scenario != scenario:
            raise BadInput(f"{path} was learned in {self.scenario}, so it does not fit {scenario}.")


def remove_learned(folder: Path) -> None:
    (folder / LEARNED_FILE).unlink(missing_ok=True)
    shutil.rmtree(folder / DATA_FOLDER, ignore_errors=True)


class _Header(msgspec.Struct):
    format: str
    version: int


def read_learned(path: str | PathLike[str]) -> Learned:
    """Read a learned.json, or the one in a run's folder."""
    file = Path(path, LEARNED_FILE) if Path(path).is_dir() else Path(path)
    text = read_text(file, _MAX_BYTES)
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format != _FORMAT:
            raise BadInput(f"{file} is not a {LEARNED_FILE} of hubbub's.")
        check_version(file, header.version, _VERSION)
        fields = msgspec.json.decode(text)
        if header.version == 1:
            return _with_robots(msgspec.convert(fields, Learned))
        return msgspec.convert(untagged(fields, partial(_read_bytes, file)), Learned)
    except BadInput:
        raise
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise BadInput(f"{file} is not a whole {LEARNED_FILE}: {error}.") from None


def _read_bytes(file: Path, spelled: Any) -> bytes:
    match spelled:
        case {"$file": str(name)} if _HASH.fullmatch(name):
            path = file.parent / DATA_FOLDER / name
        case _:
            return from_base64(spelled)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(
            f"{path} cannot be read: {error.strerror}. Keep {DATA_FOLDER} beside {file.name}."
        ) from None
    if xxh3_128_hexdigest(data) != name:
        raise BadInput(f"{path} is damaged: its name is not its hash. Restore it.")
    return data


def _with_robots(old: Learned) -> Learned:
    """Version 1 had only `learned`, which held the robots' tables as a list, alone or under "robots"."""
    match old.learned:
        case list(robots):
            old.robots = robots
        case {"robots": list(robots), **about}:
            old.robots, old.about = robots, about  # type: ignore[assignment]
    return old
