"""The settings of `foraging`."""

import math
from itertools import cycle
from typing import Literal

from hubbub.agents.foraging.terms import Reward, Rules, read_values
from hubbub.base.bad_input import BadInput
from hubbub.base.section import Needs, setting, share
from hubbub.broker.settings import Settings
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.stock_robots import check_loaded, refuse_overrides

RADIUS_M = 0.15
BERTH_M = 0.5  # the side of the square of floor that a robot starts in
ZONE_M = 5.0  # the side of the floor that has one home, one patch of pucks and, by default, four robots
_PUCKS_A_ROBOT = 6

_LEARNING: Needs = {"policy=learn": lambda settings: settings.policy == "learn"}
_REPORTS: Needs = {"shared or vicarious reward": lambda settings: settings.reward != "individual"}
_PUCKS: Needs = {"pucks to collect": lambda settings: settings.pucks}


class ForagingSettings(Settings):
    robots: int = setting(4, "Number of robots", least=1, most=4096)
    radio: RadioSettings = setting(RadioSettings(range_m=3.5, airtime_s=0.02), "The radio")
    policy: Literal["learn", "greedy", "social", "yielding", "sharing"] = setting(
        "learn", "Learn, or keep to no social rule, to both, or to one"
    )
    minutes: int = setting(
        25, "Time to learn in, before the timed test", least=0, most=10_000, needs=_LEARNING
    )
    reward: Reward = setting(
        "shared",
        "Whose payoffs a robot learns from; shared means both shared and vicarious reward",
        needs=_LEARNING,
    )
    explore: float = share(0.1, "Share of choices made at random", needs=_LEARNING)
    follow: float = share(
        0.3, "Share of choices that follow the latest message: go there, or do as it did", needs=_LEARNING
    )
    imitation_payoff: float = setting(
        0.0,
        "What a robot pays itself for doing as it last heard",
        least=0,
        most=10,
        needs=_LEARNING | _REPORTS,
    )
    first_tries: int = setting(
        4, "Tries of each behaviour before its value is trusted", least=0, most=1000, needs=_LEARNING
    )
    pucks: int = setting(
        None, f"Pucks to collect in the timed test; unset, {_PUCKS_A_ROBOT} a robot", least=0, most=10**6
    )
    test_minutes: float = setting(120.0, "When the timed test is cut off", above=0, most=10_000, needs=_PUCKS)
    arena_m: float = setting(
        None, "Side of the square; unset, 5 m for 4 robots, and as dense for more", least=3, most=160
    )
    patch_pucks: int = setting(8, "Pucks in a patch, which moves when it is emptied", least=1, most=100)
    meeting_s: float = setting(12.0, "The longest that a meeting, and so its cost, runs", least=1, most=600)
    solid: bool = setting(True, "Control: if false, robots pass through each other")

    def __post_init__(self) -> None:
        self.arena_m = self.arena_m or ZONE_M * math.sqrt(max(1, self.robots / 4))
        if self.robots > (room := int(self.arena_m / BERTH_M) ** 2):
            raise BadInput(
                f"robots is {self.robots:,}, but only {room:,} fit in arena_m={self.arena_m:g}. "
                f"Unset arena_m, or set it to at least {math.ceil(math.sqrt(self.robots)) * BERTH_M:g}."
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
        super().__post_init__()
        refuse_overrides(self, [*Rules.__struct_fields__, "policy"])
        if saved := self.saved:
            saved.check_scenario(self.load, "foraging")
            # For robots that have no tables of their own, the others' go round again.
            own = {robot: tables for robot, tables in enumerate(saved.robots) if tables is not None}
            saved.robots = [
                own.get(robot, spare) for robot, spare in zip(range(self.robots), cycle(own.values()))
            ]
            check_loaded(self, read_values)
