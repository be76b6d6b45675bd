"""Takes what robots say, and gives every (frame, listener) pair exactly one fate.

A frame finds its listeners (`space`), waits for the air and holds it (`channel`, `contention`), passes
the stages (`stages`, `timeline`), and arrives. The radio keeps no time of its own: told the time, it
catches up, which lets it work on many frames at once.
"""

from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import count
from operator import attrgetter
from typing import Any

from hubbub.noise.chance import Chance
from hubbub.noise.channel import Channel, Turns
from hubbub.noise.contention import Aloha, Csma, SlottedAloha, Tdma
from hubbub.noise.frame import NEVER_NS, Frame, prune, to_ns
from hubbub.noise.radio_settings import RadioSettings
from hubbub.noise.resend import Resender
from hubbub.noise.space import Places, Space
from hubbub.noise.stage import Stage
from hubbub.noise.stages import BurstLoss, Loss, stages_for
from hubbub.noise.tally import Tally
from hubbub.noise.timeline import Barriers, Event

_ACCESS = {"turns": Turns, "tdma": Tdma, "aloha": Aloha, "slotted-aloha": SlottedAloha, "csma": Csma}
_channel_rules = attrgetter("access", "airtime_s", "bitrate_bps", "slot_bytes", "sense_s")
_lag_ns = attrgetter("lag_ns")


