import math

import numpy as np
import pytest
from maps import write_map
from PIL import Image

from hubbub.base.bad_input import BadInput
from hubbub.base.floor_plan.pixels import FREE, UNKNOWN, WALL
from hubbub.base.floor_plan.ros_map import read_ros_map

GREYS = np.array([[0, 102, 103, 203, 204, 255]], np.uint8)  # 102 and 204 are occupancies of 0.6 and 0.2
KINDS = [[WALL, WALL, UNKNOWN, UNKNOWN, FREE, FREE]]


def pixels_of(folder, image, name="other.png", **changes):
    image.save(folder / name)
    path = write_map(folder, image=name, occupied_thresh=0.6, free_thresh=0.2, **changes)
    return read_ros_map(path).pixels.tolist()


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
def test_a_pixel_at_a_threshold_is_wall_or_free(tmp_path, mode):
    assert pixels_of(tmp_path, Image.fromarray(GREYS).convert(mode)) == KINDS
    assert pixels_of(tmp_path, Image.fromarray(255 - GREYS).convert(mode), negate="true") == KINDS


@pytest.mark.parametrize("name", ["deep.png", "deep.pgm"])
def test_sixteen_bits_read_as_eight_do(tmp_path, name):
    assert pixels_of(tmp_path, Image.fromarray(GREYS * np.uint16(257)), name) == KINDS


def test_colours_are_averaged_and_what_is_transparent_is_unknown(tmp_path):
    colours = np.array([[[0, 255, 0, 255], [0, 0, 0, 0], [255, 255, 255, 128]]], np.uint8)
    assert pixels_of(tmp_path, Image.fromarray(colours)) == [[WALL, UNKNOWN, UNKNOWN]]


@pytest.mark.parametrize(("yaw", "place"), [(0, (-9.75, 3.75)), (math.pi / 2, (-10.75, 3.25))])
def test_the_bottom_left_corner_is_at_the_origin(tmp_path, yaw, place):
    found = read_ros_map(write_map(tmp_path, "#.. ...", origin=[-10, 3, yaw], resolution="5e-1"))
    rows, columns = np.nonzero(found.pixels == WALL)
    assert found.to_metres(columns + 0.5, rows + 0.5)[0] == pytest.approx(place)
    counts = np.zeros(1, np.int64)
    found.add_crossings(np.array([place]), np.array([place]), counts)
    assert counts == [1]


BOMB = "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9 if n else 0}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"image": "gone.pgm"}, ", line 1: image .*gone.pgm cannot be read: there is no such file"),
        ({"image": "map.yaml"}, ", line 1: image .* is not a PGM"),
        ({"image": ""}, ", line 1: image must have one value"),
        ({"resolution": "0,05"}, ", line 2: resolution is 0,05, .* decimal point"),
        ({"resolution": 0}, ", line 2: resolution is 0"),
        ({"resolution": None}, " has no line for resolution"),
        ({"origin": "[0,5, 0,5, 0]"}, ", line 3: origin must be three numbers"),
        ({"origin": "[0, nan, 0]"}, ", line 3: origin must be three numbers"),
        ({"origin": None, "x": f"0\n{BOMB}origin: *a29"}, ", line 37: origin must be three numbers"),
        ({"negate": 2}, ", line 4: negate must be 0 or 1"),
        ({"negate": "0\nnegate: 1"}, ", line 5: negate is given twice"),
        ({"negate": "a: b"}, ", line 4: this is not YAML"),
        ({"negate": "\0"}, ", line 4: this is not YAML"),
        ({"occupied_thresh": 65}, ", line 5: occupied_thresh is 65, but must be a number from 0 to 1"),
        ({"free_thresh": 0.7}, ", line 6: free_thresh is 0.7, but must be below"),
        ({"mode": "raw"}, ", line 7: mode must be trinary or scale"),
        ({"x": "\n" + "- " * 5000}, " is nested too deep"),
        ({"x": "x" * 70_000}, " is larger than the limit of 64 KiB"),
    ],
)
def test_a_fault_is_refused_with_its_file_and_line(tmp_path, changes, words):
    with pytest.raises(BadInput, match="map.yaml" + words):
        read_ros_map(write_map(tmp_path, **changes))


@pytest.mark.parametrize(
    ("side", "words"), [(9, "cannot be read"), (8193, "limit of"), (10_000, "limit of"), (10**6, "limit of")]
)
def test_a_cut_off_or_huge_image_is_refused(tmp_path, side, words):
    path = write_map(tmp_path)
    (tmp_path / "map.pgm").write_bytes(b"P5 %d %d 255 abc" % (side, side))
    with pytest.raises(BadInput, match=f"map.yaml, line 1: image .*{words}"):
        read_ros_map(path)
