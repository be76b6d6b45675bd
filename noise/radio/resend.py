"""Repeats and acknowledgements: several frames for one message, which a robot gets once.

A message is a parcel, which takes a row among the frames. Its pairs are the robots whose acknowledgement is
awaited, or that have received it.
"""

from collections.abc import Collection

import numpy as np

from hubbub.base.time import to_ns
from hubbub.noise.radio.air import NONE, Air, FrameRow, add_pair, free_row, new_frame, new_row, set_off
from hubbub.noise.radio.fates import DELIVERED, REDUNDANT
from hubbub.noise.radio.heap import NEXT_NS, frame_key, heap_length, new_heap, pop, push
from hubbub.noise.radio.links.reach import is_neighbour
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Numbers

_AWAITED, _RECEIVED = 1, 2  # flags, in place of a pair's fate


class Resender:
    def __init__(self, store: Store) -> None:
        self.ever_acks = False
        self._store, self._timeouts = store, new_heap(store, 1)

    def retune(self, settings: RadioSettings) -> None:
        state = self._store.state
        self.ever_acks |= settings.acks
        state.repeats, state.acks, state.retries = settings.repeats, settings.acks, settings.retries
        state.patience_ns = to_ns(settings.ack_timeout_s + settings.delay_s + settings.jitter_s) + 1

    def add_copies(self) -> None:
        """Of the new frames."""
        store, messages = self._store, self._store.state.new
        store.room_for_frames(messages * store.state.repeats)
        store.room_for_rows(messages * (store.state.repeats + 1))
        store.run(_wrap)

    def note_awaited(self) -> None:
        """Of the new messages, whose senders' links have been listed."""
        while wanted := self._store.run(_note_awaited):
            self._store.room_for_pairs(wanted)

    def receive(self) -> None:
        """Keep later copies from robots that have the message. The acknowledgements become new frames."""
        store = self._store
        self._timeouts.grow(heap_length(store.state.parcels))
        while wanted := store.run(_receive, self._timeouts.rows):
            store.room_for_frames(wanted)
            store.room_for_pairs(wanted)

    def next_ns(self) -> int:
        """When a message is next sent again, unless it is acknowledged first."""
        return self._timeouts.numbers[NEXT_NS]

    def resend(self, now_ns: int) -> None:
        """Add the copies that are due to the new frames."""
        while wanted := self._store.run(_resend, self._timeouts.rows, now_ns):
            self._store.room_for_frames(wanted)

    def forget(self, senders: Collection[int]) -> None:
        """A crashed robot resends nothing."""
        frames = self._store.frames.array
        frames["awaited"][np.isin(frames["sender"], list(senders))] = 0
        self._store.run(_drop_needless, self._timeouts.rows)


def _wrap(air: Air) -> None:
    """Each message is followed by its copies."""
    state = air.state[0]
    messages, each = state.new, 1 + state.repeats
    for place in range(messages - 1, 0, -1):
        air.new[place * each] = air.new[place]
    state.new = 0
    for _ in range(messages):
        first = air.frames[air.new[state.new]]
        state.new += 1
        first.parcel = new_row(state, air.frames)
        parcel = air.frames[first.parcel]
        parcel.sender, parcel.number, parcel.to = first.sender, first.number, first.to
        parcel.body, parcel.bits, parcel.said_ns = first.body, first.bits, first.said_ns
        parcel.awaited, parcel.retries_left, parcel.copies_out, parcel.users = 0, state.retries, 1, 1
        state.parcels += 1
        state.copies_out += 1
        for _ in range(state.repeats):
            _copy(air, first.parcel)


def _copy(air: Air, parcel_slot: int) -> None:
    state, parcel = air.state[0], air.frames[parcel_slot]
    slot = new_frame(state, air.frames, air.stations[parcel.sender], parcel.sender, parcel.said_ns)
    copy = air.frames[slot]
    copy.body, copy.bits, copy.to = parcel.body, parcel.bits, parcel.to
    copy.copy_of, copy.parcel = parcel.number, parcel_slot
    parcel.users += 1
    parcel.copies_out += 1
    state.copies_out += 1
    set_off(air, slot)


def _note_awaited(air: Air) -> int:
    """Gives how many pairs it lacks room for."""
    state = air.state[0]
    while state.done < state.new:
        parcel = air.frames[air.frames[air.new[state.done]].parcel]
        station = air.stations[parcel.sender]
        if state.pairs + station.links >= len(air.pairs):
            return int(station.links) + 1
        parcel.first = state.pairs
        if parcel.to != NONE:
            add_pair(state, air.pairs, parcel.to, _AWAITED)
        else:
            for at in range(station.first_link, station.first_link + station.links):
                if is_neighbour(state, air.links[at]):
                    add_pair(state, air.pairs, air.links[at].listener, _AWAITED)
        parcel.awaited = parcel.count = state.pairs - parcel.first
        state.done += 1 + state.repeats
    state.done = 0
    return 0


