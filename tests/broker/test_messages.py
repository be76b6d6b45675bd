"""What a message tells besides its body, on every transport and to robots that take no extras."""

import json
import re

import pytest
from msgspec.structs import astuple
from real_processes import with_foreign_robot

import hubbub
from hubbub import Act, Robot, RunFailed, cli
from hubbub.broker.extras import checked_extras
from hubbub.broker.jobs import RobotFault

PAIR = {"positions": [[0, 0], [1, 0]], "speed_mps": 0, "steps": 2, "radio": {"airtime_s": 0, "delay_s": 0.25}}
# At a tenth of the range, a frame is 30 dB above the sensitivity.
MEASURING = PAIR["radio"] | {"range_m": 10, "measures": ["distance", "rssi"]}


class Reporter(Robot):
    def on_turn(self, turn):
        return Act([astuple(message) for message in turn.heard], say=[self.id])


def traced_lines(folder, capsys, *options):
    assert cli.main(["trace", str(folder), *options]) == 0
    return list(map(json.loads, capsys.readouterr().out.splitlines()))


@pytest.mark.parametrize("transport", ["inline", "process"])
def test_a_robot_and_the_trace_get_the_time_of_arrival_and_the_measures(transport, tmp_path, capsys):
    hubbub.run("chatter", robot=Reporter, transport=transport, out=tmp_path, **PAIR | {"radio": MEASURING})
    turn = traced_lines(tmp_path, capsys, "--kind", "turn")[-1]
    measured = {"distance_m": 1.0, "rssi_dbm": pytest.approx(-70)}
    assert turn["do"] == [[0, 0, 0.25, 1.0, None, measured["rssi_dbm"]]]
    assert turn["heard"] == [{"sender": 0, "body": 0, "arrived_s": 0.25, **measured}]
    assert traced_lines(tmp_path, capsys, "--sender", "0")[0]["measured"] == {"1": measured}


def foreign_turns(folder, takes_extras=None, act=(None, (), ()), **settings):
    """Robot 0 follows docs/protocol.md. Gives the run's future, and the turns that the robot got."""
    turns = []

    def answer(kind, fields):
        if kind == "turn":
            turns.append(fields)
        elif kind == "ask" and fields[0] == "hubbub.extras":
            return takes_extras
        return {"start": 1, "turn": act}.get(kind)

    return with_foreign_robot(folder, answer, **PAIR | settings), turns


@pytest.mark.parametrize(
    ("takes_extras", "message"), [(None, (1, 1)), (True, (1, 1, 0.25, None, None, None))]
)
def test_only_a_robot_that_takes_extras_gets_more_than_sender_and_body(takes_extras, message, tmp_path):
    run, turns = foreign_turns(tmp_path, takes_extras, robot=Reporter)
    assert run.result().outcome == "finished"
    assert turns[-1] == [1.0, None, (message,), 0.0]


def test_a_run_that_measures_refuses_a_robot_that_takes_no_extras(tmp_path):
    run, _ = foreign_turns(tmp_path, radio=MEASURING)
    with pytest.raises(RunFailed, match=r"robot 0 takes only \[sender, body\]"):
        run.result()


def test_a_foreign_robot_can_sleep(tmp_path):
    run, turns = foreign_turns(tmp_path, True, (None, [1], (), {"sleep_s": 0.75, "bits": [4]}))
    assert run.result().outcome == "finished"
    assert [turn[0] for turn in turns] == [0, 0.75, 1.5]


@pytest.mark.parametrize(
    ("extras", "message"),
    [
        ({"bits": (8, 8)}, r"gave bits=\(8, 8\), but"),
        ({"bits": (-1,)}, "gave bits="),
        ({"bits": (2**40,)}, "gave bits="),
        ({"bits": (1.5,)}, "gave bits="),
        ({"sleep_s": 1, "sleep": 1}, "gave the extra 'sleep', but there are only sleep_s"),
        ({1: 1}, "gave the extra 1"),
    ],
)
def test_wrong_extras_are_refused_by_name(extras, message):
    with pytest.raises(RobotFault) as fault:
        checked_extras(0, extras, (None, ("body",), ()))
    assert re.match(message, fault.value.what)
