"""Holds frames back between their end and their arrival, and keeps them from the dead."""

from hubbub.base.time import NEVER_NS
from hubbub.noise.radio.air import Air, add_to_ended
from hubbub.noise.radio.fates import CRASHED, DELIVERED, IN_FLIGHT
from hubbub.noise.radio.heap import NEXT_NS, frame_key, pop, push
from hubbub.noise.radio.tables import Numbers


def hold_back(air: Air, late: Numbers, now_ns: int) -> None:
    """Leave in `ended` the frames that have arrived, in that order."""
    state, is_any_late = air.state[0], late[0] > 0
    for place in range(state.ended):
        is_any_late = is_any_late or air.frames[air.ended[place]].lag_ns > 0
    if not is_any_late:
        return
    for place in range(state.ended):
        frame = air.frames[air.ended[place]]
        frame.lag_ns = min(frame.lag_ns, NEVER_NS - 1 - frame.end_ns)
        push(late, frame.end_ns + frame.lag_ns, frame_key(frame.sender, frame.number), air.ended[place])
    state.ended = 0
    while late[NEXT_NS] <= now_ns:
        add_to_ended(state, air.ended, pop(late)[2])


def miss_the_crashed(air: Air) -> None:
    for place in range(air.state[0].ended):
        frame = air.frames[air.ended[place]]
        for at in range(frame.first, frame.first + frame.count):
            if air.pairs[at].fate == DELIVERED and air.stations[air.pairs[at].listener].is_crashed:
                air.pairs[at].fate = CRASHED


def never_arrive(air: Air, late: Numbers) -> None:
    """Neither the frames that have ended nor the late ones, which join them."""
    state = air.state[0]
    while late[0]:
        add_to_ended(state, air.ended, pop(late)[2])
    for place in range(state.ended):
        frame = air.frames[air.ended[place]]
        for at in range(frame.first, frame.first + frame.count):
            if air.pairs[at].fate == DELIVERED:
                air.pairs[at].fate = IN_FLIGHT
