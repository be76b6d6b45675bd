"""What robots see: distances along rays, and light."""

from math import cos, sin, sqrt

from hubbub.scenarios.arena.physics.nearby import Array, Oblong, points_near, sort_into, wall_at, walls_near
from hubbub.scenarios.arena.physics.solids import Solids, box_at

_JOINT_M = 1e-9  # so that rounding lets no ray through where two walls meet
_TINY = 1e-30


def cast_rays(solids: Solids, aheads: Array, lefts: Array, ray_m: float, seen_m: Array) -> None:
    """Each ray has a direction from its robot's centre, and measures from the rim."""
    copies, robots, _ = solids.robots.shape
    radius_m, walls = solids.radius_m, solids.walls
    reach_m = radius_m + ray_m
    robot_reach_m, box_reach_m = reach_m + radius_m, reach_m + solids.box_reach_m
    for copy in range(copies):
        poses, boxes = solids.robots[copy], solids.boxes[copy]
        sort_into(solids.robot_grid, poses, robot_reach_m)
        sort_into(solids.box_grid, boxes, box_reach_m)
        for row in range(copy * robots, (copy + 1) * robots):
            for ray in range(len(aheads)):
                seen_m[row, ray] = ray_m
        for member in range(robots):  # in the grid's order, which keeps a large swarm's searches in the cache
            x_m, y_m = solids.robot_grid.places[member, 0], solids.robot_grid.places[member, 1]
            near_robots = points_near(solids.robot_grid, robot_reach_m, x_m, y_m)
            near_boxes = points_near(solids.box_grid, box_reach_m, x_m, y_m)
            near_walls = walls_near(walls, reach_m, x_m, y_m)
            if near_robots + near_boxes + near_walls == 1:  # itself
                continue
            robot = solids.robot_grid.members[member]
            seen = seen_m[copy * robots + robot]
            eye = x_m, y_m, cos(poses[robot, 2]), sin(poses[robot, 2])
            for other in solids.robot_grid.found[:near_robots]:
                if other != robot:
                    ahead_m, left_m = _as_seen(eye, poses[other, 0], poses[other, 1])
                    _meet_disc(ahead_m, left_m, radius_m, aheads, lefts, seen)
            for index in range(near_boxes + near_walls):
                if index < near_boxes:
                    oblong = box_at(boxes, solids.box_kinds, solids.box_grid.found[index], 0.0)
                else:
                    oblong = wall_at(walls.lines, walls.found[index - near_boxes])
                _meet_oblong(eye, oblong, radius_m, aheads, lefts, seen)


def _as_seen(eye: tuple[float, float, float, float], x_m: float, y_m: float) -> tuple[float, float]:
    """How far a place is ahead of an eye, and to its left."""
    eye_x, eye_y, cos, sin = eye
    return cos * (x_m - eye_x) + sin * (y_m - eye_y), cos * (y_m - eye_y) - sin * (x_m - eye_x)


def _meet_disc(
    ahead_m: float, left_m: float, radius_m: float, aheads: Array, lefts: Array, seen: Array
) -> None:
    for ray in range(len(seen)):
        along_m = aheads[ray] * ahead_m + lefts[ray] * left_m
        aside_m = aheads[ray] * left_m - lefts[ray] * ahead_m
        half_chord_m2 = radius_m * radius_m - aside_m * aside_m
        distance_m = max(along_m - sqrt(abs(half_chord_m2)) - radius_m, 0.0)
        is_nearer = (half_chord_m2 >= 0) & (along_m > 0) & (distance_m < seen[ray])
        seen[ray] = distance_m if is_nearer else seen[ray]


def _meet_oblong(
    eye: tuple[float, float, float, float],
    oblong: Oblong,
    radius_m: float,
    aheads: Array,
    lefts: Array,
    seen: Array,
) -> None:
    """In the oblong's frame, a ray is inside from when it is between both pairs of sides."""
    x_m, y_m = _as_seen((oblong[0], oblong[1], oblong[2], oblong[3]), eye[0], eye[1])
    cos, sin = _as_seen((0.0, 0.0, oblong[2], oblong[3]), eye[2], eye[3])
    half_length, half_depth = oblong[4] + _JOINT_M, oblong[5]
    for ray in range(len(seen)):
        per_x = 1 / (cos * aheads[ray] - sin * lefts[ray] + _TINY)
        per_y = 1 / (sin * aheads[ray] + cos * lefts[ray] + _TINY)
        spread_x, spread_y = half_length * abs(per_x), half_depth * abs(per_y)
        enters_m = max(-x_m * per_x - spread_x, -y_m * per_y - spread_y)
        leaves_m = min(-x_m * per_x + spread_x, -y_m * per_y + spread_y)
        distance_m = max(enters_m - radius_m, 0.0)
        is_nearer = (enters_m <= leaves_m) & (leaves_m > 0) & (distance_m < seen[ray])
        seen[ray] = distance_m if is_nearer else seen[ray]


def gather_light(
    poses: Array, lights: Array, is_lit: Array, aheads: Array, lefts: Array, read: Array
) -> None:
    """Adds each light's brightness, times the cosine of its angle to a sensor, over 1 + distance²."""
    copies, robots, _ = poses.shape
    for copy in range(copies):
        for robot in range(robots):
            row, pose = copy * robots + robot, poses[copy, robot]
            eye = pose[0], pose[1], cos(pose[2]), sin(pose[2])
            for light in range(lights.shape[1]):
                ahead_m, left_m = _as_seen(eye, lights[copy, light, 0], lights[copy, light, 1])
                square_m2 = ahead_m * ahead_m + left_m * left_m
                if is_lit[row, light] and square_m2:
                    strength = lights[copy, light, 2] / ((1 + square_m2) * sqrt(square_m2))
                    for sensor in range(len(aheads)):
                        facing_m = aheads[sensor] * ahead_m + lefts[sensor] * left_m
                        read[row, sensor] += strength * max(facing_m, 0.0)
