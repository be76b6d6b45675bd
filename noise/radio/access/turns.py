"""Taking turns: a frame starts once its sender and all its listeners are free. Senders go round in a line.

A sender that must wait tries again when what holds it up has ended. Tries at one time go by place in line.
"""

from collections.abc import Sequence

from hubbub.base.time import NEVER_NS
from hubbub.noise.chance import keyed_draw
from hubbub.noise.radio.access.channel import (
    TRY,
    Channel,
    dequeue,
    drop_tries,
    enqueue,
    finish,
    first_queued,
    lacks_room,
    start,
)
from hubbub.noise.radio.air import NONE, Air
from hubbub.noise.radio.fates import CUT
from hubbub.noise.radio.heap import NEXT_NS, pop, push
from hubbub.noise.radio.links.reach import carries_over
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Flag, Int32, Int64, Numbers, Table

_BEFORE_ALL_NS = -1


class Seat:
    """A robot. One more row stands for both ends of the line, and counts the tickets."""

    busy_until_ns: Int64  # sending or hearing
    try_ns: Int64
    ticket: Int64  # rises along the line
    kept_for: Int64  # the ticket of a first in line that needs this robot
    ahead: Int32
    behind: Int32
    is_joining: Flag


Seats = Sequence[Seat]


class TurnTaking(Channel):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._seats = Table(store, Seat, store.robots + 1)
        self._seats.array["ahead"] = self._seats.array["behind"] = store.robots

    def reconsider(self, now_ns: int) -> None:
        self.store.run(_try_all_again, self.events.rows, self._seats.rows, now_ns)

    forget_evicted = reconsider

    def _proceed(self, now_ns: int) -> bool:
        return bool(self.store.run(_take_turns, self.events.rows, self._seats.rows, now_ns))


def _take_turns(air: Air, events: Numbers, seats: Seats, now_ns: int) -> bool:
    """Copies are played out one by one, ahead of the time, as a heap of them all is several times slower."""
    state = air.state[0]
    has_copies = state.copy_robots < len(air.stations)
    until_ns = NEVER_NS - 1 if has_copies else now_ns
    while state.new or events[NEXT_NS] <= until_ns:
        if lacks_room(state, len(air.pairs)):
            return False
        if state.new and not (has_copies and events[0]):
            _offer(air, events, seats, now_ns)
            continue
        time_ns, key, value = pop(events)
        if key < TRY:
            finish(air, value)
        else:
            _try(air, events, seats, value, time_ns)
    return True


def _offer(air: Air, events: Numbers, seats: Seats, now_ns: int) -> None:
    """The new frames of one copy."""
    state = air.state[0]
    first = end = state.offered
    copy = air.frames[air.new[first]].sender // state.copy_robots
    while end < state.new and air.frames[air.new[end]].sender // state.copy_robots == copy:
        end += 1
    state.offered, state.new = (0, 0) if end == state.new else (end, state.new)
    sender = air.frames[air.new[first]].sender
    if end - first == 1 and not events[0] and not air.stations[sender].is_muted:
        _seize(air, events, seats, air.new[first], now_ns)  # nobody is sending or waiting
        return
    for place in range(first, end):
        if enqueue(air, air.new[place], now_ns):
            seats[air.frames[air.new[place]].sender].is_joining = True
    # Those who speak at one instant line up by lot, so that a low id is no advantage.
    for place in range(end - 1, first - 1, -1):
        frame = air.frames[air.new[place]]
        if seats[frame.sender].is_joining:
            seats[frame.sender].is_joining = False
            lot = keyed_draw(state.access_key, frame.sender, frame.number, 0)
            push(events, _BEFORE_ALL_NS, int(lot * 2.0**53), frame.sender)
    while events[NEXT_NS] == _BEFORE_ALL_NS:
        _join(events, seats, pop(events)[2], now_ns)


def _try(air: Air, events: Numbers, seats: Seats, sender: int, now_ns: int) -> None:
    seat = seats[sender]
    free_ns = _free_ns(air, seats, sender, now_ns)
    if free_ns > now_ns:
        seat.try_ns = free_ns
        push(events, free_ns, TRY + seat.ticket, sender)
        return
    _leave(seats, sender)
    _seize(air, events, seats, dequeue(air, sender), now_ns)
    if air.stations[sender].queued:
        _join(events, seats, sender, seat.busy_until_ns)


def _free_ns(air: Air, seats: Seats, sender: int, now_ns: int) -> int:
    """Now, if the sender may start. Otherwise, a time before which it may not."""
    state, station, frame = air.state[0], air.stations[sender], first_queued(air, sender)
    # The first in line keeps its robots while it waits, or neighbours could take turns around it for ever.
    first = seats[len(seats) - 1].behind
    kept_for = NONE if first == sender else _keep_for(air, seats, first)
    free_ns = max(now_ns, seats[sender].busy_until_ns)
    if seats[sender].kept_for == kept_for:
        free_ns = max(free_ns, seats[first].try_ns)
    for at in range(station.first_link, station.first_link + station.links):
        link = air.links[at]
        seat = seats[link.listener]
        until_ns = seat.busy_until_ns
        if seat.kept_for == kept_for:
            until_ns = max(until_ns, seats[first].try_ns)
        if until_ns > free_ns and not link.is_cut and carries_over(state, frame, link):
            return until_ns
    return free_ns


def _keep_for(air: Air, seats: Seats, first: int) -> int:
    ticket, station = seats[first].ticket, air.stations[first]
    if seats[first].kept_for != ticket:
        seats[first].kept_for, frame = ticket, first_queued(air, first)
        for at in range(station.first_link, station.first_link + station.links):
            link = air.links[at]
            if not link.is_cut and carries_over(air.state[0], frame, link):
                seats[link.listener].kept_for = ticket
    return ticket


def _seize(air: Air, events: Numbers, seats: Seats, slot: int, now_ns: int) -> None:
    if start(air, slot, now_ns):
        frame = air.frames[slot]
        seats[frame.sender].busy_until_ns = end_ns = frame.end_ns
        for at in range(frame.first, frame.first + frame.count):
            if air.pairs[at].fate < CUT:
                seats[air.pairs[at].listener].busy_until_ns = end_ns
        push(events, end_ns, frame.sender, slot)


def _join(events: Numbers, seats: Seats, sender: int, try_ns: int) -> None:
    seat, ends = seats[sender], seats[len(seats) - 1]
    ends.ticket += 1
    seat.ticket, seat.try_ns, seat.ahead, seat.behind = ends.ticket, try_ns, ends.ahead, len(seats) - 1
    seats[ends.ahead].behind = sender
    ends.ahead = sender
    push(events, try_ns, TRY + seat.ticket, sender)


def _leave(seats: Seats, sender: int) -> None:
    seat = seats[sender]
    seats[seat.ahead].behind, seats[seat.behind].ahead = seat.behind, seat.ahead


def _try_all_again(air: Air, events: Numbers, seats: Seats, now_ns: int) -> None:
    drop_tries(air, events, True)
    ends = len(seats) - 1
    sender, last = seats[ends].behind, seats[ends].ahead
    while sender != ends:
        behind = ends if sender == last else seats[sender].behind
        _leave(seats, sender)
        if air.stations[sender].queued:
            _join(events, seats, sender, now_ns)
        sender = behind
