import json

import pytest

import hubbub
from hubbub import Act, Robot
from hubbub.cli import main


@pytest.fixture
def trace(capsys):
    def trace(folder, *words):
        assert main(["trace", str(folder), *words]) == 0
        strictly = json.JSONDecoder(parse_constant=pytest.fail)
        return list(map(strictly.decode, capsys.readouterr().out.splitlines()))

    return trace


def test_it_tells_why_a_robot_did_not_hear(trace, row):
    def fates(listener, sender):
        lines = trace(row, "--robot", listener, "--sender", sender)
        return {
            line["time_s"]: (line["fate"], line["distance_m"])
            for line in lines
            if line["fate"] != "delivered"
        }

    assert fates("1", "0") == {2: ("dropped", 1)}
    assert fates("0", "1") == {8: ("jammed", 1)}
    assert fates("2", "1") == {5: ("crashed", 1), 6: ("crashed", 1)}
    assert fates("2", "0") == dict.fromkeys(range(10), ("out_of_range", 2))


def test_filters_combine(trace, row):
    assert [line["fates"] for line in trace(row, "--fate", "dropped")] == [{"1": "dropped"}]
    assert len(trace(row, "--fate", "out_of_range", "--from", "1", "--until", "3")) == 2 * 3
    lines = trace(row, "--robot", "2", "--kind", "turn", "--kind", "crash", "--from", "4", "--until", "7")
    assert [(line["kind"], line["time_s"]) for line in lines] == [("turn", 4), ("crash", 4.5), ("turn", 7)]
    kinds = [line["kind"] for line in trace(row)]
    assert (kinds[0], kinds.count("turn"), kinds.count("frame"), kinds[-1]) == ("header", 28, 28, "end")


def test_distance_is_taken_when_the_frame_starts(trace, store):
    folder = store(robots=4, steps=30, speed_mps=0.4, radio={"delay_s": 3.5})
    lines = [line for line in trace(folder, "--robot", "0", "--kind", "frame") if "fate" in line]
    assert {(line["fate"] == "out_of_range", line["distance_m"] > 1) for line in lines} == {
        (True, True),
        (False, False),
    }


class Parrot(Robot):
    def on_turn(self, turn):
        return Act(
            do=[(message.sender, message.body) for message in turn.heard], say=[self.rng.randrange(100)]
        )


@pytest.mark.parametrize(
    "radio",
    [
        {"loss": 0.2, "duplicate": 0.3, "jitter_s": 2.5, "bit_error_rate": 0.02, "checksum": False},
        {"loss": 0.3, "acks": True, "airtime_s": 0.01},
    ],
)
def test_what_a_turn_heard_is_what_the_robot_was_given(trace, store, radio):
    folder = store(robot=Parrot, robots=4, steps=40, radio=radio, timeline=[{"at_s": 10.7, "restart": 1}])
    turns = trace(folder, "--kind", "turn")
    assert sum(len(turn["heard"]) for turn in turns) > 100
    for turn in turns:
        assert [[message["sender"], message["body"]] for message in turn["heard"]] == turn["do"]


def test_any_body_becomes_strict_json(trace, odd, markup):
    assert [line["body"] for line in trace(odd, "--kind", "frame", "--until", "0")] == [
        markup,
        {"$bytes": "00ff"},
        {"$float": "nan"},
        2**64 - 1,
        {"$map": [[1, {"$float": "-inf"}], [[2, 3], None]]},
        {"$map": [["$bytes", "no"]]},
    ]
    assert {"scene", "plot", "table"} <= {line["kind"] for line in trace(odd)}


class Fragile(Robot):
    def on_turn(self, turn):
        return Act(do=1 / (2 - turn.time_s))


def test_a_failed_run_shows_the_turn_that_broke_it(trace, tmp_path):
    with pytest.raises(hubbub.RunFailed):
        hubbub.run("chatter", robot=Fragile, robots=1, transport="inline", out=tmp_path)
    assert [line.get("do") for line in trace(tmp_path, "--kind", "turn")] == [0.5, 1, None]
    assert "ZeroDivisionError" in hubbub.report(tmp_path).read_text()


def test_a_misspelt_fate_gets_a_list_of_the_real_ones(row, capsys):
    assert main(["trace", str(row), "--fate", "droped"]) == 0
    assert "crashed, delivered, dropped, jammed, out_of_range" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--robot", "3"], "ids are 0 to 2"),
        (["--from", "5", "--until", "4"], "no span"),
        (["--from", "nan"], "no span"),
        (["--fate", "lost", "--kind", "turn"], "leaves frames out"),
    ],
)
def test_a_filter_that_can_match_nothing_is_refused(row, capsys, words, complaint):
    assert main(["trace", str(row), *words]) == 2
    assert complaint in capsys.readouterr().err
