"""`radio.preset="802.15.4"` beside ns-3.

Robots stand evenly on a ring, and each broadcasts one frame at the same instant, once a second. The other
figures are from ns-3.37's LrWpanHelper with its defaults, short addresses and no acknowledgements, over 500
rounds or more.
"""

from collections.abc import Iterator

import numpy as np
from figures import Figure, main

import hubbub

ROUNDS = 500
# (robots, radius in metres, payload in bytes): (share of receptions delivered, mean latency in ms)
NS3 = {
    (2, 5, 20): (0.880, 3.8),
    (5, 5, 20): (0.786, 6.3),
    (10, 5, 20): (0.656, 8.9),
    (20, 5, 20): (0.487, 12.0),
    (40, 5, 20): (0.294, 14.5),
    (10, 5, 100): (0.515, 15.5),
    (20, 5, 100): (0.289, 17.2),
    (3, 5, 5): (0.832, 3.4),
    (8, 20, 50): (0.737, 11.7),
    (15, 2, 116): (0.341, 17.3),
    (60, 10, 10): (0.239, 14.5),
    (30, 30, 20): (0.377, 13.7),
    (6, 48, 60): (0.762, 11.3),
    (2, 49, 100): (0.829, 8.1),
    (4, 10, 30): (0.823, 6.4),
    (25, 3, 70): (0.288, 16.3),
    (50, 40, 8): (0.283, 13.8),
    (9, 60, 25): (0.543, 9.1),
    (16, 100, 90): (0.162, 13.9),
    (2, 52, 20): (0.820, 3.9),
    (12, 80, 40): (0.261, 10.1),
    (24, 200, 20): (0.097, 6.4),
    # These were chosen once the model was final.
    (7, 55, 10): (0.694, 6.4),
    (14, 70, 116): (0.207, 16.5),
    (35, 90, 30): (0.171, 12.7),
    (20, 150, 60): (0.126, 11.2),
    (2, 57, 40): (0.328, 4.9),
    (5, 25, 80): (0.779, 11.7),
}


class Sender(hubbub.Robot):
    def on_turn(self, turn: hubbub.Turn) -> hubbub.Act:
        return hubbub.Act(say=[np.zeros(self.brief["bytes"], np.uint8)])


def measure() -> Iterator[Figure]:
    for (robots, radius_m, size), (theirs, their_ms) in NS3.items():
        angles = np.arange(robots) * 2 * np.pi / robots
        ring = radius_m * (1 + np.stack([np.cos(angles), np.sin(angles)], axis=1))
        settings = {"positions": ring, "speed_mps": 0, "steps": ROUNDS, "radio.preset": "802.15.4"}
        radio = hubbub.run(
            "chatter", robot=Sender, brief={"bytes": size}, seed=7, transport="inline", **settings
        ).radio
        ours, our_ms = (
            radio["fates"]["delivered"] / radio["frames"] / (robots - 1),
            1000 * radio["latency_s"]["mean"],
        )
        both = f"{ours:.3f} in {our_ms:.1f} ms; ns-3 {theirs:.3f} in {their_ms} ms"
        yield Figure(
            f"{robots} robots, {radius_m} m, {size} bytes ({both})",
            100 * abs(ours - theirs),
            "points",
            at_most=4,
        )


if __name__ == "__main__":
    main(measure)
