"""Turns what a robot senses and hears in a world of turns into a vector, with room for every sender."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hubbub.agents import Message
from hubbub.base.bad_input import BadInput
from hubbub.base.payload import pack
from hubbub.broker.arrays.bodies import BodyShaper
from hubbub.rl.actions import Actions
from hubbub.rl.spaces import MAX_STEP_NUMBERS, Spaces, Span

DUE, SENSED = range(2)

Vector = NDArray[np.float32]


def check_size(numbers: int, most: int = MAX_STEP_NUMBERS) -> None:
    if numbers > most:
        raise BadInput(
            f"one step's observations would hold {numbers:,} numbers, but the limit is {most:,}. "
            "Use fewer robots."
        )


class Codec:
    """An observation is: due, sensed, the senses, and then for each robot: heard, and the body."""

    def __init__(self, spaces: Spaces, robots: int) -> None:
        self.names = ["due", "sensed"]
        self._robots, self._slot = robots, 1 + len(spaces.says)
        sense_numbers = sum(len(each) if isinstance(each, range) else 1 for each in spaces.senses.values())
        check_size(robots * (len(self.names) + sense_numbers + robots * self._slot))
        self.actions = Actions(spaces.does, spaces.says)
        self._senses: list[tuple[int, range | Span]] = []
        for name, values in spaces.senses.items():
            self._senses.append((len(self.names), values))
            self.names += [f"{name}={value}" for value in values] if isinstance(values, range) else [name]
        self._first_message = len(self.names)
        for robot in range(robots):
            self.names += heard_names(f"heard {robot}", self.actions)
        # By its bytes, because a garbled body may be unhashable, or be True where 1 was said.
        self._bodies = {pack(body): place for place, body in enumerate(spaces.says, 1)}

    def observation(self, senses: Any, heard: Sequence[Message]) -> Vector:
        """Of a robot whose turn it is."""
        vector, scale = np.zeros(len(self.names), np.float32), self.actions.say_scale
        vector[DUE] = 1
        if senses is not None:
            vector[SENSED] = 1
            self._sense(vector, senses if type(senses) is tuple else (senses,))
        for sender, body in {message.sender: message.body for message in heard}.items():
            if sender >= self._robots:
                raise BadInput(f"robot {sender} was heard, but the environment had room for {self._robots}.")
            place = self._first_message + sender * self._slot
            vector[place] = 1
            if scale:
                numbers = BodyShaper(self._slot - 1).as_floats([body])
                vector[place + 1 : place + self._slot] = np.nan_to_num(scale.inward(numbers))
            else:
                vector[place + self._bodies.get(pack(body), 0)] = 1
        return vector

    def _sense(self, vector: Vector, senses: tuple[Any, ...]) -> None:
        try:
            for (place, values), value in zip(self._senses, senses, strict=True):
                if isinstance(values, range):
                    if value in values:
                        vector[place + values.index(value)] = 1
                elif value == value:  # not NaN
                    least, most = map(float, values)
                    vector[place] = 2 * (min(max(value, least), most) - least) / (most - least) - 1
        except TypeError, ValueError:
            raise BadInput(
                f"a robot sensed {senses!r:.80}, but the world's spaces declare {len(self._senses)} numbers."
            ) from None


def heard_names(slot: str, actions: Actions) -> list[str]:
    return [slot, *(f"{slot}[{each}]" if actions.say_scale else f"{slot}={each}" for each in actions.says)]
