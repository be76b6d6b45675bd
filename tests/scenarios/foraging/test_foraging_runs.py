"""Whole runs: the paper's claims in small, their controls, and what a user can get wrong."""

import json
import subprocess
import sys
from itertools import takewhile
from math import atan2, remainder, tau
from statistics import mean

import pytest

import hubbub
from hubbub import Act, BadInput, Learner, RewardRule, Robot, RunFailed
from hubbub.agents.foraging.terms import Cue, Senses


def run(seed=0, **settings):
    return hubbub.run("foraging", seed=seed, **{"transport": "inline"} | settings)


def metrics_of(runs, **settings):
    results = [run(seed, **settings).metrics for seed in range(runs)]
    return {name: mean(each[name] or 0 for each in results) for name in results[0]}


@pytest.mark.slow
def test_most_groups_learn_and_then_collect_faster_than_greedy_ones():
    learned, greedy = metrics_of(6), metrics_of(6, policy="greedy")
    assert learned["learned"] > 0.8 and learned["collection_s"] < 0.9 * greedy["collection_s"]
    assert learned["pucks_collected"] == 24 < learned["training_pucks"]


@pytest.mark.parametrize(
    ("control", "yielding", "sharing"),
    [({"reward": "individual"}, 0, 0), ({"solid": False}, 0, 1), ({"placebo": "tips"}, 1, 0)],
    ids=str,
)
@pytest.mark.slow
def test_a_rule_is_not_learned_where_it_does_not_pay(control, yielding, sharing):
    metrics = metrics_of(3, pucks=0, **control)
    assert (metrics["yielding"], metrics["sharing"]) == (pytest.approx(yielding, abs=0.4), sharing)


def test_under_the_placebo_a_meeting_costs_the_same_whatever_is_done():
    values = run(placebo="meetings", pucks=0, minutes=40).learned[0]
    # Evenly between nothing and 12 s, at 0.15 a second.
    assert [mean for row in values[:2] for _, mean in row] == pytest.approx([-0.9] * 4, abs=0.25)


def test_when_every_frame_is_lost_shared_reward_changes_nothing():
    shared, individual = (
        run(reward=reward, minutes=8, pucks=2, radio={"loss": 1}) for reward in ("shared", "individual")
    )
    assert shared.radio["sent"] > individual.radio["sent"]
    assert (shared.learned, shared.metrics) == (individual.learned, individual.metrics)


def test_the_timed_test_does_not_change_what_was_learned():
    assert run(minutes=5, pucks=2).learned == run(minutes=5, pucks=0).learned


def test_a_seed_has_one_digest_on_any_transport_recorded_or_not(tmp_path):
    brief = {"minutes": 3, "pucks": 2, "radio": {"loss": 0.2}}
    digest = run(**brief).digest
    assert run(**brief, out=tmp_path / "run").digest == digest
    assert run(**brief, transport="process").digest == digest
    assert run(1, **brief).digest != digest


@pytest.mark.parametrize("variant", [{}, {"table": "full"}, {"learner": "q"}], ids=str)
def test_loaded_tables_collect_exactly_as_those_that_were_saved(tmp_path, variant):
    saved = run(out=tmp_path / "run", minutes=10, pucks=10, **variant)
    loaded = run(load=str(tmp_path / "run"), minutes=0, pucks=10, **variant)
    assert loaded.metrics["learned"] == saved.metrics["learned"]
    assert loaded.metrics["collection_s"] == saved.metrics["collection_s"]
    assert run(minutes=0, pucks=10, **variant).metrics["collection_s"] != saved.metrics["collection_s"]
    assert len(run(load=str(tmp_path / "run"), minutes=0, pucks=0, robots=6, **variant).learned) == 6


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


class Diarist(Robot):
    turns = None

    def on_turn(self, turn):
        self.turns.append((turn.time_s, Senses(*turn.senses)))
        return Act()


def test_a_restarted_forager_has_forgotten_where_pucks_are_and_is_not_paid_again_for_its_puck(monkeypatch):
    monkeypatch.setattr(Diarist, "turns", turns := [])
    # With five broadcasts, a robot has turns on its way home too.
    alone = {"robot": Diarist, "robots": 1, "policy": "greedy", "pucks": 2, "broadcasts": 5}
    run(**alone)
    at_s = next(time_s for time_s, senses in turns if senses.pucks_place_dm and not senses.near_pucks)
    turns.clear()
    run(**alone, timeline=[{"at_s": at_s, "restart": 0}])
    carrying = list(takewhile(lambda senses: senses.have_puck, (each for t, each in turns if t >= at_s)))
    assert {(senses.cue, senses.pucks_place_dm) for senses in carrying} == {(Cue.LISTEN, None)}


