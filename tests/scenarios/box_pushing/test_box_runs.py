import json
from statistics import fmean

import pytest
from maps import write_map

import hubbub
from hubbub import Act, BadInput, Robot
from hubbub.agents.box_pushing.terms import FORWARD
from hubbub.agents.learners import Learner

NO_RADIO = {"sensing": "own", "reward": "own", "control": "none"}
BRIEFLY = {"steps": 60, "test_poses": 1}


def run(seed=0, transport="inline", **settings):
    return hubbub.run("box-pushing", seed=seed, transport=transport, **settings)


def delivered(seeds, **settings):
    return fmean(run(seed, **settings).metrics["delivered"] for seed in range(seeds))


@pytest.mark.parametrize(("robots", "poses"), [(1, {0}), (2, {5}), (3, {5}), (5, {5}), (8, {4, 5})])
def test_a_scripted_team_delivers_and_one_robot_cannot(robots, poses):
    assert 5 * delivered(1, policy="scripted", robots=robots, test_poses=5) in poses


@pytest.mark.slow
def test_the_papers_learner_comes_to_deliver_with_pooled_readings_and_not_with_its_own():
    pooled, own = (run(sensing=sensing, test_poses=10).metrics for sensing in ("shared", "own"))
    assert pooled["learned"] and pooled["handed"] and not own["learned"]


def test_a_deaf_pair_delivers_if_each_knows_its_end():
    knowing, unknowing = (
        delivered(1, policy="scripted", knows_end=knows, test_poses=12, **NO_RADIO) for knows in (True, False)
    )
    assert knowing > 0.8 > unknowing


@pytest.mark.slow
def test_the_model_delivers_after_40_steps_and_not_before_any():
    assert delivered(6, learner="model", steps=40, test_poses=3) > 0.8
    assert delivered(1, learner="model", steps=0, test_poses=15) < 0.4


@pytest.mark.parametrize("learner", ["table", "model"])
def test_sharing_gains_nothing_when_every_frame_is_lost(learner):
    def outcome(loss, sharing):
        result = run(learner=learner, sensing=sharing, reward=sharing, radio={"loss": loss}, **BRIEFLY)
        return result.metrics, result.learned

    assert outcome(1, "shared") == outcome(1, "own")
    assert outcome(0, "shared") != outcome(0, "own")


def test_the_variant_without_a_radio_sends_nothing():
    assert run(**NO_RADIO, **BRIEFLY).radio["sent"] == 0


@pytest.mark.parametrize("learner", ["table", "model", "q"])
def test_judging_leaves_the_tables_as_they_were(learner):
    # Those that are printed are read after the last pose.
    short, long = (run(learner=learner, steps=30, test_poses=poses).tables for poses in (1, 2))
    assert short == long
    assert short != run(learner=learner, steps=0, test_poses=1).tables


class Shover(Robot):
    rewards = None

    def on_turn(self, turn):
        if self.id == 0 and turn.senses[0] == 0:
            self.rewards.append(turn.reward)
        return Act(FORWARD)


def test_a_restarted_robot_has_no_earlier_reading_to_measure_its_progress_from(monkeypatch):
    monkeypatch.setattr(Shover, "rewards", rewards := [])
    run(robot=Shover, steps=0, test_poses=1, attempt_steps=8, timeline=[{"at_s": 5 * 11 + 0.2, "restart": 0}])
    assert [step for step, reward in enumerate(rewards) if not reward] == [0, 6]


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


def test_robots_that_keep_their_order_learn_a_side_each_and_cannot_swap(tmp_path):
    settings = {"learner": "model", "knows_end": False, "keep_order": True, "test_poses": 4}
    trained = run(steps=100, out=tmp_path / "run", **settings)
    assert trained.remarks == ["Robot 0 is a left-pusher.", "Robot 1 is a right-pusher."]
    file = json.loads((tmp_path / "run/learned.json").read_text())
    file["robots"].reverse()
    (tmp_path / "swapped.json").write_text(json.dumps(file))
    swapped = run(load=str(tmp_path / "swapped.json"), test_poses=4)
    assert swapped.settings["keep_order"] and not swapped.metrics["handed"]
    assert swapped.metrics["delivered"] < 0.3 < trained.metrics["delivered"]


