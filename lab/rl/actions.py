"""Turns an agent's action into what its robot does and says."""

from collections.abc import Mapping, Sequence
from operator import index
from typing import Any

import numpy as np

from hubbub.agents import Acts
from hubbub.base.bad_input import BadInput
from hubbub.broker.arrays.rows import Array
from hubbub.rl.spaces import Outputs, Span


class Scale:
    """Between some spans and -1 to 1. Either way, what lies beyond is clipped."""

    def __init__(self, spans: Sequence[Span]) -> None:
        least, most = np.array(spans, float).reshape(-1, 2).T
        self.middle, self.half = (least + most) / 2, (most - least) / 2

    def outward(self, units: Array) -> Array:
        values: Array = self.middle + self.half * units.clip(-1, 1)
        return values

    def inward(self, values: Array) -> Array:
        units: Array = ((values - self.middle) / self.half).clip(-1, 1)
        return units


class Actions:
    """An action is two whole numbers. With anything continuous it is a vector, with a score a choice."""

    def __init__(self, does: Outputs, says: Outputs) -> None:
        self.does: Any = does
        self.says: Any = says if len(says) else []
        self.do_scale = Scale(list(does.values())) if isinstance(does, Mapping) else None
        self.say_scale = Scale(list(says.values())) if isinstance(says, Mapping) and says else None
        self.is_continuous = bool(self.do_scale or self.say_scale)
        self.names = ["do", "say"]
        if self.is_continuous:
            self.names = [f"{each}" if self.do_scale else f"do={each}" for each in does]
            if len(says):
                self.names.append("speaks" if self.say_scale else "silent")
            self.names += [f"say[{each}]" if self.say_scale else f"say={each}" for each in says]

    def checked(self, whose: str, actions: Any, shape: tuple[int, ...] = ()) -> Array:
        """`shape` is that of the axes in front."""
        try:
            array = np.asarray(actions)
            if array.shape == (*shape, len(self.names)) and self._fit(array):
                return array
        except TypeError, ValueError, RuntimeError:  # the last is torch's, for a gradient
            pass
        raise self._refusal(whose, actions, shape)

    def _fit(self, array: Array) -> bool:
        if self.is_continuous:
            return array.dtype.kind in "biuf" and bool(np.isfinite(array).all())
        most = len(self.does) - 1, len(self.says)
        return array.dtype.kind in "iu" and bool(((array >= 0) & (array <= most)).all())

    def _refusal(self, whose: str, actions: Any, shape: tuple[int, ...] = ()) -> BadInput:
        wanted = (
            f"{len(self.names)} finite numbers, as action_names lists them"
            if self.is_continuous
            else f"two whole numbers: what to do, from 0 to {len(self.does) - 1}, "
            f"and what to say, from 0 (nothing) to {len(self.says)}"
        )
        if not shape:
            return BadInput(f"the action of {whose} is {actions!r:.60}, but must be {wanted}.")
        given = f"have the shape {actions.shape}" if hasattr(actions, "shape") else f"are {actions!r:.60}"
        return BadInput(f"the actions {given}, but must be {(*shape, len(self.names))}, each being {wanted}.")

    def plain(self, agent: str, action: Any) -> tuple[Any, tuple[Any, ...]]:
        """One robot's `do` and `say`."""
        if not self.is_continuous:
            try:
                do, say = action.tolist() if hasattr(action, "tolist") else action
                if do >= 0 and index(say) >= 0:
                    return self.does[do], (self.says[say - 1],) if say else ()
            except TypeError, ValueError, IndexError:
                pass
            raise self._refusal(agent, action)
        (do,), (speaks,), (say,) = self._parts(self.checked(agent, action)[None])
        if not self.do_scale:
            do = self.does[do]
        elif len(do) == 1:
            do = do.item()
        else:
            do = tuple(do.tolist())
        if not speaks:
            return do, ()
        return do, (say if self.say_scale else self.says[say],)

    def rows(self, actions: Array) -> Acts:
        """From checked actions."""
        do, speaks, say = self._parts(actions)
        if not self.do_scale:
            do = np.asarray(self.does)[do]
        if not len(self.says):
            return Acts(do)
        return Acts(do, say if self.say_scale else np.asarray(self.says)[say], speaks)

    def _parts(self, actions: Array) -> tuple[Array, Array, Array]:
        """What each row does, whether it speaks, and what it says: numbers, or the place of a choice."""
        if not self.is_continuous:
            return actions[:, 0], actions[:, 1] > 0, actions[:, 1].astype(int) - 1
        does, says = actions[:, : len(self.does)], actions[:, len(self.does) :]
        do = self.do_scale.outward(does) if self.do_scale else does.argmax(1)
        if self.say_scale:
            return do, says[:, 0] >= 0, self.say_scale.outward(says[:, 1:]).astype(np.float32)
        choice = says.argmax(1) if says.size else np.zeros(len(actions), int)
        return do, choice > 0, choice - 1
