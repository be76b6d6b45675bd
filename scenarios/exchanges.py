"""Measures of a language, from nothing but what was meant, said and done."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from math import comb, log2
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

lazy from scipy.spatial import KDTree
lazy from scipy.spatial.distance import pdist
lazy from scipy.stats import spearmanr

from hubbub.base.payload import checked, pack

_SHUFFLES = 8
_MOST_MEANINGS = 500
_ROUNDING_BITS = 1e-9


class Exchange(NamedTuple):
    """One message. Only exchanges of one situation are compared with each other."""

    meaning: Hashable  # what the speaker had to get across
    message: Any  # anything that can be sent, or None for silence
    responses: Mapping[Any, Any] = {}  # by listener, or by (listener, whatever else it sensed)
    situation: Hashable = None  # what else the speaker sensed


def information_bits(exchanges: Iterable[Exchange]) -> float:
    """The mutual information of meaning and message, less what so few exchanges would show by chance."""
    groups, rng = _by_situation(exchanges), Random(0)
    bits = sum(
        len(group) * _adjusted_bits([each.meaning for each in group], _symbols(group), rng)
        for group in groups
    )
    return max(0.0, round(bits / max(1, sum(map(len, groups))), 9))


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
    counts: Counter[tuple[Any, ...]] = Counter()
    for situation, group in enumerate(_by_situation(exchanges)):
        for exchange, symbol in zip(group, _symbols(group)):
            counts.update(((situation, who), symbol, pack(did)) for who, did in exchange.responses.items())

    def pairs(same_message: bool, same_response: bool) -> int:
        alike: Counter[Hashable] = Counter()
        for (listener, symbol, response), count in counts.items():
            alike[listener, same_message and symbol, same_response and response] += count
        return sum(comb(count, 2) for count in alike.values())

    same, steady = pairs(True, False), pairs(True, True)
    different, unmoved = pairs(False, False) - same, pairs(False, True) - steady
    if not different:
        return 0.0
    return max(0.0, round((steady / same if same else 1) - unmoved / different, 9))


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


def _symbols(group: Sequence[Exchange]) -> list[Hashable]:
    """Noisy vectors are never the same twice, so each stands for the meaning of the nearest other one."""
    symbols: list[Hashable] = [pack(each.message) for each in group]
    spoken = [place for place, each in enumerate(group) if each.message is not None]
    meanings = [group[place].meaning for place in spoken]
    are_noisy = len({symbols[place] for place in spoken}) > max(len(spoken) / 2, len(set(meanings)))
    if are_noisy and (vectors := _vectors([group[place].message for place in spoken])):
        _, nearest = KDTree(vectors).query(vectors, k=2)
        for row, (first, second) in enumerate(nearest.tolist()):
            symbols[spoken[row]] = (meanings[second if first == row else first],)
    return symbols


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
