from math import cos, pi, sqrt

import numpy as np
import pytest

from hubbub import Arena, ArenaSettings, BodySettings, Box, Light, Patch


def arena_of(body, seeds=(0,), **settings):
    return Arena(ArenaSettings(body=BodySettings(radius_m=0.1, **body), **settings), seeds=seeds)


def test_rays_measure_from_the_rim_anticlockwise_from_straight_ahead():
    # Facing north: a robot ahead, the arena's wall to the left, a box behind, and nothing to the right.
    positions, box = [[0.5, 2, pi / 2], [0.56, 2.5, 0]], Box(x_m=0.5, y_m=1.5, angle_rad=pi / 4)
    rays_m = arena_of({"rays": 8, "ray_m": 0.7}, positions=positions, boxes=[box], arena_m=4).sense()[
        "rays_m"
    ]
    ahead_m, slant_m, behind_m = 0.5 - 0.08 - 0.1, 0.5 * sqrt(2) - 0.1, 0.5 - 0.15 * sqrt(2) - 0.1
    assert rays_m[0] == pytest.approx([ahead_m, slant_m, 0.4, slant_m, behind_m, 0.7, 0.7, 0.7], abs=1e-8)
    assert rays_m[0, 5:].tolist() == [0.7] * 3


def test_no_ray_slips_through_a_corner():
    arena = arena_of({"rays": 8, "ray_m": 9}, positions=[[1, 1, 0]], arena_m=2)
    assert arena.sense()["rays_m"][0] + 0.1 == pytest.approx([1, sqrt(2)] * 4)


@pytest.mark.parametrize("seed", range(3))
def test_rays_agree_with_trying_every_robot_and_wall(seed):
    inner = np.random.default_rng(seed).uniform(0, 6, (8, 4))
    arena = arena_of({"rays": 7, "ray_m": 0.6}, [seed], robots=80, arena_m=6, walls=inner.tolist())
    walls = np.vstack([inner, [[0, 0, 6, 0], [6, 0, 6, 6], [6, 6, 0, 6], [0, 6, 0, 0]]]).view(complex)
    places, rays_m = arena.places @ (1, 1j), arena.sense()["rays_m"]
    for robot, ray in np.ndindex(rays_m.shape):
        aim = np.exp(1j * (arena.headings_rad[robot] + 2 * pi * ray / 7))
        discs, ends = (places - places[robot]) / aim, (walls - places[robot]) / aim
        discs = discs[(discs.real > 0) & (abs(discs.imag) < 0.1)]
        first, last = ends[ends.imag.prod(axis=1) < 0].T
        crossings = (first + (last - first) * first.imag / (first - last).imag).real
        hits_m = [*discs.real - np.sqrt(0.01 - discs.imag**2), *crossings[crossings > 0], 0.7]
        assert rays_m[robot, ray] == pytest.approx(min(hits_m) - 0.1, abs=1e-7)
    assert 0.2 < (rays_m < 0.6).mean() < 0.8


def test_whiskers_point_where_they_are_told():
    body = {"sensors": ["whiskers"], "whiskers_rad": [0.3, -1.2], "whisker_m": 0.2}
    senses = arena_of(body, positions=[[1.8, 1, 0]], arena_m=2).sense()
    assert list(senses) == ["whiskers_m"]
    assert senses["whiskers_m"][0] == pytest.approx([0.2 / cos(0.3) - 0.1, 0.2])


def test_bump_holds_while_a_robot_touches_and_odometry_counts_the_slip():
    arena, bumped = arena_of({"sensors": ["bump", "odometry", "pose"]}, positions=[[1, 0.205, -pi / 2]]), []
    for speed_mps in [0.1] * 20 + [-0.1] * 2:
        arena.drive((speed_mps, 0))
        arena.step()
        bumped += arena.sense()["bump"].tolist()
    assert bumped == [False] * 10 + [True] * 10 + [False] * 2 and arena.bumps.tolist() == [1]
    assert arena.sense()["odometry"][0] == pytest.approx([0.18, 0, 0])
    assert arena.sense()["pose"][0] == pytest.approx([1, 0.12, -pi / 2])


def test_the_floor_sensor_reads_the_top_patch_under_the_centre():
    patches = [
        Patch(x_m=1, y_m=1, width_m=2, height_m=1, shade=0.5),
        Patch(x_m=1, y_m=1, radius_m=0.4, shade=3),
    ]
    arena = arena_of({"sensors": ["floor"]}, positions=[[1, 1], [1.3, 1.3], [1, 1.51]], patches=patches)
    assert arena.sense()["floor"].tolist() == [3, 0.5, 0]
    arena.patches[1, 2] = 7
    assert arena.sense()["floor"][0] == 7


@pytest.mark.slow
def test_among_many_patches_the_top_one_is_found_wherever_a_world_has_moved_them():
    rng = np.random.default_rng(0)
    shapes = [{"radius_m": 0.5}, {"width_m": 1.2, "height_m": 0.4}]
    patches = [Patch(shade=1 + number, **shapes[number % 2]) for number in range(100)]
    arena = arena_of({"sensors": ["floor"]}, seeds=[0, 1], robots=200, arena_m=8, patches=patches)
    for _ in range(2):
        arena.patches[:, :2] = rng.uniform(0, 8, (200, 2))
        ways_m = abs(arena.by_copy(arena.places)[:, :, None] - arena.by_copy(arena.patches)[:, None, :, :2])
        in_disc, in_rectangle = np.linalg.norm(ways_m, axis=-1) <= 0.5, (ways_m <= (0.6, 0.2)).all(axis=-1)
        is_under = np.where(np.arange(100) % 2, in_rectangle, in_disc)
        assert (is_under.sum(axis=-1) > 1).any()
        assert arena.sense()["floor"].tolist() == (is_under * np.arange(1, 101)).max(axis=-1).ravel().tolist()


