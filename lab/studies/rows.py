"""runs.csv: a line for each run."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hubbub.noise.bad_input import BadInput
from hubbub.studies.design import STUDY_FILE, VARIANT, CellDesign, Design, place
from hubbub.toml_text import format_value, parse_value

RUNS_FILE = "runs.csv"
OUTCOMES = ("finished", "timed_out", "failed")
MAX_METRICS = 500
_OWN_COLUMNS = ("seed", "outcome", "error", "digest")
_DIGEST = re.compile(r"[0-9a-f]{32,}")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-?inf|nan", re.ASCII)
_TRUTHS = {"true": True, "false": False}
# A spreadsheet would run text that starts so as a formula, unless an apostrophe comes first.
_LIKE_A_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_METRIC_PREFIX = "metric."

Metric = bool | int | float


class Row(NamedTuple):
    cell: int  # its place in the design
    seed: int
    outcome: str
    metrics: dict[str, Metric]  # without those that were None
    error: str = ""
    digest: str = ""


def metric_column(name: str, design: Design) -> str:
    """A metric may share its name with a setting that is varied, or may come to be."""
    taken = name in (*_OWN_COLUMNS, *design.columns, *design.settings) or name.startswith(_METRIC_PREFIX)
    return _METRIC_PREFIX + name if taken else name


class Layout:
    """Turns rows into lines. The digest is last, so that a line that was cut short shows it."""

    def __init__(self, design: Design, metrics: Iterable[str]) -> None:
        self.metrics = dict.fromkeys(metrics)
        names = [metric_column(name, design) for name in self.metrics]
        self.header = _line([*design.columns, "seed", "outcome", *names, "error", "digest"])
        self._cells = [_cell_values(cell, design) for cell in design.cells]

    def line(self, row: Row) -> bytes:
        metrics = map(row.metrics.get, self.metrics)
        return _line([*self._cells[row.cell], row.seed, row.outcome, *metrics, row.error, row.digest])


class Reader:
    """The rows of a folder, checked against its design. A last line that was cut short is left out."""

    def __init__(self, folder: Path, design: Design) -> None:
        self.path, self.design = folder / RUNS_FILE, design
        self._line_is_whole, self._line_number = True, 0
        self._header = next(self._records(), [])
        self._metrics = {
            column: column.removeprefix(_METRIC_PREFIX)
            for column in self._header
            if column and column not in (*_OWN_COLUMNS, *design.columns)
        }
        self.metrics = list(self._metrics.values())
        columns = design.columns
        self._cells = {place(cell.coordinates, columns): n for n, cell in enumerate(design.cells)}
        # As hubbub writes them. `_cell` adds other spellings as it meets them.
        self._cell_by_texts: dict[tuple[str | None, ...], int] = {
            tuple(map(str, _cell_values(cell, design))): n for n, cell in enumerate(design.cells)
        }
        if self._header:
            self._check_header()

    def __iter__(self) -> Iterator[Row]:
        seen = [bytearray(cell.runs) for cell in self.design.cells]
        columns, records = self.design.columns, self._records()
        header = next(records, [])
        if header != self._header:
            raise self._refusal("the columns changed while it was being read", "Try again.")
        for record in records:
            if not self._line_is_whole and (
                len(record) < len(header) or (header[-1] == "digest" and not _DIGEST.fullmatch(record[-1]))
            ):
                return
            if len(record) != len(header):
                raise self._refusal(f"it has {len(record)} values, but the header has {len(header)}")
            row = self._row(dict(zip(header, record)), columns)
            done, number = seen[row.cell], row.seed - self.design.seed
            if not 0 <= number < len(done):
                raise self._refusal(f"seed {row.seed} is not one that {STUDY_FILE} has for its cell")
            if done[number]:
                raise self._refusal(f"seed {row.seed} is there twice for one cell")
            done[number] = True
            yield row

    def _records(self) -> Iterator[list[str]]:
        if not self.path.exists():
            return
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            for self._line_number, line in enumerate(file, 1):
                self._line_is_whole = line.endswith(("\n", "\r"))
                try:
                    record = [_unguarded(text.strip()) for text in next(csv.reader([line]))]
                except csv.Error as error:
                    if not self._line_is_whole:
                        return
                    raise self._refusal(str(error)) from None
                if any(record):
                    yield record

    def _check_header(self) -> None:
        way_out = "hubbub writes UTF-8 with commas and the header first: save it so, or restore it."
        for column in (*_OWN_COLUMNS, *self.design.columns):
            if column not in self._header and column not in self.design.once_fixed:
                raise self._refusal(f"there is no column {column}", way_out)
        named = [column for column in self._header if column]
        if len(set(named)) < len(named) or len(set(self.metrics)) < len(self.metrics):
            raise self._refusal("two columns have one name", way_out)
        if len(self.metrics) > MAX_METRICS:
            raise self._refusal(f"it has more than the limit of {MAX_METRICS} metrics", way_out)

    def _row(self, texts: dict[str, str], columns: list[str]) -> Row:
        seed, outcome, digest = texts["seed"], texts["outcome"], texts["digest"]
        if not (seed.isdecimal() and len(seed) < 20):
            raise self._refusal(f"seed is {seed[:40]!r}, which is not a whole number")
        if outcome not in OUTCOMES:
            raise self._refusal(f"outcome is {outcome[:40]!r}, which is not one of {', '.join(OUTCOMES)}")
        if not (_DIGEST.fullmatch(digest) or (outcome == "failed" and not digest)):
            raise self._refusal(f"{digest[:40]!r} is not a digest")
        metrics = {
            name: self._metric(name, texts[column]) for column, name in self._metrics.items() if texts[column]
        }
        cell = self._cell(tuple(map(texts.get, columns)), columns)
        return Row(cell, int(seed), outcome, metrics, texts["error"], digest)

    def _metric(self, name: str, text: str) -> Metric:
        word = text.lower()
        if word in _TRUTHS:
            return _TRUTHS[word]
        if not _NUMBER.fullmatch(word):
            way_out = "Mend it, or delete the column if it is not hubbub's."
            raise self._refusal(
                f"{name} is {text[:40]!r}, which is not a plain number, true or false", way_out
            )
        return int(word) if len(word) < 40 and word.lstrip("-+").isdecimal() else float(word)

    def _cell(self, texts: tuple[str | None, ...], columns: list[str]) -> int:
        if texts not in self._cell_by_texts:
            given = {key: text for key, text in zip(columns, texts) if text}
            try:
                values = {key: text if key == VARIANT else parse_value(text) for key, text in given.items()}
                absent = {key: self.design.once_fixed[key] for key in columns if key not in self._header}
                self._cell_by_texts[texts] = self._cells[place(values | absent, columns)]
            except (KeyError, TypeError, BadInput):
                words = " ".join(f"{key}={text[:40]}" for key, text in given.items())
                raise self._refusal(f"{STUDY_FILE} has no cell {words or 'without settings'}") from None
        return self._cell_by_texts[texts]

    def _refusal(
        self, cause: str, way_out: str = "Mend the line, or delete it to have it run again."
    ) -> BadInput:
        return BadInput(f"{self.path}, line {self._line_number}: {cause}. {way_out}")


def _cell_values(cell: CellDesign, design: Design) -> list[Any]:
    """Each as it would be typed after KEY=. Numbers stay numbers, so that a minus sign is not guarded."""
    typed = {
        key: value if isinstance(value, int | float) else format_value(value)
        for key, value in cell.settings.items()
    }
    return [cell.variant if key == VARIANT else typed.get(key, "") for key in design.columns]


def _line(values: list[Any]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_guarded, values))
    return line.getvalue().encode(errors="replace")


def _guarded(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if _LIKE_A_FORMULA.match(value) else value
    return str(value).lower() if isinstance(value, bool) else value


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _LIKE_A_FORMULA.match(text) else text
