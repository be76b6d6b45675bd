"""Reads a map as ROS saves it: a YAML file that names an image."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image, UnidentifiedImageError

from hubbub.base.bad_input import BadInput, read_text
from hubbub.base.floor_plan.pixels import FREE, MAX_PIXELS, UNKNOWN, WALL, PixelMap

MAX_YAML_BYTES = 2**16
_FORMATS = "PPM", "PNG", "BMP", "JPEG", "GIF", "TIFF"  # Pillow's PPM includes PGM
_NEGATE = {"0": False, "false": False, "1": True, "true": True}


def read_ros_map(path: Path) -> PixelMap:
    if path.suffix.lower() in (".pgm", ".png"):
        raise BadInput(f"{path} is an image. Set map to the YAML file that names it.")
    file = _MapFile(path)
    pixel_m = file.number("resolution", 1e-6, 1e6)
    wall_from, free_to = file.number("occupied_thresh", 0, 1), file.number("free_thresh", 0, 1)
    if free_to >= wall_from:
        raise file.fault("free_thresh", f"is {free_to:g}, but must be below occupied_thresh, {wall_from:g}")
    negate = _NEGATE.get(file.text("negate").lower())
    if negate is None:
        raise file.fault("negate", "must be 0 or 1")
    if "mode" in file.nodes and file.text("mode").lower() not in ("trinary", "scale"):
        raise file.fault("mode", "must be trinary or scale")
    origin = file.origin()
    levels, white, is_transparent = file.image()
    occupancy = (np.arange(white + 1) if negate else np.arange(white, -1, -1)) / white
    kinds = np.select([occupancy >= wall_from, occupancy <= free_to], [WALL, FREE], UNKNOWN)
    pixels = kinds.astype(np.uint8)[levels]
    pixels[is_transparent] = UNKNOWN
    return PixelMap(pixels[::-1], pixel_m, origin)


class _MapFile:
    """Read as YAML's nodes, which know their lines, and in which an alias is never expanded."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = read_text(path, MAX_YAML_BYTES)
        try:
            root = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise BadInput(f"{path}, line {line}: this is not YAML: {error.problem}.") from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise BadInput(f"{path}, line {line}: this is not YAML: {error.reason}.") from None
        except RecursionError:
            raise BadInput(f"{path} is nested too deep to be a ROS map.") from None
        if not isinstance(root, yaml.MappingNode):
            raise BadInput(f"{path}, line 1: a ROS map has lines such as `image: map.pgm`.")
        self.nodes: dict[str, Any] = {}
        self.lines: dict[str, int] = {}
        for key, node in root.value:
            if isinstance(key, yaml.ScalarNode):
                name = key.value.lower()
                self.lines[name] = key.start_mark.line + 1
                if name in self.nodes:
                    raise self.fault(name, "is given twice")
                self.nodes[name] = node

    def fault(self, key: str, what: str) -> BadInput:
        return BadInput(f"{self.path}, line {self.lines[key]}: {key} {what}.")

    def node(self, key: str) -> Any:
        if key not in self.nodes:
            raise BadInput(f"{self.path} has no line for {key}, which a ROS map needs.")
        return self.nodes[key]

    def text(self, key: str) -> str:
        node = self.node(key)
        if not (isinstance(node, yaml.ScalarNode) and node.value.strip()):
            raise self.fault(key, "must have one value")
        return str(node.value).strip()

    def number(self, key: str, least: float, most: float) -> float:
        text = self.text(key)
        if not least <= (number := _number(text)) <= most:
            way_out = ", with a decimal point" if "," in text else ""
            raise self.fault(key, f"is {text:.40}, but must be a number from {least:g} to {most:g}{way_out}")
        return number

    def origin(self) -> tuple[float, float, float]:
        node = self.node("origin")
        parts = node.value if isinstance(node, yaml.SequenceNode) else []
        numbers = [_number(part.value) if isinstance(part, yaml.ScalarNode) else math.nan for part in parts]
        if len(numbers) != 3 or not all(abs(number) <= 1e9 for number in numbers):
            raise self.fault("origin", "must be three numbers, [x, y, yaw], such as [-10.0, -10.0, 0.0]")
        return numbers[0], numbers[1], numbers[2]

    def image(self) -> tuple[Any, int, Any]:
        """Each pixel's brightness, the brightness of white, and which pixels are transparent."""
        path = self.path.parent / self.text("image")
        too_large = self.fault("image", f"{path} has more than the limit of {MAX_PIXELS:,} pixels")
        try:
            if not path.is_file():
                raise FileNotFoundError("there is no such file. Keep the image beside the YAML file")
            with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
                if image.width * image.height <= MAX_PIXELS:
                    return _brightness(image)
        except Image.DecompressionBombError:
            pass
        except UnidentifiedImageError:
            raise self.fault("image", f"{path} is not a PGM, PNG, BMP, JPEG, GIF or TIFF image") from None
        except (OSError, ValueError, SyntaxError) as error:  # Pillow raises each for a damaged file
            raise self.fault("image", f"{path} cannot be read: {error}") from None
        raise too_large


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _brightness(image: Image.Image) -> tuple[Any, int, Any]:
    if image.mode == "F":
        raise ValueError("its pixels are not whole numbers")
    if image.mode.startswith("I"):  # 16 bits, which converting would clip
        levels = np.asarray(image).clip(0, 2**16 - 1)
        return levels, 2**16 - 1, levels == image.info.get("transparency", -1)
    if image.mode == "L" and not image.has_transparency_data:
        return np.asarray(image), 255, False
    colours = np.asarray(image.convert("RGBA"))
    return colours[..., :3].sum(axis=-1, dtype=np.uint16), 3 * 255, colours[..., 3] < 255
