import pytest

from hubbub import Act, BadInput, Robot, RunFailed
from hubbub.agents.learners import WinStay


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sensors": [2]}, "multiple of 2"),
        ({"irrelevant_sensors": 1}, r"sensors is \[\]"),
        ({"slots": [2, 2], "concepts": 4}, "slots make 8"),
        ({"slots": []}, "must list 1 to"),
        ({"slots": [100, 100, 100]}, "the limit is 10,000"),
        ({"concepts": 5000}, "the limit is 20,000,000"),
        ({"reinforcement": "word"}, "needs a compositional language"),
        ({"held_out": 0.5}, "needs slots"),
        ({"bystanders": 2}, "less than robots"),
        ({"window": 10}, "learner win-stay has no window"),
        ({"learner": "interval", "window": 10, "discount": 0.9}, "Set one of them"),
        ({"eligibility": [0]}, "not all 0"),
        ({"new_meanings": [[0, 3, 3]]}, "end at 2"),
        ({"listen_s": 1e6}, "Lower until_s or max_iterations"),
        ({"load": "nowhere"}, "nowhere"),
    ],
    ids=str,
)
def test_settings_that_make_no_sense_are_refused_with_the_reason(run, given, message):
    with pytest.raises(BadInput, match=message):
        run(**given)


class Babbler(Robot):
    def on_turn(self, turn):
        return Act({"no": "action"}, [float("nan"), {"no": "signal"}])


class Wild(WinStay):
    def choose(self, cue):
        return self.outputs


@pytest.mark.parametrize("reinforcement", ["task", "individual"])
def test_nonsense_is_a_wrong_action(run, reinforcement):
    result = run(robot=Babbler, reinforcement=reinforcement, watch="current", max_iterations=10)
    assert (result.outcome, result.metrics["accuracy"]) == ("timed_out", 0)


def test_a_learner_that_chooses_no_output_is_named(run):
    with pytest.raises(RunFailed, match="Wild chose 3, but outputs end at 2"):
        run(learner=Wild)
