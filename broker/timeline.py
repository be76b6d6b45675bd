"""Keeps the radio and the robots up with the clock, and plays each event at its time."""

from collections import deque

import numpy as np

from hubbub.base.time import NEVER_NS
from hubbub.broker.events import barriers_of, moments_ns, muted_at, radio_at, replacements
from hubbub.broker.inboxes import Inboxes
from hubbub.broker.settings import Settings


class Timeline:
    def __init__(self, settings: Settings, inboxes: Inboxes) -> None:
        self.crashed: set[int] = set()
        # Robots that the engine has yet to end, and whether a fresh one takes each one's place.
        self.to_replace: deque[tuple[int, bool]] = deque()
        self.replaced: list[int] = []  # every robot that has crashed or restarted, in order
        self._settings, self._inboxes, self._radio = settings, inboxes, inboxes.radio
        self.moments_ns = deque(moments_ns(settings.timeline))
        self._replacements = replacements(settings.timeline)
        self._radio.silence(muted_at(0, settings.radio, settings.timeline, settings.robots), set(), set(), 0)

    def catch_up(self, now_ns: int) -> None:
        if self.moments_ns:
            self.play_until(now_ns)
        if outcome := self._radio.advance(now_ns):
            self._inboxes.deliver(outcome)

    def play_until(self, now_ns: int) -> None:
        while self.moments_ns and self.moments_ns[0] <= now_ns:
            moment_ns = self.moments_ns.popleft()
            self._inboxes.deliver(self._radio.advance(moment_ns))
            self._play(moment_ns)

    def take_up_changes(self, now_ns: int) -> None:
        """For events that were added to the settings' timeline, or ended. All that changed must lie ahead."""
        events = self._settings.timeline
        self.moments_ns = deque(moment_ns for moment_ns in moments_ns(events) if moment_ns > now_ns)
        self._replacements = replacements(events)
        self._radio.set_barriers(barriers_of(events))

    def next_ns(self) -> int:
        """When `catch_up` next has something to do."""
        return min(self._radio.next_ns(), self.moments_ns[0] if self.moments_ns else NEVER_NS)

    def _play(self, now_ns: int) -> None:
        """Those who fall silent do so first, so that a change of the radio starts none of their frames."""
        events, replaced = self._settings.timeline, self._replacements[now_ns]
        for robot, with_fresh in replaced:
            if with_fresh:
                self.crashed.discard(robot)
            else:
                self.crashed.add(robot)
            self._inboxes.plain.take([robot])
            self._inboxes.trace.note("restart" if with_fresh else "crash", now_ns, robot)
        if replaced:
            self._inboxes.arrays.take(np.unique([robot for robot, _ in replaced]))
        self.to_replace += replaced
        self.replaced += [robot for robot, _ in replaced]
        radio = radio_at(now_ns, self._settings.radio, events)
        muted = muted_at(now_ns, radio, events, self._settings.robots)
        self._radio.silence(muted, self.crashed, {robot for robot, _ in replaced}, now_ns)
        if radio != self._radio.settings:
            self._radio.retune(radio, now_ns)
