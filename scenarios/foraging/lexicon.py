"""What the foragers' signals have come to mean, read from their tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from math import isqrt

from hubbub.agents.foraging.body import decimetres
from hubbub.agents.foraging.cells import Cells
from hubbub.agents.lexicon import Words
from hubbub.broker.record.picture import Table
from hubbub.scenarios.foraging.zones import Zone

_ROBOTS_SHOWN = 8


def shares_by_cell(zones: Sequence[Zone], cells: Cells) -> list[float]:
    """Of the places at which a patch may be laid."""
    counts = Counter(cells.cell_at(decimetres(spot)) for zone in zones for spot in zone.spots.tolist())
    return [counts[cell] / counts.total() for cell in range(cells.across**2)]


def tip_accuracy(words: Mapping[int, Words], shares: Sequence[float]) -> float | None:
    """The chance that one robot's signal for a new patch sends another to its cell."""
    if len(words) < 2:
        return None
    return sum(share * _understood(words, cell) for cell, share in enumerate(shares))


def _understood(words: Mapping[int, Words], cell: int) -> float:
    said = Counter(each.says[cell] for each in words.values())
    pairs = sum(
        said[signal] - (each.says[cell] == signal)
        for each in words.values()
        for signal, meaning in enumerate(each.hears)
        if meaning == cell
    )
    return pairs / max(1, len(words) * (len(words) - 1))


def lexicon(words: Mapping[int, Words], shares: Sequence[float]) -> Table:
    shown = dict(islice(words.items(), _ROBOTS_SHOWN))
    rows = [
        [
            "column {1}, row {0}".format(*divmod(cell, isqrt(len(shares)))),
            f"{share:.0%}",
            *("?" if each.says[cell] is None else str(each.says[cell]) for each in shown.values()),
            f"{_understood(words, cell):.0%}",
        ]
        for cell, share in enumerate(shares)
        if share
    ]
    return Table(
        "Lexicon", ["cell", "of patches", *(f"robot {robot} says" for robot in shown), "understood"], rows
    )
