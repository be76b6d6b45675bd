"""Checks what array robots answer, and puts it together in a form that no transport changes."""

from collections.abc import Iterable, Sequence
from math import isnan
from typing import Any

import numpy as np
from msgspec import Struct

from hubbub.agents import Acts
from hubbub.base.rows import plain_rows
from hubbub.broker.arrays.offer import do_rows, finite_numbers
from hubbub.broker.arrays.rows import NUMBERS, Array, Ids
from hubbub.broker.jobs import MAX_ANSWER_BYTES, RobotFault, sendable

Said = tuple[Ids, Array]  # increasing senders, and a body from each

_MAX_ROW_BYTES = MAX_ANSWER_BYTES // 4
_NUMBER_OR_ROW = "a number or a row of numbers"


class Answer(Struct, gc=False):
    """What one object gave for some robots, once checked."""

    name: str  # of its class
    robots: Ids
    acts: Acts

    def fault(self, what: str, row: int = 0) -> RobotFault:
        return RobotFault(int(self.robots[row]), f"is of the class {self.name}, whose on_turns {what}")


def checked_acts(acts: Any, name: str, robots: Ids) -> Acts:
    """With arrays that are no longer the robot's own. `do` may also be a list of plain values."""
    given = Answer(name, robots, acts)
    if type(acts) is not Acts:
        raise given.fault(f"returned {type(acts).__name__}, but must return Acts")
    own = Acts()
    if type(acts.do) is list and len(acts.do) == len(robots):
        own.do = list(map(sendable, robots.tolist(), acts.do))
    elif acts.do is not None:
        own.do = _column(given, "do", _NUMBER_OR_ROW, most_axes=2)
    if acts.say is not None:
        own.say = _column(given, "say", _NUMBER_OR_ROW, most_axes=2)
    if acts.speaks is not None:
        own.speaks = _column(given, "speaks", "a truth", kinds="b")
        if acts.say is None and own.speaks.any():
            raise given.fault("gave `speaks`, but nothing to `say`")
    if acts.sleep_s is not None:
        own.sleep_s = _column(given, "sleep_s", "a number", kinds="iuf").astype(float)
        if (is_negative := own.sleep_s < 0).any():
            row = int(is_negative.argmax())
            raise given.fault(f"gave sleep_s={own.sleep_s[row]:g}, but it must be from 0 up, or NaN", row)
    if acts.wake_on_message is not None:
        own.wake_on_message = _column(given, "wake_on_message", "a truth", kinds="b")
    return own


def _column(given: Answer, field: str, each: str, kinds: str = "biuf", most_axes: int = 1) -> Array:
    value, count = getattr(given.acts, field), len(given.robots)
    if type(value) is not np.ndarray and isinstance(value, np.ma.MaskedArray):
        raise given.fault(f"gave `{field}` as a masked array, but it must be a plain one: use its filled()")
    try:
        column: Array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:  # the last is torch's, for a gradient
        raise given.fault(f"gave a `{field}` that is no array of numbers ({error!s:.200})") from None
    if column.dtype not in NUMBERS or column.dtype.kind not in kinds:
        wanted = "bool" if kinds == "b" else "integers or floats of up to 64 bits"
        raise given.fault(f"gave `{field}` of dtype {column.dtype}, but it must hold {wanted}")
    if not 0 < column.ndim <= most_axes or len(column) != count or not column.size:
        shapes = f"({count},)" if most_axes == 1 else f"({count},) or ({count}, k)"
        raise given.fault(
            f"gave `{field}` of shape {column.shape}, but it must be {shapes}: {each} for each of turns.rows"
        )
    if column.nbytes > count * _MAX_ROW_BYTES:
        size = column.nbytes // count
        raise given.fault(f"gave `{field}` of {size:,} bytes a row, but the limit is {_MAX_ROW_BYTES:,}")
    return column.copy()


def do_as_rows(answer: Answer, width: int) -> Array:
    """For a world that takes `width` floats from each robot, or a row of NaN."""
    do, count = answer.acts.do, len(answer.robots)
    if do is None:
        return np.full((count, width), np.nan)
    if type(do) is list:
        try:
            return do_rows(answer.robots.tolist(), do, width)
        except RobotFault as fault:
            raise answer.fault(fault.what, int(answer.robots.searchsorted(fault.robot))) from None
    if do.size != count * width:
        raise answer.fault(
            f"gave `do` of shape {do.shape}, but it must be {(count, width)}: "
            f"{finite_numbers(width)} for each of turns.rows"
        )
    rows: Array = do.reshape(count, width).astype(float, copy=False)
    if np.count_nonzero(finite := np.isfinite(rows)) < rows.size:
        idle = np.isnan(rows).all(1)
        if (is_wrong := ~idle & ~finite.all(1)).any():
            row = int(is_wrong.argmax())
            shown = tuple(rows[row].tolist())
            raise answer.fault(
                f"gave it do={shown!r:.60}, but this world takes {finite_numbers(width)}, or all NaN", row
            )
        rows[idle] = np.nan  # which has many forms, and the digest would tell them apart
    return rows


def do_as_values(answer: Answer) -> list[Any]:
    """For a world that takes a plain value from each robot."""
    do = answer.acts.do
    if do is None or type(do) is list:
        return do or [None] * len(answer.robots)
    values = list(plain_rows(do))
    if do.dtype.kind == "f":
        for row in np.flatnonzero(np.isnan(do).reshape(len(do), -1).all(1)).tolist():
            values[row] = None
    return values


def spoken(answer: Answer) -> Said | None:
    say, speaks = answer.acts.say, answer.acts.speaks
    if say is None:
        return None
    if speaks is None:
        return answer.robots, say
    rows = np.flatnonzero(speaks)
    return (answer.robots[rows], say[rows]) if len(rows) else None


def merged(said: list[Said]) -> list[Said]:
    """With one entry for each dtype and width."""
    if len(said) < 2:
        return said
    alike: dict[tuple[str, tuple[int, ...]], list[Said]] = {}
    for senders, bodies in said:
        alike.setdefault((bodies.dtype.str, bodies.shape[1:]), []).append((senders, bodies))
    return [by_robot(alike[form]) for form in sorted(alike)]


def by_robot(parts: Sequence[tuple[Ids, Array]]) -> tuple[Ids, Array]:
    """Several sets of robots and their rows, as one in id order."""
    robots, rows = map(np.concatenate, zip(*parts))
    order = robots.argsort(kind="stable")
    return robots[order], rows[order]


def sleeps_of(answer: Answer) -> Iterable[tuple[int, tuple[float | None, bool]]]:
    acts, count = answer.acts, len(answer.robots)
    sleeps_s = np.full(count, np.nan) if acts.sleep_s is None else acts.sleep_s
    listens = np.zeros(count, bool) if acts.wake_on_message is None else acts.wake_on_message
    rows = np.flatnonzero(~np.isnan(sleeps_s) | listens)
    for robot, sleep_s, wakes in zip(*(each[rows].tolist() for each in (answer.robots, sleeps_s, listens))):
        yield robot, (None if isnan(sleep_s) else sleep_s, wakes)
