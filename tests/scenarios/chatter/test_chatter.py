import math

import numpy as np
import pytest
from maps import write_map

import hubbub
from hubbub.noise.chance import Chance
from hubbub.scenarios.chatter.wandering import wander
from hubbub.settings.plan import make_plan


def places(seconds, **settings):
    walk = wander(make_plan("chatter", settings).settings, Chance(1))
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


def test_robots_never_cross_a_wall_and_walk_as_ever_until_they_meet_one():
    room = {"robots": 12, "arena_m": 2, "speed_mps": 0.7}
    path = places(100, walls=[[1, 0, 1, 2]], **room)
    is_left = path[..., 0] < 1
    assert (is_left == is_left[0]).all() and 0 < is_left[0].sum() < 12
    assert np.ptp(path[..., 1], axis=0).min() > 1
    assert (places(100, walls=[[3, 0, 3, 2]], **room) == places(100, **room)).all()


def test_on_a_map_robots_start_evenly_in_free_space_and_keep_to_their_room(tmp_path):
    ros_map = write_map(tmp_path, "..#.?. ..#.?#", origin=[-6, -2, 0])
    path = places(8, robots=700, map=ros_map, speed_mps=1.5) + np.array([6, 2])
    pixels, counts = np.unique(np.floor(path[0]), axis=0, return_counts=True)
    assert pixels.tolist() == [[0, 0], [0, 1], [1, 0], [1, 1], [3, 0], [3, 1], [5, 1]]
    assert counts == pytest.approx(100, abs=30)
    rooms = np.digitize(path[..., 0], [0, 2, 3, 4, 5, 6])
    assert (rooms == rooms[0]).all() and 0 <= path[..., 1].min() <= path[..., 1].max() < 2
    assert (path[-1] != path[0]).any()


@pytest.mark.parametrize(
    ("drawing", "settings", "words"),
    [
        (".#?", {"positions": [[-2.5, 0.5], [-1.5, 0.5]]}, "robot 1 at .*, which is on a wall"),
        (".#?", {"positions": [[-0.5, 0.5]]}, "robot 0 at .*, which is outside the map's free space"),
        (".#?", {"positions": [[7, 0.5]]}, "outside the map's free space"),
        ("##?", {}, "no free pixel"),
        (None, {"positions": [[1, 1]], "walls": [[0, 0, 2, 2]]}, "on a wall"),
        (None, {"positions": [[-1, 1]]}, "without a map must be at least 0"),
    ],
)
def test_a_start_that_is_not_free_is_refused(tmp_path, drawing, settings, words):
    ros_map = drawing and write_map(tmp_path, drawing, origin=[-3, 0, 0])
    with pytest.raises(hubbub.BadInput, match=words):
        make_plan("chatter", settings | {"map": ros_map})
