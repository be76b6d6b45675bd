"""A team's frozen tables: what is saved, loaded and put to the test."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from hubbub.agents.asrl.language import NONE, Language, phrases
from hubbub.base.bad_input import BadInput
from hubbub.broker.record.learned import LEARNED_FILE, Learned, read_learned
from hubbub.scenarios.asrl.tasks import NewMeaning, Task

MAX_INPUTS = 10_000
MAX_STEPS = 8
MAX_SLOTS = 12
_SHAPING = {"asrl": "concepts, slots, signals, sensors, steps and watch", "school": "signals and areas"}

Lookup = dict[tuple[int, ...], tuple[int, ...]]  # from (cue, context, action seen) to an output a step
_Answer = dict[Literal["says", "obeys", "hears"], list[Annotated[tuple[int, ...], Meta(min_length=4)]]]


class Tables(Struct):
    """One robot's: from order to signal, from order to action, and from signal to action."""

    says: Lookup = {}
    obeys: Lookup = {}
    hears: Lookup = {}

    @classmethod
    def from_answer(cls, answer: Any) -> Tables:
        """From what a robot's `on_tables` gives. Raises msgspec's ValidationError."""
        rows = msgspec.convert(answer, _Answer)
        return cls(**{name: {row[:3]: row[3:] for row in table} for name, table in rows.items()})

    def check(self, language: Language) -> None:
        """Raises ValueError for an entry that the language has no room for."""
        orders, signals, actions = map(phrases, (language.orders, language.signals, language.actions))
        limits = {
            "says": (range(orders), signals, 1),
            "obeys": (range(orders), actions, language.steps),
            "hears": (range(NONE, signals), actions, language.steps),
        }
        for name, (cues, choices, steps) in limits.items():
            for (cue, context, seen), outputs in getattr(self, name).items():
                if not (
                    cue in cues
                    and 0 <= context < language.contexts
                    and seen in language.sights
                    and len(outputs) <= steps
                    and all(0 <= output < choices for output in outputs)
                ):
                    row = [cue, context, seen, *outputs]
                    raise ValueError(f"it {name} {row!s:.80}, which is not in its language")


class About(Struct):
    """What is saved with a team's tables."""

    language: Language
    team: int
    leaders: int = 1
    new_meanings: tuple[NewMeaning, ...] = ()

    def as_saved(self) -> dict[str, Any]:
        return msgspec.json.decode(_as_saved(self), type=dict)


class _OldEntry(Struct, kw_only=True):
    """A row, as version 1 of learned.json has it."""

    cue: int
    context: int = 0
    seen: int = NONE
    outputs: list[int]


class Replay(Struct, frozen=True, gc=False):
    """One task, done by frozen robots on a clean channel. A robot that knows no output gives none."""

    task: Task
    seen: int  # by the leader
    signal: Any  # a number or None, or whatever a robot without tables was heard to say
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

    @property
    def team(self) -> int:
        return len(self.robots)

    def replay(self, tasks: Sequence[Task], leader: int = 0, audience: Dialect | None = None) -> list[Replay]:
        """How one leader does with its own followers, or with those of another dialect."""
        speaker, watch = self.robots[leader], self.language.watch
        team = (audience or self).robots
        listeners = [team[(leader + place) % len(team)].hears for place in range(1, len(team))]
        replays = []
        for seen in self.language.sights[1:] if watch == "previous" else [NONE]:
            for task in tasks:
                signal = speaker.says.get((task.order, task.context, seen), (None,))[0]
                acts = [speaker.obeys.get((task.order, task.context, seen), ())]
                for hears in listeners:
                    sight = acts[-1][0] if watch == "current" and acts[-1] else seen
                    acts.append(() if signal is None else hears.get((signal, task.context, sight), ()))
                replays.append(Replay(task, seen, signal, acts[0], tuple(acts[1:])))
        return replays


def load_dialect(path: str | Path, language: Language | None = None) -> Dialect:
    """Read a learned.json, or the one in a run's folder, and check that it is for this language."""
    about, robots = check_saved(saved := read_learned(path), path, language), []
    for robot, answer in enumerate(saved.robots[: about.team]):
        try:
            robots.append(Tables.from_answer(answer or {}))
            robots[-1].check(about.language)
        except (ValueError, msgspec.ValidationError) as error:
            raise BadInput(f"{path}: robot {robot}'s tables are no dialect's: {error}.") from None
    return Dialect(about.language, robots, about.leaders, about.new_meanings)


def check_saved(saved: Learned, path: object, language: Language | None, scenario: str = "asrl") -> About:
    """Refuse a file that is not for this language. One of version 1 is brought up to date."""
    saved.check_scenario(path, scenario)
    try:
        about = msgspec.convert({"team": len(saved.robots)} | saved.about, About)
        if saved.version == 1:
            old = msgspec.convert(saved.robots, list[dict[str, list[_OldEntry]]])
            saved.robots = [{name: list(map(_as_row, table)) for name, table in each.items()} for each in old]
    except msgspec.ValidationError as error:
        raise BadInput(f"{path} is not a whole {LEARNED_FILE} for {scenario}: {error}.") from None
    own = about.language
    for name in own.__struct_fields__:
        theirs, ours = _as_saved(getattr(own, name)), _as_saved(getattr(language or own, name))
        if theirs != ours:
            raise BadInput(
                f"{path} does not fit: its language has {name} = {theirs}, but this one has {ours}. "
                f"Use the {_SHAPING[scenario]} that it was learned with."
            )
    changes_fit = all(0 <= each < phrases(own.actions) for each in chain(*about.new_meanings))
    if not (_is_possible(own) and changes_fit and 0 < about.leaders <= about.team <= len(saved.robots)):
        raise BadInput(f"{path} describes a language or a team that {scenario} cannot have.")
    return about


def _as_row(entry: _OldEntry) -> list[int]:
    return [entry.cue, entry.context, entry.seen, *entry.outputs]


def table_size(language: Language) -> int:
    """The most entries that one of a robot's tables can have."""
    return max(phrases(language.orders), phrases(language.signals)) * language.contexts * len(language.sights)


def _as_saved(value: Any) -> str:
    return msgspec.json.encode(value).decode()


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
