"""The paper's learner: a forager that broadcasts what it did and what that paid, and learns from others'."""

from typing import Any

import msgspec

from hubbub.agents.foraging.forager import Forager
from hubbub.agents.foraging.ledger import Ledger, best
from hubbub.agents.foraging.terms import ALTERNATIVE, Behaviour, Cue, Report, Rules, Senses, Situation, read
from hubbub.agents.robot import Act, Turn

SEARCH_S = 40.0  # a pickup this soon after a tip counts for what the robot did about it


class LearningForager(Forager):
    def __init__(self) -> None:
        super().__init__()
        self.rules = rules = msgspec.convert(self.brief, Rules)
        shared, vicarious = (rules.reward in ("shared", only) for only in ("shared-only", "vicarious-only"))
        self.ledger = Ledger(self.id, shared, vicarious)
        self.frozen = False
        self.unpaid: dict[int, Report] = {}  # choices, by the cue that will bring their payoff
        self.search_ends_s = 0.0
        self.last_heard: dict[int, int] = {}  # the behaviour of others, by situation
        self.reports: list[Any] = []

    def on_turn(self, turn: Turn) -> Act:
        if self.frozen:
            return super().on_turn(turn)
        self.reports = []
        for message in turn.heard:
            if (report := read(message.body, Report)) and report.is_sound:
                self.ledger.enter(message.sender, report)
                self.last_heard[report.situation] = report.behaviour
        senses = read(turn.senses, Senses)
        if turn.time_s > self.search_ends_s or (senses and senses.cue == Cue.FOUND_NONE):
            self.settle(Cue.PICKED_UP, 0.0)
        if senses:
            self.settle(senses.cue, turn.reward)
        act = super().on_turn(turn)
        return Act(act.do, [*act.say, *self.reports])

    def situation(self, senses: Senses, now_ds: int) -> Situation | None:
        situation = super().situation(senses, now_ds)
        # Having chosen to ignore a tip, it keeps to that, or a later tip would pay for the ignoring.
        is_decided = situation == Situation.HEARS_OF_PUCKS and Cue.PICKED_UP in self.unpaid
        return None if is_decided else situation

    def choose(self, situation: Situation, about_ds: int, now_s: float) -> Behaviour:
        if self.frozen:
            return best(situation, self.ledger.row(situation))
        behaviour = self.select(situation)
        choice = Report(about_ds, int(situation), int(behaviour), 0.0)
        if behaviour == self.last_heard.get(situation):
            self.ledger.credit(choice, self.rules.imitation_payoff)
        if situation == Situation.HEARS_OF_PUCKS:
            self.unpaid[Cue.PICKED_UP], self.search_ends_s = choice, now_s + SEARCH_S
        elif situation == Situation.FINDS_PUCKS:
            self.unpaid[Cue.SENT] = choice
            if behaviour == Behaviour.PROCEED:
                self.settle(Cue.SENT, 0.0)
        else:
            self.unpaid[Cue.PARTED] = choice
        return behaviour

    def select(self, situation: Situation) -> Behaviour:
        """Act at random, or follow the latest message, or do what has paid best."""
        options = (Behaviour.PROCEED, ALTERNATIVE[situation])
        untried = [each for each in options if self.ledger.tries(situation, each) < self.rules.first_tries]
        lot = self.rng.random()
        if untried or lot < self.rules.explore:
            return self.rng.choice(untried or options)
        if lot < self.rules.explore + self.rules.follow:
            if situation == Situation.HEARS_OF_PUCKS:
                return Behaviour.FOLLOW
            if situation in self.last_heard:
                return Behaviour(self.last_heard[situation])
        return best(situation, self.ledger.row(situation))

    def settle(self, cue: int, payoff: float) -> None:
        if choice := self.unpaid.pop(cue, None):
            report = choice._replace(payoff=round(payoff, 2))
            self.ledger.enter(self.id, report)
            if self.rules.reward != "individual":
                self.reports.append(tuple(report))

    def on_freeze(self) -> None:
        """Stop learning, exploring and reporting."""
        self.frozen = True

    def on_tables(self) -> list[list[list[float]]]:
        return [list(map(list, self.ledger.row(situation))) for situation in Situation]

    def on_load(self, tables: Any) -> None:
        self.ledger.start_from(tables)
