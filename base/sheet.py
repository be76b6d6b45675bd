"""A CSV file as a spreadsheet may have saved it, and text that is safe to open in one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from hubbub.base.bad_input import BadInput

_MAX_FIELD_CHARACTERS = 2**26  # a varied setting may be a long list
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-?inf|nan", re.ASCII)
_WITH_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_PERHAPS_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_UNDECODED = re.compile("[\udc80-\udcff]")
# A spreadsheet would run text that starts so as a formula, unless an apostrophe comes first.
_LIKE_A_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Record(NamedTuple):
    line: int
    texts: list[str]
    may_be_torn: bool  # it is one line, and no line end follows


class Sheet:
    """Iterate for the records that are not blank, the header first. `content` is read in the file's place."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path, self.content, self.delimiter = path, content, ","
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_FIELD_CHARACTERS))
        with self._open() as file:
            first = next((line for line in file if line.strip()), "")
        self.delimiter = max(",;\t|", key=re.sub('"[^"]*"', "", first).count)

    def __iter__(self) -> Iterator[Record]:
        latest, number, is_past_the_end = "", 1, False

        def lines(file: TextIO) -> Iterator[str]:
            nonlocal latest, is_past_the_end
            for line in file:
                latest = line
                yield line
            is_past_the_end = True

        with self._open() as file:
            reader = csv.reader(lines(file), delimiter=self.delimiter, skipinitialspace=True)
            try:
                for raw in reader:
                    # csv reads past the end only within quotes, and then makes one value of all those lines.
                    if is_past_the_end and reader.line_num > number:
                        raise csv.Error("a quotation mark is never closed")
                    texts = [_unguarded(text.strip()) for text in raw]
                    is_hint = number == 1 and latest.startswith("sep=")  # Excel's
                    if any(texts) and not is_hint:
                        yield Record(number, texts, reader.line_num == number and latest[-1] not in "\r\n")
                    number = reader.line_num + 1
            except csv.Error as error:
                if reader.line_num > number or latest[-1] in "\r\n":
                    raise BadInput(f"{self.path}, line {number}: {error}. Mend the line.") from None

    def check_encoding(self, record: Record) -> None:
        if _UNDECODED.search("".join(record.texts)):
            raise BadInput(
                f"{self.path}, line {record.line}: the encoding is not UTF-8, but perhaps Windows-1252 or "
                'UTF-16. Save the file as "CSV UTF-8".'
            )

    def number(self, text: str) -> int | float:
        """With a decimal point or comma. A `ValueError` continues the sentence "it is 1,500, which ..."."""
        has_comma = "," in text
        # 1,500 is a fraction only among decimal commas, and 1.500 only where there are none.
        is_in_doubt = (has_comma or self.delimiter != ",") and _PERHAPS_THOUSANDS.fullmatch(text)
        if is_in_doubt and has_comma != self._has_decimal_commas:
            raise ValueError("may be a fraction or have a thousands separator")
        word = text.lower().replace(",", ".")
        if not _NUMBER.fullmatch(word):
            raise ValueError("is not a plain number")
        return int(word) if len(word) < 40 and word.lstrip("-+").isdecimal() else float(word)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        texts = (text for record in self for text in record.texts)
        return any(_WITH_COMMA.fullmatch(text) and not _PERHAPS_THOUSANDS.fullmatch(text) for text in texts)

    def _open(self) -> TextIO:
        is_on_disk = self.content is None and self.path.exists()
        file = self.path.open("rb") if is_on_disk else io.BytesIO(self.content or b"")
        # A torn last line may end inside a character, so `check_encoding` is left to the caller.
        return io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline="")


def csv_line(values: Iterable[Any]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\r\n").writerow(map(_guarded, values))  # so that it quotes either
    return line.getvalue()[:-2].encode(errors="replace") + b"\n"


def _guarded(value: Any) -> Any:
    if isinstance(value, str):
        is_formula = _LIKE_A_FORMULA.match(value) and not _NUMBER.fullmatch(value)
        return "'" + value if is_formula else value
    return str(value).lower() if isinstance(value, bool) else value


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _LIKE_A_FORMULA.match(text) else text
