"""The paper's learner: a forager that broadcasts what it did and what that paid, and learns from others'."""

from math import dist
from typing import Any

from hubbub.agents.foraging.choosers import Borrowed, MeanReturns
from hubbub.agents.foraging.forager import Forager
from hubbub.agents.foraging.ledger import Ledger
from hubbub.agents.foraging.rewards import REWARD_RULES, Individual
from hubbub.agents.foraging.tables import OPTIONS, read_tables
from hubbub.agents.foraging.terms import (
    MEETINGS,
    SAME_PATCH_DM,
    SENSED_PREDICATES,
    Behaviour,
    Cue,
    Place,
    Report,
    Senses,
    Situation,
    Tip,
    read,
)

_LARGEST_PAYOFFS = 4  # in pucks: a larger one was damaged on its way


class LearningForager(Forager):
    def __init__(self) -> None:
        super().__init__()
        rules, learner, reward = self.rules, self.brief["learner"], self.brief["reward"]
        self.chooser = (
            MeanReturns(rules, self.rng) if learner == "table" else Borrowed(rules, self.rng, learner)
        )
        self.reward_rule = REWARD_RULES.get(reward, reward)()
        self.options, self.ledger = OPTIONS[rules.table], Ledger(rules)
        self.frozen = False
        self.unpaid: dict[int, Report] = {}  # choices, by the cue that will bring their payoff
        self.search: tuple[Tip | None, int] = None, 0  # the tip that it last chose about, and when
        self.last_heard: dict[int, int] = {}  # the option that others took, by state
        self.is_imitation: dict[int, bool] = {}  # by the same cues: whether it did as it last heard
        self.last_state = -1

    def hear(self, sender: int, body: Any, now_ds: int) -> None:
        report = read(body, Report)
        if not report:
            super().hear(sender, body, now_ds)
        elif not self.frozen and self._is_sound(report):
            self.ledger.enter(sender, report, now_ds / 10)
            self.last_heard[report.row] = self.options[report.row].index(report.behaviour)

    def _is_sound(self, report: Report) -> bool:
        """Whether a robot could have said it. A damaged body may still have the right types."""
        rules = self.rules
        most = max(_LARGEST_PAYOFFS * rules.puck_payoff, 2 * rules.second_cost * rules.meeting_s)
        return (
            0 <= report.situation < len(Situation)
            and (report.state is None) == (rules.table == "situations")
            and 0 <= report.row < len(self.options)
            and report.behaviour in self.options[report.row]
            and abs(report.payoff) <= most
        )

    def act(self, senses: Senses | None, payoff: float, now_ds: int) -> Any:
        if not self.frozen:
            self._collect(senses, payoff, now_ds)
            for episode in self.ledger.closed(now_ds / 10):
                for robot, worth in self.reward_rule.returns(self.id, episode).items():
                    row, behaviour = episode[robot].row, episode[robot].behaviour
                    self.chooser.learn(row, self.options[row].index(behaviour), worth)
        return super().act(senses, payoff, now_ds)

    def _collect(self, senses: Senses | None, payoff: float, now_ds: int) -> None:
        """Pay the choices that this turn settles."""
        (tip, chosen_ds), searching = self.search, self.unpaid.get(Cue.PICKED_UP)
        if now_ds - chosen_ds > 10 * self.rules.search_s or (senses and senses.cue == Cue.FOUND_NONE):
            self._settle(Cue.PICKED_UP, 0.0, now_ds)
        elif searching and tip and senses:
            if senses.cue == Cue.SENT and searching.behaviour == Behaviour.SEND:
                self.unpaid[Cue.PICKED_UP] = searching._replace(payoff=payoff)
            if senses.cue == Cue.PICKED_UP and not self.is_where_told(tip, senses.place_dm):
                # It came upon other pucks. They pay its choice, but in an episode apart from the tip's.
                self.unpaid[Cue.PICKED_UP] = searching._replace(time_ds=now_ds - 1)
        if senses:
            self._settle(senses.cue, payoff, now_ds)

    def is_where_told(self, tip: Tip, place_dm: Place) -> bool:
        return dist(place_dm, tip.place_dm) <= SAME_PATCH_DM

    def _settle(self, cue: int, payoff: float, now_ds: int) -> None:
        if choice := self.unpaid.pop(cue, None):
            report = choice._replace(payoff=round(choice.payoff + payoff, 2))
            bonus = self.rules.imitation_payoff * self.is_imitation[cue]
            self.ledger.enter(self.id, report._replace(payoff=report.payoff + bonus), now_ds / 10)
            if type(self.reward_rule) is not Individual:
                self.broadcast(tuple(field for field in report if field is not None), now_ds)

    def occasion(self, senses: Senses, now_ds: int) -> tuple[Situation, int] | None:
        occasion = super().occasion(senses, now_ds)
        # Having chosen to ignore a tip, it keeps to that, or a later tip would pay for the ignoring.
        if occasion and occasion[0] == Situation.HEARS_OF_PUCKS and Cue.PICKED_UP in self.unpaid:
            return None
        # The full table has a choice in every state. As for a find, only sending costs or earns anything.
        if self.rules.table == "full":
            state = self._predicates(senses, is_meeting=False)
            is_new, self.last_state = state != self.last_state, state
            if not occasion and is_new and not senses.near_another:
                return Situation.FINDS_PUCKS, now_ds
        return occasion

    def _predicates(self, senses: Senses, is_meeting: bool) -> int:
        senses = senses._replace(near_another=is_meeting)
        truths = [*(getattr(senses, name) for name in SENSED_PREDICATES), self.tip is not None]
        return sum(bool(truth) << bit for bit, truth in enumerate(truths))

    def choose(self, situation: Situation, about_ds: int, senses: Senses, now_ds: int) -> Behaviour:
        state = self._predicates(senses, situation in MEETINGS) if self.rules.table == "full" else None
        options = self.options[row := int(situation) if state is None else state]
        if self.frozen:
            return options[self.chooser.best(row)]
        is_tip = situation == Situation.HEARS_OF_PUCKS
        option = self.chooser.choose(
            row, options.index(Behaviour.FOLLOW) if is_tip else self.last_heard.get(row)
        )
        cue = Cue.PICKED_UP if is_tip else Cue.PARTED if situation in MEETINGS else Cue.SENT
        self.unpaid[cue] = Report(about_ds, int(situation), int(options[option]), 0.0, state)
        self.is_imitation[cue] = option == self.last_heard.get(row)
        if is_tip:
            self.search = self.tip, now_ds
        elif cue == Cue.SENT and options[option] != Behaviour.SEND:
            self._settle(cue, 0.0, now_ds)
        return options[option]

    def on_freeze(self) -> None:
        """Stop learning, exploring and reporting."""
        self.frozen, self.unpaid, self.repeats, self.last_state = True, {}, [], -1

    def on_tables(self) -> Any:
        return self.chooser.tables()

    def on_load(self, tables: Any) -> None:
        self.chooser.load(read_tables(tables, self.rules.table))
