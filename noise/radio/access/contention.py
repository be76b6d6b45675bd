"""Access rules under which each sender decides alone when to start, so that frames can collide."""

from collections import defaultdict
from heapq import heapify, heappop, heappush
from operator import attrgetter

from hubbub.base.time import NEVER_NS, to_ns
from hubbub.noise.chance import Chance
from hubbub.noise.radio.access.channel import Channel
from hubbub.noise.radio.access.receivers import Capture, Collisions
from hubbub.noise.radio.batteries import Batteries
from hubbub.noise.radio.frame import Frame, lots
from hubbub.noise.radio.links.links import Links
from hubbub.noise.radio.settings import RadioSettings


class Aloha(Channel):
    """Sends after a random offset, whoever else is sending."""

    def __init__(self, settings: RadioSettings, chance: Chance, links: Links, batteries: Batteries) -> None:
        super().__init__(settings, chance, links, batteries)
        self.tries: list[tuple[int, int, int]] = []  # when, who, and how often it has backed off
        self.sending_until_ns = [0] * self.robots
        self.receivers = self.new_receivers()

    def new_receivers(self) -> Collisions:
        margin_db = self.settings.capture_db
        return Collisions(self.robots) if margin_db is None else Capture(self.robots, self.links, margin_db)

    def fits(self, frame: Frame) -> bool:
        return True

    def starts_ns(self, frames: list[Frame], ready_ns: list[int]) -> list[int]:
        """When each frame is first tried, given when its sender is ready for it."""
        offset_ns = to_ns(self.settings.offset_s)
        return [ready + int(offset_ns * lot) for ready, lot in zip(ready_ns, lots(self.chance, frames))]

    def offer(self, frames: list[Frame], now_ns: int) -> None:
        firsts = []
        for frame in frames:
            if not self.fits(frame):
                self.withhold(frame, "too_long", now_ns)
                continue
            if frame.sender not in self.queues:
                firsts.append(frame)
            self.enqueue(frame, now_ns)
        self.plan(firsts, now_ns)

    def plan(self, frames: list[Frame], now_ns: int) -> None:
        """Schedule frames that have come to the front of their queues."""
        ready_ns = [max(now_ns, self.sending_until_ns[frame.sender]) for frame in frames]
        for frame, start_ns in zip(frames, self.starts_ns(frames, ready_ns)):
            heappush(self.tries, (start_ns, frame.sender, 0))

    def advance(self, now_ns: int) -> list[Frame]:
        tries, air, ended = self.tries, self.air, self.ended
        while tries and tries[0][0] <= now_ns:
            try_ns, sender, backoffs = heappop(tries)
            if self.attempt(try_ns, sender, backoffs) and sender in self.queues:
                self.plan(self.queues[sender][:1], try_ns)
        while air and air[0][0] <= now_ns:
            ended.append(heappop(air)[-1])
        self.receivers.end(ended)
        ended.sort(key=attrgetter("end_ns"))
        return super().advance(now_ns)

    def next_ns(self) -> int:
        return min(super().next_ns(), self.tries[0][0] if self.tries else NEVER_NS)

    def evict(self, fates: dict[int, str], now_ns: int) -> None:
        super().evict(fates, now_ns)
        self.tries = [entry for entry in self.tries if entry[1] not in fates]
        heapify(self.tries)

    def attempt(self, now_ns: int, sender: int, backoffs: int) -> bool:
        """Try the sender's first frame, and tell whether it has left the queue."""
        frame = self.dequeue(sender)
        if self.start(frame, now_ns):
            self.sending_until_ns[sender] = frame.end_ns
            self.receivers.start(frame)
        return True


class SlottedAloha(Aloha):
    """Sends in the first slot that starts once the frame is ready."""

    def starts_ns(self, frames: list[Frame], ready_ns: list[int]) -> list[int]:
        return [ready + (self.epoch_ns - ready) % self.airtime_ns for ready in ready_ns]


class Tdma(Aloha):
    """Robot i of n owns slots i, i + n, i + 2n, ..., so no two frames overlap."""

    def starts_ns(self, frames: list[Frame], ready_ns: list[int]) -> list[int]:
        slot_ns = self.length_ns()
        cycle_ns = self.robots * slot_ns
        firsts_ns = [self.epoch_ns + frame.sender * slot_ns for frame in frames]
        return [ready + (first - ready) % cycle_ns for first, ready in zip(firsts_ns, ready_ns)]

    def fits(self, frame: Frame) -> bool:
        return not self.settings.bitrate_bps or self.length_ns(frame) <= self.length_ns()


class Csma(Aloha):
    """Non-persistent: on sensing a robot in range, tries again after a random wait."""

    def __init__(self, settings: RadioSettings, chance: Chance, links: Links, batteries: Batteries) -> None:
        super().__init__(settings, chance, links, batteries)
        self.sending_since_ns = [0] * self.robots
        self.sense_ns = to_ns(settings.sense_s)
        # Where links may go one way, a robot's listeners are not the robots that it can sense.
        self.reached_by: defaultdict[int, set[int]] = defaultdict(set)
        self.audience: dict[int, tuple[int, ...]] = {}  # of each robot's latest frame

    def attempt(self, now_ns: int, sender: int, backoffs: int) -> bool:
        frame, sensed_ns = self.queues[sender][0], now_ns - self.sense_ns
        since_ns, until_ns = self.sending_since_ns, self.sending_until_ns
        is_mutual = not self.links.may_be_one_way
        for other in frame.listeners if is_mutual else self.reached_by[sender]:
            if until_ns[other] > sensed_ns > since_ns[other] and (
                is_mutual or sender in self.audience[other]
            ):
                break
        else:
            if until_ns[sender] < now_ns:  # frames back to back are one carrier
                since_ns[sender] = now_ns
            if not is_mutual:
                self.audience[sender] = frame.listeners
                for listener in frame.listeners:
                    self.reached_by[listener].add(sender)
            return Aloha.attempt(self, now_ns, sender, backoffs)
        if backoffs >= self.settings.backoffs:
            self.withhold(self.dequeue(sender), "channel_busy", now_ns)
            return True
        window_ns = max(to_ns(self.settings.offset_s), self.length_ns(frame))
        wait_ns = 1 + int(window_ns * self.chance.draw(sender, frame.number, backoffs + 1))
        heappush(self.tries, (now_ns + wait_ns, sender, backoffs + 1))
        return False
