"""Turns a robot's senses and messages into a vector, and two integers into its act."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.agents import Message
from hubbub.base.bad_input import BadInput
from hubbub.base.payload import UNSENDABLE, pack
from hubbub.broker.world import World

MAX_STEP_NUMBERS = 2**24
_DUE, _SENSED = range(2)

Vector = NDArray[np.float32]


@dataclass(kw_only=True)
class Spaces:
    """What a world's `spaces` returns, as a dict. docs/pettingzoo.md explains each key."""

    senses: Mapping[str, range | tuple[float, float]]
    does: Sequence[Any]
    says: Sequence[Any]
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
        _check_choices("does", spaces.does)
        _check_choices("says", spaces.says)
        for sense, values in dict(spaces.senses).items():
            if not (isinstance(values, range) or (type(values) is tuple and len(values) == 2)):
                raise ValueError(f"{sense} is {values!r:.60}, but must be a range or (least, most)")
            if isinstance(values, tuple) and not -np.inf < values[0] < values[1] < np.inf:
                raise ValueError(f"{sense} is {values}, but must be two finite numbers, the smaller first")
        pack([list(spaces.does), list(spaces.says)])
    except UNSENDABLE as error:
        raise BadInput(f"{name}'s spaces cannot be used: {error}. See docs/pettingzoo.md.") from None
    return spaces


def _check_choices(key: str, values: Any) -> None:
    if isinstance(values, Set | Mapping):
        raise TypeError(f"`{key}` is a {type(values).__name__}, but must be a list or a range")
    if type(values) is not tuple or len(values) != 2 or not all(isinstance(each, Real) for each in values):
        return
    are_neighbours = all(isinstance(each, Integral) for each in values) and values[0] + 1 == values[1]
    if values[0] < values[1] and not are_neighbours:  # (0, 1) is the same as a span and as a list
        raise ValueError(
            f"`{key}` is {values}, which reads as (least, most), but only senses can be continuous. "
            f"List each value, as in {list(values)} or numpy.linspace({values[0]}, {values[1]}, 9)"
        )


class Codec:
    """An observation is: due, sensed, the senses, and then for each robot: heard, and which body."""

    def __init__(self, spaces: Spaces, robots: int) -> None:
        self.does, self.says = spaces.does, [(), *((body,) for body in spaces.says)]
        self.names = ["due", "sensed"]
        self.senses: list[tuple[int, range | tuple[float, float]]] = []
        sense_numbers = sum(len(each) if isinstance(each, range) else 1 for each in spaces.senses.values())
        numbers = robots * (len(self.names) + sense_numbers + robots * len(self.says))
        if numbers > MAX_STEP_NUMBERS:
            raise BadInput(
                f"one step's observations would hold {numbers:,} numbers, but the limit is "
                f"{MAX_STEP_NUMBERS:,}. Use fewer robots."
            )
        for name, values in spaces.senses.items():
            self.senses.append((len(self.names), values))
            self.names += [f"{name}={value}" for value in values] if isinstance(values, range) else [name]
        self.first_message = len(self.names)
        for robot in range(robots):
            self.names += [f"heard {robot}", *(f"heard {robot}={body}" for body in spaces.says)]
        # By its bytes, because a garbled body may be unhashable, or be True where 1 was said.
        self.bodies = {pack(body): place for place, body in enumerate(spaces.says, 1)}

    def observation(self, senses: Any, heard: Sequence[Message]) -> Vector:
        """Of a robot whose turn is over. `due` gives the one that calls for an act."""
        vector = np.zeros(len(self.names), np.float32)
        if senses is not None:
            vector[_SENSED] = 1
            self._sense(vector, senses if type(senses) is tuple else (senses,))
        for sender, body in {message.sender: message.body for message in heard}.items():
            place = self.first_message + sender * len(self.says)
            vector[place] = vector[place + self.bodies.get(pack(body), 0)] = 1
        return vector

    @staticmethod
    def due(observation: Vector) -> Vector:
        vector = observation.copy()
        vector[_DUE] = 1
        return vector

    def act(self, agent: str, action: Any) -> tuple[Any, tuple[Any, ...], tuple[()]]:
        try:
            do, say = action.tolist() if isinstance(action, np.ndarray) else action
            if do >= 0 and say >= 0:
                return self.does[do], self.says[say], ()
        except TypeError, ValueError, IndexError:
            pass
        raise BadInput(
            f"the action of {agent} is {action!r:.60}, but must be two whole numbers: what to do, from 0 "
            f"to {len(self.does) - 1}, and what to say, from 0 (nothing) to {len(self.says) - 1}."
        )

    def _sense(self, vector: Vector, senses: tuple[Any, ...]) -> None:
        try:
            for (place, values), value in zip(self.senses, senses, strict=True):
                if isinstance(values, range):
                    if value in values:
                        vector[place + values.index(value)] = 1
                elif value == value:  # not NaN
                    least, most = map(float, values)
                    vector[place] = 2 * (min(max(value, least), most) - least) / (most - least) - 1
        except TypeError, ValueError:
            raise BadInput(
                f"a robot sensed {senses!r:.80}, but the world's spaces declare {len(self.senses)} numbers."
            ) from None
