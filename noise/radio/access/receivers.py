"""What frames that overlap do to each other at a listener. A robot that is sending hears nothing.

With `COLLISIONS`, they are all lost there. With `CAPTURE`, a frame survives if it is stronger throughout, by
a margin, than all the others together. With `LOCK_ON`, as in IEEE 802.15.4, a receiver keeps to the first
frame that it hears, whose bits the others may flip.
"""

from math import comb, exp, inf, log1p

import numpy as np

from hubbub.noise.chance import keyed_draw
from hubbub.noise.radio.access.ears import CAPTURE, COLLISIONS, Ear, Ears, Rules
from hubbub.noise.radio.air import NONE, Air, Pair
from hubbub.noise.radio.fates import COLLIDED, CORRUPTED, CUT, DELIVERED, HALF_DUPLEX
from hubbub.noise.radio.settings import LOCK_BELOW_NOISE_DB

_LEAST_RATIO_TO_LOCK = 10 ** (-LOCK_BELOW_NOISE_DB / 10)
_FLAWLESS_RATIO = 5  # from here on, fewer than one bit in 10^20 is wrong
_POINTS_A_RATIO = 200
_POINTS = _FLAWLESS_RATIO * _POINTS_A_RATIO
_TERMS = tuple(((-1) ** k * comb(16, k) / 30, 20 * (1 / k - 1)) for k in range(2, 17))
_ROUNDING = 1 + 1e-9  # must not let one of two equal frames win


def hear_start(air: Air, rules: Rules, ears: Ears, slot: int) -> None:
    frame = air.frames[slot]
    if rules.receiver == COLLISIONS:
        ears[frame.sender].deaf_until_ns = frame.end_ns
        _collide(air, ears[frame.sender], frame.start_ns, frame.end_ns, NONE, 0)
    else:
        deafen(air, ears[frame.sender], frame.end_ns)
    for which in range(frame.count):
        pair = air.pairs[frame.first + which]
        if pair.fate >= CUT:
            continue
        if rules.receiver == COLLISIONS:
            _spoil(pair, _collide(air, ears[pair.listener], frame.start_ns, frame.end_ns, slot, which))
        else:
            _weigh(air, rules, ears[pair.listener], slot, which)


def hear_end(air: Air, rules: Rules, ears: Ears, slot: int) -> None:
    if rules.receiver == COLLISIONS:  # every fate was decided as the frames started
        return
    frame = air.frames[slot]
    for at in range(frame.first, frame.first + frame.count):
        pair = air.pairs[at]
        if pair.fate >= CUT:
            continue
        ear = ears[pair.listener]
        _bear_the_others(rules, ear, frame.end_ns)
        if ear.held == slot:
            ear.held = NONE
            if ear.log_intact < 0:
                drawn = keyed_draw(rules.bits_key, frame.sender, pair.listener, frame.number)
                if drawn >= exp(ear.log_intact):
                    pair.fate = COLLIDED if ear.has_met_others else CORRUPTED
        ear.present -= 1
        _add_power(ear, -air.signals[at].power_mw)


def deafen(air: Air, ear: Ear, until_ns: int) -> None:
    ear.deaf_until_ns = max(until_ns, ear.deaf_until_ns)
    if ear.held != NONE:
        _held_pair(air, ear).fate, ear.held = HALF_DUPLEX, NONE


def total_mw(ear: Ear) -> float:
    return ear.total_mw + ear.total_error_mw


def oqpsk_error_rate(ratio: float) -> float:
    """The standard's chance that a bit is wrong, at this ratio of signal to noise and interference."""
    return sum([weight * exp(exponent * ratio) for weight, exponent in _TERMS])


# Its fifteen terms would take a third of the radio's time. Between these points it is right to 0.04%.
_LOGS_INTACT = np.array([log1p(-oqpsk_error_rate(point / _POINTS_A_RATIO)) for point in range(_POINTS + 1)])


