"""Writes a file anew with its records in order, without holding them in memory."""

import tempfile
from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hubbub.base.files import replacing


def write_sorted(path: Path, header: bytes, records: Iterable[tuple[int, bytes]]) -> None:
    """Each record comes with its rank. Of those with one rank, the last stands."""
    ranks, offsets = array("q"), array("q", [0])
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        for rank, record in records:
            ranks.append(rank)
            offsets.append(offsets[-1] + spool.write(record))
        _, from_the_end = np.unique(np.array(ranks, np.int64)[::-1], return_index=True)
        with replacing(path) as file:
            file.write(header)
            for index in len(ranks) - 1 - from_the_end:
                spool.seek(offsets[index])
                file.write(spool.read(offsets[index + 1] - offsets[index]))
