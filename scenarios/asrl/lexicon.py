"""A dialect in a form that a person can read, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from hubbub.agents.asrl.language import NONE, Language, Slots, phrases, readings_of, words_of
from hubbub.broker.record.picture import Table
from hubbub.scenarios.asrl.conduct import Conduct
from hubbub.scenarios.asrl.dialect import Dialect, Replay
from hubbub.scenarios.asrl.measures import homonyms
from hubbub.scenarios.asrl.tasks import Task

_MOST_ROWS = 60
_MOST_EXAMPLES = 3


def lexicon(dialect: Dialect | Conduct, tasks: Sequence[Task]) -> Table:
    """A row for each task. A compositional language is known by its words, so it shows only those."""
    language, has_followers = dialect.language, dialect.team > 1
    tasks = [task for task in tasks if len(task.inputs) == 1]
    shown = {
        "leader": dialect.leaders > 1,
        "order": True,
        "sensors": bool(language.sensors),
        "after": language.watch == "previous",
        "signal": has_followers,
        "leader does" if has_followers else "robot does": True,
        "followers do": has_followers,
        "right": True,
    }
    rows: list[list[str]] = []
    for leader in range(min(dialect.leaders, _MOST_ROWS)):
        for replay in dialect.replay(tasks[:_MOST_ROWS], leader)[: _MOST_ROWS - len(rows)]:
            followers = [_spelled(actions, language.actions) for actions in replay.followers]
            cells = [
                str(leader),
                _spelled([replay.task.order], language.orders),
                " ".join(map(str, readings_of(replay.task.context, language.sensors))),
                _spelled([replay.seen], language.actions),
                spelled_signal(replay.signal, language),
                _spelled(replay.leader, language.actions),
                " or ".join(dict.fromkeys(followers)),
                "yes" if replay.right else "no",
            ]
            rows.append([cell for cell, wanted in zip(cells, shown.values()) if wanted])
    title = "Lexicon" if len(rows) < _MOST_ROWS else f"Lexicon (first {_MOST_ROWS} rows)"
    return Table(title, [column for column, wanted in shown.items() if wanted], rows)


def faults(dialect: Dialect | Conduct, tasks: Sequence[Task]) -> Iterator[str]:
    """What goes wrong under the first leader with whom anything does, and why."""
    language = dialect.language
    for leader in range(dialect.leaders):
        replays = dialect.replay(tasks, leader)
        if wrong := sum(not replay.right for replay in replays):
            break
    else:
        return
    yield f"Frozen, and led by robot {leader}, they get {wrong:,} of {len(replays):,} tasks wrong."
    if dialect.team > 1:
        needs = defaultdict(set)
        for replay in replays:
            needs[replay.task.context].add(replay.task.followers)
        needed, signals = max(map(len, needs.values())), phrases(language.signals)
        if signals < needed:
            yield f"Too few signals: {signals} cannot tell {needed} tasks apart."
        for group in homonyms(replays)[:_MOST_EXAMPLES]:
            signal = spelled_signal(group[0].signal, language)
            yield f"{_orders(group, language)} share signal {signal}{_where(group[0].task, language)}."
    if unpaid := [replay for replay in replays if set(replay.leader) <= {NONE}]:
        yield f"The leader has no action that pays for {len(unpaid):,} of them."
    if split := [replay for replay in replays if len(set(replay.followers)) > 1]:
        yield f"The followers disagree about {len(split):,} of them."


def _spelled(sequence: Sequence[int], slots: Slots) -> str:
    """Such as "2", "1 _ 0" for a phrase with a blank, "2 then 3" for steps, or "?" for nothing."""
    steps = [
        " ".join("_" if word == NONE else str(word) for word in words_of(each, slots)) for each in sequence
    ]
    return " then ".join("?" if each == NONE else step for each, step in zip(sequence, steps)) or "?"


def spelled_signal(signal: Any, language: Language) -> str:
    if language.is_signal(signal):
        return _spelled([signal], language.signals)
    return "?" if signal is None else f"{signal!r:.40}"


def _orders(group: Sequence[Replay], language: Language) -> str:
    names = [_spelled([replay.task.order], language.orders) for replay in group[: _MOST_EXAMPLES + 1]]
    if len(group) > len(names):
        names.append(f"{len(group) - len(names):,} more")
    return f"Tasks {', '.join(names[:-1])} and {names[-1]}"


def _where(task: Task, language: Language) -> str:
    return f" at sensor values {readings_of(task.context, language.sensors)}" if language.sensors else ""
