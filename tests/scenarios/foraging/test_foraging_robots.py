"""Foragers' minds, with no world."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.agents import Message, Turn
from hubbub.agents.foraging.learner import LearningForager
from hubbub.agents.foraging.rewards import REWARD_RULES
from hubbub.agents.foraging.tables import read_tables
from hubbub.agents.foraging.terms import Behaviour, Cue, Report, Senses, Situation
from hubbub.scenarios.foraging.judge import verdict
from hubbub.scenarios.foraging.settings import ForagingSettings
from hubbub.scenarios.foraging.world import Foraging

PROCEED, STOP, SEND, FOLLOW = map(int, Behaviour)
EMPTY, CARRYING, FINDS, HEARS = map(int, Situation)
YES, NO, UNTRIED = [[9, 0.0], [9, 1.0]], [[9, 1.0], [9, 0.0]], [[0, 0.0], [0, 0.0]]
ALWAYS_FOLLOWS = {"follow": 1, "explore": 0, "first_tries": 0}


def learner(values=None, id=0, **settings):
    robot = LearningForager.__new__(LearningForager)
    robot.id, robot.rng, robot.brief = id, Random(0), Foraging(ForagingSettings(**settings)).brief(id)
    robot.__init__()
    if values:
        robot.on_load(values)
    return robot


def turn(time_s, cue=Cue.LISTEN, heard=(), reward=0.0, sender=1, **senses):
    reading = Senses(int(cue), 0, 0, 0, 0, 0, 10, 10, -1, -1)._replace(**senses)
    return Turn(time_s, tuple(reading), tuple(Message(sender, body) for body in heard), reward)


def meet(robot, time_s, have_puck=0, hail=(0, 17, 10, True)):
    """Its act once the other's hail has come, which is dated so many tenths of a second after its own."""
    hailed = robot.on_turn(turn(time_s, Cue.MET, near_another=1, have_puck=have_puck))
    assert hailed.do is None and hailed.say[-1] == (10 * time_s, 10, 10, bool(have_puck))
    heard = [(10 * time_s + hail[0], *hail[1:])] if hail else []
    return robot.on_turn(turn(time_s + 0.5, heard=heard, near_another=1, have_puck=have_puck))


def returns(reward, *reports):
    return REWARD_RULES[reward]().returns(0, {robot: Report(50, *each) for robot, each in enumerate(reports)})


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        ("individual", {0: -1}),
        ("shared-only", {0: -2}),
        ("vicarious-only", {0: -1, 1: -3}),
        ("shared", {0: -2, 1: -2}),
    ],
)
def test_each_kind_of_reward_counts_what_it_should_of_a_meeting(reward, expected):
    assert returns(reward, (EMPTY, STOP, -1.0), (CARRYING, PROCEED, -3.0)) == expected


def test_a_sender_is_paid_for_the_pickups_of_those_who_followed_its_tip_and_no_others():
    worths = returns("shared", (FINDS, SEND, -0.3), *[(HEARS, FOLLOW, 3.0)] * 2, (HEARS, PROCEED, 3.0))
    assert worths == {0: pytest.approx(5.7), 1: 3, 2: 3, 3: 3}


@pytest.mark.parametrize(
    ("hail", "is_meeting"),
    [
        ((0, 17, 10, True), True),
        ((5, 17, 10, True), True),
        (None, False),
        ((-10, 17, 10, True), False),
        ((0, 25, 10, True), False),
    ],
)
def test_only_a_hail_of_about_the_same_time_and_place_makes_a_meeting(hail, is_meeting):
    assert (meet(learner(), 5, hail=hail).do is not None) == is_meeting


@pytest.mark.parametrize(
    ("id", "mine", "yours", "does"),
    [
        (2, 0, True, STOP),
        (0, 1, False, PROCEED),
        (0, 0, False, STOP),
        (2, 0, False, PROCEED),
        (0, 1, True, STOP),
    ],
)
def test_of_two_who_are_alike_the_higher_id_takes_the_carriers_part(id, mine, yours, does):
    robot = learner([YES, NO, NO, NO], id)
    robot.on_freeze()
    assert meet(robot, 5, mine, (0, 17, 10, yours)).do == does


def test_a_learner_reports_its_own_payoff_and_learns_the_mean_once_however_often_it_is_heard():
    robot = learner()
    did = meet(robot, 5, have_puck=1, hail=(3, 17, 10, False)).do
    act = robot.on_turn(turn(12, Cue.PARTED, reward=-0.6, heard=[(53, EMPTY, STOP, -1.0)] * 2))
    assert act.say == [(53, CARRYING, did, -0.6)]
    robot.on_turn(turn(30))
    assert robot.on_tables()[CARRYING][did] == robot.on_tables()[EMPTY][1] == [1, pytest.approx(-0.8)]


@pytest.mark.parametrize(
    ("pickup_s", "x_dm", "report"), [(49, 35, (90, 3)), (51, 35, (90, 0)), (49, 10, (489, 3))]
)
def test_following_is_paid_by_a_pickup_within_forty_seconds_and_its_sender_only_by_one_there(
    pickup_s, x_dm, report
):
    robot = learner(**ALWAYS_FOLLOWS)
    assert robot.on_turn(turn(10, heard=[(90, 33, 44)])).do == (FOLLOW, 33, 44)
    said = robot.on_turn(turn(pickup_s, Cue.PICKED_UP, reward=3.0, x_dm=x_dm, y_dm=44)).say
    assert said == [(report[0], HEARS, FOLLOW, report[1])]


