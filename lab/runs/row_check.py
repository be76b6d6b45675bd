"""Finds the first turn at which a row of an array robot depends on another, and tells that from rounding.

Each group is served three ways at once: by one object, by an object for each row, and by twins of the one
object in which half the rows are given other inputs. A sum may round differently at another width, but at
one width it cannot change with what other rows hold.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf, isnan
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from hubbub.agents import Acts, Heard, Turns
from hubbub.base.exact_json import untagged
from hubbub.base.payload import pack
from hubbub.base.rows import plain_rows
from hubbub.broker.arrays.acts import Answer, do_as_values, sleeps_of, spoken
from hubbub.broker.arrays.apart import each_alone, mapped
from hubbub.broker.arrays.rows import Array
from hubbub.broker.arrays.serving import Served
from hubbub.broker.jobs import Batch, Recipe, Replacement, Request, RobotFault, Share, sendable
from hubbub.broker.record.contract import SAVE
from hubbub.broker.transport.inline import Inline, inline_robots

PARTS = ("do", "say", "tell", "sleep_s", "wake_on_message")
# Of the largest value so far. float32 rounds at 1e-7 and float16 at 1e-3, and many roundings add up.
_TOLERANCE, _FLOAT16_TOLERANCE = 1e-3, 2e-2

_LEAK = (
    "It changes with what other rows are given. Look for a mean, max, sort or normalising over axis 0, "
    "for `if array.any()`, and for a sender's id used as an index into the object's own arrays."
)
_SLIGHT_LEAK = (
    "The difference is as small as rounding, but it changes with what other rows are given. Look for a sum "
    "over axis 0, or a matrix product of rows that a mask picks: work out all, and choose with numpy.where."
)
_WIDTH = (
    "That is more than rounding, though it did not change with other rows' senses or draws. Look for the "
    "number of rows or messages, for a generator other than self.random, for self.ids used in place of "
    "turns.rows, and for a class attribute or a global. Rounding can also tip a tie, as in argmax."
)


class Difference(Struct):
    where: str
    together: str
    alone: str
    why: str


class _Group:
    def __init__(self, inline: Inline, recipe: Recipe) -> None:
        self.name, rows = recipe.kind.__name__, np.arange(len(recipe.ids))
        self.alone = [inline.call(each.robot, Served, each) for each in recipe.apart()]
        # For any two rows, there is a twin that disturbs the one and not the other.
        halves = [rows >> bit & 1 == side for bit in range((len(rows) - 1).bit_length()) for side in (0, 1)]
        self.twins: list[tuple[Array, Served]] = []
        for half in halves:
            with suppress(RobotFault):
                disturbed = replace(recipe, seeds=recipe.seeds + half)
                self.twins.append((half, inline.call(recipe.robot, Served, disturbed)))


class RowCheck:
    """A transport. The run follows the objects of one row, as it would with processes."""

    def __init__(self) -> None:
        self.leak: Difference | None = None
        self.rounding: Difference | None = None  # the first
        self._groups: dict[int, _Group] = {}
        self._rows: dict[int, tuple[_Group, int]] = {}  # of each array robot
        self._scales: dict[tuple[str, str], float] = {}  # the largest value so far, by class and part
        self._time_s = 0.0

    @contextmanager
    def launch(self, recipes: Sequence[Recipe], deadline_s: float) -> Iterator["RowCheck"]:
        with inline_robots(recipes, deadline_s) as self._inline:
            for recipe in recipes:
                self._add(recipe)
            yield self

    def replace(self, replacement: Replacement) -> None:
        self._inline.replace(replacement)
        self._rows.pop(replacement.robot, None)
        if replacement.recipe:
            self._add(replacement.recipe)

    def turn(self, turns: Batch) -> Sequence[Any]:
        self._time_s, apart = turns.time_s, []
        for share in turns.shares:  # first, as an object may change what it is given
            apart.append((each_alone(share.turns), self._twins_rows(share), share.turns.rows.tolist()))
        answers = self._inline.turn(turns)
        for share, (alone, twins, rows) in zip(turns.shares, apart):
            group, (_, acts) = self._groups[share.group], share.answers.pop()
            for robot, row, own in zip(share.robots[:, None], rows, alone):
                share.answers.append((robot, self._inline.call(int(robot[0]), group.alone[row].on_turn, own)))
            self._compare_turns(share, acts, twins, rows)
        return answers

    def ask(self, request: Request) -> Sequence[Any]:
        answers = self._inline.ask(request)
        for place, robot in enumerate(request.robots):
            if robot in self._rows:
                group, row = self._rows[robot]
                together = sendable(robot, answers[place])
                answers[place] = sendable(
                    robot, self._inline.call(robot, group.alone[row].answer, request, robot)
                )
                others = []
                for half, twin in group.twins:
                    with suppress(RobotFault):
                        answer = sendable(robot, self._inline.call(robot, twin.answer, request, robot))
                        others += [] if half[row] else [answer]
                values = [together, answers[place], *others]
                if request.name == SAVE:
                    values = [untagged(tables) for tables, _ in values]
                method = "on_tables" if request.name == SAVE else f"on_{request.name}"
                self._note_scale(group.name, method, values[:1])
                self._compare(group.name, robot, method, values, _TOLERANCE)
        return answers

    def _add(self, recipe: Recipe) -> None:
        if recipe.group is not None:
            group = self._groups[recipe.group] = _Group(self._inline, recipe)
            self._rows |= {robot: (group, row) for row, robot in enumerate(recipe.ids.tolist())}

    def _twins_rows(self, share: Share) -> list[tuple[Array, list[Any]]]:
        """A twin that cannot bear its inputs is dropped."""
        group, found, sound = self._groups[share.group], [], []
        for half, twin in group.twins:
            with suppress(RobotFault):
                turns = _disturbed(share.turns, half[share.turns.rows])
                acts = self._inline.call(int(share.robots[0]), twin.on_turn, turns)
                found.append((half, plain_parts(Answer(share.name, share.robots, acts))))
                sound.append((half, twin))
        group.twins = sound
        return found

    def _compare_turns(self, share: Share, acts: Acts, twins: list[Any], rows: list[int]) -> None:
        together = plain_parts(Answer(share.name, share.robots, acts))
        is_coarse = any(getattr(each, "dtype", None) == np.float16 for each in astuple(acts))
        for number, part in enumerate(PARTS):
            self._note_scale(share.name, part, [parts[number] for parts in together])
        for place, (robot, own) in enumerate(share.answers):
            (alone,) = plain_parts(Answer(share.name, robot, own))
            if pack(alone) != pack(together[place]):
                others = [parts[place] for half, parts in twins if not half[rows[place]]]
                for part, *values in zip(PARTS, together[place], alone, *others):
                    tolerance = _FLOAT16_TOLERANCE if is_coarse else _TOLERANCE
                    self._compare(share.name, int(robot[0]), part, values, tolerance)

    def _note_scale(self, name: str, part: str, values: list[Any]) -> None:
        sizes = [abs(each) for each in _leaves(values) if type(each) is float and abs(each) < inf]
        self._scales[name, part] = max([self._scales.get((name, part), 0.0), *sizes])

    def _compare(self, name: str, robot: int, part: str, values: list[Any], tolerance: float) -> None:
        """`values` has the row's among the others, its own alone, and its own in twins."""
        together, alone, *others = values
        if not (gap := _gap(together, alone)):
            return
        is_slight = gap <= tolerance * self._scales[name, part]
        where = f"`{part}` of robot {robot}, of the class {name}, at {self._time_s:.9g} s"
        found = Difference(where, repr(together), repr(alone), "" if is_slight else _WIDTH)
        if any(_gap(together, other) for other in others):
            found.why = _SLIGHT_LEAK if is_slight else _LEAK
        if found.why:
            self.leak = found
            raise RobotFault(robot, "depends on other rows")
        self.rounding = self.rounding or found


