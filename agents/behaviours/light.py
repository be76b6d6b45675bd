"""Works out where a light is from a fan of sensors, each of which reads the cosine of its angle to it."""

from collections.abc import Sequence
from math import atan2, copysign, cos, hypot, pi, sin, sqrt


def locate(readings: Sequence[float], angles_rad: Sequence[float]) -> tuple[float, float | None]:
    """The bearing and distance of a light of brightness 1, by least squares over the sensors that it lights.

    With fewer than two of those, the distance is unknown, and the light is taken to be behind.
    """
    xx = xy = yy = x_sum = y_sum = 0.0
    for reading, angle_rad in zip(readings, angles_rad):
        if reading > 0:
            x, y = cos(angle_rad), sin(angle_rad)
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
            x_sum, y_sum = x_sum + reading * x, y_sum + reading * y
    if (determinant := xx * yy - xy * xy) < 1e-9:
        return (copysign(abs(atan2(y_sum, x_sum)) + pi / 2, y_sum) if xx + yy else pi), None
    ahead, left = (yy * x_sum - xy * y_sum) / determinant, (xx * y_sum - xy * x_sum) / determinant
    return atan2(left, ahead), sqrt(max(1 / hypot(ahead, left) - 1, 0))
