"""The critic reinforces the robots, and decides when they have converged."""

from collections.abc import Callable
from typing import Any

from hubbub.agents.asrl.language import Language, phrases, words_of
from hubbub.scenarios.asrl.tasks import Task
from hubbub.scenarios.asrl.team import Cast

GOOD, BAD = 1, -1
TIMES_RIGHT = 3

# For each robot, whether it got each slot right. A scheme turns these into each robot's verdict.
Marks = dict[int, list[bool]]
Scheme = Callable[[Marks, Cast], dict[int, Any]]


def individual(marks: Marks, cast: Cast) -> dict[int, Any]:
    """Each action is judged alone. The signal is good if every follower acted right."""
    slots = len(marks[cast.leader])
    signal = (GOOD if all(all(marks[robot]) for robot in cast.followers) else BAD,) * slots
    return {robot: (GOOD if all(right) else BAD,) * slots + signal for robot, right in marks.items()}


def word(marks: Marks, cast: Cast) -> dict[int, Any]:
    """Each slot is judged alone, for the whole team."""
    return dict.fromkeys(marks, tuple([GOOD if all(right) else BAD for right in zip(*marks.values())]) * 2)


_SCHEMES: dict[str, Scheme] = {"individual": individual, "word": word}


class Critic:
    """Task-based (or phrase) reinforcement pays everyone if everyone acted right. The others need marks."""

    def __init__(self, language: Language, reinforcement: str, reinforce_at: str) -> None:
        self.scheme = _SCHEMES.get(reinforcement)
        self.first_verdict = language.steps - 1 if reinforce_at == "end" else 0
        self.nothing = [None] * len(language.actions)
        actions = range(phrases(language.actions) if self.scheme else 0)
        self.words: dict[int, Any] = {action: words_of(action, language.actions) for action in actions}
        self.marks: Marks = {}
        self.task_done = False  # whether every step of this task has been right so far

    def judge(self, cast: Cast, task: Task, step: int, done: dict[int, Any]) -> dict[int, Any]:
        """Each robot's verdict after this step."""
        right, wanted = done[cast.leader] == task.leader[step], task.followers[step]
        for robot in cast.followers:
            if done[robot] != wanted:
                right = False
        self.task_done = right and (self.task_done or not step)
        if self.scheme:
            self._mark(cast, task, step, done)
        if step < self.first_verdict:
            return {}
        if self.scheme:
            return self.scheme(self.marks, cast)
        return dict.fromkeys(cast.members, GOOD if (self.task_done if self.first_verdict else right) else BAD)

    def _mark(self, cast: Cast, task: Task, step: int, done: dict[int, Any]) -> None:
        words, earlier, self.marks = self.words, self.marks, {}
        for robot in cast.members:
            wanted = words[(task.leader if robot == cast.leader else task.followers)[step]]
            did = words.get(done[robot], self.nothing) if type(done[robot]) is int else self.nothing
            marks = [one == other for one, other in zip(did, wanted)]
            if step and self.first_verdict:
                marks = [now and before for now, before in zip(marks, earlier[robot])]
            self.marks[robot] = marks


class Streak:
    """The thesis's convergence: under every leader, each input was done right the last three times."""

    def __init__(self, inputs: int, leaders: int) -> None:
        self.inputs = inputs
        self.times_right: dict[int, int] = {}
        self.unmastered = inputs * leaders

    def record(self, leader: int, task: Task, success: bool) -> None:
        times_right = self.times_right
        for each in task.inputs:
            key = each + leader * self.inputs
            if success:
                times_right[key] = times = times_right.get(key, 0) + 1
                self.unmastered -= times == TIMES_RIGHT
            elif key in times_right:
                self.unmastered += times_right.pop(key) >= TIMES_RIGHT