def test_light_falls_with_distance_and_angle_adds_up_and_stops_at_walls():
    lights = [Light(x_m=4, y_m=5, brightness=26), Light(x_m=1, y_m=2, brightness=2), Light(x_m=0, y_m=1)]
    arena = arena_of({"sensors": ["light"]}, positions=[[1, 1, 0]], lights=lights, walls=[[0.5, 0, 0.5, 2]])
    assert arena.sense()["light"][0] == pytest.approx([3 / 5, 4 / 5 + 1, 0, 0])


@pytest.mark.parametrize(
    ("sensor", "noise", "part", "truth", "spread"),
    [
        ("rays", "ray_noise_m", 0, 0.05, 0.01),
        ("whiskers", "ray_noise_m", 0, 0.15 / cos(0.6) - 0.1, 0.01),
        ("floor", "floor_noise", ..., 0, 0.01),
        ("light", "light_noise", 0, 0.5, 0.005),
        ("pose", "pose_noise_m", 1, 1, 0.01),
        ("pose", "pose_noise_rad", 2, 0, 0.01),
        ("bump", "switch_noise", ..., 0.01, sqrt(0.01 * 0.99)),
        ("puck", "switch_noise", ..., 0.01, sqrt(0.01 * 0.99)),
    ],
)
def test_noise_has_the_spread_that_was_set(sensor, noise, part, truth, spread):
    settings = {"positions": [[1.85, 1, 0]], "arena_m": 2, "lights": [Light(x_m=2.85, y_m=1)]}
    arena, read = arena_of({"sensors": [sensor], noise: 0.01}, range(100), **settings), []
    for _ in range(100):
        read += [column[:, part] for column in arena.sense().values()]
        arena.step()
    assert np.mean(read) == pytest.approx(truth, abs=4 * spread / 100)
    assert np.std(read, axis=0).mean() > spread / 2 and np.std(read) == pytest.approx(spread, rel=0.15)


def test_a_noisy_ray_that_meets_nothing_reads_its_reach():
    assert (arena_of({"ray_noise_m": 1}, positions=[[1, 1]], arena_m=2).sense()["rays_m"] == 0.1).all()


@pytest.mark.parametrize("noise", ["wheel_noise", "odometry_noise"])
def test_each_wheel_errs_by_itself_and_only_one_of_pose_and_odometry_shows_it(noise):
    arena = arena_of({"sensors": ["odometry"], noise: 0.1}, range(2000), positions=[[1, 1, 0]], arena_m=2)
    arena.drive((0.1, 0))
    arena.step()
    moved, counted = arena.poses - (1, 1, 0), arena.sense()["odometry"]
    noisy, exact = (moved, counted) if noise == "wheel_noise" else (counted, moved)
    assert noisy.std(axis=0)[::2] == pytest.approx([0.001 / sqrt(2), 0.001 * sqrt(2) / 0.2], rel=0.1)
    assert abs(exact - (0.01, 0, 0)).max() < 1e-12


def test_the_nearest_puck_is_one_in_reach_that_is_loose_not_at_home_and_behind_no_wall():
    # Robot 0 faces north. Robot 1 carries a puck past it, and sees none.
    pucks = [[2, 2.45], [1.75, 2], [2, 1.8], [2.22, 2]]
    home, wall = Patch(x_m=1.7, y_m=2, radius_m=0.1, home=True), [1.5, 1.85, 2.5, 1.85]
    body = {"sensors": ["nearest_puck"], "puck_m": 0.48}
    arena = arena_of(
        body, positions=[[2, 2, pi / 2], [2.25, 2, 0]], pucks=pucks, patches=[home], walls=[wall], arena_m=4
    )
    assert arena.sense()["nearest_puck"] == pytest.approx(np.array([[0.22, -pi / 2], [0.03, pi]]))
    arena.step()
    assert arena.sense()["nearest_puck"] == pytest.approx(np.array([[0.45, 0], [0.48, 0]]))


def test_a_world_can_read_some_sensors_and_gets_what_all_would_have_given():
    arena = arena_of({"sensors": ["rays", "pose", "bump"], "pose_noise_m": 0.1}, robots=3)
    assert list(some := arena.sense("pose")) == ["pose"] and (some["pose"] == arena.sense()["pose"]).all()


def test_robots_that_are_not_solid_see_each_other_and_pass_through():
    arena = arena_of({"solid": False}, positions=[[1, 1, 0], [1.25, 1, pi]], arena_m=2)
    assert arena.sense()["rays_m"][:, 0] == pytest.approx([0.05, 0.05])
    arena.drive((0.25, 0))
    for _ in range(10):
        arena.step()
    assert arena.places[:, 0] == pytest.approx([1.25, 1]) and not arena.bumps.any()


def test_a_disc_has_room_on_the_floor_clear_of_walls_and_boxes():
    arena = arena_of({}, boxes=[Box(x_m=1, y_m=1)], arena_m=3, robots=1)
    assert arena.has_room([[2, 2], [1.36, 1], [1.34, 1], [2.9, 2], [5, 5]], 0.2).tolist() == [1, 1, 0, 0, 0]
