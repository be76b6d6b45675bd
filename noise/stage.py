"""The base of every step that a frame passes between leaving the air and arriving."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from hubbub.noise.chance import Chance
from hubbub.noise.frame import Frame

if TYPE_CHECKING:
    from hubbub.noise.radio_settings import RadioSettings
    from hubbub.noise.space import Space

# Below this many frames, plain Python draws faster than numpy can start.
_FEW_FRAMES = 8


class Stage:
    """Subclass this and write `apply`. Its three attributes are set before `apply` is first called."""

    settings: "RadioSettings"
    chance: Chance
    space: "Space"

    def apply(self, frames: list[Frame]) -> None:
        """Spoil receptions, as in `frame.fates[listener] = "lost"`, or add to a frame's `lag_ns`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method apply(self, frames)")

    def draws(self, frames: list[Frame], below: float = 1.0) -> Iterable[tuple[Frame, int, float]]:
        """Each (frame, listener, this stage's uniform draw for the pair) whose draw is under `below`."""
        draw = self.chance.draw
        if len(frames) < _FEW_FRAMES:
            return [
                (frame, listener, drawn)
                for frame in frames
                for listener in frame.listeners
                if (drawn := draw(frame.sender, listener, frame.number)) < below
            ]
        audiences = [frame.listeners for frame in frames]
        owners = np.arange(len(frames)).repeat(list(map(len, audiences)))
        listeners = np.fromiter(chain.from_iterable(audiences), np.uint64, len(owners))
        senders = np.array([frame.sender for frame in frames], np.uint64)
        numbers = np.array([frame.number for frame in frames], np.uint64)
        all_drawn = draw(senders[owners], listeners, numbers[owners])
        (hits,) = (all_drawn < below).nonzero()
        return zip(
            map(frames.__getitem__, owners[hits].tolist()), listeners[hits].tolist(), all_drawn[hits].tolist()
        )
