"""The stock stages' loops over the frames that have ended. docs/radio.md gives each model."""

from collections.abc import Sequence
from math import expm1, sqrt

from hubbub.base.time import NEVER_NS
from hubbub.noise.chance import keyed_draw
from hubbub.noise.radio.air import NONE, Air, new_row
from hubbub.noise.radio.fates import DELIVERED, DROPPED, JAMMED, LOST
from hubbub.noise.radio.tables import Int32, Int64, Key, Numbers

SHUFFLE_POOL = 64


class Keys:
    """Of each stage's draws, by its purpose."""

    LinkLoss: Key
    Loss: Key
    BurstLoss: Key
    Shuffle: Key
    BitErrors: Key
    Delay: Key
    Duplicate: Key


AllKeys = Sequence[Keys]  # of one row


class Drop:
    sender: Int32
    number: Int64
    listener: Int32  # or NONE, for all


def first_start_ns(air: Air) -> int:
    first_ns = NEVER_NS
    for place in range(air.state[0].ended):
        first_ns = min(first_ns, air.frames[air.ended[place]].start_ns)
    return first_ns


def jam(air: Air, x_m: float, y_m: float, radius_m: float, from_ns: int, until_ns: int) -> None:
    for place in range(air.state[0].ended):
        frame = air.frames[air.ended[place]]
        # A frame that takes no time is on the air at its start.
        if (from_ns < frame.end_ns or from_ns <= frame.start_ns) and frame.start_ns < until_ns:
            for at in range(frame.first, frame.first + frame.count):
                pair = air.pairs[at]
                east_m, north_m = air.poses[pair.listener, 0] - x_m, air.poses[pair.listener, 1] - y_m
                if pair.fate == DELIVERED and sqrt(east_m * east_m + north_m * north_m) <= radius_m:
                    pair.fate = JAMMED


def drop(air: Air, drops: Sequence[Drop]) -> None:
    """Loses the frames on a list, which is sorted."""
    for place in range(air.state[0].ended):
        frame = air.frames[air.ended[place]]
        key, low, high = (frame.sender, frame.number), 0, len(drops)
        while low < high:
            middle = (low + high) // 2
            if (drops[middle].sender, drops[middle].number) < key:
                low = middle + 1
            else:
                high = middle
        while low < len(drops) and (drops[low].sender, drops[low].number) == key:
            for at in range(frame.first, frame.first + frame.count):
                pair = air.pairs[at]
                is_meant = drops[low].listener == NONE or drops[low].listener == pair.listener
                if pair.fate == DELIVERED and is_meant:
                    pair.fate = DROPPED
            low += 1


def lose_by_link(air: Air, keys: AllKeys, is_last_loss: bool) -> None:
    """Loses receptions by each link's own chance, as a table or a user's link gives it."""
    state = air.state[0]
    for place in range(state.ended):
        frame = air.frames[air.ended[place]]
        for at in range(frame.first, frame.first + frame.count):
            pair = air.pairs[at]
            if pair.fate == DELIVERED:
                drawn = keyed_draw(keys[0].LinkLoss, frame.sender, pair.listener, frame.number)
                if drawn >= air.signals[at].pdr:
                    pair.fate = LOST
                state.exposed_to_loss += is_last_loss or pair.fate == LOST


def lose(air: Air, keys: AllKeys, loss: float) -> None:
    """Loses each reception independently."""
    key, exposed = keys[0].Loss, 0
    for place in range(air.state[0].ended):
        frame = air.frames[air.ended[place]]
        for at in range(frame.first, frame.first + frame.count):
            pair = air.pairs[at]
            if pair.fate == DELIVERED:
                exposed += 1
                drawn = keyed_draw(key, frame.sender, pair.listener, frame.number)
                pair.fate = LOST if drawn < loss else DELIVERED
    air.state[0].exposed_to_loss += exposed


def shuffle(air: Air, keys: AllKeys, pool: Numbers) -> None:
    """Swaps each body for an earlier one, so traffic stays the same but says nothing of the present.

    The pool has its length, and then rows among the frames, which keep those bodies.
    """
    state = air.state[0]
    for place in range(state.ended):
        frame, is_heard = air.frames[air.ended[place]], False
        for at in range(frame.first, frame.first + frame.count):
            is_heard = is_heard or air.pairs[at].fate == DELIVERED
        if frame.is_ack or not is_heard:
            continue
        pick = 1 + int(keyed_draw(keys[0].Shuffle, frame.sender, frame.number, 0) * pool[0])
        body, bits = frame.body, frame.bits
        if pool[0]:
            frame.body, frame.bits = air.frames[pool[pick]].body, air.frames[pool[pick]].bits
        if pool[0] < SHUFFLE_POOL:
            pool[0] += 1
            pool[pool[0]] = new_row(state, air.frames)
        else:
            for at in range(pick, SHUFFLE_POOL):
                pool[at], pool[at + 1] = pool[at + 1], pool[at]
        air.frames[pool[pool[0]]].body, air.frames[pool[pool[0]]].bits = body, bits


def damage(air: Air, keys: AllKeys, log_intact: float, fate: int) -> int:
    """Flips each bit of a body independently. Gives how many receptions that damaged."""
    damaged = 0
    for place in range(air.state[0].ended):
        frame = air.frames[air.ended[place]]
        share = -expm1(frame.bits * log_intact) if frame.bits else 0.0
        for at in range(frame.first, frame.first + frame.count):
            pair = air.pairs[at]
            if (
                pair.fate == DELIVERED
                and keyed_draw(keys[0].BitErrors, frame.sender, pair.listener, frame.number) < share
            ):
                pair.fate = fate
                damaged += 1
    return damaged


def delay(air: Air, keys: AllKeys, delay_ns: int, jitter_ns: int) -> None:
    """Holds each frame back for a fixed time and a uniform one."""
    for place in range(air.state[0].ended):
        frame = air.frames[air.ended[place]]
        frame.lag_ns += delay_ns + int(jitter_ns * keyed_draw(keys[0].Delay, frame.sender, frame.number, 0))


def duplicate(air: Air, keys: AllKeys, share: float) -> None:
    """Makes some frames arrive twice."""
    for place in range(air.state[0].ended):
        frame = air.frames[air.ended[place]]
        frame.is_doubled = keyed_draw(keys[0].Duplicate, frame.sender, frame.number, 0) < share
