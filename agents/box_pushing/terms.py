"""What a box pusher can sense and do. The world and the robots share these words.

A state is (my sector, your sector), counted from the left. A command is (my behaviour, your behaviour).
In a team of more than two, "me" and "you" are its two halves. Under a learned protocol, a command is
(my behaviour, a signal), and its hearer has a second table, whose states are (signal, from my own half).
"""

from itertools import product
from typing import Literal, NamedTuple

from msgspec import Struct

STEP_S = 11.0
REPORT, COMMAND, OBEY = range(3)  # the turns of a step

BEHAVIOURS = ("find-box", "forward", "left", "right", "stop")
FIND_BOX, FORWARD, LEFT, RIGHT, STOP = range(len(BEHAVIOURS))
PUSHES = (FORWARD, LEFT, RIGHT)
SECTORS = ("far left", "left", "ahead", "right", "far right")
AHEAD = 2

Pair = tuple[int, int]
STATES: list[Pair] = list(product(range(len(SECTORS)), range(len(SECTORS))))
COMMANDS: list[Pair] = list(product(range(len(BEHAVIOURS)), range(len(BEHAVIOURS))))
OWN_COMMANDS: list[Pair] = [(mine, STOP) for mine in range(len(BEHAVIOURS))]  # STOP is a placeholder
MIRRORED = (FIND_BOX, FORWARD, RIGHT, LEFT, STOP)  # by behaviour


Source = Literal["shared", "own"]
Control = Literal["turns", "master", "none"]
Symmetry = Literal["mirror", "slant"]


class Senses(NamedTuple):
    phase: int
    bearing_deg: float
    distance_m: float
    touching: int  # it is in place at the box, and square to it
    just_placed: int
    end: int = 0  # of the box: 1 the left, -1 the right. Only a robot that knows its end has this sense


class Rules(Struct, frozen=True):
    """The settings that a pusher is briefed with."""

    robots: int
    sensing: Source
    reward: Source
    control: Control
    signals: int | None  # only a learned protocol has any
    placebo: Literal["signals"] | None
    listen_s: float
    sector_deg: float
    turn_reward: float
    explore: float
    untried: float
    assume: list[Symmetry]
    likeness: float
    optimism: float
    prior_variance: float

    @property
    def commands(self) -> list[Pair]:
        if self.control == "none":
            return OWN_COMMANDS
        return list(product(range(len(BEHAVIOURS)), range(self.signals or len(BEHAVIOURS))))

    @property
    def hearings(self) -> list[Pair]:
        """The states of a hearer's table. In a pair, no signal comes from its own half."""
        from_my_half = (0, 1) if self.robots > 2 else (0,)
        return list(product(range(self.signals or 0), from_my_half))

    def sector(self, bearing_deg: float) -> int:
        """The brightest of the five light sensors, for a light this far to the left."""
        return min(max(AHEAD - round(bearing_deg / self.sector_deg), 0), len(SECTORS) - 1)


class Build(Struct, frozen=True):
    """A robot's body and gait, as its behaviours need them."""

    tick_s: float
    radius_m: float
    top_speed_mps: float
    top_turn_radps: float
    whisker_rad: float
    whisker_m: float
    ray_m: float
    light_rad: list[float]
    stride_m: float
    slant_deg: float
    speed: float  # its own stride, as a share of the usual
    speed_noise: float
    heading_noise_deg: float
    sensor_skew_deg: float
    bearing_noise_deg: float
    distance_noise_m: float


def rightness(state: Pair) -> int:
    """How far to the right the two robots see the light, from -4 to 4."""
    return state[0] + state[1] - 2 * AHEAD


def mirrored_state(state: Pair) -> Pair:
    return 2 * AHEAD - state[0], 2 * AHEAD - state[1]
