"""What a forager can sense, do and say. The world and the robots share these words."""

from enum import IntEnum
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

_LARGEST_PAYOFF = 10.0


class Cue(IntEnum):
    """Why a robot has a turn."""

    LISTEN = 0  # nothing happened, but there may be news on the radio
    MET = 1  # it has come face to face with another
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


class Situation(IntEnum):
    """The combinations of predicates in which there is something to choose."""

    MEETS_EMPTY = 0  # near-another, not have-puck
    MEETS_CARRYING = 1  # near-another, have-puck
    FINDS_PUCKS = 2  # near-pucks, have-puck
    HEARS_OF_PUCKS = 3  # got-msg, not have-puck, and it knows of no pucks


# In each situation a robot either proceeds or does this.
ALTERNATIVE = (Behaviour.STOP, Behaviour.STOP, Behaviour.SEND, Behaviour.FOLLOW)

Reward = Literal["shared", "individual", "shared-only", "vicarious-only"]

# A learner's table: for each situation, the tries and mean return of proceeding and of the alternative.
Value = tuple[Annotated[int, msgspec.Meta(ge=0, le=10**12)], Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]]
Row = Annotated[list[Value], msgspec.Meta(min_length=2, max_length=2)]
Values = Annotated[list[Row], msgspec.Meta(min_length=len(Situation), max_length=len(Situation))]


class Rules(msgspec.Struct, frozen=True):
    """The settings that a learner is briefed with."""

    reward: Reward
    explore: float
    follow: float
    imitation_payoff: float
    first_tries: int


def read_values(tables: Any) -> Values:
    values: Values = msgspec.convert(tables, Values)
    return values


class Tip(NamedTuple):
    """The message of send-msg: there were pucks here at this time, in tenths of a second."""

    time_ds: int
    x_dm: int
    y_dm: int


class Report(NamedTuple):
    """What a robot did and what that paid it. The time is that of the meeting, the pickup or the tip."""

    time_ds: int
    situation: int
    behaviour: int
    payoff: float

    @property
    def is_sound(self) -> bool:
        """Whether a robot could have said it. A damaged body may still have the right types."""
        return (
            0 <= self.situation < len(Situation)
            and self.behaviour in (Behaviour.PROCEED, ALTERNATIVE[self.situation])
            and abs(self.payoff) <= _LARGEST_PAYOFF
        )


def read[T](value: Any, shape: type[T]) -> T | None:
    """A reading or a body as this shape, or None if it is lost, damaged or something else."""
    if type(value) is not tuple or len(value) != len(shape.__annotations__):
        return None
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return None
