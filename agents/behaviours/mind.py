"""What a forager's behaviours remember, and know from the start. Places are complex numbers, in metres."""

from typing import NamedTuple

from msgspec import Struct

DRIVING, YIELDING, ESCAPING, PICKING_UP, DROPPING, SENDING = range(6)
NO_CUE = -1
NOWHERE = 1e9 + 0j
_MODULUS = 2**31 - 1


class Build(NamedTuple):
    """The robot's body and habits, and the corners of the floor."""

    tick_s: float
    radius_m: float
    top_speed_mps: float
    top_turn_radps: float
    ray_m: float
    puck_m: float
    meet_m: float
    lane_m: float
    avoid_m: float
    wander_m: float
    reaction_s: float
    escape_s: float
    patience_s: float
    meeting_s: float
    pickup_s: float
    drop_s: float
    send_s: float
    listen_s: float
    always_listens: bool
    solid: bool  # if not, it steers round nothing
    left_m: float
    bottom_m: float
    right_m: float
    top_m: float

    def scans(self) -> int:
        """How many of its rays' scans it keeps: the oldest is the one that it steers by."""
        return round(self.reaction_s / self.tick_s) + 1


class Mind(Struct):
    """A world that runs many keeps each as a numpy record with these fields."""

    seed: int
    tick: int = 0
    cue: int = NO_CUE
    mode: int = DRIVING
    mode_left_s: float = 0.0
    place: complex = 0j
    at_home: bool = False
    near_pucks: bool = False
    too_near: bool = False
    have_puck: bool = False
    knows_pucks: bool = False
    pucks_place: complex = 0j
    wander_place: complex = NOWHERE
    goal: complex = 0j
    to_go_m: float = 0.0
    least_to_go_m: float = 0.0
    stuck_s: float = 0.0  # since it was last nearer to its goal than ever
    is_homing: bool = False
    is_detouring: bool = False
    side: int = 0  # which way it is going round an obstacle: 1, -1 or 0
    is_meeting: bool = False
    other: complex = 0j  # where it last saw the robot that it is meeting
    met_s: float = 0.0  # how long ago
    lost_s: float = 0.0  # in that time


def draw(mind: Mind) -> float:
    """The next number in (0, 1) of a mind's own stream: Park and Miller's, as numba can compile it."""
    mind.seed = (mind.seed % (_MODULUS - 1) or 1) * 48271 % _MODULUS
    return mind.seed / _MODULUS
