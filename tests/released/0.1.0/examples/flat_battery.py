"""Your own radio stage: a robot's transmitter weakens with every frame that it sends.

hubbub run chatter radio.stages=examples/flat_battery.py:FlatBattery
"""

import hubbub
from hubbub import Frame, Stage

FRAMES_PER_CHARGE = 200


class FlatBattery(Stage):
    def apply(self, frames: list[Frame]) -> None:
        for frame, listener, drawn in self.draws(frames):
            if drawn < frame.number / FRAMES_PER_CHARGE:
                frame.fates[listener] = "too_weak"


if __name__ == "__main__":
    print(
        hubbub.run("chatter", steps=FRAMES_PER_CHARGE, radio={"stages": [FlatBattery]}, seed=1).radio["fates"]
    )
