"""Unslotted CSMA-CA, with the times of IEEE 802.15.4 at 2.4 GHz."""

from heapq import heappush

from hubbub.noise.radio.access.contention import Aloha
from hubbub.noise.radio.access.receivers import Capture, LockOn
from hubbub.noise.radio.frame import Frame, lots

_PERIOD_NS, _LISTEN_NS, _TURN_ROUND_NS, _BETWEEN_FRAMES_NS = 320_000, 128_000, 192_000, 640_000
_FLIGHT_NS = 1  # so that a frame is not sensed at the very instant at which it starts
_BUSY_DB = 10  # above the sensitivity
_FIRST_EXPONENT, _LAST_EXPONENT = 3, 5
_MOST_BITS = 8 * 116
_CLEAR = -1  # in place of a try's backoffs: the channel was clear, and the radio has turned round


class Ieee802154(Aloha):
    """A try is the end of listening to the channel."""

    receivers: Capture

    def new_receivers(self) -> Capture:
        if self.settings.capture_db is not None:
            return Capture(self.robots, self.links, self.settings.capture_db)
        return LockOn(self.robots, self.links, self.settings, self.chance.about("bits"))

    def fits(self, frame: Frame) -> bool:
        return self.bits(frame) <= _MOST_BITS

    def starts_ns(self, frames: list[Frame], ready_ns: list[int]) -> list[int]:
        starts_ns = []
        for frame, ready, lot in zip(frames, ready_ns, lots(self.chance, frames)):
            if sent_until_ns := self.sending_until_ns[frame.sender]:
                ready = max(ready, sent_until_ns + _BETWEEN_FRAMES_NS)
            starts_ns.append(ready + _wait_ns(lot, 0))
        return starts_ns

    def attempt(self, now_ns: int, sender: int, backoffs: int) -> bool:
        if backoffs == _CLEAR:
            super().attempt(now_ns, sender, backoffs)
            self.receivers.deafen(sender, now_ns, self.sending_until_ns[sender] + _TURN_ROUND_NS)
            return True
        if not self.receivers.is_busy(sender, now_ns, self.settings.sensitivity_dbm + _BUSY_DB):
            self.receivers.deafen(sender, now_ns, now_ns + _TURN_ROUND_NS)
            heappush(self.tries, (now_ns + _TURN_ROUND_NS + _FLIGHT_NS, sender, _CLEAR))
        elif backoffs < self.settings.backoffs:
            lot = self.chance.draw(sender, self.queues[sender][0].number, backoffs + 1)
            heappush(self.tries, (now_ns + _wait_ns(lot, backoffs + 1), sender, backoffs + 1))
        else:
            self.withhold(self.dequeue(sender), "channel_busy", now_ns)
            return True
        return False


def _wait_ns(lot: float, backoffs: int) -> int:
    periods: int = 2 ** min(_FIRST_EXPONENT + backoffs, _LAST_EXPONENT)
    return int(lot * periods) * _PERIOD_NS + _LISTEN_NS
