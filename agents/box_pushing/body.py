"""All that lies between a pusher's sensors and wheels, and its decisions."""

from math import degrees, remainder
from random import Random

from hubbub.agents.behaviours.light import locate
from hubbub.agents.behaviours.pushing import Feel, Pushing
from hubbub.agents.box_pushing.terms import Build


class Body:
    """It lasts from when the robot is put down behind the box. `feel` gives its own latest readings."""

    def __init__(self, build: Build, rng: Random, feel: Feel) -> None:
        self.behaviours = Pushing(build, rng, feel)
        self._build, self._rng, self._feel = build, rng, feel
        self._distance_m: float | None = None

    def look(self) -> tuple[tuple[float, float, int], float]:
        """The senses from `bearing_deg` to `touching`, and the strides gained since it last looked.

        When the light's distance cannot be told, the last one stands.
        """
        build, gauss, before_m = self._build, self._rng.gauss, self._distance_m
        bearing_rad, distance_m = locate(self._feel("light"), build.light_rad)
        bearing_deg = remainder(
            degrees(bearing_rad) + gauss(build.sensor_skew_deg, build.bearing_noise_deg), 360
        )
        strides = 0.0
        if distance_m is not None:
            self._distance_m = distance_m = gauss(distance_m, build.distance_noise_m)
            strides = 0.0 if before_m is None else (before_m - distance_m) / build.stride_m
        return (bearing_deg, self._distance_m or 0.0, int(self.behaviours.in_place)), strides
