"""Foragers' minds, with no world."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.agents import Message, Turn
from hubbub.agents.foraging.learner import LearningForager
from hubbub.agents.foraging.ledger import Ledger
from hubbub.agents.foraging.terms import Behaviour, Cue, Report, Senses, Situation
from hubbub.scenarios.foraging.judge import verdict
from hubbub.scenarios.foraging.settings import ForagingSettings
from hubbub.scenarios.foraging.world import Foraging

PROCEED, STOP, SEND, FOLLOW = map(int, Behaviour)
EMPTY, CARRYING, FINDS, HEARS = map(int, Situation)
YES, NO, UNTRIED = [[9, 0.0], [9, 1.0]], [[9, 1.0], [9, 0.0]], [[0, 0.0], [0, 0.0]]


def learner(values=None, **brief):
    robot = LearningForager.__new__(LearningForager)
    robot.id, robot.rng, robot.brief = 0, Random(0), Foraging(ForagingSettings()).brief(0) | brief
    robot.__init__()
    if values:
        robot.on_load(values)
    return robot


def turn(time_s, cue=Cue.LISTEN, heard=(), reward=0.0, **senses):
    reading = Senses(int(cue), 0, 0, 0, 0, 0, 10, 10, -1, -1)._replace(**senses)
    return Turn(time_s, tuple(reading), tuple(Message(1, body) for body in heard), reward)


def ledger_after(reports, shared=True, vicarious=True):
    ledger = Ledger(0, shared, vicarious)
    for robot, *report in reports:
        ledger.enter(robot, Report(*report))
    return ledger


@pytest.mark.parametrize(
    ("shared", "vicarious", "mine", "yours"),
    [(False, False, -1, None), (True, False, -2, None), (False, True, -1, -3), (True, True, -2, -2)],
)
@pytest.mark.parametrize("order", [1, -1])
def test_each_kind_of_reward_counts_what_it_should_of_a_meeting(shared, vicarious, mine, yours, order):
    reports = [(0, 50, EMPTY, STOP, -1.0), (1, 50, CARRYING, PROCEED, -3.0)]
    ledger = ledger_after(reports[::order], shared, vicarious)
    assert ledger.row(EMPTY) == [(0, 0), (1, mine)]
    assert ledger.row(CARRYING) == [(1, yours) if yours else (0, 0), (0, 0)]


def test_a_sender_is_paid_for_the_pickups_of_those_who_followed_its_tip_and_no_others():
    followers = [(1, 50, HEARS, FOLLOW, 3.0), (2, 50, HEARS, FOLLOW, 3.0)]
    others = [(3, 50, HEARS, PROCEED, 3.0), (1, 70, HEARS, FOLLOW, 3.0), (3, 50, EMPTY, STOP, -1.0)]
    ledger = ledger_after([(0, 50, FINDS, SEND, -0.3), *followers, *others])
    assert ledger.row(FINDS)[1] == (1, pytest.approx(5.7))
    assert ledger.row(HEARS) == [(1, 3), (3, 3)]


def test_a_report_heard_twice_counts_once():
    assert ledger_after([(1, 50, EMPTY, STOP, -1.0)] * 2).row(EMPTY)[1] == (1, -1)


def test_a_learner_reports_its_choice_with_its_own_payoff_when_the_meeting_ends():
    robot = learner()
    did = robot.on_turn(turn(5, Cue.MET, have_puck=1)).do
    act = robot.on_turn(turn(12, Cue.PARTED, reward=-0.6, heard=[(50, EMPTY, STOP, -1.0)]))
    assert act.say == [(50, CARRYING, did, -0.6)]
    assert robot.on_tables()[CARRYING][did] == [1, pytest.approx(-0.8)]


@pytest.mark.parametrize(("pickup_s", "payoff"), [(49, 3), (51, 0)])
def test_following_is_paid_by_a_pickup_within_forty_seconds(pickup_s, payoff):
    robot = learner(follow=1, explore=0, first_tries=0)
    assert robot.on_turn(turn(10, heard=[(90, 33, 44)])).do == (FOLLOW, 33, 44)
    assert robot.on_turn(turn(pickup_s, Cue.PICKED_UP, reward=3.0)).say == [(90, HEARS, FOLLOW, payoff)]


def test_choices_are_sixty_percent_best_ten_random_and_thirty_as_last_heard():
    robot = learner(values=[[(10**6, 1.0), (10**6, 0.0)]] * 4)
    robot.on_turn(turn(1, heard=[(5, EMPTY, STOP, 0.0)]))
    done = Counter(robot.on_turn(turn(2, Cue.MET)).do for _ in range(4000))
    assert done[STOP] / 4000 == pytest.approx(0.3 + 0.1 / 2, abs=0.03)


def test_a_frozen_robot_neither_explores_nor_learns_nor_reports():
    robot = learner(values=[YES] * 4)
    robot.on_freeze()
    for second in range(100):
        assert robot.on_turn(turn(second, Cue.MET, heard=[(second, EMPTY, STOP, -5.0)])).do == STOP
        assert not robot.on_turn(turn(second, Cue.PARTED, reward=-5.0)).say
    assert robot.on_tables() == [YES] * 4


scalars = st.one_of(st.none(), st.integers(-2, 4), st.integers(-(2**63), 2**64 - 1), st.floats(), st.text())
junk = st.one_of(scalars, st.lists(scalars, max_size=5).map(tuple), st.dictionaries(st.text(), scalars))
near_misses = st.tuples(st.integers(), st.integers(-1, 4), st.integers(-1, 4), st.floats())


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(junk | near_misses, max_size=8))
def test_no_body_stops_a_learner_or_puts_an_impossible_value_in_its_table(bodies):
    robot = learner()
    for cue in Cue:
        robot.on_turn(turn(1, cue, bodies))
    assert all(abs(mean) <= 10 for row in robot.on_tables() for _, mean in row)


@pytest.mark.parametrize(
    ("tables", "learned", "yielding", "sharing"),
    [
        ([[YES, NO, YES, YES]] * 2, True, True, True),
        ([[NO, YES, YES, YES]] * 2, True, True, True),
        ([[YES, NO, YES, YES], [NO, YES, YES, YES]], False, False, True),
        ([[YES, YES, YES, YES]] * 2, False, False, True),
        ([[YES, NO, YES, YES], [YES, NO, NO, YES]], False, True, False),
        ([[YES, NO, YES, UNTRIED]] * 2, False, True, False),
        ([[[(9, -1.0), (0, 0.0)], NO, YES, YES]] * 2, False, False, True),
    ],
)
def test_learned_means_that_all_share_and_keep_one_convention(tables, learned, yielding, sharing):
    judged = verdict(dict(enumerate(tables)))
    assert (judged["learned"], judged["yielding"], judged["sharing"]) == (learned, yielding, sharing)
