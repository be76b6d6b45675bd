"""The stages that are switched on, in the order in which frames pass them."""

from operator import index

from hubbub.base.payload import checked
from hubbub.noise.chance import Chance
from hubbub.noise.radio.frame import Frame, prune
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.space import Space
from hubbub.noise.radio.stages.barriers import Barrier, Barriers
from hubbub.noise.radio.stages.stage import Stage
from hubbub.noise.radio.stages.stock import BitErrors, BurstLoss, Delay, Drops, Duplicate, Loss, Shuffle

_MAX_LAG_NS = 10**18


class Chain:
    def __init__(self, space: Space, chance: Chance, barriers: list[Barrier]) -> None:
        self.space, self.chance, self.barriers = space, chance, barriers
        self.stages: list[Stage] = []
        self.exposed_before = 0
        # A stage keeps its state when the settings change.
        self.stock: dict[type[Stage], Stage] = {Barriers: Barriers(self.barriers)}
        self.own: dict[tuple[type[Stage], int], _Own] = {}  # by class, and which copy in the list

    def forget(self) -> None:
        """The next `retune` makes every stage anew."""
        self.exposed_before = self.exposed_to_loss
        self.stock, self.own = {Barriers: Barriers(self.barriers)}, {}

    def retune(self, settings: RadioSettings) -> None:
        before = {
            Barriers: self.barriers,
            Drops: settings.drops,
            BurstLoss if settings.burst else Loss: settings.loss,
            Shuffle: settings.shuffle,
        }
        after = {
            BitErrors: settings.bit_error_rate,
            Delay: settings.delay_s or settings.jitter_s,
            Duplicate: settings.duplicate,
        }
        self.stages = [
            *(self._stock(kind) for kind, is_on in before.items() if is_on),
            *self._own(settings.stages),
            *(self._stock(kind) for kind, is_on in after.items() if is_on),
        ]
        self.delays = bool(after[Delay] or settings.stages)
        for stage in self.stages:
            stage.settings, stage.space = settings, self.space
            stage.chance = self.chance.about(stage.purpose)

    def apply(self, frames: list[Frame]) -> None:
        for stage in self.stages:
            stage.apply(frames)
            prune(frames)

    @property
    def exposed_to_loss(self) -> int:
        losses = [self.stock[kind] for kind in (Loss, BurstLoss) if kind in self.stock]
        return self.exposed_before + sum(stage.receptions for stage in losses)

    def _stock(self, kind: type[Stage]) -> Stage:
        if kind not in self.stock:
            self.stock[kind] = kind()
        return self.stock[kind]

    def _own(self, kinds: list[type[Stage]]) -> list[Stage]:
        stages: list[Stage] = []
        for place, kind in enumerate(kinds):
            key = kind, kinds[:place].count(kind)
            if key not in self.own:
                # Stages that shared their draws would all spoil the same receptions, so number namesakes.
                purpose = kind.purpose or kind.__name__
                namesakes = sum(stage.own_purpose[0] == purpose for stage in self.own.values())
                self.own[key] = _Own(kind, (purpose, namesakes) if namesakes else (purpose,))
            stages.append(self.own[key])
        return stages


class _Own(Stage):
    """Runs a user's stage, and sees that each pair still has one fate and that no frame arrives early."""

    purpose = "_Own"  # sets users' purposes apart from ours

    def __init__(self, kind: type[Stage], own_purpose: tuple[str | int, ...]) -> None:
        self.kind, self.own_purpose = kind, own_purpose
        self.stage: Stage | None = None  # made within the run, which then reports what its __init__ raises

    def apply(self, frames: list[Frame]) -> None:
        if (stage := self.stage) is None:
            stage = self.stage = self.kind()
            if not isinstance(self.kind.purpose, str):
                raise self._misdeed(f"has the purpose {self.kind.purpose!r:.40}, but a purpose is text")
            stage.chance = self.chance.about(*self.own_purpose)
        stage.settings, stage.space = self.settings, self.space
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
