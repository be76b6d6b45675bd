"""Input generalisation: a skill that ignores each sensor until its rewards show that it matters."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from math import prod

from hubbub.agents.asrl.language import readings_of
from hubbub.agents.asrl.skills import Choice, Lesson, Situation, Skill
from hubbub.agents.learners import Learner, upper_bound

# Every reward brings a new test, so a single one must very rarely pass by chance.
_Z = 2.5
_readings_of = cache(readings_of)


class Selective(Skill):
    """Heeds a sensor once an output is clearly paid more at one of its values than at another.

    Chapman and Kaelbling's G algorithm splits its table in the same way, and also starts afresh.
    """

    def __init__(self, new_learner: Callable[[], Learner], part: int, sensors: tuple[int, ...]) -> None:
        super().__init__(new_learner, part)
        self.sensors = sensors
        self._heed([])

    def choose(self, cue: int, situation: Situation, choices: list[Choice]) -> int:
        output = super().choose(cue, self._narrowed(situation), choices)
        choices[-1] = (_Witness(self, choices[-1][0], situation[0]), cue, output, self.part)
        return output

    def best(self, cue: int, situation: Situation) -> int | None:
        return Skill.best(self, cue, self._narrowed(situation))

    def teach(self, lessons: Sequence[Lesson]) -> None:
        self._heed(range(len(self.sensors)))
        for sensor in range(len(self.sensors)):
            before = self.heeded
            self._heed([other for other in before if other != sensor])
            outputs: dict[Hashable, int] = {}
            if any(outputs.setdefault((cue, self._narrowed(at)), out) != out for cue, at, out in lessons):
                self._heed(before)
        super().teach([(cue, self._narrowed(situation), output) for cue, situation, output in lessons])

    def weigh(self, trial: Hashable, context: int, reward: float) -> None:
        """Count one reward for or against each ignored sensor."""
        for sensor, reading in enumerate(_readings_of(context, self.sensors)):
            if sensor in self.heeded:
                continue
            here, everywhere = self.evidence[trial, sensor, reading], self.evidence[trial]
            here[0] += reward
            here[1] += 1
            paid, tries = everywhere[0] + reward - here[0], everywhere[1] + 1 - here[1]
            if reward and 1 - upper_bound(here[1] - here[0], here[1], _Z) > upper_bound(paid, tries, _Z):
                return self._heed([*self.heeded, sensor])
        everywhere = self.evidence[trial]
        everywhere[0] += reward
        everywhere[1] += 1

    def _heed(self, sensors: Sequence[int]) -> None:
        self.heeded = list(sensors)
        self.learners.clear()
        self.evidence: defaultdict[Hashable, list[float]] = defaultdict(lambda: [0.0, 0.0])  # pay and tries
        # Each context with its ignored sensors at 0.
        self.stand_ins = [
            sum(_readings_of(context, self.sensors)[each] * prod(self.sensors[:each]) for each in sensors)
            for context in range(prod(self.sensors))
        ]

    def _narrowed(self, situation: Situation) -> Situation:
        return (self.stand_ins[situation[0]], *situation[1:])


class _Witness(Learner):
    """Stands in for a learner until the verdict comes, to note the context in which it was earned."""

    def __init__(self, skill: Selective, learner: Learner, context: int) -> None:
        self.skill, self.learner, self.context = skill, learner, context

    def learn(self, cue: Hashable, output: int, reward: float) -> None:
        self.learner.learn(cue, output, reward)
        self.skill.weigh((self.learner, cue, output), self.context, reward)

    def value(self, cue: Hashable) -> float:
        return self.learner.value(cue)
