"""What the radio's tables and loops must do for the rest to be right."""

import heapq
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.base.time import NEVER_NS
from hubbub.noise.radio.heap import NEXT_NS, new_heap, pop, push
from hubbub.noise.radio.quantising import quantised, quantised_rows
from hubbub.noise.radio.store import Store

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@quick
@given(st.lists(st.none() | st.tuples(st.integers(0, 5), st.integers(0, 2**62)), max_size=40))
def test_the_heap_gives_entries_by_time_and_then_key(moves):
    ours, theirs = new_heap(Store(1), len(moves) + 1).numbers, []
    for move in moves + [None] * len(moves):
        if move:
            push(ours, *move, sum(move))
            heapq.heappush(theirs, (*move, sum(move)))
        elif theirs:
            assert pop(ours) == heapq.heappop(theirs)
        assert ours[NEXT_NS] == (theirs[0][0] if theirs else NEVER_NS)


@pytest.mark.parametrize("robots", [1, 100], ids=["plain", "compiled"])
@quick
@given(
    st.lists(st.floats(allow_nan=False), min_size=2, max_size=2)
    | st.lists(st.integers(-(2**63), 2**63 - 1), min_size=2, max_size=2),
    st.sampled_from([2, 5, 8, 16, 32, 64]),
)
def test_a_row_is_quantised_as_its_plain_numbers_are(robots, row, bits):
    rows, size = quantised_rows(Store(robots), np.array([row]), bits)
    assert (tuple(rows[0].tolist()), size) == quantised(tuple(row), bits)


def test_sixteen_bits_round_as_float16_does():
    values = np.random.default_rng(1).normal(size=200) * 10.0 ** np.linspace(-9, 4, 200)
    assert quantised_rows(Store(100), values, 16)[0].tolist() == values.astype(np.float16).tolist()
    assert quantised(-math.inf, 16) == (-math.inf, 16)
