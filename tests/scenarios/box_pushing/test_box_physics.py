from math import cos, dist, hypot, sin
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from hubbub.agents.box_pushing.terms import FIND_BOX, FORWARD, LEFT, RIGHT, STOP, sector
from hubbub.scenarios.box_pushing.contact import GRIP, Box
from hubbub.scenarios.box_pushing.floor import Floor
from hubbub.scenarios.box_pushing.settings import BoxSettings

EXACT = {"speed_noise": 0, "heading_noise_deg": 0, "bearing_noise_deg": 0, "distance_noise_m": 0}
MIRRORED = {LEFT: RIGHT, RIGHT: LEFT}
BOX = Box(1.2, 0.2, strength=0.75)


def exact_floor(light=(0.0, 3.0), **values):
    return Floor(BoxSettings(**EXACT | values), light, Random(0))


def random_pushes(rng):
    left_x = rng.uniform(-0.6, 0.3)
    return [
        (x, rng.uniform(-0.03, 0.03), rng.uniform(-0.02, 0.06))
        for x in (left_x, rng.uniform(left_x + 0.3, 0.6))
    ]


def motion_by_iteration(pushes):
    """Projected Gauss-Seidel on the same contact laws, which shares no algebra with the closed form."""
    inertia, lever = BOX.friction_radius_m**2, 0.1
    impulses = [[0.0, 0.0] for _ in pushes]
    dx = dy = turn = 0.0
    for _ in range(1500):
        for impulse, (x, sideways, forwards) in zip(impulses, pushes):
            change = max(-impulse[1], (forwards - dy - turn * x) / (1 + x * x / inertia))
            impulse[1], dy, turn = impulse[1] + change, dy + change, turn + change * x / inertia
            wanted = impulse[0] + (sideways - dx - turn * lever) / (1 + lever * lever / inertia)
            change = min(max(wanted, -GRIP * impulse[1]), GRIP * impulse[1]) - impulse[0]
            impulse[0], dx, turn = impulse[0] + change, dx + change, turn + change * lever / inertia
    return dx, dy, turn


def test_the_friction_radius_is_the_mean_distance_from_the_centre():
    share = (np.arange(400) + 0.5) / 400 - 0.5
    assert BOX.friction_radius_m == approx(np.hypot(1.2 * share[:, None], 0.2 * share).mean(), rel=1e-4)


def test_the_closed_form_agrees_with_an_iterative_contact_solver():
    rng = Random(0)
    for _ in range(200):
        pushes = random_pushes(rng)[: rng.choice([1, 2, 2, 2])]
        assert BOX.forced_motion(pushes)[0] == approx(motion_by_iteration(pushes), abs=1e-4)


def test_no_robot_ends_inside_the_box_or_exerts_more_than_its_strength():
    rng, slowed = Random(1), 0
    for _ in range(3000):
        pushes = random_pushes(rng)
        (_, forwards, turn), managed = BOX.motion(pushes)
        slowed += managed != pushes
        assert all(dy <= forwards + turn * x + 1e-12 for x, _, dy in managed)
        assert max(BOX.forced_motion(managed)[1]) <= 0.75
    assert slowed > 100


def test_two_robots_slide_the_box_one_stride_straight():
    floor = exact_floor()
    floor.step([FORWARD, FORWARD])
    assert (floor.x_m, floor.y_m, floor.angle_rad) == approx((0, 0.15, 0))


def test_the_box_pivots_about_a_robot_that_stands():
    floor = exact_floor()
    floor.step([STOP, FORWARD])
    assert floor.angle_rad == approx(0.15 / 0.84, rel=0.05)
    assert floor.places()[0] == approx((-0.42, -0.25), abs=0.005)


def test_one_robot_moves_the_box_only_where_its_leverage_is_enough():
    # Without friction at the contact, the force needed at x is c / hypot(c, x). It is 0.75 at 0.27 m.
    assert BOX.motion([(0.0, 0.0, 0.05)])[0] == (0, 0, 0)
    assert BOX.motion([(0.2, 0.0, 0.05)])[0] == (0, 0, 0)
    assert BOX.motion([(0.42, 0.0, 0.05)])[0][2] > 0
    assert Box(1.2, 0.2, strength=1.01).motion([(0.0, 0.0, 0.05)])[0] == approx((0, 0.05, 0))