class Radio:
    """Before any other call at a new time, call `advance` with that time."""

    def __init__(self, settings: RadioSettings, robots: int, chance: Chance, timeline: list[Event]) -> None:
        self.settings, self.robots, self.chance = settings, robots, chance
        self.numbers: list[Any] = [count() for _ in range(robots)]
        self.space = Space(settings, robots, chance.about("fading"))
        self.channel = self._new_channel()
        self.resender: Resender | None = None
        self.barriers = [event for event in timeline if event.jam or event.cut or event.partition]
        self.stages: list[Stage] = []
        self.made: dict[type[Stage], Stage] = {}  # a stage keeps its state when the settings change
        self.late: list[tuple[int, int, int, Frame]] = []
        self.muted: set[int] = set()
        self.crashed: set[int] = set()
        self.any_addressed = self.any_acks = False
        self.tally, self.configured_loss = Tally(robots), settings.loss
        self.retune(settings, 0)

    def send(self, now_ns: int, said: Iterable[tuple[int, Any, int | None]]) -> None:
        """Take messages as (sender, body, addressee or None)."""
        numbers, frames = self.numbers, []
        for sender, body, to in said:
            frames.append(frame := Frame(sender, next(numbers[sender]), body, now_ns, now_ns, now_ns))
            if to is not None:
                frame.to, self.any_addressed = to, True
        self.tally.sent += len(frames)
        if self.resender and (self.settings.repeats or self.settings.acks):
            frames = self.resender.with_copies(frames, now_ns)
        self._transmit(frames, now_ns)

    def advance(self, now_ns: int) -> list[Frame]:
        """The frames that have met their fates since the last call, in order of arrival."""
        if not (self.any_acks and self.resender):
            return self._settle(now_ns)
        # Arrivals cause acknowledgements, so go from one moment to the next.
        settled: list[Frame] = []
        while True:
            arrival_ns = self.late[0][0] if self.late else NEVER_NS
            moment_ns = min(self.channel.next_ns(), self.resender.next_ns(), arrival_ns)
            if moment_ns > now_ns:
                return settled
            settled += self._settle(moment_ns)
            self._transmit(self.resender.follow_ups(moment_ns), moment_ns)

    def move(self, places: Places) -> None:
        self.space.move(places)
        self._find_listeners_again()

    def retune(self, settings: RadioSettings, now_ns: int) -> None:
        """Change the settings. If the rules of access change, the frames on the air start again."""
        old, self.settings = self.settings, settings
        self.space.retune(settings)
        self.channel.settings = settings
        self._find_listeners_again()
        if _channel_rules(settings) != _channel_rules(old):
            frames, ended = self.channel.on_air() + self.channel.waiting(), self.channel.ended
            for frame in frames:
                frame.fates, frame.start_ns, frame.end_ns = {}, now_ns, now_ns
            self.channel = self._new_channel()
            self.channel.ended = ended
            self._transmit(frames, now_ns)

        if settings.repeats or settings.acks:
            self.resender = self.resender or Resender(self.numbers, self.space)
        if self.resender:
            self.resender.settings = settings
        self.any_acks |= settings.acks
        self.any_addressed |= settings.acks

        self.stages = [Barriers(self.barriers)] if self.barriers else []
        for kind in stages_for(settings):
            self.made[kind] = self.made.get(kind) or kind()
            self.stages.append(self.made[kind])
        for stage in self.stages:
            stage.settings, stage.space, stage.chance = (
                settings,
                self.space,
                self.chance.about(type(stage).__name__),
            )

    def mute(self, robots: set[int], now_ns: int) -> None:
        """Silence exactly these robots."""
        self.muted = set(range(self.robots)) if self.settings.muted else robots
        for robot in sorted(self.muted & self.channel.queues.keys()):
            self.channel.evict(robot, "muted", now_ns)

    def crash(self, robot: int, now_ns: int) -> None:
        self.crashed.add(robot)
        self.channel.evict(robot, "crashed", now_ns)
        if self.resender:
            self.resender.forget(robot)

    def close(self, now_ns: int) -> list[Frame]:
        """The frames that the end of the run caught on their way."""
        for frame in (waiting := self.channel.waiting()):
            frame.withhold("in_flight", now_ns)
        for frame in (on_air := self.channel.ended + self.channel.on_air()):
            frame.end_ns = min(frame.end_ns, now_ns)
        _leave_to_addressees(on_air)
        frames = [entry[-1] for entry in sorted(self.late)] + on_air + waiting
        self.late, self.channel = [], self._new_channel()
        for frame in frames:
            frame.fates = dict.fromkeys(frame.listeners, "in_flight") | frame.fates
        prune(frames)
        self.tally.count(frames)
        return frames

    def summary(self, now_ns: int) -> dict[str, Any]:
        exposed = sum(stage.receptions for stage in self.made.values() if isinstance(stage, Loss | BurstLoss))
        return self.tally.summary(self.configured_loss, exposed, now_ns)

    def _new_channel(self) -> Channel:
        takes_time = to_ns(self.settings.airtime_s) or self.settings.bitrate_bps
        kind = _ACCESS[self.settings.access] if takes_time else Channel
        return kind(self.settings, self.robots, self.chance.about("access"))

    def _find_listeners_again(self) -> None:
        if self.channel.queues:
            self.space.find_listeners(self.channel.waiting())

    def _transmit(self, frames: list[Frame], now_ns: int) -> None:
        if self.muted:
            for frame in frames:
                if frame.sender in self.muted:
                    self.channel.withhold(frame, "muted", now_ns)
            frames = [frame for frame in frames if frame.sender not in self.muted]
        if frames:
            self.space.find_listeners(frames)
            self.channel.offer(frames, now_ns)

    def _settle(self, now_ns: int) -> list[Frame]:
        frames = self.channel.advance(now_ns)
        if frames:
            if self.any_addressed:
                _leave_to_addressees(frames)
            if self.settings.access != "turns":
                prune(frames)
            for stage in self.stages:
                stage.apply(frames)
                prune(frames)
        if self.late or (self.stages and any(map(_lag_ns, frames))):
            frames = self._arrived(frames, now_ns)
        if frames:
            if self.crashed:
                for frame in frames:
                    frame.fates |= {robot: "crashed" for robot in frame.listeners if robot in self.crashed}
                prune(frames)
            if self.resender:
                self.resender.receive(frames)
            self.tally.count(frames)
        return frames

    def _arrived(self, frames: list[Frame], now_ns: int) -> list[Frame]:
        for frame in frames:
            heappush(self.late, (frame.arrival_ns, frame.sender, frame.number, frame))
        arrived = []
        while self.late and self.late[0][0] <= now_ns:
            arrived.append(heappop(self.late)[-1])
        return arrived


def _leave_to_addressees(frames: list[Frame]) -> None:
    """An addressed frame holds the air like any other, but only one robot takes it in."""
    for frame in frames:
        if (to := frame.to) is not None and frame.rest == "out_of_range":
            fate = frame.fates.get(to, None if to in frame.listeners else "out_of_range")
            frame.listeners, frame.fates = ((), {to: fate}) if fate else ((to,), {})
            frame.rest = "not_addressed"