def plain_parts(answer: Answer) -> list[tuple[Any, ...]]:
    """Each row's `PARTS`, as a plain robot would give them."""
    senders, bodies = spoken(answer) or (np.zeros(0), np.zeros(0))
    says, sleeps = dict(zip(senders.tolist(), zip(plain_rows(bodies)))), dict(sleeps_of(answer))
    return [
        (do, says.get(robot, ()), (), *sleeps.get(robot, (None, False)))
        for robot, do in zip(answer.robots.tolist(), do_as_values(answer))
    ]


def _disturbed(turns: Turns, rows: Array) -> Turns:
    """A copy in which these rows sense, hear and earn something else. Every array keeps its shape."""

    def changed(column: Array, places: Array) -> Array:
        column = column.copy()
        if places.any():
            column[places] = (
                0.75 * column[places] if column.dtype.kind == "f" else np.roll(column, 1, 0)[places]
            )
        return column

    row, sender, *columns = astuple(turns.heard)
    columns = [None if column is None else changed(column, rows[row]) for column in columns]
    senses = mapped(turns.senses, lambda column: changed(column, rows))
    heard = Heard(row.copy(), sender.copy(), *columns)
    return Turns(turns.rows.copy(), turns.time_s.copy(), senses, heard, changed(turns.reward, rows))


def _leaves(value: Any) -> Iterator[Any]:
    """All that a value holds, each list after its length."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        yield len(value)
        for part in value:
            yield from _leaves(part)
    else:
        yield value


def _gap(one: Any, other: Any) -> float:
    """The most by which their floats differ, or infinity if anything else does."""
    gap = 0.0
    for first, second in zip(_leaves(one), _leaves(other)):
        if type(first) is float and type(second) is float and isnan(first) == isnan(second):
            gap = max(gap, abs(first - second)) if first != second and not isnan(first) else gap
        elif first != second:
            return inf
    return gap
