"""What a forager can sense, do and say. The world and the robots share these words."""

from enum import IntEnum
from typing import Any, Literal, NamedTuple

import msgspec

HAIL_S = 1.0  # two robots that hail within this of each other have met
SAME_PATCH_DM = 7  # places that are no further apart than this


Place = tuple[int, int]  # in decimetres


class Cue(IntEnum):
    """Why a robot has a turn."""

    LISTEN = 0  # nothing happened, but there may be news on the radio
    MET = 1  # its rays show a robot in its way
    PARTED = 2  # the meeting is over; the reward is for the time that it lost
    PICKED_UP = 3  # the reward is for the puck
    SENT = 4  # the reward is for the time that sending took
    FOUND_NONE = 5  # there are no pucks where it expected some


class Behaviour(IntEnum):
    """What a robot can choose. To proceed is to carry on with wander, pickup, home and drop."""

    PROCEED = 0
    STOP = 1
    SEND = 2
    FOLLOW = 3  # done as (FOLLOW, x_dm, y_dm)


class Senses(NamedTuple):
    """A cue, five of the paper's six predicates as 0 or 1, and places in decimetres. got-msg is `heard`."""

    cue: int
    at_home: int
    near_pucks: int
    near_another: int
    too_near_another: int
    have_puck: int
    x_dm: int
    y_dm: int
    pucks_x_dm: int  # where it expects pucks, or -1
    pucks_y_dm: int

    @property
    def place_dm(self) -> Place:
        return self.x_dm, self.y_dm

    @property
    def pucks_place_dm(self) -> Place | None:
        return None if self.pucks_x_dm == self.pucks_y_dm == -1 else (self.pucks_x_dm, self.pucks_y_dm)


SENSED_PREDICATES = "at_home", "near_pucks", "near_another", "too_near_another", "have_puck"
PREDICATES = (*SENSED_PREDICATES, "got_msg")


class Situation(IntEnum):
    """The combinations of predicates in which there is something to choose."""

    MEETS_EMPTY = 0  # near-another, not have-puck
    MEETS_CARRYING = 1  # near-another, have-puck
    FINDS_PUCKS = 2  # near-pucks, have-puck
    HEARS_OF_PUCKS = 3  # got-msg, not have-puck, and it knows of no pucks


# In each situation a robot either proceeds or does this.
ALTERNATIVE = (Behaviour.STOP, Behaviour.STOP, Behaviour.SEND, Behaviour.FOLLOW)

MEETINGS = (Situation.MEETS_EMPTY, Situation.MEETS_CARRYING)

TableKind = Literal["situations", "full"]


class Rules(msgspec.Struct, frozen=True):
    """The settings that a forager is briefed with."""

    table: TableKind
    explore: float
    follow: float
    imitation_payoff: float
    first_tries: int
    puck_payoff: float
    second_cost: float
    meeting_s: float
    tip_life_s: float
    crowd: int
    search_s: float
    listen_s: float
    broadcasts: int


class Hail(NamedTuple):
    """I saw a robot in my way at this time, in tenths of a second, from this place."""

    time_ds: int
    x_dm: int
    y_dm: int
    have_puck: bool

    @property
    def place_dm(self) -> Place:
        return self.x_dm, self.y_dm


class Tip(NamedTuple):
    """The message of send-msg: there were pucks here at this time, in tenths of a second."""

    time_ds: int
    x_dm: int
    y_dm: int

    @property
    def place_dm(self) -> Place:
        return self.x_dm, self.y_dm


class Signal(NamedTuple):
    """In place of a tip, under a learned protocol."""

    time_ds: int
    signal: int


class Report(NamedTuple):
    """What a robot did and what that paid it. The time is that of the meeting, the pickup or the tip."""

    time_ds: int
    situation: int
    behaviour: int
    payoff: float
    state: int | None = None  # said only with the full table

    @property
    def row(self) -> int:
        return self.situation if self.state is None else self.state


def read[T](value: Any, shape: type[T]) -> T | None:
    """A reading or a body as this shape, or None if it is lost, damaged or something else."""
    if type(value) is not tuple or len(value) not in _LENGTHS[shape]:
        return None
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return None


_LENGTHS: dict[type, tuple[int, ...]] = {
    Hail: (4,),
    Signal: (2,),
    Tip: (3,),
    Report: (4, 5),
    Senses: (len(Senses._fields),),
}
