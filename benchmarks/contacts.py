"""Why the arena has a solver of its own: a step of contacts alone, in it and in pymunk, in CPU time.

Robots keep their first headings. pymunk gets one step a tick, and its batch interface. Its robots' velocities
are simply set, which is cheaper than the joint that would limit their force.
"""

import time
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pymunk
import pymunk.batch
from figures import Figure, main

import hubbub

TICKS, SPEED_MPS = 50, 0.1


def in_pymunk(arena: hubbub.Arena) -> Callable[[], object]:
    """All copies lie side by side in one space."""
    space, settings, pitch_m = pymunk.Space(), arena.settings, arena.settings.arena_m + 1
    corners = [pitch_m * pymunk.Vec2d(*divmod(copy, 64)) for copy in range(arena.copies)]
    for corner, poses in zip(corners, arena.by_copy(arena.poses).tolist()):
        for pose in poses:
            body = pymunk.Body(1, float("inf"))
            body.position = corner + pose[:2]
            space.add(body, pymunk.Circle(body, settings.body.radius_m))
        for wall in settings.floor.segments.tolist():
            space.add(pymunk.Segment(space.static_body, corner + wall[:2], corner + wall[2:], 0.01))
    for corner, box in product(corners, settings.boxes):
        body = pymunk.Body(1, 0.015)
        body.position = corner + box.pose[:2]
        space.add(body, pymunk.Poly.create_box(body, (box.length_m, box.depth_m)))
        for foot in product((-0.1, 0, 0.1), (-0.075, 0.075)):
            joint = pymunk.PivotJoint(space.static_body, body, (0, 0), foot)
            joint.max_bias, joint.max_force = 0, box.friction_n / 6
            space.add(joint)
    space.collision_slop = 1e-3
    velocities, given, got = np.zeros((len(space.bodies), 2)), pymunk.batch.Buffer(), pymunk.batch.Buffer()
    velocities[: len(arena.poses)] = SPEED_MPS * np.exp(1j * arena.headings_rad)[:, None].view(float)
    given.set_float_buf(velocities.tobytes())

    def step() -> None:
        pymunk.batch.set_space_bodies(space, pymunk.batch.BodyFields.VELOCITY, given)
        space.step(settings.tick_s)
        got.clear()
        pymunk.batch.get_space_bodies(space, pymunk.batch.BodyFields.POSITION, got)

    return step


def tick_us(step: Callable[[], object]) -> float:
    step()
    began_s = time.thread_time()
    for _ in range(TICKS):
        step()
    return 1e6 * (time.thread_time() - began_s) / TICKS


def measure() -> Iterator[Figure]:
    cases = {f"{robots:,} robots": (1, {"robots": robots}) for robots in (1000, 3000, 100_000)}
    pushing = {"robots": 2, "arena_m": 3, "boxes": [hubbub.Box(x_m=1.5, y_m=1.5)]}
    cases["4,096 copies of two robots and a box"] = 4096, pushing
    for name, (copies, settings) in cases.items():
        arena = hubbub.Arena(hubbub.ArenaSettings(**settings), seeds=range(copies))
        arena.drive((SPEED_MPS, 0))
        for solver, step in ("pymunk", in_pymunk(arena)), ("the arena", arena.step):
            yield Figure(f"{name}, {solver}", tick_us(step) / len(arena.poses), "µs a robot")


if __name__ == "__main__":
    main(measure)
