"""What a scenario is made of: settings, a world, and its findings."""

import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar

import simpy

from hubbub.agents import Robot
from hubbub.broker.learned import Learned, read_learned
from hubbub.broker.picture import Shape, Table
from hubbub.noise.bad_input import BadInput
from hubbub.noise.radio_settings import RadioSettings
from hubbub.noise.section import Section, setting
from hubbub.noise.sensing import NoiseSettings, flip
from hubbub.noise.timeline import MAX_EVENTS, Event, radios_of

if TYPE_CHECKING:
    from hubbub.broker.swarm import Swarm

MAX_ROBOTS = 100_000
_ID = re.compile("0|[1-9][0-9]{0,8}")


class Settings(Section):
    """What every scenario can be told. A scenario's subclass adds its own, and may change defaults."""

    robots: int = setting(4, "Number of robots", least=1, most=MAX_ROBOTS)
    robot: Any = setting(
        None, "Your Robot class, as file.py:Class or module:Class; or a list, or a table by id", plugin=Robot
    )
    brief: dict[str, Any] = setting({}, "Values for your own robots, which find them in self.brief")
    load: str | None = setting(None, "A run's folder or learned.json, for robots to start from", path=True)
    radio: RadioSettings = setting(RadioSettings(), "The radio")
    sense_noise: NoiseSettings = setting(NoiseSettings(), "Readings")
    reward_noise: NoiseSettings = setting(NoiseSettings(), "Rewards")
    timeline: list[Event] = setting(
        [], "Events: at_s, until_s, and radio, jam, cut, partition, mute, crash or restart"
    )
    turn_deadline_s: float = setting(
        30.0, "Real time after which a silent robot fails the run", above=0, most=1e6
    )

    def __post_init__(self) -> None:
        if len(self.timeline) > MAX_EVENTS:
            raise BadInput(f"timeline has {len(self.timeline):,} events, but the limit is {MAX_EVENTS:,}.")
        if isinstance(self.robot, list) and not 0 < len(self.robot) <= self.robots:
            raise BadInput(f"robot lists {len(self.robot)} classes, but must list 1 to {self.robots}.")
        drops = [drop for radio in radios_of(self.radio, self.timeline) for drop in radio.drops]
        named = {
            "radio.drops": [robot for drop in drops for robot in (drop[0], *drop[2:])],
            "timeline": [robot for event in self.timeline for robot in event.robots],
            "robot": list(self.robot) if isinstance(self.robot, dict) else [],
        }
        for key, robots in named.items():
            for robot in robots:
                if not (_ID.fullmatch(str(robot)) and int(robot) < self.robots):
                    raise BadInput(f"{key} names robot {robot}, but the ids run from 0 to {self.robots - 1}.")
        self.saved  # noqa: B018 (a file that cannot be loaded is refused now)

    @cached_property
    def saved(self) -> Learned | None:
        """What `load` names. A scenario that declares a `load` of its own keeps it to itself."""
        is_ours = self.__dataclass_fields__["load"] is Settings.__dataclass_fields__["load"]
        if not (is_ours and self.load):
            return None
        saved = read_learned(self.load)
        if all(tables is None for tables in saved.robots):
            raise BadInput(f"{self.load} holds no robot's tables. Load a run whose robots have on_tables.")
        return saved

    def own_class(self, robot: int) -> type[Robot] | None:
        """The class that the setting `robot` gives this id, if it gives one."""
        kind: Any = self.robot
        if isinstance(kind, list):
            kind = kind[robot % len(kind)]
        elif isinstance(kind, dict):
            kind = kind.get(str(robot))
        return kind  # type: ignore[no-any-return]


@dataclass
class Findings:
    """What a world's `run` returns."""

    metrics: dict[str, Any] = field(default_factory=dict)  # numbers, booleans or None
    timed_out: bool = False  # cut off before its goal
    tables: Sequence[Table] = ()
    remarks: Sequence[str] = ()
    learned: Any = None  # plain data, which `--out` keeps in learned.json beside the robots' tables


Story = Generator[simpy.Event, Any, Findings]


class World:
    """A scenario's rules. Subclass it, annotate `settings` with your own class, and write `run`.

    The first line of the docstring describes the scenario in `hubbub list`.
    """

    settings: Settings
    stock_robot: ClassVar[type[Robot]] = Robot
    # Metrics that a timed-out run gives only a lower bound for, so that statistics treat them as censored.
    censored: ClassVar[tuple[str, ...]] = ()
    # For the replay: the robots' size, a name for each part of their senses, and one for each integer `do`.
    robot_radius_m = 0.1
    sense_names: Sequence[str] = ()
    action_names: Sequence[str] = ()

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    def run(self, swarm: "Swarm") -> Story:
        """A SimPy process: yield `swarm.turn`, `swarm.wait` and `swarm.ask`, and return the findings."""
        raise NotImplementedError(f"{type(self).__name__} needs a method run(self, swarm)")

    def robot_class(self, robot: int) -> type[Robot]:
        """The class of a robot for which the user gave none."""
        return self.stock_robot

    def brief(self, robot: int) -> dict[str, Any]:
        """What a robot is told when it starts. Values are plain data, or classes."""
        return {}

    def about_tables(self) -> dict[str, Any]:
        """What the robots' tables mean nothing without. It is saved with them, at any time in a run."""
        return {}

    def misread(self, senses: Any, rng: Random) -> Any:
        """A wrong reading in place of this one, for `sense_noise.flipped`."""
        return flip(senses)

    def draw(self) -> list[Shape]:
        """The picture now, without the robots, back to front. Called only while a trace is written."""
        return []
