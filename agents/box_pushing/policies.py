"""The policies by which a box pusher chooses a command in each state."""

from collections.abc import Sequence
from math import sqrt
from random import Random
from typing import Any

from hubbub.agents.box_pushing.terms import BEHAVIOURS, LEFT, RIGHT, STATES, Pair, rightness
from hubbub.agents.learners import Learner


class Policy:
    """Chooses among `commands`. It draws only in `best` and `explore`, so it can be read at any time."""

    def __init__(self, commands: list[Pair], rng: Random, brief: dict[str, Any]) -> None:
        self.commands, self.rng, self.brief = commands, rng, brief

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

    def _highest(self, scores: list[float]) -> list[Pair]:
        top = max(scores)
        return [command for command, score in zip(self.commands, scores) if score == top]


class Fixed(Policy):
    """Follows a scripted or a loaded table."""

    def favourites(self, state: Pair) -> Sequence[Pair]:
        favourites: Sequence[Pair] = self.brief["favourites"][STATES.index(state)]
        return favourites


class MeanTable(Policy):
    """The paper's learner: each cell is the mean reward of the times that this robot chose it."""

    untried = 0.6  # less than a good step earns, and more than a poor one

    def __init__(self, commands: list[Pair], rng: Random, brief: dict[str, Any]) -> None:
        super().__init__(commands, rng, brief)
        self.means = {state: [self.untried] * len(commands) for state in STATES}
        self.tries = {state: [0] * len(commands) for state in STATES}

    def favourites(self, state: Pair) -> Sequence[Pair]:
        return self._highest(self.means[state])

    def explore(self, state: Pair) -> Pair:
        at_random = self.rng.random() < self.brief["explore"]
        return self.rng.choice(self.commands) if at_random else self.best(state)

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        if chosen:
            means, tries, cell = self.means[state], self.tries[state], self.commands.index(command)
            tries[cell] += 1
            means[cell] += (reward - means[cell]) / tries[cell]


class RewardModel(Policy):
    """Fits the whole table at once, by Bayesian linear regression on the steps of both robots.

    Each robot's behaviour adds two terms to the reward: a constant, and one that grows as the light moves
    to the right. All start at 0. While training it tries the command that may be worth the most.
    """

    prior_variance = 0.5
    noise_variance = 0.5
    optimism = 2.0  # standard deviations

    def __init__(self, commands: list[Pair], rng: Random, brief: dict[str, Any]) -> None:
        super().__init__(commands, rng, brief)
        cells = range(2 * 2 * len(BEHAVIOURS))
        self.weights = [0.0 for _ in cells]
        self.covariance = [[self.prior_variance * (row == column) for column in cells] for row in cells]
        self.terms = {state: [self._terms(state, command) for command in commands] for state in STATES}

    def _terms(self, state: Pair, command: Pair) -> list[tuple[int, float]]:
        """The weights that make up a cell's value, each with its factor."""
        (mine, yours), assume = command, self.brief["assume"]
        lean = min(max(rightness(state) / 2, -1), 1)
        if "mirror" in assume:  # my partner is my mirror image, whichever side I am on
            yours = {LEFT: RIGHT, RIGHT: LEFT}.get(yours, yours)
        if "slant" in assume:  # a slanted push is worth the same either way
            mine, yours = (LEFT if behaviour == RIGHT else behaviour for behaviour in (mine, yours))
        if "mirror" not in assume:
            yours += len(BEHAVIOURS)
        # Sorted, so that cells which must tie do so in spite of rounding.
        return sorted([(2 * mine, 1.0), (2 * mine + 1, lean), (2 * yours, 1.0), (2 * yours + 1, -lean)])

    def _value(self, terms: list[tuple[int, float]]) -> float:
        return sum([self.weights[index] * factor for index, factor in terms])

    def _doubt(self, terms: list[tuple[int, float]]) -> float:
        return sqrt(sum([self.covariance[i][j] * a * b for i, a in terms for j, b in terms]))

    def favourites(self, state: Pair) -> Sequence[Pair]:
        return self._highest(list(map(self._value, self.terms[state])))

    def explore(self, state: Pair) -> Pair:
        hopes = [self._value(terms) + self.optimism * self._doubt(terms) for terms in self.terms[state]]
        return self.rng.choice(self._highest(hopes))

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        terms = self.terms[state][self.commands.index(command)]
        pulls = [sum([row[index] * factor for index, factor in terms]) for row in self.covariance]
        variance = self._doubt(terms) ** 2 + self.noise_variance
        surprise = (reward - self._value(terms)) / variance
        self.weights = [weight + pull * surprise for weight, pull in zip(self.weights, pulls)]
        self.covariance = [
            [cell - pull * other / variance for cell, other in zip(row, pulls)] if pull else row
            for row, pull in zip(self.covariance, pulls)
        ]


class Borrowed(Policy):
    """Puts a `Learner` of the language experiments to work: states are its cues, commands its outputs."""

    full_reward = 2.0  # about the most that a step earns; a `Learner` takes 0 to 1

    def __init__(self, commands: list[Pair], rng: Random, brief: dict[str, Any]) -> None:
        super().__init__(commands, rng, brief)
        self.learner: Learner = brief["learner"](len(commands), rng)

    def favourites(self, state: Pair) -> Sequence[Pair]:
        best = self.learner.best(state)
        return self.commands if best is None else [self.commands[best]]

    def explore(self, state: Pair) -> Pair:
        return self.commands[self.learner.choose(state)]

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        if chosen:
            self.learner.learn(state, self.commands.index(command), min(max(reward / self.full_reward, 0), 1))
