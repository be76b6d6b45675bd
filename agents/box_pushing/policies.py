"""The policies by which a box pusher chooses a command in each state."""

from collections import defaultdict
from collections.abc import Sequence
from math import hypot, sqrt
from random import Random
from typing import Any

from hubbub.agents.box_pushing.tables import Favourites, Layout, Memory
from hubbub.agents.box_pushing.terms import (
    BEHAVIOURS,
    LEFT,
    MIRRORED,
    PUSHES,
    RIGHT,
    Pair,
    Rules,
    rightness,
)
from hubbub.agents.learners import Learner, checked_choice

_PARTS = len(BEHAVIOURS) + 2  # of a model: each behaviour, standing, and pushing
_TOGETHER = 2 * 2 * _PARTS  # the weight after each robot's two for each part


class Policy:
    """Chooses a command. It draws only in `best` and `explore`, so it can be read at any time."""

    def __init__(self, rules: Rules, layout: Layout, rng: Random) -> None:
        self.rules, self.layout, self.rng = rules, layout, rng
        self.states, self.commands = list(layout.states), layout.choices

    def favourites(self, state: Pair) -> Sequence[Pair]:
        """The commands that share first place."""
        raise NotImplementedError

    def best(self, state: Pair) -> Pair:
        """The choice once frozen. Ties go by lot, so that the order of the commands teaches nothing."""
        return self.rng.choice(self.favourites(state))

    def explore(self, state: Pair) -> Pair:
        """The choice while training."""
        return self.best(state)

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        """Take in a step. `chosen` is false if the command came from the partner."""

    def memory(self) -> Memory:
        return {}

    def tables(self) -> dict[str, Any]:
        return self.layout.write(list(map(self.favourites, self.states)), self.memory())

    def resume(self, favourites: Favourites, memory: Memory) -> None:
        """Go on from saved tables that `can_resume` accepts."""

    def can_resume(self, memory: Memory) -> bool:
        """Whether a learner like this one saved it."""
        return all(
            list(map(len, memory.get(name, ()))) == list(map(len, rows))
            for name, rows in self.memory().items()
        )

    def _highest(self, scores: list[float]) -> list[Pair]:
        top = max(scores)
        return [command for command, score in zip(self.commands, scores) if score == top]


class Fixed(Policy):
    """Follows a scripted or a loaded table."""

    def __init__(
        self, rules: Rules, layout: Layout, rng: Random, favourites: Favourites, memory: Memory
    ) -> None:
        super().__init__(rules, layout, rng)
        self.table, self.kept = dict(zip(self.states, favourites)), memory

    def favourites(self, state: Pair) -> Sequence[Pair]:
        return self.table[state]

    def memory(self) -> Memory:
        return self.kept


class MeanTable(Policy):
    """The paper's learner: each cell is the mean reward of the times that this robot chose it."""

    def __init__(self, rules: Rules, layout: Layout, rng: Random) -> None:
        super().__init__(rules, layout, rng)
        self.means = {state: [rules.untried] * len(self.commands) for state in self.states}
        self.tries = {state: [0.0] * len(self.commands) for state in self.states}

    def favourites(self, state: Pair) -> Sequence[Pair]:
        return self._highest(self.means[state])

    def explore(self, state: Pair) -> Pair:
        at_random = self.rng.random() < self.rules.explore
        return self.rng.choice(self.commands) if at_random else self.best(state)

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        if chosen:
            means, tries, cell = self.means[state], self.tries[state], self.commands.index(command)
            tries[cell] += 1
            means[cell] += (reward - means[cell]) / tries[cell]

    def memory(self) -> Memory:
        return {"means": list(self.means.values()), "tries": list(self.tries.values())}

    def resume(self, favourites: Favourites, memory: Memory) -> None:
        self.means, self.tries = (dict(zip(self.states, memory[name])) for name in ("means", "tries"))


