import os
import random
import re
import signal
import subprocess
import sys
import time
from textwrap import dedent

import pytest
from real_processes import HUBBUB, is_gone, started, wait_for

import hubbub
from hubbub import Act, CheckFailed, Findings, Robot, Stage, World
from hubbub.cli import main

HEAD = "import os, random, sys, time\nfrom hubbub import *\n"


def robot_file(tmp_path, source):
    (path := tmp_path / "mine.py").write_text(HEAD + dedent(source))
    return str(path)


def complaint(scenario="chatter", **settings):
    with pytest.raises(CheckFailed) as caught:
        hubbub.check(scenario, **{"robots": 2, "steps": 4} | settings if scenario == "chatter" else settings)
    return str(caught.value)


def two_values(text):
    """The ends of the two lines that stand one above the other."""
    return [re.split(" {2,}", line)[-1] for line in text.splitlines() if line.startswith("  ")]


def test_a_sound_scenario_passes_with_the_digest_of_a_plain_run(capsys):
    assert main(["check", "chatter", "robots=3", "steps=5", "radio.loss=0.3", "--seed", "7"]) == 0
    *rules, last = capsys.readouterr().out.splitlines()
    plain = hubbub.run("chatter", robots=3, steps=5, radio={"loss": 0.3}, seed=7, transport="inline")
    assert last == f"chatter passes: 15 turns from seed 7, digest {plain.digest}"
    assert len(rules) == 5
    assert all(any(way in rule for rule in rules) for way in ("second", "trace", "fresh", "process", "tcp"))


def test_global_randomness_is_found_at_the_turn_that_first_uses_it():
    class Careless(Robot):
        def on_turn(self, turn):
            return Act(do=random.random() if self.id == 1 and turn.time_s >= 2 else None)

    random.seed(0)
    text = complaint(robot=Careless)
    assert "a second time" in text and "`do` of robot 1 at 2 s" in text
    stream = random.Random(0)
    draws = [repr(stream.random()) for _ in range(3)]  # the first run makes two
    assert two_values(text) == [draws[0], draws[2]]


def test_the_real_time_is_found():
    class Punctual(Robot):
        def on_turn(self, turn):
            return Act(say=[time.time_ns()])

    assert "`say` of robot 0 at 0 s" in complaint(robot=Punctual)


def test_state_that_outlives_a_run_is_found():
    class Counting(Robot):
        turns = 0

        def on_turn(self, turn):
            Counting.turns += 1
            return Act(do=Counting.turns)

    assert two_values(complaint(robot=Counting)) == ["1", "9"]


def test_state_that_robots_share_is_found_on_the_process_transport(tmp_path, capsys):
    source = """
    class Telepath(Robot):
        def __init__(self):
            Telepath.latest = None

        def on_turn(self, turn):
            seen, Telepath.latest = Telepath.latest, self.id
            return Act(do=seen)
    """
    assert main(["check", "chatter", "robots=2", "steps=2", f"robot={robot_file(tmp_path, source)}"]) == 1
    out, text = capsys.readouterr()
    assert len(out.splitlines()) == 3
    assert "on the process transport" in text and "`do` of robot 1 at 0 s" in text
    assert two_values(text) == ["0", "None"]


