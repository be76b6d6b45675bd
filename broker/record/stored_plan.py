"""A floor plan as a trace's header holds it, so that a replay needs none of the map's files."""

import zlib
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, structs

from hubbub.base.floor_plan import FloorPlan
from hubbub.base.floor_plan.pixels import MAX_PIXELS, WALL, PixelMap
from hubbub.base.floor_plan.segments import MAX_WALLS

Coordinate = Annotated[float, Meta(ge=-1e9, le=1e9)]
Count = Annotated[int, Meta(ge=1)]


class StoredMap(Struct):
    origin: tuple[Coordinate, Coordinate, Coordinate]
    pixel_m: Annotated[float, Meta(ge=1e-6, le=1e6)]
    rows: Count
    columns: Count
    pixels: bytes

    def unpacked(self) -> PixelMap:
        """Raises `ValueError` if it is damaged."""
        try:
            size = min(self.rows * self.columns, MAX_PIXELS)
            pixels = np.frombuffer(zlib.decompressobj().decompress(self.pixels, size + 1), np.uint8)
        except zlib.error as error:
            raise ValueError(f"its map cannot be unpacked: {error}") from None
        if len(pixels) != self.rows * self.columns or pixels.max() > WALL:
            raise ValueError("its map has the wrong pixels")
        return PixelMap(pixels.reshape(self.rows, self.columns), self.pixel_m, self.origin)


class StoredPlan(Struct):
    walls: Annotated[list[tuple[Coordinate, Coordinate, Coordinate, Coordinate]], Meta(max_length=MAX_WALLS)]
    map: StoredMap | None


def stored_plan(plan: FloorPlan) -> dict[str, object]:
    """The fields of a `StoredPlan`."""
    stored = StoredPlan(plan.segments.walls.tolist() if plan.segments else [], None)
    if ros_map := plan.map:
        rows, columns = ros_map.pixels.shape
        pixels = zlib.compress(ros_map.pixels.tobytes())
        stored.map = StoredMap(ros_map.origin, ros_map.pixel_m, rows, columns, pixels)
    return {"walls": stored.walls, "map": stored.map and structs.asdict(stored.map)}
