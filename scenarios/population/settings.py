"""The settings of `population`."""

import math
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Literal

from hubbub.agents.learners import Learner
from hubbub.agents.lexicon import read_words
from hubbub.base.bad_input import BadInput
from hubbub.base.section import Needs, duration, setting, share
from hubbub.broker.record.learned import Learned
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.arena.settings import BodySettings
from hubbub.scenarios.arena.task import FloorSettings
from hubbub.scenarios.population.loading import tables_for
from hubbub.scenarios.stock_robots import check_loaded, refuse_overrides

_USUAL_ROBOTS, _MOST_ROBOTS = 16, 10_000
_MOST_GROUPS = 16
_MOST_CELLS = 20_000_000
_FLOOR_M2 = 0.5  # for each robot, which gives it about six others within a metre
_NARROWEST_ROOM = 6  # in robots' radii

_GROUPS: Needs = {"two groups or more": lambda settings: len(settings.groups) > 1}


class PopulationSettings(FloorSettings):
    robots: int = setting(
        None, f"Number of robots: {_USUAL_ROBOTS}, or those in `groups`", least=2, most=_MOST_ROBOTS
    )
    groups: list[int] = setting(
        None, "Robots in each room, from the left; unset, two halves", least=1, most=_MOST_ROBOTS
    )
    load: str | list[str] | None = setting(  # type: ignore[assignment]
        None, 'A saved run to start from, or a list with one for each group, or "" for none', path=True
    )
    radio: RadioSettings = setting(RadioSettings(range_m=1.0, airtime_s=0.01), "The radio")
    concepts: int = setting(4, "Things to do", least=1, most=1000)
    signals: int = setting(None, "Signals to choose from; unset, two for each concept", least=1, most=1000)
    signal_cost: float | list[float] = setting(
        0.0,
        "What a speaker pays, where being understood earns 1; a list is by signal, and repeats",
        least=0,
        most=1e3,
    )
    learner: Literal["win-stay", "q", "interval"] | type[Learner] = setting(
        "win-stay", "win-stay, q, interval, or your own Learner as file.py:Class", plugin=Learner
    )
    talkativeness: float = share(0.2, "Chance that a robot gets an order in a round")
    round_s: float = setting(1.0, "Time of a round; listeners answer half way through", least=0.01, most=60)

    meet_s: float | None = duration(None, "When the doors open; unset, once each room has agreed", _GROUPS)
    door_m: float | None = setting(
        None,
        "Width of the door between two rooms; unset, their whole wall goes",
        above=0,
        most=1e4,
        needs=_GROUPS,
    )
    quorum: float = setting(
        0.9, "Share of each group that must use a word for it to be agreed", above=0.5, most=1
    )
    max_s: float = duration(10_000.0, "Time to agree in, apart and again together, before a run is cut off")
    test_s: float = duration(100.0, "Time for which the frozen robots are then measured")

    arena_m: float = setting(None, f"Side of the square; unset, {_FLOOR_M2} m² a robot", least=1, most=1e4)
    body: BodySettings = setting(BodySettings(wheel_noise=0.1), "The robots' bodies")

    def __post_init__(self) -> None:
        self._settle_groups()
        self.signals = self.signals or min(2 * self.concepts, 1000)
        narrowest_m = _NARROWEST_ROOM * self.body.radius_m * self.robots / min(self.groups)
        self.arena_m = self.arena_m or round(
            max(1.0, math.sqrt(_FLOOR_M2 * self.robots), min(narrowest_m, 1e4)), 2
        )
        super().__post_init__()
        if self.signal_cost == []:
            raise BadInput("signal_cost is an empty list. Give one cost, or one for each signal.")
        if (cells := self.robots * self.concepts * self.signals) > _MOST_CELLS:
            raise BadInput(
                f"the robots' tables would have {cells:,} cells (robots × concepts × signals), "
                f"but the limit is {_MOST_CELLS:,}."
            )
        if "rays" not in self.body.sensors:
            raise BadInput("robots roam by their rays, so body.sensors must include rays.")
        refuse_overrides(self, ["concepts", "signals", "costs", "learner"])
        check_loaded(self, partial(read_words, meanings=self.concepts, signals=self.signals))

    def _settle_groups(self) -> None:
        if self.groups is None:
            robots = self.robots or _USUAL_ROBOTS
            count = len(self.load) if isinstance(self.load, list) and 0 < len(self.load) <= robots else 2
            self.groups = [len(range(first, robots, count)) for first in range(count)]
        if not 0 < len(self.groups) <= _MOST_GROUPS:
            raise BadInput(f"groups lists {len(self.groups)} sizes, but must list 1 to {_MOST_GROUPS}.")
        if self.robots not in (None, total := sum(self.groups)):
            raise BadInput(f"robots is {self.robots:,}, but groups add up to {total:,}. Leave robots out.")
        if not 2 <= total <= _MOST_ROBOTS:
            raise BadInput(f"groups add up to {total:,} robots, but there must be 2 to {_MOST_ROBOTS:,}.")
        self.robots = total
        if isinstance(self.load, list) and len(self.load) != len(self.groups):
            raise BadInput(f"load lists {len(self.load)} runs, but there are {len(self.groups)} groups.")

    @cached_property
    def members(self) -> list[range]:
        """Each group's ids."""
        return [range(first, end) for first, end in pairwise([0, *accumulate(self.groups)])]

    @cached_property
    def costs(self) -> list[float]:
        listed = self.signal_cost if isinstance(self.signal_cost, list) else [self.signal_cost]
        return [listed[signal % len(listed)] for signal in range(self.signals)]

    @cached_property
    def saved(self) -> Learned | None:
        if not self.load:
            return None
        parts = zip(self.load, self.groups) if isinstance(self.load, list) else [(self.load, self.robots)]
        robots = [
            each for path, size in parts for each in tables_for(size, path, self.concepts, self.signals)
        ]
        return Learned(scenario="population", robots=robots)
