"""A learner of your own: Thompson sampling.

hubbub run asrl robots=2 concepts=3 learner=examples/thompson.py:Thompson
"""

from collections import Counter
from collections.abc import Hashable
from random import Random

import hubbub
from hubbub import Learner


class Thompson(Learner):
    """Draws a plausible chance of being paid for each output, and gives the output that drew the highest."""

    def __init__(self, outputs: int, rng: Random) -> None:
        super().__init__(outputs, rng)
        self.paid: Counter[Hashable] = Counter()
        self.unpaid: Counter[Hashable] = Counter()

    def choose(self, cue: Hashable) -> int:
        def plausible(output: int) -> float:
            return self.rng.betavariate(1 + self.paid[cue, output], 1 + self.unpaid[cue, output])

        return max(range(self.outputs), key=plausible)

    def learn(self, cue: Hashable, output: int, reward: float) -> None:
        (self.paid if reward >= 0.5 else self.unpaid)[cue, output] += 1

    def best(self, cue: Hashable) -> int | None:
        output = max(range(self.outputs), key=lambda output: self.paid[cue, output])
        return output if self.paid[cue, output] else None


if __name__ == "__main__":
    print(hubbub.run("asrl", robots=2, concepts=3, learner=Thompson, seed=1))
