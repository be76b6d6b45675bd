"""The transport with no processes, for sweeps and debuggers."""

import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import repeat
from types import FrameType
from typing import Any

from msgspec import structs

from hubbub.agents import Act, Turn
from hubbub.agents.robot import Logged
from hubbub.broker.arrays.serving import Served
from hubbub.broker.extras import sleep_of
from hubbub.broker.jobs import Batch, Recipe, Replacement, Request, RobotFault, not_an_act
from hubbub.broker.transport.isolation import Housed, Room, tidying_up


class _Stuck(BaseException):
    """Not an Exception, so that a robot's own `except Exception` cannot swallow it."""


class CalledOff(BaseException):
    """Ends a run from within, and is no robot's fault."""


class Inline:
    def __init__(self, build: Callable[[Recipe], Any]) -> None:
        self.build = build
        self.robots: dict[int, Any] = {}  # array robots of one group have one object
        self.groups: dict[int, Any] = {}
        self.answers: list[Any] | None = None  # of the job in hand, so far
        self.logbook: list[Logged] = []

    def turn(self, turns: Batch) -> list[Any]:
        robots, times_s = self.robots, turns.own_times_s or repeat(turns.time_s)
        answers = self.answers = []
        try:
            for robot, turn in zip(
                turns.robots, map(Turn, times_s, turns.senses, turns.heard, turns.rewards)
            ):
                act = robots[robot].on_turn(turn)
                if type(act) is not Act:
                    raise not_an_act(robot, act)
                if act.sleep_s is not None or act.wake_on_message is not False:
                    turns.extras[robot] = sleep_of(act)
                answers.append((act.do, act.say, act.tell))
        except BaseException as error:
            raise _blame(turns.robots[min(len(answers), len(turns.robots) - 1)], error) from None
        self.answers = None
        for share in turns.shares:
            acts = self.call(int(share.robots[0]), self.groups[share.group].on_turn, share.turns)
            share.answers.append((share.robots, acts))
        if self.logbook:
            self._hand_over_log(turns)
        return answers

    def _hand_over_log(self, turns: Batch) -> None:
        """What a robot logs between turns waits for its next, as it does in a process."""
        present = {None, *turns.robots}
        turns.logged = [entry for entry in self.logbook if entry[0] in present]
        self.logbook[:] = [entry for entry in self.logbook if entry[0] not in present]

    def ask(self, request: Request) -> list[Any]:
        return [self.call(robot, _put, request, robot, self.robots[robot]) for robot in request.robots]

    def replace(self, replacement: Replacement) -> None:
        self.robots.pop(replacement.robot, None)
        if recipe := replacement.recipe:
            recipe = structs.replace(recipe, logbook=self.logbook)
            made = self.robots[recipe.robot] = self.call(recipe.robot, self.build, recipe)
            if recipe.group is not None:
                self.groups[recipe.group] = made
                self.robots |= dict.fromkeys(recipe.ids.tolist(), made)

    def call(self, robot: int, function: Any, *arguments: Any) -> Any:
        """Run code of this robot's, within the deadline."""
        self.answers = []
        try:
            return function(*arguments)
        except BaseException as error:
            raise _blame(robot, error) from None
        finally:
            self.answers = None


def _put(request: Request, robot_id: int, robot: Any) -> Any:
    if type(robot) is Housed:
        return robot.room.call(_put, request, robot_id, robot.robot)
    return robot.answer(request, robot_id) if type(robot) is Served else request.put_to(robot)


def _blame(robot: int, error: BaseException) -> BaseException:
    if isinstance(error, _Stuck):
        return RobotFault(robot, *error.args)
    return error if isinstance(error, KeyboardInterrupt | CalledOff) else RobotFault.raised(robot, error)


@contextmanager
def _watchdog(inline: Inline, deadline_s: float) -> Iterator[None]:
    """Interrupt a robot that overstays. Only the main thread gets signals, so others go unwatched."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    period_s = min(max(deadline_s / 4, 0.001), 0.5)
    seen: tuple[list[Any] | None, int, float] = (None, 0, 0.0)

    def look(_signal: int, frame: FrameType | None) -> None:
        nonlocal seen
        answers, (job, done, silent_s) = inline.answers, seen
        is_same_job = answers is not None and answers is job and len(answers) == done
        # Counted in looks, so that time under Ctrl-Z or in a debugger counts against no robot.
        silent_s = silent_s + period_s if is_same_job and not sys.gettrace() else 0.0
        seen = answers, len(answers or ()), silent_s
        if silent_s >= deadline_s:
            where = "".join(traceback.format_stack(frame, limit=3))
            raise _Stuck(f"gave no answer within turn_deadline_s={deadline_s:g}", where)

    handler = signal.signal(signal.SIGALRM, look)
    timer = signal.setitimer(signal.ITIMER_REAL, period_s, period_s)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def built(recipe: Recipe) -> Any:
    return recipe.build() if recipe.group is None else Served(recipe)


def housed(recipe: Recipe) -> Any:
    return built(recipe) if recipe.is_stock else Room().house(partial(built, recipe))


@contextmanager
def inline_robots(
    recipes: Sequence[Recipe], deadline_s: float, build: Callable[[Recipe], Any] = housed
) -> Iterator[Inline]:
    inline = Inline(build)
    are_stock = all(recipe.is_stock for recipe in recipes)
    with nullcontext() if are_stock else tidying_up(), _watchdog(inline, deadline_s):
        for recipe in recipes:
            inline.replace(Replacement(recipe.robot, recipe))
        yield inline
