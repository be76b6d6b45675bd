"""What worlds plot and robots log."""

import math

import numpy as np
import pytest

import hubbub
from hubbub import Act, Acts, ArrayRobot, Findings, Robot, RunFailed, World
from hubbub.broker.record.curves import MAX_CURVES, MAX_POINTS
from hubbub.broker.trace_reader import Plot, TraceReader
from hubbub.settings.catalogue import SHIPPED


class Logger(Robot):
    def __init__(self):
        self.log("born", self.id)

    def on_turn(self, turn):
        if self.brief["logs"]:
            self.log("level", np.float32(10 * self.id + turn.time_s))
            self.log("level", math.nan)
        return Act(say=[1])


class Loggers(ArrayRobot):
    def on_turns(self, turns):
        if self.brief["logs"]:
            self.log("level", 10 * self.ids[turns.rows] + turns.time_s)
        return Acts(say=np.ones(len(turns.rows)))


@pytest.mark.parametrize("robot", [Logger, Loggers])
@pytest.mark.parametrize("transport", ["inline", "process"])
def test_what_robots_log_is_a_curve_of_their_mean_and_changes_no_digest(robot, transport, tmp_path):
    def run(logs, **options):
        return hubbub.run("chatter", robot=robot, robots=3, steps=3, brief={"logs": logs}, seed=0, **options)

    result = run(True, transport=transport, out=tmp_path)
    assert result.curves["level"] == [(0, 10), (1, 11), (2, 12)]
    assert robot is Loggers or result.curves["born"] == [(0, 1)]
    assert result.digest == run(False, transport="inline").digest
    plots = [
        each
        for each in TraceReader(tmp_path / "trace.msgpack")
        if type(each) is Plot and each.name == "level"
    ]
    assert [each.value for each in plots] == [10, 11, 12]


@pytest.mark.parametrize(
    ("name", "value", "why"), [(0.5, "loss", "short name and then"), ("loss", None, "NoneType")]
)
def test_a_slip_in_logging_is_the_robots_fault(name, value, why):
    class Careless(Robot):
        def on_turn(self, turn):
            self.log(name, value)

    with pytest.raises(RunFailed, match=why):
        hubbub.run("chatter", robot=Careless, transport="inline")


def test_a_robot_can_log_outside_a_run():
    (robot := Logger.__new__(Logger)).log("level", 1)
    assert not robot._logbook


def test_curves_are_bounded_in_length_and_in_number_and_keep_their_shape():
    class Prolific(World):
        def run(self, swarm):
            for step in range(5000):
                swarm.plot("ramp", 2 * step)
                swarm.plot(f"curve {step}", "no number" if step % 2 else 1)
                yield swarm.wait(1)
            return Findings()

    result = hubbub.run(Prolific, transport="inline")
    times_s, values = np.array(result.curves["ramp"]).T
    assert MAX_POINTS / 2 <= len(values) <= MAX_POINTS and values == pytest.approx(2 * times_s)
    assert times_s[0] < 50 and times_s[-1] > 4950
    assert len(result.curves) == MAX_CURVES and "Only the first 64 curves" in result.remarks[0]


SHORT = {
    "arena": {"steps": 30},
    "box-pushing": {"steps": 5, "test_poses": 1},
    "foraging": {"minutes": 2, "test_minutes": 0.2},
    "population": {"meet_s": 20, "max_s": 5, "test_s": 1},
}


@pytest.mark.parametrize("scenario", sorted(SHIPPED.keys() - {"chatter"}))
def test_a_shipped_world_plots_the_same_with_a_trace_and_without(scenario, tmp_path):
    plain, traced = (
        hubbub.run(scenario, seed=1, transport="inline", out=out, **SHORT.get(scenario, {}))
        for out in (None, tmp_path)
    )
    assert plain.curves and plain.curves == traced.curves
