"""What an act may have besides `do`, `say` and `tell`. It is the optional fourth part of a turn's answer."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from hubbub.agents import Act
from hubbub.agents.robot import Logged
from hubbub.base.payload import ArrayPacker
from hubbub.broker.jobs import MAX_ANSWER_BYTES, PlainAct, RobotFault, sendable

LOG = "log"
MAX_BODY_BITS = 128 * MAX_ANSWER_BYTES

_RULES = {
    "sleep_s": "a number of seconds, from 0 up",
    "wake_on_message": "true or false",
    "bits": f"a list with nil, or a whole number up to {MAX_BODY_BITS:,}, for each body in say and tell",
    LOG: "a list of [name, mean, count], each with a count from 1 up",
}
_Log = list[tuple[str, float, Annotated[int, Meta(ge=1, le=2**53)]]]


class Extras(Struct, forbid_unknown_fields=True, gc=False):
    sleep_s: Annotated[float, Meta(ge=0)] | None = None
    wake_on_message: bool = False
    # For each body of `say` and then `tell`; None for one that costs its msgpack size.
    bits: tuple[Annotated[int, Meta(ge=0, le=MAX_BODY_BITS)] | None, ...] | None = None


def sleep_of(act: Act) -> dict[str, Any]:
    return {"sleep_s": act.sleep_s, "wake_on_message": act.wake_on_message}


def mean_by_name(entries: Iterable[Logged]) -> dict[str, tuple[float, int]]:
    """With the count of values in each. What is not finite is left out."""
    totals: dict[str, tuple[float, int]] = {}
    for _, name, mean, count in entries:
        if isfinite(mean):
            total, before = totals.get(name, (0.0, 0))
            totals[name] = total + mean * count, before + count
    return {name: (total / count, count) for name, (total, count) in totals.items()}


def take_log(robot: int, extras: Any) -> list[Logged]:
    """Out of an answer's extras, as it has no part in the run."""
    given = extras.pop(LOG, ()) if type(extras) is dict else extras
    try:
        return [(robot, *entry) for entry in msgspec.convert(given, _Log)]
    except msgspec.ValidationError:
        raise _fault(robot, LOG, given) from None


def bits_of(say: Any, tell: Any, packer: ArrayPacker) -> dict[str, Any]:
    """The extras that give the sizes of bodies with arrays. Those must still have their dtypes."""
    try:
        bits = list(map(packer.bits, [*say, *(body for _, body in tell)]))
    except TypeError, ValueError:
        return {}  # they are no lists of bodies, which `Inboxes.send` explains
    return {} if bits.count(None) == len(bits) else {"bits": bits}


def checked_extras(robot: int, given: dict[Any, Any], act: PlainAct) -> Extras:
    plain = sendable(robot, given)
    try:
        extras = msgspec.convert(plain, Extras)
    except msgspec.ValidationError:
        raise _first_fault(robot, plain) from None
    _, say, tell = act
    are_lists = type(say) is tuple and type(tell) is tuple  # or else `Inboxes.send` explains
    if extras.bits is not None and are_lists and len(extras.bits) != len(say) + len(tell):
        raise _fault(robot, "bits", extras.bits)
    return extras


def bits_by_place(
    robots: Sequence[int], acts: Sequence[PlainAct], extras: dict[int, Extras]
) -> dict[int, int]:
    """The sizes that were given, by place among all the bodies of a batch."""
    by_place, first = {}, 0
    for robot, (_, say, tell) in zip(robots, acts):
        if robot in extras:
            for place, bits in enumerate(extras[robot].bits or (), first):
                if bits is not None:
                    by_place[place] = bits
        first += len(say) + len(tell)
    return by_place


def _first_fault(robot: int, given: dict[Any, Any]) -> RobotFault:
    for name, value in given.items():
        try:
            msgspec.convert({name: value}, Extras)
        except msgspec.ValidationError:
            break
    return _fault(robot, name, value)


def _fault(robot: int, name: Any, value: Any) -> RobotFault:
    if name not in _RULES:
        return RobotFault(robot, f"gave the extra {name!r:.60}, but there are only {', '.join(_RULES)}")
    return RobotFault(robot, f"gave {name}={value!r:.60}, but {name} is {_RULES[name]}")
