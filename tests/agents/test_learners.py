from collections import Counter
from functools import partial
from math import inf
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from hubbub.agents.learners import IntervalEstimation, Learner, QLearning, WinStay, upper_bound
from hubbub.broker.code.plugins import load_class

LEARNERS = {
    "interval": IntervalEstimation,
    "window": partial(IntervalEstimation, window=10),
    "discount": partial(IntervalEstimation, discount=0.9),
    "win-stay": WinStay,
    "q": QLearning,
    "example": load_class(str(Path(__file__).parents[2] / "examples/thompson.py"), Learner),
}
every_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)


def train(learner, cue, right, tries):
    for _ in range(tries):
        output = learner.choose(cue)
        learner.learn(cue, output, float(output == right))


@every_learner
def test_a_learner_finds_each_cues_paying_output(make):
    learner = make(5, Random(0))
    for cue, right in ("foo", 3), ("bar", 0), ("baz", 3):
        assert learner.best(cue) is None
        assert learner.value(cue) == 0
        train(learner, cue, right, 400)
    assert [learner.best(cue) for cue in ("foo", "bar", "baz")] == [3, 0, 3]
    assert learner.value("foo") > 0.9


@every_learner
def test_a_taught_output_is_the_best_and_is_chosen(make):
    learner = make(4, Random(0))
    learner.teach(0, 2)
    assert learner.best(0) == 2
    assert sum(learner.choose(0) == 2 for _ in range(100)) > 90


@every_learner
def test_asking_for_the_best_draws_nothing(make):
    learner = make(4, rng := Random(0))
    train(learner, 0, 1, 20)
    state = rng.getstate()
    learner.best(0), learner.best(1), learner.value(0)
    assert rng.getstate() == state


@every_learner
def test_a_first_guess_is_uniform(make):
    learner = make(4, Random(0))
    counts = Counter(learner.choose(0) for _ in range(2000))
    assert sorted(counts) == [0, 1, 2, 3]
    assert all(420 < count < 580 for count in counts.values())  # four standard deviations


@pytest.mark.parametrize(("paid", "tries"), [(0, 8), (3, 12), (2, 20), (4, 6), (5, 5)])
def test_the_bound_is_wilsons(paid, tries):
    wilson = binomtest(paid, tries).proportion_ci(method="wilson")
    assert upper_bound(paid, tries, 1.96) == pytest.approx(wilson.high, abs=1e-4)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), max_size=40), st.sampled_from([None, 1, 3]))
def test_interval_estimation_gives_the_output_with_the_highest_bound_or_on_a_tie_any(history, window):
    learner = IntervalEstimation(4, Random(0), window=window)
    for output, paid in history:
        learner.learn(0, output, float(paid))
    records = [[paid for each, paid in history if each == output][-(window or 99) :] for output in range(4)]
    bounds = [upper_bound(sum(record), len(record), 1.96) if record else inf for record in records]
    highest = {output for output in range(4) if bounds[output] == max(bounds)}
    assert {learner.choose(0) for _ in range(80)} == (highest if len(highest) == 1 else {0, 1, 2, 3})


def test_a_discount_weighs_each_try_less_than_the_next():
    learner = IntervalEstimation(2, Random(0), discount=0.5)
    for reward in 1, 0, 0:
        learner.learn(0, 1, reward)
    assert learner.value(0) == pytest.approx(0.25 / (0.25 + 0.5 + 1))


def test_win_stay_drops_an_output_only_at_the_fourth_failure_running():
    learner = WinStay(3, Random(0))
    for reward in 1, 0, 0, 0, 1, 0, 0, 0:
        learner.learn(0, 2, reward)
        assert learner.best(0) == 2
    learner.learn(0, 2, 0)
    assert learner.best(0) is None


def test_win_stay_guesses_among_the_outputs_that_no_cue_keeps():
    learner = WinStay(3, Random(0), explore=0)
    learner.learn("foo", 1, 1)
    assert {learner.choose("bar") for _ in range(50)} == {0, 2}


def test_q_learning_closes_a_tenth_of_the_gap_with_each_reward():
    learner = QLearning(2, Random(0))
    for _ in range(3):
        learner.learn(0, 1, 1)
    assert learner.value(0) == pytest.approx(1 - 0.9**3)
