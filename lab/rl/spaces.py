"""What a world declares that learning agents can sense, do and say."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from math import inf
from numbers import Integral, Real
from typing import Any

from hubbub.base.bad_input import BadInput
from hubbub.base.payload import UNSENDABLE, pack
from hubbub.broker.world import World

MAX_STEP_NUMBERS = 2**24

Span = tuple[float, float]  # least and most
Outputs = Sequence[Any] | Mapping[str, Span]  # values to choose from, or numbers by name


@dataclass(kw_only=True)
class Spaces:
    """What a world's `spaces` returns, as a dict. docs/pettingzoo.md explains each key."""

    senses: Mapping[str, Any]
    does: Outputs
    says: Outputs
    nearest: int | None = None
    goal: str | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)


def spaces_of(world: World) -> Spaces:
    name = type(world).__name__
    if (declared := world.spaces()) is None:
        raise BadInput(f"{name} declares no spaces. Give it a method spaces(self); see docs/pettingzoo.md.")
    try:
        spaces = Spaces(**declared)
        if not len(spaces.does) or len(spaces.says) > MAX_STEP_NUMBERS:
            raise ValueError(f"`does` must not be empty, nor `says` longer than {MAX_STEP_NUMBERS:,}")
        _check_outputs("does", spaces.does)
        _check_outputs("says", spaces.says)
        for sense, values in dict(spaces.senses).items():
            if spaces.nearest is not None:
                for span in values if type(values) is list else [values]:
                    _check_span(sense, span, "(least, most), or a list of those")
            elif not isinstance(values, range):
                _check_span(sense, values, "a range or (least, most)")
        pack([list(spaces.does), list(spaces.says)])
        if spaces.nearest is not None and not isinstance(spaces.says, Mapping):
            list(map(float, spaces.says))
    except UNSENDABLE as error:
        raise BadInput(f"{name}'s spaces cannot be used: {error}. See docs/pettingzoo.md.") from None
    return spaces


def _check_span(name: str, span: Any, wanted: str, may_be_a_point: bool = False) -> None:
    if type(span) is not tuple or len(span) != 2:
        raise ValueError(f"{name} is {span!r:.60}, but must be {wanted}")
    if not (-inf < span[0] <= span[1] < inf and (may_be_a_point or span[0] < span[1])):
        raise ValueError(f"{name} is {span}, but must be two finite numbers, the smaller first")


def _check_outputs(key: str, values: Any) -> None:
    if isinstance(values, Set):
        raise TypeError(f"`{key}` is a set, but must be a list or a range")
    for name, span in values.items() if isinstance(values, Mapping) else ():
        _check_span(f"{name} in `{key}`", span, "(least, most)", may_be_a_point=key == "does")
    if type(values) is not tuple or len(values) != 2 or not all(isinstance(each, Real) for each in values):
        return
    are_neighbours = all(isinstance(each, Integral) for each in values) and values[0] + 1 == values[1]
    if values[0] < values[1] and not are_neighbours:  # (0, 1) is the same as a span and as a list
        raise ValueError(
            f"`{key}` is {values}, which may be two choices or a span. "
            f'Write {list(values)} for the one, or {{"name": {values}}} for the other'
        )
