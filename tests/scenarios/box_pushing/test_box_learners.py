from itertools import product
from random import Random

import pytest
from pytest import approx

from hubbub import Message, Turn
from hubbub.agents.box_pushing.policies import MeanTable, RewardModel
from hubbub.agents.box_pushing.pooling import Report, earned, place_of
from hubbub.agents.box_pushing.pusher import Pusher
from hubbub.agents.box_pushing.tables import commanders_layout
from hubbub.agents.box_pushing.terms import (
    COMMAND,
    COMMANDS,
    FIND_BOX,
    FORWARD,
    LEFT,
    MIRRORED,
    REPORT,
    RIGHT,
    STATES,
    STOP,
    Rules,
    mirrored_state,
    rightness,
)
from hubbub.broker.jobs import Recipe
from hubbub.scenarios.box_pushing.settings import BoxSettings
from hubbub.scenarios.box_pushing.tables import scripted, sides_suited
from hubbub.scenarios.box_pushing.world import BoxPushing
from hubbub.scenarios.stock_robots import briefed


def rules(**settings):
    return Rules(**briefed(BoxSettings(**settings), Rules))


RULES = rules()
LAYOUT = commanders_layout(RULES)


def pusher(robot, **settings):
    return Recipe(robot, Pusher, 0, BoxPushing(BoxSettings(**settings)).brief(robot), {}).build()


def step(robot, number, bearing_deg, progress=0.0, reports=(), commands=(), end=(), touching=1):
    """The robot's three acts in one step. What it hears is a list from its partner, or a dict by sender."""

    def messages(bodies):
        pairs = bodies.items() if isinstance(bodies, dict) else ((1 - robot.id, body) for body in bodies)
        return tuple(Message(*pair) for pair in pairs)

    senses = (bearing_deg, 3.0, touching, 0, *end)
    return [
        robot.on_turn(
            Turn(11.0 * number + phase / 2, (phase, *senses), messages(bodies), progress * (phase == 0))
        )
        for phase, bodies in enumerate([(), reports, commands])
    ]


def test_the_reward_is_strides_gained_plus_so_much_a_degree_turned_by_those_who_reported_twice():
    before, after = {0: Report(30, 9), 1: Report(10, 9)}, {0: Report(20, 1), 1: Report(0, 0.5)}
    assert earned(before, after, 0.5) == approx(0.75 + (20 - 10) / 2)
    assert earned(before, {1: after[1]}, 0.2) == approx(0.5 + 10 / 5)
    assert earned({0: before[0]}, {1: after[1]}, 0.5) is None


def test_a_light_straight_behind_is_not_taken_for_one_straight_ahead():
    assert earned(
        {0: Report(170, 0), 1: Report(172, 0)}, {0: Report(179, 0), 1: Report(-179, 0)}, 1
    ) == approx(-9)


def test_the_state_is_the_nearest_of_five_sensors_and_the_outer_two_take_the_rest():
    assert list(map(RULES.sector, (179, 55, 53, 19, 17, -17, -19, -53, -55, -179))) == [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
        3,
        4,
        4,
    ]


def test_a_team_splits_into_halves_by_where_each_sees_the_light():
    reports = {robot: Report(bearing_deg, 0) for robot, bearing_deg in enumerate([2, -20, 20, -12, 11])}
    assert place_of(3, reports) == (False, [1, 3], [2, 4, 0], False)
    assert place_of(0, reports) == (True, [2, 4, 0], [1, 3], True)


@pytest.mark.parametrize("kind", [MeanTable, RewardModel])
def test_a_learner_starts_with_no_favourite(kind):
    policy = kind(RULES, LAYOUT, Random(0))
    assert all(policy.favourites(state) == COMMANDS for state in STATES)


def test_the_table_keeps_means_of_its_own_choices_and_takes_the_best_three_times_in_four():
    table = MeanTable(RULES, LAYOUT, Random(0))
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
    model = RewardModel(rules(assume=["mirror", "slant"], likeness=0, optimism=2), LAYOUT, rng)
    for _ in range(60):
        state = rng.choice(STATES)
        command = model.explore(state)
        model.learn(state, command, pay(state, *command), True)
    best = [max(zip(model.values(state), COMMANDS))[1] for state in [(2, 2), (4, 4), (0, 0)]]
    assert best == [(ahead, ahead), turning, turning[::-1]]


