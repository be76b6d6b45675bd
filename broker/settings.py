"""The settings that every scenario has."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from hubbub.agents import Robot
from hubbub.base.bad_input import BadInput
from hubbub.base.floor_plan import FloorPlan
from hubbub.base.section import Section, setting
from hubbub.broker.events import MAX_EVENTS, Event, radios_of
from hubbub.broker.own_clocks import ClockSettings
from hubbub.broker.record.learned import Learned, read_learned
from hubbub.noise.radio.links.table import LinkTable, read_link_table
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.sensing import NoiseSettings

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
    walls: list[tuple[float, float, float, float]] = setting(
        [], "Walls, as [[x1, y1, x2, y2], ...] in metres", least=-1e9, most=1e9
    )
    map: str | None = setting(None, "A floor plan: the YAML file of a ROS map", path=True)
    radio: RadioSettings = setting(RadioSettings(), "The radio")
    sense_noise: NoiseSettings = setting(NoiseSettings(), "Readings")
    reward_noise: NoiseSettings = setting(NoiseSettings(), "Rewards")
    clocks: ClockSettings = setting(ClockSettings(), "The robots' own clocks")
    timeline: list[Event] = setting(
        [], "Events: at_s, until_s, and radio, jam, cut, partition, mute, crash or restart"
    )
    turn_deadline_s: float = setting(
        30.0, "Real time after which a silent robot fails the run", above=0, most=1e6
    )

    def __post_init__(self) -> None:
        if isinstance(self.robot, list) and not 0 < len(self.robot) <= self.robots:
            raise BadInput(f"robot lists {len(self.robot)} classes, but must list 1 to {self.robots}.")
        self.check_timeline(self.timeline)
        self._check_ids("robot", self.robot if isinstance(self.robot, dict) else [])
        self.saved, self.floor_plan, self.link_tables  # noqa: B018 (so that a bad file is refused now)

    def check_timeline(self, timeline: list[Event]) -> None:
        if len(timeline) > MAX_EVENTS:
            raise BadInput(f"timeline has {len(timeline):,} events, but the limit is {MAX_EVENTS:,}.")
        drops = [drop for radio in radios_of(self.radio, timeline) for drop in radio.drops]
        self._check_ids("radio.drops", [robot for drop in drops for robot in (drop[0], *drop[2:])])
        self._check_ids("timeline", [robot for event in timeline for robot in event.robots])

    def _check_ids(self, key: str, robots: Iterable[object]) -> None:
        for robot in map(str, robots):
            if not (_ID.fullmatch(robot) and int(robot) < self.robots):
                raise BadInput(f"{key} names robot {robot}, but the ids run from 0 to {self.robots - 1}.")

    @cached_property
    def saved(self) -> Learned | None:
        """What `load` names."""
        if not (self._is_ours("load") and self.load):
            return None
        saved = read_learned(self.load)
        if all(tables is None for tables in saved.robots):
            raise BadInput(f"{self.load} holds no robot's tables. Load a run whose robots have on_tables.")
        return saved

    @cached_property
    def floor_plan(self) -> FloorPlan | None:
        """What `walls` and `map` describe, if either is set."""
        walls = self.walls if self._is_ours("walls") else []
        map_file = self.map if self._is_ours("map") else None
        if not (walls or map_file):
            return None
        return FloorPlan(walls, map_file)

    @cached_property
    def link_tables(self) -> dict[tuple[str, int | None], LinkTable]:
        """The measured links that the radio uses at any time, by file and channel."""
        used = [(radio.links, radio.channel) for radio in radios_of(self.radio, self.timeline) if radio.links]
        return {key: read_link_table(*key, self.robots) for key in dict.fromkeys(used)}

    def _is_ours(self, name: str) -> bool:
        """A scenario that declares a setting of the same name keeps it to itself."""
        return self.__dataclass_fields__[name] is Settings.__dataclass_fields__[name]

    @property
    def needs_a_person(self) -> bool:
        """Whether the world reads the keyboard."""
        return False

    def body_for_replay(self) -> dict[str, Any]:
        """For a trace's header, if these settings give robots bodies."""
        return {}

    def spaces_of_body(self) -> dict[str, Any] | None:
        """For `World.spaces`, if these settings give robots wheels to drive."""
        return None

    def own_class(self, robot: int) -> type[Robot] | None:
        """The class that the setting `robot` gives this id, if it gives one."""
        kind: Any = self.robot
        if isinstance(kind, list):
            kind = kind[robot % len(kind)]
        elif isinstance(kind, dict):
            kind = kind.get(str(robot))
        return kind  # type: ignore[no-any-return]
