"""`chatter` on mosaik, one process a robot. Usage: on_mosaik.py ROBOTS STEPS

Robots stand still and are wired to their neighbours once, so mosaik pays nothing for range.
"""

import random
import sys
import time

import mosaik_api_v3
from workload import LOSS, fixed_neighbours, report

META = {
    "type": "time-based",
    "models": {"Robot": {"public": True, "params": [], "attrs": ["say", "hear"]}},
    "extra_methods": ["total_heard"],
}


class RobotSimulator(mosaik_api_v3.Simulator):
    def __init__(self) -> None:
        super().__init__(META)
        self.rng, self.heard, self.now = random.Random(1), 0, 0

    def create(self, num, model):
        return [{"eid": "robot", "type": model}]

    def step(self, time, inputs, max_advance):
        messages = inputs.get("robot", {}).get("hear", {})
        self.heard += sum(self.rng.random() >= LOSS for _ in messages)
        self.now = time
        return time + 1

    def get_data(self, outputs):
        return {"robot": {"say": self.now}}

    def total_heard(self):
        return self.heard


def main(robots: int, steps: int) -> None:
    import mosaik

    launched = time.monotonic()
    config = {"Robot": {"cmd": f"%(python)s {__file__} %(addr)s -l error"}}
    world = mosaik.World(config, {"addr": ("127.0.0.1", 0), "start_timeout": 120}, skip_greetings=True)
    simulators = [world.start("Robot") for _ in range(robots)]
    entities = [simulator.Robot() for simulator in simulators]
    for listener, near in zip(entities, fixed_neighbours(robots)):
        for speaker in near:
            world.connect(
                entities[speaker], listener, ("say", "hear"), time_shifted=True, initial_data={"say": 0}
            )
    began = time.monotonic()
    world.run(until=steps, print_progress=False, shutdown=False)
    run_s = time.monotonic() - began
    heard = sum(simulator.total_heard() for simulator in simulators)
    world.shutdown()
    report("mosaik", robots, steps, heard, began - launched, run_s)


if __name__ == "__main__":
    if ":" in sys.argv[1]:
        mosaik_api_v3.start_simulation(RobotSimulator())
    else:
        main(int(sys.argv[1]), int(sys.argv[2]))
