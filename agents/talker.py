"""The stock robot of `population`."""

from typing import Any

from hubbub.agents.lexicon import Lexicon
from hubbub.agents.robot import Act, Robot, Turn

SPEAK, LISTEN = range(2)  # the turns of a round
NO_ORDER = -1

_GAIN_STEP = 0.1
_BOLDNESS = 0.05  # the share of its orders that it speaks although talking has not paid


class Talker(Robot):
    """Says its word for an order, as long as talking pays. With no order, it answers one whom it heard."""

    def __init__(self) -> None:
        brief = self.brief
        self.concepts, self.signals = brief["concepts"], brief["signals"]
        self.lexicon = Lexicon(brief["learner"], self.concepts, self.signals, self.rng)
        self.gain = 0.0  # a running mean of what talking has paid
        self.said: tuple[int, int] | None = None  # a concept and its signal, until the round is over
        self.unpaid: tuple[int, int] | None = None
        self.has_spoken = False  # in the round that is unpaid

    def on_turn(self, turn: Turn) -> Act:
        if self.unpaid:
            cost = self.brief["costs"][self.unpaid[1]]
            self.lexicon.learn(*self.unpaid, turn.reward + cost * self.has_spoken, cost)
            if self.has_spoken and not self.lexicon.is_frozen:
                self.gain += _GAIN_STEP * (turn.reward - self.gain)
        # A speaker is paid only after the listeners' turn.
        self.unpaid, self.has_spoken, self.said = self.said, self.said is not None, None
        phase, order = turn.senses or (LISTEN, None)
        if self.has_spoken or order is None:
            return Act()
        if phase == SPEAK:
            return self._speak(order)
        return self._answer(turn) if order == NO_ORDER else Act()

    def _speak(self, order: int) -> Act:
        if self.gain < 0 and (self.lexicon.is_frozen or self.rng.random() >= _BOLDNESS):
            return Act()
        self.said = order, (signal := self.lexicon.signal(order))
        return Act(say=[signal])

    def _answer(self, turn: Turn) -> Act:
        heard = [each for each in turn.heard if type(each.body) is int and 0 <= each.body < self.signals]
        if not heard:
            return Act()
        message = self.rng.choice(heard)  # the last would favour whoever has the last turn on the air
        self.unpaid = (action := self.lexicon.meaning(message.body)), message.body
        return Act((message.sender, action))

    def on_freeze(self) -> None:
        self.lexicon.is_frozen, self.said, self.unpaid = True, None, None

    def on_tables(self) -> dict[str, Any]:
        return self.lexicon.tables()

    def on_load(self, tables: Any) -> None:
        self.lexicon.load(tables)
