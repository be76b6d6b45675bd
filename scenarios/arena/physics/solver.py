"""Works out how bodies in contact move in one step.

Each body holds to a goal with a limited force: a robot to its wheels' motion, and a box to standing still.
A box's turn is measured along its friction radius, so one limit covers sliding and turning together (an
ellipsoidal limit surface). Contact forces are found by projected Gauss-Seidel, starting from the last step's.

Motion is quasi-static. Bodies have only the inertia that makes the iteration converge: so little that they
reverse within a step, and none when they first meet.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from hubbub.scenarios.arena.physics.contacts import CONTACT, GROUND
from hubbub.scenarios.arena.physics.nearby import Array
from hubbub.scenarios.arena.physics.solids import Solids

FASTEST = 1.5  # no point of a body moves further than this many paces: the fastest robot's move
_SWEEPS, _MOST_SWEEPS = 40, 400  # the more, while bodies would still overlap
_SETTLED = 1e-3  # paces
_EASING = 0.3  # the share of an overlap that is undone in a step
_KEPT_FORCES = 6

_SLOT = np.dtype(
    [
        ("body", int),
        ("stirred", int),  # the last sweep that changed its forces
        ("is_borne", int),  # by a contact that had closed before this step
        ("m_per_n", float),
        ("per_radius_m", float),  # 0 for a robot, which no contact turns
        ("reach", float),  # of a box's corners, in friction radii
        *[(f"{name}_{axis}", float) for name in ("goal", "free", "move") for axis in ("x", "y", "turn")],
    ]
)
_MOMENTUM = np.dtype([("step", int), ("x", float), ("y", float), ("turn", float)])
_FORCE = np.dtype([("step", int), ("key", int), ("push_n", float), ("drag_n", float)])


class Solver(NamedTuple):
    force_n: float
    grip: float
    slack_m: float  # the deepest overlap, and the widest gap that counts as touching
    contacts: Array
    slots: Array  # for the ground, then for each body that has a contact
    slot_of: Array  # by body
    steps: Array  # by copy, the number of the latest
    momenta: Array  # by copy and body, as are the forces. Each holds only for the step that it names
    forces: Array


def new_solver(copies: int, bodies: int, force_n: float, grip: float, slack_m: float) -> Solver:
    room = np.zeros(bodies + 16, CONTACT), np.zeros(bodies + 1, _SLOT), np.zeros(bodies + 1, np.int32)
    memory = np.zeros((copies, bodies), _MOMENTUM), np.zeros((copies, bodies, _KEPT_FORCES), _FORCE)
    return Solver(float(force_n), float(grip), float(slack_m), *room, np.zeros(copies, int), *memory)


def solve(solver: Solver, solids: Solids, copy: int, count: int, moves: Array, pace_m: float) -> None:
    """Changes `moves`, by body, from the goals to what the first `count` contacts allow."""
    contacts, slots, step = solver.contacts[:count], solver.slots, solver.steps[copy]
    used = _give_slots(solver, solids, copy, contacts, moves, pace_m, step)
    for contact in contacts:
        _prepare(contact, slots, solids.boxes[copy], solids.robots.shape[1])
        for kept in solver.forces[copy, contact.one]:
            if kept.step == step and kept.key == contact.key:
                _apply(contact, slots, kept.push_n, kept.drag_n)
    for sweep in range(_MOST_SWEEPS):
        for slot in slots[1:used]:
            if slot.stirred >= sweep - 1:
                _hold_to_goal(slot, 2 * pace_m)
        if not _sweep(contacts, slots, solver.grip, sweep, _SETTLED * pace_m):
            break
        if sweep >= _SWEEPS and sweep % 8 == 0 and not _any_intrudes(contacts, slots, solver.slack_m):
            break
    for slot in slots[1:used]:
        farthest_m = sqrt(slot.move_x**2 + slot.move_y**2) + abs(slot.move_turn) * slot.reach
        if farthest_m > FASTEST * pace_m:
            _scale_move(slot, FASTEST * pace_m / farthest_m)
    _halt_intruders(contacts, slots, solver.slack_m)
    _remember_forces(contacts, slots, solver.forces[copy], solver.slack_m, step + 1)
    for slot in slots[1:used]:
        body, solver.slot_of[slot.body] = slot.body, 0
        moves[body, 0], moves[body, 1] = slot.move_x, slot.move_y
        moves[body, 2] += slot.move_turn * slot.per_radius_m
        if slot.is_borne:
            kept = solver.momenta[copy, body]
            kept.step, kept.x, kept.y, kept.turn = step + 1, slot.move_x, slot.move_y, slot.move_turn


def _give_slots(
    solver: Solver, solids: Solids, copy: int, contacts: Array, moves: Array, pace_m: float, step: int
) -> int:
    """So that the work is in proportion to the contacts, and not to the swarm."""
    used, robots = 1, solids.robots.shape[1]
    for contact in contacts:
        for body in (contact.one, contact.other):
            if body == GROUND or solver.slot_of[body]:
                continue
            slot, solver.slot_of[body] = solver.slots[used], used
            used += 1
            slot.body, slot.stirred, slot.is_borne = body, 0, 0
            slot.goal_x, slot.goal_y = moves[body, 0], moves[body, 1]
            slot.m_per_n, slot.per_radius_m, slot.reach = 2 * pace_m / solver.force_n, 0.0, 0.0
            if body >= robots:
                kind = solids.box_kinds[body - robots]
                slot.m_per_n, slot.per_radius_m = 2 * pace_m / kind.friction_n, 1 / kind.friction_radius_m
                slot.reach = kind.reach_m * slot.per_radius_m
            kept, share = solver.momenta[copy, body], 0.0
            if kept.step == step:
                share = pace_m / max(pace_m, sqrt(kept.x**2 + kept.y**2 + kept.turn**2))
            slot.free_x, slot.free_y, slot.free_turn = share * kept.x, share * kept.y, share * kept.turn
        contact.one_slot, contact.other_slot = solver.slot_of[contact.one], solver.slot_of[contact.other]
    return used


def _prepare(contact: Array, slots: Array, boxes: Array, robots: int) -> None:
    one, other = slots[contact.one_slot], slots[contact.other_slot]
    contact.one_push, contact.one_drag = _levers(contact, one, boxes, robots)
    contact.other_push, contact.other_drag = _levers(contact, other, boxes, robots)
    m_per_n = one.m_per_n * (1 + contact.one_push**2) + other.m_per_n * (1 + contact.other_push**2)
    contact.push_n_per_m = 1 / m_per_n
    m_per_n = one.m_per_n * (1 + contact.one_drag**2) + other.m_per_n * (1 + contact.other_drag**2)
    contact.drag_n_per_m = 1 / m_per_n
    contact.push_n = contact.drag_n = 0.0


def _levers(contact: Array, slot: Array, boxes: Array, robots: int) -> tuple[float, float]:
    """Of a force along the normal, and of one to its left, in friction radii."""
    if not slot.per_radius_m:
        return 0.0, 0.0
    x = (contact.x_m - boxes[slot.body - robots, 0]) * slot.per_radius_m
    y = (contact.y_m - boxes[slot.body - robots, 1]) * slot.per_radius_m
    return x * contact.normal_y - y * contact.normal_x, x * contact.normal_x + y * contact.normal_y


def _hold_to_goal(slot: Array, hold_m: float) -> None:
    """`free` is how the body would move with no grip on the floor, which undoes up to `hold_m` of that."""
    x, y, turn = slot.free_x - slot.goal_x, slot.free_y - slot.goal_y, slot.free_turn
    slip = 1 - hold_m / max(hold_m, sqrt(x * x + y * y + turn * turn))
    slot.move_x, slot.move_y, slot.move_turn = slot.goal_x + slip * x, slot.goal_y + slip * y, slip * turn


def _sweep(contacts: Array, slots: Array, grip: float, sweep: int, settled_m: float) -> bool:
    """Corrects each contact's forces once. Tells whether any changed much."""
    is_astir = False
    for contact in contacts:
        one, other = slots[contact.one_slot], slots[contact.other_slot]
        if max(one.stirred, other.stirred if contact.other_slot else -1) < sweep - 1:
            continue
        opening_m, sliding_m = opening_and_sliding(contact, slots)
        spare_m = max(contact.gap_m, _EASING * contact.gap_m) + opening_m
        push_n = max(contact.push_n - spare_m * contact.push_n_per_m, 0.0)
        drag_n = min(max(contact.drag_n - sliding_m * contact.drag_n_per_m, -grip * push_n), grip * push_n)
        push_n, drag_n = push_n - contact.push_n, drag_n - contact.drag_n
        _apply(contact, slots, push_n, drag_n)
        if abs(push_n) > settled_m * contact.push_n_per_m or abs(drag_n) > settled_m * contact.drag_n_per_m:
            one.stirred = other.stirred = sweep
            is_astir = True
    return is_astir


