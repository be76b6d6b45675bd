"""Access rules under which each sender decides alone when to start, so that frames can collide."""

from heapq import heapify, heappop, heappush

from hubbub.noise.chance import Chance
from hubbub.noise.channel import Channel
from hubbub.noise.frame import NEVER_NS, Frame, to_ns
from hubbub.noise.payload import pack
from hubbub.noise.radio_settings import RadioSettings


class Aloha(Channel):
    """Sends after a random offset, whoever else is sending."""

    def __init__(self, settings: RadioSettings, robots: int, chance: Chance) -> None:
        super().__init__(settings, robots, chance)
        self.tries: list[tuple[int, int, int]] = []  # when, who, and how often it has backed off
        self.sending_until_ns = [0] * robots
        self.longest: list[Frame | None] = [None] * robots  # of the frames at each robot, the last to end

    def start_ns(self, frame: Frame, ready_ns: int) -> int:
        return ready_ns + to_ns(self.settings.offset_s * self.chance.draw(frame.sender, frame.number))

    def offer(self, frames: list[Frame], now_ns: int) -> None:
        for frame in frames:
            is_first = frame.sender not in self.queues
            self.enqueue(frame, now_ns)
            if is_first:
                self.plan(frame.sender, now_ns)

    def plan(self, sender: int, now_ns: int) -> None:
        if sender in self.queues:
            ready_ns = max(now_ns, self.sending_until_ns[sender])
            heappush(self.tries, (self.start_ns(self.queues[sender][0], ready_ns), sender, 0))

    def advance(self, now_ns: int) -> list[Frame]:
        while self.tries and self.tries[0][0] <= now_ns:
            self.attempt(*heappop(self.tries))
        while self.air and self.air[0][0] <= now_ns:
            self.ended.append(heappop(self.air)[-1])
        self.ended.sort(key=lambda frame: frame.end_ns)
        return super().advance(now_ns)

    def next_ns(self) -> int:
        return min(super().next_ns(), self.tries[0][0] if self.tries else NEVER_NS)

    def evict(self, sender: int, fate: str, now_ns: int) -> None:
        super().evict(sender, fate, now_ns)
        self.tries = [entry for entry in self.tries if entry[1] != sender]
        heapify(self.tries)

    def attempt(self, now_ns: int, sender: int, backoffs: int) -> None:
        frame = self.dequeue(sender)
        self.start(frame, now_ns)
        self.sending_until_ns[sender] = frame.end_ns
        self.collide(frame)
        self.plan(sender, now_ns)

    def collide(self, frame: Frame) -> None:
        """Spoil this frame and the one it meets at each robot. Any third there has met that one already."""
        longest, start_ns = self.longest, frame.start_ns
        for robot in (frame.sender, *frame.listeners):
            other = longest[robot]
            if other and other.end_ns > start_ns:
                fate = "half_duplex" if self.sending_until_ns[robot] > start_ns else "collided"
                if robot != frame.sender:
                    frame.fates[robot] = fate
                if robot != other.sender:
                    other.fates.setdefault(robot, fate)
                if other.end_ns >= frame.end_ns:
                    continue
            longest[robot] = frame


class SlottedAloha(Aloha):
    """Sends in the first slot that starts once the frame is ready."""

    def start_ns(self, frame: Frame, ready_ns: int) -> int:
        return ready_ns + -ready_ns % self.airtime_ns


class Tdma(Aloha):
    """Robot i of n owns slots i, i + n, i + 2n, ..., so no two frames overlap."""

    def start_ns(self, frame: Frame, ready_ns: int) -> int:
        slot_ns = self.length_ns(self.settings.slot_bytes)
        return ready_ns + (frame.sender * slot_ns - ready_ns) % (self.robots * slot_ns)

    def offer(self, frames: list[Frame], now_ns: int) -> None:
        for frame in frames:
            if self.settings.bitrate_bps and len(pack(frame.body)) > self.settings.slot_bytes:
                self.withhold(frame, "too_long", now_ns)
            else:
                super().offer([frame], now_ns)


class Csma(Aloha):
    """Non-persistent: on sensing a robot in range, tries again after a random wait."""

    def __init__(self, settings: RadioSettings, robots: int, chance: Chance) -> None:
        super().__init__(settings, robots, chance)
        self.sending_since_ns = [NEVER_NS] * robots

    def attempt(self, now_ns: int, sender: int, backoffs: int) -> None:
        frame, sensed_ns = self.queues[sender][0], now_ns - to_ns(self.settings.sense_s)
        since_ns, until_ns = self.sending_since_ns, self.sending_until_ns
        if not [other for other in frame.listeners if since_ns[other] < sensed_ns < until_ns[other]]:
            if until_ns[sender] < now_ns or not now_ns:  # frames back to back are one carrier
                since_ns[sender] = now_ns
            super().attempt(now_ns, sender, backoffs)
        elif backoffs < self.settings.backoffs:
            window_ns = max(to_ns(self.settings.offset_s), self.length_ns(len(pack(frame.body))))
            wait_ns = 1 + int(window_ns * self.chance.draw(sender, frame.number, backoffs + 1))
            heappush(self.tries, (now_ns + wait_ns, sender, backoffs + 1))
        else:
            self.withhold(self.dequeue(sender), "channel_busy", now_ns)
            self.plan(sender, now_ns)
