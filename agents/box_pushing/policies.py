"""The policies by which a box pusher chooses a command in each state."""

from collections.abc import Sequence
from math import sqrt
from random import Random

from hubbub.agents.box_pushing.tables import Favourites, Memory
from hubbub.agents.box_pushing.terms import BEHAVIOURS, LEFT, MIRRORED, RIGHT, STATES, Pair, Rules, rightness
from hubbub.agents.learners import Learner


class Policy:
    """Chooses a command. It draws only in `best` and `explore`, so it can be read at any time."""

    def __init__(self, rules: Rules, rng: Random) -> None:
        self.rules, self.commands, self.rng = rules, rules.commands, rng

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

    def __init__(self, rules: Rules, rng: Random, favourites: Favourites, memory: Memory) -> None:
        super().__init__(rules, rng)
        self.table, self.kept = dict(zip(STATES, favourites)), memory

    def favourites(self, state: Pair) -> Sequence[Pair]:
        return self.table[state]

    def memory(self) -> Memory:
        return self.kept


class MeanTable(Policy):
    """The paper's learner: each cell is the mean reward of the times that this robot chose it."""

    def __init__(self, rules: Rules, rng: Random) -> None:
        super().__init__(rules, rng)
        self.means = {state: [rules.untried] * len(self.commands) for state in STATES}
        self.tries = {state: [0.0] * len(self.commands) for state in STATES}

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
        self.means, self.tries = dict(zip(STATES, memory["means"])), dict(zip(STATES, memory["tries"]))


class RewardModel(Policy):
    """Fits the whole table at once, by Bayesian linear regression on the steps of both robots.

    Each robot's behaviour adds two terms to the reward: a constant, and one that grows as the light moves
    to the right. All start at 0. While training it tries the command that may be worth the most.
    """

    def __init__(self, rules: Rules, rng: Random) -> None:
        super().__init__(rules, rng)
        cells = range(2 * 2 * len(BEHAVIOURS))
        self.weights = [0.0 for _ in cells]
        self.covariance = [[rules.prior_variance if i == j else 0.0 for j in cells] for i in cells]
        self.terms = {state: [self._terms(state, command) for command in self.commands] for state in STATES}

    def _terms(self, state: Pair, command: Pair) -> list[tuple[int, float]]:
        """The weights that make up a cell's value, each with its factor."""
        (mine, yours), assume = command, self.rules.assume
        lean = min(max(rightness(state) / 2, -1), 1)
        if "mirror" in assume:  # my partner is my mirror image, whichever side I am on
            yours = MIRRORED[yours]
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
        hopes = [self._value(terms) + self.rules.optimism * self._doubt(terms) for terms in self.terms[state]]
        return self.rng.choice(self._highest(hopes))

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        terms = self.terms[state][self.commands.index(command)]
        pulls = [sum([row[index] * factor for index, factor in terms]) for row in self.covariance]
        variance = self._doubt(terms) ** 2 + 1
        surprise = (reward - self._value(terms)) / variance
        self.weights = [weight + pull * surprise for weight, pull in zip(self.weights, pulls)]
        self.covariance = [
            [cell - pull * other / variance for cell, other in zip(row, pulls)] if pull else row
            for row, pull in zip(self.covariance, pulls)
        ]

    def memory(self) -> Memory:
        # Under other assumptions, the same weights would mean something else.
        return {
            f"weights assuming {sorted(self.rules.assume)}": [self.weights],
            "covariance": self.covariance,
        }

    def resume(self, favourites: Favourites, memory: Memory) -> None:
        (self.weights,), self.covariance = (memory[name] for name in self.memory())


class Borrowed(Policy):
    """Puts a `Learner` of the language experiments to work: states are its cues, commands its outputs."""

    full_reward = 2.0  # about the most that a step earns; a `Learner` takes 0 to 1

    def __init__(self, rules: Rules, rng: Random, learner: type[Learner]) -> None:
        super().__init__(rules, rng)
        self.learner = learner(len(self.commands), rng)

    def resume(self, favourites: Favourites, memory: Memory) -> None:
        for state, commands in zip(STATES, favourites):
            if len(commands) < len(self.commands) and commands[0] in self.commands:
                self.learner.teach(state, self.commands.index(commands[0]))

    def favourites(self, state: Pair) -> Sequence[Pair]:
        best = self.learner.best(state)
        return self.commands if best is None else [self.commands[best]]

    def explore(self, state: Pair) -> Pair:
        return self.commands[self.learner.choose(state)]

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        if chosen:
            self.learner.learn(state, self.commands.index(command), min(max(reward / self.full_reward, 0), 1))


LEARNERS: dict[object, type[Policy]] = {"table": MeanTable, "model": RewardModel}
