"""How many robots a scenario has, if its settings can place them."""

from collections.abc import Sized

from hubbub.base.bad_input import BadInput
from hubbub.broker.settings import MAX_ROBOTS


def count_robots(robots: int | None, positions: Sized | None, default: int) -> int:
    if positions is None:
        return robots or default
    if not 0 < len(positions) <= MAX_ROBOTS:
        raise BadInput(f"positions must place 1 to {MAX_ROBOTS:,} robots.")
    if robots not in (None, len(positions)):
        raise BadInput(f"robots is {robots}, but positions places {len(positions)}.")
    return len(positions)
