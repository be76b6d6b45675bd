"""A team's frozen tables: what is saved, loaded and put to the test."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from hubbub.agents.asrl.language import NONE, Language, phrases
from hubbub.broker.jobs import RobotFault
from hubbub.broker.learned import load_learned
from hubbub.noise.bad_input import BadInput
from hubbub.scenarios.asrl.tasks import NewMeaning, Task

MAX_INPUTS = 10_000
MAX_STEPS = 8
MAX_SLOTS = 12

Lookup = dict[tuple[int, int, int], tuple[int, ...]]
_Answer = dict[Literal["says", "obeys", "hears"], list[Annotated[tuple[int, ...], Meta(min_length=4)]]]


class Entry(Struct, omit_defaults=True, kw_only=True, gc=False):
    cue: int
    context: int = 0
    seen: int = NONE
    outputs: tuple[int, ...]  # one for each step


class Tables(Struct, dict=True):
    """One robot's: from order to signal, from order to action, and from signal to action."""

    says: list[Entry] = []
    obeys: list[Entry] = []
    hears: list[Entry] = []

    @classmethod
    def from_answer(cls, robot: int, answer: Any) -> "Tables":
        """From what a robot's `on_tables` gives, or None."""
        try:
            rows = msgspec.convert(answer or {}, _Answer)
        except msgspec.ValidationError as error:
            raise RobotFault(robot, f"gave tables that are not as in docs/asrl.md ({error})") from None
        entries: dict[str, list[Entry]] = {
            name: [Entry(cue=row[0], context=row[1], seen=row[2], outputs=row[3:]) for row in table]
            for name, table in rows.items()
        }
        return cls(**entries)

    def rows(self) -> dict[str, list[tuple[int, ...]]]:
        """The inverse of `from_answer`."""
        return {
            name: [(*key, *outputs) for key, outputs in table.items()] for name, table in self.lookup.items()
        }

    @cached_property
    def lookup(self) -> dict[str, Lookup]:
        return {
            name: {(entry.cue, entry.context, entry.seen): entry.outputs for entry in getattr(self, name)}
            for name in self.__struct_fields__
        }


class Replay(Struct, frozen=True, gc=False):
    """One task, done by frozen robots on a clean channel. A robot that knows no output gives none."""

    task: Task
    seen: int  # by the leader
    signal: int | None
    leader: tuple[int, ...]
    followers: tuple[tuple[int, ...], ...]

    @property
    def right(self) -> bool:
        return self.leader == self.task.leader and all(did == self.task.followers for did in self.followers)


class Dialect(Struct):
    language: Language
    robots: list[Tables]
    leaders: int = 1  # the first so many robots have led
    new_meanings: tuple[NewMeaning, ...] = ()

    def replay(
        self, tasks: Sequence[Task], leader: int = 0, audience: "Dialect | None" = None
    ) -> list[Replay]:
        """How one leader does with its own followers, or with those of another dialect."""
        speaker, watch = self.robots[leader].lookup, self.language.watch
        team = (audience or self).robots
        listeners = [team[(leader + place) % len(team)].lookup["hears"] for place in range(1, len(team))]
        replays = []
        for seen in self.language.sights[1:] if watch == "previous" else [NONE]:
            for task in tasks:
                signal = speaker["says"].get((task.order, task.context, seen), (None,))[0]
                acts = [speaker["obeys"].get((task.order, task.context, seen), ())]
                for hears in listeners:
                    sight = acts[-1][0] if watch == "current" and acts[-1] else seen
                    acts.append(() if signal is None else hears.get((signal, task.context, sight), ()))
                replays.append(Replay(task, seen, signal, acts[0], tuple(acts[1:])))
        return replays


def load_dialect(path: str | Path, language: Language | None = None) -> Dialect:
    """Read a learned.json, or the one in a run's folder, and check that it is for this language."""
    dialect = load_learned(path, "asrl", Dialect)
    saved = dialect.language
    for name in saved.__struct_fields__:
        theirs, ours = _as_saved(getattr(saved, name)), _as_saved(getattr(language or saved, name))
        if theirs != ours:
            raise BadInput(
                f"{path} does not fit: its language has {name} = {theirs}, but this one has {ours}. "
                "Use the concepts, slots, signals, sensors, steps and watch that it was learned with."
            )
    changes_fit = all(0 <= each < phrases(saved.actions) for each in chain(*dialect.new_meanings))
    if not (_is_possible(saved) and changes_fit and 0 < dialect.leaders <= len(dialect.robots)):
        raise BadInput(f"{path} describes a language or a team that asrl cannot have.")
    for robot, tables in enumerate(dialect.robots):
        for name, entry in _strays(tables, saved):
            shown = _as_saved(entry)
            raise BadInput(f"{path}: robot {robot} {name} {shown:.80}, which is not in its language.")
    return dialect


def table_size(language: Language) -> int:
    """The most entries that one of a robot's tables can have."""
    return max(phrases(language.orders), phrases(language.signals)) * language.contexts * len(language.sights)


def _as_saved(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _strays(tables: Tables, language: Language) -> Iterator[tuple[str, Entry]]:
    """The entries that a language has no room for, each with its table's name."""
    orders, signals, actions = map(phrases, (language.orders, language.signals, language.actions))
    limits = {
        "says": (range(orders), signals, 1),
        "obeys": (range(orders), actions, language.steps),
        "hears": (range(NONE, signals), actions, language.steps),
    }
    for name, (cues, outputs, steps) in limits.items():
        for entry in getattr(tables, name):
            if not (
                entry.cue in cues
                and 0 <= entry.context < language.contexts
                and entry.seen in language.sights
                and 0 < len(entry.outputs) <= steps
                and all(0 <= output < outputs for output in entry.outputs)
            ):
                yield name, entry


def _is_possible(language: Language) -> bool:
    sizes = (*language.orders, *language.signals, *language.actions, *language.sensors)
    return (
        0 < len(language.orders) == len(language.signals) == len(language.actions) <= MAX_SLOTS
        and len(language.sensors) <= MAX_SLOTS
        and all(0 < size <= MAX_INPUTS for size in sizes)
        and 0 < language.steps <= MAX_STEPS
        and language.actions[0] >= language.orders[0]
        and phrases(language.actions) <= MAX_INPUTS
        and table_size(language) <= MAX_INPUTS
    )
