"""What every stored file needs: to be written whole, and to be of a version that we can read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hubbub.base.bad_input import BadInput


def check_version(path: Path, version: int, newest: int) -> None:
    if not 1 <= version <= newest:
        way_out = "Upgrade hubbub." if version > newest else "Versions start at 1, so it is damaged."
        raise BadInput(
            f"{path} has format version {version}, but this hubbub reads up to {newest}. {way_out}"
        )


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A draft that takes the file's place once it is complete, so that the file is never seen half done."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with naming(path):
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave an empty file in place of a full one
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """The system's error for a full disk names no file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
