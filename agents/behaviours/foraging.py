"""A forager's basis behaviours: wander, pickup, home, drop, go to a place, avoid, escape and give way.

They are plain functions of one robot's mind and readings, which a world may compile.
"""

from collections.abc import MutableSequence, Sequence
from math import atan2, cos, pi, sin
from typing import NamedTuple

from hubbub.agents.behaviours.mind import (
    DRIVING,
    DROPPING,
    ESCAPING,
    NO_CUE,
    NOWHERE,
    PICKING_UP,
    SENDING,
    YIELDING,
    Build,
    Mind,
    draw,
)
from hubbub.agents.behaviours.scanning import Scan, has_room, nearest, robot_in_lane, scan
from hubbub.agents.foraging.terms import HAIL_S, Cue

Homes = Sequence[Sequence[complex]]  # for each zone of the floor, its middle and its home

_AIMED_RAD = 0.5  # further off its course than this, a robot turns on the spot
_STUCK_S = 30.0  # with no headway, after which it wanders off and tries again
_LEG = 3 / 8  # of an escape, for backing off and again for driving clear. It turns between them


class Readings(NamedTuple):
    """Those of the arena's sensors."""

    pose: Sequence[float]
    rays_m: Sequence[float]
    nearest_puck: Sequence[float]
    bump: bool
    puck: bool
    floor: float


def behave(
    mind: Mind, scans: Sequence[MutableSequence[complex]], readings: Readings, build: Build, homes: Homes
) -> tuple[float, float]:
    """One tick: gives the wheels' speeds, and sets `mind.cue` if there is something to decide or be paid."""
    place = complex(readings.pose[0], readings.pose[1])
    way = complex(cos(readings.pose[2]), sin(readings.pose[2]))
    fresh, stale = scans[mind.tick % len(scans)], scans[(mind.tick + 1) % len(scans)]
    scan(fresh, readings.rays_m, place, way, build)
    if mind.is_meeting:  # time lost is time not spent closing on the goal at full speed
        mind.lost_s += build.tick_s - (mind.to_go_m - abs(mind.goal - place)) / build.top_speed_mps
    mind.tick, mind.cue, mind.place, mind.at_home = mind.tick + 1, NO_CUE, place, readings.floor > 0.5
    puck_m, puck_rad = readings.nearest_puck[0], readings.nearest_puck[1]
    mind.near_pucks = puck_m < build.puck_m
    puck = place + puck_m * way * complex(cos(puck_rad), sin(puck_rad))
    _handle_pucks(mind, readings.puck, puck, build)
    if mind.mode == DRIVING and readings.bump:
        _startle(mind, fresh, way, build)
    _set_goal(mind, puck, build, homes)
    _meet_and_part(mind, fresh, way, build)
    _call_to_listen(mind, build)
    mind.too_near = False
    if mind.mode == DRIVING:
        return _steer(_avoiding(mind, stale, build), way, build)
    return _escape(mind, fresh, way, build) if mind.mode == ESCAPING else (0.0, 0.0)


def give_way(mind: Mind, build: Build) -> None:
    """Stand until the other has passed. Patience varies, which ends a stand-off."""
    if mind.mode == DRIVING and mind.is_meeting:
        _begin(mind, YIELDING, build.patience_s * (0.5 + draw(mind)))


def send(mind: Mind, build: Build) -> None:
    if mind.mode == DRIVING:
        _begin(mind, SENDING, build.send_s)


def follow(mind: Mind, place: complex, build: Build) -> None:
    """Expect pucks at a place, if it is on the floor."""
    if build.left_m <= place.real <= build.right_m and build.bottom_m <= place.imag <= build.top_m:
        mind.pucks_place, mind.knows_pucks = place, True


def _begin(mind: Mind, mode: int, span_s: float) -> None:
    mind.mode, mind.mode_left_s = mode, span_s


def _handle_pucks(mind: Mind, have_puck: bool, puck: complex, build: Build) -> None:
    """Stand while the gripper works. Whatever else takes a set time ends here too."""
    mind.mode_left_s -= build.tick_s
    if have_puck != mind.have_puck:
        mind.have_puck = have_puck
        _begin(mind, PICKING_UP if have_puck else DROPPING, build.pickup_s if have_puck else build.drop_s)
    if mind.mode != DRIVING and mind.mode_left_s < build.tick_s / 2:
        if mind.mode == PICKING_UP:
            mind.cue, mind.knows_pucks, mind.pucks_place = Cue.PICKED_UP.value, mind.near_pucks, puck
        elif mind.mode == SENDING:
            mind.cue = Cue.SENT.value
        mind.mode = DRIVING


def _set_goal(mind: Mind, puck: complex, build: Build, homes: Homes) -> None:
    """Home with a puck. Without one: a puck in sight, where pucks should be, or anywhere."""
    # Beyond the reach of avoidance, so that no robot can block a goal.
    arrived_m = 2 * build.radius_m + 1.2 * build.avoid_m
    if mind.stuck_s > _STUCK_S or abs(mind.wander_place - mind.place) < arrived_m or mind.tick == 1:
        mind.is_detouring, mind.stuck_s = mind.stuck_s > _STUCK_S and not mind.is_detouring, 0.0
        _wander(mind, build)
    is_at_the_place = mind.knows_pucks and abs(mind.pucks_place - mind.place) < build.puck_m / 2
    if is_at_the_place and not (mind.have_puck or mind.near_pucks) and mind.cue == NO_CUE:
        mind.knows_pucks, mind.cue = False, Cue.FOUND_NONE.value
        _wander(mind, build)
    if mind.is_detouring or not (mind.have_puck or mind.near_pucks or mind.knows_pucks):
        goal = mind.wander_place
    elif mind.have_puck:
        goal = mind.goal if mind.is_homing else _own_home(homes, mind.place)
    else:
        goal = puck if mind.near_pucks else mind.pucks_place
    mind.is_homing = mind.have_puck and not mind.is_detouring
    mind.to_go_m = abs(goal - mind.place)
    mind.stuck_s += build.tick_s
    if mind.to_go_m < mind.least_to_go_m or abs(goal - mind.goal) > arrived_m:
        mind.least_to_go_m, mind.stuck_s = mind.to_go_m, 0.0
    mind.goal = goal


