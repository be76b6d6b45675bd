"""Finds the first turn at which a row of an array robot depends on another, and tells that from rounding.

Each group is served three ways at once: by one object, by an object for each row, and by twins of the one
object in which half the rows are given other inputs. A sum may round differently at another width, but at
one width it cannot change with what other rows hold.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf, isnan
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from hubbub.agents import Acts, Heard, Turns
from hubbub.base.payload import pack
from hubbub.base.rows import plain_rows
from hubbub.broker.arrays.acts import Answer, do_as_values, sleeps_of, spoken
from hubbub.broker.arrays.apart import each_alone, mapped
from hubbub.broker.arrays.rows import Array
from hubbub.broker.arrays.serving import Served
from hubbub.broker.jobs import Batch, Recipe, Replacement, Request, RobotFault, Share, sendable
from hubbub.broker.record.contract import GIVE_PIECE, SAVE, tables_in
from hubbub.broker.transport.inline import Inline, inline_robots

PARTS = ("do", "say", "tell", "sleep_s", "wake_on_message")


class _Tolerance(NamedTuple):
    """What passes for rounding, as shares of the largest value so far."""

    in_column: float
    in_any_column: float


# float32 rounds at 1e-7 and float16 at 1e-3, and many roundings add up.
_IN_ACTS, _IN_FLOAT16_ACTS, _IN_ANSWERS = _Tolerance(1e-3, 1e-6), _Tolerance(0, 2e-2), _Tolerance(0, 1e-3)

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
    "turns.rows, and for a class attribute or a global."
)
_TIE = " Rounding can also tip a tie, as in argmax."
_AFTER_ROUNDING = (
    " The cause may also be rounding, which began in {}: it can tip a tie, as in argmax, or grow in a "
    "recurrent network. To tell, work in float64, which puts that off but leaves a leak where it is."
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
        # The largest value so far, by class and part, and then by column.
        self._scales: dict[tuple[str, str], dict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._time_s = 0.0

    @contextmanager
    def launch(self, recipes: Sequence[Recipe], deadline_s: float) -> Iterator[RowCheck]:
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
                        if not half[row]:
                            others.append(answer)
                values = [together, answers[place], *others]
                if request.name == GIVE_PIECE:
                    continue
                if request.name == SAVE:  # of tables that take several pieces, only the sizes are compared
                    values = [
                        tables_in(first) if first and len(first) == size else size for first, size in values
                    ]
                method = "on_tables" if request.name == SAVE else f"on_{request.name}"
                self._note_scale(group.name, method, values[:1])
                self._compare(group.name, robot, method, values, _IN_ANSWERS)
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
                turns = _disturbed(share.turns, half[share.turns.rows], self._time_s)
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
                    tolerance = _IN_FLOAT16_ACTS if is_coarse else _IN_ACTS
                    self._compare(share.name, int(robot[0]), part, values, tolerance)

    def _note_scale(self, name: str, part: str, values: list[Any]) -> None:
        scales = self._scales[name, part]
        for value in values:
            for column, each in enumerate(_leaves(value)):
                if type(each) is float and scales[column] < abs(each) < inf:
                    scales[column] = abs(each)

    def _compare(self, name: str, robot: int, part: str, values: list[Any], tolerance: _Tolerance) -> None:
        """`values` has the row's among the others, its own alone, and its own in twins."""
        together, alone, *others = values
        if not (gaps := _gaps(together, alone)):
            return
        scales = self._scales[name, part]
        least = tolerance.in_any_column * max(scales.values(), default=0)
        is_slight = all(gap <= least + tolerance.in_column * scales[column] for column, gap in gaps.items())
        where = f"`{part}` of robot {robot}, of the class {name}, at {self._time_s:.9g} s"
        found = Difference(where, repr(together), repr(alone), "")
        if any(_gaps(together, other) for other in others):
            found.why = _SLIGHT_LEAK if is_slight else _LEAK
        elif not is_slight:
            found.why = _WIDTH + (_AFTER_ROUNDING.format(self.rounding.where) if self.rounding else _TIE)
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


def _disturbed(turns: Turns, rows: Array, now_s: float) -> Turns:
    """A copy in which these rows sense, hear and earn something else. Every array keeps its shape.

    Clocks are wrong by other amounts. Right ones stay so, as a row may then take the time from any other.
    """

    def changed(column: Array, places: Array) -> Array:
        column = column.copy()
        if places.any():
            column[places] = (
                0.75 * column[places] if column.dtype.kind == "f" else np.roll(column, 1, 0)[places]
            )
        return column

    row, *columns = astuple(turns.heard)
    columns = [None if column is None else changed(column, rows[row]) for column in columns]
    senses = mapped(turns.senses, lambda column: changed(column, rows))
    times_s = np.where(rows, now_s + changed(turns.time_s - now_s, rows), turns.time_s)
    return Turns(turns.rows.copy(), times_s, senses, Heard(row.copy(), *columns), changed(turns.reward, rows))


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


def _gaps(one: Any, other: Any) -> dict[int, float]:
    """By column, how far apart two floats are, or infinity for any other difference."""
    gaps = {}
    for column, (first, second) in enumerate(zip(_leaves(one), _leaves(other))):
        are_floats = type(first) is float and type(second) is float
        if first != second and not (are_floats and isnan(first) and isnan(second)):
            gaps[column] = abs(first - second) if are_floats and not isnan(first - second) else inf
    return gaps
