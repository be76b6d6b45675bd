"""Lists, for each robot that has something to send, those that it may reach in the open."""

from math import isfinite, log10, nan, sqrt

from hubbub.base.grid import cell_at, fill, span
from hubbub.noise.chance import keyed_draw
from hubbub.noise.radio.air import NONE, Air, State, Station
from hubbub.noise.radio.links.fading import FADE_BINS
from hubbub.noise.radio.tables import Numbers

FEW_ROBOTS = 16  # looking at each of so many beats a grid
_NEAREST_M = 0.01  # closer than this, a signal grows no stronger
_TINY_M = 1e-300
_MOST_FADES = 256  # that are drawn to shorten one list


def arrange(air: Air, starts: Numbers, members: Numbers, cell_m: float) -> bool:
    """Ready the grid after a move. Tells whether all places are finite."""
    poses, robots = air.poses, len(air.stations)
    for robot in range(robots):
        if not (isfinite(poses[robot, 0]) and isfinite(poses[robot, 1])):
            return False
    if _has_grid(air) and not air.state[0].has_table:
        fill(poses, cell_m, starts, members)
    return True


def survey(
    air: Air, starts: Numbers, members: Numbers, cell_m: float, found: Numbers, fades_m: Numbers, is_all: bool
) -> bool:
    """List the links that the senders of new frames lack, or those of all frames. False if there is no room.

    `starts` and `members` are the grid; or with a table, where each sender's listeners start, and those.
    """
    state, stations = air.state[0], air.stations
    if state.shadowing_db:
        _note_lowest_numbers(air)
    # First each new frame's sender, and then with `is_all` each robot.
    for place in range(state.new + len(stations) if is_all else state.new):
        is_new = place < state.new
        sender = air.frames[air.new[place]].sender if is_new else place - state.new
        station = stations[sender]
        is_sending = (state.acks or not station.is_muted) if is_new else station.queued > 0
        if station.survey == state.survey or not is_sending:
            continue
        if state.has_table:
            count = starts[sender + 1] - starts[sender]
            for at in range(count):
                found[at] = members[starts[sender] + at]
        else:
            count = _find_near(air, sender, starts, members, cell_m, found)
            if state.shadowing_db:
                count = _keep_hopeful(air, sender, fades_m, found, count)
            if _has_grid(air):
                _sort(found, count)
        if state.links + count > len(air.links):
            return False
        station.survey, station.first_link, station.links = state.survey, state.links, count
        station.lowest_number = station.number
        state.most_links = max(state.most_links, count)
        for at in range(count):
            link = air.links[state.links + at]
            link.sender, link.listener, link.is_cut = sender, found[at], False
            link.distance_m = sqrt(_square_m2(air.poses, sender, found[at]))
            link.pdr = 1.0
            link.rssi_dbm = _in_the_open_dbm(state, station, link.distance_m) if state.weighs else nan
        state.links += count
    return True


def forget_senders(air: Air) -> None:
    """Those of the new frames must be listed again."""
    for place in range(air.state[0].new):
        air.stations[air.frames[air.new[place]].sender].survey = NONE


def _has_grid(air: Air) -> bool:
    """Copies lie on top of each other, so a grid would not part them."""
    return FEW_ROBOTS < len(air.stations) == air.state[0].copy_robots


def _find_near(air: Air, sender: int, starts: Numbers, members: Numbers, far_m: float, found: Numbers) -> int:
    poses, robots, is_few = air.poses, air.state[0].copy_robots, not _has_grid(air)
    x_m, y_m, count, lowest = poses[sender, 0], poses[sender, 1], 0, sender - sender % robots
    cell = 0 if is_few else cell_at(x_m, y_m, far_m, starts)
    for row in range(1 if is_few else -1, 2):
        first, end = (lowest, lowest + robots) if is_few else span(cell, row, starts)
        for at in range(first, end):
            other = at if is_few else members[at]
            east_m, north_m = poses[other, 0] - x_m, poses[other, 1] - y_m
            found[count] = other  # and kept only if it is near: a branch would often be mispredicted
            count += (east_m * east_m + north_m * north_m <= far_m * far_m) & (other != sender)
    return count


def _square_m2(poses: Numbers, one: int, other: int) -> float:
    east_m, north_m = poses[other, 0] - poses[one, 0], poses[other, 1] - poses[one, 1]
    square_m2: float = east_m * east_m + north_m * north_m
    return square_m2


def _in_the_open_dbm(state: State, station: Station, distance_m: float) -> float:
    range_m = station.range_m + _TINY_M
    nearest_m = max(distance_m, min(range_m, _NEAREST_M))
    return state.sensitivity_dbm + state.db_a_decade * log10(range_m / nearest_m)


def _note_lowest_numbers(air: Air) -> None:
    """Those that start again are older than the last list."""
    for place in range(air.state[0].new):
        frame = air.frames[air.new[place]]
        station = air.stations[frame.sender]
        station.lowest_number = min(station.lowest_number, frame.number)


def _keep_hopeful(air: Air, sender: int, fades_m: Numbers, found: Numbers, count: int) -> int:
    """With fading, a frame may reach many and does reach few. Keep those of the frames yet to start."""
    state, station = air.state[0], air.stations[sender]
    lowest, slot = station.lowest_number, station.first_queued
    for _ in range(station.queued):
        lowest, slot = min(lowest, air.frames[slot].number), air.frames[slot].next
    key, highest, kept = state.fading_key, station.number - 1, 0
    if highest - lowest >= _MOST_FADES:
        return count
    least_m = state.reach_m if state.acks else 0.0
    for at in range(count):
        listener = found[at]
        best = keyed_draw(key, sender, listener, highest)
        for number in range(lowest, highest):
            best = max(best, keyed_draw(key, sender, listener, number))
        far_m = max(least_m, fades_m[int(best * FADE_BINS)])
        if _square_m2(air.poses, sender, listener) <= far_m * far_m:
            found[kept] = listener
            kept += 1
    return kept


def _sort(ids: Numbers, count: int) -> None:
    """Shell's sort, which for a few is an insertion sort."""
    gap = 1
    while 9 * gap < count:
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, count):
            moved, at = ids[end], end
            while at >= gap and ids[at - gap] > moved:
                ids[at] = ids[at - gap]
                at -= gap
            ids[at] = moved
        gap //= 3
