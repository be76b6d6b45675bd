"""What must hold of bodies, whatever they do. Geometry is checked here with numpy, apart from the arena's."""

import pickle
from copy import deepcopy
from math import cos, pi, sin

import numpy as np
import pytest
from maps import write_map
from scipy.spatial.distance import pdist

from hubbub import Arena, ArenaSettings, BodySettings, Box, Light, Patch

RADIUS_M = 0.085
SLACK_M = 0.01 * RADIUS_M
ALL_SENSORS = ["rays", "whiskers", "bump", "floor", "light", "puck", "odometry", "pose"]


def arena_of(seeds=(0,), body=None, **settings):
    return Arena(ArenaSettings(body=BodySettings(**body or {}), **settings), seeds=seeds)


def drive(arena, do, ticks):
    arena.drive(do)
    for _ in range(ticks):
        arena.step()


def toward(arena, goal, speed_mps=0.3):
    ways = np.asarray(goal) - arena.places
    errors = np.angle((ways[:, 0] + 1j * ways[:, 1]) * np.exp(-1j * arena.headings_rad))
    return np.column_stack([np.full(len(errors), speed_mps), 5 * errors])


def from_box_m(places, pose, box):
    """Below zero inside."""
    local = ((places - pose[:2]) @ (1, 1j)) * np.exp(-1j * pose[2])
    along, aside = abs(local.real) - box.length_m / 2, abs(local.imag) - box.depth_m / 2
    return np.hypot(along.clip(0), aside.clip(0)) + np.maximum(along, aside).clip(max=0)


def outline(pose, box):
    shares = np.linspace(-0.5, 0.5, 21)
    sides = [shares * box.length_m + 1j * side * box.depth_m for side in (-0.5, 0.5)]
    sides += [side * box.length_m + 1j * shares * box.depth_m for side in (-0.5, 0.5)]
    points = np.concatenate(sides) * np.exp(1j * pose[2])
    return pose[:2] + np.column_stack([points.real, points.imag])


def test_a_free_robot_follows_its_arc_exactly():
    arena = arena_of(positions=[[2, 1, 0]], arena_m=4)
    drive(arena, (0.25, 0.5), ticks=20)  # one radian of a circle of radius 0.5 m
    assert arena.poses[0] == pytest.approx([2 + 0.5 * sin(1), 1.5 - 0.5 * cos(1), 1], abs=1e-12)


def test_speeds_are_cut_to_the_top_and_a_row_of_nan_keeps_the_last():
    arena = arena_of(robots=2)
    arena.drive([[9, -99], [0.1, 1]])
    arena.drive([[np.nan, np.nan], [-0.2, 0]])
    assert arena.wheels.tolist() == [[0.3, -6], [-0.2, 0]]


@pytest.mark.parametrize("seed", range(4))
def test_nothing_overlaps_when_a_crowd_rams_boxes_into_a_corner(seed):
    rng = np.random.default_rng(seed)
    boxes = [
        Box(
            x_m=x_m, y_m=y_m, length_m=0.5, depth_m=0.2, angle_rad=rng.normal(), friction_n=rng.uniform(1, 20)
        )
        for x_m, y_m in [(0.5, 0.5), (1.1, 0.5), (0.5, 1.1)]
    ]
    arena = arena_of([seed], robots=50, arena_m=2.5, boxes=boxes, body={"grip": seed / 3})
    start = arena.boxes.copy()
    # A box's corners are rounded by a twentieth of a robot's radius, so their tips may go that much deeper.
    tip_m = SLACK_M + 2 * 0.05 * RADIUS_M * (2**0.5 - 1)
    for tick in range(200):
        drive(arena, toward(arena, (0, 0) if tick < 120 else (2.5, 0)), 1)
        assert pdist(arena.places).min() > 2 * RADIUS_M - 1.01 * SLACK_M
        assert abs(arena.places - 1.25).max() < 1.25 - RADIUS_M + 1.01 * SLACK_M
        outlines = list(map(outline, arena.boxes, boxes))
        for number, (pose, box) in enumerate(zip(arena.boxes, boxes)):
            others = np.vstack(outlines[:number] + outlines[number + 1 :])
            assert from_box_m(arena.places, pose, box).min() > RADIUS_M - tip_m
            assert from_box_m(others, pose, box).min() > -tip_m
            assert abs(outlines[number] - 1.25).max() < 1.25 + tip_m
    assert np.hypot(*(arena.boxes - start).T[:2]).max() > 0.2


