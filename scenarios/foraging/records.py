"""The state that `physics` works on, as numpy records. Places are complex numbers, in metres."""

import numpy as np

from hubbub.scenarios.foraging.physics import TICKS_A_SECOND

ROBOT = np.dtype(
    [
        ("place", "c16"),
        ("heading", "f8"),
        ("goal", "c16"),
        ("pucks_place", "c16"),
        ("trail", "c16", TICKS_A_SECOND),  # its last second of places: others sense the oldest
        ("rng_state", "u8"),  # the state of its random stream
        ("mode", "i8"),
        ("ticks_left", "i8"),
        ("side", "i8"),  # which way it is going round an obstacle: 1, -1 or 0
        ("partner", "i8"),
        ("met_tick", "i8"),
        ("lost_s", "f8"),  # since its latest meeting began
        ("cue", "i8"),
        ("next_in_cell", "i8"),
        ("neighbours", "i8"),
        ("neighbour", "i4", 80),  # more than can stand within NEIGHBOUR_M
        *[(flag, "?") for flag in ("have_puck", "knows_pucks", "near_pucks", "too_near", "crashed")],
    ],
    align=True,
)
ZONE = np.dtype([("corner", "c16"), ("patch", "c16"), ("pucks", "i8"), ("rng_state", "u8")])
FLOOR = np.dtype(
    [("side_m", "f8"), ("zone_m", "f8"), ("meeting_s", "f8")]
    + [(count, "i8") for count in ("zones", "patch_pucks", "solid", "tick", "laid", "delivered", "bumps")]
)
