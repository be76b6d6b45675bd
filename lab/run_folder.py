"""The folder that `--out` fills. docs/files.md describes each file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import tomli_w

from hubbub.broker.learned import LEARNED_FILE, encode_learned
from hubbub.broker.trace import TRACE_FILE
from hubbub.noise.bad_input import BadInput
from hubbub.plan import Plan
from hubbub.result import Result
from hubbub.settings import UNSET

SETTINGS_FILE = "settings.toml"
SUMMARY_FILE = "summary.json"


def claim(folder: Path, plan: Plan, seed: int) -> BinaryIO:
    """Store the settings in a new or empty folder, and open its trace."""
    taken = BadInput(f"{folder} is not empty, and results are never overwritten. Choose another folder.")
    settings = tomli_w.dumps(_for_toml({"scenario": plan.scenario, "seed": seed} | plan.values))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise taken
        # Of two runs that found the folder empty, only one can create this file.
        (folder / SETTINGS_FILE).touch(exist_ok=False)
        try:
            write_whole(folder / SETTINGS_FILE, f"# hubbub settings, format version 1\n{settings}".encode())
            return io.BufferedWriter(_NamedFile(folder / TRACE_FILE, "x"))
        except OSError:
            (folder / SETTINGS_FILE).unlink()  # or the folder would refuse a second try
            raise
    except FileExistsError:
        raise taken if folder.is_dir() else BadInput(f"{folder} is a file, not a folder.") from None
    except OSError as error:
        raise BadInput(f"{folder} cannot be written: {error.strerror}.") from None


def store(folder: Path, result: Result) -> None:
    if result.learned is not None:
        write_whole(folder / LEARNED_FILE, encode_learned(result.scenario, result.learned))
    write_whole(folder / SUMMARY_FILE, summary_json(result) + b"\n")


def summary_json(result: Result) -> bytes:
    return msgspec.json.format(msgspec.json.encode(result.summary()), indent=0)


def write_whole(path: Path, data: bytes) -> None:
    """Write so that the file is never seen half done."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with _naming(path):
            draft.write_bytes(data)
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _naming(path: Path | str) -> Iterator[None]:
    """The system's error for a full disk names no file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


class _NamedFile(io.FileIO):
    def write(self, data: Any) -> int:
        with _naming(self.name):
            return super().write(data)


def _for_toml(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _for_toml(part) for key, part in value.items()}
    return list(map(_for_toml, value)) if isinstance(value, list) else UNSET if value is None else value