@pytest.mark.parametrize(("length_m", "depth_m"), [(0.02, 0.01), (0.15, 0.005), (0.1, 0.1), (0.3, 0.02)])
def test_a_small_box_that_spins_fast_stays_out_of_robots(length_m, depth_m):
    box = Box(x_m=0.7, y_m=0.7, length_m=length_m, depth_m=depth_m, friction_n=0.5)
    arena, turned_rad = arena_of(range(3), {"top_speed_mps": 2}, robots=8, arena_m=1.4, boxes=[box]), 0
    for _ in range(40):
        drive(arena, toward(arena, arena.boxes[:, :2].repeat(8, axis=0), speed_mps=2), 1)
        turned_rad = max(turned_rad, abs(arena.boxes[:, 2]).max())
        for places, pose in zip(arena.by_copy(arena.places), arena.boxes):
            assert from_box_m(places, pose, box).min() > 0.95 * RADIUS_M
    assert turned_rad > 1


@pytest.mark.parametrize(("speed_mps", "tick_s"), [(0.3, 0.1), (40, 0.1), (0.3, 30)])
def test_no_robot_at_top_speed_passes_a_thin_wall(speed_mps, tick_s):
    body = {"top_speed_mps": speed_mps}
    arena = arena_of(range(10), robots=3, arena_m=2, walls=[[0.7, 0, 1.3, 2]], tick_s=tick_s, body=body)

    def sides():
        return (arena.places[:, 0] > 0.7 + 0.3 * arena.places[:, 1]).tolist()

    before = sides()
    for _ in range(60):
        drive(arena, (speed_mps, 0.07 / tick_s), 1)
        assert sides() == before and abs(arena.places - 1).max() < 1
    assert arena.bumps.min() > 0


def test_two_robots_that_meet_head_on_at_any_speed_stop_in_touch():
    arena = arena_of(positions=[[1, 1, 0], [3, 1, pi]], body={"top_speed_mps": 300})
    drive(arena, (300, 0), 1)
    assert arena.places[:, 0] == pytest.approx([2 - RADIUS_M, 2 + RADIUS_M], abs=SLACK_M)


def test_a_crowd_that_presses_on_a_thin_wall_stays_behind_it_and_can_leave_again():
    starts = [[0.2 + 0.18 * column, 0.2 + 0.18 * row] for column in range(14) for row in range(20)]
    arena = arena_of(positions=starts, arena_m=4, walls=[[3, 0, 3, 4]])
    for _ in range(150):
        drive(arena, toward(arena, (3.5, 2)), 1)
        assert arena.places[:, 0].max() < 3 - RADIUS_M + 1.01 * SLACK_M
        assert pdist(arena.places).min() > 2 * RADIUS_M - 1.01 * SLACK_M
    assert (arena.places[:, 0] > 2.99 - RADIUS_M).sum() > 10
    for _ in range(150):
        drive(arena, toward(arena, (-99, 2)), 1)
    assert arena.places[:, 0].max() < 2.7


def test_a_crowd_that_squeezes_together_still_gets_along():
    starts = [[1 + 0.18 * column, 3 + 0.18 * row, 0] for column in range(14) for row in range(20)]
    arena = arena_of(positions=starts, arena_m=10)
    before_m = arena.places[:, 0].mean()
    for _ in range(50):
        drive(arena, toward(arena, arena.places.mean(axis=0) + np.array([2, 0])), 1)
    assert arena.places[:, 0].mean() - before_m > 0.8 * 0.3 * 5


@pytest.mark.parametrize(("pushers", "friction_n", "moves"), [(1, 9, 1), (1, 11, 0), (2, 19, 1), (2, 21, 0)])
@pytest.mark.parametrize("in_file", [False, True], ids=["abreast", "in file"])
def test_a_box_slides_just_when_the_robots_forces_add_up_to_its_friction(pushers, friction_n, moves, in_file):
    places = [
        [1.5 - 0.2 * each, 2] if in_file else [1.5, 2 + 0.3 * each - 0.15 * (pushers - 1)]
        for each in range(pushers)
    ]
    box = Box(x_m=1.8, y_m=2, length_m=0.3, depth_m=1, friction_n=friction_n)
    arena = arena_of(positions=[[*place, 0] for place in places], arena_m=4, boxes=[box])
    drive(arena, (0.1, 0), 100)
    free_m = 1 - (0.3 - 0.15 - RADIUS_M)
    assert arena.boxes[0] == pytest.approx([1.8 + moves * free_m, 2, 0], abs=0.15 if moves else 0.01)