def log_bit_intact(ratio: float) -> float:
    place = ratio * _POINTS_A_RATIO
    if not place < _POINTS:
        return 0.0
    below: float = _LOGS_INTACT[int(place)]
    above: float = _LOGS_INTACT[int(place) + 1]
    return below + (above - below) * (place - int(place))


def _collide(air: Air, ear: Ear, now_ns: int, end_ns: int, slot: int, which: int) -> int:
    """The fate of a frame that starts at this robot. Any third frame here has met the held one already."""
    fate = DELIVERED
    if ear.noisy_until_ns > now_ns:
        fate = HALF_DUPLEX if ear.deaf_until_ns > now_ns else COLLIDED
        if ear.held != NONE:
            _spoil(_held_pair(air, ear), fate)
    if end_ns > ear.noisy_until_ns:
        ear.noisy_until_ns, ear.held, ear.held_pair = end_ns, slot, which
    return fate


def _weigh(air: Air, rules: Rules, ear: Ear, slot: int, which: int) -> None:
    frame = air.frames[slot]
    pair, power_mw = air.pairs[frame.first + which], air.signals[frame.first + which].power_mw
    _bear_the_others(rules, ear, frame.start_ns)
    ear.has_met_others = True
    if pair.fate != DELIVERED or ear.deaf_until_ns > frame.start_ns:
        _spoil(pair, HALF_DUPLEX)
    elif _turns_to(air, rules, ear, frame.start_ns, power_mw):
        if ear.held != NONE:
            _held_pair(air, ear).fate = COLLIDED
        ear.held, ear.held_pair, ear.held_mw = slot, which, power_mw
        ear.log_intact, ear.steady_since_ns, ear.has_met_others = 0.0, frame.start_ns, ear.present > 0
    else:
        pair.fate = COLLIDED if ear.present else CORRUPTED
    ear.present += 1
    _add_power(ear, power_mw)


def _turns_to(air: Air, rules: Rules, ear: Ear, now_ns: int, power_mw: float) -> bool:
    if rules.receiver == CAPTURE:
        return _captures(rules, power_mw, total_mw(ear))
    if ear.held != NONE:
        # Of frames that start at one instant, the strongest is likely the nearest, and so the first.
        return air.frames[ear.held].start_ns == now_ns and ear.held_mw * _ROUNDING < power_mw
    return power_mw >= _LEAST_RATIO_TO_LOCK * (rules.noise_mw + total_mw(ear))


def _captures(rules: Rules, power_mw: float, others_mw: float) -> bool:
    return power_mw > rules.least_ratio * others_mw * _ROUNDING


def _bear_the_others(rules: Rules, ear: Ear, now_ns: int) -> None:
    """Charge the held frame for the time since the power here last changed."""
    if ear.held == NONE or now_ns == ear.steady_since_ns:
        return
    others_mw = max(0.0, ear.total_mw - ear.held_mw + ear.total_error_mw)
    if rules.receiver != CAPTURE:
        bits = (now_ns - ear.steady_since_ns) / rules.bit_ns
        ear.log_intact += bits * log_bit_intact(ear.held_mw / (rules.noise_mw + others_mw))
    elif not _captures(rules, ear.held_mw, others_mw):
        ear.log_intact = -inf
    ear.steady_since_ns = now_ns


def _add_power(ear: Ear, power_mw: float) -> None:
    """Knuth's exact sum of two floats. Otherwise a near robot's frame would wipe out those of far ones."""
    if not ear.present:
        ear.total_mw = ear.total_error_mw = 0.0
        return
    sum_mw = ear.total_mw + power_mw
    added_mw = sum_mw - ear.total_mw
    ear.total_error_mw += (ear.total_mw - (sum_mw - added_mw)) + (power_mw - added_mw)
    ear.total_mw = sum_mw


def _held_pair(air: Air, ear: Ear) -> Pair:
    return air.pairs[air.frames[ear.held].first + ear.held_pair]


def _spoil(pair: Pair, fate: int) -> None:
    if pair.fate == DELIVERED:
        pair.fate = fate
