"""`protocol=learned`: a tip is a signal, whose hearer learns where to search."""

import pytest

import hubbub
from hubbub import BadInput, Message, Turn
from hubbub.agents.foraging.signaller import Signaller
from hubbub.agents.foraging.terms import Behaviour, Cue
from hubbub.agents.lexicon import Words
from hubbub.broker.jobs import Recipe
from hubbub.scenarios.foraging.lexicon import tip_accuracy
from hubbub.scenarios.foraging.settings import ForagingSettings
from hubbub.scenarios.foraging.world import Foraging

KEEN = [[[200, 0.0], [200, 1.0]]] * 4  # tables that send and follow


def run(**settings):
    return hubbub.run("foraging", seed=0, transport="inline", **{"protocol": "learned"} | settings)


def signaller():
    """On a floor of 6 m, with cells of 2 m."""
    brief = Foraging(ForagingSettings(protocol="learned", arena_m=6, explore=0, follow=0)).brief(0)
    robot = Recipe(0, Signaller, 0, brief, {}).build()
    robot.on_load({"values": KEEN, "says": [None] * 9, "hears": [None] * 36})
    turn(robot, 0, Cue.LISTEN)
    return robot


def turn(robot, time_s, cue, place_dm=(5, 5), heard=(), sees_more=False):
    has_puck = cue == Cue.PICKED_UP
    senses = (cue, 0, int(sees_more), 0, 0, int(has_puck), *place_dm, *(place_dm if sees_more else (-1, -1)))
    return robot.on_turn(Turn(time_s, senses, tuple(Message(1, body) for body in heard), 3.0 * has_puck))


def test_a_signal_comes_to_mean_the_cell_in_which_its_hearer_was_next_paid():
    turn(robot := signaller(), 10, Cue.LISTEN, heard=[(95, 17)])
    turn(robot, 40, Cue.PICKED_UP, (50, 30))
    assert robot.on_tables()["hears"] == [5 if signal == 17 else None for signal in range(36)]
    assert (600, 17) in turn(robot, 60, Cue.PICKED_UP, (45, 25), sees_more=True).say
    stops = [turn(robot, 200, Cue.LISTEN, heard=[(1990, 17)]).do]
    stops += [turn(robot, 210 + time_s, Cue.FOUND_NONE).do for time_s in range(4)]
    assert stops == [
        *((Behaviour.FOLLOW, *place) for place in [(45, 25), (55, 25), (55, 35), (45, 35)]),
        None,
    ]


@pytest.mark.parametrize(
    ("body", "paid_s"), [((95, 17), 80), ((95, 36), 40), ((95, 50, 30), 40), ((999, 17), 40)]
)
def test_a_late_pickup_or_a_body_that_is_no_signal_teaches_nothing(body, paid_s):
    turn(robot := signaller(), 10, Cue.LISTEN, heard=[body])
    turn(robot, paid_s, Cue.PICKED_UP, (50, 30))
    assert set(robot.on_tables()["hears"]) == {None}


def test_a_search_that_gets_nowhere_is_given_up():
    assert turn(robot := signaller(), 10, Cue.LISTEN, heard=[(95, 17)]).do[0] == Behaviour.FOLLOW
    assert turn(robot, 100, Cue.LISTEN, (7, 7)).do is None
    assert turn(robot, 140, Cue.LISTEN, (7, 7)).do == (Behaviour.FOLLOW, 7, 7)
    assert turn(robot, 141, Cue.FOUND_NONE, (7, 7)).do is None


def test_tip_accuracy_is_the_chance_that_another_robot_goes_to_the_right_cell():
    alike, other = Words([0, 1], [0, 1]), Words([0, 0], [0, None])
    # Cell 0 is understood by all. For cell 1, only the two who are alike understand each other.
    assert tip_accuracy({0: alike, 1: alike, 2: other}, [0.25, 0.75]) == 0.25 + 0.75 * 2 / 6


@pytest.mark.slow
def test_a_team_comes_to_understand_itself_and_does_the_same_when_loaded(tmp_path):
    taught = run(minutes=50, cells=2, pucks=4, out=tmp_path)
    assert taught.metrics["tip_accuracy"] > 1 / 3 and taught.tables[-1].title == "Lexicon"
    loaded = run(load=tmp_path, minutes=0, cells=2, pucks=4)
    assert (loaded.tables, loaded.metrics["collection_s"]) == (taught.tables, taught.metrics["collection_s"])
    with pytest.raises(BadInput, match="protocol=learned cells=2 signals=16"):
        run(load=tmp_path)


@pytest.mark.parametrize(
    "settings", [{"drive": "wheels", "placebo": "signals"}, {"learner": "q", "walls": [[2, 2, 2, 4]]}]
)
def test_it_combines_with_the_other_settings(settings):
    assert any(
        word is not None for tables in run(minutes=5, pucks=0, **settings).learned for word in tables["says"]
    )


@pytest.mark.parametrize(
    "settings",
    [{"policy": "social"}, {"protocol": "given", "signals": 3}, {"protocol": "given", "placebo": "signals"}],
)
def test_what_cannot_go_with_it_is_refused(settings):
    with pytest.raises(BadInput, match="protocol=learned"):
        run(**settings)
