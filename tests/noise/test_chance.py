import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hubbub.noise.chance import Chance

keys = st.integers(0, 2**64 - 1)


@settings(derandomize=True, max_examples=50)
@given(keys, keys, keys)
def test_a_draw_is_the_same_alone_and_in_an_array(a, b, c):
    chance = Chance(1, "loss")
    assert chance.draw_arrays(*(np.array([key], np.uint64) for key in (a, b, c))) == [chance.draw(a, b, c)]


def test_draws_follow_splitmix64s_published_first_output():
    chance = Chance()
    chance.key = 0
    assert int(chance.draw(1) * 2**31) == 0xE220A8397B1DCDAF >> 33


def test_draws_are_uniform_and_unrelated_along_every_key():
    grid = np.indices((40, 40, 40), np.uint64)
    drawn = Chance(1, "loss").draw_arrays(*grid)
    assert stats.kstest(drawn.ravel(), "uniform").pvalue > 0.001
    others = [np.roll(drawn, 1, axis) for axis in range(3)]
    others += [Chance(2, "loss").draw_arrays(*grid), Chance(1, "jitter").draw_arrays(*grid)]
    for other in others:
        assert abs(np.corrcoef(drawn.ravel(), other.ravel())[0, 1]) < 4 / np.sqrt(drawn.size)
