from random import Random

import pytest
from pytest import approx

from hubbub import Message, Turn
from hubbub.agents.box_pushing.policies import MeanTable, RewardModel
from hubbub.agents.box_pushing.pusher import Pusher, Report, earned
from hubbub.agents.box_pushing.terms import (
    COMMAND,
    COMMANDS,
    FIND_BOX,
    FORWARD,
    LEFT,
    REPORT,
    RIGHT,
    STATES,
    STOP,
    Rules,
    rightness,
)
from hubbub.broker.jobs import Recipe
from hubbub.scenarios.box_pushing.tables import handedness, scripted

BRIEF = {"explore": 0.25, "assume": ["mirror", "slant"], "listen_s": 0.5}
BRIEF |= {"sensing": "shared", "reward": "shared", "control": "turns"}
RULES = Rules(**BRIEF)


def pusher(robot, **brief):
    return Recipe(robot, Pusher, 0, BRIEF | brief | {"learner": "table"}, {}).build()


def step(robot, number, bearing_deg, progress=0.0, reports=(), commands=()):
    """The robot's three acts in one step."""
    return [
        robot.on_turn(
            Turn(
                11.0 * number + phase / 2,
                (phase, bearing_deg, 3.0, 1, 0),
                tuple(Message(1 - robot.id, body) for body in bodies),
                progress * (phase == 0),
            )
        )
        for phase, bodies in enumerate([(), reports, commands])
    ]


def test_the_reward_is_strides_gained_plus_a_fifth_of_the_degrees_turned():
    before, after = (Report(30, 9), Report(10, 9)), (Report(20, 1), Report(0, 0.5))
    assert earned(before, after) == approx(0.75 + (20 - 10) / 5)
    assert earned(before, (None, after[1])) == approx(0.5 + 10 / 5)
    assert earned((before[0], None), (None, after[1])) is None


def test_a_light_straight_behind_is_not_taken_for_one_straight_ahead():
    assert earned((Report(170, 0), Report(172, 0)), (Report(179, 0), Report(-179, 0))) == approx(-9 / 5)


@pytest.mark.parametrize("kind", [MeanTable, RewardModel])
def test_a_learner_starts_with_no_favourite(kind):
    policy = kind(RULES, Random(0))
    assert all(policy.favourites(state) == COMMANDS for state in STATES)


def test_the_table_keeps_means_of_its_own_choices_and_takes_the_best_three_times_in_four():
    table = MeanTable(RULES, Random(0))
    for reward, chosen in [(1, True), (2, True), (-50, False)]:
        table.learn((2, 2), (LEFT, STOP), reward, chosen)
    assert max(table.means[2, 2]) == 1.5
    best = sum(table.explore((2, 2)) == (LEFT, STOP) for _ in range(10_000))
    assert best / 10_000 == approx(0.75 + 0.25 / 25, abs=0.015)


@pytest.mark.parametrize("ahead", [FIND_BOX, FORWARD, STOP])
@pytest.mark.parametrize("turning", [(FIND_BOX, STOP), (STOP, FORWARD), (FORWARD, STOP), (FORWARD, FIND_BOX)])
def test_the_model_learns_whichever_commands_pay_not_those_that_move_a_box(ahead, turning):
    def pay(state, mine, yours):
        steer = {turning[0]: 2, turning[1]: -2}
        lean = min(max(rightness(state) / 2, -1), 1)
        return ((mine == ahead) + (yours == ahead)) / 2 + lean * (steer.get(mine, 0) - steer.get(yours, 0))

    rng = Random(0)
    model = RewardModel(RULES, rng)
    for _ in range(60):
        state = rng.choice(STATES)
        command = model.explore(state)
        model.learn(state, command, pay(state, *command), True)
    assert [model.favourites(state) for state in [(2, 2), (4, 4), (0, 0)]] == [
        [(ahead, ahead)],
        [turning],
        [turning[::-1]],
    ]


@pytest.mark.parametrize(
    ("assume", "favourites"),
    [
        ([], [(LEFT, STOP)]),
        (["slant"], [(LEFT, STOP), (RIGHT, STOP)]),
        (["mirror"], [(LEFT, RIGHT), (LEFT, STOP), (STOP, RIGHT), (STOP, STOP)]),
    ],
)
def test_each_symmetry_spreads_a_lesson_as_far_as_it_says(assume, favourites):
    model = RewardModel(Rules(**BRIEF | {"assume": assume}), Random(0))
    model.learn((2, 2), (LEFT, STOP), 1, True)
    assert model.favourites((2, 2)) == favourites


def test_handedness_names_the_side_that_a_table_suits():
    assert [handedness(table) for table in (scripted(0), scripted(1), [COMMANDS] * 25)] == [
        "left",
        "right",
        None,
    ]


@pytest.mark.parametrize(
    ("control", "commanders"), [("turns", [[0], [1], [0], [1]]), ("master", [[0]] * 4), ("none", [[]] * 4)]
)
def test_control_decides_who_commands(control, commanders):
    pair = [pusher(0, control=control), pusher(1, control=control)]
    assert [[robot.id for robot in pair if step(robot, n, 0.0)[1].say] for n in range(4)] == commanders


def test_a_robot_pools_the_reading_and_does_its_half_of_the_command():
    robot = pusher(1)
    acts = step(robot, 0, 20.0, reports=[(REPORT, 0, -45.0, 0.0)], commands=[(COMMAND, 0, STOP, LEFT)])
    assert (robot.state, acts[2].do) == ((1, 4), LEFT)


@pytest.mark.parametrize(("reward", "mean"), [("shared", 2.0), ("own", 1.0)])
def test_the_commander_credits_its_command_with_the_reward_that_it_is_set_to_use(reward, mean):
    robot = pusher(0, reward=reward)
    command = step(robot, 0, 0.0, reports=[(REPORT, 0, 0.0, 0.0)])[1].say[0][2:]
    step(robot, 1, 0.0, progress=1.0, reports=[(REPORT, 1, 0.0, 3.0)])
    assert robot.policy.means[2, 2][COMMANDS.index(command)] == mean


def test_stale_and_garbled_bodies_count_as_silence():
    junk = [None, 7, "x", {1: 2}, (), (REPORT, 4), (REPORT, 3, 40.0, 0.0), (COMMAND, 3, 1, 1)]
    for bad in [float("nan"), float("inf"), 1e300, 2**63, -1, None, "a", (1,), {1: 1}, True]:
        junk += [(REPORT, 4, bad, 0.0), (REPORT, 4, 40.0, bad), (COMMAND, 4, bad, 1), (COMMAND, 4, 1, bad)]
    pestered, alone = pusher(1), pusher(1)
    assert step(pestered, 4, 5.0, reports=junk, commands=junk) == step(alone, 4, 5.0)
    assert (pestered.state, pestered.chosen) == ((2, 2), True)
