"""Measures of a language, from nothing but what was meant, said and done."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from math import comb, log2
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.cluster.vq import kmeans, vq
lazy from scipy.spatial import KDTree
lazy from scipy.spatial.distance import pdist
lazy from scipy.stats import spearmanr

from hubbub.base.payload import checked, pack

_SHUFFLES = 8
_MOST_MEANINGS = 500
_MOST_CLUSTERS = 32
_ROUNDING_BITS = 1e-9


class Exchange(NamedTuple):
    """One message. Only exchanges of one situation are compared with each other."""

    meaning: Hashable  # what the speaker had to get across
    message: Any  # anything that can be sent, or None for silence
    responses: Mapping[Any, Any] = {}  # by listener, or by (listener, whatever else it sensed)
    situation: Hashable = None  # what else the speaker sensed


type _Reading = Callable[[Sequence[Exchange]], list[Hashable]]  # gives a symbol for each message


def information_bits(exchanges: Iterable[Exchange]) -> float:
    """The mutual information of meaning and message, less what so few exchanges would show by chance."""
    groups, rng = _by_situation(exchanges), Random(0)

    def bits(read: _Reading) -> float:
        return sum(
            len(group) * _adjusted_bits([each.meaning for each in group], read(group), rng)
            for group in groups
        )

    return max(0.0, round(max(map(bits, _readings(groups))) / max(1, sum(map(len, groups))), 9))


def _adjusted_bits(meanings: list[Hashable], symbols: list[Hashable], rng: Random) -> float:
    """Vinh, Epps and Bailey's adjustment: shuffled messages give 0, and a fixed code its exact value."""
    of_meanings, of_symbols = _entropy_bits(meanings), _entropy_bits(symbols)

    def shared(paired: list[Hashable]) -> float:
        return of_meanings + of_symbols - _entropy_bits(zip(meanings, paired))

    bits, most = shared(symbols), min(of_meanings, of_symbols)
    if bits > of_symbols - _ROUNDING_BITS:  # a meaning always has the same message
        return bits
    chance = fmean(shared(rng.sample(symbols, len(symbols))) for _ in range(_SHUFFLES))
    return most * (bits - chance) / (most - chance) if most - chance > _ROUNDING_BITS else 0.0


def _entropy_bits(values: Iterable[Hashable]) -> float:
    counts = Counter(values)
    total = counts.total()
    return sum(count / total * log2(total / count) for count in counts.values())


def influence(exchanges: Iterable[Exchange]) -> float:
    """The chance that a listener answers two different messages differently, less that for the same twice."""
    groups = _by_situation(exchanges)
    return max(0.0, *(round(_influence(groups, read), 9) for read in _readings(groups)))


def _influence(groups: Sequence[Sequence[Exchange]], read: _Reading) -> float:
    counts: Counter[tuple[Any, ...]] = Counter()
    for situation, group in enumerate(groups):
        for exchange, symbol in zip(group, read(group)):
            counts.update(((situation, who), symbol, pack(did)) for who, did in exchange.responses.items())

    def pairs(same_message: bool, same_response: bool) -> int:
        alike: Counter[Hashable] = Counter()
        for (listener, symbol, response), count in counts.items():
            alike[listener, same_message and symbol, same_response and response] += count
        return sum(comb(count, 2) for count in alike.values())

    same, steady = pairs(True, False), pairs(True, True)
    different, unmoved = pairs(False, False) - same, pairs(False, True) - steady
    return (steady / same if same else 1) - unmoved / different if different else 0.0


def topographic_similarity(exchanges: Iterable[Exchange]) -> float | None:
    """Spearman's correlation of the distances between meanings and those between their messages.

    It takes each meaning's first message in the first situation. None if either distance never varies.
    """
    groups = _by_situation(each for each in exchanges if each.message is not None)
    pairs = list({each.meaning: each.message for each in groups[0][::-1]}.items()) if groups else []
    if len(pairs) < 3:
        return None
    sample = Random(0).sample(pairs, min(len(pairs), _MOST_MEANINGS))
    distances = [_distances(side) for side in zip(*sample)]
    if any(each.min() == each.max() for each in distances):
        return None
    return round(float(spearmanr(*distances).statistic), 9)


def _distances(values: Sequence[Any]) -> Any:
    """Euclid's between vectors of floats, and otherwise the share of places in which two differ."""
    if vectors := _vectors(values):
        return pdist(vectors).round(12)  # or rounding would rank distances that are equal
    rows = [list(_parts(checked(value))) for value in values]
    width, codes = max(1, *map(len, rows)), dict[bytes, int]()
    padded = [
        [codes.setdefault(pack(part), len(codes)) for part in row] + [-1] * (width - len(row)) for row in rows
    ]
    return pdist(padded, "hamming")


def _by_situation(exchanges: Iterable[Exchange]) -> list[list[Exchange]]:
    groups = defaultdict(list)
    for exchange in exchanges:
        groups[exchange.situation].append(exchange)
    return list(groups.values())


def _readings(groups: Sequence[Sequence[Exchange]]) -> list[_Reading]:
    """Noisy vectors are never the same twice, so they are sorted into symbols, in two ways.

    Sorting can only lose what a message carries, so the way that shows the most is the nearer to the truth.
    """
    ways = (_by_neighbour, _by_cluster) if any(map(_noisy_vectors, groups)) else (_by_neighbour,)
    return [partial(_symbols, sort=way) for way in ways]


def _symbols(
    group: Sequence[Exchange], sort: Callable[[Any, list[Hashable]], Sequence[Hashable]]
) -> list[Hashable]:
    if not (vectors := _noisy_vectors(group)):
        return [pack(each.message) for each in group]
    symbols = iter(sort(vectors, [each.meaning for each in group if each.message is not None]))
    return [None if each.message is None else (next(symbols),) for each in group]


def _noisy_vectors(group: Sequence[Exchange]) -> list[list[float]] | None:
    """The messages, if they are vectors that vary even for one meaning, and seldom recur."""
    spoken = [each for each in group if each.message is not None]
    distinct = len({pack(each.message) for each in spoken})
    are_noisy = distinct > max(len(spoken) / 2, len({each.meaning for each in spoken}))
    return _vectors([each.message for each in spoken]) if are_noisy else None


def _by_neighbour(vectors: list[list[float]], meanings: list[Hashable]) -> list[Hashable]:
    """Each stands for the meaning of the nearest other."""
    _, nearest = KDTree(vectors).query(vectors, k=2)
    return [
        meanings[second if first == row else first] for row, (first, second) in enumerate(nearest.tolist())
    ]


def _by_cluster(vectors: list[list[float]], meanings: list[Hashable]) -> list[Hashable]:
    """As many clusters as there are meanings, which also finds words that have nothing to do with those."""
    points = np.array(vectors)
    points /= np.ptp(points) or 1  # as k-means stops at a fixed tolerance
    middles, _ = kmeans(points, min(len(set(meanings)), _MOST_CLUSTERS), rng=0)
    clusters: list[Hashable] = vq(points, middles)[0].tolist()
    return clusters


def _vectors(values: Sequence[Any]) -> list[list[float]] | None:
    """If all are as many finite numbers, with a float among them."""
    rows = [list(_parts(checked(value))) for value in values]
    parts = [part for row in rows for part in row]
    are_numbers = all(type(part) in (int, float) and abs(part) < 1e100 for part in parts)
    return rows if are_numbers and float in map(type, parts) and len(set(map(len, rows))) == 1 else None


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _parts(part)
    elif isinstance(value, str | bytes):
        yield from value
    else:
        yield value