def test_a_box_stops_when_the_push_does():
    arena = arena_of(positions=[[1, 1, 0]], arena_m=4, boxes=[Box(x_m=1.3, y_m=1)])
    drive(arena, (0.3, 0), 20)
    pushed = arena.boxes.copy()
    drive(arena, (0, 0), 5)
    assert pushed[0, 0] > 1.8 and arena.boxes == pytest.approx(pushed, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_a_mirrored_world_does_the_mirrored_thing(seed):
    def world(flip):
        y = (lambda y_m: 1.5 - y_m) if flip < 0 else float
        box = Box(x_m=0.9, y_m=y(0.6), length_m=0.4, depth_m=0.2, angle_rad=flip * 0.4, friction_n=4)
        return arena_of([seed], robots=12, arena_m=1.5, boxes=[box], walls=[[0.2, y(1.0), 0.7, y(1.3)]])

    def mirrored(poses):
        return poses * (1, -1, -1) + (0, 1.5, 0)

    one, other, rng = world(1), world(-1), np.random.default_rng(seed)
    other.place(robots=mirrored(one.poses))
    for _ in range(40):
        do = toward(one, (0.9, 0.6)) + rng.normal(0, (0.05, 1), (12, 2))
        drive(one, do, 1)
        drive(other, do * (1, -1), 1)
    assert other.poses == pytest.approx(mirrored(one.poses), abs=1e-6)
    assert other.boxes == pytest.approx(mirrored(one.boxes), abs=1e-6)
    rays_m = np.roll(one.sense()["rays_m"][:, ::-1], 1, axis=1)
    assert other.sense()["rays_m"] == pytest.approx(rays_m, abs=1e-5)
    assert one.bumps.sum() > 10 and abs(one.boxes[0] - (0.9, 0.6, 0.4)).max() > 0.01


@pytest.mark.parametrize("yaw_rad", [0, 0.7])
def test_robots_stay_on_a_maps_free_pixels(tmp_path, yaw_rad):
    drawing = "...??... .#.??... ......#. ?....#.. ??..#..."
    path = write_map(tmp_path, drawing, resolution=0.25, origin=[-1, 2, yaw_rad])
    arena, rng = arena_of(range(5), robots=6, map=path), np.random.default_rng(0)
    is_free = np.pad([[pixel == "." for pixel in row] for row in drawing.split()][::-1], 1)
    rim = 0.98 * RADIUS_M * np.exp(2j * pi * np.arange(16) / 16)
    for _ in range(60):
        points = (((arena.places - (-1, 2)) @ (1, 1j))[:, None] + rim) * np.exp(-1j * yaw_rad) / 0.25 + 1 + 1j
        assert is_free[points.imag.astype(int), points.real.astype(int)].all()
        drive(arena, rng.normal((0.3, 0), (0.1, 2), (30, 2)), 5)
    assert arena.bumps.min() > 0


def test_a_puck_is_carried_home_and_left_there():
    home = Patch(x_m=2, y_m=1, radius_m=0.2, home=True)
    arena = arena_of(positions=[[1, 1, 0]], arena_m=4, pucks=[(1.3, 1.05), (1.6, 1)], patches=[home])
    drive(arena, (0.1, 0), 70)
    assert arena.carrying.tolist() == [0] and arena.pucks == pytest.approx(np.array([[1.7, 1], [1.6, 1]]))
    drive(arena, (0.1, 0), 70)
    assert arena.carrying.tolist() == [-1] and arena.patches_under(arena.pucks).tolist() == [0, -1]


def test_pucks_are_conserved():
    home, rng = Patch(x_m=1, y_m=1, radius_m=0.3, home=True), np.random.default_rng(0)
    arena = arena_of(range(3), robots=12, arena_m=2, pucks=30, patches=[home])
    at_home = [(arena.patches_under(arena.pucks) >= 0).sum()]
    for _ in range(300):
        pucks, held = arena.pucks.copy(), arena.carrying[arena.carrying >= 0]
        arena.gripping = rng.random(36) < 0.98
        drive(arena, toward(arena, rng.uniform(-3, 5, (36, 2))), 1)
        (carriers,) = (arena.carrying >= 0).nonzero()
        carried = arena.carrying[carriers]
        assert len(set(carried)) == len(carried) and (carried // 30 == carriers // 12).all()
        assert (arena.pucks[carried] == arena.places[carriers]).all()
        moved_m = np.hypot(*(arena.pucks - pucks).T)
        is_home = arena.patches_under(arena.pucks) >= 0
        assert moved_m.max() < 2 * RADIUS_M and not np.delete(moved_m * ~is_home, [*held, *carried]).any()
        at_home.append(is_home.sum())
    assert at_home[0] == 0 and at_home[-1] > 3 and at_home == sorted(at_home)


def busy_arena(seeds):
    noises = ["wheel_noise", "ray_noise_m", "switch_noise", "floor_noise", "light_noise", "odometry_noise"]
    return arena_of(
        seeds,
        dict.fromkeys([*noises, "pose_noise_m"], 0.02) | {"sensors": ALL_SENSORS},
        robots=10,
        arena_m=1.5,
        boxes=[Box(x_m=0.7, y_m=0.7)],
        pucks=5,
        walls=[[1.2, 0, 1.2, 0.4]],
        lights=[Light(x_m=1), Light(x_m=1.4, y_m=0.1)],
        patches=[Patch(x_m=1, y_m=1, radius_m=0.3)],
    )


def story(arena, copy):
    rows = []
    for _ in range(40):
        senses = arena.sense()
        drive(arena, toward(arena, (0.7, 0.7)) + senses["rays_m"][:, :2], 1)
        rows += [arena.by_copy(each)[copy].tolist() for each in (*senses.values(), arena.boxes, arena.pucks)]
    return rows


def test_a_copy_does_what_it_would_do_alone_and_a_reset_one_what_a_new_one_would():
    many = busy_arena([5, 6, 7])
    assert story(many, 1) == story(busy_arena([6]), 0) != story(busy_arena([5]), 0)
    others = many.by_copy(many.poses)[:2].copy()
    many.reset([9], copies=[2])
    assert (many.by_copy(many.poses)[:2] == others).all()
    assert story(many, 2) == story(busy_arena([9]), 0)


@pytest.mark.parametrize("copied", [deepcopy, lambda arena: pickle.loads(pickle.dumps(arena))])
def test_a_copied_arena_goes_on_as_the_first_does(copied):
    first = busy_arena([5, 6])
    story(first, 0)
    second = copied(first)
    assert story(second, 1) == story(first, 1) and (second.poses == first.poses).all()


@pytest.mark.parametrize(
    "body", [{}, {"ray_m": 0.5}, {"ray_m": 0.01, "wheel_noise": 3}, {"top_speed_mps": 2}]
)
def test_kept_lists_of_neighbours_give_what_fresh_ones_give(body):
    box = Box(x_m=1, y_m=1, length_m=0.8, friction_n=2)
    kept, fresh = (arena_of([1, 2], body, robots=20, arena_m=2.5, boxes=[box]) for _ in range(2))
    for tick in range(150):
        for arena in (kept, fresh):
            if tick == 70:
                arena.poses[:] = arena.poses[::-1].copy()  # behind its back
            if arena is fresh:
                arena._in_touch._anchors[:] = arena._in_sight._anchors[:] = np.nan
            drive(arena, toward(arena, (1 + 2 * sin(tick / 20), 1), speed_mps=2), 1)
        assert (kept.poses == fresh.poses).all() and (kept.sense()["rays_m"] == fresh.sense()["rays_m"]).all()
    assert kept.bumps.sum() > 40


def test_robots_that_are_not_solid_may_start_at_one_place():
    arena = arena_of(body={"solid": False}, positions=[[1, 1, 0], [1, 1, pi]], arena_m=2)
    drive(arena, (0.1, 0), 10)
    assert arena.places == pytest.approx(np.array([[1.1, 1], [0.9, 1]]))
