import math
import shutil

import pytest

import hubbub
from hubbub import Act, Circle, Findings, Robot, Table, World

MARKUP = "</script><script>document.title='broken'</script><img src=https://example.invalid/x>"
ODD_BODIES = [MARKUP, b"\x00\xff", math.nan, 2**64 - 1, {1: -math.inf, (2, 3): None}, {"$bytes": "no"}]


class Oddity(Robot):
    def on_turn(self, turn):
        return Act(do=1, say=ODD_BODIES if self.id == 0 else ())


class Unplaced(World):
    """It never places its robots, and has markup wherever a world can put text."""

    stock_robot = Oddity
    sense_names = (MARKUP, "step")
    action_names = ("rest", MARKUP)

    def run(self, swarm):
        for step in range(3):
            yield swarm.turn(dict.fromkeys(swarm.robots, (MARKUP, step)))
            swarm.reward({1: 2.5})
            swarm.plot(MARKUP, [0.25, math.nan, 0.75][step])
            swarm.show(Table(MARKUP, [MARKUP, "version"], [[MARKUP, step]]))
            yield swarm.wait(1)
        return Findings({MARKUP: 1}, remarks=[MARKUP])

    def draw(self):
        return [Circle(0, 0, 0.2, "constructor", MARKUP), Circle(math.nan, 0, 0.1)]


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    def store(scenario="chatter", **settings):
        folder = tmp_path_factory.mktemp("run")
        hubbub.run(scenario, seed=0, transport="inline", out=folder, **settings)
        return folder

    return store


@pytest.fixture(scope="session")
def row(store):
    """Robots 0, 1 and 2 stand 1 m apart, which is their range, for 10 s.

    Robot 1 misses robot 0's frame at 2 s, robot 2 is down from 4.5 s to 6.5 s, and robot 0 is jammed at 8 s.
    """
    return store(
        positions=[[0, 1], [1, 1], [2, 1]],
        speed_mps=0,
        steps=10,
        radio={"drops": [[0, 2, 1]]},
        timeline=[
            {"at_s": 4.5, "until_s": 6.5, "crash": 2},
            {"at_s": 8, "until_s": 9, "jam": {"x_m": 0, "y_m": 1, "radius_m": 0.5}},
        ],
    )


@pytest.fixture
def row_copy(row, tmp_path):
    return shutil.copytree(row, tmp_path / "row", ignore=shutil.ignore_patterns("report.html", "*.gif"))


@pytest.fixture(scope="session")
def odd(store):
    return store(Unplaced, robots=3, brief={MARKUP.replace("=", ""): MARKUP})  # a key can hold no =
