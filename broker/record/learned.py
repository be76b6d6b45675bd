"""learned.json: what a run's robots learned, for people to read and other runs to load."""

from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from hubbub.base.bad_input import BadInput, read_text
from hubbub.base.exact_json import Unstorable, tagged, untagged
from hubbub.base.files import check_version

LEARNED_FILE = "learned.json"
_FORMAT = "hubbub-learned"
_VERSION = 2
_MAX_BYTES = 256 * 2**20


class Learned(msgspec.Struct, kw_only=True):
    format: str = _FORMAT
    version: int = _VERSION
    scenario: str
    about: dict[str, Any] = {}  # the world's `about_tables`
    robots: list[Any] = []  # each one's `on_tables`, or None
    learned: Any = None  # the world's `Findings.learned`

    def encode(self) -> bytes:
        """Raises `Unstorable` for whatever `read_learned` would not give back."""
        data = msgspec.json.encode(tagged(msgspec.structs.asdict(self), depth=-2))
        data = msgspec.json.format(data, indent=1) + b"\n"
        if len(data) > _MAX_BYTES:
            raise Unstorable(f"it takes {len(data):,} bytes, but the limit is {_MAX_BYTES // 2**20} MiB")
        return data

    def check_scenario(self, path: object, scenario: str) -> None:
        if self.scenario != scenario:
            raise BadInput(f"{path} was learned in {self.scenario}, so it does not fit {scenario}.")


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
        return msgspec.convert(untagged(fields), Learned)
    except BadInput:
        raise
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise BadInput(f"{file} is not a whole {LEARNED_FILE}: {error}.") from None


def _with_robots(old: Learned) -> Learned:
    """Version 1 had only `learned`, which held the robots' tables as a list, alone or under "robots"."""
    match old.learned:
        case list(robots):
            old.robots = robots
        case {"robots": list(robots), **about}:
            old.robots, old.about = robots, about  # type: ignore[assignment]
    return old
