"""The settings of `foraging`."""

import math
from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any, Literal

from hubbub.agents.foraging.on_wheels import WheeledForager
from hubbub.agents.foraging.rewards import RewardRule
from hubbub.agents.foraging.tables import read_tables
from hubbub.agents.foraging.terms import Rules, TableKind
from hubbub.agents.learners import Learner
from hubbub.agents.lexicon import read_words
from hubbub.base.bad_input import BadInput
from hubbub.base.section import Needs, setting, share
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.arena.settings import BodySettings
from hubbub.scenarios.arena.task import TaskSettings, behaviour_setting
from hubbub.scenarios.stock_robots import check_loaded, refuse_overrides

_BERTH_M = 0.5  # the side of the square of floor that a robot needs
_PUCKS_A_ROBOT = 6
_SIGNALS_A_CELL = 4
# Signals are of no use until they are learned, and a cell takes longer to search than a place.
_BY_PROTOCOL: dict[str, dict[str, float]] = {
    "minutes": {"given": 25, "learned": 300},
    "first_tries": {"given": 4, "learned": 100},
    "search_s": {"given": 40.0, "learned": 60.0},
}
_LEAST_RAYS = 16
_BODY = BodySettings(
    radius_m=0.15,
    top_speed_mps=0.15,
    top_turn_radps=0.7,
    sensors=["rays", "bump", "floor", "puck", "nearest_puck", "pose"],
    rays=48,
    ray_m=0.7,
    puck_m=0.35,
)

_LEARNING: Needs = {"policy=learn": lambda settings: settings.policy == "learn"}
_TABLE: Needs = _LEARNING | {"learner=table": lambda settings: settings.learner == "table"}
_REPORTS: Needs = {"shared or vicarious reward": lambda settings: settings.reward != "individual"}
_SIGNALS: Needs = {"protocol=learned": lambda settings: settings.signals}
_PUCKS: Needs = {"pucks to collect": lambda settings: settings.pucks}


def _by_protocol(name: str, meaning: str, most: float, needs: Needs) -> Any:
    """A setting whose default depends on the protocol."""
    usual = _BY_PROTOCOL[name]

    def unless_usual(is_met: Callable[[Any], object]) -> Callable[[Any], object]:
        return lambda settings: getattr(settings, name) == usual[settings.protocol] or is_met(settings)

    meaning += f"; unset, {usual['given']:g}, or {usual['learned']:g} for a learned protocol"
    return setting(
        None, meaning, least=0, most=most, needs={what: unless_usual(each) for what, each in needs.items()}
    )


def _seconds(default: float, meaning: str) -> Any:
    return setting(default, meaning, least=0, most=600)