class RewardModel(MeanTable):
    """Fits the whole table at once, by Bayesian linear regression on the steps of all robots.

    Each behaviour of a command adds a constant to the reward, and a term that grows as the light moves to
    the right. Two pushes at once add another, for a light to either side. All start at 0. The fit is only
    a first guess: a cell that has often been tried goes by its own mean, so any table can be learned.
    It trains on the command that may be worth the most, and then keeps to the one that surely is.
    """

    fit_tries = 20  # the fit counts as so many tries of each cell

    def __init__(self, rules: Rules, layout: Layout, rng: Random) -> None:
        super().__init__(rules, layout, rng)
        cells = range(_TOGETHER + 1)
        self.weights = [0.0 for _ in cells]
        self.covariance = [[rules.prior_variance if i == j else 0.0 for j in cells] for i in cells]
        self.terms = {
            state: [self._terms(state, command) for command in self.commands] for state in self.states
        }

    def _terms(self, state: Pair, command: Pair) -> list[tuple[int, float]]:
        """The weights that make up a cell's fit, each with its factor."""
        (mine, yours), assume, likeness = command, self.rules.assume, self.rules.likeness
        lean = min(max(rightness(state) / 2, -1), 1)
        if "mirror" in assume:  # my partner is my mirror image
            yours = MIRRORED[yours]
        if "slant" in assume:  # a slanted push is worth the same either way
            mine, yours = (LEFT if behaviour == RIGHT else behaviour for behaviour in (mine, yours))
        terms: defaultdict[int, float] = defaultdict(float)
        for behaviour, first, side in (mine, 0, lean), (yours, 0 if "mirror" in assume else _PARTS, -lean):
            kind = len(BEHAVIOURS) + (behaviour in PUSHES)
            for part, factor in (behaviour, sqrt(1 - likeness)), (kind, sqrt(likeness)):
                terms[2 * (first + part)] += factor
                terms[2 * (first + part) + 1] += factor * side
        terms[_TOGETHER] = abs(lean) * (mine in PUSHES and yours in PUSHES)
        # Sorted, so that cells which must tie do so in spite of rounding.
        return sorted(term for term in terms.items() if term[1])

    def _fit(self, terms: list[tuple[int, float]]) -> float:
        return sum([self.weights[index] * factor for index, factor in terms])

    def _doubt(self, terms: list[tuple[int, float]]) -> float:
        return sqrt(sum([self.covariance[i][j] * a * b for i, a in terms for j, b in terms]))

    def values(self, state: Pair) -> list[float]:
        cells = zip(map(self._fit, self.terms[state]), self.means[state], self.tries[state])
        return [fit + (mean - fit) * tries / (tries + self.fit_tries) for fit, mean, tries in cells]

    def _bounds(self, state: Pair, deviations: float) -> list[float]:
        # A cell's own mean can only be doubted less by trying that very cell.
        cells = zip(self.values(state), self.terms[state], self.tries[state])
        return [
            value + deviations * hypot(self._doubt(terms), 1 / sqrt(tries + self.fit_tries))
            for value, terms, tries in cells
        ]

    def favourites(self, state: Pair) -> Sequence[Pair]:
        return (
            self._highest(self._bounds(state, -self.rules.optimism)) if any(self.weights) else self.commands
        )

    def explore(self, state: Pair) -> Pair:
        return self.rng.choice(self._highest(self._bounds(state, self.rules.optimism)))

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        super().learn(state, command, reward, chosen=True)
        terms = self.terms[state][self.commands.index(command)]
        pulls = [sum([row[index] * factor for index, factor in terms]) for row in self.covariance]
        variance = self._doubt(terms) ** 2 + 1
        surprise = (reward - self._fit(terms)) / variance
        self.weights = [weight + pull * surprise for weight, pull in zip(self.weights, pulls)]
        self.covariance = [
            [cell - pull * other / variance for cell, other in zip(row, pulls)] if pull else row
            for row, pull in zip(self.covariance, pulls)
        ]

    @property
    def _weights_name(self) -> str:
        """Under other assumptions, the same weights would mean something else."""
        return f"weights assuming {sorted(self.rules.assume)} and likeness {self.rules.likeness:g}"

    def memory(self) -> Memory:
        return super().memory() | {self._weights_name: [self.weights], "covariance": self.covariance}

    def resume(self, favourites: Favourites, memory: Memory) -> None:
        super().resume(favourites, memory)
        (self.weights,), self.covariance = memory[self._weights_name], memory["covariance"]


class Borrowed(Policy):
    """Puts a `Learner` of the language experiments to work: states are its cues, commands its outputs."""

    full_reward = 2.0  # about the most that a step earns; a `Learner` takes 0 to 1

    def __init__(self, rules: Rules, layout: Layout, rng: Random, learner: type[Learner]) -> None:
        super().__init__(rules, layout, rng)
        self.learner = learner(len(self.commands), rng)

    def resume(self, favourites: Favourites, memory: Memory) -> None:
        for state, commands in zip(self.states, favourites):
            if len(commands) < len(self.commands) and commands[0] in self.commands:
                self.learner.teach(state, self.commands.index(commands[0]))

    def favourites(self, state: Pair) -> Sequence[Pair]:
        best = self.learner.best(state)
        return self.commands if best is None else [self.commands[best]]

    def explore(self, state: Pair) -> Pair:
        return self.commands[checked_choice(self.learner, state)]

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        if chosen:
            self.learner.learn(state, self.commands.index(command), min(max(reward / self.full_reward, 0), 1))


LEARNERS: dict[object, type[Policy]] = {"table": MeanTable, "model": RewardModel}
