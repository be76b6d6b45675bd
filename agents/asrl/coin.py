"""With two signals and two actions, the thesis's leader settles both its ties with one toss of a coin."""

from collections import defaultdict
from collections.abc import Hashable
from random import Random
from typing import Any

from hubbub.agents.learners import IntervalEstimation


def coin_tries(team: int) -> int:
    """Far more than a team that guesses needs to be paid once."""
    return 16 << min(team, 32)


class Coin:
    def __init__(self, rng: Random, most_tries: int) -> None:
        self.rng, self.most_tries, self.side = rng, most_tries, 0

    def toss(self) -> None:
        self.side = self.rng.randrange(2)


class ByCoin(IntervalEstimation):
    """Guesses as the coin has fallen, or the opposite if `reverse`, until the cue is first paid.

    After that it guesses on its own, so that a new meaning can part a signal from its action. So it does
    after many tries in vain, as a follower with a dialect of its own may need the other pairing.
    """

    def __init__(self, coin: Coin, reverse: bool, outputs: int, rng: Random, **options: Any) -> None:
        super().__init__(outputs, rng, **options)
        self.coin, self.reverse = coin, reverse
        self.tries_left: defaultdict[Hashable, int] = defaultdict(lambda: coin.most_tries)

    def guess(self, cue: Hashable) -> int:
        return self.coin.side ^ self.reverse if self.tries_left[cue] > 0 else super().guess(cue)

    def learn(self, cue: Hashable, output: int, reward: float) -> None:
        super().learn(cue, output, reward)
        self.tries_left[cue] = 0 if reward else self.tries_left[cue] - 1
