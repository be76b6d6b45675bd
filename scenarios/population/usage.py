"""The dialects, as known from what robots were heard to say."""

from collections import Counter
from collections.abc import Container, Sequence, Sized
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
        if not counts:
            return None, 0.0
        word, count = counts.most_common(1)[0]
        return word, count / len(robots)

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
    by_concept = list(zip(*before))  # each group's word
    contested = [concept for concept, words in enumerate(by_concept) if len(set(words) - {None}) > 1]
    contests = [(by_concept[concept], after[concept]) for concept in contested] if after else []
    shares = {"contested": _share(len(contested), by_concept)}
    for group in range(len(before)):
        shares[f"kept_{group}"] = _share(sum(words[group] == winner for words, winner in contests), contests)
    shares["new_words"] = _share(sum(winner not in words for words, winner in contests), contests)
    return shares


def _share(count: int, whole: Sized) -> float | None:
    return count / len(whole) if len(whole) else None


def lexicon(before: Sequence[Dialect], now: Dialect) -> Table:
    rows = [
        [concept, *("?" if word is None else f"{unpack(word)!r:.40}" for word in words)]
        for concept, words in zip(range(_MOST_ROWS), zip(*before, now))
    ]
    columns = ["concept", *(f"group {group} said" for group in range(len(before))), "most now say"]
    return Table("Lexicon" if len(now) <= _MOST_ROWS else f"Lexicon (first {_MOST_ROWS} rows)", columns, rows)
