"""A replay's arena as a GIF, drawn with Pillow."""

import io
import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import Any

import msgspec
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from hubbub.reports.palette import FATE_COLOURS, GREY, INK, TINTS, UNKNOWN_COLOUR, WALL_COLOUR

_PICTURES = 120
_PICTURE_MS = 80
_WIDTH, _TALLEST, _MARGIN, _FOOTER = 480, 440, 16, 26
_FINER = 2  # Pillow draws no smooth edges, so draw larger and scale down
_MAX_LINKS = 2000
_NOSE = (-0.5, 0.95), (0, 1.3), (0.5, 0.95)  # its corners, in radians and in radii
_SOFT = "#5d6877"

Point = tuple[float, float]


def animate(data: dict[str, Any], whole: bool) -> bytes:
    """Pictures evenly spaced over all that the replay holds, or over as much of its end as moves smoothly."""
    length_s = sum(span["until"] - span["from"] for span in data["spans"])
    if not whole and length_s > _PICTURES * data["beat"]:
        length_s = min(_PICTURES * data["beat"] / 2, _last_stretch_s(data["spans"]))
    camera = Camera(data, linger_s=max(0.98 * data["beat"], 3 * length_s / _PICTURES))
    pictures = (camera.picture(clip, time_s) for clip, time_s in _moments(data, length_s))
    palette = _palette()
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(file := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=_PICTURE_MS, loop=0)
    return file.getvalue()


def _last_stretch_s(spans: list[dict[str, Any]]) -> float:
    """The time since the last place where the run was thinned out."""
    starts_s = [later["from"] for span, later in pairwise(spans) if span["until"] < later["from"]]
    return float(spans[-1]["until"] - max(starts_s, default=spans[0]["from"]))


def _moments(data: dict[str, Any], length_s: float) -> Iterator[tuple[dict[str, Any], float]]:
    spans = data["spans"]
    starts_s = [0, *accumulate(span["until"] - span["from"] for span in spans)]
    decoded, clip = -1, {}
    for played_s in np.linspace(max(0, starts_s[-1] - length_s), starts_s[-1], _PICTURES if length_s else 1):
        index = min(bisect_right(starts_s, played_s), len(spans)) - 1
        if index != decoded:
            decoded, clip = index, opened(data["clips"][index], data["clips"][max(0, index - 1) : index])
        yield clip, clip["from"] + played_s - starts_s[index]


def opened(encoded: bytes, before: list[bytes]) -> dict[str, Any]:
    """A clip with the frames of those before it, as their last are still in view at its start."""
    *earlier, clip = map(msgspec.json.decode, [*before, encoded])
    return dict(clip, frames=[frame for each in (*earlier, clip) for frame in each["frames"]])


def _palette() -> Image.Image:
    """One for all pictures, so that nothing flickers: each colour, and its blends with the floor."""
    colours = dict.fromkeys([INK, GREY, WALL_COLOUR, UNKNOWN_COLOUR, *FATE_COLOURS, *TINTS.values()])
    floor = np.array(ImageColor.getrgb(TINTS["floor"]))
    blends = [
        floor + share * (ImageColor.getrgb(colour) - floor)
        for colour in colours
        for share in (1, 0.8, 0.6, 0.4, 0.2)
    ]
    palette = Image.new("P", (1, 1))
    palette.putpalette([255] * 3 + np.array(blends).round().astype(int).ravel().tolist())
    return palette


def _latest(records: list[Any], time_s: float) -> Any:
    return records[max(0, bisect_right(records, time_s, key=itemgetter(0)) - 1)] if records else None