def opening_and_sliding(contact: Array, slots: Array) -> tuple[float, float]:
    one, other = slots[contact.one_slot], slots[contact.other_slot]
    x, y = one.move_x - other.move_x, one.move_y - other.move_y
    opening_m = one.move_turn * contact.one_push - other.move_turn * contact.other_push
    sliding_m = one.move_turn * contact.one_drag - other.move_turn * contact.other_drag
    opening_m += x * contact.normal_x + y * contact.normal_y
    return opening_m, sliding_m + y * contact.normal_x - x * contact.normal_y


def _apply(contact: Array, slots: Array, push_n: float, drag_n: float) -> None:
    """Adds to a contact's forces."""
    contact.push_n += push_n
    contact.drag_n += drag_n
    x_n = push_n * contact.normal_x - drag_n * contact.normal_y
    y_n = push_n * contact.normal_y + drag_n * contact.normal_x
    _shove(slots[contact.one_slot], x_n, y_n, push_n * contact.one_push + drag_n * contact.one_drag)
    _shove(slots[contact.other_slot], -x_n, -y_n, -push_n * contact.other_push - drag_n * contact.other_drag)


def _shove(slot: Array, x_n: float, y_n: float, turn_n: float) -> None:
    x, y, turn = x_n * slot.m_per_n, y_n * slot.m_per_n, turn_n * slot.m_per_n
    slot.free_x, slot.free_y, slot.free_turn = slot.free_x + x, slot.free_y + y, slot.free_turn + turn
    slot.move_x, slot.move_y, slot.move_turn = slot.move_x + x, slot.move_y + y, slot.move_turn + turn


