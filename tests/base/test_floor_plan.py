import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from maps import write_map

from hubbub.base import compiling
from hubbub.base.bad_input import BadInput
from hubbub.base.floor_plan import FloorPlan, pixels, segments
from hubbub.base.section import setting
from hubbub.broker.settings import Settings
from hubbub.settings.sections import build

ROOM = [[0, 0, 4, 0], [4, 0, 4, 4], [4, 4, 0, 4], [0, 4, 0, 0]]


def crossed(plan, start, end):
    there, back = plan.crossings(np.array([start, end]), np.array([end, start]))
    assert there == back
    return there


def plan_of(is_wall):
    plan = FloorPlan()
    plan.map = pixels.PixelMap(is_wall * pixels.WALL, 1.0, (0, 0, 0))
    return plan


@pytest.mark.parametrize(
    ("start", "end", "walls"),
    [
        ((1, 1), (3, 3), 0),
        ((1, 1), (5, 1), 1),
        ((-1, 1), (5, 2), 2),
        ((2, 2), (6, 6), 1),  # out through a corner
        ((3, 5), (5, 3), 1),  # touching one
        ((-1, 0), (5, 0), 1),  # along a wall, and past both its joints
        ((4, 2), (2, 2), 1),  # a robot on a wall is behind it from either side
        ((4, 2), (6, 2), 1),
        ((4, 2), (4, 2), 1),
        ((2, 2), (2, 2), 0),
        ((5, 0), (6, 0), 0),
    ],
)
def test_a_line_counts_each_place_where_it_meets_walls_once(start, end, walls):
    assert crossed(FloorPlan(ROOM), start, end) == walls
    assert crossed(FloorPlan(ROOM + ROOM[:3]), start, end) == walls


@pytest.mark.parametrize("offset_m", [0, 5e6])
def test_rounding_opens_no_gap_at_a_joint(offset_m):
    angles = np.sort(np.random.default_rng(1).uniform(0, 2 * np.pi, 100))
    joints = offset_m + 3.3 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    ring = FloorPlan(np.hstack([joints, np.roll(joints, 1, axis=0)]))
    inside = np.full_like(joints, offset_m + 0.1)
    assert set(ring.crossings(inside, inside + 1.7 * (joints - inside))) == {1}


def exact_meetings(line, walls):
    (x0, y0, x1, y1), places = line, set()
    for ax, ay, bx, by in walls:
        if across := (x1 - x0) * (by - ay) - (y1 - y0) * (bx - ax):
            on_line = Fraction((ax - x0) * (by - ay) - (ay - y0) * (bx - ax), across)
            on_wall = Fraction((ax - x0) * (y1 - y0) - (ay - y0) * (x1 - x0), across)
            if 0 <= on_line <= 1 and 0 <= on_wall <= 1:
                places.add(on_line)
    return len(places)


def test_the_tree_finds_what_exact_arithmetic_on_every_wall_finds():
    rng = np.random.default_rng(2)
    walls, lines = rng.integers(-500, 500, (77, 4)), rng.integers(-600, 600, (100, 4))
    expected = [exact_meetings(line, walls.tolist()) for line in lines.tolist()]
    assert FloorPlan(walls).crossings(lines[:, :2], lines[:, 2:]).tolist() == expected


@pytest.mark.parametrize(
    ("drawing", "start", "end", "walls"),
    [
        (".###.", (0.5, 0.5), (4.5, 0.5), 1),
        (".#.#.", (0.5, 0.5), (4.5, 0.5), 2),
        (".#?#.", (0.5, 0.5), (4.5, 0.5), 1),  # a thick wall, of which only the faces were seen
        (".???.", (0.5, 0.5), (4.5, 0.5), 0),
        (".#.#.", (-1e9, 0.5), (1e9, 0.5), 2),
        (".#.#.", (-1, 1.5), (6, 1.5), 0),
        (".#.#.", (1.5, -3), (1.5, 3), 1),
        ("#. ..", (-3, 0), (0.5, 5), 0),  # past the map's corner
        (".#...", (1.5, 0.5), (4.5, 0.5), 1),
        ("#. .#", (0.5, 0.5), (1.5, 1.5), 1),
        (".# #.", (0.5, 1.5), (1.5, 0.5), 1),
        ("..# .#. #..", (0.5, 0.5), (2.5, 2.5), 1),
        (".#..#. ######", (0.5, 1.2), (5.5, 1.8), 2),  # beside a third wall
        ("#### .... ####", (0.2, 0.9), (3.8, 2.1), 2),
    ],
)
def test_a_line_counts_each_wall_of_a_map_once(tmp_path, drawing, start, end, walls):
    assert crossed(FloorPlan(map=write_map(tmp_path, drawing)), start, end) == walls


