"""Walls that are straight segments, and how many of them a line meets."""

from collections.abc import Sequence
from math import isfinite, sqrt
from typing import Any

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.base.compiling import CompiledWhenBusy

MAX_WALLS = 100_000
TOUCH_M = 1e-6  # what is nearer than this touches, so that rounding opens no gap at a joint
_PLAIN_LINE_S = 2e-5

Array = Any


class Segments:
    """`walls` has a row of x1, y1, x2, y2 for each. A binary tree of their bounding boxes finds them.

    Node 1 is the root, node n has the children 2n and 2n + 1, and each leaf is one wall.
    """

    def __init__(self, walls: Sequence[Sequence[float]]) -> None:
        if len(walls) > MAX_WALLS:
            raise BadInput(f"walls has {len(walls):,} segments, but the limit is {MAX_WALLS:,}.")
        self.walls = np.array(walls, float).reshape(len(walls), 4)
        is_point = (self.walls[:, :2] == self.walls[:, 2:]).all(axis=1)
        if is_point.any():
            raise BadInput(f"walls[{is_point.argmax()}] starts where it ends. A wall is [x1, y1, x2, y2].")
        self._leaves = _in_tree_order(self.walls)
        ends = self._leaves.reshape(-1, 2, 2)
        self._boxes = np.zeros((2 * len(ends), 4))  # left, bottom, right, top
        first, lows, highs = len(ends), ends.min(axis=1) - TOUCH_M, ends.max(axis=1) + TOUCH_M
        while first:
            self._boxes[first : 2 * first] = np.hstack([lows, highs])
            lows, highs = np.minimum(lows[::2], lows[1::2]), np.maximum(highs[::2], highs[1::2])
            first //= 2

    def add_crossings(self, starts: Array, ends: Array, counts: Array) -> None:
        _add_crossings(len(starts) * _PLAIN_LINE_S, self._leaves, self._boxes, starts, ends, counts)


def _in_tree_order(walls: Array) -> Array:
    """Halved again and again across the longer side. Repeats, which count once, make up a power of two."""
    depth = (len(walls) - 1).bit_length()
    leaves = np.resize(walls, (2**depth, 4))
    for level in range(depth):
        groups = leaves.reshape(2**level, -1, 4)
        xs, ys = groups[..., 0] + groups[..., 2], groups[..., 1] + groups[..., 3]
        is_wide = np.ptp(xs, axis=1, keepdims=True) > np.ptp(ys, axis=1, keepdims=True)
        order = np.where(is_wide, xs, ys).argsort(axis=1)
        leaves = np.take_along_axis(groups, order[..., None], axis=1).reshape(-1, 4)
    return leaves


def _add_each(leaves: Array, boxes: Array, starts: Array, ends: Array, counts: Array) -> None:
    """Counts the separate places at which a line meets walls, so a joint or an overlap is one."""
    nears, fars = np.empty(len(leaves)), np.empty(len(leaves))  # along the line, of each wall met
    for line in range(len(starts)):
        x0, y0, x1, y1 = starts[line, 0], starts[line, 1], ends[line, 0], ends[line, 1]
        if not isfinite(x0 + y0 + x1 + y1):
            raise ValueError("a line needs finite ends")
        if (x1, y1) < (x0, y0):  # so that both directions round alike
            x0, y0, x1, y1 = x1, y1, x0, y0
        length = sqrt((x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0))
        cos, sin = ((x1 - x0) / length, (y1 - y0) / length) if length else (1.0, 0.0)
        low_y, high_y = min(y0, y1), max(y0, y1)
        met, node = 0, 1
        while node:
            left, bottom, right, top = boxes[node, 0], boxes[node, 1], boxes[node, 2], boxes[node, 3]
            is_near = left <= x1 and right >= x0 and bottom <= high_y and top >= low_y
            if is_near:
                twice_aside = cos * (bottom + top - 2 * y0) - sin * (left + right - 2 * x0)
                is_near = abs(twice_aside) <= cos * (top - bottom) + abs(sin) * (right - left)
            if is_near and node < len(leaves):
                node *= 2
                continue
            if is_near:
                wall = node - len(leaves)
                ax, ay = leaves[wall, 0] - x0, leaves[wall, 1] - y0
                bx, by = leaves[wall, 2] - x0, leaves[wall, 3] - y0
                near, far = _meeting(
                    cos * ax + sin * ay, cos * ay - sin * ax, cos * bx + sin * by, cos * by - sin * bx
                )
                if near <= length + TOUCH_M and far >= -TOUCH_M:
                    nears[met], fars[met] = near, far
                    met += 1
            while node % 2:  # up from each second child, and on to the next node or past the root
                node //= 2
            if node:
                node += 1
        if met:
            counts[line] += _separate_spans(nears, fars, met)


def _meeting(along_a: float, aside_a: float, along_b: float, aside_b: float) -> tuple[float, float]:
    """From where to where along a line the wall from a to b lies on it. Infinite if it does not."""
    touches_a, touches_b = abs(aside_a) <= TOUCH_M, abs(aside_b) <= TOUCH_M
    if touches_a and touches_b:
        return min(along_a, along_b), max(along_a, along_b)
    if touches_a:
        return along_a, along_a
    if touches_b:
        return along_b, along_b
    if (aside_a > 0) == (aside_b > 0):
        return np.inf, np.inf
    along = along_a + (along_b - along_a) * aside_a / (aside_a - aside_b)
    return along, along


def _separate_spans(nears: Array, fars: Array, spans: int) -> int:
    if spans > 1:
        nears[:spans].sort()
        fars[:spans].sort()
    separate = 1
    for span in range(1, spans):
        if nears[span] > fars[span - 1] + TOUCH_M:
            separate += 1
    return separate


_add_crossings = CompiledWhenBusy(_add_each)