def test_the_order_of_a_set_is_found_even_under_the_hash_seed_that_the_check_prefers(tmp_path):
    source = """
    class Unordered(Robot):
        def on_turn(self, turn):
            return Act(say=list(set("abcdefghijklmnop")))
    """
    words = ["check", "chatter", "robots=2", "steps=2", f"robot={robot_file(tmp_path, source)}"]
    command = ["env", "PYTHONHASHSEED=1", sys.executable, "-m", "hubbub", *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "in a fresh interpreter" in done.stderr and "`say` of robot 0 at 0 s" in done.stderr


def test_a_picture_that_changes_the_run_is_found():
    class Vain(World):
        stock_robot = type("Idle", (Robot,), {"on_turn": lambda self, turn: Act()})
        drawn = 0

        def run(self, swarm):
            for _ in range(2):
                yield swarm.turn({0: self.drawn})
                yield swarm.wait(0.25)

        def draw(self):
            self.drawn += 1
            return []

    text = complaint(Vain)
    assert "with a trace" in text and "`senses` of robot 0 at 0.25 s" in text
    assert two_values(text) == ["0", "1"]


def test_a_radio_stage_that_does_not_repeat_is_found_in_what_is_heard():
    class Tiring(Stage):
        calls = 0

        def apply(self, frames):
            Tiring.calls += 1
            for frame in frames if Tiring.calls > 4 else ():
                frame.fates |= dict.fromkeys(frame.listeners, "lost")

    text = complaint(radio={"stages": [Tiring], "range_m": 100})
    assert "`heard` of robot 0 at 1 s" in text and two_values(text)[1] == "()"


def world_of(turns, metric):
    """A world whose nth run gives turns to `turns(n)`, and finds `metric(n)`."""

    class Changing(World):
        stock_robot = type("Idle", (Robot,), {"on_turn": lambda self, turn: Act()})
        runs = 0

        def run(self, swarm):
            Changing.runs += 1
            yield swarm.turn(dict.fromkeys(turns(Changing.runs)))
            return Findings({"nan": float("nan"), "score": metric(Changing.runs)})

    return Changing


def test_a_metric_that_differs_is_named_although_the_digest_agrees():
    text = complaint(world_of(lambda run: [0], lambda run: run / 2))
    assert "Every turn is the same, but the metric score differs" in text
    assert two_values(text) == ["0.5", "1.0"]


@pytest.mark.parametrize(
    ("turns", "values"),
    [
        (lambda run: [run], ["robot 1 at 0 s", "robot 2 at 0 s"]),
        (range, ["nobody: the run is over", "robot 1 at 0 s"]),
    ],
)
def test_another_order_of_turns_is_shown(turns, values):
    assert two_values(complaint(world_of(turns, lambda run: 0))) == values


def test_a_run_that_fails_only_the_second_time_shows_its_error():
    assert "ZeroDivisionError" in complaint(world_of(lambda run: [0], lambda run: 1 / (2 - run)))


def test_long_values_are_cut_to_where_they_part():
    class Wordy(Robot):
        def on_turn(self, turn):
            return Act(do="a" * 5000 + f"<{time.time_ns()}>" + "z" * 5000)

    values = two_values(complaint(robot=Wordy))
    assert values[0] != values[1]
    assert all(re.fullmatch(r"\.\.\.a+<\d+>z+\.\.\.", value) and len(value) < 250 for value in values)


def test_a_scenario_that_cannot_run_is_reported_as_a_failed_run(tmp_path, capsys):
    robot = robot_file(tmp_path, "class Broken(Robot):\n    def on_turn(self, turn): return 1 / 0")
    assert main(["check", "chatter", f"robot={robot}"]) == 1
    assert "robot 0 raised ZeroDivisionError" in capsys.readouterr().err


def test_more_robots_than_processes_are_refused_before_any_run():
    with pytest.raises(hubbub.BadInput, match="limit"):
        hubbub.check("chatter", robots=50_000, steps=10**9)


STUCK_AFRESH = """
class Stuck(Robot):
    def on_turn(self, turn):
        if os.environ["PYTHONHASHSEED"] != "0":
            open(f"pid-{os.getpid()}", "w").close()
            time.sleep(100)
        return Act()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux kills a child with its parent")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_fresh_interpreter_ends_with_the_check(tmp_path, number):
    words = "check", "chatter", "robots=1", "steps=1", f"robot={robot_file(tmp_path, STUCK_AFRESH)}"
    env = os.environ | {"PYTHONHASHSEED": "0", "TMPDIR": str(tmp_path)}
    with started(*HUBBUB, *words, cwd=tmp_path, env=env) as check:
        (mark,) = wait_for(lambda: list(tmp_path.glob("pid-*")))
        check.send_signal(number)
        assert wait_for(lambda: is_gone(int(mark.name.removeprefix("pid-"))))
