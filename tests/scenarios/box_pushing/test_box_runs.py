import json
from statistics import fmean

import pytest

import hubbub
from hubbub import Act, BadInput, Robot
from hubbub.agents.box_pushing.terms import FORWARD
from hubbub.agents.learners import Learner

NO_RADIO = {"sensing": "own", "reward": "own", "control": "none"}
BRIEFLY = {"steps": 100, "test_poses": 2}


def run(seed=0, transport="inline", **settings):
    return hubbub.run("box-pushing", seed=seed, transport=transport, **settings)


def delivered(seeds, **settings):
    return fmean(run(seed, **settings).metrics["delivered"] for seed in range(seeds))


def test_the_scripted_pair_delivers_nine_poses_in_ten_and_one_robot_none():
    assert delivered(1, policy="scripted", test_poses=50) >= 0.9
    assert delivered(1, policy="scripted", robots=1) == 0


def test_the_papers_learner_comes_to_deliver_and_to_be_handed():
    metrics = [run(seed, test_poses=10).metrics for seed in range(5)]
    assert fmean(each["delivered"] for each in metrics) > 0.75
    assert all(each["handed"] for each in metrics)


def test_the_model_delivers_after_40_steps_and_not_before_any():
    assert delivered(8, learner="model", steps=40, test_poses=10) > 0.8
    assert delivered(1, learner="model", steps=0) < 0.4


@pytest.mark.parametrize("learner", ["table", "model"])
def test_sharing_gains_nothing_when_every_frame_is_lost(learner):
    def outcome(loss, sharing):
        result = run(learner=learner, sensing=sharing, reward=sharing, radio={"loss": loss}, **BRIEFLY)
        return result.metrics, result.learned

    assert outcome(1, "shared") == outcome(1, "own")
    assert outcome(0, "shared") != outcome(0, "own")


def test_the_variant_without_a_radio_sends_nothing():
    assert run(**NO_RADIO, **BRIEFLY).radio["sent"] == 0


@pytest.mark.parametrize("learner", ["table", "model", "interval", "q"])
def test_judging_leaves_the_tables_as_they_were(learner):
    # Those that are printed are read after the last pose.
    short, long = (run(learner=learner, steps=30, test_poses=poses).tables for poses in (1, 4))
    assert short == long
    assert short != run(learner=learner, steps=0, test_poses=1).tables


def test_a_robot_that_restarts_while_judged_learns_nothing():
    result = run(steps=30, test_poses=4, timeline=[{"at_s": 30 * 11 + 5, "restart": 1}])
    veteran, fresh = ({cell for row in table.rows for cell in row[1:]} for table in result.tables)
    assert veteran != {"?, ?"}
    assert fresh == {"?, ?"}


@pytest.mark.parametrize("learner", ["table", "model", "q"])
def test_loaded_tables_are_judged_as_they_are_and_saved_again(tmp_path, learner):
    trained = run(learner=learner, steps=60, test_poses=3, out=tmp_path / "run")
    loaded = run(load=str(tmp_path / "run"), test_poses=3)
    assert (loaded.learned, loaded.metrics) == (trained.learned, trained.metrics)
    assert loaded.sim_s <= 3 * 60 * 11


def test_with_steps_the_table_goes_on_from_the_tries_that_it_had_made(tmp_path):
    def tries(result):
        return sum(sum(map(sum, tables["memory"]["tries"])) for tables in result.learned)

    first = run(steps=200, test_poses=1, out=tmp_path / "run")
    assert 150 < tries(first) < tries(run(load=tmp_path / "run", steps=10, test_poses=1)) <= tries(first) + 10


@pytest.mark.parametrize("learner", ["model", "q"])
def test_after_one_step_a_loaded_learner_still_has_its_best_commands(tmp_path, learner):
    # A step is rewarded in the next, so the first teaches nothing.
    first = run(learner=learner, steps=60, test_poses=1, out=tmp_path / "run")
    assert run(learner=learner, load=tmp_path / "run", steps=1, test_poses=1).learned == first.learned


