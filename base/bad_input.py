"""Refusing what a user gave, and other errors that are told without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from io import BufferedIOBase
from pathlib import Path

_PART_BYTES = 2**20


class BadInput(ValueError):
    """Something the user gave cannot be used. The text names the place, the cause and the way out."""


class Failure(Exception):
    """The input was sound, but the work went wrong. A command prints the text, and exits with 1."""


@contextmanager
def refusing_with(start: str) -> Iterator[None]:
    """Puts these words, such as a file's name, before the text of any `BadInput`."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{start}{error}") from None


def nearest(word: str, known: Iterable[str]) -> str:
    """A suggestion to append to a sentence, if anything is near."""
    folded = {each.casefold(): each for each in known}
    matches = get_close_matches(word[:200].casefold(), folded, n=1)
    return f" Did you mean {folded[matches[0]]}?" if matches else ""


def read_text(path: Path, max_bytes: int) -> str:
    """A user's UTF-8 file, with or without a byte-order mark."""
    try:
        with path.open("rb") as file:
            return read_limited(file, path, max_bytes).decode("utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_limited(file: BufferedIOBase, path: Path, max_bytes: int) -> bytes:
    """In parts, as `read` sets aside all that it is asked for, and a pipe does not know its size."""
    parts, size = [], 0
    while part := file.read(_PART_BYTES):
        parts.append(part)
        size += len(part)
        if size > max_bytes:
            limit = f"{max_bytes // 2**20} MiB" if max_bytes >= 2**20 else f"{max_bytes // 2**10} KiB"
            raise BadInput(f"{path} is larger than the limit of {limit}.")
    return b"".join(parts)
