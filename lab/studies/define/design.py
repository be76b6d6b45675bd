"""study.json: which runs a study's folder is for."""

import re
from collections.abc import Iterable
from itertools import accumulate
from math import inf
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from hubbub.base.bad_input import BadInput, read_text
from hubbub.base.files import check_version, write_whole
from hubbub.base.payload import is_too_deep
from hubbub.settings.toml_text import format_value

STUDY_FILE = "study.json"
VARIANT = "variant"
MAX_CELLS = 10_000
MAX_RUNS = 2_000_000
STUDY_VERSION = 2
# A world's metric; a figure that every run has; a count of receptions, which is 0 unless a run gives it.
METRIC, FIGURE, FATE = range(3)
_MAX_BYTES = 64 * 2**20


class Paper(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a paper gives for one metric in one cell: figures, a claim in words, or both."""

    mean: int | float | None = None
    min: int | float | None = None
    max: int | float | None = None
    unconverged: int | float | None = None
    claim: str | None = None


class CellDesign(Struct, omit_defaults=True):
    """One combination of settings."""

    settings: dict[str, Any]  # the varied keys only
    runs: Annotated[int, Meta(ge=0)]  # asked for; 0 for a slow cell that was left out
    variant: str | None = None
    paper: dict[str, Paper] = {}
    slow: bool = False

    @property
    def coordinates(self) -> dict[str, Any]:
        return ({} if self.variant is None else {VARIANT: self.variant}) | self.settings


class Column(NamedTuple):
    """Where a column of figures belongs in runs.csv, whichever run happened to end first."""

    kind: int  # METRIC, FIGURE or FATE
    seed: int  # of the first run that gave it
    cell: int
    place: int  # among that run's


class Design(Struct, kw_only=True):
    version: int = STUDY_VERSION
    title: str
    scenario: str
    seed: int  # of each cell's first run
    settings: dict[str, Any]  # fixed, by dotted key
    keys: list[str]  # varied, by the grid or by variants
    axes: list[str]  # what tells cells apart: "variant" if they have names, then the grid's keys
    once_fixed: dict[str, Any] = {}  # keys that the study came to vary later, with their values until then
    baseline: dict[str, Any]  # what a cell's baseline has in place of its own, if one was named
    censored: list[str]
    show: list[str]  # the metrics to print; none means all
    code: dict[str, str]  # a hash of each piece of code that the runs depend on
    inputs: dict[str, str] = {}  # and of each file, variable and option that they have read
    working_folder: str = "."  # that files are named from, as the way there from the study's folder
    shard: tuple[Annotated[int, Meta(ge=0)], Annotated[int, Meta(ge=1)]] | None = None  # which, of how many
    figures: dict[str, Column] = {}
    cells: Annotated[list[CellDesign], Meta(min_length=1, max_length=MAX_CELLS)]

    @property
    def columns(self) -> list[str]:
        """The columns of runs.csv that say which cell a row is of."""
        return [VARIANT, *self.keys] if VARIANT in self.axes else list(self.keys)

    def in_order(self, figures: Iterable[str]) -> list[str]:
        """Those that no run gave, such as a column of a user's, follow the metrics."""
        return sorted(figures, key=lambda name: self.figures.get(name, (METRIC, inf)))

    def own_numbers(self) -> list[range]:
        """For each cell, the runs that are this folder's. Shards are dealt all the runs in turn."""
        index, count = self.shard or (0, 1)
        firsts = accumulate((cell.runs for cell in self.cells), initial=0)
        return [range((index - first) % count, cell.runs, count) for first, cell in zip(firsts, self.cells)]

    def label(self, cell: CellDesign) -> str:
        return in_words(cell.coordinates, self.axes) or self.scenario


class _Versioned(Struct):
    version: int


def shown(value: Any) -> str:
    """A setting's value as it would be typed. Values that mean the same, as 0 and 0.0 do, read the same."""
    return format_value(int(value) if isinstance(value, float) and value.is_integer() else value)


def in_words(coordinates: dict[str, Any], axes: Iterable[str]) -> str:
    """Where a cell lies along these axes, as in "steady radio.loss=0.1"."""
    return " ".join(
        str(coordinates.get(axis)) if axis == VARIANT else f"{axis}={shown(coordinates.get(axis))}"
        for axis in axes
    )


def place(coordinates: dict[str, Any], columns: list[str]) -> tuple[str, ...]:
    """Where a cell lies along these columns, as a key for a dict."""
    return tuple(shown(coordinates[column]) if column in coordinates else "" for column in columns)


def read_design(folder: Path) -> Design:
    path = folder / STUDY_FILE
    text = read_text(path, _MAX_BYTES)
    try:
        check_version(path, msgspec.json.decode(text, type=_Versioned).version, STUDY_VERSION)
        design = msgspec.json.decode(text, type=Design)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{path} is damaged: {error}. Restore it, or choose another folder.") from None
    if is_too_deep([design.settings, *(cell.settings for cell in design.cells)]):
        raise BadInput(f"{path} is damaged: it is nested too deep. Restore it, or choose another folder.")
    check_size(len(design.cells), sum(cell.runs for cell in design.cells))
    return design


def write_design(folder: Path, design: Design) -> None:
    # In one order, whichever run came first.
    design = replace(
        design, inputs=dict(sorted(design.inputs.items())), figures=dict(sorted(design.figures.items()))
    )
    write_whole(folder / STUDY_FILE, msgspec.json.format(msgspec.json.encode(design), indent=1) + b"\n")


def parse_shard(shard: object) -> tuple[int, int]:
    """From "I/N" or (I, N)."""
    text = "/".join(map(str, shard)) if isinstance(shard, tuple | list) else str(shard)
    if not (parts := re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)):
        raise BadInput(f"shard is {text[:60]!r}, but must be I/N, such as 0/4 for the first of four.")
    index, count = map(int, parts.groups())
    if index >= count:
        raise BadInput(f"shard is {index}/{count}, but I counts from 0 and must be less than N.")
    return index, count


def check_size(cells: int, runs: int) -> None:
    for count, what, limit in (cells, "cells", MAX_CELLS), (runs, "runs", MAX_RUNS):
        if count > limit:
            raise BadInput(f"the study has {count:,} {what}, but the limit is {limit:,}. Split it.")
