"""The stages that are switched on, in the order in which frames pass them."""

from hubbub.noise.chance import Chance
from hubbub.noise.radio.frame import Frame, prune
from hubbub.noise.radio.links.links import Links
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.stages.barriers import Barrier, Barriers
from hubbub.noise.radio.stages.own import OwnStage
from hubbub.noise.radio.stages.stage import Stage
from hubbub.noise.radio.stages.stock import (
    BitErrors,
    BurstLoss,
    Delay,
    Drops,
    Duplicate,
    LinkLoss,
    Loss,
    Shuffle,
)


class Chain:
    def __init__(self, links: Links, chance: Chance, barriers: list[Barrier]) -> None:
        self.links, self.chance, self.barriers = links, chance, barriers
        self.link_loss = LinkLoss(links)
        self.stages: list[Stage] = []
        self.exposed_before = 0
        # A stage keeps its state when the settings change.
        self.stock: dict[type[Stage], Stage] = {Barriers: Barriers(self.barriers), LinkLoss: self.link_loss}
        self.own: dict[tuple[type[Stage], int], OwnStage] = {}  # by class, and which copy in the list

    def forget(self) -> None:
        """The next `retune` makes every stage anew."""
        self.exposed_before = self.exposed_to_loss - self.link_loss.exposed
        self.stock, self.own = {Barriers: Barriers(self.barriers), LinkLoss: self.link_loss}, {}

    def retune(self, settings: RadioSettings) -> None:
        before = {
            Barriers: self.barriers,
            Drops: settings.drops,
            LinkLoss: settings.links or settings.link,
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
            stage.settings, stage.space = settings, self.links.space
            stage.chance = self.chance.about(stage.purpose)

    def apply(self, frames: list[Frame]) -> None:
        for stage in self.stages:
            stage.apply(frames)
            prune(frames)

    @property
    def exposed_to_loss(self) -> int:
        losses = [self.stock[kind] for kind in (Loss, BurstLoss) if kind in self.stock]
        return self.exposed_before + self.link_loss.exposed + sum(stage.receptions for stage in losses)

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
                self.own[key] = OwnStage(kind, self.links, (purpose, namesakes) if namesakes else (purpose,))
            stages.append(self.own[key])
        return stages
