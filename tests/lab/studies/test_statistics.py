import numpy as np
import pytest
from pytest import approx

from hubbub.studies.results.formatting import figure
from hubbub.studies.results.statistics import limits_of, mean, median, rate, rate_difference, survival


def test_a_mean_has_students_interval():
    margin = 2.776445 * (2.5 / 5) ** 0.5  # t at 4 degrees of freedom
    assert mean(np.arange(1.0, 6)) == approx((3, 3 - margin, 3 + margin, 5))


def test_one_run_gives_no_interval_and_none_gives_no_figure():
    assert mean(np.array([2.0])) == (2, None, None, 1)
    nothing = np.array([])
    assert mean(nothing) == rate(nothing) == rate_difference(nothing) == (None, None, None, 0)
    assert median(survival(nothing, nothing > 0)) == (None, None, None, 0)


@pytest.mark.parametrize(
    ("ones", "n", "low", "high"), [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611)]
)
def test_rates_have_the_wilson_intervals_of_newcombe_1998(ones, n, low, high):
    assert rate(np.arange(n) < ones) == approx((ones / n, low, high, n), abs=1e-4)


def test_a_rate_has_decimals_only_where_it_would_round_to_none_or_all():
    shares = [0, 0.004, 0.009, 0.991, 0.996, 1]
    assert [figure(share, is_rate=True) for share in shares] == ["0%", "0.40%", "1%", "99%", "99.60%", "100%"]


def test_rates_that_agree_in_every_pair_may_still_differ():
    margin = 1.959964 * (2 / 10 / 10) ** 0.5
    assert rate_difference(np.zeros(8)) == approx((0, -margin, margin, 8))


def test_a_difference_of_rates_is_covered_about_95_times_in_100():
    draws = np.random.default_rng(0).choice([-1, 0, 1], (1000, 40), p=[0.1, 0.6, 0.3])
    covered = [low <= 0.2 <= high for _, low, high, _ in map(rate_difference, draws)]
    assert 0.93 <= np.mean(covered) <= 0.98


def test_the_6mp_trial_has_its_textbook_curve_and_median():
    # Freireich and others (1963): weeks of remission.
    ended, cut_off = [6, 6, 6, 7, 10, 13, 16, 22, 23], [6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35]
    curve = survival(np.array(ended + cut_off, float), np.arange(21) >= len(ended))
    shares = dict(zip(curve.times, curve.share))
    assert [shares[6], shares[7], shares[23]] == approx([18 / 21, 18 / 21 * 16 / 17, 0.448], abs=1e-3)
    assert median(curve) == (23, 13, None, 21)


def test_a_median_is_unknown_when_most_runs_were_cut_off():
    times = np.array([1.0, 2, *[9] * 38])
    assert median(survival(times, times == 9)) == (None, None, None, 40)


def test_with_nothing_cut_off_the_median_is_the_middle_run():
    value, low, high, _ = median(survival(np.arange(1.0, 102), np.zeros(101, bool)))
    assert value == 51
    assert (low, high) == approx((41, 61), abs=1)  # ranks 51 ± 1.96 √101 / 2


@pytest.mark.parametrize("runs", [1, 2, 3, 4, 10, 30, 100])
def test_with_nothing_cut_off_the_median_is_the_usual_one(runs):
    for seed in range(20):
        times = np.random.default_rng(seed).integers(1, 12, runs).astype(float)
        assert median(survival(times, times < 0)).value == np.median(times)


def test_equal_times_bound_their_median_once_there_are_six():
    assert median(survival(np.full(100, 7.0), np.zeros(100, bool))) == (7, 7, 7, 100)
    highs = [median(survival(np.full(runs, 7.0), np.zeros(runs, bool))).high for runs in (5, 6)]
    assert highs == [None, 7]  # all of five lie below the median one time in 32, which is over 2.5%


@pytest.mark.parametrize(
    ("values", "limits"),
    [
        ([1, 1, 0.9], (0, 1)),
        ([0, 0, 0, 3], (0, np.inf)),
        ([-0.2, 0.9], (-1, 1)),
        ([-5, -30], (-np.inf, 0)),
        ([-5, 30], (-np.inf, np.inf)),
        ([2] * 9 + [1.5], (0, 2)),
    ],
)
def test_an_interval_ends_at_what_a_share_a_count_or_a_ceiling_allows(values, limits):
    values = np.array(values, float)
    free = mean(values)
    assert limits_of([values]) == limits
    assert mean(values, limits)[1:3] == (max(free.low, limits[0]), min(free.high, limits[1]))


def test_a_quantity_with_a_unit_is_no_share_however_small():
    assert limits_of([np.array([0.7, 0.76])], "miss_m") == (0, np.inf)
