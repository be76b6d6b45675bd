"""The base of a user's own step that frames pass between leaving the air and arriving."""

from itertools import chain
from typing import Any

import numpy as np

from hubbub.noise.chance import FEW_DRAWS, Chance
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.space import Space


class Stage:
    """Subclass this and write `apply`. The attributes are set before its first call."""

    # Keys its draws, so another word gives other results. A stage without one is keyed by its name.
    purpose = ""
    settings: Any  # the RadioSettings, which themselves name stages
    brief: dict[str, Any]  # the `radio.brief` settings
    figures: dict[str, Any]  # for the world, which finds them in `swarm.figures`
    chance: Chance
    space: Space

    def apply(self, frames: list[Frame]) -> None:
        """Spoil receptions, as in `frame.fates[listener] = "lost"`, or add to a frame's `lag_ns`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method apply(self, frames)")

    def draws(self, frames: list[Frame], below: float = 1.0) -> list[tuple[Frame, int, float]]:
        """Each (frame, listener, this stage's uniform draw for the pair) whose draw is under `below`."""
        receptions = 0
        for frame in frames:
            receptions += len(frame.listeners)
        if receptions < FEW_DRAWS:
            draw, few = self.chance.draw, []
            for frame in frames:
                for listener in frame.listeners:
                    if (drawn := draw(frame.sender, listener, frame.number)) < below:
                        few.append((frame, listener, drawn))
            return few
        audiences = [frame.listeners for frame in frames]
        owners = np.arange(len(frames)).repeat(np.fromiter(map(len, audiences), np.intp, len(frames)))
        listeners = np.fromiter(chain.from_iterable(audiences), np.uint64, receptions)
        senders = np.array([frame.sender for frame in frames], np.uint64)
        numbers = np.array([frame.number for frame in frames], np.uint64)
        all_drawn = self.chance.draw_arrays(senders[owners], listeners, numbers[owners])
        (hits,) = (all_drawn < below).nonzero()
        hit_frames = [frames[owner] for owner in owners[hits].tolist()]
        return list(zip(hit_frames, listeners[hits].tolist(), all_drawn[hits].tolist()))
