"""A clip is a stretch of a run in full detail. A replay is a list of them. static/recording.js reads them."""

from dataclasses import dataclass, field
from math import inf
from typing import Any

import msgspec
import numpy as np

from hubbub.base.time import NS_PER_S
from hubbub.broker.trace_reader import Circle, Crash, Frames, Places, Record, Rectangle, Restart, Scene, Turns
from hubbub.noise.radio.frame import Frame
from hubbub.reports.values import as_label, as_text

MAX_SHAPES = 5000
_MAX_CLIP_BYTES = 2**21
_FARTHEST_M = 1e12

Rays = dict[str, tuple[float, list[float]]]  # by sense: the reach, and the angles


@dataclass
class Clip:
    number: int
    from_ns: int
    offset: int  # where it begins in the trace
    down: list[int]  # the robots that have crashed before it
    records: list[Record] = field(default_factory=list)
    until_ns: int = 0
    moments: int = 0  # instants at which any robot had a turn


def encode_clip(clip: Clip, robots: int, rays: Rays | None = None) -> bytes:
    """If the clip is too large, it keeps the turns and frames of only the lowest ids."""
    picture = _picture(clip)
    # Each shown robot takes at least 100 bytes, so do not try what cannot fit.
    shown = min(robots, _MAX_CLIP_BYTES // 100)
    while True:
        talk = _talk(clip, shown, rays)
        if (size := len(msgspec.json.encode(talk))) <= _MAX_CLIP_BYTES or not shown:
            break
        shown = int(0.9 * shown * _MAX_CLIP_BYTES / size)
    span = {"from": clip.from_ns / NS_PER_S, "until": clip.until_ns / NS_PER_S}
    head = {"number": clip.number, "shown": shown, "down": clip.down}
    return msgspec.json.encode(head | span | picture | talk)


def _picture(clip: Clip) -> dict[str, Any]:
    """A scene lists its shapes by their place in `shapes`, as most of them never move."""
    poses, scenes = [], []
    shapes: dict[tuple[Any, ...], int] = {}
    for record in clip.records:
        if type(record) is Places:
            pose = tidy(record.places.ravel()), tidy(record.headings_rad), record.marked
            poses.append([record.now_ns / NS_PER_S, *pose])
        elif type(record) is Scene:
            drawn = [shapes.setdefault(_shape(each), len(shapes)) for each in record.shapes[:MAX_SHAPES]]
            scenes.append([record.now_ns / NS_PER_S, drawn])
    sizes = tidy(np.array([shape[1:6] for shape in shapes]))
    listed = [[shape[0], *size, *shape[6:]] for shape, size in zip(shapes, sizes)]
    return {"poses": poses, "scenes": scenes, "shapes": listed}


def _shape(shape: Circle | Rectangle) -> tuple[Any, ...]:
    """Whether it is round, its centre, width, height and angle, its tint and its label."""
    looks = as_label(shape.tint)[:10], as_label(shape.label)[:40]
    if isinstance(shape, Circle):
        return True, shape.x_m, shape.y_m, 2 * shape.radius_m, 2 * shape.radius_m, 0.0, *looks
    return False, shape.x_m, shape.y_m, shape.width_m, shape.height_m, shape.angle_rad, *looks


def tidy(numbers: Any) -> Any:
    """Finite, and rounded to a tenth of a millimetre."""
    return np.nan_to_num(numbers).astype(float).clip(-_FARTHEST_M, _FARTHEST_M).round(4).tolist()


def _talk(clip: Clip, shown: int, rays: Rays | None) -> dict[str, Any]:
    """Turns and crashes note how many frames came before them, which tells what each turn heard."""
    turns: list[Any] = []
    frames: list[Any] = []
    crashes = []
    for record in clip.records:
        if type(record) is Turns:
            time_s, acts = record.now_ns / NS_PER_S, record.acts or [(None, (), ())] * len(record.robots)
            rows = zip(record.robots, record.senses, record.rewards, acts)
            for robot, senses, reward, (do, say, tell) in rows:
                if robot < shown:
                    texts = map(_text, (reward or None, do, say or None, tell or None))
                    turns.append([time_s, robot, len(frames), _senses(senses), *texts])
                    sleep = _sleep(*record.sleeps[robot]) if robot in record.sleeps else ""
                    if sleep or rays:
                        turns[-1] += [sleep, _hits(senses, rays or {})]
        elif type(record) is Frames:
            frames += [_frame(frame) for frame in record.frames if frame.sender < shown]
        elif isinstance(record, Crash):
            crashes.append([record.now_ns / NS_PER_S, record.robot, len(frames), type(record) is Restart])
    return {"turns": turns, "frames": frames, "crashes": crashes}


def _text(value: Any) -> str | list[str]:
    """A list stays one, so that the page can name its parts."""
    if type(value) is list and len(value) <= 32:
        return list(map(as_text, value))
    return "" if value is None else as_text(value)


def _senses(senses: Any) -> str | list[str] | dict[str, str]:
    """Senses with names stay apart, so that a long one does not crowd out the rest."""
    if type(senses) is dict and 0 < len(senses) <= 32 and all(type(name) is str for name in senses):
        return {as_label(name): as_text(value) for name, value in senses.items()}
    return _text(senses)


def _hits(senses: Any, rays: Rays) -> dict[str, list[tuple[int, float]]]:
    """For each sense of rays that was read, the number and distance of each ray that met something."""
    hits = {}
    for name, (reach_m, _) in rays.items():
        if type(senses) is dict and isinstance(read := senses.get(name), list | tuple):
            numbered = [(ray, far_m) for ray, far_m in enumerate(read) if far_m != reach_m]
            hits[name] = [(ray, round(far_m, 4)) for ray, far_m in numbered if type(far_m) is float]
    return hits


def _sleep(sleep_s: float | None, wake_on_message: bool) -> str:
    if sleep_s is None or sleep_s == inf:
        return "until a message" if wake_on_message else "for good"
    return f"{sleep_s:.9g} s, or until a message" if wake_on_message else f"{sleep_s:.9g} s"


def _frame(frame: Frame) -> list[Any]:
    rare: dict[str, Any] = {}
    if frame.fates:
        rare["fates"] = {robot: fate[:40] for robot, fate in frame.fates.items()}
    if frame.garbled:
        rare["garbled"] = {robot: as_text(body) for robot, body in frame.garbled.items()}
    if frame.rest != "out_of_range":
        rare["rest"] = frame.rest[:40]
    if frame.is_ack or frame.copy_of is not None:
        rare["role"] = "ack" if frame.is_ack else "copy"
    rare["message"] = frame.number if frame.copy_of is None else frame.copy_of
    if frame.measured:
        rare["measured"] = {robot: _measures(values) for robot, values in frame.measured.items()}
    if frame.doubled:
        rare["doubled"] = True
    times_ns = frame.said_ns, frame.start_ns, frame.end_ns, frame.arrival_ns
    return [frame.sender, as_text(frame.body), *[time / NS_PER_S for time in times_ns], frame.listeners, rare]


def _measures(values: tuple[float | None, ...]) -> str:
    named = zip(values, ("m", "rad", "dBm"))
    return ", ".join(f"{value:.3g} {unit}" for value, unit in named if value is not None)