@pytest.mark.parametrize(
    ("old", "new", "settings", "message"),
    [
        ("", "", {"control": "none"}, "learned with control=turns"),
        ("", "", {"steps": 10}, "learner=table cannot go on from them"),
        ("", "", {"policy": "scripted"}, "leave out policy"),
        ("", "", {"knows_end": False}, "not learned with this knows_end"),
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
    "settings",
    [
        {"robots": 9},
        {"speeds": [1, 1, 1]},
        {"box_length_m": 2, "robots": 7},
        {"assume": ["x"]},
        {"body.rays": 20},
        {"body.ray_m": 0.15},
        {"body.sensors": ["rays"]},
        {"body.whiskers_rad": [0.6, 0]},
        {"body.top_speed_mps": 0},
        {"box_start": [0, 0, 0]},
    ],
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
    assert delivered(1, robot=Bulldozer, steps=0, test_poses=3, light_within_deg=0, light_m=1.5) == 1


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


class Reader(Robot):
    """Keeps all that it sensed and was paid."""

    def __init__(self):
        self.sensed, self.paid = [], 0

    def on_turn(self, turn):
        self.sensed.append(turn.senses)
        self.paid += turn.reward
        return Act(do=self.brief.get("do"))

    def on_tables(self):
        self.kept.append(self)


@pytest.fixture
def readers(monkeypatch):
    monkeypatch.setattr(Reader, "kept", [], raising=False)
    return Reader.kept


@pytest.mark.parametrize(
    ("settings", "ends"), [({"policy": "scripted"}, [(), ()]), ({"knows_end": True}, [(1,), (-1,)])]
)
def test_your_own_robot_has_five_senses_unless_it_is_to_know_its_end(readers, settings, ends):
    run(robot=Reader, steps=0, test_poses=1, attempt_steps=4, keep_order=True, **settings)
    first, last = ([reader.sensed[turn] for reader in readers[-2:]] for turn in (0, -1))
    assert [senses[3:5] for senses in first + last] == [(0, 1), (0, 1), (1, 0), (1, 0)]
    assert [senses[5:] for senses in last] == ends


def test_with_the_wheels_a_robot_gets_raw_senses_and_is_paid_the_strides_that_the_box_gains(readers):
    straight = {
        "light_within_deg": 0,
        "start_turn_deg": 0,
        "start_gap_m": 0,
        "box_length_m": 0.6,
        "goal_m": 2,
    }
    result = run(
        robot=Reader,
        brief={"do": [0.2, 0]},
        drive="wheels",
        steps=0,
        test_poses=1,
        attempt_steps=1,
        **straight,
    )
    sensed = readers[-1].sensed
    assert list(sensed[0]) == ["rays_m", "whiskers_m", "light", "just_placed"]
    assert [senses["just_placed"] for senses in sensed] == [True] + [False] * (len(sensed) - 1)
    assert result.metrics["delivered"] == 1 and readers[-1].paid == pytest.approx(
        (len(sensed) - 1) * 0.05 / 0.15, rel=0.05
    )


def test_robots_that_run_their_own_behaviours_in_their_own_processes_deliver():
    settings = {"drive": "wheels", "policy": "scripted", "test_poses": 1}
    result = run(transport="process", **settings)
    assert result.metrics["delivered"] == 1 and result.digest == run(**settings).digest


@pytest.mark.parametrize(
    "blocker", [{"obstacles": [{"x_m": 5, "y_m": 4.6}]}, {"walls": [[5.5, 4.6, 9, 4.6]]}]
)
def test_an_obstacle_or_a_wall_stops_the_box(blocker):
    settings = {"policy": "scripted", "test_poses": 1, "light_within_deg": 0, "attempt_steps": 25}
    assert (delivered(1, **settings), delivered(1, **settings, **blocker)) == (1, 0)


def test_on_a_map_the_box_starts_wherever_there_is_room(tmp_path):
    room = write_map(tmp_path, " ".join(["#" * 9 + "." * 9] * 9))
    assert delivered(1, map=room, policy="scripted", test_poses=4) >= 0.5
    with pytest.raises(BadInput, match="no room for the box"):
        run(map=room, light_m=30)


def test_a_floor_on_which_one_start_was_luck_is_refused_before_the_run():
    with pytest.raises(BadInput, match=r"no room for the box.* 1,000 tries"):
        run(robots=8, arena_m=3.52, light_within_deg=74.317)
