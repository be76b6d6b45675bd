import io
import math

import msgpack
import numpy as np
import pytest
from maps import write_map
from PIL import Image, ImageColor

import hubbub
from hubbub.broker.trace_reader import TraceReader
from hubbub.reports.palette import WALL_COLOUR
from hubbub.reports.replay import animation
from hubbub.reports.replay.page import replay_page
from hubbub.reports.stored_run import Window


def opacities_at(folder, *places):
    """In the picture of the floor plan."""
    data = replay_page(folder, Window())[1]
    left, _, right, top = data["bounds"]
    picture = Image.open(io.BytesIO(data["floorPlan"])).convert("RGBA")
    scale = picture.width / (right - left)
    return [picture.getpixel(((x - left) * scale, (top - y) * scale))[3] for x, y in places]


def test_the_plan_is_drawn_in_its_place_once_the_maps_files_are_gone(store, tmp_path):
    ros_map = write_map(tmp_path, "#.. ..?", origin=[-1, -5, math.pi / 2])
    folder = store(map=ros_map, walls=[[-1e9, -3.5, 1e9, -3.5]], steps=1, robots=1)
    for file in tmp_path.iterdir():
        file.unlink()
    wall, free, unknown, segment = opacities_at(folder, (-2.5, -4.5), (-1.5, -4.5), (-1.5, -2.5), (-2, -3.5))
    assert 255 == wall == segment > unknown > free == 0


def test_the_gif_shows_the_walls(store, tmp_path, monkeypatch):
    monkeypatch.setattr(animation, "_PICTURES", 2)
    folder = store(map=write_map(tmp_path, "#. .."), steps=1, robots=1)
    hubbub.report(folder, gif=True)
    with Image.open(folder / "replay.gif") as gif:
        is_wall = np.isclose(gif.convert("RGB"), ImageColor.getrgb(WALL_COLOUR), atol=12).all(axis=2)
    assert is_wall[50:200, 50:200].all() and not is_wall[50:200, 280:430].all()


def test_a_wall_one_pixel_thin_survives_in_a_map_larger_than_the_picture(store, tmp_path):
    row = ("." * 999 + "#") * 5 + ". "
    folder = store(map=write_map(tmp_path, row * 12), steps=1, robots=1)
    places = [(min(x + aside, 5000), 6) for x in range(999, 5000, 1000) for aside in range(-3, 4)]
    assert (np.reshape(opacities_at(folder, *places), (5, 7)).max(axis=1) == 255).all()


@pytest.mark.parametrize("damage", [{"rows": 2}, {"pixels": b"no"}, {"pixel_m": 0}, {"rows": 2**60}])
def test_a_damaged_map_in_a_trace_is_refused(store, tmp_path, damage):
    with (store(map=write_map(tmp_path), steps=1) / "trace.msgpack").open("rb") as file:
        header = next(msgpack.Unpacker(file))
    header["floor_plan"]["map"] |= damage
    (tmp_path / "trace").write_bytes(msgpack.packb(header))
    with pytest.raises(hubbub.BadInput, match="is damaged"):
        TraceReader(tmp_path / "trace")