def _receive(air: Air, timeouts: Numbers) -> int:
    """Gives how many frames and pairs it lacks room for."""
    state = air.state[0]
    while state.done < state.ended:
        frame = air.frames[air.ended[state.done]]
        if frame.parcel != NONE:
            parcel = air.frames[frame.parcel]
            wanted: int = frame.count + parcel.count
            if frame.is_ack:
                _hear_ack(air, frame, parcel)
            elif state.frames + wanted > len(air.frames) or state.pairs + wanted > len(air.pairs):
                return wanted
            else:
                _hear_copy(air, frame, parcel)
                parcel.copies_out -= 1
                state.copies_out -= 1
                if parcel.awaited and parcel.retries_left and not parcel.copies_out:
                    parcel.users += 1
                    timeout_ns = frame.end_ns + frame.lag_ns + state.patience_ns
                    push(timeouts, timeout_ns, frame_key(parcel.sender, parcel.number), frame.parcel)
            frame.is_doubled = False
            _release(air, frame.parcel)
        state.done += 1
    state.done = 0
    _drop_needless(air, timeouts)
    return 0


def _hear_ack(air: Air, ack: FrameRow, parcel: FrameRow) -> None:
    if parcel.awaited and ack.count and air.pairs[ack.first].fate == DELIVERED:
        for at in range(parcel.first, parcel.first + parcel.count):
            known = air.pairs[at]
            if known.listener == ack.sender and known.fate & _AWAITED:
                known.fate -= _AWAITED
                parcel.awaited -= 1


def _hear_copy(air: Air, frame: FrameRow, parcel: FrameRow) -> None:
    """Merge its listeners with the parcel's, into new pairs."""
    state, pairs = air.state[0], air.pairs
    known, known_end = parcel.first, parcel.first + parcel.count
    parcel.first = state.pairs
    for at in range(frame.first, frame.first + frame.count):
        pair, flags = pairs[at], 0
        if pair.fate != DELIVERED:
            continue
        while known < known_end and pairs[known].listener <= pair.listener:
            if pairs[known].listener == pair.listener:
                flags = pairs[known].fate
            else:
                add_pair(state, pairs, pairs[known].listener, pairs[known].fate)
            known += 1
        add_pair(state, pairs, pair.listener, flags | _RECEIVED)
        if flags & _RECEIVED:
            pair.fate = REDUNDANT
        if flags & _AWAITED and parcel.awaited:
            _acknowledge(air, frame, pair.listener)
    for at in range(known, known_end):
        add_pair(state, pairs, pairs[at].listener, pairs[at].fate)
    parcel.count = state.pairs - parcel.first


def _acknowledge(air: Air, frame: FrameRow, robot: int) -> None:
    slot = new_frame(air.state[0], air.frames, air.stations[robot], robot, frame.end_ns + frame.lag_ns)
    ack, parcel = air.frames[slot], air.frames[frame.parcel]
    ack.is_ack, ack.to, ack.copy_of, ack.parcel = True, parcel.sender, parcel.number, frame.parcel
    ack.body, ack.bits = NONE, _msgpack_bits(parcel.number)
    parcel.users += 1
    set_off(air, slot)


def _msgpack_bits(number: int) -> int:
    if number < 2**7:
        return 8
    if number < 2**8:
        return 16
    if number < 2**16:
        return 24
    return 40 if number < 2**32 else 72


def _resend(air: Air, timeouts: Numbers, now_ns: int) -> int:
    """Gives how many frames it lacks room for."""
    state = air.state[0]
    while timeouts[NEXT_NS] <= now_ns:
        if state.frames + state.repeats >= len(air.frames):
            return state.repeats + 1
        slot = pop(timeouts)[2]
        air.frames[slot].retries_left -= 1
        for _ in range(1 + state.repeats):
            _copy(air, slot)
        _release(air, slot)
        _drop_needless(air, timeouts)
    return 0


def _drop_needless(air: Air, timeouts: Numbers) -> None:
    """See that the first timeout is of a message that still lacks an acknowledgement."""
    while timeouts[0] and not air.frames[timeouts[NEXT_NS + 2]].awaited:
        _release(air, pop(timeouts)[2])


def _release(air: Air, parcel_slot: int) -> None:
    air.frames[parcel_slot].users -= 1
    if not air.frames[parcel_slot].users:
        air.state[0].parcels -= 1
        free_row(air.state[0], air.frames, parcel_slot)
