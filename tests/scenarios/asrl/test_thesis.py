"""The thesis's experiments."""

import math
import tomllib
from pathlib import Path
from statistics import mean as mean_of

import pytest

import hubbub
from hubbub.agents.asrl.robots import Speaker
from hubbub.scenarios import asrl

STUDIES = Path(asrl.__file__).parent / "studies/yanco"
LANGUAGES = {"basic": {}, "context": {"concepts": 4, "sensors": [2]}, "compositional": {"slots": [2, 2]}}
every_language = pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)


def test_the_studies_hold_100_cells_of_which_those_over_10000_are_slow():
    cells = [
        cell
        for path in STUDIES.glob("*.toml")
        for cell in tomllib.loads(path.read_text())["variants"].values()
    ]
    assert (len(cells), sum("slow" in cell for cell in cells)) == (100, 20)
    for cell in cells:
        thesis = cell["paper"]["iterations"]
        # The thesis gives its own cut-off only for table B.4, the one with failures.
        cut_off = 1_000_000 if thesis.get("unconverged") else math.inf
        assert cell["max_iterations"] == min(2 * thesis["max"], cut_off)
        assert ("slow" in cell) == (thesis["mean"] > 10_000)


@pytest.mark.parametrize(
    ("table", "variant", "runs"),
    [
        ("B.1", "2 concepts", 40),
        ("B.1", "3 concepts", 80),
        ("B.2", "3 concepts", 40),
        ("5.1", "4 concepts", 30),
        ("B.9", "1+1+1 words", 100),
        ("B.10", "10+1+1, word", 20),
    ],
)
@pytest.mark.slow
def test_a_small_cell_takes_about_as_long_as_in_the_thesis(table, variant, runs):
    study = tomllib.loads((STUDIES / f"{table}.toml").read_text())
    cell = {"robots": study["robots"]} | study["variants"][variant]
    thesis = cell.pop("paper")["iterations"]["mean"]
    results = [hubbub.run("asrl", seed=seed, transport="inline", **cell) for seed in range(runs)]
    assert {result.outcome for result in results} == {"finished"}
    assert 0.8 < mean_of(result.metrics["iterations"] for result in results) / thesis < 1.25


def test_a_crash_after_converging_is_named_in_place_of_the_language(run):
    result = run(until_s=900, timeline=[{"at_s": 600, "crash": 0}])
    assert list(result.remarks) == ["A task needs the whole team, and these robots have crashed: 0."]


@every_language
def test_a_language_forms_under_loss_and_is_right_on_a_clean_channel(run, language):
    result = run(radio={"loss": 0.2}, **language)
    assert (result.outcome, result.metrics["accuracy"]) == ("finished", 1)
    assert 0 < result.metrics["spoiled"] < 0.5
    assert {row[-1] for row in result.tables[0].rows} == {"yes"}


@every_language
def test_processes_and_a_trace_leave_the_digest_alone(run, language, tmp_path):
    noisy = {"radio": {"loss": 0.2}, "learner": "interval", "max_iterations": 60} | language
    assert run(**noisy).digest == run(transport="process", out=tmp_path / "run", **noisy).digest


@pytest.mark.parametrize(
    "radio", [{"muted": True}, {"loss": 1}, {"range_m": 0.5}, {"shuffle": True}], ids=str
)
def test_no_language_is_reported_over_a_radio_that_carries_nothing(run, radio):
    result = run(radio=radio, concepts=4, silence="input", max_iterations=1000)
    assert result.outcome == "timed_out"
    assert result.metrics["training_success_rate"] < 0.3  # chance is a quarter


def test_a_run_with_too_few_signals_says_so(run):
    result = run(signals=2, max_iterations=300)
    assert result.outcome == "timed_out"
    assert "Too few signals: 2 cannot tell 3 tasks apart" in str(result)


def test_a_run_that_is_stuck_names_the_tasks_on_one_signal(run):
    class Monotone(Speaker):
        def on_tables(self):
            return super().on_tables() | {"says": [[0, 0, -1, 0], [1, 0, -1, 0]]}

    stuck = run(robot=Monotone, concepts=2, max_iterations=300)
    assert "Tasks 0 and 1 share signal" in str(stuck)
    assert (stuck.metrics["homonyms"], stuck.metrics["information_bits"]) == (1, 0)


def test_seeds_give_every_dialect_of_three_signals(run):
    dialects = {tuple(row[1] for row in run(seed).tables[0].rows) for seed in range(40)}
    assert len(dialects) == 3 * 2 * 1


def test_two_signals_make_both_dialects_and_never_get_stuck(run):
    results = [run(seed, learner="interval", concepts=2, max_iterations=48) for seed in range(60)]
    assert {result.outcome for result in results} == {"finished"}
    assert {tuple(row[1] for row in result.tables[0].rows) for result in results} == {("0", "1"), ("1", "0")}


def test_a_new_meaning_can_part_a_signal_from_its_action(run):
    result = run(learner="interval", window=4, concepts=2, new_meanings=[[0, 1, 0]])
    assert [row[2:4] for row in result.tables[0].rows] == [["1", "0"], ["1", "1"]]


def test_a_wholly_blank_phrase_takes_an_iteration_but_is_no_task(run):
    result = run(slots=[1, 1], until_s=2000)
    assert result.radio["sent"] / result.sim_s == pytest.approx(3 / 4, abs=0.04)
    assert result.metrics["training_success_rate"] == result.metrics["success_rate"] == 1


def test_a_run_of_one_blank_phrase_has_no_rates(run):
    results = [run(seed, slots=[1, 1], max_iterations=1) for seed in range(20)]
    assert {result.metrics["spoiled"] for result in results} == {0, None}


def test_individual_reinforcement_is_quicker_for_two_robots(mean):
    thesis = {"learner": "interval", "concepts": 4}  # 126 iterations against 340
    individual = mean("iterations", 12, reinforcement="individual", **thesis)
    assert individual < mean("iterations", 12, reinforcement="task", **thesis) / 1.5


def test_a_lone_robot_sends_nothing(run):
    result = run(robots=1, learner="interval")
    assert (result.outcome, result.radio["sent"], result.metrics["accuracy"]) == ("finished", 0, 1)


def test_leader_and_followers_adapt_to_a_task_that_parts_them(run):
    result = run(robots=3, concepts=2, learner="interval", new_meanings=[[0, 0, 1]])
    assert result.outcome == "finished"
    assert [row[2:4] for row in result.tables[0].rows] == [["0", "1"], ["1", "1"]]
    assert 6 <= result.metrics["adapt_iterations"] <= result.metrics["iterations"] - 6


def test_knowing_the_others_last_action_slows_learning(mean):
    assert mean("iterations", 5, watch="previous") > 2 * mean("iterations", 5)
