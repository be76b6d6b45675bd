"""Faults that the soak meets only by luck, each brought about on purpose."""

import os
import resource
import signal
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from real_processes import GOSSIP, HUBBUB, ROBOTS, ended, finished, is_gone, marks, started, wait_for

import hubbub
from hubbub.agents.chatter import Chatterer
from hubbub.broker.transport import processes

WAITING = "chatter", "robots=2", "steps=4", f"robot={ROBOTS}", "brief.trouble=wait_for_go", "brief.folder=."
SLEEPER = """
import hubbub, signal, time
class Sleeper(hubbub.Robot):
    def on_turn(self, turn):
        signal.raise_signal(signal.SIGALRM)  # the watchdog sees the turn begin
        signal.raise_signal(signal.SIGSTOP)
        time.sleep(0.05)
        return hubbub.Act()
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def waiting_pid():
    return wait_for(lambda: marks(Path(), "troubled"))[0][1]


def test_sigint_to_a_supervisor_that_is_still_importing_is_a_death_with_no_traceback():
    with started(*HUBBUB, "run", *WAITING) as broker:
        children = psutil.Process(broker.pid).children
        (supervisor,) = wait_for(lambda: [each for each in children() if "-P" in each.cmdline()])
        supervisor.send_signal(signal.SIGINT)
        status, _, errors = ended(broker)
    assert status == 1 and "killed by signal 2" in errors and "Traceback" not in errors


def test_ctrl_c_as_python_exits_shows_no_traceback():
    late_blow = "import atexit, signal\natexit.register(signal.raise_signal, signal.SIGINT)\n"
    Path("late.py").write_text(late_blow + GOSSIP.read_text())
    status, output, errors = finished(*HUBBUB, "run", "chatter", "robot=late.py", "--transport", "inline")
    assert (status, errors) == (-signal.SIGINT, "") and "digest" in output


@pytest.mark.parametrize("blow", [signal.SIGSTOP, signal.SIGINT])
def test_a_sweep_outlasts_a_worker_that_is_stopped_or_interrupted(blow):
    with started(*HUBBUB, "sweep", *WAITING, "--runs", 1, "--out", "out") as sweep:
        os.kill(waiting_pid(), blow)
        Path("go").touch()
        status, _, errors = ended(sweep)
    assert (status, errors) == (0, "out: 1 run\n")


def test_time_for_which_an_inline_run_is_suspended_counts_against_no_robot():
    Path("sleeper.py").write_text(SLEEPER)
    words = "robots=1", "steps=1", "robot=sleeper.py", "turn_deadline_s=1", "--transport", "inline"
    with started(*HUBBUB, "run", "chatter", *words) as run:
        wait_for(lambda: psutil.Process(run.pid).status() == psutil.STATUS_STOPPED)
        time.sleep(1.2)
        run.send_signal(signal.SIGCONT)
        assert ended(run)[0] == 0


def test_a_broker_killed_the_moment_that_it_has_a_socket_leaves_none():
    script = (
        "import os, zmq, hubbub\n"
        "bind = zmq.Socket.bind\n"
        "zmq.Socket.bind = lambda *words: (bind(*words), os.kill(os.getpid(), 9))\n"
        "hubbub.run('chatter')"
    )
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:
        assert finished(sys.executable, "-c", script, env=os.environ | {"TMPDIR": sockets}) == (-9, "", "")
        assert not os.listdir(sockets)


def test_sigterm_to_every_process_at_once_leaves_no_socket():
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as sockets,
        started(*HUBBUB, "run", *WAITING, env=os.environ | {"TMPDIR": sockets}) as broker,
    ):
        supervisor = psutil.Process(waiting_pid()).parent()
        broker.send_signal(signal.SIGSTOP)  # so that it has no time to clean up
        supervisor.terminate()
        wait_for(lambda: is_gone(supervisor.pid))
        assert not os.listdir(sockets)


@pytest.mark.parametrize(
    ("redirection", "status", "errors"), [(">x", 1, "hubbub: File too large.\n"), ("<&- >&- 2>&-", 0, "")]
)
def test_output_that_is_full_or_closed_gives_no_traceback(redirection, status, errors):
    shell = f'unset PYTHONUNBUFFERED; ulimit -f 1; exec "$@" {redirection}'
    run = sys.executable, "-B", "-m", "hubbub", "run", "chatter", "robots=2", "steps=2", "--json"
    assert finished("sh", "-c", shell, "sh", *run) == (status, "", errors)


def test_the_time_that_robots_have_to_start_follows_the_turn_deadline(monkeypatch):
    monkeypatch.setattr(processes, "_LEAST_START_S", 0)
    with pytest.raises(hubbub.RunFailed, match=r"did not join within 0\.004 s"):
        hubbub.run("chatter", turn_deadline_s=0.001)


@pytest.mark.parametrize(
    ("size", "status", "message", "left"),
    [
        (100, 2, "out cannot be written: File too large.", []),
        (5000, 1, "out/trace.msgpack: File too large.", ["settings.toml", "summary.json", "trace.msgpack"]),
    ],
)
def test_a_full_disk_is_named_and_leaves_no_half_of_the_settings(size, status, message, left):
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, ({size}, {size}))"
    script = f"{limit}; import sys, hubbub.cli; sys.exit(hubbub.cli.main())"
    words = "run", "chatter", "--transport", "inline", "--out", "out"
    outcome = finished(sys.executable, "-B", "-c", script, *words)
    assert outcome[:2] == (status, "") and outcome[2].splitlines()[0].endswith(message)
    assert sorted(os.listdir("out")) == left


def test_a_request_between_two_turns_changes_no_digest():
    class Curious(hubbub.World):
        stock_robot = Chatterer

        def run(self, swarm):
            for _ in range(5):
                yield swarm.turn(dict.fromkeys(swarm.robots))
                yield swarm.wait(0.5)
                if self.settings.brief["asks"]:
                    yield swarm.ask("tables")
                yield swarm.wait(0.5)

    options = {"radio": {"jitter_s": 1}, "seed": 0, "transport": "inline"}
    assert len({hubbub.run(Curious, brief={"asks": asks}, **options).digest for asks in (True, False)}) == 1
