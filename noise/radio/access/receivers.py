"""What frames that overlap do to each other at a listener."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import pairwise
from math import comb, exp, log1p
from operator import itemgetter

from msgspec import Struct

from hubbub.base.time import NS_PER_S
from hubbub.noise.chance import Chance
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.links.links import Links
from hubbub.noise.radio.settings import LOCK_BELOW_NOISE_DB, NOISE_BELOW_SENSITIVITY_DB, RadioSettings

_STANDARD_BPS = 250_000
_LEAST_RATIO_TO_LOCK = 10 ** (-LOCK_BELOW_NOISE_DB / 10)
_FLAWLESS_RATIO = 5  # from here on, fewer than one bit in 10^20 is wrong
_power_mw = itemgetter(1)


class Collisions:
    """Frames that overlap at a listener are all lost there, and a robot that is sending hears nothing."""

    def __init__(self, robots: int) -> None:
        self.deaf_until_ns = [0] * robots
        self._noisy_until_ns = [0] * robots
        self._last_to_end: dict[int, Frame] = {}  # of the frames that each robot has sent or been reached by

    def start(self, frame: Frame) -> None:
        sender, now_ns, end_ns, fates = frame.sender, frame.start_ns, frame.end_ns, frame.fates
        noisy_until_ns, last_to_end = self._noisy_until_ns, self._last_to_end
        self.deaf_until_ns[sender] = end_ns
        for robot in (sender, *frame.listeners):
            if noisy_until_ns[robot] > now_ns:
                # Any third frame at this robot has met `other` already.
                other = last_to_end[robot]
                fate = "half_duplex" if self.deaf_until_ns[robot] > now_ns else "collided"
                if robot != sender and robot not in fates:
                    fates[robot] = fate
                if robot != other.sender:
                    other.fates.setdefault(robot, fate)
                if other.end_ns >= end_ns:
                    continue
            noisy_until_ns[robot], last_to_end[robot] = end_ns, frame

    def end(self, frames: list[Frame]) -> None:
        """Every frame that overlaps these has started."""


class _Signal(Struct, gc=False):
    """One frame at a listener that has turned to it."""

    frame: Frame
    listener: int
    power_mw: float
    others: list[tuple[int, int, float]] = []  # the start, end and power of each frame that overlaps it

    def stretches(self) -> Iterator[tuple[int, float]]:
        """The length of each stretch in which the others' power is steady, and that power."""
        start_ns, end_ns = self.frame.start_ns, self.frame.end_ns
        steps = [(start_ns, 0.0), (end_ns, 0.0)]
        for from_ns, until_ns, power_mw in self.others:
            steps += (max(from_ns, start_ns), power_mw), (min(until_ns, end_ns), -power_mw)
        total_mw = 0.0
        for (from_ns, step_mw), (until_ns, _) in pairwise(sorted(steps)):
            total_mw += step_mw
            if until_ns > from_ns:
                yield until_ns - from_ns, max(total_mw, 0.0)


class _Ear(Struct):
    """All that reaches one listener. It takes in one frame at most, so a crowd costs little memory."""

    present: list[tuple[int, float]] = []  # a heap of each frame's end and power
    total_mw: float = 0.0
    held: _Signal | None = None

    def catch_up(self, now_ns: int) -> None:
        present, held = self.present, self.held
        if present and present[0][0] <= now_ns:
            while present and present[0][0] <= now_ns:
                heappop(present)
            self.total_mw = sum(map(_power_mw, present))  # subtracting would leave rounding errors
        if held and (held.frame.end_ns <= now_ns or held.listener in held.frame.fates):
            self.held = None


