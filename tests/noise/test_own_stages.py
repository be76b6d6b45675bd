"""Whatever a user's stage does, every pair keeps one fate, or the run fails and says why."""

from pathlib import Path

import numpy as np
import pytest
from chatter_runs import near_rate, talk, together
from radio_cases import check_radio

from hubbub import RunFailed, Stage


def stage(change, name="Mine"):
    def apply(self, frames):
        for frame in frames:
            change(frame)

    return type(name, (Stage,), {"apply": apply})


def test_a_stage_from_a_file_gives_its_own_fate():
    file = f"{Path(__file__).parents[2]}/examples/flat_battery.py:FlatBattery"
    run = talk(together(6), 200, {"stages": [file]})
    assert near_rate(run.fates["too_weak"], 6000, 0.4975)  # the mean of n / 200 for n below 200


def test_a_stage_with_a_stock_stages_name_draws_independently_of_it():
    class Loss(Stage):
        def apply(self, frames):
            for frame, listener, _ in self.draws(frames, below=0.5):
                frame.fates[listener] = "mine"

    run = talk(together(6), 100, {"loss": 0.5, "stages": [Loss]})
    assert near_rate(run.fates["delivered"], 3000, 0.25)


@pytest.mark.parametrize("robots", [3, 6])
def test_a_stage_can_go_through_its_draws_twice_in_a_swarm_of_any_size(robots):
    class Counting(Stage):
        def apply(self, frames):
            hits = self.draws(frames)
            self.figures["hits"] = sum(1 for _ in hits)
            for frame, listener, _ in hits:
                frame.fates[listener] = "mine"

    assert talk(together(robots), 1, {"stages": [Counting]}).fates == {"mine": robots * (robots - 1)}


def halving(name, **attributes):
    def apply(self, frames):
        for frame, listener, _ in self.draws(frames, below=0.5):
            frame.fates[listener] = "mine"

    return type(name, (Stage,), {"apply": apply, **attributes})


@pytest.mark.parametrize(
    "stages",
    [
        [halving("Fog"), halving("Fog")],
        [halving("Fog")] * 2,
        [halving("Fog", purpose="weather"), halving("Rain", purpose="weather")],
    ],
    ids=["one name", "one class", "one purpose"],
)
def test_two_stages_never_share_their_draws(stages):
    assert near_rate(talk(together(6), 100, {"stages": stages}).fates["delivered"], 3000, 0.25)


def test_a_stages_draws_follow_its_purpose_and_not_its_name_or_place():
    def digest(*stages):
        return talk(together(3), 10, {"stages": list(stages)}).result.digest

    fog = digest(halving("Fog"))
    assert fog == digest(stage(lambda frame: None), halving("Renamed", purpose="Fog"))
    assert fog != digest(halving("Fog", purpose="another"))


def test_only_a_listener_that_has_no_fate_yet_can_be_given_one():
    deafen = stage(lambda frame: frame.fates.update(dict.fromkeys(np.arange(9), "deaf")))
    run = talk([*together(3), [5, 0]], 1, {"drops": [[0, 0, 1]], "stages": [deafen]})
    assert run.fates == {"deaf": 5, "dropped": 1, "out_of_range": 6}
    check_radio(run.result, run.frames)


@pytest.mark.parametrize("transport", ["inline", "process"])
def test_a_lag_may_be_a_float_and_a_body_an_array(transport):
    def change(frame):
        frame.lag_ns, frame.body = frame.lag_ns + 1.5e9, np.arange(2)

    run = talk(together(2), 3, {"stages": [stage(change)]}, transport=transport)
    assert run.heard(1) == [(2, 0, [0, 1])]


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [
        (stage(lambda frame: setattr(frame, "lag_ns", -1)), "Mine left lag_ns at -1"),
        (stage(lambda frame: setattr(frame, "listeners", ())), "Mine added or removed"),
        (type("Mine", (Stage,), {"apply": lambda self, frames: frames.pop()}), "Mine added or removed"),
        (stage(lambda frame: frame.fates.update({1: True})), "Mine gave the fate True"),
        (stage(lambda frame: frame.fates.update({1: "delivered"})), "Mine gave the fate 'delivered'"),
        (stage(lambda frame: setattr(frame, "body", {1})), "a set cannot be sent"),
        (halving("Mine", purpose=7), "Mine has the purpose 7"),
        (type("Mine", (Stage,), {"__init__": lambda self: 1 / 0}), "ZeroDivisionError"),
    ],
)
def test_a_stage_that_breaks_the_rules_fails_the_run(kind, complaint):
    with pytest.raises(RunFailed, match=complaint):
        talk(together(2), 2, {"stages": [kind]})
