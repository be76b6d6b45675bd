"""A flock, as an array robot: each tells its heading, and steers by its neighbours' and by its rays.

hubbub run arena robots=30 steps=100 robot=examples/flocking.py 'body.sensors=["rays","pose"]' --out flock
"""

import numpy as np

from hubbub import Acts, ArrayRobot, Turns

SPEED_MPS, TURN_GAIN_PER_S = 0.15, 2.0
SPACING_M = 0.6  # nearer neighbours push, and farther ones pull
SPACING_WEIGHT, OBSTACLE_WEIGHT = 0.3, 8.0  # beside that of one neighbour's heading


def towards(angle_rad: np.ndarray) -> np.ndarray:
    """Unit vectors as complex numbers, seen from a robot: 1 is ahead, and 1j is to its left."""
    return np.exp(1j * angle_rad)


class Flockers(ArrayRobot):
    body_width = 0  # a body is one number: the sender's heading

    def on_turns(self, turns: Turns) -> Acts:
        heard, heading_rad = turns.heard, turns.senses["pose"][:, 2]  # the pose serves only as a compass
        way = np.ones(len(turns.rows), complex)  # where each robot wants to go: straight on, for a start

        # Each message draws its listener to the sender's heading, and to the right distance from the sender.
        align = towards(heard.body - heading_rad[heard.row])
        space = SPACING_WEIGHT * (heard.distance_m / SPACING_M - 1) * towards(heard.bearing_rad)
        np.add.at(way, heard.row, np.nan_to_num(align) + space)

        # Each ray that meets something pushes back.
        nearness = 1 - turns.senses["rays_m"] / self.brief["ray_m"]
        rows, rays = np.nonzero(nearness > 0)
        push = OBSTACLE_WEIGHT * nearness[rows, rays] * towards(rays * 2 * np.pi / nearness.shape[1])
        np.subtract.at(way, rows, push)

        error_rad = np.angle(way)
        do = np.column_stack([SPEED_MPS * np.maximum(np.cos(error_rad), 0), TURN_GAIN_PER_S * error_rad])
        is_lost = np.isnan(heading_rad)
        do[is_lost] = np.nan  # which leaves the wheels as they were
        return Acts(do, say=heading_rad, speaks=~is_lost)
