from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.agents.asrl.attention import Selective
from hubbub.agents.asrl.credit import EligibilityTrace, pay_at_once
from hubbub.agents.asrl.language import NONE, phrase_of, phrases, words_of
from hubbub.agents.learners import IntervalEstimation, Learner


class Ledger(Learner):
    """Notes what each cue is paid, and values every cue at a quarter."""

    def __init__(self):
        self.paid = {}

    def learn(self, cue, output, reward):
        self.paid[cue] = reward

    def value(self, cue):
        return 0.25


def test_slots_make_as_many_phrases_as_the_thesis_counts():
    assert [phrases(slots) for slots in ([2, 2, 2], [3, 2, 2], [4, 4, 4], [7])] == [26, 35, 124, 7]


@settings(derandomize=True, max_examples=30)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=3).map(tuple))
def test_every_phrase_has_a_number_of_its_own_and_none_is_blank(slots):
    spelled = [words_of(phrase, slots) for phrase in range(phrases(slots))]
    assert [phrase_of(words, slots) for words in spelled] == list(range(phrases(slots)))
    assert (NONE,) * len(slots) not in spelled


def test_each_choice_gets_its_own_part_of_a_verdict_and_nothing_for_a_0():
    ledger = Ledger()
    pay_at_once([(ledger, part, 0, part) for part in range(3)], (1, -1, 0), True)
    assert ledger.paid == {0: 1, 1: 0}


@pytest.mark.parametrize(("decay", "second", "first"), [(0, 0.25, 0.25), (0.5, 0.625, 0.4375), (1, 1, 1)])
def test_steps_with_no_verdict_earn_the_lambda_return(decay, second, first):
    ledger, pay = Ledger(), EligibilityTrace(1, [1], decay)
    pay([(ledger, "signal", 0, 1), (ledger, "first", 0, 0)], 0, False)
    pay([(ledger, "second", 0, 0)], 0, False)
    pay([(ledger, "third", 0, 0)], 1, True)
    assert ledger.paid == {"third": 1, "second": second, "first": first, "signal": 1}


@pytest.mark.parametrize(("weights", "paid"), [([0, 1], {0: 0, 1: 1}), ([0.75, 0.25], {0: 0.75, 1: 0.25})])
def test_eligibility_weighs_the_verdicts_that_follow_a_turn(weights, paid):
    ledger, pay = Ledger(), EligibilityTrace(1, weights, 0)
    for turn, verdict in enumerate([1, -1, 1]):
        pay([(ledger, turn, 0, 0)], verdict, True)
    assert ledger.paid == paid


def test_a_selective_skill_heeds_only_the_sensor_that_decides_its_reward():
    rng = Random(0)
    skill = Selective(lambda: IntervalEstimation(2, rng), 0, (2, 2, 2))
    for _ in range(1000):
        context, choices = rng.randrange(8), []
        right = skill.choose(0, (context,), choices) == context // 2 % 2
        pay_at_once(choices, 1 if right else -1, True)
    assert skill.heeded == [1]
    assert [skill.best(0, (context,)) for context in range(8)] == [0, 0, 1, 1] * 2
