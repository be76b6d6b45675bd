"""With two signals and two actions, the thesis's leader settles both its ties with one toss of a coin."""

from collections.abc import Hashable
from random import Random
from typing import Any

from hubbub.agents.learners import IntervalEstimation


class Coin:
    def __init__(self, rng: Random) -> None:
        self.rng, self.side = rng, 0

    def toss(self) -> None:
        self.side = self.rng.randrange(2)


class ByCoin(IntervalEstimation):
    """Guesses as the coin has fallen, or the opposite if `reverse`, until the cue is first paid.

    After that it guesses on its own, so that a new meaning can part a signal from its action.
    """

    def __init__(self, coin: Coin, reverse: bool, outputs: int, rng: Random, **options: Any) -> None:
        super().__init__(outputs, rng, **options)
        self.coin, self.reverse = coin, reverse
        self.ever_paid: set[Hashable] = set()

    def guess(self, cue: Hashable) -> int:
        return super().guess(cue) if cue in self.ever_paid else self.coin.side ^ self.reverse

    def learn(self, cue: Hashable, output: int, reward: float) -> None:
        super().learn(cue, output, reward)
        if reward:
            self.ever_paid.add(cue)
