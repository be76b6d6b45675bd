"""An array robot's object as a transport holds it, with the draws and the checks that go with it."""

from random import Random
from typing import Any

import numpy as np

from hubbub.agents import Acts, ArrayRobot, Turns
from hubbub.broker.arrays.acts import checked_acts
from hubbub.broker.arrays.bodies import Unshaped
from hubbub.broker.arrays.rows import Array
from hubbub.broker.jobs import Recipe, Request, RobotFault
from hubbub.broker.record.contract import SAVE, START_TEST
from hubbub.noise.chance import Chance

_draw = Chance("array robot").draw_arrays
_IN_REQUESTS = 2**40  # where a request's draws start, past any turn's
_MISFITS = IndexError, ValueError
_UNSHAPED = (
    "No body has been said yet, so turns.heard.body has the shape (0,). "
    "If bodies are rows of k numbers, give the class `body_width = k`."
)


class Draws:
    """`self.random`. A number is keyed by its robot's seed, its count of turns and the draws in this turn."""

    def __init__(self, seeds: Array) -> None:
        self.seeds, self.turns = np.array(seeds, np.uint64), np.zeros(len(seeds), np.uint64)
        self.rows: Any = slice(None)
        self.drawn = 0

    def __call__(self, count: int | None = None) -> Array:
        if count is not None and not (isinstance(count, int | np.integer) and count >= 0):
            raise TypeError(f"self.random takes how many numbers each row gets, not {count!r:.60}")
        first, self.drawn = self.drawn, self.drawn + (1 if count is None else count)
        numbers = np.arange(first, self.drawn, dtype=np.uint64)
        seeds, turns = self.seeds[self.rows], self.turns[self.rows]
        if count is not None:
            seeds, turns = seeds[:, None], turns[:, None]
        drawn: Array = _draw(seeds, turns, numbers)
        return drawn


class Served:
    def __init__(self, recipe: Recipe) -> None:
        kind: Any = recipe.kind
        self.ids, self.draws, self.name = np.array(recipe.ids), Draws(recipe.seeds), kind.__name__
        self.robot: ArrayRobot = kind.__new__(kind)
        self.robot.ids, self.robot.random, self.robot.brief = self.ids.copy(), self.draws, recipe.full_brief
        self.robot._logbook = recipe.logbook
        self.robot.__init__()

    def on_turn(self, turns: Turns) -> Acts:
        draws, count = self.draws, len(turns.rows)
        draws.rows = rows = slice(None) if count == len(self.ids) else turns.rows.copy()
        draws.turns[rows] += 1
        draws.drawn = 0
        try:
            acts = self.robot.on_turns(turns)
        except Exception as error:
            fault = RobotFault.raised(int(self.ids[rows][0]), error)
            others = f", in one call of {self.name}.on_turns for {count:,} robots" if count > 1 else ""
            hint = _UNSHAPED if type(turns.heard.body) is Unshaped and isinstance(error, _MISFITS) else ""
            raise RobotFault(fault.robot, fault.what + others, fault.details + hint) from None
        return checked_acts(acts, self.name, self.ids[rows])

    def answer(self, request: Request, robot: int) -> Any:
        if request.name == SAVE and not hasattr(self.robot, "on_tables"):  # every run asks every robot
            return request.put_to(self.robot)
        draws, row = self.draws, int(self.ids.searchsorted(robot))
        draws.rows, draws.drawn = [row], _IN_REQUESTS
        if request.name == START_TEST and hasattr(self.robot, "on_load"):  # as a plain robot's rng does
            draws.seeds[row], draws.turns[row] = Chance(*request.arguments, robot).key, 0
        return request.put_to(_Row(self.robot, row, robot))  # type: ignore[arg-type]


class _Row:
    """One row, which takes requests as a plain robot does."""

    rng = Random(0)  # for requests to keep or seed; no robot draws from it

    def __init__(self, robot: ArrayRobot, row: int, robot_id: int) -> None:
        self._all_rows, self._row, self.id = robot, row, robot_id

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._all_rows, name)
        return lambda *arguments: method(self._row, *arguments)
