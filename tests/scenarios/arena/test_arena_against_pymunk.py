"""The same pushes in pymunk, with small steps, light bodies, and floor friction at 48 points of each box."""

from itertools import product

import numpy as np
import pymunk
import pytest

from hubbub import Arena, ArenaSettings, BodySettings, Box

SPEED_MPS, TICKS, STEPS_A_TICK = 0.1, 50, 20


def held_to(base, body, anchor, force_n):
    """A joint that corrects no error of place is dry friction."""
    joint = pymunk.PivotJoint(base, body, (0, 0), anchor)
    joint.max_bias, joint.max_force = 0, force_n
    return joint


def in_pymunk(settings):
    """The last places of the robots, and poses of the boxes."""
    space, robots, boxes, body = pymunk.Space(), [], [], settings.body
    space.iterations, space.collision_slop = 30, 1e-4
    for x_m, y_m, heading_rad in settings.positions:
        robot, wheels = pymunk.Body(1, float("inf")), pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        robot.position, wheels.velocity = (x_m, y_m), pymunk.Vec2d.from_polar(SPEED_MPS, heading_rad)
        space.add(robot, wheels, pymunk.Circle(robot, body.radius_m))
        space.add(held_to(wheels, robot, (0, 0), body.force_n))
        robots.append(robot)
    for kind in settings.boxes:
        box = pymunk.Body(1, pymunk.moment_for_box(1, (kind.length_m, kind.depth_m)))
        box.position, box.angle = (kind.x_m, kind.y_m), kind.angle_rad
        space.add(box, pymunk.Poly.create_box(box, (kind.length_m, kind.depth_m)))
        for along, aside in product((np.arange(12) - 5.5) / 12, (np.arange(4) - 1.5) / 4):
            foot = along * kind.length_m, aside * kind.depth_m
            space.add(held_to(space.static_body, box, foot, kind.friction_n / 48))
        boxes.append(box)
    space.add(*(pymunk.Segment(space.static_body, wall[:2], wall[2:], 0) for wall in settings.walls))
    for shape in space.shapes:
        shape.friction = body.grip**0.5  # pymunk multiplies the two
    for _ in range(TICKS * STEPS_A_TICK):
        space.step(settings.tick_s / STEPS_A_TICK)
    return np.array([robot.position for robot in robots]), np.array(
        [(*box.position, box.angle) for box in boxes]
    )


def long_box(friction_n):
    return Box(x_m=2, y_m=2, length_m=2.3, depth_m=0.2, friction_n=friction_n)


UP = np.pi / 2
CASES = {
    "a glancing push on a wall slides": {"positions": [[2, 2, 0.4]], "walls": [[0, 2.1, 4, 2.1]]},
    "a steep push on a wall sticks": {"positions": [[2, 2, 1.2]], "walls": [[0, 2.1, 4, 2.1]]},
    "two robots slip past each other": {"positions": [[1.8, 2, 0], [2.2, 2.12, np.pi]]},
    "a robot shoves a weaker push aside": {"positions": [[1.8, 2, 0], [2, 1.78, UP]]},
    "off centre": {"positions": [[1.75, 2.05, 0]], "boxes": [Box(x_m=2, y_m=2)]},
    "at a slant": {"positions": [[1.75, 1.95, 0.3]], "boxes": [Box(x_m=2, y_m=2)]},
    "one box pushes another": {
        "positions": [[1.75, 2, 0]],
        "boxes": [Box(x_m=2, y_m=2, friction_n=3), Box(x_m=2.35, y_m=2.03, friction_n=3)],
    },
    "a box squares up to a wall": {
        "positions": [[1.7, 2, 0]],
        "boxes": [Box(x_m=2, y_m=2, angle_rad=0.2, friction_n=3)],
        "walls": [[2.3, 0, 2.3, 4]],
    },
    "one cannot slide a long box": {"positions": [[2, 1.8, UP]], "boxes": [long_box(13.3)]},
    "one turns a long box by its end": {"positions": [[3, 1.8, UP]], "boxes": [long_box(13.3)]},
    "two slide a long box": {"positions": [[1.1, 1.8, UP], [3, 1.8, UP]], "boxes": [long_box(13.3)]},
    "two slant a long box": {"positions": [[1.1, 1.8, 1.13], [2.9, 1.8, 1.13]], "boxes": [long_box(13.3)]},
}


def in_arena(settings):
    arena = Arena(settings, seeds=[0])
    arena.drive((SPEED_MPS, 0))
    for _ in range(TICKS):
        arena.step()
    return arena.places, arena.boxes


@pytest.mark.parametrize("case", CASES)
def test_half_a_metres_drive_ends_as_in_pymunk(case):
    settings = ArenaSettings(arena_m=4, **CASES[case])
    (robots, boxes), (their_robots, their_boxes) = in_arena(settings), in_pymunk(settings)
    assert robots == pytest.approx(their_robots, abs=0.025)
    for box, theirs in zip(boxes, their_boxes):
        assert box[:2] == pytest.approx(theirs[:2], abs=0.07)
        assert box[2] == pytest.approx(theirs[2], abs=0.07, rel=0.3)  # a box that slips off turns ever faster


def test_the_comparison_notices_a_wrong_grip():
    case = CASES["a glancing push on a wall slides"] | {"arena_m": 4}
    robots, _ = in_arena(ArenaSettings(**case, body=BodySettings(grip=0.3)))
    assert abs(robots - in_pymunk(ArenaSettings(**case))[0]).max() > 0.025
