"""The seven assumptions, and the work that the thesis left undone."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hubbub

EXAMPLES = Path(__file__).parents[3] / "examples"
PARTS = [
    {"radio.loss": 0.2, "radio.duplicate": 0.2, "radio.jitter_s": 1.5},
    {"radio.bit_error_rate": 0.05, "radio.checksum": False},
    {"radio.acks": True},
    {"robots": 5, "bystanders": 2, "radio.access": "aloha"},
    {"sense_noise": {"lost": 0.1, "flipped": 0.1, "late": 0.1}},
    {"reward_noise": {"lost": 0.1, "flipped": 0.1, "late": 0.1}},
    {"timeline": [{"at_s": 5, "until_s": 15, "crash": 0}, {"at_s": 20, "crash": 1}]},
    {"watch": "current", "watch_error": 0.1},
    {"watch": "previous"},
    {"drift_m": 3, "drift_s": 10},
    {"steps": 3},
    {"steps": 2, "reinforce_at": "end"},
    {"eligibility": [1, 0.5]},
    {"slots": [2, 1], "concepts": None, "held_out": 0.5},
    {"reinforcement": "individual"},
    {"sensors": [2, 2], "irrelevant_sensors": 1, "generalise": True},
    {"sensors": [2, 2], "context_mismatch": 0.3, "broadcast_context": True},
    {"signals": 3, "thrift": 0.9},
    {"leader": "rotating"},
    {"enrol": True},
    {"silence": "input"},
    {"new_meanings": [[0, 1, 0]], "until_s": 40},
    {"robot": {"1": f"{EXAMPLES}/gossip.py:Gossip"}},
]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=7), st.sampled_from(["interval", "win-stay", "q"]))
def test_any_parts_combine_and_repeat_themselves(parts, learner):
    chosen = {"robots": 3, "concepts": 4, "max_iterations": 40, "learner": learner, "test_rounds": 1}
    for part in parts:
        chosen |= part
    first, second = (hubbub.run("asrl", seed=1, transport="inline", **chosen) for _ in range(2))
    assert (first.digest, first.metrics) == (second.digest, second.metrics)


def test_bystanders_spoil_signals_only_if_they_talk_over_them(run):
    crowd = {"robots": 6, "bystanders": 4, "talkativeness": 1, "until_s": 200}
    # Starts are uniform over ten airtimes, so two frames miss each other with chance 0.9².
    assert run(radio={"access": "aloha"}, **crowd).metrics["spoiled"] == pytest.approx(1 - 0.81**4, abs=0.12)
    assert run(radio={"access": "turns"}, **crowd).metrics["spoiled"] == 0


def test_acknowledgements_repair_loss(run):
    assert run(radio={"loss": 0.3, "acks": True}, until_s=200).metrics["spoiled"] < 0.02


def test_a_watcher_copies_its_neighbour_without_a_signal_but_that_is_no_language(run):
    result = run(watch="current", silence="input", radio={"muted": True}, max_iterations=500)
    assert result.metrics["training_success_rate"] > 0.8
    assert result.outcome == "timed_out"


def test_a_drifting_follower_is_out_of_range_as_long_as_its_path_says(run):
    # 1 + 4 sin² is past the range of 3 m half of the time.
    result = run(drift_m=4, drift_s=20, until_s=1000)
    assert result.radio["fates"]["out_of_range"] / result.radio["sent"] == pytest.approx(0.5, abs=0.05)
    assert result.outcome == "finished"


@pytest.mark.parametrize("when", ["step", "end"])
@pytest.mark.parametrize("reinforcement", ["task", "individual"])
def test_one_signal_comes_to_mean_a_sequence(run, when, reinforcement):
    result = run(concepts=2, steps=3, reinforce_at=when, reinforcement=reinforcement, trace_decay=0)
    assert [row[3] for row in result.tables[0].rows] == ["0 then 1 then 0", "1 then 0 then 1"]
    assert result.radio["sent"] == result.metrics["iterations"]


def test_late_verdicts_teach_only_robots_that_credit_the_right_turn(run):
    late = {"reward_noise": {"late": 1, "late_turns": 2}, "concepts": 5, "max_iterations": 1000}
    assert run(eligibility=[0, 0, 1], **late).outcome == "finished"
    assert run(**late).outcome == "timed_out"


@pytest.mark.parametrize("forgetting", [{"window": 5}, {"discount": 0.7}], ids=str)
def test_with_forgetting_a_long_past_is_unlearned_as_soon_as_a_short_one(mean, run, forgetting):
    swap = {"learner": "interval", "concepts": 2, "new_meanings": [[0, 1, 1], [1, 0, 0]], "until_s": 1000}
    assert mean("adapt_iterations", 3, **swap | forgetting) < 100
    assert run(max_iterations=200, **swap).outcome == "timed_out"


@pytest.mark.slow
def test_win_stay_learns_ten_concepts_twenty_times_as_fast_as_the_thesis(mean):
    assert mean("iterations", 20, concepts=10) < 15_011.61 / 20


@pytest.mark.parametrize("learner", ["q", f"{EXAMPLES}/thompson.py:Thompson"], ids=["q", "own"])
def test_other_learners_make_a_language(run, learner):
    assert run(learner=learner, concepts=2).metrics["accuracy"] == 1


def test_each_newcomer_costs_the_same_however_large_the_team(mean):
    two, eight, twenty = (mean("iterations", 4, robots=n, concepts=4, enrol=True) for n in (2, 8, 20))
    assert eight < 2000
    assert (twenty - eight) / 12 == pytest.approx((eight - two) / 6, rel=0.3)


def test_every_rotating_leader_is_understood(run):
    result = run(robots=3, leader="rotating")
    assert [(row[0], row[-1]) for row in result.tables[0].rows] == [(n, "yes") for n in "000111222"]


def test_followers_in_another_context_need_the_leaders(run):
    apart = {"concepts": 4, "sensors": [2], "context_mismatch": 0.4, "until_s": 600}
    assert run(**apart).metrics["spoiled"] == pytest.approx(0.4 / 2, abs=0.06)
    assert run(broadcast_context=True, **apart).metrics["success_rate"] == 1


@pytest.mark.parametrize("learner", ["interval", "win-stay"])
def test_thrift_leaves_spare_signals_unused(run, learner):
    spare = {"concepts": 4, "sensors": [2], "signals": 4, "learner": learner, "max_iterations": 500}
    used = {
        thrift: {run(seed, thrift=thrift, **spare).metrics["signals_used"] for seed in range(6)}
        for thrift in (0, 1)
    }
    assert used[1] == {2}
    assert max(used[0]) > 2


def test_ignoring_irrelevant_sensors_saves_more_than_half(mean):
    sensors = {"concepts": 4, "sensors": [2, 2, 2, 2], "irrelevant_sensors": 3}
    assert mean("iterations", 2, generalise=True, **sensors) < mean("iterations", 2, **sensors) / 2


def test_only_a_compositional_language_covers_phrases_never_trained(run):
    phrases = {"robots": 3, "slots": [2, 2], "held_out": 0.5, "max_iterations": 10_000}
    by_word, whole = run(**phrases).metrics, run(compositional=False, **phrases).metrics
    assert (by_word["accuracy"], by_word["unseen_accuracy"], by_word["topographic_similarity"]) == (1, 1, 1)
    assert (whole["accuracy"], whole["unseen_accuracy"]) == (1, 0)


def test_a_compositional_sequence_is_learned_word_by_word(run):
    assert run(slots=[2, 2], steps=2, held_out=1).metrics["unseen_accuracy"] == 1


def test_a_language_outlives_its_speakers_only_if_they_go_one_by_one(mean):
    def continuity(*times_s):
        timeline = [{"at_s": at_s, "restart": robot} for robot, at_s in enumerate(times_s)]
        return mean("continuity", 4, concepts=4, patience=30, timeline=timeline, until_s=1200)

    assert continuity(900, 700) == 1
    assert continuity(700, 700) < 0.7


class Literal(hubbub.Robot):
    def on_turn(self, turn):
        return hubbub.Act(turn.heard[-1].body)


def test_the_thesis_leader_finds_the_dialect_of_a_follower_that_has_only_one(mean):
    assert mean("accuracy", 12, concepts=2, learner="interval", robot={1: Literal}) == 1


def test_rotating_leaders_agree_without_a_coin(run, monkeypatch):
    monkeypatch.setattr("hubbub.agents.asrl.robots.Coin", None)
    results = [
        run(seed, concepts=2, learner="interval", leader="rotating", max_iterations=200) for seed in range(4)
    ]
    assert "finished" in {result.outcome for result in results}
