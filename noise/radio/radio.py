"""Takes what robots say, and gives every (frame, listener) pair exactly one fate.

A frame finds its listeners (`links`), waits for the air and holds it (`access`), passes the `stages`, and
arrives. The radio keeps no time of its own: told the time, it catches up, which lets it work on
many frames at once.
"""

from collections.abc import Mapping, Sequence
from heapq import heappop, heappush
from itertools import count
from operator import attrgetter
from typing import Any

import numpy as np

from hubbub.base.floor_plan import FloorPlan
from hubbub.base.time import NEVER_NS, to_ns
from hubbub.noise.chance import Chance
from hubbub.noise.radio.access.channel import Channel, TurnTaking
from hubbub.noise.radio.access.contention import Aloha, Csma, SlottedAloha, Tdma
from hubbub.noise.radio.access.ieee_802_15_4 import Ieee802154
from hubbub.noise.radio.batteries import Batteries
from hubbub.noise.radio.frame import Frame, given_bits, leave_to_addressees, prune, with_bits
from hubbub.noise.radio.limits import MAX_RECEPTIONS, check_frames, check_receptions
from hubbub.noise.radio.links.links import Links, LinkTables
from hubbub.noise.radio.quantising import quantised
from hubbub.noise.radio.resend import Resender
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.space import Places, Space
from hubbub.noise.radio.stages.barriers import Barrier
from hubbub.noise.radio.stages.chain import Chain
from hubbub.noise.radio.tally import Tally

_ACCESS = {
    "turns": TurnTaking,
    "tdma": Tdma,
    "aloha": Aloha,
    "slotted-aloha": SlottedAloha,
    "csma": Csma,
    "802.15.4": Ieee802154,
}
_channel_rules = attrgetter(
    "access", "airtime_s", "bitrate_bps", "slot_bytes", "sense_s", "capture_db", "sensitivity_dbm"
)
_lag_ns = attrgetter("lag_ns")
FRESH_NUMBERS = 10**9  # after each fresh start, frames are numbered from the next multiple of this


