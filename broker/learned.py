"""learned.json: what a run's robots learned, for people to read and other runs to load."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from hubbub.noise.bad_input import BadInput, read_text

T = TypeVar("T")

LEARNED_FILE = "learned.json"
_FORMAT = "hubbub-learned"
_VERSION = 1
_MAX_BYTES = 64 * 2**20


class _Envelope(msgspec.Struct):
    format: str
    version: int
    scenario: str
    learned: msgspec.Raw


def encode_learned(scenario: str, learned: Any) -> bytes:
    envelope = _Envelope(_FORMAT, _VERSION, scenario, msgspec.Raw(msgspec.json.encode(learned)))
    return msgspec.json.format(msgspec.json.encode(envelope), indent=1) + b"\n"


def load_learned(path: str | Path, scenario: str, shape: type[T]) -> T:
    """Read a learned.json, or the one in a run's folder, as a type that msgspec can check."""
    file = Path(path, LEARNED_FILE) if Path(path).is_dir() else Path(path)
    try:
        envelope = msgspec.json.decode(read_text(file, _MAX_BYTES), type=_Envelope)
        if envelope.format != _FORMAT:
            raise BadInput(f"{file} is not a {LEARNED_FILE} of hubbub's.")
        if envelope.version != _VERSION:
            raise BadInput(f"{file} has format version {envelope.version}, but this hubbub reads {_VERSION}.")
        if envelope.scenario != scenario:
            raise BadInput(f"{file} was learned in {envelope.scenario}, so it does not fit {scenario}.")
        return msgspec.json.decode(envelope.learned, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{file} is not a whole {LEARNED_FILE} for {scenario}: {error}.") from None
