import io
import json
import signal
import subprocess
import sys
import time
from itertools import product

import pytest

import hubbub
from hubbub import Act, Arena, ArenaSettings, BadInput, Robot
from hubbub.agents.behaviours.moves import KINDS, motor_command
from hubbub.scenarios.school.sight import seen_in

SEVEN = ["left", "right", "straight", "slow", "fast", "short", "long"]
FOUR = ["spin", "straight", "left", "right"]


def run(seed=0, **settings):
    return hubbub.run("school", seed=seed, transport="inline", **{"test_rounds": 2} | settings)


class Driver(Robot):
    """Knows the two orders, and drives at speeds of its own."""

    def on_turn(self, turn):
        order = turn.senses[0] if self.id == 0 else turn.heard[-1].body if turn.heard else -1
        moves = [(0.01, -1.0, 2), (0.12, 0.05, 1.75), None]
        return Act(moves[order], [order] if self.id == 0 else [])


def test_the_critic_sees_in_each_path_the_words_that_made_it():
    arena = Arena(ArenaSettings(robots=1, arena_m=5, tick_s=0.25), seeds=[0])
    for words in product(*KINDS):
        arena.place([(2.5, 2.5, 3.0)])
        *wheels, span_s = motor_command(filter(None, words))
        path = [arena.poses[0].tolist()]
        for tick in range(12):
            arena.drive(wheels if tick < 4 * span_s else (0, 0))
            arena.step()
            path.append(arena.poses[0].tolist())
        assert seen_in(path, 0.25) == tuple(filter(None, words))


def test_a_robot_of_ones_own_is_judged_by_how_it_moves():
    metrics = run(robot=Driver).metrics
    assert [metrics[name] for name in ("lessons_passed", "accuracy", "information_bits", "influence")] == [
        1
    ] * 4


def test_a_right_choice_that_the_body_cannot_carry_out_is_wrong():
    result = run(robot=Driver, body={"top_turn_radps": 0}, max_iterations=30)
    assert (result.outcome, result.metrics["accuracy"]) == ("timed_out", 0.5)
    assert result.tables[-1].rows[0] == ["spin", "0", "stands", "stands", "0 of 2"]


def test_three_phrases_teach_one_robot_all_thirty_five():
    lessons = [["left slow long"], ["Fast, RIGHT short"], ["straight fast long"]]
    result = run(robots=1, words=SEVEN, lessons=lessons, test_rounds=1)
    assert (result.metrics["lessons_passed"], result.metrics["unseen_accuracy"]) == (3, 1)
    assert sum(row[2] for row in result.tables[0].rows) == result.metrics["iterations"]
    assert run(robots=1, words=SEVEN, lessons=lessons[:1], test_rounds=1).metrics["unseen_accuracy"] < 0.7


def test_an_order_means_another_move_in_each_area():
    result = run(robots=2, words=FOUR, areas=2, broadcast_context=True, learner="win-stay")
    assert [(row[1], row[3], row[4]) for row in result.tables[-1].rows] == [
        (area, move, move) for area, move in zip([0, 1, 0, 1], FOUR)
    ]


def test_a_loaded_team_does_the_same_test(tmp_path):
    noisy = {"body": {"wheel_noise": 0.6}, "radio": {"loss": 0.2}, "test_rounds": 8}
    taught = run(out=tmp_path, **noisy)
    assert run(load=tmp_path, max_iterations=0, **noisy).tables[-1] == taught.tables[-1]
    with pytest.raises(BadInput, match="was learned with the words"):
        run(load=tmp_path, words=["left", "right"])


def test_a_person_can_teach_the_opposite_and_the_run_repeats_from_its_folder(tmp_path, monkeypatch, capsys):
    class Contrary(io.StringIO):
        """Reads the screen, and wants "spin" to make the robot go straight. Slips at first."""

        orders = iter(["sipn", "spin straight", "", *["SPIN"] * 12])

        def readline(self):
            screen = capsys.readouterr().out
            seen.append(screen)
            if "Good or bad" not in screen:
                return next(self.orders, "q") + "\n"
            return "g\n" if "robot 0: straight" in screen else "bad\n"

    seen = []
    monkeypatch.setattr(sys, "stdin", Contrary())
    result = run(robots=1, trainer="keyboard", out=tmp_path / "first")
    assert "Did you mean spin?" in seen[1] and "more than one of" in seen[2]
    assert result.metrics["iterations"] == 13 and result.settings["trainer"][-1] == "spin: good"
    assert result.tables[-1].rows[0] == ["spin", "straight", "0 of 2"]
    monkeypatch.setattr(sys, "stdin", None)
    again = hubbub.run(tmp_path / "first/settings.toml")
    assert (again.digest, again.metrics) == (result.digest, result.metrics)
    assert "spin: good" in result.command and "spin: good" in hubbub.report(tmp_path / "first").read_text()


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_what_a_person_has_typed_outlives_the_run(tmp_path, blow):
    command = [sys.executable, "-m", "hubbub", "run", "school", "trainer=keyboard", "--out", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:

        def answer(prompt, typed):
            screen = ""
            while not (prompt in screen and screen.endswith("]: ")):
                screen += process.stderr.read(1) or pytest.fail(screen)
            time.sleep(0.15)
            print(typed, file=process.stdin, end="", flush=True)

        answer("1. Order", "spin\n")
        answer("Good or bad", "b\n")
        answer("2. Order", "")
        process.send_signal(blow)
        process.wait(30)
    assert '"spin: bad"' in (tmp_path / "settings.toml").read_text()
    if blow == signal.SIGINT:
        assert json.loads((tmp_path / "summary.json").read_text())["outcome"] == "interrupted"


def test_a_person_cannot_sit_through_a_sweep_or_a_check(tmp_path):
    with pytest.raises(BadInput, match="a single run only"):
        hubbub.sweep("school", {}, runs=2, trainer="keyboard", out=tmp_path)
    with pytest.raises(BadInput, match="a single run only"):
        hubbub.check("school", trainer="keyboard")


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"words": ["jump"]}, "must be one of spin"),
        ({"words": ["fast"]}, "has 0 of the moves"),
        ({"words": FOUR, "areas": 3}, "a multiple of 3"),
        ({"lessons": [["left"]]}, "in lessons, 'left' is none of spin, straight"),
        ({"lessons": [[]]}, "at least one order"),
        ({"trainer": ["spin"]}, "must end in"),
        ({"trainer": [], "reinforcement": "individual"}, "one verdict"),
        ({"arena_m": 1.2}, "next to no room"),
    ],
)
def test_bad_settings_are_refused(settings, why):
    with pytest.raises(BadInput, match=why):
        run(**settings)
