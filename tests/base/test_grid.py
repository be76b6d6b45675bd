import numpy as np
import pytest

from hubbub.base import grid


@pytest.mark.parametrize("seed", range(20))
def test_the_three_spans_hold_each_neighbour_once(seed):
    rng = np.random.default_rng(seed)
    places = rng.integers(-8, 8, (rng.integers(1, 60), 2)) * rng.choice([0, 0.1, 0.5]) + rng.choice([0, 1e9])
    places[0] += rng.choice([0, 1e100])
    starts, members = (np.zeros(size, int) for size in grid.sizes(len(places)))
    grid.fill(places, 0.5, starts, members)
    for place in places:
        cell = grid.cell_at(*place, 0.5, starts)
        found = [member for row in (-1, 0, 1) for member in members[slice(*grid.span(cell, row, starts))]]
        assert len(found) == len(set(found))
        assert set(found) >= set(np.flatnonzero(np.hypot(*(places - place).T) <= 0.5))
