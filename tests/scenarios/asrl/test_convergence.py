"""When a team counts as converged."""

import pytest

from hubbub import Act, Robot
from hubbub.agents.asrl.robots import Speaker
from hubbub.agents.learners import WinStay

NOISES = {
    "loss": {"radio.loss": 0.4},
    "garbling": {"radio.bit_error_rate": 0.05, "radio.checksum": False},
    "senses": {"sense_noise.flipped": 0.2},
    "rewards": {"reward_noise.flipped": 0.2},
    "contexts": {"concepts": 4, "sensors": [2], "context_mismatch": 0.4},
    "none": {"reinforcement": "individual"},
}


class Fluent(Robot):
    """Says and does the order. As a follower, it fails on purpose at the times in its brief."""

    def on_turn(self, turn):
        if (order := turn.senses[0]) >= 0:
            return Act(order, [order])
        return Act(
            turn.heard[-1].body if turn.heard and turn.time_s not in self.brief.get("slips", ()) else None
        )


class Touchy(Fluent):
    """As the leader, it gives up an order for good when it is punished for it, and tells the test."""

    given_up = None

    def __init__(self):
        self.order, self.given_up = -1, set()
        if self.id == 0:
            Touchy.given_up = self.given_up

    def on_turn(self, turn):
        if turn.reward < 0 and self.order >= 0:
            self.given_up.add(self.order)
        self.order = turn.senses[0]
        return Act() if self.order in self.given_up else super().on_turn(turn)


class Restless(WinStay):
    def best(self, cue):
        self.rng.random()
        return super().best(cue)


class RestlessSpeaker(Speaker):
    def on_tables(self):
        self.rng.random()
        return super().on_tables()


def test_convergence_takes_three_successes_with_no_failure_between(run):
    assert run(robot=Fluent, concepts=1).metrics["iterations"] == 3
    assert run(robot=Fluent, concepts=1, brief={"slips": [3]}).metrics["iterations"] == 6


def test_a_lost_signal_neither_advances_nor_resets_the_count(run):
    metrics = run(robot=Fluent, concepts=1, radio={"drops": [[0, 2]]}, exam=False).metrics
    assert (metrics["iterations"], metrics["spoiled"], metrics["training_success_rate"]) == (4, 0.25, 0.75)


def test_the_success_rate_is_of_the_work_after_converging_and_not_of_the_streak(run):
    fluent = {"robot": Fluent, "concepts": 1, "brief": {"slips": [1, 6, 7]}}
    assert "success_rate" not in run(**fluent).metrics
    assert run(until_s=4, **fluent).metrics["success_rate"] is None
    metrics = run(until_s=14, **fluent).metrics
    assert (metrics["training_success_rate"], metrics["success_rate"]) == (3 / 4, 8 / 10)


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_a_team_that_has_converged_gets_every_task_right(run, noise):
    results = [run(seed, patience=2, max_iterations=400, **noise) for seed in range(12)]
    assert {result.metrics["accuracy"] for result in results if result.outcome == "finished"} == {1}


def test_under_noise_a_robot_without_tables_must_do_each_task_three_times_more(run):
    lossy = {"robot": Fluent, "concepts": 1, "radio": {"drops": [[0, 2], [0, 4]]}}
    assert run(**lossy).metrics["iterations"] == 4 + 4  # the exam's first try is lost too
    assert run(max_iterations=7, **lossy).outcome == "timed_out"
    assert run(brief={"slips": [6]}, **lossy).metrics["iterations"] == 4 + 2 + 3 + 3


def test_the_exam_catches_a_robot_without_tables_that_has_lost_a_habit(run):
    def losses_of_converged_teams(exam):
        touchy = {
            "robot": Touchy,
            "exam": exam,
            "radio": {"loss": 0.05},
            "max_iterations": 30,
            "test_rounds": 0,
        }
        return {bool(Touchy.given_up) for seed in range(150) if run(seed, **touchy).outcome == "finished"}

    assert losses_of_converged_teams(exam=False) == {False, True}
    assert losses_of_converged_teams(exam=True) == {False}


@pytest.mark.parametrize("own", [{"learner": Restless}, {"robot": RestlessSpeaker}], ids=["learner", "robot"])
def test_a_trace_changes_nothing_even_if_reading_the_tables_draws(run, own, tmp_path):
    assert run(concepts=5, **own).digest == run(concepts=5, out=tmp_path / "run", **own).digest
