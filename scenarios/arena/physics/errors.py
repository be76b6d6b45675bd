"""Noise on wheels and sensors. Every array has a row for each robot, copy after copy."""

from math import cos, log1p, sqrt, tau
from typing import Any

from hubbub.noise.chance import keyed_draw
from hubbub.scenarios.arena.physics.nearby import Array

# A purpose's key, each copy's key, the tick, and the tick at which each copy started.
Stream = tuple[Any, Array, int, Array]


def _uniform(stream: Stream, rows: int, row: int, draw: int) -> float:
    key, copy_keys, tick, started = stream
    robots = rows // len(copy_keys)
    copy, robot = divmod(row, robots)
    return keyed_draw(key, robot + robots * draw, tick - started[copy], copy_keys[copy])


def _normal(stream: Stream, rows: int, row: int, column: int) -> float:
    """By Box and Muller."""
    size, angle = _uniform(stream, rows, row, 2 * column), _uniform(stream, rows, row, 2 * column + 1)
    return sqrt(-2 * log1p(-size)) * cos(tau * angle)


def fill_uniform(stream: Stream, drawn: Array) -> None:
    for row in range(len(drawn)):
        drawn[row] = _uniform(stream, len(drawn), row, 0)


def fill_normal(stream: Stream, drawn: Array) -> None:
    for row in range(len(drawn)):
        for column in range(drawn.shape[1]):
            drawn[row, column] = _normal(stream, len(drawn), row, column)


def blur_hits(stream: Stream, spread_m: float, reach_m: float, seen_m: Array) -> None:
    """Adds noise to the rays that met something."""
    for row in range(len(seen_m)):
        for ray in range(seen_m.shape[1]):
            if seen_m[row, ray] < reach_m:
                read_m = seen_m[row, ray] + spread_m * _normal(stream, len(seen_m), row, ray)
                seen_m[row, ray] = min(max(read_m, 0.0), reach_m)


def slip_wheels(stream: Stream, spread: float, radius_m: float, top_mps: float, wheels: Array) -> None:
    """Scales the speed of each wheel by itself. The wheels are at the rim."""
    for row in range(len(wheels)):
        speed_mps, spin_mps = wheels[row, 0], wheels[row, 1] * radius_m
        left_mps = (speed_mps - spin_mps) * (1 + spread * _normal(stream, len(wheels), row, 0))
        right_mps = (speed_mps + spin_mps) * (1 + spread * _normal(stream, len(wheels), row, 1))
        wheels[row, 0] = min(max((left_mps + right_mps) / 2, -top_mps), top_mps)
        wheels[row, 1] = (right_mps - left_mps) / (2 * radius_m)
