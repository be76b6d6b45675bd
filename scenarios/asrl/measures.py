"""Measures of a frozen language."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from math import log2
from pathlib import Path
from random import Random

lazy from scipy.spatial.distance import pdist
lazy from scipy.stats import spearmanr

from hubbub.agents.asrl.language import NONE, Language, words_of
from hubbub.scenarios.asrl.dialect import Dialect, Replay, load_dialect
from hubbub.scenarios.asrl.tasks import Task, all_tasks

_MOST_PHRASES = 500


def accuracy(dialect: Dialect, tasks: Sequence[Task], audience: Dialect | None = None) -> float:
    """The share of tasks that the whole team does right, over all its leaders."""
    replays = [each for leader in range(dialect.leaders) for each in dialect.replay(tasks, leader, audience)]
    return sum(replay.right for replay in replays) / len(replays)


def cross_play(one: Dialect | str | Path, other: Dialect | str | Path) -> float:
    """The accuracy of each dialect's leader with the other's followers, averaged over both ways."""
    one = one if isinstance(one, Dialect) else load_dialect(one)
    other = other if isinstance(other, Dialect) else load_dialect(other, one.language)
    both_ways = [
        accuracy(speaker, all_tasks(speaker.language, speaker.new_meanings), audience)
        for speaker, audience in ((one, other), (other, one))
    ]
    return sum(both_ways) / 2


def information_bits(replays: Sequence[Replay]) -> float:
    """The mutual information of order and signal, given what else the leader senses. Silence is a signal."""
    rows = [((replay.task.context, replay.seen), replay.task.order, replay.signal) for replay in replays]
    bits = (
        _entropy_bits((situation, order) for situation, order, _ in rows)
        + _entropy_bits((situation, signal) for situation, _, signal in rows)
        - _entropy_bits(situation for situation, _, _ in rows)
        - _entropy_bits(rows)
    )
    return max(0.0, round(bits, 9))


def _entropy_bits(values: Iterable[Hashable]) -> float:
    counts = Counter(values)
    total = counts.total()
    return sum(count / total * log2(total / count) for count in counts.values())


def homonyms(replays: Sequence[Replay]) -> list[list[Replay]]:
    """For each signal that, in one context, asks different things of the followers: the tasks on it."""
    uses = defaultdict(list)
    for replay in replays:
        if replay.signal is not None:
            uses[replay.signal, replay.task.context, replay.seen].append(replay)
    return [group for group in uses.values() if len({replay.task.followers for replay in group}) > 1]


def synonyms(dialect: Dialect) -> int:
    """How many signals mean, to every follower, just what another signal means in the same situation."""
    first, *others = (tables.hears for tables in dialect.robots[1:])
    meanings = [
        (key[1:], actions)
        for key, actions in first.items()
        if key[0] != NONE and all(hears.get(key) == actions for hears in others)
    ]
    return len(meanings) - len(set(meanings))


def signals_used(replays: Sequence[Replay]) -> int:
    return len({replay.signal for replay in replays} - {None})


def topographic_similarity(replays: Sequence[Replay], language: Language) -> float | None:
    """Spearman's correlation, over pairs of phrases, of the slots in which orders and signals differ."""
    pairs = [
        (words_of(replay.task.order, language.orders), words_of(replay.signal, language.signals))
        for replay in replays
        if replay.signal is not None and replay.task.context == 0
    ]
    if len(pairs) < 3:
        return None
    sample = Random(0).sample(pairs, min(len(pairs), _MOST_PHRASES))
    distances = [pdist(side, "hamming") for side in zip(*sample)]
    if any(each.min() == each.max() for each in distances):
        return None
    return round(float(spearmanr(*distances).statistic), 9)
