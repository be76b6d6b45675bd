"""Learners: each finds out, for every cue, which of its numbered outputs pays."""

from collections import defaultdict, deque
from collections.abc import Hashable
from math import inf, sqrt
from operator import index
from random import Random

_REHEARSALS = 10
_FADED = 0.1  # of what one reward is worth


class Learner:
    """Subclass this and write `choose`, `learn` and `best`. Draw only from `self.rng`."""

    def __init__(self, outputs: int, rng: Random) -> None:
        self.outputs, self.rng = outputs, rng

    def choose(self, cue: Hashable) -> int:
        """The output to try now, from 0 to `outputs - 1`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method choose(self, cue)")

    def learn(self, cue: Hashable, output: int, reward: float) -> None:
        """Take in a reward between 0 and 1. The output need not be the latest choice."""
        raise NotImplementedError(f"{type(self).__name__} needs a method learn(self, cue, output, reward)")

    def best(self, cue: Hashable) -> int | None:
        """The output to give if learning stopped now, or None if none has paid. Draws nothing."""
        raise NotImplementedError(f"{type(self).__name__} needs a method best(self, cue)")

    def value(self, cue: Hashable) -> float:
        """The reward to expect of the best output, for temporal-difference credit."""
        return float(self.best(cue) is not None)

    def teach(self, cue: Hashable, output: int) -> None:
        """Take over an entry of a saved table."""
        for _ in range(_REHEARSALS):
            for other in range(self.outputs):
                if other != output:
                    self.learn(cue, other, 0.0)
            self.learn(cue, output, 1.0)


def checked_choice(learner: Learner, cue: Hashable) -> int:
    """A user's learner may give one of numpy's integers, or an output that there is not."""
    output = index(learner.choose(cue))
    if not 0 <= output < learner.outputs:
        raise ValueError(f"{type(learner).__name__} chose {output}, but outputs end at {learner.outputs - 1}")
    return output


def upper_bound(paid: float, tries: float, z: float) -> float:
    """The top of the Wilson interval for a chance of being paid."""
    if paid >= tries:
        return 1.0
    if not paid:
        return z * z / (tries + z * z)
    return (paid + z * z / 2 + z * sqrt(paid * (tries - paid) / tries + z * z / 4)) / (tries + z * z)


class _Row:
    """One cue's pay, tries and bound for each output. An untried output's bound is above all others."""

    def __init__(self, outputs: int) -> None:
        self.pay, self.tries, self.bounds = [0.0] * outputs, [0.0] * outputs, [inf] * outputs
        self.highest, self.tied, self.first = inf, outputs, 0  # `first` holds only while `tied` is 1

    def set_bound(self, output: int, bound: float) -> None:
        bounds = self.bounds
        before, bounds[output] = bounds[output], bound
        if bound > self.highest:
            self.highest, self.tied, self.first = bound, 1, output
            return
        if bound == self.highest:
            self.tied += 1
        if before == self.highest:
            self.tied -= 1
        if not self.tied:
            self.highest = max(bounds)
            self.tied = bounds.count(self.highest)
        if self.tied == 1 and bounds[self.first] != self.highest:
            self.first = bounds.index(self.highest)


class IntervalEstimation(Learner):
    """Kaelbling's rule, as Yanco ran it: give the output whose chance of being paid may be the highest.

    If several share that place, it guesses among all outputs, not only among those.
    It can forget: only an output's last `window` tries count, or each try `discount`s those before it.
    """

    def __init__(
        self, outputs: int, rng: Random, window: int | None = None, discount: float = 1.0, z: float = 1.96
    ) -> None:
        super().__init__(outputs, rng)
        self.window, self.discount, self.z = window, discount, z
        self.rows: defaultdict[Hashable, _Row] = defaultdict(lambda: _Row(outputs))
        self.recent: defaultdict[Hashable, deque[float]] = defaultdict(lambda: deque(maxlen=window))

    def choose(self, cue: Hashable) -> int:
        row = self.rows[cue]
        return row.first if row.tied == 1 else self.guess(cue)

    def guess(self, cue: Hashable) -> int:
        return int(self.rng.random() * self.outputs)

    def learn(self, cue: Hashable, output: int, reward: float) -> None:
        row = self.rows[cue]
        if self.window:
            recent = self.recent[cue, output]
            recent.append(reward)
            paid, tried = sum(recent), float(len(recent))
        else:
            paid, tried = row.pay[output] * self.discount + reward, row.tries[output] * self.discount + 1
        row.pay[output], row.tries[output] = paid, tried
        row.set_bound(output, upper_bound(paid, tried, self.z))

    def best(self, cue: Hashable) -> int | None:
        if cue not in self.rows:
            return None
        row = self.rows[cue]
        ranked = [(row.bounds[output], paid, output) for output, paid in enumerate(row.pay) if paid > 0]
        return max(ranked)[2] if ranked else None

    def value(self, cue: Hashable) -> float:
        if (best := self.best(cue)) is None:
            return 0.0
        return self.rows[cue].pay[best] / self.rows[cue].tries[best]


class WinStay(Learner):
    """Keeps an output once it has been paid, until it fails `patience` times running.

    With none kept it guesses among the outputs that no other cue keeps, or, a share `explore` of the
    time, among all.
    """

    def __init__(self, outputs: int, rng: Random, patience: int = 4, explore: float = 0.05) -> None:
        super().__init__(outputs, rng)
        self.patience, self.explore = patience, explore
        self.kept: dict[Hashable, int] = {}
        self.failures: dict[Hashable, int] = {}
        self.free = list(range(outputs))

    def choose(self, cue: Hashable) -> int:
        if cue in self.kept:
            return self.kept[cue]
        random, free = self.rng.random, self.free
        if not free or random() < self.explore:
            return int(random() * self.outputs)
        return free[int(random() * len(free))]

    def learn(self, cue: Hashable, output: int, reward: float) -> None:
        kept = self.kept.get(cue)
        if kept is None:
            if reward >= 0.5:
                self.teach(cue, output)
        elif kept == output:
            self.failures[cue] = failures = 0 if reward >= 0.5 else self.failures[cue] + 1
            if failures == self.patience:
                del self.kept[cue]
                self._find_free()

    def best(self, cue: Hashable) -> int | None:
        return self.kept.get(cue)

    def teach(self, cue: Hashable, output: int) -> None:
        self.kept[cue], self.failures[cue] = output, 0
        self._find_free()

    def _find_free(self) -> None:
        self.free = sorted(set(range(self.outputs)).difference(self.kept.values()))


class QLearning(Learner):
    """Moves an output's worth towards each reward, and gives the worthiest.

    It guesses a share `explore` of the time, less as that worth nears 1, and always once it has faded.
    """

    def __init__(self, outputs: int, rng: Random, learning_rate: float = 0.1, explore: float = 0.05) -> None:
        super().__init__(outputs, rng)
        self.learning_rate, self.explore = learning_rate, explore
        self.worth: defaultdict[Hashable, list[float]] = defaultdict(lambda: [0.0] * outputs)

    def choose(self, cue: Hashable) -> int:
        best = self.best(cue)
        if best is None or self.rng.random() < self.explore * (1 - self.worth[cue][best]):
            return int(self.rng.random() * self.outputs)
        return best

    def learn(self, cue: Hashable, output: int, reward: float) -> None:
        worth = self.worth[cue]
        worth[output] += self.learning_rate * (reward - worth[output])

    def best(self, cue: Hashable) -> int | None:
        worth = self.worth[cue]
        top = max(worth)
        # A worth never falls to 0, so an output that no longer pays would otherwise stay the best.
        return worth.index(top) if top > _FADED * self.learning_rate else None

    def value(self, cue: Hashable) -> float:
        return max(self.worth[cue])


_BY_NAME: dict[str, type[Learner]] = {"interval": IntervalEstimation, "win-stay": WinStay, "q": QLearning}


def learner_class(learner: str | type[Learner]) -> type[Learner]:
    """For a setting that holds the name of one of ours, or a user's class."""
    return _BY_NAME[learner] if isinstance(learner, str) else learner
