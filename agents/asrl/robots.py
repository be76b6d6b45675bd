"""The stock robots of `asrl`."""

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import product

import msgspec

from hubbub.agents.asrl.attention import Selective
from hubbub.agents.asrl.credit import Hindsight, pay_at_once
from hubbub.agents.asrl.language import BLIND, NONE, Language, phrases
from hubbub.agents.asrl.skills import Choice, Lesson, Situation, Skill, Thrifty, WordByWord
from hubbub.agents.learners import Learner
from hubbub.agents.robot import Act, Robot, Turn

# A cue, a context and the action seen, then the outputs that they lead to, one a step.
Entry = Sequence[int]


class Speaker(Robot):
    """Leads when it senses an order, and follows when it does not: the programs of the thesis's figure 2-2."""

    def __init__(self) -> None:
        brief = self.brief
        self.language = language = msgspec.convert(brief["language"], Language)
        slots = len(language.orders)
        self.says = self._skill(language.orders, language.signals, slots, brief["thrift"])
        self.obeys = self._skill(language.orders, language.actions, 0)
        self.hears = self._skill(language.signals, language.actions, 0)
        waits = language.steps > 1 or len(brief["eligibility"]) > 1
        self.pay = Hindsight(slots, brief["eligibility"], brief["trace_decay"]) if waits else pay_at_once

        self.alone, self.silence = brief["alone"], NONE if brief["silence"] == "input" else None
        # A body is the signal, plus this much times the context if that is sent along.
        self.signals, self.broadcasts = phrases(language.signals), brief["broadcast_context"]
        self.bodies = self.signals * (language.contexts if self.broadcasts else 1)

        self.choices: list[Choice] = []
        self.holding = False
        # The task in hand.
        self.skill, self.situation = self.hears, BLIND[2:]
        self.cue: int | None = None
        for name, entries in brief["tables"].items():
            getattr(self, name).teach([lesson for entry in entries for lesson in _lessons(entry)])

    def on_turn(self, turn: Turn) -> Act:
        order, step, context, seen = turn.senses or BLIND
        self.pay(self.choices, turn.reward, not step)
        self.choices = choices = []
        choose = self._recall if self.holding else None
        say: tuple[int, ...] = ()
        cue: int | None
        if step:
            skill, cue, situation = self.skill, self.cue, self.situation
        elif order != NONE:
            skill, cue, situation = self.obeys, order, (context, seen)
            if not self.alone:
                signal = (
                    choose(self.says, cue, situation) if choose else self.says.choose(cue, situation, choices)
                )
                say = (signal + self.signals * context if self.broadcasts else signal,)
        else:
            skill, cue = self.hears, self.silence
            for message in turn.heard:
                if type(body := message.body) is int and 0 <= body < self.bodies:
                    cue = body % self.signals
                    if self.broadcasts:
                        context = body // self.signals
            situation = (context, seen)
        self.skill, self.cue = skill, cue
        if cue is None:
            return Act()
        action = choose(skill, cue, situation) if choose else skill.choose(cue, situation, choices)
        self.situation = (*situation, action)
        return Act(action, say)

    def on_hold(self, holding: bool) -> None:
        """Stop learning and exploring wherever an output has paid, or go on again."""
        self.holding = holding

    def on_tables(self) -> dict[str, list[Entry]]:
        """What this robot would say and do if learning stopped now."""
        orders, steps = range(phrases(self.language.orders)), self.language.steps
        return {
            "says": self._entries(self.says, orders, 1),
            "obeys": self._entries(self.obeys, orders, steps),
            "hears": self._entries(self.hears, range(NONE, self.signals), steps),
        }

    def _recall(self, skill: Skill | WordByWord, cue: int, situation: Situation) -> int:
        best = skill.best(cue, situation)
        return skill.choose(cue, situation, self.choices) if best is None else best

    def _entries(self, skill: Skill | WordByWord, cues: range, steps: int) -> list[Entry]:
        entries: list[Entry] = []
        if not skill.untried:
            for entry in map(list, product(cues, range(self.language.contexts), self.language.sights)):
                while len(entry) < 3 + steps and (output := skill.best(entry[0], (*entry[1:],))) is not None:
                    entry.append(int(output))
                if len(entry) > 3:
                    entries.append(entry)
        return entries

    def _skill(
        self, cues: Sequence[int], outputs: Sequence[int], part: int, thrift: float = 0.0
    ) -> Skill | WordByWord:
        if not self.language.compositional:
            return self._table(phrases(outputs), part, thrift)
        tables = [self._table(words, part + slot, thrift) for slot, words in enumerate(outputs)]
        return WordByWord(tables, cues, outputs)

    def _table(self, outputs: int, part: int, thrift: float) -> Skill:
        plain = partial(self.brief["learner"], outputs, self.rng, **self.brief["learner_options"])
        vocabulary: dict[Hashable, int] = {}

        def new_learner() -> Learner:
            return Thrifty(plain(), thrift, vocabulary) if thrift else plain()

        if self.brief["generalise"]:
            return Selective(new_learner, part, self.language.sensors)
        return Skill(new_learner, part)


def _lessons(entry: Entry) -> list[Lesson]:
    return [(entry[0], (*entry[1:end],), entry[end]) for end in range(3, len(entry))]


class Bystander(Robot):
    """Has no part in the task, but talks on the same channel. What it says is no signal."""

    def on_turn(self, turn: Turn) -> Act:
        return Act(say=[NONE] if self.rng.random() < self.brief["talkativeness"] else ())
