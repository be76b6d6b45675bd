"""Motion and the basis behaviours, compiled, so that the ticks between two cues cost almost nothing."""

from math import atan2, cos, pi, sin
from typing import Any

import numpy as np

from hubbub.agents.foraging.terms import Cue
from hubbub.base.compiling import compiled
from hubbub.scenarios.foraging.settings import RADIUS_M

TICKS_A_SECOND = 5
STRIDE_M = 0.15 / TICKS_A_SECOND
TURN_RAD = 0.7 / TICKS_A_SECOND
AIMED_RAD = 0.5  # further off its course than this, a robot turns on the spot
HOME_M = 1.0
PATCH_M = 0.5  # pucks are sensed and picked up within this of their patch's centre
ARRIVED_M = 0.42  # beyond AVOID_M, so no robot can block a goal; a rounded tip is still within PATCH_M
WANDER_M = 3.0
MEET_M, MEET_RAD = 0.8, 0.8
AVOID_M = 0.4
NEIGHBOUR_M = MEET_M + 2 * TICKS_A_SECOND * STRIDE_M  # nobody further off can be met within a second
PICKUP_TICKS, DROP_TICKS, SEND_TICKS = 3 * TICKS_A_SECOND, 2 * TICKS_A_SECOND, 2 * TICKS_A_SECOND
ESCAPE_TICKS, REVERSE_TICKS, CLEAR_TICKS = 8 * TICKS_A_SECOND, 3 * TICKS_A_SECOND, 3 * TICKS_A_SECOND
PATIENCE_TICKS = 8 * TICKS_A_SECOND
LISTEN_TICKS = 2 * TICKS_A_SECOND

DRIVING, YIELDING, ESCAPING, PICKING_UP, DROPPING, SENDING = range(6)
NO_CUE = NOBODY = -1

Record = Any  # a robot, a zone or the floor: see records.py
Array = Any


def draw(owner: Record) -> float:
    """The next number in [0, 1) of a robot's or a zone's own stream (Knuth's MMIX generator)."""
    owner.rng_state = owner.rng_state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(owner.rng_state >> np.uint64(11)) / 2.0**53


def off_course(heading: float, way: complex) -> float:
    """The turn, within ±π, from a heading to a direction."""
    return (atan2(way.imag, way.real) - heading + pi) % (2 * pi) - pi


def zone_at(place: complex, zones: Array, floor: Record) -> Record:
    return zones[int(place.imag / floor.zone_m) * floor.zones + int(place.real / floor.zone_m)]


def lay_patch(zone: Record, floor: Record) -> None:
    """Put out new pucks: wholly in their zone, and well away from its home."""
    offset, span_m = 0j, floor.zone_m - 2 * PATCH_M
    while abs(offset) < floor.zone_m / 2:
        offset = complex(PATCH_M + span_m * draw(zone), PATCH_M + span_m * draw(zone))
    zone.patch, zone.pucks = zone.corner + offset, floor.patch_pucks
    floor.laid += floor.patch_pucks


def wander(robot: Record, floor: Record) -> None:
    """Set off in a random direction. Goals drawn evenly over the floor would neglect its edges."""
    angle, far_m = 2 * pi * draw(robot), floor.side_m - RADIUS_M
    goal = robot.place + WANDER_M * complex(cos(angle), sin(angle))
    robot.goal = complex(max(RADIUS_M, min(far_m, goal.real)), max(RADIUS_M, min(far_m, goal.imag)))


def forage(robot: Record, zone: Record, floor: Record) -> None:
    """Home and drop with a puck. Without one, pickup, go to where pucks should be, or wander."""
    if robot.have_puck:
        robot.goal, inside = zone.corner + complex(HOME_M, HOME_M) / 2, robot.place - zone.corner
        if max(inside.real, inside.imag) < HOME_M:
            robot.mode, robot.ticks_left = DROPPING, DROP_TICKS
    elif robot.near_pucks:
        robot.mode, robot.ticks_left = PICKING_UP, PICKUP_TICKS
        zone.pucks -= 1
        robot.have_puck = True
    else:
        if robot.knows_pucks:
            robot.goal = robot.pucks_place
        if abs(robot.goal - robot.place) < ARRIVED_M:
            if robot.knows_pucks:
                robot.knows_pucks, robot.cue = False, Cue.FOUND_NONE.value
            wander(robot, floor)


