import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from hubbub.studies.sweeping import sweep

# Its metrics follow from its settings and seed by arithmetic, and it misbehaves on request.
RACE = """
import os, pathlib, time
from hubbub import Findings, Settings, World, setting
from hubbub.noise.chance import Chance

SEEDS = {Chance(seed).about("world").key: seed for seed in range(200)}


class RaceSettings(Settings):
    pace: float = setting(1.0, "Seconds a lap")
    limit: float = setting(1e9, "When the race is cut off")
    mishap: str = setting("none at all", "What goes wrong on every fourth seed")


class Race(World):
    settings: RaceSettings
    censored = ("time",)

    def run(self, swarm):
        settings, seed = self.settings, SEEDS[swarm.chance.key]
        swarm.plot("laps", 0)
        yield swarm.wait(seed + 1)
        swarm.plot("laps", (seed + 1) * settings.pace)
        if seed % 4 == 3:
            if settings.mishap == "raise":
                raise ValueError("tripped,\\nand fell")
            if settings.mishap == "exit":
                os._exit(7)
            while settings.mishap == "hang" and not pathlib.Path("go").exists():
                pathlib.Path(f"hanging-{os.getpid()}").touch()
                time.sleep(0.02)
        took = (seed + 1) * settings.pace
        late = seed if seed > 1 else None
        metrics = {"time": min(took, settings.limit), "odd": seed % 2 == 1, "late": late}
        return Findings(metrics, timed_out=took > settings.limit)
"""


@pytest.fixture(autouse=True)
def in_a_folder_with_a_world(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("race.py").write_text(RACE)


@pytest.fixture
def quick_sweep():
    """`sweep` without the cost of starting processes."""
    with ThreadPoolExecutor(1) as executor:
        yield partial(sweep, executor=executor)


@pytest.fixture
def start():
    """Starts `python WORDS...`, and ends it with the test."""
    started = []

    def start(*words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        started.append(subprocess.Popen([sys.executable, *map(str, words)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
