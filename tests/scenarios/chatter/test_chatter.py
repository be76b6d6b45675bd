import math

import numpy as np
import pytest

import hubbub
from hubbub.noise.chance import Chance
from hubbub.settings.plan import make_plan


def places(seconds, **settings):
    plan = make_plan("chatter", settings)
    walk = plan.world(plan.settings).wander(Chance(1))
    return np.array([next(walk) for _ in range(seconds)])


def test_positions_set_the_number_of_robots_and_every_robot_gets_a_turn_a_second():
    result = hubbub.run(
        "chatter", positions=[[0, 0], [3, 4]], speed_mps=0, steps=10, radio={"range_m": 5}, transport="inline"
    )
    assert (result.settings["robots"], result.settings["arena_m"]) == (2, 4)
    assert (result.turns, result.sim_s, result.radio["sent"], result.metrics) == (20, 10, 20, {"heard": 18})


def test_the_default_arena_gives_about_six_neighbours():
    result = hubbub.run("chatter", robots=2000, steps=2, seed=1, transport="inline")
    side_m = math.sqrt(math.pi * 2000 / 6)
    away_from_walls = 1 - 8 / (3 * math.pi * side_m)
    assert result.metrics["heard"] / 2000 == pytest.approx(6 * away_from_walls, abs=0.3)


def test_robots_keep_their_speed_and_stay_in_the_arena():
    path = places(600, robots=10, arena_m=1.5, speed_mps=0.2)
    strides_m = np.linalg.norm(np.diff(path, axis=0), axis=-1)
    assert 0 <= path.min() <= path.max() <= 1.5
    assert strides_m.max() == pytest.approx(np.median(strides_m)) == pytest.approx(0.2)


def test_another_robot_does_not_change_a_robots_walk():
    assert (places(2100, robots=2, arena_m=3) == places(2100, robots=3, arena_m=3)[:, :2]).all()
