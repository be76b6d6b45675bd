"""A skill maps a cue to an output, such as an order to a signal, with a learner for each situation."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import repeat

from hubbub.agents.asrl.language import NONE, Slots, phrase_of, words_of
from hubbub.agents.learners import Learner, checked_choice

# The context, the action seen, and the robot's own actions so far in this task.
Situation = tuple[int, ...]
# A learner, its cue and its output, and the part of the critic's verdict that will judge them.
Choice = tuple[Learner, int, int, int]
# A cue, a situation and the output that a saved table gives for them.
Lesson = tuple[int, Situation, int]


class Skill:
    def __init__(self, new_learner: Callable[[], Learner], part: int) -> None:
        self.learners: defaultdict[Situation, Learner] = defaultdict(new_learner)
        self.part = part

    def choose(self, cue: int, situation: Situation, choices: list[Choice]) -> int:
        """Pick an output, and add to the choices that await a verdict."""
        learner = self.learners[situation]
        output = checked_choice(learner, cue)
        choices.append((learner, cue, output, self.part))
        return output

    def best(self, cue: int, situation: Situation) -> int | None:
        return self.learners[situation].best(cue) if situation in self.learners else None

    def teach(self, lessons: Sequence[Lesson]) -> None:
        for cue, situation, output in lessons:
            if self.best(cue, situation) != output:
                self.learners[situation].teach(cue, output)

    @property
    def untried(self) -> bool:
        return not self.learners


class WordByWord:
    """The built-in grammar: a skill for each slot, which knows only that slot, and a blank for a blank."""

    def __init__(self, skills: Sequence[Skill], cues: Slots, outputs: Slots, actions: Slots) -> None:
        self.skills, self.cues, self.outputs, self.actions = skills, cues, outputs, actions

    def choose(self, cue: int, situation: Situation, choices: list[Choice]) -> int:
        words = [
            NONE if word == NONE else skill.choose(word, within, choices)
            for skill, word, within in self._by_slot(cue, situation)
        ]
        return phrase_of(words, self.outputs)

    def best(self, cue: int, situation: Situation) -> int | None:
        words = []
        for skill, word, within in self._by_slot(cue, situation):
            if (output := NONE if word == NONE else skill.best(word, within)) is None:
                return None
            words.append(output)
        return None if cue == NONE else phrase_of(words, self.outputs)

    def teach(self, lessons: Sequence[Lesson]) -> None:
        shares: dict[Skill, list[Lesson]] = {skill: [] for skill in self.skills}
        for cue, situation, phrase in lessons:
            outputs = words_of(phrase, self.outputs)
            for (skill, word, within), output in zip(self._by_slot(cue, situation), outputs):
                if NONE not in (word, output):
                    shares[skill].append((word, within, output))
        for skill, share in shares.items():
            skill.teach(share)

    def _by_slot(self, cue: int, situation: Situation) -> Iterator[tuple[Skill, int, Situation]]:
        context, *actions = situation
        situations = zip(repeat(context), *[words_of(action, self.actions) for action in actions])
        return zip(self.skills, words_of(cue, self.cues), situations)

    @property
    def untried(self) -> bool:
        return all(skill.untried for skill in self.skills)


class Held:
    """A skill that gives its best output, and learns only where it has none."""

    def __init__(self, skill: Skill | WordByWord) -> None:
        self.skill, self.best, self.untried = skill, skill.best, False

    def choose(self, cue: int, situation: Situation, choices: list[Choice]) -> int:
        best = self.best(cue, situation)
        return self.skill.choose(cue, situation, choices) if best is None else best


AnySkill = Skill | WordByWord | Held


class Thrifty(Learner):
    """Biases a learner toward a small vocabulary, which the learners of all situations share.

    With chance `thrift`, an output outside the vocabulary counts as unpaid and is not tried, as long as
    one inside it is not taken by another cue of this situation.
    """

    def __init__(self, inner: Learner, thrift: float, vocabulary: dict[Hashable, int]) -> None:
        super().__init__(inner.outputs, inner.rng)
        self.inner, self.thrift, self.vocabulary = inner, thrift, vocabulary
        self.in_use: dict[Hashable, int] = {}

    def choose(self, cue: Hashable) -> int:
        output, known = self.inner.choose(cue), self.vocabulary.values()
        if output not in known and self.rng.random() < self.thrift:
            taken = [each for other, each in self.in_use.items() if other != cue]
            if free := sorted(set(known).difference(taken)):
                self.inner.learn(cue, output, 0.0)
                return self.rng.choice(free)
        return output

    def learn(self, cue: Hashable, output: int, reward: float) -> None:
        self.inner.learn(cue, output, reward)
        if (best := self.inner.best(cue)) is not None:
            self.in_use[cue] = self.vocabulary[self, cue] = best
        elif cue in self.in_use:
            del self.in_use[cue], self.vocabulary[self, cue]

    def best(self, cue: Hashable) -> int | None:
        return self.inner.best(cue)
