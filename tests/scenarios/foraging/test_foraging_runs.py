"""Whole runs: the paper's claims in small, their controls, and what a user can get wrong."""

import json
import subprocess
import sys
from statistics import mean

import pytest

import hubbub
from hubbub import Act, BadInput, Robot, RunFailed


def run(seed=0, **settings):
    return hubbub.run("foraging", seed=seed, **{"transport": "inline"} | settings)


def average(metric, runs=10, **settings):
    return mean(run(seed, **settings).metrics[metric] for seed in range(runs))


def test_social_robots_collect_faster_than_greedy_ones_over_thirty_paired_seeds():
    assert average("collection_s", 30, policy="social") < 0.85 * average("collection_s", 30, policy="greedy")


def test_most_groups_learn_and_then_collect_faster_than_greedy_ones():
    results = [run(seed).metrics for seed in range(20)]
    assert mean(each["learned"] for each in results) >= 0.75
    assert mean(each["collection_s"] for each in results) < 0.85 * average(
        "collection_s", 20, policy="greedy"
    )


def test_with_individual_reward_few_groups_learn():
    assert average("learned", reward="individual", pucks=0) < 0.2


def test_where_robots_pass_through_each_other_they_learn_to_share_but_not_to_yield():
    results = [run(seed, solid=False, pucks=0).metrics for seed in range(10)]
    assert not any(each["yielding"] for each in results)
    assert mean(each["sharing"] for each in results) >= 0.75


def test_when_every_frame_is_lost_shared_reward_changes_nothing():
    shared, individual = (run(reward=reward, radio={"loss": 1}) for reward in ("shared", "individual"))
    assert shared.radio["sent"] > individual.radio["sent"]
    assert (shared.learned, shared.metrics) == (individual.learned, individual.metrics)


def test_the_timed_test_does_not_change_what_was_learned():
    assert run(minutes=5).learned == run(minutes=5, pucks=0).learned


def test_a_seed_has_one_digest_on_any_transport_recorded_or_not(tmp_path):
    brief = {"minutes": 3, "pucks": 2, "radio": {"loss": 0.2}}
    digest = run(**brief).digest
    assert run(**brief, out=tmp_path / "run").digest == digest
    assert run(**brief, transport="process").digest == digest
    assert run(1, **brief).digest != digest


def test_loaded_tables_collect_exactly_as_those_that_were_saved(tmp_path):
    saved = run(out=tmp_path / "run")
    loaded = run(load=str(tmp_path / "run"), minutes=0)
    assert loaded.metrics["learned"] == saved.metrics["learned"]
    assert loaded.metrics["collection_s"] == saved.metrics["collection_s"]
    assert run(minutes=0).metrics["collection_s"] != saved.metrics["collection_s"]
    assert len(run(load=str(tmp_path / "run"), minutes=0, pucks=0, robots=6).learned) == 6


@pytest.mark.parametrize("learned", [[], [[[[1, 0.0], [1, 0.0]]] * 3], [[[[-1, 0.0], [1, 0.0]]] * 4], "text"])
def test_tables_of_the_wrong_shape_are_refused(tmp_path, learned):
    file = tmp_path / "learned.json"
    file.write_text(
        json.dumps({"format": "hubbub-learned", "version": 1, "scenario": "foraging", "learned": learned})
    )
    with pytest.raises(BadInput, match=r"holds no robot's tables|do not fit the stock robot"):
        run(load=str(file))


def test_a_test_that_is_cut_off_says_so_and_gives_its_length():
    result = run(policy="greedy", test_minutes=1)
    assert (result.outcome, result.metrics["collection_s"]) == ("timed_out", 60)


def test_robots_keep_going_through_every_kind_of_noise_and_crash():
    noise = {"lost": 0.2, "flipped": 0.2, "late": 0.2}
    radio = {"bit_error_rate": 0.02, "checksum": False, "duplicate": 0.3, "jitter_s": 20, "shuffle": True}
    timeline = [{"at_s": 100, "crash": 1}, {"at_s": 200, "restart": 2}, {"at_s": 700, "restart": 3}]
    result = run(minutes=10, pucks=8, radio=radio, sense_noise=noise, reward_noise=noise, timeline=timeline)
    assert result.outcome == "finished"
    assert [tables is None for tables in result.learned] == [False, True, False, False]


class Idle(Robot):
    def on_turn(self, turn):
        return Act(self.brief.get("do"), say=[7])


def test_a_robot_that_chooses_nothing_forages_as_a_greedy_one():
    metrics = run(robot=Idle, minutes=1).metrics
    assert metrics["collection_s"] == run(policy="greedy").metrics["collection_s"]
    assert metrics["learned"] is None


@pytest.mark.parametrize("do", [3, 9, "stop", [3, 1.5, 2]])
def test_a_senseless_act_fails_the_run_and_names_the_robot(do):
    with pytest.raises(RunFailed, match=r"robot \d did .* but a forager does"):
        run(robot=Idle, brief={"do": do})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"robots": 101, "arena_m": 5}, "only 100 fit .* at least 5.5"),
        ({"explore": 0.8}, "add up to 1.1"),
        ({"policy": "greedy", "load": __file__}, "policy=learn"),
    ],
)
def test_settings_that_cannot_go_together_are_refused(settings, message):
    with pytest.raises(BadInput, match=message):
        run(**settings)


def test_checking_settings_does_not_import_numba():
    code = (
        "import sys, hubbub.settings.plan as p; p.make_plan('foraging', {}); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
