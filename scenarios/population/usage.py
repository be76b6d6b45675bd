"""The dialects, as known from what robots were heard to say."""

from collections import Counter
from collections.abc import Container, Sequence
from itertools import compress
from statistics import fmean
from typing import Any

from hubbub.base.payload import pack, unpack
from hubbub.broker.record.picture import Table

Dialect = list[bytes | None]  # for each concept, the packed message that most use
_MOST_ROWS = 60


class Usage:
    """Keeps the message that each robot last sent for each concept."""

    def __init__(
        self, members: Sequence[range], concepts: int, quorum: float, crashed: Container[int]
    ) -> None:
        self._members, self._quorum, self._crashed = members, quorum, crashed
        self._latest: list[dict[int, bytes]] = [{} for _ in range(concepts)]

    def note(self, robot: int, concept: int, message: Any) -> None:
        self._latest[concept][robot] = pack(message)

    def _living(self) -> list[list[int]]:
        return [[robot for robot in group if robot not in self._crashed] for group in self._members]

    def _commonest(self, robots: Sequence[int], latest: dict[int, bytes]) -> tuple[bytes | None, float]:
        """The message, and the share of these robots that use it."""
        counts = Counter(map(latest.get, robots))
        del counts[None]
        return next(((word, count / len(robots)) for word, count in counts.most_common(1)), (None, 0.0))

    def dialects(self) -> list[Dialect]:
        return [[self._commonest(group, latest)[0] for latest in self._latest] for group in self._living()]

    def _commonest_of_all(self) -> list[tuple[bytes | None, float]]:
        everyone = [robot for group in self._living() for robot in group]
        return [self._commonest(everyone, latest) for latest in self._latest]

    def common_dialect(self) -> Dialect:
        return [word for word, _ in self._commonest_of_all()]

    def agreement(self) -> float:
        """The share of all robots that use a concept's commonest message."""
        return fmean(share for _, share in self._commonest_of_all())

    def has_agreed(self, together: bool) -> bool:
        """A quorum of each group uses one word for each concept, and for no other. Together, the same."""
        dialects = set()
        for group in filter(None, self._living()):
            words = []
            for latest in self._latest:
                word, share = self._commonest(group, latest)
                if share < self._quorum or word in words:
                    return False
                words.append(word)
            dialects.add(tuple(words))
        return len(dialects) == 1 if together else bool(dialects)


def survival(before: Sequence[Dialect], after: Dialect | None) -> dict[str, float | None]:
    """Whose words won, of the concepts on which the groups differed. `after` is None if none did."""
    names = [*(f"kept_{group}" for group in range(len(before))), "new_words"]
    are_contested = [len(set(words) - {None}) > 1 for words in zip(*before)]
    wins = [
        [*(each == word for each in words), word not in words]
        for *words, word in compress(zip(*before, after or ()), are_contested)
    ]
    contested = {"contested": fmean(are_contested) if are_contested else None}
    return contested | dict.fromkeys(names) | dict(zip(names, map(fmean, zip(*wins))))


def lexicon(before: Sequence[Dialect], now: Dialect) -> Table:
    rows = [
        [concept, *("?" if word is None else f"{unpack(word)!r:.40}" for word in words)]
        for concept, words in zip(range(_MOST_ROWS), zip(*before, now))
    ]
    columns = ["concept", *(f"group {group} said" for group in range(len(before))), "most now say"]
    return Table("Lexicon" if len(now) <= _MOST_ROWS else f"Lexicon (first {_MOST_ROWS} rows)", columns, rows)
