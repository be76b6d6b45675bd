"""What a box pusher chooses from, and the policies that choose.

A state is (my sector, your sector), counted from the left. A command is (my behaviour, your behaviour).
"""

from itertools import product
from random import Random
from typing import Any

BEHAVIOURS = ("find-box", "forward", "left", "right", "stop")
FIND_BOX, FORWARD, LEFT, RIGHT, STOP = range(5)
SECTORS = ("far left", "left", "ahead", "right", "far right")
AHEAD = 2

Pair = tuple[int, int]
STATES: list[Pair] = list(product(range(len(SECTORS)), range(len(SECTORS))))
COMMANDS: list[Pair] = list(product(range(len(BEHAVIOURS)), range(len(BEHAVIOURS))))


def sector(bearing_deg: float) -> int:
    """The brightest of five light sensors that point 20° apart."""
    return min(max(AHEAD - round(bearing_deg / 20), 0), len(SECTORS) - 1)


class Policy:
    """A value for each command in each state. Subclass it and write `learn`."""

    def __init__(self, commands: list[Pair], rng: Random, brief: dict[str, Any]) -> None:
        self.commands, self.rng, self.brief = commands, rng, brief

    def values(self, state: Pair) -> list[float]:
        """What each of `commands` is thought to be worth."""
        raise NotImplementedError(f"{type(self).__name__} needs a method values(self, state)")

    def best(self, state: Pair) -> Pair:
        return self.highest(self.values(state))

    def explore(self, state: Pair) -> Pair:
        """The choice while training."""
        return self.best(state)

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        """Take in a step. `chosen` is false if the command was the partner's."""

    def highest(self, scores: list[float]) -> Pair:
        """The command with the top score. Ties go by lot, so that the order of the list teaches nothing."""
        top = max(scores)
        if scores.count(top) == 1:
            return self.commands[scores.index(top)]
        return self.rng.choice([command for command, score in zip(self.commands, scores) if score == top])


class Scripted(Policy):
    """Push together while the light is ahead; otherwise the robot nearer the light waits."""

    def values(self, state: Pair) -> list[float]:
        to_my_side = (sum(state) - 2 * AHEAD) * (1 if self.brief["side"] == "right" else -1)
        mine, yours = STOP if to_my_side > 0 else FORWARD, STOP if to_my_side < 0 else FORWARD
        return [float((command[0] == mine) + (command[1] == yours)) for command in self.commands]


class Table(Policy):
    """The paper's learner: each cell is the mean reward of the times that this robot chose it."""

    untried = 0.6

    def __init__(self, commands: list[Pair], rng: Random, brief: dict[str, Any]) -> None:
        super().__init__(commands, rng, brief)
        self.means = {state: [self.untried] * len(commands) for state in STATES}
        self.tries = {state: [0] * len(commands) for state in STATES}

    def values(self, state: Pair) -> list[float]:
        return self.means[state]

    def explore(self, state: Pair) -> Pair:
        at_random = self.rng.random() < self.brief["explore"]
        return self.rng.choice(self.commands) if at_random else self.best(state)

    def learn(self, state: Pair, command: Pair, reward: float, chosen: bool) -> None:
        if chosen:
            means, tries, cell = self.means[state], self.tries[state], self.commands.index(command)
            tries[cell] += 1
            means[cell] += (reward - means[cell]) / tries[cell]
