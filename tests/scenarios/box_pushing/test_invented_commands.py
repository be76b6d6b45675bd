"""`protocol=learned`: a command is a signal, whose hearer learns what to do."""

import pytest

import hubbub
from hubbub import BadInput, Message, Turn
from hubbub.agents.box_pushing.pusher import SIGNAL, Pusher
from hubbub.agents.box_pushing.terms import COMMAND, FORWARD, LEFT, REPORT, STOP
from hubbub.broker.jobs import Recipe
from hubbub.scenarios.box_pushing.settings import BoxSettings
from hubbub.scenarios.box_pushing.world import BoxPushing


def run(**settings):
    return hubbub.run("box-pushing", seed=0, transport="inline", **{"protocol": "learned"} | settings)


def pusher(robot, **settings):
    brief = BoxPushing(BoxSettings(protocol="learned", control="master", **settings)).brief(robot)
    return Recipe(robot, Pusher, 0, brief, {}).build()


def step(robot, number, progress, told=()):
    """The bodies that it says, and what it does."""
    heard = (), (Message(1 - robot.id, (REPORT, number % 128, 10.0, progress)),), told
    acts = [
        robot.on_turn(
            Turn(11 * number + phase / 2, (phase, -10.0, 3, 1, 0), heard[phase], progress * (not phase))
        )
        for phase in range(3)
    ]
    return [body for act in acts for body in act.say], acts[-1].do


@pytest.mark.parametrize("paying", [(FORWARD, STOP), (STOP, LEFT)])
def test_a_hearer_learns_for_each_signal_whichever_behaviour_pays(paying):
    hearer, progress = pusher(1, signals=2), 0.0
    for number in range(60):
        _, done = step(hearer, number, progress, (Message(0, (SIGNAL, number, number % 2)),))
        progress = float(done == paying[number % 2])
    names = {FORWARD: ["forward"], STOP: ["stop"], LEFT: ["left"]}
    assert hearer.on_tables()["hears"]["best"] == {f"signal {each}": names[paying[each]] for each in (0, 1)}


@pytest.mark.parametrize("body", [(SIGNAL, 0, 3), (SIGNAL, 0, True), (SIGNAL, 1, 0), (COMMAND, 0, 1, 1)])
def test_what_is_no_signal_of_this_step_counts_as_silence(body):
    step(hearer := pusher(1), 0, 0.0, (Message(0, body),))
    assert hearer.hearing is None


def test_the_placebo_shuffles_signals_and_leaves_readings_whole():
    def spoken(**settings):
        commander, pairs = pusher(0, **settings), []
        for number in range(300):
            (report, (_, _, signal)), _ = step(commander, number, 0.0)
            assert report == (REPORT, number % 128, -10.0, 0.0)
            pairs.append(signal == commander.command[1])
        return sum(pairs) / len(pairs)

    assert spoken(explore=1) == 1 and spoken(explore=1, placebo="signals") == pytest.approx(1 / 3, abs=0.08)


@pytest.mark.slow
def test_a_pair_learns_the_box_prints_its_lexicon_and_does_the_same_when_loaded(tmp_path):
    taught = run(steps=3000, signals=2, test_poses=8, out=tmp_path)
    done = [row[3] for row in taught.tables[-1].rows]
    assert taught.metrics["delivered"] >= 0.75 and taught.tables[-1].title == "Lexicon"
    assert done[0] != done[1] and done[2] != done[3]
    assert run(load=tmp_path, signals=2, test_poses=8).metrics == taught.metrics
    with pytest.raises(BadInput, match="protocol=learned signals=2"):
        run(load=tmp_path, protocol="given")


@pytest.mark.parametrize(
    "settings", [{"robots": 4}, {"learner": "q", "knows_end": True}, {"drive": "wheels"}]
)
def test_it_combines_with_the_other_settings_and_trains_on_when_loaded(settings, tmp_path):
    short = {"steps": 12, "test_poses": 1, "attempt_steps": 6} | settings
    assert run(out=tmp_path, **short).learned != run(load=tmp_path, **short).learned


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"policy": "scripted"}, "given meanings"),
        ({"learner": "model"}, "knows what each command means"),
        ({"control": "none"}, "nobody would send"),
        ({"protocol": "given", "signals": 2}, "signals needs protocol=learned"),
        ({"protocol": "given", "placebo": "signals"}, "placebo needs protocol=learned"),
    ],
)
def test_what_cannot_go_with_it_is_refused(settings, why):
    with pytest.raises(BadInput, match=why):
        run(**settings)
