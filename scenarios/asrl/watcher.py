"""Finds, for the replay, the very iteration at which the lexicon becomes right."""

from typing import Any

from hubbub.scenarios.asrl.dialect import Dialect, Replay, table_size
from hubbub.scenarios.asrl.settings import AsrlSettings
from hubbub.scenarios.asrl.tasks import Task

_ENTRIES_AN_ITERATION = 40  # of the robots' tables, that it may read on average
_MOST_SAVED_READS = 50


class Watcher:
    """Reading all tables takes long. While one task is wrong, only what bears on that one can matter."""

    def __init__(self, settings: AsrlSettings) -> None:
        self.is_right = False
        self._wrong: Replay | None = None
        self._is_whole = not (settings.language.compositional or settings.leader == "rotating")
        self._price, self._credit = settings.team * table_size(settings.language), 0
        self._is_due = False

    def should_look(self, task: Task, said: tuple[Any, ...], went_well: bool) -> bool:
        """Call after each iteration. Robots learn from one only in the next."""
        self._credit = min(self._credit + _ENTRIES_AN_ITERATION, _MOST_SAVED_READS * self._price)
        if looks := self._is_due and self._credit >= self._price:
            self._credit -= self._price
        if self.is_right:
            bears = not went_well
        else:
            wrong = self._wrong if self._is_whole else None
            bears = not wrong or task.order == wrong.task.order or wrong.signal in said
        self._is_due = bears or (self._is_due and not looks)
        return looks

    def has_turned(self, dialect: Dialect, tasks: list[Task]) -> bool:
        """Whether it is right and was wrong, or the reverse."""
        if self._wrong and self._wrong.task in tasks and self._wrong in dialect.replay([self._wrong.task]):
            return False  # as mostly, and then the other tasks need no replay
        replays = (each for leader in range(dialect.leaders) for each in dialect.replay(tasks, leader))
        wrong = [each for each in replays if not each.right]
        was_right, before = self.is_right, self._wrong
        self.is_right, self._wrong = not wrong, before if before in wrong else next(iter(wrong), None)
        self._is_due |= self._wrong != before  # the iteration that has just ended may bear on the new one
        return was_right != self.is_right