class ForagingSettings(TaskSettings):
    wheeled_robot = WheeledForager

    robots: int = setting(4, "Number of robots", least=1, most=4096)
    radio: RadioSettings = setting(RadioSettings(range_m=3.5, airtime_s=0.02), "The radio")
    policy: Literal["learn", "greedy", "social", "yielding", "sharing"] = setting(
        "learn", "Learn, or keep to no social rule, to both, or to one"
    )
    protocol: Literal["given", "learned"] = setting(
        "given", "A tip names a place, or is a signal whose hearer must learn where to search"
    )
    cells: int = setting(
        3, "A zone has so many by so many cells for signals to mean", least=1, most=10, needs=_SIGNALS
    )
    signals: int | None = setting(
        None, f"Of a learned protocol; unset, {_SIGNALS_A_CELL} for each cell", least=1, most=1000
    )
    minutes: int = _by_protocol("minutes", "Time to learn in, before the timed test", 10_000, _LEARNING)
    table: TableKind = setting(
        "situations", "Four situations of two behaviours, or the paper's 64 states of four", needs=_LEARNING
    )
    learner: Literal["table", "interval", "q"] | type[Learner] = setting(
        "table",
        "The paper's table, a learner of asrl's, or yours as file.py:Class",
        plugin=Learner,
        needs=_LEARNING,
    )
    reward: Literal["shared", "individual", "shared-only", "vicarious-only"] | type[RewardRule] = setting(
        "shared",
        "Whose payoffs a robot learns from, or your rule as file.py:Class; shared includes vicarious reward",
        plugin=RewardRule,
        needs=_LEARNING,
    )
    explore: float = share(0.1, "Share of choices made at random", needs=_TABLE)
    follow: float = share(
        0.3, "Share of choices that follow the latest message: go there, or do as it did", needs=_TABLE
    )
    imitation_payoff: float = setting(
        0.0,
        "What a robot pays itself for doing as it last heard",
        least=0,
        most=10,
        needs=_LEARNING | _REPORTS,
    )
    first_tries: int = _by_protocol(
        "first_tries", "Tries of each behaviour before its value is trusted", 1000, _TABLE
    )
    puck_payoff: float = setting(3.0, "For a puck", above=0, most=1e3)
    second_cost: float = behaviour_setting(
        0.15, "For a second lost in a meeting or in sending", least=0, most=1e3
    )
    broadcasts: int = setting(1, "Times that a tip or a report is said, listen_s apart", least=1, most=100)
    tip_life_s: float = _seconds(40.0, "An older tip is ignored")
    crowd: int = setting(2, "So is one of a patch that this many robots have told of", least=2, most=4096)
    far_tips: bool = setting(False, "If true, a tip of another zone's pucks counts too")
    search_s: float = _by_protocol(
        "search_s", "A pickup this soon after a tip pays for what was done about it", 600, {}
    )
    placebo: Literal["meetings", "tips", "signals"] | None = setting(
        None, "Control: meetings cost a random amount, tips name a random place, or signals are shuffled"
    )
    solid: bool = setting(True, "Control: if false, robots pass through each other, and steer round nothing")

    pucks: int = setting(
        None, f"Pucks to collect in the timed test; unset, {_PUCKS_A_ROBOT} a robot", least=0, most=10**6
    )
    test_minutes: float = setting(120.0, "When the timed test is cut off", above=0, most=10_000, needs=_PUCKS)
    arena_m: float = setting(
        None, "Side of the square; unset, 5 m for 4 robots, and as dense for more", least=3, most=160
    )
    home_m: float = setting(1.0, "Side of a home", least=0.5, most=1.5)
    patch_pucks: int = setting(8, "Pucks in a patch; when it is emptied, another is laid", least=1, most=100)
    patch_m: float = setting(0.25, "Radius of a patch", least=0.01, most=0.5)

    body: BodySettings = setting(_BODY, "The robots' bodies")
    pickup_s: float = _seconds(3.0, "Time that a robot stands to pick up a puck")
    drop_s: float = _seconds(2.0, "And to drop it")
    send_s: float = behaviour_setting(2.0, "And to send a tip", least=0, most=600)
    listen_s: float = behaviour_setting(
        2.0, "Time between the turns of a robot that is searching", least=0.1, most=600
    )
    wander_m: float = behaviour_setting(3.0, "The length of a leg of wandering", least=1, most=100)
    meet_m: float = behaviour_setting(0.5, "The gap at which it notices a robot in its way", least=0, most=10)
    lane_m: float = behaviour_setting(0.2, "Half the width of that way", least=0, most=10)
    avoid_m: float = behaviour_setting(0.15, "The gap at which it steers round anything", least=0, most=1)
    reaction_s: float = behaviour_setting(1.0, "The age of the readings that it steers by", least=0, most=10)
    escape_s: float = behaviour_setting(8.0, "Time to get clear after a bump", least=0, most=600)
    patience_s: float = behaviour_setting(8.0, "Its mean wait for a robot that stands too", least=0, most=600)
    meeting_s: float = behaviour_setting(
        12.0, "The longest that a meeting, and so its cost, runs", least=1, most=600
    )

    def __post_init__(self) -> None:
        self.arena_m = self.arena_m or 2.5 * math.sqrt(max(4, self.robots))
        if not self.map and self.robots > (room := int(self.arena_m / _BERTH_M) ** 2):
            raise BadInput(
                f"robots is {self.robots:,}, but only {room:,} fit in arena_m={self.arena_m:g}. "
                f"Unset arena_m, or set it to at least {math.ceil(math.sqrt(self.robots)) * _BERTH_M:g}."
            )
        if self.pucks is None:
            self.pucks = _PUCKS_A_ROBOT * self.robots
        if self.explore + self.follow > 1:
            raise BadInput(
                f"explore and follow add up to {self.explore + self.follow:g}, but are shares of the same "
                "choices. Lower one, so that they add up to at most 1."
            )
        if self.load is not None and self.policy != "learn":
            raise BadInput(f"load is set, but policy={self.policy} has no tables. Use policy=learn.")
        self._settle_protocol()
        if self.placebo in ("meetings", "tips") and self.drive == "wheels":
            raise BadInput("a placebo changes what the behaviours tell a robot, so leave out drive=wheels.")
        if self.body.top_speed_mps * self.tick_s > self.body.radius_m:
            raise BadInput(
                "at body.top_speed_mps, a robot goes further than its radius in tick_s, so it could bring a "
                "puck home unseen. Lower either."
            )
        super().__post_init__()
        self.check_behaviours_have(
            _BODY.sensors, {f"body.rays to be at least {_LEAST_RAYS}": self.body.rays >= _LEAST_RAYS}
        )
        refuse_overrides(self, [*Rules.__struct_fields__, "policy", "learner", "reward", "zoning", "hail_m"])
        if self.signals:
            refuse_overrides(self, ["zones", "cells", "signals", "shuffles"])
        if self.drive == "wheels":
            refuse_overrides(self, ["build", "homes"])
        if saved := self.saved:
            saved.check_scenario(self.load, "foraging")
            # For robots that have no tables of their own, the others' go round again.
            own = {robot: tables for robot, tables in enumerate(saved.robots) if tables is not None}
            saved.robots = [
                own.get(robot, spare) for robot, spare in zip(range(self.robots), cycle(own.values()))
            ]
            if saved.about != self.about_tables:
                used = " ".join(f"{name}={value!s:.20}" for name, value in saved.about.items())[:100]
                raise BadInput(
                    f"{self.load} was learned with {used or 'protocol=given'}, so set that to load it."
                )
            check_loaded(self, partial(read_tables, table=self.table))
            if self.signals:
                check_loaded(self, partial(read_words, meanings=self.cells**2, signals=self.signals))

    @property
    def are_robots_solid(self) -> bool:
        """`solid` and `body.solid` are two names for one control."""
        return self.solid and self.body.solid

    @property
    def about_tables(self) -> dict[str, Any]:
        return {"protocol": "learned", "cells": self.cells, "signals": self.signals} if self.signals else {}

    def _settle_protocol(self) -> None:
        for name, usual in _BY_PROTOCOL.items():
            if getattr(self, name) is None:
                setattr(self, name, usual[self.protocol])
        if self.protocol == "learned":
            if self.policy != "learn":
                raise BadInput(f"protocol=learned cannot go with policy={self.policy}, which learns nothing.")
            self.signals = self.signals or _SIGNALS_A_CELL * self.cells**2
        elif self.signals or self.placebo == "signals":
            raise BadInput(f"{'signals' if self.signals else 'placebo=signals'} needs protocol=learned.")
