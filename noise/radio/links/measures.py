"""What a receiver measures of a frame: how far away its sender is, in which direction, and how strong."""

from itertools import repeat
from typing import Any

import numpy as np

from hubbub.noise.chance import Chance
from hubbub.noise.radio.links.link import Ids, Numbers, Pairs
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.space import Space

Measures = tuple[float | None, float | None, float | None]


def measure(
    pairs: Pairs, numbers: Ids, space: Space, settings: RadioSettings, chance: Chance
) -> list[Measures]:
    """`numbers` are those of each pair's frame."""

    def noisy(name: str, values: Numbers, spread: float) -> Numbers:
        if not spread:
            return values
        keys = [each.astype(np.uint64) for each in (pairs.sender, pairs.listener, numbers)]
        size, angle = (chance.about(name, part).draw_arrays(*keys) for part in range(2))
        normal: Numbers = np.sqrt(-2 * np.log1p(-size)) * np.cos(2 * np.pi * angle)  # Box and Muller
        return values + spread * normal

    columns: list[Any] = [repeat(None)] * 3
    if "distance" in settings.measures:
        columns[0] = noisy("distance", pairs.distance_m, settings.distance_noise_m).clip(0).tolist()
    if "bearing" in settings.measures:
        if space.headings_rad.shape != (space.robots,):
            raise ValueError(f"move needs a heading for each of {space.robots} robots, to measure bearings")
        east, north = (space.places[pairs.sender] - space.places[pairs.listener]).T
        turn_rad = np.arctan2(north, east) - space.headings_rad[pairs.listener]
        turn_rad = noisy("bearing", turn_rad, settings.bearing_noise_rad)
        columns[1] = (np.pi - (np.pi - turn_rad) % (2 * np.pi)).tolist()
    if "rssi" in settings.measures:
        strengths = noisy("rssi", pairs.rssi_dbm, settings.rssi_noise_db)
        columns[2] = np.where(np.isnan(strengths), None, strengths).tolist()  # type: ignore[call-overload]
    return list(zip(*columns))