@pytest.mark.parametrize(
    ("tips", "settings", "counts"),
    [
        ([(590, 33, 44)], {}, True),
        ([(190, 33, 44)], {}, False),
        ([(590, 53, 44)], {}, False),
        ([(590, 53, 44)], {"far_tips": True}, True),
        ([(300, 30, 41), (590, 33, 44)], {}, False),
        ([(300, 30, 41), (590, 33, 44)], {"crowd": 3}, True),
        ([(300, 10, 41), (590, 33, 44)], {}, True),
    ],
)
def test_a_tip_counts_if_it_is_fresh_of_this_zone_and_of_no_crowded_patch(tips, settings, counts):
    robot = learner(robots=16, **ALWAYS_FOLLOWS, **settings)
    heard = tuple(Message(sender, tip) for sender, tip in enumerate(tips, 1))
    assert (robot.on_turn(Turn(60, turn(60).senses, heard)).do is not None) == counts


def test_with_three_broadcasts_a_tip_is_said_in_three_turns():
    robot = learner([YES] * 4, broadcasts=3)
    robot.on_freeze()
    acts = [robot.on_turn(turn(2, Cue.PICKED_UP, near_pucks=1, have_puck=1, pucks_x_dm=12, pucks_y_dm=11))]
    acts += [robot.on_turn(turn(time_s, have_puck=1)) for time_s in (4, 6, 8)]
    assert [act.say for act in acts] == [[(20, 12, 11)]] * 3 + [[]]


def test_the_full_table_has_a_choice_of_four_whenever_a_predicate_changes():
    robot = learner(table="full")
    acts = [robot.on_turn(turn(2 * count, at_home=count % 2, have_puck=1)) for count in range(60)]
    assert {act.do for act in acts} == {PROCEED, STOP, SEND, None}  # None: it follows, but has no tip
    tried = [state for state, row in enumerate(robot.on_tables()) if any(tries for tries, _ in row)]
    assert tried == [0b010000, 0b010001] and robot.on_turn(turn(120, at_home=1, have_puck=1)).do is None


def test_choices_are_sixty_percent_best_ten_random_and_thirty_as_last_heard():
    robot = learner(values=[[(10**6, 1.0), (10**6, 0.0)]] * 4)
    robot.on_turn(turn(1, heard=[(5, EMPTY, STOP, 0.0)]))
    done = Counter(meet(robot, 3 * count).do for count in range(1, 4001))
    assert done[STOP] / 4000 == pytest.approx(0.3 + 0.1 / 2, abs=0.03)


def test_a_frozen_robot_neither_explores_nor_learns_nor_reports():
    robot = learner(values=[YES] * 4)
    robot.on_freeze()
    for second in range(100):
        assert meet(robot, second).do == STOP
        assert not robot.on_turn(turn(second, Cue.PARTED, [(second, EMPTY, STOP, -5.0)], reward=-5.0)).say
    assert robot.on_tables() == [YES] * 4


scalars = st.one_of(st.none(), st.integers(-2, 4), st.integers(-(2**63), 2**64 - 1), st.floats(), st.text())
junk = st.one_of(scalars, st.lists(scalars, max_size=5).map(tuple), st.dictionaries(st.text(), scalars))
near_misses = st.tuples(st.integers(), st.integers(-1, 4), st.integers(-1, 4), st.floats())
near_misses |= st.builds(lambda report, state: (*report, state), near_misses, st.integers(-1, 64))
near_misses |= st.tuples(st.integers(0, 20), scalars, scalars, st.booleans())


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(junk | near_misses, max_size=8), st.sampled_from(["situations", "full"]))
def test_no_body_stops_a_learner_or_puts_an_impossible_value_in_its_table(bodies, table):
    robot = learner(table=table)
    for cue in Cue:
        robot.on_turn(turn(1, cue, bodies, near_another=1))
    robot.on_turn(turn(1000))
    assert all(abs(mean) <= 12 for row in robot.on_tables() for _, mean in row)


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
    judged = verdict({robot: read_tables(each, "situations") for robot, each in enumerate(tables)})
    assert (judged["learned"], judged["yielding"], judged["sharing"]) == (learned, yielding, sharing)


@pytest.mark.parametrize(
    ("carrying", "learned"), [(PROCEED, True), (FOLLOW, True), (SEND, False), (STOP, False)]
)
def test_in_the_full_table_a_situations_most_tried_state_is_judged(carrying, learned):
    values = [[[0, 0.0]] * 4 for _ in range(64)]
    rows = [
        (0b000100, STOP, 5),
        (0b001100, SEND, 4),
        (0b010100, carrying, 5),
        (0b010010, SEND, 5),
        (0b100000, FOLLOW, 5),
    ]
    for state, behaviour, tries in rows:
        values[state][behaviour] = [tries, 1.0]
    assert verdict({0: read_tables(values, "full")})["learned"] == learned
