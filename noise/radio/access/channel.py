"""What all rules of access share: frames wait in their sender's queue, hold the air, and end."""

from math import ceil

from hubbub.base.time import NEVER_NS, NS_PER_S
from hubbub.noise.radio.air import NONE, Air, FrameRow, State, add_to_ended, set_off
from hubbub.noise.radio.batteries import pay_to_hear, pay_to_send
from hubbub.noise.radio.fates import CRASHED, FLAT_BATTERY, IN_FLIGHT, MUTED, NOT_ADDRESSED, OVERFLOW
from hubbub.noise.radio.heap import NEXT_NS, new_heap, pop, push
from hubbub.noise.radio.links.reach import add_listeners
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Numbers

# An event is a frame's end (its sender and its slot), or a sender's try, whose key is above this.
TRY = 1 << 62


class Channel:
    """This base gives frames no airtime."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.events = new_heap(store, 2 * store.robots)  # a robot has at most an end and a try ahead

    def retune(self, settings: RadioSettings) -> None:
        """Take up the settings that can change while frames are on the air."""
        self.store.state.queue = settings.queue

    def proceed(self, now_ns: int) -> None:
        """Take the new frames, and catch up."""
        while not self._proceed(now_ns):
            self.store.room_for_pairs(self.store.state.most_links + 1)

    def next_ns(self) -> int:
        return self.events.numbers[NEXT_NS]

    def reconsider(self, now_ns: int) -> None:
        """Take note that any waiting frame may have other listeners now."""

    def forget_evicted(self, now_ns: int) -> None:
        """Take note that some queues have been emptied."""

    def _proceed(self, now_ns: int) -> bool:
        """False if it stopped for room."""
        return not self.store.state.new or bool(self.store.run(_pass_at_once, now_ns))


def _pass_at_once(air: Air, now_ns: int) -> bool:
    state = air.state[0]
    while state.offered < state.new:
        if lacks_room(state, len(air.pairs)):
            return False
        slot = air.new[state.offered]
        state.offered += 1
        if air.stations[air.frames[slot].sender].is_muted:
            withhold(air, slot, MUTED, now_ns)
        elif start(air, slot, now_ns):
            finish(air, slot)
    state.new = state.offered = 0
    return True


def lacks_room(state: State, pairs: int) -> bool:
    """For a frame to start."""
    return state.pairs + state.most_links >= pairs


def length_ns(state: State, bits: int) -> int:
    if not state.bitrate_bps:
        return state.airtime_ns
    return max(1, state.airtime_ns + ceil(NS_PER_S * bits / state.bitrate_bps))  # even if it is empty


def start(air: Air, slot: int, now_ns: int) -> bool:
    """Tells whether the sender had the energy. If not, it gives up all that it has waiting."""
    state, frame = air.state[0], air.frames[slot]
    frame.start_ns, frame.end_ns = now_ns, now_ns + length_ns(state, frame.bits)
    if state.uses_energy and not pay_to_send(state, air.stations[frame.sender], frame):
        withhold(air, slot, FLAT_BATTERY, now_ns)
        evict(air, frame.sender, FLAT_BATTERY, now_ns)
        return False
    state.bits += frame.bits
    add_listeners(air, frame)
    if state.uses_energy:
        pay_to_hear(air, frame)
    return True


def finish(air: Air, slot: int) -> None:
    """An addressed frame has held the air like any other, but only one robot takes it in."""
    frame = air.frames[slot]
    if frame.to != NONE:
        while air.pairs[frame.first].listener != frame.to:
            frame.first += 1
        frame.count, frame.rest = 1, NOT_ADDRESSED
    add_to_ended(air.state[0], air.ended, slot)


def withhold(air: Air, slot: int, fate: int, now_ns: int) -> None:
    """End a frame that never got on the air."""
    frame = air.frames[slot]
    frame.start_ns = frame.end_ns = now_ns
    frame.count, frame.rest, frame.move = 0, fate, air.state[0].moves
    add_to_ended(air.state[0], air.ended, slot)


def enqueue(air: Air, slot: int, now_ns: int) -> bool:
    """Tells whether the frame is now the first of its queue."""
    state, station = air.state[0], air.stations[air.frames[slot].sender]
    if station.is_muted or station.queued >= state.queue:
        withhold(air, slot, MUTED if station.is_muted else OVERFLOW, now_ns)
        return False
    if station.queued:
        air.frames[station.last_queued].next = slot
    else:
        station.first_queued = slot
    station.last_queued = slot
    station.queued += 1
    state.waiting += 1
    return station.queued == 1


def first_queued(air: Air, sender: int) -> FrameRow:
    return air.frames[air.stations[sender].first_queued]


def dequeue(air: Air, sender: int) -> int:
    station = air.stations[sender]
    slot = station.first_queued
    station.first_queued = air.frames[slot].next
    station.queued -= 1
    air.state[0].waiting -= 1
    return slot


def evict(air: Air, sender: int, fate: int, now_ns: int) -> None:
    """Give up all that a sender has waiting."""
    while air.stations[sender].queued:
        withhold(air, dequeue(air, sender), fate, now_ns)


def evict_each(air: Air, senders: Numbers, now_ns: int) -> None:
    """Of these senders, those that are not muted have died."""
    for sender in senders:
        evict(air, sender, MUTED if air.stations[sender].is_muted else CRASHED, now_ns)


def recall(air: Air, events: Numbers, now_ns: int) -> None:
    """Make the frames on the air, and those that wait, new again."""
    while events[0]:
        _, key, slot = pop(events)
        if key < TRY and air.stations[key].is_crashed:
            withhold(air, slot, CRASHED, now_ns)
        elif key < TRY:
            air.frames[slot].count = 0
            set_off(air, slot)
    for sender in range(len(air.stations)):
        while air.stations[sender].queued:
            set_off(air, dequeue(air, sender))


def cut_short(air: Air, events: Numbers, now_ns: int) -> None:
    """End all frames now."""
    state = air.state[0]
    while events[0]:
        _, key, slot = pop(events)
        if key < TRY:
            air.frames[slot].end_ns = min(air.frames[slot].end_ns, now_ns)
            finish(air, slot)
    for sender in range(len(air.stations)):
        evict(air, sender, IN_FLIGHT, now_ns)
    for place in range(state.offered, state.new):  # after a failure
        withhold(air, air.new[place], IN_FLIGHT, now_ns)
    state.new = state.offered = state.done = 0


def drop_tries(air: Air, events: Numbers, is_all: bool) -> None:
    """All of them, or those of senders that have nothing waiting, where a try's key tells its sender."""
    count, events[0] = events[0], 0
    for at in range(3, 3 * count + 3, 3):
        time_ns, key, value = events[at], events[at + 1], events[at + 2]
        if key < TRY or (not is_all and air.stations[key - TRY].queued):
            push(events, time_ns, key, value)  # which writes only over entries that have been read
    if not events[0]:
        events[NEXT_NS] = NEVER_NS
