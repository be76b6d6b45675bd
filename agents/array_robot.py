"""A robot that is written once for any number of rows, what it is given and what it gives back."""

from collections.abc import Callable
from typing import Any, ClassVar

from msgspec import Struct
lazy import numpy as np

from hubbub.agents.robot import Robot, checked_name

Array = Any  # numpy's, which a plain robot's process never imports


class Heard(Struct, frozen=True, gc=False):
    """The messages since each row's last turn, as columns. A row's own are in order of arrival."""

    row: Array  # the listener's place in this batch
    sender: Array
    body: Array  # floats: a number or a row each, and NaN for a body that is something else
    arrived_s: Array  # by the listener's own clock
    # Each is None unless the radio measures it.
    distance_m: Array = None
    bearing_rad: Array = None
    rssi_dbm: Array = None

    def __len__(self) -> int:
        return len(self.row)


class Turns(Struct, frozen=True, gc=False):
    """All that some robots learn at one instant. Each array has a row for each of `rows`."""

    rows: Array  # their places in `self.ids`, increasing
    time_s: Array  # by their own clocks
    senses: Any  # an array, a dict of arrays, or None. A lost reading is NaN
    heard: Heard
    reward: Array


class Acts(Struct, gc=False):
    """What the robots of a batch do and broadcast. Each field has a row for each, or is None."""

    do: Array = None  # a row of NaN does nothing
    say: Array = None  # a number or a row of numbers each
    speaks: Array = None  # truths: whose `say` is sent, unless it is everyone's
    sleep_s: Array = None  # NaN for no alarm
    wake_on_message: Array = None


class ArrayRobot(Robot):
    """Subclass this and write `on_turns`. What a row does must not depend on any other row.

    `ids`, `random` and `brief` are set before `__init__`, which takes no arguments. A world's request for
    "mood" reaches a method `on_mood(row)`, if there is one.
    """

    ids: Array  # the robots that this object stands for, increasing
    # `random()` gives a uniform number for each row of the batch, and `random(k)` gives k for each.
    random: Callable[..., Array]
    # The numbers in a body that it hears, with 0 for a bare number. By default, as many as it says.
    body_width: ClassVar[int | None] = None

    def log(self, name: str, value: Any) -> None:
        """As a plain robot's, with a number for each row. NaN counts as none."""
        values = np.asarray(value, float)
        if (values := values[np.isfinite(values)]).size:
            self._logbook.append((None, checked_name(name), float(values.mean()), values.size))

    def on_turns(self, turns: Turns) -> Acts:
        raise NotImplementedError(f"{type(self).__name__} needs a method on_turns(self, turns)")
