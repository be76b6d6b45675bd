"""Which choices a verdict pays.

A verdict is positive for good, negative for bad and 0 if none came. One with parts is a tuple: a part
for each slot of the action, then one for each slot of the signal.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any

from hubbub.agents.asrl.skills import Choice


def pay_at_once(choices: list[Choice], verdict: Any, _task_ended: bool) -> None:
    """The thesis's rule: a verdict is about the last turn."""
    for learner, cue, output, part in choices:
        if mark := verdict[part] if type(verdict) is tuple else verdict:
            learner.learn(cue, output, 1.0 if mark > 0 else 0.0)


class EligibilityTrace:
    """Pays a task's choices once the verdicts that may be about them are in.

    A turn's reward is the mean of the verdicts that follow it, weighted by `eligibility`. A step with no
    verdict earns the λ-return of the next step. A signal earns the mean reward of the task's steps.
    """

    def __init__(self, slots: int, eligibility: Sequence[float], trace_decay: float) -> None:
        self.slots, self.eligibility, self.trace_decay = slots, eligibility, trace_decay
        self.turns: deque[tuple[list[Choice], Any, bool]] = deque()
        self.task: list[tuple[list[Choice], list[tuple[float, Any]]]] = []

    def __call__(self, choices: list[Choice], verdict: Any, task_ended: bool) -> None:
        turns = self.turns
        turns.append((choices, verdict, task_ended))
        if len(turns) == len(self.eligibility):
            verdicts = [
                (weight, turn[1]) for weight, turn in zip(self.eligibility, turns) if weight and turn[1]
            ]
            choices, _, task_ended = turns.popleft()
            self.task.append((choices, verdicts))
            if task_ended:
                self._look_back()

    def _look_back(self) -> None:
        returns: dict[int, float] = {}
        decay = self.trace_decay
        for step, (choices, verdicts) in reversed(list(enumerate(self.task))):
            for learner, cue, output, part in choices:
                if part < self.slots:
                    reward = _reward(verdicts, part, returns.get(part))
                else:
                    reward = _reward([each for _, verdicts in self.task for each in verdicts], part, None)
                if reward is not None:
                    learner.learn(cue, output, reward)
                    if step:
                        returns[part] = decay * reward + (1 - decay) * learner.value(cue)
        self.task = []


def _reward(verdicts: list[tuple[float, Any]], part: int, otherwise: float | None) -> float | None:
    good = total = 0.0
    for weight, verdict in verdicts:
        if mark := verdict[part] if type(verdict) is tuple else verdict:
            good += weight if mark > 0 else 0.0
            total += weight
    return good / total if total else otherwise
