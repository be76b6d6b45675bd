"""What a line through a floor plan costs, once compiled. Each plan is 30 m by 15 m."""

import time
from collections.abc import Iterator

import numpy as np
from figures import Figure, main

from hubbub.base.floor_plan import FloorPlan
from hubbub.base.floor_plan.pixels import WALL, PixelMap

SIZE_M = np.array([30, 15])
RNG = np.random.default_rng(0)


def line_ns(plan: FloorPlan, lines: int, range_m: float) -> float:
    """Between random places and listeners that are evenly spread within their range."""
    starts = SIZE_M * RNG.random((min(2000, 120_000 // lines), lines, 2))
    ways = range_m * np.sqrt(RNG.random(starts.shape[:2])) * np.exp(2j * np.pi * RNG.random(starts.shape[:2]))
    ends = starts + np.stack([ways.real, ways.imag], axis=-1)
    began_s = time.process_time()
    for batch in zip(starts, ends):
        plan.crossings(*batch)
    return 1e9 * (time.process_time() - began_s) / ways.size


def measure() -> Iterator[Figure]:
    rooms, pixels = FloorPlan(), np.zeros((300, 600), np.uint8)
    pixels[::100], pixels[:, ::100] = WALL, WALL
    rooms.map = PixelMap(pixels, 0.05, (0, 0, 0))
    corners = SIZE_M * RNG.random((5000, 2))
    clutter = FloorPlan(np.hstack([corners, corners + RNG.normal(0, 0.15, corners.shape)]))
    for name, plan, target_ns in ("a map of 5 m rooms", rooms, 400), ("5,000 segments", clutter, None):
        line_ns(plan, 60_000, 1)  # compiles
        yield Figure(f"{name}, one line alone", line_ns(plan, 1, 1), "ns")
        for range_m in (1, 3):
            what = f"{name}, a line of up to {range_m} m among 600"
            yield Figure(what, line_ns(plan, 600, range_m), "ns", at_most=target_ns)


if __name__ == "__main__":
    main(measure)