def avoiding(robot: Record, robots: Array, floor: Record) -> complex:
    """The way to the goal, or round the nearest robot that was in the way a second ago."""
    way: complex = robot.goal - robot.place
    obstacle, nearest_m = 0j, AVOID_M
    for slot in range(robot.neighbours if floor.solid else 0):
        towards = robots[robot.neighbour[slot]].trail[floor.tick % TICKS_A_SECOND] - robot.place
        if abs(towards) < nearest_m and (towards * way.conjugate()).real > 0:
            obstacle, nearest_m = towards, abs(towards)
    robot.too_near = nearest_m < AVOID_M
    if not robot.too_near:
        robot.side = 0
        return way
    if robot.side == 0:
        robot.side = 1 if (way * obstacle.conjugate()).imag > 0 else -1
    return obstacle * complex(0, robot.side)


def startle(robot: Record, towards: complex) -> None:
    """After a bump, a robot that was driving must escape, to the side away from what it hit."""
    if robot.mode == DRIVING:
        robot.mode, robot.ticks_left = ESCAPING, ESCAPE_TICKS
        robot.side = -1 if off_course(robot.heading, towards) > 0 else 1


def step(robot: Record, stride_m: float, robots: Array, floor: Record) -> None:
    """Move along the heading, unless that would touch a wall or a robot."""
    place = robot.place + stride_m * complex(cos(robot.heading), sin(robot.heading))
    if min(place.real, place.imag) < RADIUS_M or max(place.real, place.imag) > floor.side_m - RADIUS_M:
        startle(robot, place - complex(floor.side_m, floor.side_m) / 2)
        return
    for slot in range(robot.neighbours if floor.solid else 0):
        other = robots[robot.neighbour[slot]]
        if abs(other.place - place) < 2 * RADIUS_M:
            floor.bumps += robot.mode == DRIVING
            startle(other, place - other.place)
            startle(robot, other.place - place)
            return
    robot.place = place


def escape(robot: Record, robots: Array, floor: Record) -> None:
    """Back off, turn aside and drive clear."""
    if robot.ticks_left >= ESCAPE_TICKS - REVERSE_TICKS:
        step(robot, -STRIDE_M, robots, floor)
    elif robot.ticks_left >= CLEAR_TICKS:
        robot.heading += robot.side * TURN_RAD
    else:
        step(robot, STRIDE_M, robots, floor)


def ahead(robot: Record, other: Record) -> complex:
    """Where the other is, along and across the robot's way to its goal."""
    way = robot.goal - robot.place
    return complex((other.place - robot.place) * way.conjugate() / max(abs(way), STRIDE_M))


def is_ahead(robot: Record, other: Record) -> bool:
    return bool(abs(other.place - robot.place) < MEET_M and ahead(robot, other).real > 0)


def is_heading_for(robot: Record, other: Record) -> bool:
    """Whether a robot faces the other, and its way leads through it."""
    return bool(
        is_ahead(robot, other)
        and abs(ahead(robot, other).imag) < 2 * RADIUS_M
        and abs(off_course(robot.heading, other.place - robot.place)) < MEET_RAD
    )


def give_way(robot: Record, robots: Array) -> None:
    """Stand until the partner has passed. Patience runs out only while the partner stands too."""
    if robot.partner == NOBODY or not is_ahead(robot, robots[robot.partner]):
        robot.ticks_left = 0
    elif robots[robot.partner].mode == DRIVING:
        robot.ticks_left += 1


def behave(robot: Record, robots: Array, zone: Record, floor: Record) -> None:
    """One tick of whatever a robot is doing."""
    robot.near_pucks = zone.pucks > 0 and abs(zone.patch - robot.place) < PATCH_M
    if robot.mode == DRIVING:
        forage(robot, zone, floor)
    mode, before_m = robot.mode, abs(robot.goal - robot.place)
    robot.ticks_left -= 1
    if mode == DRIVING:
        error = off_course(robot.heading, avoiding(robot, robots, floor))
        robot.heading += max(-TURN_RAD, min(TURN_RAD, error))
        if abs(error) < AIMED_RAD:
            step(robot, STRIDE_M, robots, floor)
    elif mode == ESCAPING:
        escape(robot, robots, floor)
    elif mode == YIELDING:
        give_way(robot, robots)
    if mode in (DRIVING, YIELDING, ESCAPING):  # time lost is time not spent closing on the goal at full speed
        robot.lost_s += (1 - (before_m - abs(robot.goal - robot.place)) / STRIDE_M) / TICKS_A_SECOND
    if mode != DRIVING and robot.ticks_left <= 0:
        finish(robot, zone, floor)


