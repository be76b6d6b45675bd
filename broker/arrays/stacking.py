"""Makes arrays of floats from the senses and rewards that a world gives to each robot apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hubbub.broker.arrays.rows import Array


def stacked_senses(senses: Sequence[Any], like: Any) -> Any:
    """An array, or a dict of them. None becomes NaN, in the form of `like` if nothing else shows the form.

    Raises ValueError or TypeError unless the senses are numbers, all in one shape.
    """
    rows = [row for row, sensed in enumerate(senses) if sensed is not None]
    present = [senses[row] for row in rows] or [like]
    if all(type(sensed) is dict for sensed in present):
        names = dict.fromkeys(name for sensed in present for name in sensed)
        likes = like if type(like) is dict else {}
        dicts = [sensed or {} for sensed in senses]
        return {name: stacked_senses([each.get(name) for each in dicts], likes.get(name)) for name in names}
    numbers = np.array(present)
    if numbers.dtype.kind not in "biufO":  # None among numbers makes objects
        raise TypeError
    stacked = np.full((len(senses), *numbers.shape[1:]), np.nan)
    if rows:
        stacked[rows] = numbers
    return stacked


def stacked_rewards(rewards: Sequence[Any]) -> Array:
    """A number each or, if any is a tuple, a row each. A number fills its row, and 0 pads a short one."""
    width = max((len(reward) for reward in rewards if type(reward) is tuple), default=None)
    if width is None:
        return np.array(rewards, float)
    rows = [
        (*each, *[0] * (width - len(each))) if type(each) is tuple else [each] * width for each in rewards
    ]
    return np.array(rows, float)


def with_nan(column: Array, lost: Array) -> Array:
    floats = column.astype(column.dtype if column.dtype.kind == "f" else float)
    floats[lost] = np.nan
    return floats
