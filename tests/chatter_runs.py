"""Whole `chatter` runs with robots that stand still and talk by script, read back from their traces."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

import hubbub
from hubbub import Act, Robot
from hubbub.broker.trace_reader import Frames, TraceReader, Turns


class Scripted(Robot):
    """Talkers say `copies` bodies with chance `chance`, to all or `to` one. All do what they heard."""

    def on_turn(self, turn):
        brief = self.brief
        bodies = []
        if self.id in brief.get("talkers", [self.id]) and turn.time_s < brief.get("until_s", math.inf):
            bodies = [
                brief.get("body", (self.id, int(turn.time_s), n)) for n in range(brief.get("copies", 1))
            ]
        if self.rng.random() >= brief.get("chance", 1):
            bodies = []
        heard = [(message.sender, message.body) for message in turn.heard]
        if "to" in brief:
            return Act(heard, tell=[(brief["to"], body) for body in bodies])
        return Act(heard, bodies)


@dataclass
class Run:
    result: hubbub.Result
    frames: list
    turns: list

    @property
    def fates(self):
        return {fate: count for fate, count in self.result.radio["fates"].items() if count}

    def heard(self, robot):
        """Each (time, sender, body) that reached a robot's turns."""
        return [
            (turns.now_ns / 1e9, sender, body)
            for turns in self.turns
            if robot in turns.robots
            for sender, body in turns.acts[turns.robots.index(robot)][0]
        ]

    def link(self, sender, listener):
        """The fate of each of a sender's frames at one listener."""
        frames = sorted((frame for frame in self.frames if frame.sender == sender), key=lambda f: f.number)
        return [frame.fate(listener) for frame in frames]


def together(robots):
    return [[0, 0]] * robots


def in_a_row(robots):
    """With the default range, each hears only the next on either side."""
    return [[x, 0] for x in range(robots)]


def traced(scenario, **settings):
    with tempfile.TemporaryDirectory() as folder:
        result = hubbub.run(scenario, out=folder, **{"seed": 1, "transport": "inline"} | settings)
        records = list(TraceReader(Path(folder, "trace.msgpack")))
    frames = [frame for record in records if isinstance(record, Frames) for frame in record.frames]
    return Run(result, frames, [record for record in records if isinstance(record, Turns)])


def talk(positions, steps, radio=None, timeline=(), transport="inline", seed=1, **brief):
    fixed = {"speed_mps": 0, "robot": Scripted, "transport": transport, "seed": seed}
    return traced(
        "chatter",
        positions=positions,
        steps=steps,
        radio=radio or {},
        timeline=timeline,
        brief=brief,
        **fixed,
    )


def near_rate(hits, trials, expected, dependence=1):
    """Within four standard errors. `dependence` is how much correlation multiplies the variance."""
    return abs(hits / trials - expected) <= 4 * math.sqrt(dependence * expected * (1 - expected) / trials)
