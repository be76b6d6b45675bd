"""Robots without tables are measured by what they say and do."""

import pytest
from pytest import approx

from hubbub import Act, Robot
from hubbub.agents.asrl.robots import Speaker

MEASURES = (
    "accuracy",
    "unseen_accuracy",
    "information_bits",
    "influence",
    "topographic_similarity",
    "homonyms",
)


class Fluent(Robot):
    def on_turn(self, turn):
        order, _, _, seen = turn.senses
        if order >= 0:
            return Act(order, [order])
        return Act(seen if self.brief.get("copies") else turn.heard[-1].body if turn.heard else None)


class Secretive(Speaker):
    on_tables = None


@pytest.mark.parametrize("noise", [{}, {"radio.loss": 0.4}, {"sense_noise.flipped": 0.2}])
def test_a_perfect_robot_gets_perfect_marks_whatever_the_noise(run, noise):
    result = run(robot=Fluent, concepts=4, **noise)
    assert [result.metrics[name] for name in ("accuracy", "information_bits", "influence")] == [1, 2, 1]
    assert result.tables[0].rows == [[str(order)] * 4 + ["yes"] for order in range(4)]


@pytest.mark.parametrize(
    "settings",
    [
        {"concepts": 4, "sensors": [2]},
        {"slots": [2, 2], "held_out": 0.5},
        {"steps": 2},
        {"leader": "rotating"},
    ],
    ids=["context", "phrases", "steps", "rotating"],
)
def test_behaviour_and_tables_give_the_same_measures(run, settings):
    read, watched = run(**settings), run(robot=Secretive, test_rounds=3, **settings)
    assert [watched.metrics.get(name) for name in MEASURES] == [read.metrics.get(name) for name in MEASURES]
    assert watched.metrics["iterations"] == read.metrics["iterations"]
    assert watched.tables == read.tables and watched.metrics["synonyms"] is None


def test_a_follower_that_copies_what_it_sees_is_right_but_not_swayed_by_the_signal(run):
    metrics = run(robot=Fluent, concepts=4, watch="current", brief={"copies": True}).metrics
    assert (metrics["accuracy"], metrics["information_bits"], metrics["influence"]) == (1, 2, 0)
    assert run(robot=Fluent, concepts=4, watch="current").metrics["influence"] == 1


def test_shuffled_signals_leave_a_perfect_robot_at_chance(run):
    metrics = run(robot=Fluent, concepts=4, radio={"shuffle": True}, max_iterations=100).metrics
    assert (metrics["accuracy"], metrics["influence"]) == approx((0.25, 0), abs=0.1)


@pytest.mark.parametrize(
    ("settings", "why"),
    [({"radio.muted": True}, "200 tries running were spoiled"), ({"test_rounds": 0}, "is 0")],
)
def test_without_a_test_there_is_no_measure_and_the_run_says_why(run, settings, why):
    result = run(robot=Fluent, max_iterations=20, **settings)
    assert result.metrics["accuracy"] is None and why in result.remarks[-1]
