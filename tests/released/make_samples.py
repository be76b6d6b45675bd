"""Stores a release's samples. README.md beside this file says how to run it."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import hubbub

TIMELINE = """[
{at_s=1,until_s=3,jam={x_m=0,y_m=0,radius_m=0.5}}, {at_s=2,until_s=4,cut=[0,1],one_way=true},
{at_s=3,until_s=5,partition=[[2]]}, {at_s=4,until_s=6,mute=1}, {at_s=5,until_s=7,crash=2},
{at_s=6,until_s=8,radio={loss=0.5}}, {at_s=8,restart=0}]""".replace("\n", " ")

RUNS = {
    "asrl": "asrl robots=3 concepts=2",
    "asrl-phrases": "asrl robots=2 slots=[2,2] reinforcement=word learner=examples/thompson.py",
    "asrl-loaded": "asrl robots=3 concepts=2 load=runs/asrl compare_with=runs/asrl",
    "box-pushing": "box-pushing learner=model steps=25 test_poses=1",
    "foraging": "foraging minutes=3 pucks=1 test_minutes=0.5",
    "own-world": "examples/consensus.py robots=4 max_rounds=8 sense_noise.flipped=0.2 reward_noise.late=0.2 "
    "radio.stages=examples/flat_battery.py:FlatBattery",
    "noisy": "chatter robots=3 steps=10 robot.0=examples/gossip.py:Gossip brief.note=héllo radio.loss=0.2 "
    "radio.burst=2 radio.shadowing_db=4 radio.bit_error_rate=0.02 radio.checksum=false radio.jitter_s=0.2 "
    "radio.duplicate=0.2 radio.access=csma radio.airtime_s=0.01 radio.acks=true radio.retries=1 "
    f"'timeline={TIMELINE}'",
    "failed": "chatter robots=2 robot=mistaken.py",
}

MISTAKEN = """from hubbub import Act, Robot


class Mistaken(Robot):
    def on_turn(self, turn):
        return Act(say=[b"\\xff", {1: 2.5}]) if turn.time_s < 2 else None
"""

STUDY = """scenario = "asrl"
title = "A sample"
runs = 4
seed = 3
baseline = "plain"
show = ["iterations"]
robots = 2
max_iterations = 60

[grid]
radio.loss = [0, 0.3]

[variants]
plain = { concepts = 2, paper.iterations = { mean = 15.2, min = 10, max = 24 } }
"=harder, with a comma" = { concepts = 3 }
broken = { robot = "mistaken.py" }
long = { concepts = 10, slow = true }
"""


def command(words, status=0):
    done = subprocess.run([sys.executable, "-m", "hubbub", *shlex.split(words)], capture_output=True)
    assert done.returncode == status, done.stderr.decode()
    return done.stdout


def store_manual(clone):
    """The examples, and of each page only its fenced blocks."""
    shutil.copytree(clone / "examples", "examples", ignore=shutil.ignore_patterns("node_modules", "__py*"))
    Path("docs").mkdir()
    for page in [clone / "README.md", *clone.glob("docs/*.md")]:
        if blocks := re.findall(r"^```\w*\n.*?^```\n", page.read_text(), re.MULTILINE | re.DOTALL):
            page.relative_to(clone).write_text("\n".join(blocks))


def store_runs():
    Path("mistaken.py").write_text(MISTAKEN)
    for name, words in RUNS.items():
        command(f"run {words} --seed 1 --out runs/{name}", status=int(name == "failed"))
        Path(f"as-read/{name}.jsonl.gz").write_bytes(gzip.compress(command(f"trace runs/{name}"), mtime=0))


def store_studies():
    Path("study.toml").write_text(STUDY)
    command("sweep study.toml --out study", status=1)
    command("replicate yanco B.1 5.1 --runs 2 --out replication")
    read = {}
    for file in sorted(Path().rglob("study.json")):
        study = hubbub.load_study(file.parent)
        cells = [{metric: asdict(cell.summary(metric)) for metric in study.metrics} for cell in study.cells]
        read[file.parent.as_posix()] = {"title": study.title, "rows": study.rows, "cells": cells}
    Path("as-read/studies.json.gz").write_bytes(gzip.compress(json.dumps(read).encode(), mtime=0))


def store_key_file():
    """Its keys open nothing once the run has ended."""
    live = Path("hubbub-keys.json")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(hubbub.run, "chatter", robots=3, listen=hubbub.Listen("127.0.0.1", [1, 2], live))
        while not run.done() and not (live.exists() and live.stat().st_size):
            time.sleep(0.05)
        shutil.copyfile(live, "spent-keys.json")
        hubbub.join(live)


def main(clone, samples):
    (samples / "as-read").mkdir(parents=True)
    os.chdir(samples)
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    store_manual(clone)
    store_runs()
    store_studies()
    store_key_file()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
