"""A world that reports what its robots say, and ways to run it, for tests of whose code and data count."""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import hubbub

# Each of three robots does a number on each of two turns, and the metric is their sum.
WORLD = """
import hubbub

class Tally(hubbub.World):
    def run(self, swarm):
        total = 0
        for _ in range(2):
            total += sum(filter(None, (yield swarm.turn(dict.fromkeys(range(3)))).values()))
            yield swarm.wait(1)
        return hubbub.Findings({"total": total})
"""
TURNS = 6


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(dedent(text))


def robot(does, top="", in_class="", first=""):
    """The source of a class Bot that does this expression."""
    return (
        f"import hubbub\n{dedent(top)}\nclass Bot(hubbub.Robot):\n    {in_class}\n"
        f"    def on_turn(self, turn):\n        {first}\n        return hubbub.Act(do={does})\n"
    )


def total(transport, seed=0, **settings):
    return hubbub.run("tally.py", robots=3, seed=seed, transport=transport, **settings).metrics["total"]


def totals(study):
    assert not study.outcomes["failed"], study
    return [row["total"] for row in study.rows]


def python(*words, **options):
    """The last line that it prints, and its errors."""
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1], done.stderr