class Radio:
    """Before any other call at a new time, call `advance` with that time."""

    def __init__(
        self,
        settings: RadioSettings,
        robots: int,
        chance: Chance,
        barriers: list[Barrier],
        plan: FloorPlan | None = None,
        tables: LinkTables | None = None,
    ) -> None:
        self.settings, self.robots, self.chance = settings, robots, chance
        self.numbers: list[Any] = [count() for _ in range(robots)]
        self.space = Space(robots, chance.about("fading"))
        self.links = Links(self.space, chance.about("links"), barriers, plan, tables or {})
        self.batteries = Batteries(robots)
        self.channel = self._new_channel()
        self.resender: Resender | None = None
        self.chain = Chain(self.links, chance, barriers)
        self.late: list[tuple[int, int, int, Frame]] = []
        self.muted: set[int] = set()
        self.crashed: set[int] = set()
        self.any_addressed = self.any_sized = False
        self.tally, self.configured_loss = Tally(robots), settings.loss
        self.retune(settings, 0)

    def send(
        self, now_ns: int, said: Sequence[tuple[int, Any, int | None]], bits: dict[int, int] | None = None
    ) -> None:
        """Take messages as (sender, body, addressee or None), and by place the bits of those with arrays."""
        check_frames(len(said) + self.tally.sent - self.tally.frames)
        numbers, frames = self.numbers, []
        for sender, body, to in said:
            frames.append(frame := Frame(sender, next(numbers[sender]), body, now_ns, now_ns, now_ns))
            if to is not None:
                frame.to, self.any_addressed = to, True
        if bits or self.settings.bits_per_number:
            self._size(frames, bits or {})
        self.tally.sent += len(frames)
        if self.resender and (self.settings.repeats or self.settings.acks):
            frames = self.resender.with_copies(frames, now_ns)
        self._transmit(frames, now_ns)

    def advance(self, now_ns: int) -> list[Frame]:
        """The frames that have met their fates since the last call, in order of arrival."""
        frames = []
        while (change_ns := self.links.next_change_ns) <= now_ns:
            frames += self.advance(change_ns - 1)
            self.links.play(change_ns)
            self._find_listeners_again(change_ns)
        if self.resender and self.resender.ever_acks:
            settled = self._settle_with_acks(self.resender, now_ns)
        else:
            settled = self._settle(now_ns)
        if settled:
            self.tally.count(settled)
            if self.links.reach:
                self._add_measures(settled)
        return frames + settled if frames else settled

    def next_ns(self) -> int:
        """When `advance` next has something to do. Nothing arrives sooner. It is past the last `advance`."""
        resend_ns = self.resender.next_ns() if self.resender else NEVER_NS
        return min(self.channel.next_ns(), self.late[0][0] if self.late else NEVER_NS, resend_ns)

    def move(self, places: Places, headings_rad: Any = (), now_ns: int = 0) -> None:
        self.space.move(places)
        if len(headings_rad):
            self.space.headings_rad = np.array(headings_rad)
        self._find_listeners_again(now_ns)

    def retune(self, settings: RadioSettings, now_ns: int) -> None:
        """Change the settings. If the rules of access change, the frames on the air start again."""
        old, self.settings = self.settings, settings
        self.links.retune(settings, now_ns)
        self.chain.retune(settings)
        self.batteries.retune(settings)
        self.channel.settings = settings
        self._find_listeners_again(now_ns)
        if _channel_rules(settings) != _channel_rules(old):
            self._start_again(now_ns)
        if settings.repeats or settings.acks:
            self.resender = self.resender or Resender(self.numbers, self.links)
        if self.resender:
            self.resender.retune(settings)
        self.any_addressed |= settings.acks

    def silence(self, muted: set[int], crashed: set[int], dying: set[int], now_ns: int) -> None:
        """From now on, exactly these are muted and crashed. The muted and dying give up what is unsent."""
        self.muted = muted
        self.crashed = self.batteries.crashed = set(crashed)
        fates = dict.fromkeys(dying, "crashed") | dict.fromkeys(muted & self.channel.queues.keys(), "muted")
        if fates:
            self.channel.evict(fates, now_ns)
        if self.resender and dying:
            self.resender.forget(dying)

    def close(self, now_ns: int) -> list[Frame]:
        """The frames that the end of the run caught on their way."""
        for frame in (waiting := self.channel.waiting()):
            frame.withhold("in_flight", now_ns)
        for frame in (on_air := self.channel.ended + self.channel.on_air()):
            frame.end_ns = min(frame.end_ns, now_ns)
        self._count_bits(on_air)
        self.links.reach.clear()
        leave_to_addressees(on_air)
        frames = [entry[-1] for entry in sorted(self.late)] + on_air + waiting
        self.late, self.channel = [], self._new_channel()
        for frame in frames:
            frame.fates = dict.fromkeys(frame.listeners, "in_flight") | frame.fates
        prune(frames)
        self.tally.count(frames)
        return frames

    def start_afresh(self, now_ns: int) -> list[Frame]:
        """Go on as if nothing had been sent, but for the counts. Gives the frames that this cuts off."""
        frames = self.close(now_ns)
        # Draws are keyed by frames' numbers, which must stay unique.
        first = (max(map(next, self.numbers)) // FRESH_NUMBERS + 1) * FRESH_NUMBERS
        self.numbers, self.resender = [count(first) for _ in self.numbers], None
        self.channel.epoch_ns = now_ns
        self.links.forget()
        self.chain.forget()
        self.batteries.recharge()
        self.retune(self.settings, now_ns)
        return frames

    def summary(self, now_ns: int) -> dict[str, Any]:
        exposed, energy_j = self.chain.exposed_to_loss, self.batteries.total_j
        return self.tally.summary(self.configured_loss, exposed, energy_j, now_ns)

    def _new_channel(self) -> Channel:
        takes_time = to_ns(self.settings.airtime_s) or self.settings.bitrate_bps
        kind = _ACCESS[self.settings.access] if takes_time else Channel
        return kind(self.settings, self.chance.about("access"), self.links, self.batteries)

    def _start_again(self, now_ns: int) -> None:
        """A frame that was on the air has cost its bits and energy, and will again."""
        self._count_bits(self.channel.on_air())
        self.batteries.clear_the_air()
        old, self.channel = self.channel, self._new_channel()
        self.channel.ended, frames = old.ended, []
        for frame in old.on_air() + old.waiting():
            frame.fates, frame.start_ns, frame.end_ns = {}, now_ns, now_ns
            if frame.sender in self.crashed:
                self.channel.withhold(frame, "crashed", now_ns)
            else:
                frames.append(frame)
        self._transmit(frames, now_ns)

    def _find_listeners_again(self, now_ns: int) -> None:
        if self.channel.queues:
            for frame in (waiting := self.channel.waiting()):
                if frame.fates:  # of a cut
                    frame.fates = {}
            self.links.find_listeners(waiting, now_ns)
            self.channel.reconsider()

    def _size(self, frames: list[Frame], bits: Mapping[int, int]) -> None:
        """Charge bodies by their dtypes, or by `bits_per_number`."""
        self.any_sized = True
        for place, frame in enumerate(frames):
            size = bits.get(place)
            if self.settings.bits_per_number:
                frame.body, size = quantised(frame.body, self.settings.bits_per_number)
            if size is not None:
                frames[place] = with_bits(frame, size)

    def _count_bits(self, frames: list[Frame]) -> None:
        """Of those that were on the air."""
        if self.any_sized:
            self.tally.bits += sum(
                self.channel.bits(frame) for frame in frames if frame.rest == "out_of_range"
            )
        else:  # one call packs them all, after a header of 1, 3 or 5 bytes
            count = len(bodies := [frame.body for frame in frames if frame.rest == "out_of_range"])
            self.tally.bits += 8 * (
                len(self.channel.pack(bodies)) - (1 if count < 16 else 3 if count < 2**16 else 5)
            )

    def _add_measures(self, frames: list[Frame]) -> None:
        """The last that is needed of each frame's reach."""
        for place, frame in enumerate(frames):
            reach = self.links.reach.pop((frame.sender, frame.number), None)
            if reach and reach.measured and frame.listeners and not frame.is_ack:
                frames[place] = measured = with_bits(frame, given_bits(frame))
                measured.measured = {listener: reach.measured[listener] for listener in frame.listeners}

    def _transmit(self, frames: list[Frame], now_ns: int) -> None:
        if self.muted:
            for frame in frames:
                if frame.sender in self.muted:
                    self.channel.withhold(frame, "muted", now_ns)
            frames = [frame for frame in frames if frame.sender not in self.muted]
        if frames:
            self.links.find_listeners(frames, now_ns)
            self.channel.offer(frames, now_ns)

    def _settle(self, now_ns: int) -> list[Frame]:
        frames = self.channel.advance(now_ns)
        if frames:
            self._count_bits(frames)
            if self.any_addressed:
                leave_to_addressees(frames)
            if self.settings.access != "turns" or self.batteries.flat:
                prune(frames)
            if len(frames) * self.robots > MAX_RECEPTIONS:
                check_receptions(sum(len(frame.listeners) for frame in frames))
            if self.chain.stages:
                self.chain.apply(frames)
        if self.late or (self.chain.delays and any(map(_lag_ns, frames))):
            frames = self._arrived(frames, now_ns)
        if frames:
            if self.crashed:
                for frame in frames:
                    frame.fates |= {robot: "crashed" for robot in frame.listeners if robot in self.crashed}
                prune(frames)
            if self.resender:
                self.resender.receive(frames)
        return frames

    def _settle_with_acks(self, resender: Resender, now_ns: int) -> list[Frame]:
        """Arrivals and timeouts cause more frames, so stop at each moment at which there may be one."""
        settled: list[Frame] = []
        while True:
            moment_ns = resender.next_ns()
            if resender.copies_out:
                moment_ns = min(moment_ns, self.channel.next_ns(), self.late[0][0] if self.late else NEVER_NS)
            if moment_ns > now_ns:
                return settled + self._settle(now_ns)
            settled += self._settle(moment_ns)
            if follow_ups := resender.follow_ups(moment_ns):
                self._transmit(follow_ups, moment_ns)

    def _arrived(self, frames: list[Frame], now_ns: int) -> list[Frame]:
        for frame in frames:
            heappush(self.late, (frame.arrival_ns, frame.sender, frame.number, frame))
        arrived = []
        while self.late and self.late[0][0] <= now_ns:
            arrived.append(heappop(self.late)[-1])
        return arrived
