"""Runs a user's stage, and sees that each pair still has one fate and that no frame arrives early."""

from itertools import groupby
from operator import index
from typing import Any

from hubbub.base.payload import checked
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.links.links import Links
from hubbub.noise.radio.stages.stage import Stage

_MAX_LAG_NS = 10**18


class OwnStage(Stage):
    purpose = "_Own"  # sets users' purposes apart from ours

    def __init__(self, kind: type[Stage], links: Links, own_purpose: tuple[str | int, ...]) -> None:
        self.kind, self.links, self.own_purpose = kind, links, own_purpose
        self.stage: Stage | None = None  # made within the run, which then reports what its __init__ raises

    def apply(self, frames: list[Frame]) -> None:
        if (stage := self.stage) is None:
            stage = self.stage = self.kind()
            if not isinstance(self.kind.purpose, str):
                raise self._misdeed(f"has the purpose {self.kind.purpose!r:.40}, but a purpose is text")
            stage.chance = self.chance.about(*self.own_purpose)
        stage.settings, stage.brief, stage.figures = self.settings, self.settings.brief, self.links.figures
        for _, group in groupby(frames, key=lambda frame: id(self._places(frame))):
            started_together = list(group)
            stage.space = self.space.as_at(self._places(started_together[0]))
            self._apply(stage, started_together)

    def _places(self, frame: Frame) -> Any:
        """Those by which its reach was decided."""
        reach = self.links.reach.get((frame.sender, frame.number))
        return reach.places if reach else self.space.places

    def _apply(self, stage: Stage, frames: list[Frame]) -> None:
        before = [(frame.body, frame.listeners, frame.fates.copy()) for frame in frames]
        stage.apply(given := frames.copy())
        if len(given) != len(frames) or any(was[1] != frame.listeners for was, frame in zip(before, frames)):
            raise self._misdeed("added or removed frames or listeners. Set frame.fates[listener] instead")
        for (body, listeners, fates), frame in zip(before, frames):
            if frame.body is not body:
                frame.body = checked(frame.body)
            if frame.garbled:
                frame.garbled = {index(robot): checked(each) for robot, each in frame.garbled.items()}
            frame.doubled = bool(frame.doubled)
            if frame.lag_ns > _MAX_LAG_NS:
                raise self._misdeed(f"left lag_ns at {frame.lag_ns}, but the limit is {_MAX_LAG_NS:,}")
            if not frame.lag_ns >= 0:
                raise self._misdeed(f"left lag_ns at {frame.lag_ns}, but no frame arrives before it ends")
            frame.lag_ns = round(frame.lag_ns)
            # The first fate is the one that counts, and a robot that the frame never reached has its own.
            given_fates, frame.fates = frame.fates, fates
            for robot, fate in given_fates.items():
                if robot in listeners:
                    if type(fate) is not str or fate in ("delivered", "garbled"):
                        raise self._misdeed(f"gave the fate {fate!r:.40}, but a fate is a word for a failure")
                    fates[index(robot)] = fate

    def _misdeed(self, what: str) -> ValueError:
        return ValueError(f"the stage {self.kind.__name__} {what}")
