"""The folder that `--out` fills. docs/files.md describes each file."""

import errno
import io
import os
import re
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from hubbub.base.bad_input import BadInput
from hubbub.base.exact_json import Unstorable, tagged
from hubbub.base.files import naming, write_whole
from hubbub.broker.record.learned import Learned, remove_learned
from hubbub.broker.record.trace import TRACE_FILE
from hubbub.runs.result import Result
from hubbub.settings.file import MAX_FILE_BYTES, settings_text
from hubbub.settings.plan import Plan
lazy from hubbub.broker.trace_reader import TraceReader

RESULTS = Path("results")
SETTINGS_FILE = "settings.toml"
SUMMARY_FILE = "summary.json"
_SPARE_BYTES = 16 * 1024  # a file system gives and takes whole blocks


def unused_folder(scenario: str) -> Path:
    """results/NAME-1, or the next such."""
    name = plain_name(scenario.rpartition(":")[2])
    return next(path for number in count(1) if not (path := RESULTS / f"{name}-{number}").exists())


def plain_name(name: str) -> str:
    """As part of a folder's."""
    return re.sub(r"[^\w.-]+", "-", name.removesuffix(".py"))[:60]


def claim(folder: Path, plan: Plan, seed: int) -> BinaryIO:
    """Store the settings in a new or empty folder, and open its trace."""
    taken = BadInput(f"{folder} is not empty, and results are never overwritten. Choose another folder.")
    settings = stored_settings(folder, plan, seed)
    if len(settings) > MAX_FILE_BYTES:
        raise BadInput(
            f"the settings pass the limit of {MAX_FILE_BYTES >> 20} MiB. Keep data in a file of its own."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise taken
        # Of two runs that found the folder empty, only one can create this file.
        (folder / SETTINGS_FILE).touch(exist_ok=False)
        try:
            write_whole(folder / SETTINGS_FILE, settings)
            return io.BufferedWriter(_NamedFile(folder / TRACE_FILE, "x"))
        except OSError:
            (folder / SETTINGS_FILE).unlink()  # or the folder would refuse a second try
            raise
    except FileExistsError:
        raise taken if folder.is_dir() else BadInput(f"{folder} is a file, not a folder.") from None
    except OSError as error:
        raise BadInput(f"{folder} cannot be written: {error.strerror}.") from None


def give_up(folder: Path) -> None:
    """Empty the folder of a run that was refused as it started, so that the corrected one can have it."""
    for name in SETTINGS_FILE, TRACE_FILE:
        (folder / name).unlink(missing_ok=True)


def stored_settings(folder: Path, plan: Plan, seed: int) -> bytes:
    return settings_text(
        {"scenario": plan.scenario, "seed": seed} | plan.values, plan.folder, folder
    ).encode()


def store(folder: Path, result: Result, learned: Learned) -> None:
    """Write learned.json and the summary. If anything cannot be kept, the result becomes a failure."""
    write = partial(_write_at_any_cost, folder / TRACE_FILE, result)
    try:
        if learned.robots or learned.learned is not None:
            learned.write(folder, write)
        else:
            remove_learned(folder)  # a checkpoint of robots that have all crashed since
    except Unstorable as why:
        result.fail(f"what was learned cannot be stored: {why}.")
    except OSError as error:
        result.fail(f"{error.filename}: {error.strerror}.")
    outcome = result.outcome
    write(folder / SUMMARY_FILE, summary_json(result) + b"\n")
    if result.outcome != outcome:  # making room for the summary has failed the run
        write(folder / SUMMARY_FILE, summary_json(result) + b"\n")


def summary_json(result: Result) -> bytes:
    return msgspec.json.format(msgspec.json.encode(tagged(result.summary(), depth=-4)), indent=0)


def _write_at_any_cost(trace: Path, result: Result, path: Path, data: bytes) -> None:
    """On a full disk, the end of the trace makes way: it is the largest file, and still reads when cut."""
    try:
        write_whole(path, data)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        if (kept_bytes := trace.stat().st_size - len(data) - _SPARE_BYTES) < TraceReader(trace).offset:
            raise
        os.truncate(trace, kept_bytes)
        result.fail(f"{path}: {error.strerror}. The end of the trace was cut off to make room.")
        write_whole(path, data)


class _NamedFile(io.FileIO):
    """After one write has failed, all do: the trace would otherwise have a hole."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        with naming(self.name):
            try:
                if self.failure:
                    raise self.failure
                return super().write(data)
            except OSError as error:
                self.failure = error
                raise
