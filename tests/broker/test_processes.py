"""One process for each robot gives the same run as none."""

import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from real_processes import HUBBUB, ROBOTS, finished, inline_digest, is_gone, marks, wait_for

import hubbub
from hubbub import Act, BadInput, Findings, Robot, World

SMALL = {"robots": 3, "steps": 10, "radio": {"loss": 0.2}}


def test_runs_started_together_on_each_transport_give_the_inline_digest():
    with ThreadPoolExecutor(4) as pool:
        runs = [
            pool.submit(hubbub.run, "chatter", seed=seed, transport=transport, **SMALL)
            for transport in ("process", "tcp")
            for seed in (1, 2)
        ]
    inline = [hubbub.run("chatter", seed=seed, transport="inline", **SMALL).digest for seed in (1, 2)]
    assert [run.result().digest for run in runs] == inline * 2
    assert inline[0] != inline[1]


def test_each_robot_is_a_process_that_a_scheduled_crash_really_ends(tmp_path):
    class Watched(World):
        def run(self, swarm):
            for second in range(8):
                yield swarm.turn(dict.fromkeys(swarm.robots))
                if second == 2 and (pid := dict(marks(tmp_path, "born")).get(1)):
                    wait_for(lambda: is_gone(pid))
                yield swarm.wait(1)
            return Findings()

    timeline = [{"at_s": 1.5, "crash": 1, "until_s": 4}, {"at_s": 3, "restart": 0}, {"at_s": 5, "crash": 10}]
    settings = {"robots": 12, "robot": str(ROBOTS), "timeline": timeline}
    expected = inline_digest(Watched, **settings)
    assert hubbub.run(Watched, seed=1, brief={"folder": str(tmp_path)}, **settings).digest == expected
    born = marks(tmp_path, "born")
    assert [robot for robot, _ in born] == [0, 0, 1, 1, *range(2, 12)]
    assert len({pid for _, pid in born} - {os.getpid()}) == 14
    assert all(is_gone(pid) for _, pid in born)


def test_a_robot_restarted_at_every_turn_never_gets_its_successors_job():
    timeline = [{"at_s": second, "restart": 0} for second in range(1, 30)]
    settings = {"robots": 2, "steps": 30, "robot": str(ROBOTS), "timeline": timeline}
    assert hubbub.run("chatter", seed=1, **settings).digest == inline_digest(**settings)


@pytest.mark.parametrize("transport", ["inline", "process", "tcp"])
def test_robots_get_the_same_types_on_every_transport(transport):
    sent = [1, 1.0, True, None, "é", b"\0", [[2**64 - 1]], {1: [], (2, 3): -0.0}, float("inf")]
    arrives = (1, 1.0, True, None, "é", b"\0", ((2**64 - 1,),), {1: (), (2, 3): -0.0}, float("inf"))

    class Mirror(Robot):
        def on_turn(self, turn):
            self.turn = turn
            return Act(do=sent, say=[sent])

        def on_view(self, argument):
            turn = self.turn
            return repr([self.brief["x"], turn.time_s, turn.senses, turn.heard, turn.reward, argument])

    class Hall(World):
        def brief(self, robot):
            return {"x": sent}

        def run(self, swarm):
            yield swarm.turn({1: None})
            yield swarm.wait(1)
            swarm.reward({0: (1, 2.0)})
            done = yield swarm.turn({0: sent})
            view = yield swarm.ask("view", sent, robots=[0])
            return Findings(remarks=[repr(done[0]), view[0]])

    heard = (hubbub.Message(1, arrives, 0.0),)
    assert list(hubbub.run(Hall, robots=2, robot=Mirror, transport=transport).remarks) == [
        repr(arrives),
        repr([arrives, 1.0, arrives, heard, (1, 2.0), arrives]),
    ]


@pytest.mark.parametrize("name", ["with a space & é", "long" * 40])
def test_any_temporary_folder_will_do(name, monkeypatch):
    with tempfile.TemporaryDirectory(prefix=name, dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        assert hubbub.run("chatter", seed=1, **SMALL).digest == inline_digest(**SMALL)
        assert not os.listdir(folder)


def test_a_low_soft_file_limit_is_raised_and_a_low_hard_one_is_explained():
    run = *HUBBUB, "run", "chatter", "robots=24", "steps=2"
    assert finished("sh", "-c", 'ulimit -Sn 40 && exec "$@"', "sh", *run)[0] == 0
    status, _, errors = finished("sh", "-c", 'ulimit -n 40 && exec "$@"', "sh", *run)
    assert (status, errors) == (
        2,
        "hubbub: 24 robot processes need 176 open files, but `ulimit -Hn` allows 40.\n",
    )


def test_too_many_processes_are_refused():
    with pytest.raises(BadInput, match="the limit is 1,024 processes"):
        hubbub.run("chatter", robots=1025)


def test_a_run_leaves_no_file_open_and_no_thread():
    hubbub.run("chatter", robots=1, steps=1, transport="tcp")
    own = psutil.Process()
    files, threads = own.num_fds(), own.num_threads()
    hubbub.run("chatter", robots=1, steps=1, transport="tcp")
    wait_for(lambda: own.num_fds() <= files and own.num_threads() <= threads)


def test_what_a_robot_prints_does_not_spoil_json():
    status, output, errors = finished(
        *HUBBUB, "run", "chatter", "robots=2", "steps=3", f"robot={ROBOTS}", "brief.trouble=chat", "--json"
    )
    assert (status, json.loads(output)["turns"], errors) == (0, 6, "printed\nwritten\n")


# Twice the same class name, as when a notebook's cell is edited and run again. There is no __main__ guard.
CELLS = """
import hubbub

class Mine(hubbub.Robot):
    def on_turn(self, turn):
        return hubbub.Act(say=[0])

Earlier, WORDS = Mine, 10

class Mine(hubbub.Robot):
    def on_turn(self, turn):
        return hubbub.Act(say=[0] * WORDS)

print(hubbub.run("chatter", robots=2, steps=1, robot=[Earlier, Mine]).radio["sent"])
"""
# As IPython does it: each cell is compiled alone, into a __main__ that has no file.
NOTEBOOK = f"""
import sys, types
main = sys.modules["__main__"] = types.ModuleType("__main__")
for number, cell in enumerate({CELLS!r}.split("\\n\\nclass")):
    exec(compile("class" * bool(number) + cell, f"<cell {{number}}>", "exec"), vars(main))
"""


@pytest.mark.parametrize(
    "words", [["script.py"], ["-c", CELLS], ["-c", NOTEBOOK]], ids=["script", "c", "cells"]
)
def test_classes_that_no_module_holds_run_as_processes(words, tmp_path):
    (tmp_path / "script.py").write_text(CELLS)
    assert finished(sys.executable, *words, cwd=tmp_path) == (0, "11\n", "")
