"""A share of a batch, cut up for objects of one row each, and its form on the wire."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec.structs import astuple

from hubbub.agents import Acts, Heard, Turns
from hubbub.broker.arrays.acts import checked_acts
from hubbub.broker.arrays.bodies import Unshaped
from hubbub.broker.arrays.rows import Array, Ids, packed, unpacked
from hubbub.broker.jobs import RobotFault

_BODY = Heard.__struct_fields__.index("body")  # its place among the columns


def each_alone(turns: Turns) -> list[Turns]:
    """They share no memory with these turns, which their object may change."""
    count, (row, *columns) = len(turns.rows), astuple(turns.heard)
    order, ends = row.argsort(kind="stable"), np.bincount(row, minlength=count).cumsum().tolist()
    columns = [None if each is None else each[order] for each in columns]
    time_s, senses, reward = (mapped(each, np.array) for each in (turns.time_s, turns.senses, turns.reward))
    alone = []
    for place, (first, end) in enumerate(zip([0, *ends], ends)):
        own = itemgetter(slice(place, place + 1))
        messages = [None if each is None else each[first:end] for each in columns]
        heard = Heard(np.zeros(end - first, np.intp), *messages)
        alone.append(Turns(np.zeros(1, np.int64), own(time_s), mapped(senses, own), heard, own(reward)))
    return alone


def mapped(senses: Any, change: Callable[[Any], Any]) -> Any:
    """With each array changed."""
    if type(senses) is dict:
        return {name: mapped(part, change) for name, part in senses.items()}
    return None if senses is None else change(senses)


def packed_turns(turns: Turns) -> tuple[Any, ...]:
    heard = [mapped(column, packed) for column in astuple(turns.heard)]
    if type(turns.heard.body) is Unshaped:
        heard[_BODY] = None
    return packed(turns.time_s), mapped(turns.senses, packed), heard, packed(turns.reward)


def unpacked_turns(time_s: Any, senses: Any, heard: Any, reward: Any) -> Turns:
    columns = [mapped(column, _own) for column in heard]
    if columns[_BODY] is None:
        columns[_BODY] = np.zeros(0).view(Unshaped)
    return Turns(np.zeros(1, np.int64), _own(time_s), mapped(senses, _own), Heard(*columns), _own(reward))


def packed_acts(acts: Acts) -> list[Any]:
    """A `do` that is a plain value comes in a list of one."""
    return [each if type(each) is list else mapped(each, packed) for each in astuple(acts)]


def unpacked_acts(answer: Any, name: str, robots: Ids) -> tuple[Acts, Any]:
    """And the answer's extras, which come last."""
    try:
        do, *others, extras = answer
        do = list(do) if type(do) is tuple and len(do) == 1 else mapped(do, unpacked)
        acts = Acts(do, *(mapped(each, unpacked) for each in others))
    except TypeError, ValueError:
        raise RobotFault(
            int(robots[0]), f"answered with {answer!r:.60}, which is no array robot's acts"
        ) from None
    return checked_acts(acts, name, robots), extras


def _own(fields: Any) -> Array:
    return unpacked(fields).copy()
