"""What robots see: distances along rays, light, and pucks."""

from math import atan2, cos, inf, sin, sqrt

from hubbub.scenarios.arena.physics.ground import can_be_taken, sort_patches
from hubbub.scenarios.arena.physics.nearby import (
    Array,
    Grid,
    Oblong,
    Walls,
    away_from,
    is_within,
    points_near,
    sort_into,
    wall_at,
    walls_near,
)
from hubbub.scenarios.arena.physics.pairs import Pairs
from hubbub.scenarios.arena.physics.solids import Solids, aim, box_at

Eye = tuple[float, float, float, float]  # a place, and the cosine and sine of a heading

_JOINT_M = 1e-9  # so that rounding lets no ray through where two walls meet
_TINY = 1e-30


def cast_rays(solids: Solids, pairs: Pairs, aheads: Array, lefts: Array, ray_m: float, seen_m: Array) -> None:
    """Each ray has a direction from its robot's centre, and measures from the rim."""
    copies, robots, _ = solids.robots.shape
    radius_m, bodies = solids.radius_m, robots + solids.boxes.shape[1]
    for cell in range(seen_m.size):
        seen_m.flat[cell] = ray_m
    for copy in range(copies):
        poses, first = solids.robots[copy], copy * robots
        for index in range(pairs.counts[copy]):
            one, other = int(pairs.ends[copy, index, 0]), int(pairs.ends[copy, index, 1])
            if one >= robots:
                break
            x_m, y_m = poses[one, 0], poses[one, 1]
            if other < robots:
                if is_within(poses[other, 0] - x_m, poses[other, 1] - y_m, 2 * radius_m + ray_m):
                    for seer, seen in ((one, other), (other, one)):
                        eye = _eye(poses, solids.aims, first, seer)
                        ahead_m, left_m = _as_seen(eye, poses[seen, 0], poses[seen, 1])
                        _meet_disc(ahead_m, left_m, radius_m, aheads, lefts, seen_m[first + seer])
                continue
            if other < bodies:
                oblong = box_at(solids.boxes[copy], solids.box_kinds, other - robots, 0.0)
            else:
                oblong = wall_at(solids.lines, other - bodies)
            away_x, away_y = away_from(oblong, x_m, y_m)
            if is_within(away_x, away_y, radius_m + ray_m):
                eye = _eye(poses, solids.aims, first, one)
                _meet_oblong(eye, oblong, radius_m, aheads, lefts, seen_m[first + one])


def _eye(poses: Array, aims: Array, first_row: int, robot: int) -> Eye:
    east, north = aim(aims, first_row + robot, poses[robot, 2])
    return poses[robot, 0], poses[robot, 1], east, north


def _as_seen(eye: Eye, x_m: float, y_m: float) -> tuple[float, float]:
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
        seen[ray] = _nearer(seen[ray], distance_m, (half_chord_m2 >= 0) & (along_m > 0))


def _meet_oblong(
    eye: Eye,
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
        seen[ray] = _nearer(seen[ray], distance_m, (enters_m <= leaves_m) & (leaves_m > 0))


def _nearer(seen_m: float, distance_m: float, is_hit: bool) -> float:
    # Without the sum, LLVM stores only what changed, and such masked stores are slow on AMD's processors.
    return min(seen_m, distance_m if is_hit else inf) + 0.0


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


def spot_pucks(
    poses: Array,
    pucks: Array,
    carriers: Array,
    grid: Grid,
    patches: Array,
    patch_grid: Grid | None,
    walls: Walls,
    reach_m: float,
    seen: Array,
) -> None:
    """The distance and bearing of the nearest puck that could be picked up, or else `reach_m` and 0."""
    copies, robots, _ = poses.shape
    for copy in range(copies):
        places = pucks[copy]
        sort_into(grid, places, reach_m)
        patch_m = sort_patches(patches[copy], patch_grid)
        for robot in range(robots):
            row, pose = copy * robots + robot, poses[copy, robot]
            seen[row, 0], seen[row, 1] = reach_m, 0.0
            for puck in grid.found[: points_near(grid, reach_m, pose[0], pose[1])]:
                x_m, y_m = places[puck, 0], places[puck, 1]
                distance_m = sqrt((x_m - pose[0]) ** 2 + (y_m - pose[1]) ** 2)
                if (
                    distance_m < seen[row, 0]
                    and can_be_taken(
                        carriers[copy * len(places) + puck], places[puck], patches[copy], patch_grid, patch_m
                    )
                    and not _is_behind_a_wall(walls, pose, x_m, y_m, reach_m)
                ):
                    ahead_m, left_m = _as_seen((pose[0], pose[1], cos(pose[2]), sin(pose[2])), x_m, y_m)
                    seen[row, 0], seen[row, 1] = distance_m, atan2(left_m, ahead_m)


def _is_behind_a_wall(walls: Walls, pose: Array, x_m: float, y_m: float, reach_m: float) -> bool:
    for wall in walls.found[: walls_near(walls, reach_m, pose[0], pose[1])]:
        line = wall_at(walls.lines, wall)
        frame = line[0], line[1], line[2], line[3]
        (along_m, aside_m), (far_along_m, far_aside_m) = (
            _as_seen(frame, pose[0], pose[1]),
            _as_seen(frame, x_m, y_m),
        )
        if aside_m * far_aside_m < 0:
            crossing_m = along_m + (far_along_m - along_m) * aside_m / (aside_m - far_aside_m)
            if abs(crossing_m) <= line[4] + _JOINT_M:
                return True
    return False
