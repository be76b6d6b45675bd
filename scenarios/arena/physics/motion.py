"""Differential drive, and one step of everything that moves."""

from math import ceil, floor, isfinite, isnan, pi, sin, sqrt, tau

from hubbub.scenarios.arena.physics.contacts import find_contacts
from hubbub.scenarios.arena.physics.nearby import Array
from hubbub.scenarios.arena.physics.pairs import Pairs
from hubbub.scenarios.arena.physics.solids import Solids, aim
from hubbub.scenarios.arena.physics.solver import FASTEST, Solver, opening_and_sliding, solve

_LEAST_PACE_M = 1e-9
_SAFE_TURN_RAD = 0.1  # in a step, of a box that is small beside a robot


def set_wheels(wheels: Array, do: Array, top_speed_mps: float, top_turn_radps: float) -> int:
    """A row of NaN changes nothing. Returns the first row that is neither that nor finite, or -1."""
    for row in range(len(do)):
        speed_mps, turn_radps = do[row, 0], do[row, 1]
        if isfinite(speed_mps) and isfinite(turn_radps):
            wheels[row, 0] = min(max(speed_mps, -top_speed_mps), top_speed_mps)
            wheels[row, 1] = min(max(turn_radps, -top_turn_radps), top_turn_radps)
        elif not (isnan(speed_mps) and isnan(turn_radps)):
            return row
    return -1


def slip_wheels(wheels: Array, errors: Array, spread: float, radius_m: float, top_mps: float) -> None:
    """Scales the speed of each wheel by its own error. The wheels are at the rim."""
    for row in range(len(wheels)):
        speed_mps, spin_mps = wheels[row, 0], wheels[row, 1] * radius_m
        left_mps = (speed_mps - spin_mps) * (1 + spread * errors[row, 0])
        right_mps = (speed_mps + spin_mps) * (1 + spread * errors[row, 1])
        wheels[row, 0] = min(max((left_mps + right_mps) / 2, -top_mps), top_mps)
        wheels[row, 1] = (right_mps - left_mps) / (2 * radius_m)


def margin_m(pace_m: float, slack_m: float) -> float:
    """The widest gap that could close in a step, if no robot's wheels go further than `pace_m`."""
    return 2 * FASTEST * max(pace_m, _LEAST_PACE_M) + slack_m


def advance(
    solids: Solids,
    pairs: Pairs,
    solver: Solver,
    wheels: Array,
    moves: Array,
    touching: Array,
    bumps: Array,
    driven_m: Array,
    step_s: float,
    first_copy: int,
) -> int:
    """Returns the number of the first copy that it has not moved, for lack of room for its contacts."""
    copies, robots, _ = solids.robots.shape
    for copy in range(first_copy, copies):
        rows = slice(copy * robots, (copy + 1) * robots)
        pace_m = _set_goals(solids, copy, wheels[rows], step_s, moves)
        count = find_contacts(solids, pairs, copy, margin_m(pace_m, solver.slack_m), solver.contacts)
        if count == len(solver.contacts):
            return copy
        parts = _parts_of_a_step(solids, solver.contacts[:count], pace_m)
        for _ in range(parts):
            if parts > 1:  # a part's contacts are among those of the whole step, so there is room
                pace_m = _set_goals(solids, copy, wheels[rows], step_s / parts, moves)
                count = find_contacts(solids, pairs, copy, margin_m(pace_m, solver.slack_m), solver.contacts)
            solver.steps[copy] += 1
            if count:
                solve(solver, solids, copy, count, moves, pace_m)
            _make_moves(solids.robots[copy], solids.boxes[copy], moves, driven_m[rows])
            _feel(solver, count, touching[rows], bumps[rows])
    return copies  # type: ignore[no-any-return]


def _set_goals(solids: Solids, copy: int, wheels: Array, step_s: float, moves: Array) -> float:
    """How each body would move if nothing touched it. Returns the pace: the longest way of any robot."""
    pace_m, robots = _LEAST_PACE_M, len(wheels)
    for robot in range(robots):
        way_m, turn_rad = wheels[robot, 0] * step_s, wheels[robot, 1] * step_s
        row, heading_rad = copy * robots + robot, solids.robots[copy, robot, 2]
        moves[robot, 0], moves[robot, 1] = _chord(solids.aims, row, heading_rad, way_m, turn_rad)
        moves[robot, 2], pace_m = turn_rad, max(pace_m, abs(way_m))
    for box in range(robots, len(moves)):
        moves[box, 0] = moves[box, 1] = moves[box, 2] = 0.0
    return pace_m


def _parts_of_a_step(solids: Solids, contacts: Array, pace_m: float) -> int:
    """The solver takes contacts as flat, which holds only while boxes turn little. Small ones turn fast."""
    robots, safe_pace_m = solids.robots.shape[1], pace_m
    for contact in contacts:
        for body in (contact.one, contact.other):
            if body >= robots:
                reach_m = solids.box_kinds[body - robots].reach_m
                turn_rad = _SAFE_TURN_RAD * sqrt(solids.radius_m / (solids.radius_m + reach_m))
                safe_pace_m = min(safe_pace_m, turn_rad * reach_m)
    return ceil(pace_m / safe_pace_m)


def _make_moves(poses: Array, boxes: Array, moves: Array, driven_m: Array) -> None:
    for robot in range(len(poses)):
        _move(poses, robot, moves[robot, 0], moves[robot, 1], moves[robot, 2])
        driven_m[robot] += sqrt(moves[robot, 0] ** 2 + moves[robot, 1] ** 2)
    for box in range(len(boxes)):
        body = len(poses) + box
        _move(boxes, box, moves[body, 0], moves[body, 1], moves[body, 2])


def reckon(poses: Array, aims: Array, wheels: Array, step_s: float) -> None:
    """Moves poses as if nothing were in the way."""
    for row in range(len(poses)):
        x_m, y_m = _chord(aims, row, poses[row, 2], wheels[row, 0] * step_s, wheels[row, 1] * step_s)
        _move(poses, row, x_m, y_m, wheels[row, 1] * step_s)


def _chord(aims: Array, row: int, heading_rad: float, way_m: float, turn_rad: float) -> tuple[float, float]:
    """From the start of an arc to its end."""
    if not way_m:
        return 0.0, 0.0
    if abs(turn_rad) > 1e-9:
        way_m *= sin(turn_rad / 2) / (turn_rad / 2)
    east, north = aim(aims, row, heading_rad + turn_rad / 2)
    return way_m * east, way_m * north


def _move(poses: Array, row: int, x_m: float, y_m: float, turn_rad: float) -> None:
    poses[row, 0] += x_m
    poses[row, 1] += y_m
    poses[row, 2] += turn_rad
    if abs(poses[row, 2]) > pi:
        poses[row, 2] -= tau * floor(poses[row, 2] / tau + 0.5)


def _feel(solver: Solver, count: int, touching: Array, bumps: Array) -> None:
    """A bump is a step that ends in touch, after one that did not."""
    for robot in range(len(touching)):
        touching[robot] *= 2  # 2 or more: it was touching
    for contact in solver.contacts[:count]:
        if contact.gap_m + opening_and_sliding(contact, solver.slots)[0] < solver.slack_m:
            for body in (contact.one, contact.other):
                if 0 <= body < len(touching):
                    bumps[body] += not touching[body]
                    touching[body] |= 1
    for robot in range(len(touching)):
        touching[robot] &= 1
