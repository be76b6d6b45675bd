"""Tables and paragraphs, as text for a terminal and as HTML for a notebook."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from itertools import islice
from typing import Any

lazy from tabulate import tabulate

from hubbub.broker.record.picture import Table

Part = Table | str


def tabulated(rows: Sequence[Sequence[Any]], columns: Sequence[str] = (), **options: Any) -> str:
    """Cells are printed as they are given, also those that look like numbers."""
    options.setdefault("tablefmt", "simple" if columns else "plain")
    return str(tabulate(rows, columns, disable_numparse=True, **options))


def as_text(parts: Iterable[Part], lay_out: Callable[[Any, Any], str] = tabulated) -> str:
    """`lay_out` is given a table's rows and columns."""
    blocks = []
    for part in parts:
        if isinstance(part, str):
            blocks.append(part)
        else:
            lines = lay_out(part.rows, part.columns)
            blocks.append(f"{part.title}\n{lines}" if part.title else lines)
    return "\n\n".join(blocks)


def as_html(parts: Iterable[Part]) -> str:
    blocks = []
    for part in parts:
        if isinstance(part, str):
            blocks.append(f'<p style="white-space: pre-wrap">{escape(part)}</p>')
        else:
            heading = f"<h4>{escape(part.title)}</h4>" if part.title else ""
            blocks.append(heading + tabulated(part.rows, part.columns, tablefmt="html"))
    return "\n".join(blocks)


def printable(text: str) -> str:
    """With a space for each line break or other control character."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def some_of(names: Iterable[object], count: int, most: int = 8) -> str:
    """The first of so many, and how many more there are."""
    listed = ", ".join(map(str, islice(names, most)))
    return f"{listed} and {count - most:,} more" if count > most else listed
