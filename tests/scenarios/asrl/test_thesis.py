"""The thesis's experiments, and its rule for convergence."""

import tomllib
from pathlib import Path
from statistics import mean as mean_of

import pytest

import hubbub
from hubbub import Act, Robot
from hubbub.scenarios import asrl

STUDIES = Path(asrl.__file__).parent / "studies/yanco"
LANGUAGES = {"basic": {}, "context": {"concepts": 4, "sensors": [2]}, "compositional": {"slots": [2, 2]}}
every_language = pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)


class Fluent(Robot):
    """Says and does the order. As a follower, it fails on purpose at the times in its brief."""

    def on_turn(self, turn):
        if (order := turn.senses[0]) >= 0:
            return Act(order, [order])
        return Act(
            turn.heard[-1].body if turn.heard and turn.time_s not in self.brief.get("slips", ()) else None
        )


def test_the_studies_hold_100_cells_of_which_those_over_10000_are_slow():
    cells = [
        cell for path in STUDIES.iterdir() for cell in tomllib.loads(path.read_text())["variants"].values()
    ]
    assert (len(cells), sum("slow" in cell for cell in cells)) == (100, 20)
    for cell in cells:
        thesis = cell["paper"]["iterations"]
        assert cell["max_iterations"] == 2 * thesis["max"]
        assert ("slow" in cell) == (thesis["mean"] > 10_000)


@pytest.mark.parametrize(
    ("table", "variant", "runs"),
    [
        ("B.1", "3 concepts", 80),
        ("B.2", "3 concepts", 40),
        ("5.1", "4 concepts", 30),
        ("B.10", "4+4+4, word", 20),
    ],
)
def test_a_small_cell_takes_about_as_long_as_in_the_thesis(table, variant, runs):
    study = tomllib.loads((STUDIES / f"{table}.toml").read_text())
    cell = {"robots": study["robots"]} | study["variants"][variant]
    thesis = cell.pop("paper")["iterations"]["mean"]
    results = [hubbub.run("asrl", seed=seed, transport="inline", **cell) for seed in range(runs)]
    converged = [result.metrics["iterations"] for result in results if result.outcome == "finished"]
    assert len(converged) > 0.7 * runs
    assert 0.75 < mean_of(converged) / thesis < 1.33


def test_convergence_takes_three_successes_with_no_failure_between(run):
    assert run(robot=Fluent, concepts=1).metrics["iterations"] == 3
    assert run(robot=Fluent, concepts=1, brief={"slips": [3]}).metrics["iterations"] == 6


def test_a_lost_signal_neither_advances_nor_resets_the_count(run):
    metrics = run(robot=Fluent, concepts=1, radio={"drops": [[0, 2]]}).metrics
    assert (metrics["iterations"], metrics["spoiled"], metrics["training_success_rate"]) == (4, 0.25, 0.75)


def test_the_success_rate_is_of_the_work_after_converging_and_not_of_the_streak(run):
    fluent = {"robot": Fluent, "concepts": 1, "brief": {"slips": [1, 6, 7]}}
    assert "success_rate" not in run(**fluent).metrics
    assert run(until_s=4, **fluent).metrics["success_rate"] is None
    metrics = run(until_s=14, **fluent).metrics
    assert (metrics["training_success_rate"], metrics["success_rate"]) == (3 / 4, 8 / 10)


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
    results = (run(seed, learner="interval", concepts=2, max_iterations=300) for seed in range(50))
    stuck = next(result for result in results if result.outcome == "timed_out")
    assert "Tasks 0 and 1 share signal" in str(stuck)
    assert (stuck.metrics["homonyms"], stuck.metrics["information_bits"]) == (1, 0)


def test_seeds_give_every_dialect_of_three_signals(run):
    dialects = {tuple(row[1] for row in run(seed).tables[0].rows) for seed in range(40)}
    assert len(dialects) == 3 * 2 * 1


def test_individual_reinforcement_is_quicker_for_two_robots(mean):
    thesis = {"learner": "interval", "concepts": 4}  # 126 iterations against 340
    assert mean("iterations", 5, reinforcement="individual", **thesis) < 200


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