def test_the_model_trains_on_what_it_doubts_and_keeps_to_what_it_is_sure_of():
    model = RewardModel(rules(assume=[], likeness=0), LAYOUT, Random(0))
    for command, reward in [((LEFT, LEFT), 1.0)] * 30 + [((STOP, STOP), 1.5)]:
        model.learn((2, 2), command, reward, True)
    assert max(zip(model.values((2, 2)), COMMANDS))[1] == (STOP, STOP)
    assert model.favourites((2, 2)) == [(LEFT, LEFT)] != [model.explore((2, 2))]


def test_the_model_learns_a_table_that_has_none_of_its_form():
    rng = Random(0)
    best = {state: rng.choice(COMMANDS) for state in STATES[:3]}
    model = RewardModel(RULES, LAYOUT, rng)
    for _ in range(40):
        for state, command in product(best, COMMANDS):
            model.learn(state, command, float(command == best[state]), True)
    assert {state: model.favourites(state) for state in best} == {
        state: [each] for state, each in best.items()
    }


@pytest.mark.parametrize(
    ("assume", "favourites"),
    [
        ([], [(LEFT, STOP)]),
        (["slant"], [(LEFT, STOP), (RIGHT, STOP)]),
        (["mirror"], [(LEFT, RIGHT), (LEFT, STOP), (STOP, RIGHT), (STOP, STOP)]),
    ],
)
def test_each_symmetry_spreads_a_lesson_as_far_as_it_says(assume, favourites):
    model = RewardModel(rules(assume=assume, optimism=0), LAYOUT, Random(0))
    model.learn((2, 2), (LEFT, STOP), 1, True)
    assert model.favourites((1, 3)) == favourites  # a state with the light as far to the right


def test_handedness_names_the_sides_that_a_table_suits():
    left, either = (scripted(BoxSettings(policy="scripted", knows_end=knows)) for knows in (True, False))
    mirror = dict(
        zip(
            map(mirrored_state, STATES),
            ([tuple(MIRRORED[behaviour] for behaviour in each[0])] for each in left),
        )
    )
    tables = left, [mirror[state] for state in STATES], either, [COMMANDS] * 25
    assert list(map(sides_suited, tables)) == [["left"], ["right"], ["left", "right"], []]


@pytest.mark.parametrize(
    ("control", "commanders"), [("turns", [[0], [1], [0], [1]]), ("master", [[0]] * 4), ("none", [[]] * 4)]
)
def test_control_decides_who_commands(control, commanders):
    pair = [pusher(0, control=control), pusher(1, control=control)]
    assert [[robot.id for robot in pair if step(robot, n, 0.0)[1].say] for n in range(4)] == commanders


def test_a_robot_pools_the_reading_and_does_its_half_of_the_command():
    robot = pusher(1)
    acts = step(robot, 0, 20.0, reports=[(REPORT, 0, -65.0, 0.0)], commands=[(COMMAND, 0, STOP, LEFT)])
    assert (robot.state, acts[2].do) == ((1, 4), LEFT)


@pytest.mark.parametrize("end", [1, -1])
def test_a_robot_at_the_right_end_uses_the_left_ones_table_in_a_mirror(end):
    robot = pusher(0, policy="scripted")
    robot.policy.table = {(4, 3): [(RIGHT, STOP)]}
    acts = step(robot, 0, -70.0 * end, reports=[(REPORT, 0, -40.0 * end, 0.0)], end=[end])
    assert acts[1].say == [(COMMAND, 0, acts[2].do, STOP)] and acts[2].do == (RIGHT if end == 1 else LEFT)


@pytest.mark.parametrize(
    ("bearing_deg", "yours", "done"),
    [(-12.0, STOP, LEFT), (12.0, RIGHT, RIGHT), (-3.0, RIGHT, LEFT), (-3.0, STOP, STOP)],
)
def test_in_a_team_a_robot_does_its_halfs_part_but_in_the_middle_only_if_both_push(bearing_deg, yours, done):
    reports = {0: (REPORT, 0, -20.0, 0.0), 2: (REPORT, 0, 20.0, 0.0)}
    acts = step(pusher(1, robots=3), 0, bearing_deg, reports=reports, commands={0: (COMMAND, 0, LEFT, yours)})
    assert acts[2].do == done


def test_a_robot_waits_five_steps_for_a_partner_that_is_not_in_place_and_learns_nothing_meanwhile():
    assert step(pusher(1), 0, 0.0, touching=0)[0].say == [(REPORT, 0, None, None)]
    robot = pusher(0, control="master")
    commanded = [bool(step(robot, n, 0.0, 1.0, reports=[(REPORT, n, None, None)])[1].say) for n in range(8)]
    assert commanded == [False] * 5 + [True] * 3
    assert not any(map(any, robot.policy.tries.values()))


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