@pytest.mark.parametrize("degrees", [5, 30, 45, 60, 100, 135, 170])
def test_a_slanting_wall_counts_once_though_its_edge_is_a_staircase(degrees):
    along = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
    across = along[::-1] * (-1, 1)
    rows, columns = np.mgrid[-50:50, -50:50] + 0.5
    plan = plan_of(abs(columns * across[0] + rows * across[1]) < 2)
    shifts = np.random.default_rng(degrees).uniform(-45, 45, (2, 100, 1))
    starts, ends = 50 + shifts[0] * along - 3 * across, 50 + shifts[1] * along + 3 * across
    assert set(plan.crossings(starts, ends)) == {1}


def test_no_line_leaves_a_ring_of_pixels_that_touch_only_at_corners():
    rows, columns = np.mgrid[-6:7, -6:7]
    plan, rng = plan_of(abs(rows) + abs(columns) == 5), np.random.default_rng(3)
    inside, outside = rng.integers(10, 17, (2, 500, 2)) / 2  # on pixels' centres, edges and corners
    outside[np.arange(500), rng.integers(2, size=500)] = rng.choice([-2, 0.5, 13, 20], 500)
    assert plan.crossings(inside, outside).min() == 1


def test_segments_and_a_map_add_up_and_only_free_pixels_are_clear(tmp_path):
    plan = FloorPlan([[1, -1, 1, 2]], write_map(tmp_path, "....?.#."))
    assert crossed(plan, (0.5, 0.5), (7.5, 0.5)) == 2
    ends = np.array([[3.5, 0.5], [0.5, 0.5], [4.5, 0.5], [5.5, 0.5], [2.5, 1.5]])
    assert plan.is_clear(np.full((5, 2), (2.5, 0.5)), ends).tolist() == [True, False, False, False, False]


def test_compiled_and_plain_loops_agree_in_both_directions(monkeypatch):
    rng = np.random.default_rng(4)
    plan = plan_of(rng.random((20, 30)) < 0.1)
    plan.segments = segments.Segments(rng.integers(0, 30, (9, 4)))
    starts, ends = rng.integers(-10, 70, (2, 400, 2)) / 2
    counts = []
    for worth_compiling_s in (math.inf, 0):
        monkeypatch.setattr(compiling, "_WORTH_COMPILING_S", worth_compiling_s)
        for module in (pixels, segments):
            monkeypatch.setattr(module._add_crossings, "fast", None)
        counts += [plan.crossings(starts, ends).tolist(), plan.crossings(ends, starts).tolist()]
        with pytest.raises(ValueError, match="finite"):
            plan.crossings(np.array([[0, math.nan]]), np.array([[1, 1]]))
    assert pixels._add_crossings.fast and segments._add_crossings.fast
    assert counts[0] == counts[1] == counts[2] == counts[3]


def test_libraries_are_loaded_only_for_what_is_set(tmp_path):
    program = f"""
import sys, hubbub
from hubbub.broker.settings import Settings
assert Settings().floor_plan is None and not {{"PIL", "yaml", "numba"}} & sys.modules.keys()
Settings(walls={ROOM}).floor_plan.crossings([[1, 1]], [[5, 5]])
assert not {{"PIL", "yaml", "numba"}} & sys.modules.keys()
Settings(map={str(write_map(tmp_path))!r}).floor_plan.crossings([[0, 0]], [[5, 1]])
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_scenario_keeps_its_own_walls_and_map():
    class Maze(Settings):
        walls: int = setting(3, "How many")
        map: str = setting("small", "Which")

    assert build(Maze, {"walls": 5, "map": "large"}).floor_plan is None


@pytest.mark.parametrize(
    ("walls", "words"),
    [
        ([0, 0, 1, 1], "a list of 4 values"),
        ([[0, 0, 1, 1], [2, 2, 2, 2]], r"walls\[1\] starts where it ends"),
    ],
)
def test_walls_that_are_no_segments_are_refused(walls, words):
    with pytest.raises(BadInput, match=words):
        build(Settings, {"walls": walls})


def test_too_many_walls_are_refused():
    with pytest.raises(BadInput, match="limit is 100,000"):
        FloorPlan(ROOM * 25_001)