def test_a_stalled_robot_does_not_slide_along_the_box():
    floor = exact_floor(strength=0.1)
    floor.step([RIGHT, RIGHT])
    assert floor.places() == [approx((-0.42, -0.25)), approx((0.42, -0.25))]


def test_find_box_closes_the_gap_without_pushing():
    floor = exact_floor()
    floor.bodies[0].gap_m = 0.3
    assert [reading[2] for reading in floor.readings()] == [0, 1]
    for _ in range(3):
        floor.step([FIND_BOX, FIND_BOX])
    assert [body.gap_m for body in floor.bodies] == [0, 0]
    assert (floor.x_m, floor.y_m, floor.angle_rad) == (0, 0, 0)


def test_the_robots_see_one_light_from_two_places():
    left, right = exact_floor(light=(0.42, 0.59), sensor_skews_deg=[0, 7]).readings()
    assert left[:2] == approx((-45, hypot(0.84, 0.84)))
    assert right[:2] == approx((7, 0.84))


def test_the_five_sectors_are_20_degrees_wide_and_the_outer_two_take_the_rest():
    assert list(map(sector, (179, 31, 29, 11, 9, -9, -11, -29, -31, -179))) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


@pytest.mark.parametrize(
    "values",
    [{}, {"robots": 1}, {"box_length_m": 0.6, "box_depth_m": 0.6}, {"speeds": [2, 0.5], "strength": 5}],
)
def test_nothing_overlaps_tunnels_or_jumps(values):
    chosen, rng = BoxSettings(**values), Random(2)
    half_length_m, half_depth_m = chosen.box_length_m / 2, chosen.box_depth_m / 2
    for _ in range(20):
        floor, command = Floor(chosen, (0, 3), rng), [STOP, STOP]
        for _ in range(100):
            command = command if rng.random() < 0.7 else [rng.randrange(5), rng.randrange(5)]
            before = floor.places()
            floor.step(command)
            places, c, s = floor.places(), cos(floor.angle_rad), sin(floor.angle_rad)
            for (x_m, y_m), old in zip(places, before):
                dx_m, dy_m = x_m - floor.x_m, y_m - floor.y_m
                assert c * dy_m - s * dx_m <= -half_depth_m - 0.15 + 1e-9
                assert abs(c * dx_m + s * dy_m) <= half_length_m + 1e-9
                # A box that one robot can run off with drags the other along, to keep it within its ends.
                assert dist((x_m, y_m), old) < 2 * 0.15 or chosen.strength > 1
            assert len(places) == 1 or dist(*places) >= 0.3 - 1e-9


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12), st.floats(-3, 3))
def test_a_mirrored_pair_moves_the_box_along_the_mirrored_path(commands, light_x_m):
    floor = exact_floor((light_x_m, 3), speeds=[1.0, 0.93])
    image = exact_floor((-light_x_m, 3), speeds=[0.93, 1.0])
    for left, right in commands:
        floor.step([left, right])
        image.step([MIRRORED.get(right, right), MIRRORED.get(left, left)])
    assert (image.x_m, image.y_m, image.angle_rad) == approx(
        (-floor.x_m, floor.y_m, -floor.angle_rad), abs=1e-6
    )
    assert image.readings()[0][0] == approx(-floor.readings()[1][0], abs=1e-4)


def test_three_slices_a_stride_are_within_a_few_millimetres_of_a_hundred():
    for command in np.ndindex(5, 5):
        coarse, fine = exact_floor(), exact_floor()
        fine.slices = 100
        coarse.step(command)
        fine.step(command)
        assert dist((coarse.x_m, coarse.y_m), (fine.x_m, fine.y_m)) < 0.005
        assert coarse.angle_rad == approx(fine.angle_rad, abs=0.01)