def _scale_move(slot: Array, share: float) -> None:
    slot.move_x, slot.move_y, slot.move_turn = (
        share * slot.move_x,
        share * slot.move_y,
        share * slot.move_turn,
    )


def _intrudes(contact: Array, slots: Array, slack_m: float) -> bool:
    opening_m, _ = opening_and_sliding(contact, slots)
    return opening_m < 0 and contact.gap_m + opening_m < -slack_m


def _any_intrudes(contacts: Array, slots: Array, slack_m: float) -> bool:
    for contact in contacts:  # noqa: SIM110, as numba has no generator expressions
        if _intrudes(contact, slots, slack_m):
            return True
    return False


def _halt_intruders(contacts: Array, slots: Array, slack_m: float) -> None:
    """In a crush the sweeps may not settle. Standing still is always safe, so nothing ever passes through."""
    is_safe = False
    while not is_safe:
        is_safe = True
        for contact in contacts:
            if _intrudes(contact, slots, slack_m):
                _scale_move(slots[contact.one_slot], 0.0)
                _scale_move(slots[contact.other_slot], 0.0)
                is_safe = False


def _remember_forces(contacts: Array, slots: Array, forces: Array, slack_m: float, next_step: int) -> None:
    owner, kept = GROUND, 0
    for contact in contacts:
        if contact.one != owner:
            owner, kept = contact.one, 0
        if contact.push_n and contact.gap_m < slack_m:
            slots[contact.one_slot].is_borne = slots[contact.other_slot].is_borne = 1
        if contact.push_n and kept < _KEPT_FORCES:
            force = forces[owner, kept]
            force.step, force.key = next_step, contact.key
            force.push_n, force.drag_n = contact.push_n, contact.drag_n
            kept += 1
