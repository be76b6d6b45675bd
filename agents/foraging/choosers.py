"""How a learning forager chooses among a state's options: as the paper's did, or by any `Learner`."""

from random import Random
from typing import Any

from hubbub.agents.foraging.tables import OPTIONS, Tables, Value, best_option
from hubbub.agents.foraging.terms import Rules
from hubbub.agents.learners import Learner, checked_choice


class MeanReturns:
    """Acts at random, or as the latest message suggests, or does what has paid best."""

    def __init__(self, rules: Rules, rng: Random) -> None:
        self.rules, self.rng, self.options = rules, rng, OPTIONS[rules.table]
        self.values: list[list[Value]] = [[(0, 0.0)] * len(options) for options in self.options]

    def choose(self, state: int, suggested: int | None) -> int:
        row, lot = self.values[state], self.rng.random()
        untried = [option for option, (tries, _) in enumerate(row) if tries < self.rules.first_tries]
        if untried or lot < self.rules.explore:
            return self.rng.choice(untried or range(len(row)))
        if lot < self.rules.explore + self.rules.follow and suggested is not None:
            return suggested
        return self.best(state)

    def best(self, state: int) -> int:
        return best_option(self.values[state])

    def learn(self, state: int, option: int, worth: float) -> None:
        tries, mean = self.values[state][option]
        self.values[state][option] = tries + 1, mean + (worth - mean) / (tries + 1)

    def tables(self) -> Any:
        return [list(map(list, row)) for row in self.values]

    def load(self, tables: Tables) -> None:
        self.values = tables.values


class Borrowed(MeanReturns):
    """Leaves the choices to a `Learner`, whose cues are states. It still keeps the means, to be shown."""

    def __init__(self, rules: Rules, rng: Random, learner: type[Learner]) -> None:
        super().__init__(rules, rng)
        self.learner = learner(len(self.options[0]), rng)

    def choose(self, state: int, suggested: int | None) -> int:
        return checked_choice(self.learner, state)

    def best(self, state: int) -> int:
        return self.learner.best(state) or 0

    def learn(self, state: int, option: int, worth: float) -> None:
        super().learn(state, option, worth)
        self.learner.learn(state, option, min(max(0.5 + 0.5 * worth / self.rules.puck_payoff, 0.0), 1.0))

    def tables(self) -> Any:
        best = [int(options[self.best(state)]) for state, options in enumerate(self.options)]
        return {"values": super().tables(), "best": best}

    def load(self, tables: Tables) -> None:
        super().load(tables)
        for state, (options, best) in enumerate(zip(self.options, tables.best)):
            self.learner.teach(state, options.index(best))
