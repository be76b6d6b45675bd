"""Fireflies that come to flash together. Each sleeps until its own flash is due, or it sees another's.

hubbub run chatter robots=10 steps=60 radio.range_m=10 robot=examples/fireflies.py clocks.drift_ppm=100
"""

import hubbub
from hubbub import Act, Robot, Turn

PERIOD_S = 1.0
HASTE = 1.1  # a flash that is seen multiplies the time since one's own by this


class Firefly(Robot):
    def __init__(self) -> None:
        self.flash_s: float | None = None  # when the next is due

    def on_turn(self, turn: Turn) -> Act:
        if self.flash_s is None:
            self.flash_s = turn.time_s + self.rng.uniform(0, PERIOD_S)
        waited_s = (PERIOD_S - (self.flash_s - turn.time_s)) * HASTE ** len(turn.heard)
        left_s = PERIOD_S - waited_s
        if left_s < 1e-6:
            self.flash_s = turn.time_s + PERIOD_S
            return Act(do="flash", say=[None], sleep_s=PERIOD_S, wake_on_message=True)
        self.flash_s = turn.time_s + left_s
        return Act(sleep_s=left_s, wake_on_message=True)

    def on_tables(self) -> float | None:
        return self.flash_s


if __name__ == "__main__":
    for muted in (False, True):
        radio = {"range_m": 10, "muted": muted}
        result = hubbub.run("chatter", robots=10, steps=60, robot=Firefly, radio=radio, seed=1)
        spread_s = max(result.learned) - min(result.learned)
        print(f"muted={muted}: {result.turns} turns, and the next flashes lie within {spread_s:.3f} s")
