"""The stock stages. docs/radio.md gives each model."""

import math

from hubbub.base.payload import UNSENDABLE, checked, new_packer, unpack
from hubbub.base.time import to_ns
from hubbub.noise.radio.frame import Frame, given_bits, lots
from hubbub.noise.radio.links.links import Links
from hubbub.noise.radio.stages.stage import Stage


class Drops(Stage):
    """Loses the frames on a list."""

    purpose = "Drops"
    drops: list[list[int]] | None = None
    script: dict[tuple[int, int], list[list[int]]]

    def apply(self, frames: list[Frame]) -> None:
        if self.drops is not self.settings.drops:  # the timeline can change the list
            self.drops, self.script = self.settings.drops, {}
            for sender, number, *listeners in self.drops:
                self.script.setdefault((sender, number), []).append(listeners)
        for frame in frames:
            for named in self.script.get((frame.sender, frame.number), ()):
                frame.fates |= {robot: "dropped" for robot in frame.listeners if robot in named or not named}


class LinkLoss(Stage):
    """Loses receptions by each link's own chance, as a table or a user's link gives it."""

    purpose = "LinkLoss"

    def __init__(self, links: Links) -> None:
        self.reach = links.reach
        self.exposed = 0  # receptions that no later stage counts as exposed to loss

    def apply(self, frames: list[Frame]) -> None:
        for frame, listener, drawn in self.draws(frames):
            reach = self.reach.get((frame.sender, frame.number))
            if is_lost := reach is not None and drawn >= reach.pdr.get(listener, 1):
                frame.fates[listener] = "lost"
            self.exposed += is_lost or not self.settings.loss


class Loss(Stage):
    """Loses each reception independently."""

    purpose = "Loss"

    def apply(self, frames: list[Frame]) -> None:
        for frame, listener, _ in self.draws(frames, below=self.settings.loss):
            frame.fates[listener] = "lost"


class BurstLoss(Stage):
    """Gilbert–Elliott: each link is good or bad, and may change with every frame that crosses it."""

    purpose = "BurstLoss"

    def __init__(self) -> None:
        self.is_bad: dict[tuple[int, int], bool] = {}

    def apply(self, frames: list[Frame]) -> None:
        loss, recovery = self.settings.loss, 1 / (self.settings.burst or 1)
        chance_of_bad = {None: loss, True: 1 - recovery, False: recovery * loss / (1 - loss)}
        is_bad = self.is_bad
        for frame, listener, drawn in self.draws(frames):
            link = frame.sender, listener
            is_bad[link] = bad = drawn < chance_of_bad[is_bad.get(link)]
            if bad:
                frame.fates[listener] = "lost"


class Shuffle(Stage):
    """Swaps each body for an earlier one, so traffic stays the same but says nothing of the present."""

    purpose = "Shuffle"
    POOL = 64

    def __init__(self) -> None:
        self.pool: list[object] = []

    def apply(self, frames: list[Frame]) -> None:
        pool = self.pool
        for frame, lot in zip(frames, lots(self.chance, frames)):
            if frame.listeners and not frame.is_ack:
                pick = int(lot * len(pool))
                pool.append(frame.body)
                frame.body = pool.pop(pick) if len(pool) > self.POOL else pool[pick]


class BitErrors(Stage):
    """Flips each bit of the packed body independently."""

    purpose = "BitErrors"

    def __init__(self) -> None:
        self.pack = new_packer()

    def apply(self, frames: list[Frame]) -> None:
        pack, intact = self.pack, 1 - self.settings.bit_error_rate
        packed, bits = {}, {}
        for frame in frames:
            data, size = pack(frame.body), given_bits(frame)
            packed[id(frame)], bits[id(frame)] = data, 8 * len(data) if size is None else size
        damaged_share = {size: 1 - intact**size for size in set(bits.values())}
        log_intact = math.log1p(-self.settings.bit_error_rate) if intact else -math.inf
        for frame, listener, drawn in self.draws(frames, below=max(damaged_share.values())):
            data, size = packed[id(frame)], bits[id(frame)]
            if drawn >= damaged_share[size]:
                continue
            if self.settings.checksum or frame.is_ack:
                frame.fates[listener] = "corrupted"
                continue
            try:
                # A body that is charged by its dtype gets as many flips, spread over its msgpack.
                log_each = log_intact * (size / 8 / len(data))
                body = checked(unpack(self.flipped(data, drawn, frame, listener, log_each)))
            except UNSENDABLE:
                frame.fates[listener] = "corrupted"
            else:
                frame.garbled = frame.garbled or {}
                frame.garbled[listener] = body

    def flipped(self, data: bytes, drawn: float, frame: Frame, listener: int, log_intact: float) -> bytearray:
        """Skip from one flipped bit to the next: the gaps are geometric."""
        damaged, bit, bits = bytearray(data), -1, 8 * len(data)
        while (bit := bit + 1 + int(math.log1p(-drawn) / log_intact)) < bits:
            damaged[bit // 8] ^= 1 << bit % 8
            # Listener ids fit 32 bits, so this key is no other reception's.
            drawn = self.chance.draw(frame.sender, listener + (bit + 1 << 32), frame.number)
        return damaged


class Delay(Stage):
    """Holds each frame back for a fixed time and a uniform one."""

    purpose = "Delay"

    def apply(self, frames: list[Frame]) -> None:
        delay_ns, jitter_ns = to_ns(self.settings.delay_s), to_ns(self.settings.jitter_s)
        for frame, lot in zip(frames, lots(self.chance, frames)):
            frame.lag_ns += delay_ns + int(jitter_ns * lot)


class Duplicate(Stage):
    """Makes some frames arrive twice."""

    purpose = "Duplicate"

    def apply(self, frames: list[Frame]) -> None:
        for frame, lot in zip(frames, lots(self.chance, frames)):
            frame.doubled = lot < self.settings.duplicate
