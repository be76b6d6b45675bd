"""ROS maps for tests, drawn as text: # is wall, ? is unknown and . is free."""

import numpy as np
from PIL import Image

GREYS = {"#": 0, "?": 205, ".": 254}
YAML = {
    "image": "map.pgm",
    "resolution": 1,
    "origin": [0, 0, 0],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}


def write_map(folder, drawing=".#.", **changes):
    """Rows are apart by white space, the top one first. A change to None leaves its line out."""
    greys = [[GREYS[pixel] for pixel in row] for row in drawing.split()]
    Image.fromarray(np.array(greys, np.uint8)).save(folder / "map.pgm")
    lines = [f"{key}: {value}\n" for key, value in (YAML | changes).items() if value is not None]
    (folder / "map.yaml").write_text("".join(lines))
    return folder / "map.yaml"
