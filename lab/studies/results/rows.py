"""runs.csv: a line for each run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from hubbub.base.bad_input import BadInput
from hubbub.base.sheet import Sheet, csv_line
from hubbub.printing import printable
from hubbub.settings.toml_text import LOOSE_NUMBER, format_value, parse_value
from hubbub.studies.define.design import FATE, STUDY_FILE, VARIANT, CellDesign, Design, place

RUNS_FILE = "runs.csv"
OUTCOMES = ("finished", "timed_out", "failed")
MAX_METRICS = 500
MAX_REMARKS = 20  # of one run
MAX_REMARK_CHARACTERS = 300
_OWN_COLUMNS = ("seed", "outcome", "error", "digest")
_DIGEST = re.compile(r"[0-9a-f]{32,}")
_TRUTHS = {"true": True, "false": False}
# Wider than what is read, so that a metric that a spreadsheet has formatted is refused, not passed over.
_LIKE_A_METRIC = re.compile(r"\W*\d[\d\W]*(e[-+]?\d+)?|-?inf|nan|true|false", re.IGNORECASE)
_METRIC_PREFIX = "metric."
_BETWEEN_REMARKS = " | "

Metric = bool | int | float


class Row(NamedTuple):
    cell: int  # its place in the design
    seed: int
    outcome: str
    metrics: dict[str, Metric]  # without those that were None
    error: str = ""
    digest: str = ""
    remarks: tuple[str, ...] = ()
    added: tuple[str, ...] = ()  # its text in each column that a user has added


def metric_column(name: str, design: Design) -> str:
    """A metric may share its name with a setting that is varied, or may come to be."""
    others = (*_OWN_COLUMNS, remarks_column(design), *design.columns, *design.settings)
    return _METRIC_PREFIX + name if name in others or name.startswith(_METRIC_PREFIX) else name


def remarks_column(design: Design) -> str:
    return "run.remarks" if "remarks" in (*design.columns, *design.settings) else "remarks"


def remarks_text(remarks: Sequence[str]) -> str:
    """One line of bounded length."""
    if len(remarks) > MAX_REMARKS:
        remarks = [*remarks[: MAX_REMARKS - 1], f"{len(remarks) - MAX_REMARKS + 1:,} more are left out."]
    lines = []
    for remark in map(str, remarks):
        if len(remark) > MAX_REMARK_CHARACTERS:
            remark = remark[: MAX_REMARK_CHARACTERS - 3] + "..."
        lines.append(" ".join("/" if word == "|" else word for word in printable(remark).split()))
    return _BETWEEN_REMARKS.join(filter(None, lines))


class Layout:
    """Turns rows into lines. The digest is last, so that a line that was cut short shows it."""

    def __init__(
        self, design: Design, metrics: Iterable[str], has_remarks: bool = False, added: Sequence[str] = ()
    ) -> None:
        self.metrics, self.has_remarks, self.added = dict.fromkeys(metrics), has_remarks, added
        names = [metric_column(name, design) for name in self.metrics]
        remarks = [remarks_column(design)] if has_remarks else []
        self.header = csv_line(
            [*design.columns, "seed", "outcome", *names, "error", *remarks, *added, "digest"]
        )
        # A fate that a run does not name is one that no reception met.
        self._no_receptions = {name: 0 for name, column in design.figures.items() if column.kind == FATE}
        self._cells = [_cell_values(cell, design) for cell in design.cells]

    def line(self, row: Row) -> bytes:
        if_absent = {} if row.outcome == "failed" else self._no_receptions
        metrics = map((if_absent | row.metrics).get, self.metrics)
        remarks = [remarks_text(row.remarks)] if self.has_remarks else []
        added = row.added or [""] * len(self.added)
        return csv_line(
            [*self._cells[row.cell], row.seed, row.outcome, *metrics, row.error, *remarks, *added, row.digest]
        )


class Reader:
    """The rows of a folder, checked against its design. A last line that was cut short is left out."""

    def __init__(self, folder: Path, design: Design, spellings: Iterable[str] = ()) -> None:
        """`spellings` are names of metrics, for a header whose letter case has been changed."""
        self.path, self.design = folder / RUNS_FILE, design
        self._sheet = Sheet(self.path)
        self._line_number, self._header = 0, list[str]()
        for record in islice(self._sheet, 1):
            self._sheet.check_encoding(record)
            self._line_number, self._header = record.line, record.texts
        own = [*_OWN_COLUMNS, *design.columns]
        names = _respelled(self._header, own)
        self.is_recased = "seed" in names and "seed" not in self._header
        self._own = {name: index for index, name in enumerate(names) if name in own}
        if names:
            self._check_header(names)
        others = [index for index, name in enumerate(names) if name not in own]
        self._metrics = self._name_metrics(self._metrics_among(others), spellings)
        self.metrics = list(self._metrics.values())
        rest = [index for index in others if index not in self._metrics]
        self._remarks = next((n for n in rest if names[n].lower() == remarks_column(design)), None)
        self.has_remarks = self._remarks is not None
        self._added = [index for index in rest if index != self._remarks]
        self.added = [names[index] for index in self._added]
        self._cells = {place(cell.coordinates, design.columns): n for n, cell in enumerate(design.cells)}
        # As hubbub writes them. `_cell` adds other spellings as it meets them.
        self._cell_by_texts: dict[tuple[str | None, ...], int] = {
            tuple(map(str, _cell_values(cell, design))): n for n, cell in enumerate(design.cells)
        }

    def __iter__(self) -> Iterator[Row]:
        seen = [bytearray(cell.runs) for cell in self.design.cells]
        columns, header, records = self.design.columns, self._header, iter(self._sheet)
        if any(first.texts != header for first in islice(records, 1)):
            raise self._refusal("the columns changed while it was being read", "Try again.")
        for record in records:
            self._line_number, texts, may_be_torn = record
            if may_be_torn and len(texts) < len(header):
                return
            if may_be_torn and header[-1] == "digest" and not _DIGEST.fullmatch(texts[-1].lower()):
                return
            self._sheet.check_encoding(record)
            if len(texts) <= max(self._own.values()) or any(texts[len(header) :]):
                raise self._refusal(f"it has {len(texts)} values, but the header has {len(header)}")
            row = self._row(texts + [""] * (len(header) - len(texts)), columns)
            done, number = seen[row.cell], row.seed - self.design.seed
            if not 0 <= number < len(done):
                raise self._refusal(f"seed {row.seed} is not one that {STUDY_FILE} has for its cell")
            if done[number]:
                raise self._refusal(f"seed {row.seed} is there twice for one cell")
            done[number] = True
            yield row

    def _check_header(self, names: list[str]) -> None:
        way_out = "The first line must name the columns, as hubbub wrote it."
        for column in (*_OWN_COLUMNS, *self.design.columns):
            if column not in names and column not in self.design.once_fixed:
                raise self._refusal(f"there is no column {column}", way_out)
        named = [name for name in names if name]
        if len(set(named)) < len(named):
            raise self._refusal("two columns have one name", "Rename or delete one.")

    def _metrics_among(self, indices: list[int]) -> list[int]:
        """Metrics stand between outcome and error, and hold numbers or nothing. The rest are a user's."""
        indices = [index for index in indices if self._header[index]]
        own = [self._own[column] for column in _OWN_COLUMNS if column in self._own]
        if own and own == sorted(own):  # or else the columns have been shuffled
            indices = [index for index in indices if self._own["outcome"] < index < self._own["error"]]
        unsure, wordy = set(indices), set()
        for record in islice(self._sheet, 1, None):
            if not unsure or (record.may_be_torn and len(record.texts) < len(self._header)):
                break
            given = {index for index in unsure if index < len(record.texts) and record.texts[index]}
            unsure -= {index for index in given if _LIKE_A_METRIC.fullmatch(record.texts[index])}
            wordy |= given
        return [index for index in indices if index not in unsure & wordy]

    def _name_metrics(self, indices: list[int], spellings: Iterable[str]) -> dict[int, str]:
        design, columns = self.design, [self._header[index] for index in indices]
        if self.is_recased:
            columns = [column.lower() for column in columns]
        known = [
            *design.figures,
            *design.censored,
            *design.show,
            *(metric for cell in design.cells for metric in cell.paper),
        ]
        names = _respelled([column.removeprefix(_METRIC_PREFIX) for column in columns], [*known, *spellings])
        if len(set(names)) < len(names):
            raise self._refusal("two columns have one name", "Rename or delete one.")
        if len(names) > MAX_METRICS:
            raise self._refusal(f"it has more than the limit of {MAX_METRICS} metrics", "Delete some.")
        return dict(zip(indices, names))

    def _row(self, texts: list[str], columns: list[str]) -> Row:
        own = {name: texts[index] for name, index in self._own.items()}
        seed, outcome, digest = own["seed"], own["outcome"].lower(), own["digest"].lower()
        if not (seed.isdecimal() and len(seed) < 20):
            raise self._refusal(f"seed is {seed[:40]!r}, which is not a whole number")
        if outcome not in OUTCOMES:
            raise self._refusal(f"outcome is {outcome[:40]!r}, which is not one of {', '.join(OUTCOMES)}")
        if not (_DIGEST.fullmatch(digest) or (outcome == "failed" and not digest)):
            raise self._refusal(f"{digest[:40]!r} is not a digest")
        metrics = {name: self._metric(name, texts[n]) for n, name in self._metrics.items() if texts[n]}
        cell = self._cell(tuple(map(own.get, columns)), columns)
        remarked = "" if self._remarks is None else texts[self._remarks]
        remarks = tuple(remarked.split(_BETWEEN_REMARKS)) if remarked else ()
        added = tuple(texts[index] for index in self._added)
        return Row(cell, int(seed), outcome, metrics, own["error"], digest, remarks, added)

    def _metric(self, name: str, text: str) -> Metric:
        if (word := text.lower()) in _TRUTHS:
            return _TRUTHS[word]
        try:
            return self._sheet.number(text)
        except ValueError as error:
            way_out = "Mend it or, if the column is your own, move it to the end."
            raise self._refusal(f"{name} is {text[:40]!r}, which {error}", way_out) from None

    def _cell(self, texts: tuple[str | None, ...], columns: list[str]) -> int:
        if texts not in self._cell_by_texts:
            given = {key: text for key, text in zip(columns, texts) if text}
            try:
                values = {key: text if key == VARIANT else self._setting(text) for key, text in given.items()}
                absent = {key: self.design.once_fixed[key] for key in columns if key not in self._own}
                spot = place(values | absent, columns)
                if spot not in self._cells:
                    (spot,) = self._spots_in_any_case[str(spot).lower()]
                self._cell_by_texts[texts] = self._cells[spot]
            except TypeError, ValueError:
                words = " ".join(f"{key}={text[:40]}" for key, text in given.items())
                raise self._refusal(f"{STUDY_FILE} has no cell {words or 'without settings'}") from None
        return self._cell_by_texts[texts]

    @cached_property
    def _spots_in_any_case(self) -> defaultdict[str, list[tuple[str, ...]]]:
        spots = defaultdict(list)
        for spot in self._cells:
            spots[str(spot).lower()].append(spot)
        return spots

    def _setting(self, text: str) -> Any:
        if "," in text:
            with suppress(ValueError):
                return self._sheet.number(text)
        # Format 1 began with such text unquoted.
        if LOOSE_NUMBER.fullmatch(text) and any(text in cell.settings.values() for cell in self.design.cells):
            return text
        return parse_value(text)

    def _refusal(
        self, cause: str, way_out: str = "Mend the line, or delete it to have it run again."
    ) -> BadInput:
        return BadInput(f"{self.path}, line {self._line_number}: {cause}. {way_out}")


def _respelled(names: list[str], known: list[str]) -> list[str]:
    """The names, with a known one that they lack in place of one that differs from it only in letter case."""
    lacking = {name.lower(): name for name in set(known).difference(names)}
    return [name if name in known else lacking.pop(name.lower(), name) for name in names]


def _cell_values(cell: CellDesign, design: Design) -> list[Any]:
    """Each as it would be typed after KEY=."""
    typed = {
        key: value if isinstance(value, int | float) else format_value(value)
        for key, value in cell.settings.items()
    }
    return [cell.variant if key == VARIANT else typed.get(key, "") for key in design.columns]
