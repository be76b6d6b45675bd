"""What the page and the GIF both need to know before they draw: the view, the pace and the timeline."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

from hubbub.broker.events import Event
from hubbub.broker.trace_reader import TraceReader
from hubbub.reports.replay.clips import tidy
from hubbub.reports.replay.floor_plan import plan_corners, plan_picture
from hubbub.reports.values import as_label, as_text

_MAX_KEY = 20
_FLOOR_MARGIN = 0.15  # of its longer side


def stage(
    trace: TraceReader, clips: Iterable[dict[str, Any]], more_corners: Iterable[Any] = ()
) -> dict[str, Any]:
    corners = list(more_corners)
    shapes: list[Any] = []
    spans, gaps_s, is_placed = [], [], False
    for clip in clips:
        spans.append({key: clip[key] for key in ("from", "until", "shown")} | {"turns": len(clip["turns"])})
        is_placed |= bool(clip["poses"])
        corners += _robots_corners(clip)
        shapes += clip["shapes"]
        gaps_s += _gaps_s(clip["turns"][:2000])
    if trace.header.rays is not None and is_placed:
        corners += _corners_near_the_floor(trace, corners, shapes)
    else:
        corners += _shapes_corners(shapes)
    radius_m = abs(tidy(trace.header.robot_radius_m)) or 0.1
    ring = None
    if not is_placed:
        angles = np.pi - 2 * np.pi * np.arange(trace.robots) / trace.robots
        points = radius_m * max(6, 0.6 * trace.robots) * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        ring = points.ravel().tolist()
        corners += [points.min(axis=0) - 2 * radius_m, points.max(axis=0) + 2 * radius_m]
    has_plan = is_placed and (trace.map or len(trace.walls))
    if has_plan:
        corners += plan_corners(trace, corners)
    low, high = np.min(corners, axis=0) - 1.5 * radius_m, np.max(corners, axis=0) + 1.5 * radius_m
    bounds = [*low.tolist(), *np.maximum(high, low + 1e-3).tolist()]
    return {
        "spans": spans,
        "radius": radius_m,
        "rays": trace.header.rays,  # None unless robots have bodies
        "ring": ring,  # where to draw robots that the world never placed
        "bounds": bounds,
        "floorPlan": plan_picture(trace, bounds) if has_plan else None,  # JSON has bytes as base64
        "beat": _beat_s(gaps_s),
        "range": tidy(np.ravel(trace.range_m).tolist()),
        "robots": trace.robots,
        "senseNames": list(map(as_label, trace.header.sense_names)),
        "actionNames": list(map(as_label, trace.header.action_names)),
        "key": {
            as_label(look): as_label(name)[:40] for look, name in islice(trace.header.key.items(), _MAX_KEY)
        },
    }


def bands(trace: TraceReader) -> list[dict[str, Any]]:
    """The timeline's events in order of time, each with its place in the timeline."""
    numbered = [_band(event) | {"index": index} for index, event in enumerate(trace.timeline)]
    return sorted(numbered, key=lambda band: band["from"])


def _robots_corners(clip: dict[str, Any]) -> list[Any]:
    if not clip["poses"]:
        return []
    places = np.array([pose[1] for pose in clip["poses"]]).reshape(-1, 2)
    return [places.min(axis=0), places.max(axis=0)]


def _shapes_corners(shapes: list[Any]) -> list[Any]:
    if not shapes:
        return []
    x, y, width, height, angle = np.array([shape[1:6] for shape in shapes]).T
    cos, sin, width, height = abs(np.cos(angle)), abs(np.sin(angle)), abs(width), abs(height)
    reach_x, reach_y = (width * cos + height * sin) / 2, (width * sin + height * cos) / 2
    return [[min(x - reach_x), min(y - reach_y)], [max(x + reach_x), max(y + reach_y)]]


def _corners_near_the_floor(trace: TraceReader, corners: list[Any], shapes: list[Any]) -> list[Any]:
    """The floor is the map, or the first shape. A far light or a wide patch would shrink it to a dot."""
    floor = corners + (plan_corners(trace, corners) if trace.map else _shapes_corners(shapes[:1]))
    low, high = np.min(floor, axis=0), np.max(floor, axis=0)
    margin_m = _FLOOR_MARGIN * max(high - low)
    return [np.clip(corner, low - margin_m, high + margin_m) for corner in _shapes_corners(shapes)]


def _gaps_s(turns: list[Any]) -> list[float]:
    latest_s: dict[int, float] = {}
    gaps_s = []
    for time_s, robot, *_ in turns:
        if time_s > latest_s.get(robot, math.inf):
            gaps_s.append(time_s - latest_s[robot])
        latest_s[robot] = time_s
    return gaps_s


def _beat_s(gaps_s: list[float]) -> float:
    """The usual time between a robot's turns: the median, unless turns come in bursts."""
    if not gaps_s:
        return 1.0
    median_s, mean_s = float(np.median(gaps_s)), float(np.mean(gaps_s))
    return round(median_s if mean_s < 1.5 * median_s else mean_s, 9)


def _band(event: Event) -> dict[str, Any]:
    """An event of the timeline, with the words that name it."""
    band: dict[str, Any] = {"from": event.at_s, "until": 1e300 if event.until_s is None else event.until_s}
    if event.jam:
        return band | {"label": "jam", "jam": tidy([event.jam.x_m, event.jam.y_m, abs(event.jam.radius_m)])}
    if event.cut:
        return band | {
            "label": f"cut {event.cut[0]} {'→' if event.one_way else '↔'} {event.cut[1]}",
            "cut": event.cut,
        }
    if event.partition is not None:
        return band | {"label": f"partition {as_text(event.partition)}"}
    if event.radio is not None:
        band["label"] = " ".join(f"{key[:40]}={as_text(value)}" for key, value in event.radio.items())[:200]
        if isinstance(range_m := event.radio.get("range_m"), int | float | list):
            band["range"] = tidy(np.ravel(range_m).astype(float).tolist())
        return band
    if event.restart is not None:
        return band | {"label": f"restart {event.restart}", "until": event.at_s}
    return band | {"label": f"crash {event.crash}" if event.mute is None else f"mute {event.mute}"}
