"""The columns in which the radio keeps its frames, their listeners and the robots."""

from collections.abc import Sequence
from typing import NamedTuple

from hubbub.noise.radio.fates import OUT_OF_RANGE
from hubbub.noise.radio.tables import Flag, Int32, Int64, Key, Numbers, Real

NONE = -1


class FrameRow:
    """Its place in the table is its slot. A row may also hold a message for resending or shuffling."""

    number: Int64
    said_ns: Int64
    start_ns: Int64
    end_ns: Int64
    lag_ns: Int64
    copy_of: Int64  # for an acknowledgement, the number that it acknowledges
    move: Int64  # how often robots had moved when it started
    sender: Int32
    to: Int32
    body: Int32  # its place in `Bodies`
    bits: Int32
    first: Int32  # of its pairs, which are in order of their listeners
    count: Int32
    rest: Int32  # the fate of every robot that has no pair
    next: Int32  # in its sender's queue, or among the free rows
    parcel: Int32  # the row of its message, if there may be copies
    # Only of a parcel:
    awaited: Int32
    retries_left: Int32
    copies_out: Int32
    users: Int32  # frames and timeouts
    is_used: Flag
    is_ack: Flag
    is_doubled: Flag


class Pair:
    """One frame at one listener."""

    listener: Int32
    fate: Int32


class Signal:
    """More of the pair in the same place, in runs that need it."""

    power_mw: Real
    pdr: Real
    # As measured, or NaN.
    distance_m: Real
    bearing_rad: Real
    rssi_dbm: Real


class LinkRow:
    """From a sender to a robot that its frames may reach, for as long as nothing moves or changes."""

    sender: Int32
    listener: Int32
    distance_m: Real
    rssi_dbm: Real  # before a frame's fade; only if `State.weighs`
    pdr: Real
    is_cut: Flag


class Station:
    """A robot's radio."""

    number: Int64  # of its next frame
    survey: Int64  # its links hold if this is `State.survey`
    first_link: Int32
    links: Int32
    is_muted: Flag
    is_crashed: Flag
    is_flat: Flag
    queued: Int32
    first_queued: Int32
    last_queued: Int32
    lowest_number: Int64  # of its frames that are newer than its links
    range_m: Real
    used_j: Real
    paid_until_ns: Int64


class State:
    """All else that the loops share."""

    # Rows in use. `slots` have ever been used; of those, `free` is the first that is not now.
    frames: Int64
    slots: Int64
    free: Int64
    parcels: Int64
    pairs: Int64
    links: Int64
    new: Int64
    ended: Int64
    waiting: Int64  # frames in all queues
    # How far a loop had got when it stopped for room: the one that starts new frames, or another.
    offered: Int64
    done: Int64
    has_signals: Flag

    copy_robots: Int64  # in each copy of a world; robots hear only those of their own
    survey: Int64
    moves: Int64
    most_links: Int64  # of one sender
    has_table: Flag
    weighs: Flag  # whether links have strengths
    reach_m: Real  # of the farthest sender, in the open and without fading
    sensitivity_dbm: Real
    least_dbm: Real  # that a frame reaches with
    sure_dbm: Real  # that a neighbour is reached with
    db_a_decade: Real
    shadowing_db: Real
    fading_key: Key

    measures_distance: Flag
    measures_bearing: Flag
    measures_rssi: Flag
    distance_noise_m: Real
    bearing_noise_rad: Real
    rssi_noise_db: Real
    distance_size_key: Key
    distance_angle_key: Key
    bearing_size_key: Key
    bearing_angle_key: Key
    rssi_size_key: Key
    rssi_angle_key: Key

    airtime_ns: Int64
    bitrate_bps: Real  # or 0
    takes_time: Flag
    queue: Int64
    epoch_ns: Int64  # when the first slot starts
    access_key: Key

    uses_energy: Flag
    tx_w: Real
    rx_w: Real
    battery_j: Real

    repeats: Int64
    acks: Flag
    retries: Int64
    patience_ns: Int64
    copies_out: Int64  # unsettled frames of parcels, but for acknowledgements

    # For the summary. Sums of times are floats, as they can pass 64 bits.
    sent: Int64
    settled: Int64
    bits: Int64
    doubled: Int64
    acks_heard: Int64
    exposed_to_loss: Int64
    worst_latency_ns: Int64
    total_latency_ns: Real
    total_airtime_ns: Real
    energy_j: Real


class Air(NamedTuple):
    """A frame is in `new`, then in its sender's queue, on the air, and in `ended`."""

    state: Sequence[State]  # of one row
    frames: Sequence[FrameRow]
    pairs: Sequence[Pair]
    signals: Sequence[Signal]
    links: Sequence[LinkRow]
    stations: Sequence[Station]
    poses: Numbers  # by robot: x_m, y_m and heading_rad
    new: Numbers
    ended: Numbers


def new_row(state: State, frames: Sequence[FrameRow]) -> int:
    """There must be room for it."""
    if state.free == NONE:
        slot = state.slots
        state.slots += 1
    else:
        slot = state.free
        state.free = frames[slot].next
    state.frames += 1
    frames[slot].is_used, frames[slot].count = True, 0
    return slot


def free_row(state: State, frames: Sequence[FrameRow], slot: int) -> None:
    frames[slot].is_used, frames[slot].next, state.free = False, state.free, slot
    state.frames -= 1
    if not state.frames:
        state.slots, state.free, state.pairs = 0, NONE, 0


def new_frame(state: State, frames: Sequence[FrameRow], station: Station, sender: int, said_ns: int) -> int:
    """A broadcast with its sender's next number, and as yet no body."""
    slot = new_row(state, frames)
    frame = frames[slot]
    frame.sender, frame.number, frame.said_ns = sender, station.number, said_ns
    frame.to = frame.copy_of = frame.parcel = NONE
    frame.lag_ns, frame.rest = 0, OUT_OF_RANGE
    frame.is_ack = frame.is_doubled = False
    station.number += 1
    return slot


def add_pair(state: State, pairs: Sequence[Pair], listener: int, fate: int) -> None:
    pair = pairs[state.pairs]
    pair.listener, pair.fate = listener, fate
    state.pairs += 1


def set_off(air: Air, slot: int) -> None:
    state = air.state[0]
    air.new[state.new] = slot
    state.new += 1


def add_to_ended(state: State, ended: Numbers, slot: int) -> None:
    ended[state.ended] = slot
    state.ended += 1