def _own_home(homes: Homes, place: complex) -> complex:
    """That of the zone whose middle is nearest."""
    own = 0
    for zone in range(len(homes)):
        if abs(homes[zone][0] - place) < abs(homes[own][0] - place):
            own = zone
    return homes[own][1]


def _wander(mind: Mind, build: Build) -> None:
    """Set off in a random direction. Goals drawn evenly over the floor would neglect its edges."""
    angle_rad, edge_m = 2 * pi * draw(mind), build.radius_m
    x_m, y_m = (
        mind.place.real + build.wander_m * cos(angle_rad),
        mind.place.imag + build.wander_m * sin(angle_rad),
    )
    x_m = max(build.left_m + edge_m, min(build.right_m - edge_m, x_m))
    mind.wander_place = complex(x_m, max(build.bottom_m + edge_m, min(build.top_m - edge_m, y_m)))


def _meet_and_part(mind: Mind, seen: Scan, way: complex, build: Build) -> None:
    """A meeting lasts from seeing a robot in the way until it is behind or gone, or the time is up."""
    to_goal = mind.goal - mind.place
    if not mind.is_meeting:
        if mind.mode == DRIVING and mind.cue == NO_CUE and abs(_off_course_rad(to_goal, way)) < _AIMED_RAD:
            mind.other = robot_in_lane(seen, mind.place, way, build)
            if mind.other != NOWHERE:
                mind.is_meeting, mind.cue, mind.met_s, mind.lost_s = True, Cue.MET.value, 0.0, 0.0
        return
    before = mind.other
    mind.other, mind.met_s = nearest(seen, before, 2 * build.radius_m, 0j), mind.met_s + build.tick_s
    if mind.mode == YIELDING and abs(mind.other - before) > 0:
        mind.mode_left_s += build.tick_s  # patience runs out only while the other stands too
    to_other = mind.other - mind.place
    if mind.mode == YIELDING and abs((to_other * way.conjugate()).imag) > build.lane_m:
        mind.mode = DRIVING
    is_ahead = abs(to_other) < 2 * build.radius_m + build.meet_m and (to_other * to_goal.conjugate()).real > 0
    is_held_up = (is_ahead and mind.mode != PICKING_UP and mind.mode != DROPPING) or mind.mode == ESCAPING
    if (mind.met_s >= build.meeting_s or not is_held_up) and mind.cue == NO_CUE:
        mind.is_meeting, mind.cue = False, Cue.PARTED.value
        if mind.mode == YIELDING:
            mind.mode = DRIVING


def _call_to_listen(mind: Mind, build: Build) -> None:
    """Often at the start of a meeting, for the other's hail, and now and then while searching, for tips."""
    is_searching = build.always_listens or not (mind.have_puck or mind.knows_pucks)
    is_due = is_searching and mind.tick % max(1, round(build.listen_s / build.tick_s)) == 0
    if mind.cue == NO_CUE and (is_due or (mind.is_meeting and mind.met_s <= max(HAIL_S, build.tick_s))):
        mind.cue = Cue.LISTEN.value


def _avoiding(mind: Mind, stale: Scan, build: Build) -> complex:
    """The way to the goal, or round the nearest thing that was in the way a reaction's time ago."""
    to_goal = mind.goal - mind.place
    obstacle = nearest(stale, mind.place, build.radius_m + build.avoid_m, to_goal)
    mind.too_near = build.solid and obstacle != NOWHERE
    if not mind.too_near:
        mind.side = 0
        return to_goal
    if mind.side == 0:
        mind.side = 1 if _off_course_rad(to_goal, obstacle - mind.place) > 0 else -1
    return (obstacle - mind.place) * complex(0, mind.side)


def _steer(wanted: complex, way: complex, build: Build) -> tuple[float, float]:
    off_rad = _off_course_rad(wanted, way)
    turn_radps = max(-build.top_turn_radps, min(build.top_turn_radps, off_rad / build.tick_s))
    return (build.top_speed_mps if abs(off_rad) < _AIMED_RAD else 0.0), turn_radps


def _startle(mind: Mind, seen: Scan, way: complex, build: Build) -> None:
    """After a bump, a robot must escape, to the side away from what it hit."""
    hit = nearest(seen, mind.place, 2 * build.radius_m, 0j) - mind.place
    mind.side = -1 if _off_course_rad(hit, way) > 0 else 1
    _begin(mind, ESCAPING, build.escape_s)


def _escape(mind: Mind, seen: Scan, way: complex, build: Build) -> tuple[float, float]:
    """Back off, turn aside and drive clear, as far as there is room."""
    if _LEG * build.escape_s < mind.mode_left_s <= (1 - _LEG) * build.escape_s:
        return 0.0, mind.side * build.top_turn_radps
    forwards = 1.0 if mind.mode_left_s <= _LEG * build.escape_s else -1.0
    return forwards * build.top_speed_mps * has_room(seen, mind.place, forwards * way, build), 0.0


def _off_course_rad(wanted: complex, way: complex) -> float:
    """The turn, within ±π, from one direction to another."""
    turn = wanted * way.conjugate()
    return atan2(turn.imag, turn.real)