def test_tables_are_handed_so_the_robots_cannot_swap_sides(tmp_path):
    run(policy="scripted", test_poses=1, out=tmp_path / "run")
    file = json.loads((tmp_path / "run/learned.json").read_text())
    file["robots"].reverse()
    (tmp_path / "swapped.json").write_text(json.dumps(file))
    metrics = run(load=str(tmp_path / "swapped.json"), test_poses=10).metrics
    assert metrics["delivered"] < 0.3
    assert not metrics["handed"]


@pytest.mark.parametrize(
    ("old", "new", "settings", "message"),
    [
        ("", "", {"control": "none"}, "learned with control=turns"),
        ("", "", {"steps": 10}, "learner=table cannot go on from them"),
        ("", "", {"policy": "scripted"}, "leave out policy"),
        ("forward, stop", "forward, dance", {}, "The behaviours are"),
        ("ahead, ahead", "ahead", {}, 'commands for "ahead, ahead"'),
        ('"robots": [', '"robots": [null,', {}, "no table for robot 0"),
        ("box-pushing", "asrl", {}, "does not fit"),
    ],
)
def test_tables_that_do_not_fit_are_refused(tmp_path, old, new, settings, message):
    run(policy="scripted", test_poses=1, out=tmp_path / "run")
    file = tmp_path / "run/learned.json"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(BadInput, match=message):
        run(load=str(file), **settings)


@pytest.mark.parametrize(
    "settings", [{"robots": 3}, {"speeds": [1]}, {"box_length_m": 0.5}, {"assume": ["x"]}]
)
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(BadInput, match=next(iter(settings))):
        run(**settings)


@pytest.mark.parametrize("learner", ["table", "model"])
def test_the_pair_keeps_going_through_every_kind_of_trouble(learner):
    noise = {"lost": 0.2, "flipped": 0.2, "late": 0.2, "late_turns": 4}
    radio = {"loss": 0.2, "bit_error_rate": 0.01, "checksum": False, "jitter_s": 1, "duplicate": 0.3}
    timeline = [{"at_s": 110.2, "until_s": 330.7, "crash": 0}, {"at_s": 3300, "crash": 1}]
    result = run(
        learner=learner,
        steps=300,
        test_poses=1,
        listen_s=1 / 3,
        radio=radio,
        sense_noise=noise,
        reward_noise=noise,
        timeline=timeline,
    )
    assert (result.outcome, result.metrics["delivered"], result.sim_s) == ("finished", 0, 360 * 11)
    assert result.remarks[0].startswith("Robot 0")
    assert len(result.tables) == 1


def test_one_seed_gives_one_digest_as_processes_and_while_recording(tmp_path):
    settings = {"steps": 70, "test_poses": 1, "radio": {"loss": 0.2}}
    assert run(**settings).digest == run(transport="process", out=tmp_path / "run", **settings).digest


class Bulldozer(Robot):
    def on_turn(self, turn):
        return Act(do=FORWARD if turn.senses[0] == 0 else "nonsense")


def test_your_own_robot_may_act_in_any_turn_of_a_step():
    # Going straight passes within 0.5 m of a light 3 m away if it is within 10° of ahead: 1 pose in 6.
    assert 0 < delivered(1, robot=Bulldozer, steps=0, test_poses=40) < 0.35


def test_robots_without_tables_are_not_judged_for_handedness():
    assert run(robot=Bulldozer, steps=0, test_poses=1).metrics["handed"] is None


class Stubborn(Learner):
    def choose(self, cue):
        return 6

    def learn(self, cue, output, reward):
        assert output == 6
        assert 0 <= reward <= 1

    def best(self, cue):
        return 6


def test_your_own_learner_chooses_among_the_25_commands():
    table = run(learner=Stubborn, **BRIEFLY).learned[0]["best"]
    assert all(commands == ["forward, forward"] for commands in table.values())
