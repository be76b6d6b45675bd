"""A run that ends early keeps its summary and its tables."""

import errno
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from signal import SIGHUP, SIGINT, SIGKILL, SIGTERM
from tempfile import TemporaryDirectory

import psutil
import pytest
from real_processes import HUBBUB, ended, started, wait_for

import hubbub
from hubbub.broker.trace_reader import TraceReader
from hubbub.reports.stored_run import read_summary
from hubbub.runs import checkpoints
from hubbub.runs import folder as run_folder

COUNTER = """
import hubbub, pathlib, time
class Counter(hubbub.Robot):
    turns = 0
    def on_turn(self, turn):
        self.turns += 1
        if self.turns == 5 and self.id == 0:
            pathlib.Path("under-way").touch()
            while self.brief.get("stuck"):
                pass
        time.sleep(self.brief.get("nap_s", 0.001))
        return hubbub.Act(self.rng.random(), say=[1])
    def on_tables(self):
        self.rng.random()  # against the rules
        return self.turns
    def on_load(self, turns):
        self.turns = turns
"""
ENDLESS = *HUBBUB, "run", "chatter", "robots=2", "robot=counter.py", "steps=1e9", "--out", "out"
OUT = Path("out")


@pytest.fixture(autouse=True)
def beside_a_robot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("counter.py").write_text(COUNTER)


def run(**settings):
    return hubbub.run("chatter", robots=2, robot="counter.py", seed=0, transport="inline", **settings)


def saved():
    return hubbub.read_learned(OUT).robots


@pytest.mark.parametrize(
    ("transport", "blow", "status"),
    [("inline", SIGINT, 130), ("process", SIGTERM, -SIGTERM), ("tcp", SIGHUP, -SIGHUP)],
)
def test_a_signal_leaves_a_run_to_report_on_and_to_go_on_from(transport, blow, status):
    with started(*ENDLESS, "--transport", transport) as process:
        wait_for(Path("under-way").exists)
        process.send_signal(blow)
        assert ended(process) == (status, "", "hubbub: interrupted\n" if blow == SIGINT else "")
    summary = read_summary(OUT)
    assert summary.outcome == "interrupted"
    assert saved() == [summary.sim_s] * 2  # a turn for each second before this one
    assert run(load=OUT, steps=3).learned == [summary.sim_s + 3] * 2
    assert "interrupted" in hubbub.report(OUT).read_text()


def test_in_python_ctrl_c_is_still_a_keyboard_interrupt_and_handlers_are_put_back():
    script = (
        "import hubbub, signal\n"
        "try: hubbub.run('chatter', robot='counter.py', steps=10**9, out='out', transport='inline')\n"
        "except KeyboardInterrupt: print(signal.getsignal(signal.SIGTERM).name)"
    )
    with started(sys.executable, "-c", script) as process:
        wait_for(Path("under-way").exists)
        process.send_signal(SIGINT)
        assert ended(process) == (0, "SIG_DFL\n", "")
    assert min(saved()) >= 5


@pytest.mark.parametrize(("transport", "turns"), [("inline", 4), ("process", 5)])
def test_a_stuck_robot_holds_up_neither_the_end_nor_the_others_tables(transport, turns):
    with started(*ENDLESS, "brief.stuck=true", "turn_deadline_s=1e6", "--transport", transport) as process:
        wait_for(Path("under-way").exists)
        process.terminate()
        assert ended(process) == (-SIGTERM, "", "")
    assert saved()[1] == turns
    assert read_summary(OUT).outcome == "interrupted"
    assert hubbub.report(OUT).exists()


def test_a_second_ctrl_c_waits_for_nothing():
    patient = (
        "import sys, hubbub.cli, hubbub.runs.stopping as s; s._PATIENCE_S = 1e6; sys.exit(hubbub.cli.main())"
    )
    with started(sys.executable, "-c", patient, *ENDLESS[len(HUBBUB) :], "brief.stuck=true") as process:
        wait_for(Path("under-way").exists)
        for _ in range(2):
            process.send_signal(SIGINT)
            time.sleep(0.3)
        assert ended(process) == (130, "", "hubbub: interrupted\n")


@pytest.mark.parametrize("blow", [SIGTERM, SIGKILL])
def test_a_signal_to_every_process_leaves_the_last_checkpoint(blow):
    with (
        TemporaryDirectory(dir="/tmp") as sockets,
        started(*ENDLESS, env=os.environ | {"TMPDIR": sockets}) as process,
    ):
        # After a slow start, the first checkpoint comes before any turn.
        wait_for(lambda: (OUT / "learned.json").exists() and min(saved()))
        for each in [broker := psutil.Process(process.pid), *broker.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.send_signal(blow)
        assert ended(process)[0] == -blow
    assert min(saved()) > 0
    summary = read_summary(OUT)
    assert (summary and summary.outcome) == (None if blow == SIGKILL else "interrupted")


@pytest.fixture
def checkpoint_at_each_turn(monkeypatch):
    for name, value in {"_SHORTEST_GAP_S": 0, "_GAP_SHARE": 0, "_COST_SHARE": 1e9}.items():
        monkeypatch.setattr(checkpoints, name, value)


def test_no_checkpoint_outlives_the_robots_whose_tables_it_held(checkpoint_at_each_turn):
    run(steps=5, out=OUT, timeline=[{"at_s": 3, "crash": robot} for robot in (0, 1)])
    assert not list(OUT.glob("learned*"))


def test_checkpoints_change_no_result(monkeypatch, checkpoint_at_each_turn):
    writes = []
    monkeypatch.setattr(checkpoints.Learned, "write", lambda *words: writes.append(words))
    assert run(steps=20, out=OUT).digest == run(steps=20).digest
    assert len(writes) == 20 + 1


def test_on_a_full_disk_the_trace_makes_room_for_the_summary_and_the_tables(monkeypatch):
    def on_a_small_disk(write):
        def checked(file, data):
            room = 64 * 1024 - sum(path.stat().st_size for path in OUT.iterdir())
            if len(data) > room:
                write(file, bytes(data)[:room])
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), "out/file")
            return write(file, data)

        return checked

    monkeypatch.setattr(Path, "write_bytes", on_a_small_disk(Path.write_bytes))
    monkeypatch.setattr(run_folder._NamedFile, "write", on_a_small_disk(run_folder._NamedFile.write))
    with pytest.raises(hubbub.RunFailed, match="No space left on device"):
        run(steps=10**6, brief={"nap_s": 0}, out=OUT)
    summary = read_summary(OUT)
    assert summary.outcome == "failed" and min(saved()) >= summary.sim_s > 100
    assert len(list(TraceReader(OUT / "trace.msgpack"))) > 100
