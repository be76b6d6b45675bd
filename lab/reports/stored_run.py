"""Opens what `hubbub run --out` stored."""

import math
from dataclasses import dataclass
from pathlib import Path

import msgspec

from hubbub.base.bad_input import BadInput, read_text
from hubbub.base.exact_json import untagged
from hubbub.base.files import check_version
from hubbub.base.time import NS_PER_S
from hubbub.broker.record.trace import TRACE_FILE
from hubbub.broker.trace_reader import TraceReader
from hubbub.runs.folder import SUMMARY_FILE
from hubbub.runs.result import SUMMARY_VERSION, Result


@dataclass(frozen=True)
class Window:
    """A span of simulated time, with both its ends."""

    from_s: float = 0.0
    until_s: float = math.inf

    def __post_init__(self) -> None:
        if not 0 <= self.from_s <= self.until_s:
            raise BadInput(
                f"the time from {self.from_s:g} s until {self.until_s:g} s is no span. "
                "--from must be at least 0, and --until no earlier."
            )

    def holds(self, time_ns: int) -> bool:
        return self.from_s <= time_ns / NS_PER_S <= self.until_s


def open_trace(folder: Path) -> TraceReader:
    if not (folder / TRACE_FILE).is_file():
        raise BadInput(
            f"{folder} {what_is_there(folder, TRACE_FILE)}. Give a folder from `hubbub run --out`."
        )
    return TraceReader(folder / TRACE_FILE)


def what_is_there(folder: Path, wanted: str) -> str:
    if folder.is_dir():
        return f"holds no {wanted}"
    return "is a file, not a folder" if folder.exists() else "does not exist"


def read_summary(folder: Path) -> Result | None:
    """None for a run that has not ended."""
    if not (path := folder / SUMMARY_FILE).exists():
        return None
    text = read_text(path, path.stat().st_size)  # a world's tables may be of any size
    try:
        fields = msgspec.json.decode(text, type=dict)
        check_version(path, fields["version"], SUMMARY_VERSION)
        fields = untagged(fields) if fields["version"] > 1 else fields
        # In version 1, nothing checked a world's tables and remarks. The trace has the tables too.
        remarks = list(map(str, fields["remarks"]))
        result = msgspec.convert(fields | {"learned": None, "tables": [], "remarks": remarks}, Result)
        result.overview()  # fails on a missing figure
        return result
    except BadInput:
        raise
    except (msgspec.DecodeError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        why = f"{error} is missing" if isinstance(error, KeyError) else error
        raise BadInput(f"{path} is damaged: {why}. Delete it to use the trace alone.") from None


def check_digest(trace: TraceReader, result: Result | None) -> None:
    """Call after the last record. This catches the damage that leaves every record well formed."""
    if result and trace.outcome and trace.digest != result.digest:
        raise BadInput(
            f"{trace.path} is damaged, or is not of this run: its digest is not that in {SUMMARY_FILE}. "
            "Run again with --out."
        )
