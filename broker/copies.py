"""A world's rules for many copies side by side, which `hubbub.vector_env` steps."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import ArrayLike


class Copies(Protocol):
    """Arrays have a row for each robot, copy after copy, or else one for each copy."""

    arena: Any  # a `hubbub.Arena`

    @property
    def most_ticks(self) -> int:
        """Of an episode."""

    def start(self, copies: Sequence[int], seeds: Sequence[int]) -> None:
        """Set each of these copies out as a run with its seed starts."""

    def senses(self) -> Mapping[str, ArrayLike]:
        """Beyond the arena's own."""

    def reward(self) -> ArrayLike:
        """It is called once after each tick, before `is_done` and `metrics`."""

    def is_done(self) -> ArrayLike: ...

    def metrics(self) -> Mapping[str, ArrayLike]: ...
