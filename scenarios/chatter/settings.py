"""The settings of `chatter`."""

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.base.floor_plan import FloorPlan
from hubbub.base.floor_plan.pixels import FREE
from hubbub.base.section import setting
from hubbub.broker.settings import MAX_ROBOTS, Settings
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.positions import DEFAULT_ROBOTS, NO_MAP, count_robots, map_of, usual_side_m


class ChatterSettings(Settings):
    robots: int = setting(
        None, f"Number of robots: {DEFAULT_ROBOTS}, or one a position", least=1, most=MAX_ROBOTS
    )
    radio: RadioSettings = setting(RadioSettings(range_m=1.0), "The radio")
    steps: int = setting(100, "Seconds that the run lasts, with a turn in each", least=1, most=10**9)
    arena_m: float = setting(
        None,
        "Side of the square; unset, robots have about six neighbours",
        above=0,
        most=1e9,
        needs=NO_MAP,
    )
    speed_mps: float = setting(0.1, "How fast robots wander", least=0, most=1e6)
    positions: list[tuple[float, float]] | None = setting(
        None, "Where robots start, as [[x, y], ...] in metres", least=-1e9, most=1e9
    )

    def __post_init__(self) -> None:
        self.robots = count_robots(self.robots, self.positions)
        if not map_of(self):
            self._fit_square()
        if isinstance(self.floor_plan, FloorPlan):
            self._check_starts(self.floor_plan)
        super().__post_init__()

    def _fit_square(self) -> None:
        positions = self.positions or [(0.0, 0.0)]
        least_m, reach_m = min(map(min, positions)), max(map(max, positions))
        if least_m < 0:
            raise BadInput(f"positions has {least_m:g}, but without a map must be at least 0.")
        self.arena_m = self.arena_m or reach_m or usual_side_m(self.robots)
        if reach_m > self.arena_m:
            raise BadInput(f"positions reach {reach_m:g} m, which is outside arena_m={self.arena_m:g}.")

    def _check_starts(self, plan: FloorPlan) -> None:
        if self.positions:
            places = np.array(self.positions, float)
            if not (is_clear := plan.is_clear(places, places)).all():
                robot = is_clear.argmin()
                where = (
                    "on a wall" if plan.crossings(places, places)[robot] else "outside the map's free space"
                )
                raise BadInput(f"positions puts robot {robot} at {places[robot].tolist()}, which is {where}.")
        elif plan.map and FREE not in plan.map.pixels:
            raise BadInput(
                f"{self.map} has no free pixel for robots to start in. Check its negate and free_thresh."
            )