def test_a_robot_that_chooses_nothing_forages_as_a_greedy_one():
    metrics = run(robot=Idle, minutes=1, pucks=8).metrics
    assert metrics["collection_s"] == run(policy="greedy", pucks=8).metrics["collection_s"]
    assert metrics["learned"] is None


@pytest.mark.parametrize("do", [3, 9, "stop", [3, 1.5, 2]])
def test_a_senseless_act_fails_the_run_and_names_the_robot(do):
    with pytest.raises(RunFailed, match=r"robot \d did .* but a forager does"):
        run(robot=Idle, brief={"do": do})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"robots": 101, "arena_m": 5}, "only 100 fit .* at least 5.5"),
        ({"placebo": "tips", "drive": "wheels"}, "leave out drive=wheels"),
        ({"body.sensors": ["rays"]}, "behaviours need body.sensors to include"),
        ({"obstacles": [{"x_m": 2.5, "y_m": 2.5, "length_m": 4, "depth_m": 4}]}, "no room for a home"),
        ({"body.top_speed_mps": 1}, "further than its radius"),
        ({"explore": 0.8}, "add up to 1.1"),
        ({"policy": "greedy", "load": __file__}, "policy=learn"),
    ],
)
def test_settings_that_cannot_go_together_are_refused(settings, message):
    with pytest.raises(BadInput, match=message):
        run(**settings)


class Contrary(Learner):
    def choose(self, cue):
        return self.best(cue)

    def learn(self, cue, output, reward):
        assert output == self.best(cue) and 0 <= reward <= 1

    def best(self, cue):
        return int(cue != 0)


def test_your_own_learner_makes_the_choices_and_is_judged_by_them():
    result = run(learner=Contrary, minutes=8, pucks=0)
    assert result.metrics["learned"] and result.learned[0]["best"] == [0, 1, 2, 3]
    assert [[tries > 0 for tries, _ in row] for row in result.learned[0]["values"]] == [[1, 0], *[[0, 1]] * 3]


class Sevens(RewardRule):
    def returns(self, me, episode):
        return dict.fromkeys(episode.keys() - {me}, 7.0)


def test_your_own_rule_says_what_each_choice_was_worth():
    learned = run(reward=Sevens, minutes=8, pucks=0).learned
    assert {mean for tables in learned for row in tables for tries, mean in row if tries} == {7}


def test_robots_that_run_their_own_behaviours_in_their_own_processes_collect_pucks():
    settings = {"drive": "wheels", "minutes": 1, "pucks": 2, "robots": 3, "arena_m": 3}
    result = run(transport="process", **settings)
    assert result.metrics["pucks_collected"] == 2 and result.digest == run(**settings).digest


class Fetcher(Robot):
    """Drives to a puck and home, and never stops of its own will."""

    log = None

    def on_turn(self, turn):
        senses = turn.senses
        self.log.append((senses["puck"], senses["pose"], turn.reward))
        (x_m, y_m, heading_rad), (puck_m, off_rad) = senses["pose"], senses["nearest_puck"]
        if senses["puck"] or puck_m == 5:
            off_rad = remainder(atan2(0.5 - y_m, 0.5 - x_m) - heading_rad, tau)
        return Act((0.15 if abs(off_rad) < 0.5 else 0, 2 * off_rad))


def test_with_the_wheels_a_robot_is_held_while_its_gripper_works_and_paid_at_home(monkeypatch):
    monkeypatch.setattr(Fetcher, "log", log := [])
    body = {"sensors": ["pose", "puck", "nearest_puck"], "puck_m": 5}
    result = run(robot=Fetcher, robots=1, drive="wheels", policy="greedy", pucks=2, arena_m=3, body=body)
    pucks, places, rewards = zip(*log)
    picked = pucks.index(True)
    assert places[picked] == places[picked + 12] != places[picked + 13]  # 3 s
    assert result.metrics["pucks_collected"] == 2 and rewards.index(3) == pucks.index(False, picked)


def test_checking_settings_does_not_import_numba():
    code = (
        "import sys, hubbub.settings.plan as p; p.make_plan('foraging', {}); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
