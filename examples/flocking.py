"""A flock, as an array robot: each tells its heading, and steers by its neighbours' and by its rays.

hubbub run arena robots=30 steps=100 robot=examples/flocking.py 'body.sensors=["rays","pose"]' --out flock
"""

import numpy as np

import hubbub
from hubbub import Acts, ArrayRobot, Turns

SPEED_MPS, TURN_GAIN_PER_S = 0.15, 2.0
SPACING_M = 0.6  # nearer neighbours push, and farther ones pull
SPACING_WEIGHT, OBSTACLE_WEIGHT = 0.3, 8.0  # beside that of one neighbour's heading


class Flockers(ArrayRobot):
    body_width = 2  # a heading, as east and north

    def on_turns(self, turns: Turns) -> Acts:
        heard, heading_rad = turns.heard, turns.senses["pose"][:, 2]  # the pose serves only as a compass
        east, north = np.cos(heading_rad), np.sin(heading_rad)

        def total(values: np.ndarray) -> np.ndarray:
            """For each robot, over the messages that it heard."""
            return np.bincount(heard.row, np.where(np.isnan(values), 0, values), len(turns.rows))

        # The way that each robot wants to go, seen from itself. First, the way that it and its neighbours go.
        their_east, their_north = total(heard.body[:, 0]), total(heard.body[:, 1])
        ahead = 1 + their_east * east + their_north * north
        left = their_north * east - their_east * north

        pull = SPACING_WEIGHT * (heard.distance_m / SPACING_M - 1)
        bearing_rad = heard.bearing_rad.astype(np.float32)  # whose sines are ten times as quick
        ahead += total(pull * np.cos(bearing_rad))
        left += total(pull * np.sin(bearing_rad))

        rays_m, reach_m = turns.senses["rays_m"], self.brief["ray_m"]
        rows, rays = np.divmod(np.flatnonzero(rays_m < reach_m), rays_m.shape[1])
        push, ray_rad = (
            OBSTACLE_WEIGHT * (1 - rays_m[rows, rays] / reach_m),
            rays * 2 * np.pi / rays_m.shape[1],
        )
        np.subtract.at(ahead, rows, push * np.cos(ray_rad))
        np.subtract.at(left, rows, push * np.sin(ray_rad))

        # A lost reading makes its row NaN, which leaves the wheels as they were.
        error_rad = np.arctan2(left, ahead)
        do = np.column_stack([SPEED_MPS * np.maximum(np.cos(error_rad), 0), TURN_GAIN_PER_S * error_rad])
        return Acts(do, say=np.column_stack([east, north]), speaks=~np.isnan(east))


if __name__ == "__main__":
    settings = {"robots": 30, "steps": 300, "body": {"sensors": ["rays", "pose"]}, "robot": Flockers}
    for loss in (0, 0.9, 1):
        result = hubbub.run("arena", radio={"loss": loss}, seed=1, transport="inline", **settings)
        print(f"loss {loss}: alignment {result.metrics['alignment']:.2f}")
