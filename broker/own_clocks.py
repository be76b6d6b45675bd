"""The robots' own clocks, which may be set differently and run at different rates."""

from typing import Annotated

from msgspec import Meta, Struct

from hubbub.base.bad_input import BadInput
from hubbub.base.section import MAX_TIME_S, Section, setting
from hubbub.base.time import NS_PER_S, to_ns
from hubbub.noise.chance import Chance

MAX_DRIFT_PPM = 100_000


class ClockSettings(Section):
    drift_ppm: float | list[float] = setting(
        0.0,
        "Each robot's clock gains or loses up to this; a list gives each its gain, and repeats",
        least=-MAX_DRIFT_PPM,
        most=MAX_DRIFT_PPM,
    )
    offset_s: float | list[float] = setting(
        0.0,
        "Each robot's clock starts up to this far ahead; a list gives each its start, and repeats",
        least=-MAX_TIME_S,
        most=MAX_TIME_S,
    )

    def __post_init__(self) -> None:
        for name, value in ("drift_ppm", self.drift_ppm), ("offset_s", self.offset_s):
            if value == []:
                raise BadInput(f"clocks.{name} is an empty list. Give a number, or one for each robot.")
            if not isinstance(value, list) and value < 0:
                raise BadInput(
                    f"clocks.{name} is {value:g}, but one number is a spread, which cannot be negative. "
                    f"To give every robot this value, write [{value:g}]."
                )


class OwnClocks(Struct):
    """Each list is by robot. A trace's header stores them."""

    drifts_ppm: list[Annotated[float, Meta(ge=-MAX_DRIFT_PPM, le=MAX_DRIFT_PPM)]]
    offsets_ns: list[int]

    def reading_ns(self, robot: int, now_ns: int) -> int:
        return self.offsets_ns[robot] + now_ns + round(now_ns * self.drifts_ppm[robot] / 1e6)

    def reading_s(self, robot: int, now_ns: int) -> float:
        return self.reading_ns(robot, now_ns) / NS_PER_S

    def after_ns(self, robot: int, now_ns: int, span_ns: int) -> int:
        """The simulated time at which a robot's clock has gone on by this span."""
        wanted_ns = self.reading_ns(robot, now_ns) + span_ns
        then_ns = now_ns + int(span_ns / (1 + self.drifts_ppm[robot] / 1e6))
        while self.reading_ns(robot, then_ns) < wanted_ns:  # rounding must not make a timer early
            then_ns += 1
        return then_ns


def own_clocks(settings: object, robots: int, seed: int) -> OwnClocks | None:
    """None if every clock is right. A scenario that declares a `clocks` of its own keeps it to itself."""
    if not isinstance(settings, ClockSettings) or settings == ClockSettings():
        return None
    drifts_ppm = _for_each(settings.drift_ppm, robots, Chance(seed, "clock drift"), lowest=-1)
    offsets_s = _for_each(settings.offset_s, robots, Chance(seed, "clock offset"), lowest=0)
    return OwnClocks(drifts_ppm, list(map(to_ns, offsets_s)))


def _for_each(value: float | list[float], robots: int, chance: Chance, lowest: int) -> list[float]:
    """A list repeats. A number is multiplied by a uniform draw between `lowest` and 1."""
    if isinstance(value, list):
        return [value[robot % len(value)] for robot in range(robots)]
    return [value * (lowest + (1 - lowest) * chance.draw(robot)) for robot in range(robots)]
