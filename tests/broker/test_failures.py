"""Whatever breaks, the run ends with a message and leaves nothing behind."""

import os
import shlex
import signal
import tempfile
from pathlib import Path

import psutil
import pytest
from real_processes import HUBBUB, ROBOTS, ended, finished, is_gone, marks, started, wait_for

import hubbub
from hubbub import Findings, RunFailed, World


def failure(transport, trouble, folder, **settings):
    brief = {"trouble": trouble, "folder": str(folder)}
    with pytest.raises(RunFailed) as caught:
        hubbub.run(
            "chatter", robots=2, robot=str(ROBOTS), brief=brief, seed=5, transport=transport, **settings
        )
    if transport != "inline":
        assert all(is_gone(pid) for _, pid in marks(folder, "born"))
    return str(caught.value)


@pytest.mark.parametrize("transport", ["inline", "process"])
@pytest.mark.parametrize(
    ("trouble", "headline", "detail"),
    [
        ("raise_at_birth", "at 0 s of simulated time, robot 1 raised KeyError.", 'KeyError("no wheels")'),
        ("divide", "at 2 s of simulated time, robot 1 raised ZeroDivisionError.", "return 1 / 0"),
        ("exit", "at 2 s of simulated time, robot 1 exited.", "sys.exit(0)"),
        ("forget_act", "at 2 s of simulated time, robot 1 returned int", "must return an Act"),
        ("say_a_set", "at 2 s of simulated time, robot 1 answered with", "a set cannot be sent"),
        ("say_a_timestamp", "at 2 s of simulated time, robot 1 answered with", "cannot be sent"),
        ("say_too_much", "at 2 s of simulated time, robot 1 answered with", "the limit is 1,048,576"),
    ],
)
def test_a_fault_names_the_robot_the_time_and_the_cause(transport, trouble, headline, detail, tmp_path):
    message = failure(transport, trouble, tmp_path)
    assert message.startswith(headline)
    assert detail in message
    assert "--seed 5" in message.splitlines()[-1]


@pytest.mark.parametrize(
    ("trouble", "what"), [("vanish", "exited with status 7"), ("be_killed", "was killed by signal 9")]
)
def test_a_death_in_a_turn_is_seen_without_waiting_for_the_deadline(trouble, what, tmp_path):
    message = failure("process", trouble, tmp_path, turn_deadline_s=1e6)
    assert message.startswith(f"at 2 s of simulated time, robot 1 {what}")


@pytest.mark.parametrize("transport", ["inline", "process"])
def test_a_stuck_robot_meets_the_deadline(transport, tmp_path):
    message = failure(transport, "spin", tmp_path, turn_deadline_s=1)
    assert message.startswith("at 2 s of simulated time, robot 1 gave no answer within turn_deadline_s=1")


def test_a_robot_killed_while_only_others_get_turns_ends_the_run(tmp_path):
    class Neglect(World):
        def run(self, swarm):
            os.kill(dict(marks(tmp_path, "born"))[1], signal.SIGKILL)
            for _ in range(10**6):
                yield swarm.turn({0: None})
            return Findings()

    with pytest.raises(RunFailed, match="robot 1 was killed by signal 9") as caught:
        hubbub.run(Neglect, robots=2, robot=str(ROBOTS), brief={"folder": str(tmp_path)})
    assert caught.value.result.turns < 10**6


def test_the_command_fails_with_status_1_and_its_last_line_repeats_the_failure():
    status, output, errors = finished(
        *HUBBUB, "run", "chatter", "robots=2", f"robot={ROBOTS}", "brief.trouble=divide"
    )
    assert (status, output) == (1, "")
    assert "robot 1 raised ZeroDivisionError" in errors
    command = shlex.split(errors.splitlines()[-1].removeprefix("To repeat it: "))
    assert finished(*HUBBUB, *command[1:]) == (status, output, errors)


@pytest.mark.parametrize(
    ("victim", "how", "status", "message"),
    [
        ("broker", signal.SIGINT, 130, "hubbub: interrupted\n"),
        ("broker", signal.SIGTERM, -signal.SIGTERM, ""),
        ("broker", signal.SIGKILL, -signal.SIGKILL, ""),
        ("supervisor", signal.SIGKILL, 1, "the robots' parent process was killed by signal 9"),
    ],
)
def test_no_process_or_socket_outlives_a_signal_even_with_a_robot_in_a_busy_loop(
    victim, how, status, message, tmp_path
):
    settings = "robots=3", f"robot={ROBOTS}", "brief.trouble=spin", f"brief.folder={tmp_path}"
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as sockets,  # short enough to be used
        started(*HUBBUB, "run", "chatter", *settings, env=os.environ | {"TMPDIR": sockets}) as broker,
    ):
        wait_for(lambda: marks(tmp_path, "troubled"))
        family = psutil.Process(broker.pid).children(recursive=True)
        assert len(family) == 4
        assert list(Path(sockets).glob("*/jobs"))
        (broker if victim == "broker" else family[0]).send_signal(how)
        outcome = ended(broker)
        wait_for(lambda: all(is_gone(process.pid) for process in family))
        assert not os.listdir(sockets)
    assert outcome[0] == status
    assert message in outcome[2]
    assert "Traceback" not in outcome[2]


def test_ctrl_c_in_an_inline_robot_is_not_that_robots_fault(tmp_path):
    settings = f"robot={ROBOTS}", "brief.trouble=spin", f"brief.folder={tmp_path}"
    with started(*HUBBUB, "run", "chatter", *settings, "--transport", "inline") as broker:
        wait_for(lambda: marks(tmp_path, "troubled"))
        broker.send_signal(signal.SIGINT)
        assert ended(broker) == (130, "", "hubbub: interrupted\n")
