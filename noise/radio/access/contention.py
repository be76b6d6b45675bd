"""Access rules under which each sender decides alone when to start, so that frames can collide.

A try's value is how often its sender has backed off.
"""

from collections.abc import Sequence

from hubbub.base.time import NEVER_NS, NS_PER_S, to_ns
from hubbub.noise.chance import Chance, keyed_draw
from hubbub.noise.radio.access.carrier import senses_carrier, spread_carrier
from hubbub.noise.radio.access.channel import (
    TRY,
    Channel,
    dequeue,
    drop_tries,
    enqueue,
    finish,
    first_queued,
    lacks_room,
    length_ns,
    start,
    withhold,
)
from hubbub.noise.radio.access.ears import (
    ALOHA,
    CAPTURE,
    COLLISIONS,
    CSMA,
    IEEE_802_15_4,
    LOCK_ON,
    SLOTTED_ALOHA,
    TDMA,
    Ear,
    Ears,
    Rules,
)
from hubbub.noise.radio.access.ieee_802_15_4 import (
    BETWEEN_FRAMES_NS,
    BITRATE_BPS,
    BUSY_DB,
    FLIGHT_NS,
    MOST_BITS,
    TURN_ROUND_NS,
    backoff_ns,
)
from hubbub.noise.radio.access.receivers import deafen, hear_end, hear_start, total_mw
from hubbub.noise.radio.air import NONE, Air, FrameRow, State
from hubbub.noise.radio.fates import CHANNEL_BUSY, TOO_LONG
from hubbub.noise.radio.heap import NEXT_NS, pop, push
from hubbub.noise.radio.links.reach import milliwatts
from hubbub.noise.radio.settings import NOISE_BELOW_SENSITIVITY_DB, RadioSettings
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Numbers, Table

_ACCESS = {
    "aloha": ALOHA,
    "slotted-aloha": SLOTTED_ALOHA,
    "tdma": TDMA,
    "csma": CSMA,
    "802.15.4": IEEE_802_15_4,
}
_CLEAR = -1  # in place of a try's backoffs: the channel was clear, and the radio has turned round


class Contention(Channel):
    def __init__(self, store: Store, settings: RadioSettings, chance: Chance) -> None:
        super().__init__(store)
        self._ears, self._rules = Table(store, Ear, store.robots), Table(store, Rules, 1)
        self._ears.array["held"] = NONE
        rules: Rules = self._rules.first_row()
        rules.access, rules.sense_ns = _ACCESS[settings.access], to_ns(settings.sense_s)
        slot_bits = 8 * settings.slot_bytes
        rules.slot_ns = length_ns(store.state, slot_bits) if rules.access == TDMA else store.state.airtime_ns
        rules.receiver = LOCK_ON if rules.access == IEEE_802_15_4 else COLLISIONS
        if settings.capture_db is not None:
            rules.receiver, rules.least_ratio = CAPTURE, 10 ** (settings.capture_db / 10)
        rules.noise_mw = milliwatts(settings.sensitivity_dbm - NOISE_BELOW_SENSITIVITY_DB)
        rules.busy_mw = milliwatts(settings.sensitivity_dbm + BUSY_DB)
        rules.bit_ns = NS_PER_S / (settings.bitrate_bps or BITRATE_BPS)
        rules.bits_key = chance.about("bits").key

    def retune(self, settings: RadioSettings) -> None:
        super().retune(settings)
        rules: Rules = self._rules.first_row()
        rules.offset_ns, rules.backoffs = to_ns(settings.offset_s), settings.backoffs

    def forget_evicted(self, now_ns: int) -> None:
        self.store.run(drop_tries, self.events.rows, False)

    def _proceed(self, now_ns: int) -> bool:
        return bool(self.store.run(_contend, self.events.rows, self._rules.rows, self._ears.rows, now_ns))


