import pytest
from chatter_runs import in_a_row, talk, together

import hubbub
from hubbub import Act, Robot

OK = "delivered"


def test_a_radio_setting_holds_from_its_time_until_it_is_undone():
    timeline = [{"at_s": 1, "until_s": 3, "radio": {"loss": 1}}, {"at_s": 2, "radio.range_m": 0.5}]
    run = talk([[0, 0], [0.2, 0], [1, 0]], 4, timeline=timeline)
    assert run.link(0, 1) == [OK, "lost", "lost", OK]
    assert run.link(0, 2) == [OK, "lost", "out_of_range", "out_of_range"]


def test_changing_the_access_rule_loses_no_frame():
    timeline = [{"at_s": 0.15, "radio": {"access": "tdma"}}]
    run = talk(together(3), 2, {"airtime_s": 0.1}, timeline, until_s=1)
    assert run.fates == {OK: 6}


def test_nobody_hears_inside_a_jammed_region():
    jam = {"at_s": 1, "until_s": 2, "jam": {"x_m": 1.2, "y_m": 0, "radius_m": 0.5}}
    run = talk(in_a_row(2), 3, timeline=[jam])
    assert (run.link(0, 1), run.link(1, 0)) == ([OK, "jammed", OK], [OK] * 3)


def test_a_short_jam_spoils_a_frame_that_is_on_the_air():
    jam = {"at_s": 0.2, "until_s": 0.3, "jam": {}}
    assert talk(together(2), 2, {"airtime_s": 0.5}, [jam], talkers=[0]).link(0, 1) == ["jammed", OK]


def test_a_link_can_be_cut_one_way_or_both():
    run = talk(
        together(3), 3, timeline=[{"at_s": 1, "cut": [0, 1], "one_way": True}, {"at_s": 2, "cut": [0, 1]}]
    )
    assert (run.link(0, 1), run.link(1, 0)) == ([OK, "cut", "cut"], [OK, OK, "cut"])
    assert run.fates["cut"] == 3


def test_a_partition_keeps_groups_apart_and_the_unnamed_together():
    run = talk(together(4), 1, timeline=[{"partition": [[0, 1]]}])
    assert [frame.listeners for frame in run.frames] == [(1,), (0,), (3,), (2,)]


def test_a_muted_robot_hears_but_is_not_heard():
    run = talk(together(2), 3, timeline=[{"at_s": 1, "until_s": 2, "mute": 0}])
    assert (run.link(0, 1), run.link(1, 0)) == ([OK, "muted", OK], [OK] * 3)


def test_a_crashed_robot_gets_no_turns_and_its_queue_is_given_up():
    run = talk(together(2), 3, {"airtime_s": 0.2}, [{"at_s": 0.3, "crash": 0}], talkers=[0], copies=4)
    assert run.link(0, 1) == [OK, OK, "crashed", "crashed"]
    assert run.result.turns == 4


def test_a_fresh_robot_hears_nothing_that_was_sent_to_the_crashed_one():
    run = talk(together(2), 5, timeline=[{"at_s": 0.5, "until_s": 2.5, "crash": 1}], talkers=[0])
    assert run.link(0, 1) == [OK, "crashed", "crashed", OK, OK]
    assert run.heard(1) == [(4, 0, [0, 3, 0])]


def test_a_restarted_robot_remembers_nothing_and_draws_anew():
    lives = []

    class Ageing(Robot):
        def __init__(self):
            lives.append([self.rng.random(), 0])
            self.life = lives[-1]

        def on_turn(self, turn):
            self.life[1] += 1
            return Act()

    hubbub.run(
        "chatter", robots=1, steps=5, robot=Ageing, timeline=[{"at_s": 2, "restart": 0}], transport="inline"
    )
    (first_draw, first_turns), (second_draw, second_turns) = lives
    assert (first_turns, second_turns) == (2, 3)
    assert first_draw != second_draw


def test_a_robot_stays_dead_until_the_last_of_its_crashes_ends():
    crashes = [{"at_s": 1, "until_s": 4, "crash": 0}, {"at_s": 2, "until_s": 3, "crash": 0}]
    assert [turns.now_ns / 1e9 for turns in talk(together(1), 6, {}, crashes).turns if turns.robots] == [
        0,
        4,
        5,
    ]


def test_the_end_of_a_crash_leaves_alone_a_robot_that_was_restarted_meanwhile():
    timeline = [{"at_s": 0.5, "until_s": 2.5, "crash": 1}, {"at_s": 1.5, "restart": 1}]
    assert talk(together(2), 4, {}, timeline, talkers=[0]).heard(1) == [(3, 0, [0, 2, 0])]


def test_a_dead_robots_frame_does_not_start_again_when_the_access_rule_changes():
    timeline = [{"at_s": 0.1, "crash": 0}, {"at_s": 0.2, "radio": {"airtime_s": 0.4}}]
    assert talk(together(2), 1, {"airtime_s": 0.5}, timeline, talkers=[0]).link(0, 1) == ["crashed"]


@pytest.mark.parametrize("action", ["mute", "crash"])
def test_of_robots_that_fall_silent_together_none_starts_a_frame_as_another_leaves_the_line(action):
    timeline = [{"at_s": 0.1, action: robot} for robot in range(8)]
    for seed in range(20):
        run = talk(in_a_row(8), 1, {"airtime_s": 0.5}, timeline, seed=seed)
        assert {frame.start_ns for frame in run.frames if frame.end_ns > frame.start_ns} == {0}
