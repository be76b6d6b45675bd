"""Sharing the air by taking turns. `contention.py` has the rules that need no referee."""

from collections import defaultdict
from heapq import heappop, heappush
from itertools import chain, count
from math import ceil

from hubbub.base.payload import new_packer
from hubbub.base.time import NEVER_NS, NS_PER_S, to_ns
from hubbub.noise.chance import Chance
from hubbub.noise.radio.batteries import FLAT, Batteries
from hubbub.noise.radio.frame import Frame, given_bits, lots
from hubbub.noise.radio.links.links import Links
from hubbub.noise.radio.settings import RadioSettings


class Channel:
    """Frames wait in their sender's queue, hold the air, and end. This base gives them no airtime."""

    def __init__(self, settings: RadioSettings, chance: Chance, links: Links, batteries: Batteries) -> None:
        self.settings, self.chance, self.links, self.batteries = settings, chance, links, batteries
        self.robots = links.space.robots
        self.airtime_ns, self.pack = to_ns(settings.airtime_s), new_packer()
        self.queues: dict[int, list[Frame]] = {}
        self.air: list[tuple[int, int, int, Frame]] = []
        self.ended: list[Frame] = []
        self.epoch_ns = 0  # when the first slot starts, under rules that have slots

    def offer(self, frames: list[Frame], now_ns: int) -> None:
        self.ended += frames

    def advance(self, now_ns: int) -> list[Frame]:
        """The frames that have ended since the last call, in order of their ends."""
        ended, self.ended = self.ended, []
        return ended

    def next_ns(self) -> int:
        """When `advance` next has something to do."""
        return self.ended[0].end_ns if self.ended else self.air[0][0] if self.air else NEVER_NS

    def waiting(self) -> list[Frame]:
        return list(chain.from_iterable(self.queues.values()))

    def on_air(self) -> list[Frame]:
        return [entry[-1] for entry in sorted(self.air)]

    def withhold(self, frame: Frame, fate: str, now_ns: int) -> None:
        frame.withhold(fate, now_ns)
        self.ended.append(frame)

    def evict(self, fates: dict[int, str], now_ns: int) -> None:
        """Give up all that these senders have waiting, each with its fate."""
        for sender in sorted(fates.keys() & self.queues.keys()):
            for frame in self.queues.pop(sender):
                self.withhold(frame, fates[sender], now_ns)

    def reconsider(self) -> None:
        """Take note that any waiting frame may have other listeners now."""

    def enqueue(self, frame: Frame, now_ns: int) -> None:
        if (queue := self.queues.get(frame.sender)) is None:
            self.queues[frame.sender] = [frame]
        elif len(queue) < self.settings.queue:
            queue.append(frame)
        else:
            self.withhold(frame, "overflow", now_ns)

    def dequeue(self, sender: int) -> Frame:
        """Take a robot's first frame, and move the robot to the back of the line."""
        queue = self.queues.pop(sender)
        if len(queue) > 1:
            self.queues[sender] = queue
        return queue.pop(0)

    def length_ns(self, frame: Frame | None = None) -> int:
        """How long a frame holds the channel; or, with no frame, the longest that a slot holds."""
        if not (bitrate_bps := self.settings.bitrate_bps):
            return self.airtime_ns
        bits = self.bits(frame) if frame else 8 * self.settings.slot_bytes
        return self.airtime_ns + ceil(NS_PER_S * bits / bitrate_bps) or 1  # even an empty one takes time

    def bits(self, frame: Frame) -> int:
        return 8 * len(self.pack(frame.body)) if (bits := given_bits(frame)) is None else bits

    def start(self, frame: Frame, now_ns: int) -> bool:
        """Tells whether the sender had the energy. If not, it gives up all that it has waiting."""
        frame.start_ns, frame.end_ns = now_ns, now_ns + self.length_ns(frame)
        if self.batteries.are_used and not self.batteries.pay_for(frame):
            for each in frame, *self.queues.pop(frame.sender, ()):
                self.withhold(each, FLAT, now_ns)
            return False
        heappush(self.air, (frame.end_ns, frame.sender, frame.number, frame))
        return True


class TurnTaking(Channel):
    """A frame starts once its sender and all its listeners are free. Senders go round in a line."""

    def __init__(self, settings: RadioSettings, chance: Chance, links: Links, batteries: Batteries) -> None:
        super().__init__(settings, chance, links, batteries)
        self.engaged: set[int] = set()
        # Each waiting sender has a ticket, for its place in the line. It is either worth a look, or set
        # aside until an engaged robot is free: a look at all of them after every frame would be quadratic.
        self.tickets = count()
        self.hopeful: dict[int, int] = {}
        self.held_up_by: defaultdict[int, dict[int, int]] = defaultdict(dict)

    def offer(self, frames: list[Frame], now_ns: int) -> None:
        if len(frames) > 1:
            # Those who speak at one instant line up by lot, so that a low id is no advantage.
            drawn = {frame.sender: lot for frame, lot in zip(frames, lots(self.chance, frames))}
            frames = sorted(frames, key=lambda frame: drawn[frame.sender])
        elif not self.air:  # so nobody is waiting either
            self.seize(frames[0], now_ns)
            return
        for frame in frames:
            if frame.sender not in self.queues:
                self.hopeful[frame.sender] = next(self.tickets)
            self.enqueue(frame, now_ns)
        self.grant(now_ns)

    def advance(self, now_ns: int) -> list[Frame]:
        air, ended = self.air, self.ended
        while air and air[0][0] <= now_ns:
            end_ns, sender, _, frame = heappop(air)
            ended.append(frame)
            self.engaged.discard(sender)
            self.engaged.difference_update(frame.listeners)
            if self.held_up_by:
                for robot in self.held_up_by.keys() & (sender, *frame.listeners):
                    self.hopeful |= self.held_up_by.pop(robot)
            if self.queues and not (air and air[0][0] == end_ns):
                self.grant(end_ns)
        self.ended = []
        return ended

    def evict(self, fates: dict[int, str], now_ns: int) -> None:
        super().evict(fates, now_ns)
        self.reconsider()
        self.grant(now_ns)

    def reconsider(self) -> None:
        self.hopeful = dict(zip(self.queues, self.tickets))
        self.held_up_by.clear()

    def grant(self, now_ns: int) -> None:
        engaged, queues, hopeful = self.engaged, self.queues, self.hopeful
        is_staggered = bool(self.air)  # while frames end together, setting aside gains nothing
        # The first in line that must wait keeps its place, or neighbours could take turns around it for ever.
        kept: set[int] | None = None
        for sender in sorted(hopeful, key=hopeful.__getitem__):
            listeners = queues[sender][0].listeners
            if sender in engaged or not engaged.isdisjoint(listeners):
                if is_staggered:
                    busy = sender if sender in engaged else engaged.intersection(listeners).pop()
                    self.held_up_by[busy][sender] = hopeful.pop(sender)
                continue
            if not kept and (first := next(iter(queues))) != sender:
                kept = {first, *queues[first][0].listeners}
            if not kept or (sender not in kept and kept.isdisjoint(listeners)):
                self.seize(self.dequeue(sender), now_ns)
                del hopeful[sender]
                if sender in queues:
                    hopeful[sender] = next(self.tickets)

    def seize(self, frame: Frame, now_ns: int) -> None:
        if self.start(frame, now_ns):
            self.engaged.add(frame.sender)
            self.engaged.update(frame.listeners)