def finish(robot: Record, zone: Record, floor: Record) -> None:
    if robot.mode == PICKING_UP:
        robot.cue, robot.knows_pucks, robot.pucks_place = Cue.PICKED_UP.value, robot.near_pucks, zone.patch
    elif robot.mode == SENDING:
        robot.cue = Cue.SENT.value
    elif robot.mode == DROPPING:
        robot.have_puck, robot.goal = False, robot.place
        floor.delivered += 1
    robot.mode = DRIVING


def is_free(robot: Record) -> bool:
    return bool(
        robot.mode == DRIVING and robot.partner == NOBODY and robot.cue == NO_CUE and not robot.crashed
    )


def meet_and_part(me: int, robots: Array, floor: Record) -> None:
    """Two who come face to face meet, until they have got past each other or the time is up."""
    robot = robots[me]
    if robot.partner > me:
        other = robots[robot.partner]
        is_face_to_face = is_ahead(robot, other) and is_ahead(other, robot)
        is_held_up = is_face_to_face or ESCAPING in (robot.mode, other.mode)
        is_over = not is_held_up or floor.tick - robot.met_tick >= floor.meeting_s * TICKS_A_SECOND
        if is_over and robot.cue == other.cue == NO_CUE:
            robot.partner = other.partner = NOBODY
            robot.cue = other.cue = Cue.PARTED.value
    for slot in range(robot.neighbours):
        other = robots[robot.neighbour[slot]]
        are_free = is_free(robot) and is_free(other)
        if are_free and is_heading_for(robot, other) and is_heading_for(other, robot):
            robot.partner, other.partner = robot.neighbour[slot], me
            robot.cue = other.cue = Cue.MET.value
            robot.met_tick = other.met_tick = floor.tick
            robot.lost_s = other.lost_s = 0.0


def find_neighbours(robots: Array, cells: Array) -> None:
    """List who is near whom, through a grid in which each cell holds a chain of robots."""
    for me in range(len(robots)):
        robot = robots[me]
        column, row = int(robot.place.real / NEIGHBOUR_M) + 1, int(robot.place.imag / NEIGHBOUR_M) + 1
        robot.neighbours = 0
        for around in range(9):
            you = cells[column + around % 3 - 1, row + around // 3 - 1]
            while you != NOBODY:
                other = robots[you]
                has_room = max(robot.neighbours, other.neighbours) < len(robot.neighbour)
                if has_room and abs(other.place - robot.place) < NEIGHBOUR_M:
                    robot.neighbour[robot.neighbours], other.neighbour[other.neighbours] = you, me
                    robot.neighbours += 1
                    other.neighbours += 1
                you = other.next_in_cell
        robot.next_in_cell, cells[column, row] = cells[column, row], me
    for me in range(len(robots)):
        place = robots[me].place
        cells[int(place.real / NEIGHBOUR_M) + 1, int(place.imag / NEIGHBOUR_M) + 1] = NOBODY


@compiled
def advance(robots: Array, zones: Array, floors: Array, cells: Array) -> tuple[int, int, int]:
    """Tick until there is a cue, a delivery or a new second. Gives the tick, the cues and the pucks home."""
    floor = floors[0]
    cues, delivered = 0, floor.delivered
    while True:
        if floor.tick % TICKS_A_SECOND == 0:
            find_neighbours(robots, cells)
        floor.tick += 1
        for zone in range(len(zones)):
            if zones[zone].pucks == 0:
                lay_patch(zones[zone], floor)
        for me in range(len(robots)):
            robot = robots[me]
            robot.cue = NO_CUE
            if not robot.crashed:
                behave(robot, robots, zone_at(robot.place, zones, floor), floor)
        for me in range(len(robots)):
            meet_and_part(me, robots, floor)
        for me in range(len(robots)):
            robot = robots[me]
            robot.trail[floor.tick % TICKS_A_SECOND] = robot.place
            is_searching = not (robot.have_puck or robot.knows_pucks)
            if is_searching and robot.cue == NO_CUE and floor.tick % LISTEN_TICKS == 0:
                robot.cue = Cue.LISTEN.value
            cues += robot.cue != NO_CUE
        if cues or floor.delivered > delivered or floor.tick % TICKS_A_SECOND == 0:
            return floor.tick, cues, floor.delivered