class Camera:
    def __init__(self, data: dict[str, Any], linger_s: float) -> None:
        self.data, self.linger_s = data, linger_s
        self.spots: list[Point] = []
        left, bottom, right, top = data["bounds"]
        self.scale = _FINER * min((_WIDTH - 2 * _MARGIN) / (right - left), _TALLEST / (top - bottom))
        self.size = _FINER * _WIDTH, round(self.scale * (top - bottom)) + _FINER * (2 * _MARGIN + _FOOTER)
        self.origin = self.size[0] / 2 - self.scale * (left + right) / 2, _FINER * _MARGIN + self.scale * top
        self.radius = max(self.scale * data["radius"], _FINER * (8 if data["robots"] <= 32 else 1.5))
        self.font = ImageFont.load_default(_FINER * 12)
        self.fates_seen: dict[str, None] = {}
        self.floor_plan = None
        if data["floorPlan"]:
            size = math.ceil(self.scale * (right - left)), math.ceil(self.scale * (top - bottom))
            self.floor_plan = Image.open(io.BytesIO(data["floorPlan"])).convert("RGBA").resize(size)

    def point(self, x_m: float, y_m: float) -> Point:
        return self.origin[0] + self.scale * x_m, self.origin[1] - self.scale * y_m

    def picture(self, clip: dict[str, Any], time_s: float) -> Image.Image:
        image = Image.new("RGB", self.size, "white")
        pen = ImageDraw.Draw(image, "RGBA")
        unplaced = self.data["ring"] or [0, 0] * self.data["robots"]
        _, places, headings, marked = _latest(clip["poses"], time_s) or (0, unplaced, [], [])
        spots = self.spots = list(map(self.point, places[::2], places[1::2]))
        for index in (_latest(clip["scenes"], time_s) or (0, []))[1]:
            self._shape(pen, *clip["shapes"][index])
        if self.floor_plan:
            left, _, _, top = self.data["bounds"]
            x, y = self.point(left, top)
            image.paste(self.floor_plan, (round(x), round(y)), self.floor_plan)
        for event in self.data["events"]:
            if "jam" in event and event["from"] <= time_s < event["until"]:
                x_m, y_m, radius_m = event["jam"]
                self._shape(pen, True, x_m, y_m, 2 * radius_m, 2 * radius_m, 0, "purple", "jam")
        for sender, listener, fate in list(self._links(clip, time_s))[:_MAX_LINKS]:
            self._link(pen, spots[sender], spots[listener], fate)
        down = dict.fromkeys(clip["down"], True)
        down |= {robot: not restarts for when_s, robot, _, restarts in clip["crashes"] if when_s <= time_s}
        for robot in set(marked).intersection(range(len(spots))):
            pen.circle(spots[robot], 1.3 * self.radius, TINTS["orange"])
        for robot, spot in enumerate(spots):
            self._robot(pen, robot, spot, headings[robot : robot + 1], GREY if down.get(robot) else INK)
        self._footer(pen, time_s)
        return image.reduce(_FINER)

    def _links(self, clip: dict[str, Any], time_s: float) -> Iterator[tuple[int, int, str]]:
        """Of each sender's latest message."""
        latest = {}
        for sender, *_, arrival_s, listeners, rare in clip["frames"]:
            if time_s - self.linger_s <= arrival_s <= time_s and rare.get("role") != "ack":
                latest[sender] = listeners, rare
        for sender, (listeners, rare) in latest.items():
            for robot in listeners:
                yield sender, robot, "garbled" if str(robot) in rare.get("garbled", ()) else "delivered"
            for robot, fate in rare.get("fates", {}).items():
                yield sender, int(robot), fate

    def _shape(self, pen: ImageDraw.ImageDraw, is_round: bool, *shape: Any) -> None:
        x_m, y_m, width_m, height_m, angle_rad, tint, label = shape
        colour = TINTS.get(tint, TINTS["grey"])
        fill, edge = (colour, TINTS["grey"]) if tint == "floor" else (f"{colour}99", colour)
        x, y = self.point(x_m, y_m)
        if is_round:
            reach = min(max(_FINER * 1.5, self.scale * abs(width_m) / 2), 20 * self.size[0])
            pen.circle((x, y), reach, fill, edge, _FINER)
        else:
            cos, sin = math.cos(angle_rad) / 2, math.sin(angle_rad) / 2
            corners = [(i * width_m, j * height_m) for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
            outline = [self.point(x_m + a * cos - b * sin, y_m + a * sin + b * cos) for a, b in corners]
            pen.polygon(outline, fill)
            pen.line([*outline, outline[0]], edge, _FINER)
        if label := " ".join(label.split()):
            width, height = self.scale * abs(width_m), self.scale * abs(height_m)
            is_covered = any(math.dist(spot, (x, y)) < self.radius for spot in self.spots)
            fits = height > _FINER * 16 and width > self.font.getlength(label) and not is_covered
            pen.text((x, y if fits else y + height / 2 + _FINER * 9), label, INK, self.font, "mm")

    def _link(self, pen: ImageDraw.ImageDraw, start: Point, end: Point, fate: str) -> None:
        """As on the page: an arrow if it is heard, else dashes that end at a cross."""
        self.fates_seen[fate] = None
        one, other = complex(*start), complex(*end)
        if (length := abs(other - one)) < 2 * self.radius + 4:
            return
        is_heard, colour = fate in ("delivered", "garbled"), self.data["fateColours"].get(fate, GREY)
        first, edge = self.radius / length, 1 - (self.radius + 2 * _FINER) / length
        steps = 2 * math.ceil(length / (12 * _FINER)) + 1
        shares = np.linspace(first, edge if is_heard else first + 0.75 * (edge - first), steps + 1)
        path = one + (other - one) * (shares - 0.3j * shares * (1 - shares))
        back = (path[-2] - path[-1]) / abs(path[-2] - path[-1]) * min(_FINER * 7, 2 * self.radius)
        if is_heard:
            lines = [path, path[-1] + back * np.array([np.exp(0.45j), 0, np.exp(-0.45j)])]
        else:
            lines = [
                *path.reshape(-1, 2),
                *(path[-1] + back * np.array([1, -1]) * turn for turn in (0.5 + 0.5j, 0.5 - 0.5j)),
            ]
        width = 3 if self.data["robots"] <= 32 else 1
        for line in lines:
            pen.line([(point.real, point.imag) for point in line], colour, width)

    def _robot(
        self, pen: ImageDraw.ImageDraw, robot: int, spot: Point, heading: list[float], colour: str
    ) -> None:
        x, y = spot
        for angle in heading:
            nose = [(angle + turn, reach * self.radius) for turn, reach in _NOSE]
            pen.polygon([(x + reach * math.cos(to), y - reach * math.sin(to)) for to, reach in nose], colour)
        pen.circle(spot, self.radius, colour)
        if self.radius >= _FINER * 8:
            pen.text(spot, str(robot), "white", self.font, "mm")

    def _footer(self, pen: ImageDraw.ImageDraw, time_s: float) -> None:
        x, y = _FINER * _MARGIN * 1.0, self.size[1] - _FINER * (_FOOTER - 8)
        for fate in list(self.fates_seen)[:4]:
            name = " ".join(fate.replace("_", " ").split())[:14]
            pen.circle((x + _FINER * 4, y), _FINER * 4, self.data["fateColours"].get(fate, GREY))
            pen.text((x + _FINER * 12, y), name, _SOFT, self.font, "lm")
            x += self.font.getlength(name) + _FINER * 26
        pen.text((self.size[0] - _FINER * _MARGIN, y), f"{time_s:,.1f} s", INK, self.font, "rm")