class Capture(Collisions):
    """A frame survives if it is stronger throughout, by a margin, than all the others together."""

    def __init__(self, robots: int, links: Links, margin_db: float) -> None:
        super().__init__(robots)
        self._links, self._least_ratio = links, 10 ** (margin_db / 10)
        self._ears = [_Ear() for _ in range(robots)]
        self._of: dict[tuple[int, int], list[_Signal]] = {}  # by frame, those that were taken in

    def deafen(self, robot: int, now_ns: int, until_ns: int) -> None:
        self.deaf_until_ns[robot] = max(until_ns, self.deaf_until_ns[robot])
        (ear := self._ears[robot]).catch_up(now_ns)
        if ear.held:
            ear.held.frame.fates[robot] = "half_duplex"

    def start(self, frame: Frame) -> None:
        now_ns, end_ns = frame.start_ns, frame.end_ns
        self.deafen(frame.sender, now_ns, end_ns)
        signals = self._of[frame.sender, frame.number] = []
        for listener, rssi_dbm in self._links.reach[frame.sender, frame.number].rssi_dbm.items():
            (ear := self._ears[listener]).catch_up(now_ns)
            power_mw = 10 ** (rssi_dbm / 10)
            if ear.held:
                ear.held.others.append((now_ns, end_ns, power_mw))
            if listener in frame.fates or self.deaf_until_ns[listener] > now_ns:
                frame.fates.setdefault(listener, "half_duplex")
            elif self._takes(ear, now_ns, power_mw):
                if ear.held:
                    ear.held.frame.fates[listener] = "collided"
                ear.held = _Signal(frame, listener, power_mw, [(now_ns, *other) for other in ear.present])
                signals.append(ear.held)
            else:
                frame.fates[listener] = "collided" if ear.present else "corrupted"
            heappush(ear.present, (end_ns, power_mw))
            ear.total_mw += power_mw

    def end(self, frames: list[Frame]) -> None:
        for frame in frames:
            for signal in self._of.pop((frame.sender, frame.number), ()):
                if signal.listener not in frame.fates and not self._survives(signal):
                    frame.fates[signal.listener] = "collided" if signal.others else "corrupted"

    def is_busy(self, robot: int, now_ns: int, least_dbm: float) -> bool:
        """Whether it is taking a frame in, or all that reaches it is this strong."""
        (ear := self._ears[robot]).catch_up(now_ns)
        return ear.held is not None or ear.total_mw >= 10 ** (least_dbm / 10)

    def _takes(self, ear: _Ear, now_ns: int, power_mw: float) -> bool:
        """Whether a listener turns to a frame that starts now."""
        return power_mw > self._least_ratio * ear.total_mw

    def _survives(self, signal: _Signal) -> bool:
        worst_mw = max(power_mw for _, power_mw in signal.stretches()) if signal.others else 0.0
        return signal.power_mw > self._least_ratio * worst_mw


class LockOn(Capture):
    """IEEE 802.15.4: a receiver keeps to the first frame that it hears, whose bits the others may flip."""

    def __init__(self, robots: int, links: Links, settings: RadioSettings, chance: Chance) -> None:
        super().__init__(robots, links, 0)
        self._noise_mw = 10 ** ((settings.sensitivity_dbm - NOISE_BELOW_SENSITIVITY_DB) / 10)
        self._bit_ns, self._chance = NS_PER_S / (settings.bitrate_bps or _STANDARD_BPS), chance

    def _takes(self, ear: _Ear, now_ns: int, power_mw: float) -> bool:
        if ear.held:
            # Of frames that start at one instant, the strongest is likely the nearest, and so the first.
            return ear.held.frame.start_ns == now_ns and ear.held.power_mw < power_mw
        return power_mw >= _LEAST_RATIO_TO_LOCK * (self._noise_mw + ear.total_mw)

    def _survives(self, signal: _Signal) -> bool:
        if not signal.others and signal.power_mw > _FLAWLESS_RATIO * self._noise_mw:
            return True
        log_intact = 0.0
        for length_ns, others_mw in signal.stretches():
            error_rate = oqpsk_error_rate(signal.power_mw / (self._noise_mw + others_mw))
            log_intact += length_ns / self._bit_ns * log1p(-error_rate)
        return bool(
            self._chance.draw(signal.frame.sender, signal.listener, signal.frame.number) < exp(log_intact)
        )


_TERMS = [((-1) ** k * comb(16, k) / 30, 20 * (1 / k - 1)) for k in range(2, 17)]


def oqpsk_error_rate(ratio: float) -> float:
    """The standard's chance that a bit is wrong, at this ratio of signal to noise and interference."""
    return 0.0 if ratio > _FLAWLESS_RATIO else sum(weight * exp(rate * ratio) for weight, rate in _TERMS)
