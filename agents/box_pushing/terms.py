"""What a box pusher can sense and do. The world and the robots share these words.

A state is (my sector, your sector), counted from the left. A command is (my behaviour, your behaviour).
"""

from itertools import product
from typing import Literal

from msgspec import Struct

STEP_S = 11.0
REPORT, COMMAND, OBEY = range(3)  # the turns of a step

BEHAVIOURS = ("find-box", "forward", "left", "right", "stop")
FIND_BOX, FORWARD, LEFT, RIGHT, STOP = range(len(BEHAVIOURS))
SECTORS = ("far left", "left", "ahead", "right", "far right")
_AHEAD = 2
_SECTOR_DEG = 20

Pair = tuple[int, int]
STATES: list[Pair] = list(product(range(len(SECTORS)), range(len(SECTORS))))
COMMANDS: list[Pair] = list(product(range(len(BEHAVIOURS)), range(len(BEHAVIOURS))))


Source = Literal["shared", "own"]
Control = Literal["turns", "master", "none"]
Symmetry = Literal["mirror", "slant"]


class Rules(Struct, frozen=True):
    """The settings that a pusher is briefed with."""

    sensing: Source
    reward: Source
    control: Control
    listen_s: float
    explore: float
    assume: list[Symmetry]

    @property
    def commands(self) -> list[Pair]:
        """A robot that commands nobody has five choices, and the partner's half of each is a placeholder."""
        return [command for command in COMMANDS if self.control != "none" or command[1] == STOP]


def sector(bearing_deg: float) -> int:
    """The brightest of the five light sensors, for a light this far to the left."""
    return min(max(_AHEAD - round(bearing_deg / _SECTOR_DEG), 0), len(SECTORS) - 1)


def rightness(state: Pair) -> int:
    """How far to the right the two robots see the light, from -4 to 4."""
    return state[0] + state[1] - 2 * _AHEAD
