"""A robot, what it is given and what it gives back."""

from collections import deque
from collections.abc import MutableSequence, Sequence
from random import Random
from typing import Any

from msgspec import Struct


class Message(Struct, frozen=True, array_like=True, gc=False):
    """Something heard on the radio. Noise may have changed the body into any other value."""

    sender: int
    body: Any
    arrived_s: float = 0.0  # by the listener's own clock
    # Each is None unless the radio measures it.
    distance_m: float | None = None
    bearing_rad: float | None = None  # from the listener's heading, positive to the left
    rssi_dbm: float | None = None


class Turn(Struct, frozen=True, gc=False):
    """All that a robot learns at one instant. `heard` and `reward` cover the time since its last turn."""

    time_s: float  # by its own clock
    senses: Any = None
    heard: tuple[Message, ...] = ()
    reward: Any = 0.0


class Act(Struct, gc=False):
    """What a robot does in the world, the bodies it broadcasts, and its (robot id, body) messages.

    With `sleep_s`, its next turn comes that much later, in place of the world's regular ones. With
    `wake_on_message`, it comes as soon as a message arrives.
    """

    do: Any = None
    say: Sequence[Any] = ()
    tell: Sequence[tuple[int, Any]] = ()
    sleep_s: float | None = None
    wake_on_message: bool = False


# The robot (or None for an array's rows), a name, and the mean and the count of the values that it logged.
Logged = tuple[int | None, str, float, int]


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= 200):
        raise TypeError(f"log takes a short name and then a number, but the name is {name!r:.60}")
    return str(name)


class Robot:
    """Subclass this and write `on_turn`.

    `id`, `rng` and `brief` are set before `__init__`, which takes no arguments. A world's request
    for "table" reaches a method `on_table`, if there is one.
    """

    id: int
    rng: Random
    brief: dict[str, Any]
    _logbook: MutableSequence[Logged] = deque(maxlen=0)  # outside a run, nothing is kept

    def log(self, name: str, value: Any) -> None:
        """Add a number to the curve of this name, which shows the mean over robots. It changes no result."""
        self._logbook.append((getattr(self, "id", None), checked_name(name), float(value), 1))

    def on_turn(self, turn: Turn) -> Act:
        if type(self) is Robot:
            raise NotImplementedError(
                "this world has no stock_robot, so the setting `robot` must name a class"
            )
        raise NotImplementedError(f"{type(self).__name__} needs a method on_turn(self, turn)")
