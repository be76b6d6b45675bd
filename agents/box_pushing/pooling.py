"""What a pusher makes of its team's reports."""

from collections.abc import Mapping
from math import remainder
from typing import NamedTuple


class Report(NamedTuple):
    bearing_deg: float
    progress: float  # strides gained on the light since the last report


Reports = Mapping[int, Report]  # by robot


def earned(before: Reports, after: Reports, turn_reward: float) -> float | None:
    """The internal reward, for nearing the light and turning to face it, by those who reported both times."""
    if not (robots := sorted(before.keys() & after.keys())):
        return None
    off_course_deg = [
        _size_of_mean([each[robot].bearing_deg for robot in robots]) for each in (before, after)
    ]
    progress = sum([after[robot].progress for robot in robots]) / len(robots)
    return progress + turn_reward * (off_course_deg[0] - off_course_deg[1])


def _size_of_mean(bearings_deg: list[float]) -> float:
    """Taken round the circle: 179° and -179° mean 180°, not 0°."""
    first = bearings_deg[0]
    return abs(
        remainder(
            first + sum([remainder(each - first, 360) for each in bearings_deg]) / len(bearings_deg), 360
        )
    )


class Place(NamedTuple):
    """A robot's place in its team's line."""

    is_on_the_right: bool
    my_half: list[int]  # outermost first, as is the other
    your_half: list[int]
    is_central: bool  # in the middle third


def place_of(me: int, reports: Reports) -> Place:
    """The further left a robot stands, the further right it sees a light that is ahead of the box."""
    order = sorted(reports, key=lambda robot: (reports[robot].bearing_deg, robot))
    least_deg, most_deg = reports[order[0]].bearing_deg, reports[order[-1]].bearing_deg
    middle_deg = (least_deg + most_deg) / 2
    on_the_left = max(1, sum([reports[robot].bearing_deg < middle_deg for robot in order]))
    left, right = order[:on_the_left], order[on_the_left:][::-1]
    is_central = abs(reports[me].bearing_deg - middle_deg) < (most_deg - least_deg) / 6
    return Place(False, left, right, is_central) if me in left else Place(True, right, left, is_central)
