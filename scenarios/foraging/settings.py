"""The settings of `foraging`."""

import math
from typing import Literal

from hubbub.broker.world import Settings
from hubbub.noise.bad_input import BadInput
from hubbub.noise.radio_settings import RadioSettings
from hubbub.noise.section import setting

RADIUS_M = 0.15
BERTH_M = 0.5  # the side of the square of floor that a robot starts in
ZONE_M = 5.0  # the side of the floor that has one home, one patch of pucks and, by default, four robots
_PUCKS_A_ROBOT = 6


class ForagingSettings(Settings):
    robots: int = setting(4, "Number of robots", least=1, most=4096)
    radio: RadioSettings = setting(RadioSettings(range_m=3.5, airtime_s=0.02), "The radio")
    policy: Literal["greedy", "social", "yielding", "sharing"] = setting(
        "social", "Keep to no social rule, to both, or to one"
    )
    pucks: int = setting(
        None, f"Pucks to collect in the timed test; unset, {_PUCKS_A_ROBOT} a robot", least=0, most=10**6
    )
    test_minutes: float = setting(120.0, "When the timed test is cut off", above=0, most=10_000)
    arena_m: float = setting(
        None, "Side of the square; unset, 5 m for 4 robots, and as dense for more", least=3, most=160
    )
    patch_pucks: int = setting(8, "Pucks in a patch, which moves when it is emptied", least=1, most=100)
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
        super().__post_init__()
