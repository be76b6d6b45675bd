"""Measures of a frozen language."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hubbub.agents.asrl.language import NONE, Language, words_of
from hubbub.base.payload import pack
from hubbub.scenarios.asrl.dialect import Dialect, Replay, load_dialect
from hubbub.scenarios.asrl.tasks import Task, all_tasks
from hubbub.scenarios.exchanges import Exchange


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


def exchanges(dialect: Dialect, tasks: Sequence[Task]) -> list[Exchange]:
    """Robot 0's. A follower that watches is asked for each sight, as that would follow the signal too."""
    language, found = dialect.language, []
    for replay in dialect.replay(tasks):
        sights = language.sights[1:] if language.watch == "current" else [replay.seen]
        responses: dict[Hashable, object] = {
            (follower, sight): tables.hears.get((replay.signal, replay.task.context, sight), ())
            for follower, tables in enumerate(dialect.robots[1:])
            for sight in sights
        }
        found.append(as_exchange(replay.task, replay.signal, responses, language, replay.seen))
    return found


def as_exchange(
    task: Task, said: Any, responses: Mapping[Hashable, Any], language: Language, seen: int = NONE
) -> Exchange:
    """With the order and the signal as their words. `seen` is the action that the speaker saw."""
    message = words_of(said, language.signals) if language.is_signal(said) else said
    return Exchange(words_of(task.order, language.orders), message, responses, (task.context, seen))


def homonyms(replays: Sequence[Replay]) -> list[list[Replay]]:
    """For each signal that, in one context, asks different things of the followers: the tasks on it."""
    uses = defaultdict(list)
    for replay in replays:
        if replay.signal is not None:
            uses[pack(replay.signal), replay.task.context, replay.seen].append(replay)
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
