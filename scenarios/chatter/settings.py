"""The settings of `chatter`."""

import math

from hubbub.base.bad_input import BadInput
from hubbub.base.section import setting
from hubbub.broker.settings import MAX_ROBOTS, Settings
from hubbub.noise.radio.settings import RadioSettings

_DEFAULT_ROBOTS = 8
_NEIGHBOURS = 6


class ChatterSettings(Settings):
    robots: int = setting(
        None, f"Number of robots: {_DEFAULT_ROBOTS}, or one a position", least=1, most=MAX_ROBOTS
    )
    radio: RadioSettings = setting(RadioSettings(range_m=1.0), "The radio")
    steps: int = setting(100, "Seconds that the run lasts, with a turn in each", least=1, most=10**9)
    arena_m: float = setting(
        None, "Side of the square; unset, robots have about six neighbours", above=0, most=1e9
    )
    speed_mps: float = setting(0.1, "How fast robots wander", least=0, most=1e6)
    positions: list[tuple[float, float]] | None = setting(
        None, "Where robots start, as [[x, y], ...] in metres", least=0, most=1e9
    )

    def __post_init__(self) -> None:
        reach_m = 0.0
        if self.positions is not None:
            if not 0 < len(self.positions) <= MAX_ROBOTS:
                raise BadInput(f"positions must place 1 to {MAX_ROBOTS:,} robots.")
            if self.robots not in (None, len(self.positions)):
                raise BadInput(f"robots is {self.robots}, but positions places {len(self.positions)}.")
            self.robots, reach_m = len(self.positions), max(map(max, self.positions))
        self.robots = self.robots or _DEFAULT_ROBOTS
        self.arena_m = self.arena_m or reach_m or math.sqrt(math.pi * self.robots / _NEIGHBOURS)
        if reach_m > self.arena_m:
            raise BadInput(f"positions reach {reach_m:g} m, which is outside arena_m={self.arena_m:g}.")
        super().__post_init__()
