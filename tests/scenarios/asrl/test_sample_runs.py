"""The runs that the thesis prints row by row, put to the stock robots and to the rule for convergence."""

from hubbub.agents import Message, Turn
from hubbub.agents.asrl.language import NONE, phrase_of, words_of
from hubbub.broker.jobs import Recipe
from hubbub.scenarios.asrl.critic import BAD, GOOD, Streak
from hubbub.scenarios.asrl.settings import AsrlSettings
from hubbub.scenarios.asrl.tasks import all_tasks
from hubbub.scenarios.asrl.world import Asrl

# A row is the order, the leader's action, its signal, and each follower's action.
# Actions and orders: 0 is spin and 1 straight. Signals: 0 is low and 1 high.
TABLE_4_1 = "0001 0110 1111 0000 0000 0000 1000 0000 1111 1111 1111 0000"
TABLE_4_2 = """11010 10101 10110 11001 11010 00100 10100 11001 10111 10100 11010 01001
               00100 00100 11000 10100 10100 00100 11011 11011 00100 11011 00100 11011"""
TABLE_4_3 = """0101 1100 0011 1010 1101 0011 1101 1101 0101 0010 0010 0010 1101 1101 1100 1010 1010
               1010 0010 0010 0010 0110 0001 0110 0011 0001 0110 0010 0101 0010 0101 0111 0111 0111"""
SWAP_4_3 = 13  # from this row on, each order asks for the other action

# A row is a phrase and the robot's action, a digit for each slot: left, right or straight; slow or fast;
# long or short. Table 6.1 numbers two rows 3, so from there its numbers are one less than ours.
TABLE_6_1 = """000:001 000:010 000:100 000:211 000:011 000:200 000:110 000:001 000:010 000:001 000:210 000:101
               000:201 000:110 000:000 000:100 000:200 000:000 000:000 111:011 111:200 111:101 111:010 111:200
               111:101 111:010 111:200 111:111 111:111 011:011 100:100 001:001 110:110 210:110 210:210 210:010
               210:210"""
TABLE_6_2 = """0__:1__ 0__:0__ 0__:2__ 0__:0__ 1__:0__ 1__:1__ 1__:2__ 1__:1__ 00_:00_ 00_:01_ 00_:00_ 000:000
               000:001 000:000 100:100 110:110 110:100 110:110 111:110 111:111 011:011 211:011 211:211 211:111
               211:211"""
SLOTS = (3, 2, 2)
TRIES = 400  # a guess among 12 phrases misses one in all of these with chance 10⁻¹⁵


def stock_robot(robot, seed, **settings):
    world = Asrl(AsrlSettings(**settings))
    brief = world.brief(robot)
    return Recipe(robot, world.robot_class(robot), seed, brief, {"learner": brief.pop("learner")}).build()


def could_give(robot, senses, heard, verdict, do, say, outputs):
    """Whether the robot, paid `verdict` for its last row, can give this one. If not, it is made to."""
    for _ in range(TRIES):
        act = robot.on_turn(Turn(0.0, senses, heard, verdict))
        verdict = 0  # no verdict, so that the other tries teach nothing
        if (act.do, tuple(act.say)) == (do, say):
            return True
    robot.choices = [
        (learner, cue, output, part) for (learner, cue, _, part), output in zip(robot.choices, outputs)
    ]
    return False


def team_rows(table):
    """Each row's digits, and whether it was a success."""
    for number, row in enumerate(table.split(), 1):
        order, action, signal, *followers = map(int, row)
        wanted = 1 - order if table == TABLE_4_3 and number >= SWAP_4_3 else order
        yield order, action, signal, followers, {action, *followers} == {wanted}


def impossible_team_rows(table, seed):
    size = len(table.split()[0]) - 2
    leader, *team = (stock_robot(robot, seed, robots=size, concepts=2) for robot in range(size))
    impossible, verdict = [], 0
    for number, (order, action, signal, followers, success) in enumerate(team_rows(table), 1):
        possible = could_give(leader, (order, 0, 0, NONE), (), verdict, action, (signal,), [signal, action])
        for robot, did in zip(team, followers):
            possible &= could_give(robot, None, (Message(0, signal),), verdict, did, (), [did])
        if not possible:
            impossible.append(number)
        verdict = GOOD if success else BAD
    return impossible


def impossible_in_the_better_dialect(table):
    return min((impossible_team_rows(table, seed) for seed in range(4)), key=len)


def impossible_phrase_rows(table, **options):
    robot = stock_robot(0, 0, robots=1, slots=list(SLOTS), **options)
    impossible, verdict = [], 0
    for number, row in enumerate(table.split(), 1):
        order, action = (
            phrase_of([NONE if word == "_" else int(word) for word in half], SLOTS) for half in row.split(":")
        )
        words = [word for word in words_of(action, SLOTS) if word != NONE]
        if not could_give(robot, (order, 0, 0, NONE), (), verdict, action, (), words):
            impossible.append(number)
        verdict = GOOD if action == order else BAD
    return impossible


def converges_at(table):
    tasks, streak = all_tasks(AsrlSettings(concepts=2).language), Streak(inputs=2, leaders=1)
    for number, (order, *_, success) in enumerate(team_rows(table), 1):
        streak.record(0, tasks[order], success)
        if not streak.unmastered:
            return number


def test_our_robots_can_make_every_choice_of_tables_4_1_and_4_2():
    assert impossible_in_the_better_dialect(TABLE_4_1) == []
    assert impossible_in_the_better_dialect(TABLE_4_2) == []


def test_our_robots_can_make_every_choice_of_table_4_3_up_to_row_21():
    # In row 22 the leader keeps its signal and changes its action, though both have the same record.
    assert impossible_in_the_better_dialect(TABLE_4_3) == [22, 24, 25, 26, 27, 29, 30, 32, 33, 34]


def test_our_robot_can_make_every_choice_of_table_6_2():
    assert impossible_phrase_rows(TABLE_6_2) == []


def test_our_robot_can_make_every_choice_of_table_6_1_but_four():
    # Its rows 15 and 16 prefer 0 of 4 to 1 of 7, as a wider interval would.
    assert impossible_phrase_rows(TABLE_6_1) == [15 + 1, 16 + 1, 24 + 1, 26 + 1]
    # Its rows 24 and 26 prefer, of two speeds never paid, the one that has failed more often.
    assert impossible_phrase_rows(TABLE_6_1, z=2.576) == [24 + 1, 26 + 1]


def test_we_converge_where_table_4_3_does_although_row_9_fails():
    assert converges_at(TABLE_4_3) == 12


def test_tables_4_1_and_4_2_go_on_for_a_row_or_two_after_each_order_has_been_right_three_times():
    assert (converges_at(TABLE_4_1), converges_at(TABLE_4_2)) == (12 - 1, 24 - 2)
