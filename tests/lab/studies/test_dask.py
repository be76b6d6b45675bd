import json
import shutil
import subprocess
from pathlib import Path

import pytest
from real_processes import wait_for

import hubbub
from hubbub import scenarios
from hubbub.studies.results.study import load_study

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
ROBOT = """
import os, pathlib, time
from hubbub import Act, Robot

class Patient(Robot):
    def on_turn(self, turn):
        meeting = pathlib.Path(self.brief["meeting"])
        waits = self.rng.random() < 0.3
        while waits and not (meeting / "go").exists():
            (meeting / f"waiting-{os.getpid()}").touch()
            time.sleep(0.02)
        return Act(say=[self.id])
"""


@pytest.mark.slow
def test_a_cluster_runs_a_users_robot_and_survives_losing_a_worker(quick_sweep, start, tmp_path):
    # The workers start elsewhere, and the robot's file is gone before they hear of it.
    (elsewhere := tmp_path / "elsewhere").mkdir()
    contact = elsewhere / "scheduler.json"
    shared = ["--scheduler-file", contact, *ON_LOOPBACK]
    quiet = {"cwd": elsewhere, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    Path("patient.py").write_text(ROBOT)
    start("-m", "dask", "scheduler", "--port", 0, *shared, **quiet)
    address = json.loads(wait_for(lambda: contact.exists() and contact.read_text()))["address"]
    words = ["robot=patient.py", f"brief.meeting='{tmp_path}'", "robots=1", "steps=1", "radio.loss=0,0.5"]
    sweep = start(
        "-m", "hubbub", "sweep", "chatter", *words, "--runs", 20, "--scheduler", address, "--out", "out"
    )
    wait_for(Path("out/runs.csv").exists)
    Path("patient.py").unlink()
    one_process = ["--no-nanny", "--nthreads", 1, "--local-directory", elsewhere]
    workers = [start("-m", "dask", "worker", *one_process, *shared, **quiet) for _ in range(2)]

    busy = wait_for(lambda: [worker for worker in workers if Path(f"waiting-{worker.pid}").exists()])
    busy[0].kill()
    Path("go").touch()
    assert sweep.wait() == 0, sweep.stderr.read()

    Path("patient.py").write_text(ROBOT)
    settings = {"robot": "patient.py", "brief": {"meeting": str(tmp_path)}, "robots": 1, "steps": 1}
    here = quick_sweep("chatter", {"radio.loss": [0, 0.5]}, runs=20, **settings)
    assert len(here.rows) == 40
    assert load_study("out").rows == here.rows


def test_a_worker_runs_each_sweeps_own_helper_and_must_have_the_same_hubbub(start, tmp_path):
    def heard(out):
        options = {"robot": "bot.py", "robots": 2, "steps": 2, "radio.range_m": 9, "runs": 2}
        return [row["heard"] for row in hubbub.sweep("chatter", scheduler=address, out=out, **options).rows]

    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "helper.py").write_text("COPIES = 100")
    contact = elsewhere / "scheduler.json"
    shared = ["--scheduler-file", contact, *ON_LOOPBACK]
    quiet = {"cwd": elsewhere, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start("-m", "dask", "scheduler", "--port", 0, *shared, **quiet)
    start(
        "-m", "dask", "worker", "--no-nanny", "--nthreads", 2, "--preload", "import helper", *shared, **quiet
    )
    address = json.loads(wait_for(lambda: contact.exists() and contact.read_text()))["address"]
    Path("bot.py").write_text(
        "import helper, hubbub\n"
        "class Bot(hubbub.Robot):\n"
        "    def on_turn(self, turn): return hubbub.Act(say=[0] * helper.COPIES)"
    )
    for copies in 1, 3:
        Path("helper.py").write_text(f"COPIES = {copies}")
        assert heard(f"out-{copies}") == [2 * copies] * 2

    with pytest.MonkeyPatch.context() as patch, pytest.raises(hubbub.BadInput, match="another version"):
        shutil.copytree(scenarios.__path__[0], "scenarios")
        Path("scenarios/chatter/world.py").write_text("")
        patch.setattr(scenarios, "__path__", [str(tmp_path / "scenarios")])
        heard("other")
