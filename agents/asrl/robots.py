"""The stock robots of `asrl`."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import product
from operator import index

import msgspec

from hubbub.agents.asrl.attention import Selective
from hubbub.agents.asrl.coin import ByCoin, Coin
from hubbub.agents.asrl.credit import EligibilityTrace, pay_at_once
from hubbub.agents.asrl.language import BLIND, NONE, Language, Rules, Slots, phrases
from hubbub.agents.asrl.skills import AnySkill, Choice, Held, Lesson, Situation, Skill, Thrifty, WordByWord
from hubbub.agents.learners import IntervalEstimation, Learner
from hubbub.agents.robot import Act, Robot, Turn

# A cue, a context and the action seen, then the outputs that they lead to, one a step.
Entry = Sequence[int]
_FIRST_OUTPUT = 3
LearnerClass = Callable[..., Learner]


class Speaker(Robot):
    """Leads when it senses an order, and follows when it does not, as in the thesis's figure 2-2."""

    def __init__(self) -> None:
        brief = self.brief
        self.rules = rules = msgspec.convert(brief, Rules)
        self.language = language = msgspec.convert(brief["language"], Language)
        slots = len(language.orders)
        saying = obeying = hearing = brief["learner"]
        self.coin = None
        is_binary = phrases(language.signals) == phrases(language.actions) == 2
        if hearing is IntervalEstimation and is_binary and brief["coin_tries"]:
            self.coin = Coin(self.rng, brief["coin_tries"])
            # Which signal goes with which action differs from run to run, and with it the dialect.
            saying = partial(ByCoin, self.coin, self.rng.random() < 0.5)
            obeying = partial(ByCoin, self.coin, False)
        self.says = self._skill(saying, language.orders, language.signals, slots, rules.thrift)
        self.obeys = self._skill(obeying, language.orders, language.actions, 0)
        self.hears = self._skill(hearing, language.signals, language.actions, 0)
        self.has_steps = language.steps > 1
        waits = self.has_steps or len(rules.eligibility) > 1
        self.pay = EligibilityTrace(slots, rules.eligibility, rules.trace_decay) if waits else pay_at_once

        self.alone, self.silence = brief["alone"], NONE if rules.silence == "input" else None
        # A body is the signal or, with the context sent along, signal + signals × context.
        self.signals, self.broadcasts = phrases(language.signals), rules.broadcast_context
        self.bodies = self.signals * (language.contexts if self.broadcasts else 1)

        self.choices: list[Choice] = []
        # What the later steps of a task go on from.
        self.in_hand: tuple[AnySkill, int | None, Situation] = self.hears, None, ()

    def on_turn(self, turn: Turn) -> Act:
        order, step, context, seen = turn.senses or BLIND
        self.pay(self.choices, turn.reward, not step)
        self.choices = []
        if self.coin:
            self.coin.toss()
        say: tuple[int, ...] = ()
        if step:
            skill, cue, situation = self.in_hand
        elif order != NONE:
            skill, cue, situation = self.obeys, order, (context, seen)
            if not self.alone:
                signal = self.says.choose(order, situation, self.choices)
                say = (signal + self.signals * context if self.broadcasts else signal,)
        else:
            skill, cue = self.hears, self.silence
            for message in turn.heard:
                if type(body := message.body) is int and 0 <= body < self.bodies:
                    context, cue = divmod(body, self.signals) if self.broadcasts else (context, body)
            situation = (context, seen)
        if cue is None:
            self.in_hand = skill, None, ()
            return Act()
        action = skill.choose(cue, situation, self.choices)
        if self.has_steps:
            self.in_hand = skill, cue, (*situation, action)
        return Act(action, say)

    def on_freeze(self) -> None:
        """Stop learning and exploring wherever an output has paid."""
        self.says, self.obeys, self.hears = map(Held, self._free_skills())

    def on_thaw(self) -> None:
        self.says, self.obeys, self.hears = self._free_skills()

    def _free_skills(self) -> list[Skill | WordByWord]:
        skills = self.says, self.obeys, self.hears
        return [each.skill if isinstance(each, Held) else each for each in skills]

    def on_load(self, tables: dict[str, list[Entry]]) -> None:
        for name, skill in zip(("says", "obeys", "hears"), self._free_skills()):
            skill.teach([lesson for entry in tables.get(name, ()) for lesson in _lessons(entry)])

    def on_tables(self) -> dict[str, list[Entry]]:
        """What this robot would say and do if learning stopped now."""
        orders, steps = range(phrases(self.language.orders)), self.language.steps
        return {
            "says": self._entries(self.says, orders, 1),
            "obeys": self._entries(self.obeys, orders, steps),
            "hears": self._entries(self.hears, range(NONE, self.signals), steps),
        }

    def _entries(self, skill: AnySkill, cues: range, steps: int) -> list[Entry]:
        entries: list[Entry] = []
        if not skill.untried:
            for entry in map(list, product(cues, range(self.language.contexts), self.language.sights)):
                for _ in range(steps):
                    if (output := skill.best(entry[0], tuple(entry[1:]))) is None:
                        break
                    entry.append(index(output))
                if len(entry) > _FIRST_OUTPUT:
                    entries.append(entry)
        return entries

    def _skill(
        self, kind: LearnerClass, cues: Slots, outputs: Slots, part: int, thrift: float = 0.0
    ) -> AnySkill:
        if not self.language.compositional:
            return self._table(kind, phrases(outputs), part, thrift)
        tables = [self._table(kind, words, part + slot, thrift) for slot, words in enumerate(outputs)]
        return WordByWord(tables, cues, outputs, self.language.actions)

    def _table(self, kind: LearnerClass, outputs: int, part: int, thrift: float) -> Skill:
        plain = partial(kind, outputs, self.rng, **self.brief["learner_options"])
        vocabulary: dict[Hashable, int] = {}

        def new_learner() -> Learner:
            return Thrifty(plain(), thrift, vocabulary) if thrift else plain()

        if self.rules.generalise:
            return Selective(new_learner, part, self.language.sensors)
        return Skill(new_learner, part)


def _lessons(entry: Entry) -> list[Lesson]:
    """One for each output, whose situation is all that stands between the cue and it."""
    return [(entry[0], tuple(entry[1:end]), entry[end]) for end in range(_FIRST_OUTPUT, len(entry))]


class Bystander(Robot):
    """Has no part in the task, but talks on the same channel. What it says is no signal."""

    def __init__(self) -> None:
        self.rules = msgspec.convert(self.brief, Rules)

    def on_turn(self, turn: Turn) -> Act:
        return Act(say=[NONE] if self.rng.random() < self.rules.talkativeness else ())