def _contend(air: Air, events: Numbers, all_rules: Sequence[Rules], ears: Ears, now_ns: int) -> bool:
    state, rules = air.state[0], all_rules[0]
    for place in range(state.new):
        slot = air.new[place]
        frame = air.frames[slot]
        if not _fits(state, rules, frame) and not air.stations[frame.sender].is_muted:
            withhold(air, slot, TOO_LONG, now_ns)
        elif enqueue(air, slot, now_ns):
            push(events, _first_try_ns(state, rules, ears, frame, now_ns), TRY + frame.sender, 0)
    state.new = 0
    while events[NEXT_NS] <= now_ns:
        if lacks_room(state, len(air.pairs)):
            return False
        time_ns, key, value = pop(events)
        if key < TRY:
            hear_end(air, rules, ears, value)
            finish(air, value)
        elif _try(air, events, rules, ears, key - TRY, value, time_ns) and air.stations[key - TRY].queued:
            push(events, _first_try_ns(state, rules, ears, first_queued(air, key - TRY), time_ns), key, 0)
    return True


def _fits(state: State, rules: Rules, frame: FrameRow) -> bool:
    if rules.access == TDMA:
        return length_ns(state, frame.bits) <= rules.slot_ns
    return rules.access != IEEE_802_15_4 or frame.bits <= MOST_BITS


def _first_try_ns(state: State, rules: Rules, ears: Ears, frame: FrameRow, now_ns: int) -> int:
    """Of a frame that has come to the front of its queue."""
    sent_until_ns = ears[frame.sender].sending_until_ns
    ready_ns = max(now_ns, sent_until_ns)
    if rules.access == SLOTTED_ALOHA or rules.access == TDMA:
        slot = -((state.epoch_ns - ready_ns) // rules.slot_ns)  # slots since the epoch, rounded up
        if rules.access == TDMA:  # robot i of n owns slots i, i + n, i + 2n, ...
            slot += (frame.sender - slot) % len(ears)
        is_in_time = slot <= (NEVER_NS - state.epoch_ns) // rules.slot_ns
        return state.epoch_ns + slot * rules.slot_ns if is_in_time else NEVER_NS
    lot = keyed_draw(state.access_key, frame.sender, frame.number, 0)
    if rules.access == IEEE_802_15_4:
        return max(now_ns, sent_until_ns + BETWEEN_FRAMES_NS if sent_until_ns else 0) + backoff_ns(lot, 0)
    return ready_ns + int(rules.offset_ns * lot)


def _try(
    air: Air, events: Numbers, rules: Rules, ears: Ears, sender: int, backoffs: int, now_ns: int
) -> bool:
    """Tells whether the sender's first frame has left the queue."""
    ear, is_busy = ears[sender], False
    if rules.access == CSMA:
        is_busy = senses_carrier(ear, now_ns)
    elif rules.access == IEEE_802_15_4 and backoffs != _CLEAR:
        is_busy = ear.held != NONE or total_mw(ear) >= rules.busy_mw
        if not is_busy:
            deafen(air, ear, now_ns + TURN_ROUND_NS)
            push(events, now_ns + TURN_ROUND_NS + FLIGHT_NS, TRY + sender, _CLEAR)
            return False
    if not is_busy:
        _send(air, events, rules, ears, dequeue(air, sender), now_ns)
    elif backoffs >= rules.backoffs:
        withhold(air, dequeue(air, sender), CHANNEL_BUSY, now_ns)
    else:
        wait_ns = _wait_ns(air.state[0], rules, first_queued(air, sender), backoffs + 1)
        push(events, now_ns + wait_ns, TRY + sender, backoffs + 1)
        return False
    return True


def _wait_ns(state: State, rules: Rules, frame: FrameRow, backoffs: int) -> int:
    lot = keyed_draw(state.access_key, frame.sender, frame.number, backoffs)
    if rules.access == IEEE_802_15_4:
        return backoff_ns(lot, backoffs)
    return 1 + int(max(rules.offset_ns, length_ns(state, frame.bits)) * lot)


def _send(air: Air, events: Numbers, rules: Rules, ears: Ears, slot: int, now_ns: int) -> None:
    frame = air.frames[slot]
    if not start(air, slot, now_ns):
        return
    if rules.access == CSMA:
        spread_carrier(air, rules, ears, frame)
    ears[frame.sender].sending_until_ns = frame.end_ns
    hear_start(air, rules, ears, slot)
    if rules.access == IEEE_802_15_4:
        deafen(air, ears[frame.sender], frame.end_ns + TURN_ROUND_NS)
    push(events, frame.end_ns, frame.sender, slot)
