"""What the critic makes of a robot's path. It sees nothing of the robot's choice."""

from cmath import phase
from collections.abc import Sequence
from itertools import pairwise
from math import cos, log, remainder, sin, tau

from hubbub.agents.behaviours.moves import MOVES, PACES, SPANS_S, SPEED_MPS, TURN_RADPS

STANDS = ("stands",)
_SLOWEST_PACE = 0.25
_WAYS = [(name, complex(*way)) for name, way in MOVES.items()] + [("spin", -complex(*MOVES["spin"]))]


def seen_in(poses: Sequence[Sequence[float]], tick_s: float) -> tuple[str, ...]:
    """The nearest move, pace and span to a path that has a pose for each tick. The middling have no word."""
    steps = [_step(before, after) / tick_s for before, after in pairwise(poses)]
    if not (moving := [step for step in steps if abs(step) >= _SLOWEST_PACE]):
        return STANDS
    if not (mean := sum(moving) / len(moving)):
        return STANDS
    move, way = min(_WAYS, key=lambda each: abs(phase(mean / each[1])))
    pace = min(PACES, key=lambda name: abs(log(abs(mean / way) / PACES[name])))
    span = min(SPANS_S, key=lambda name: abs(len(moving) * tick_s - SPANS_S[name]))
    return tuple(filter(None, (move, pace, span)))


def _step(before: Sequence[float], after: Sequence[float]) -> complex:
    """How far it went ahead and how far it turned, in the units of `MOVES`."""
    turn_rad = remainder(after[2] - before[2], tau)
    heading_rad = before[2] + turn_rad / 2
    ahead_m = (after[0] - before[0]) * cos(heading_rad) + (after[1] - before[1]) * sin(heading_rad)
    return complex(ahead_m / SPEED_MPS, turn_rad / TURN_RADPS)
