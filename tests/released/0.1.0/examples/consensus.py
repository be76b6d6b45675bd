"""A whole scenario in one file. Try: hubbub run examples/consensus.py radio.loss=0.3"""

from math import cos, sin, tau
from statistics import fmean

import hubbub
from hubbub import Act, Findings, RadioSettings, Robot, Settings, World, setting


class ConsensusSettings(Settings):
    robots: int = setting(8, "Robots in the ring, about 1 m apart", least=2, most=10_000)
    radio: RadioSettings = setting(RadioSettings(range_m=1.2), "The radio")
    tolerance: float = setting(0.01, "Estimates this close together count as agreed", above=0)
    max_rounds: int = setting(200, "Rounds before a run is cut off", least=1)


class Averager(Robot):
    def __init__(self):
        self.estimate = None

    def on_turn(self, turn):
        own = turn.senses if self.estimate is None else self.estimate
        # A reading may be lost, and a damaged body may be any value at all.
        values = [own, *(message.body for message in turn.heard)]
        if sound := [value for value in values if isinstance(value, float) and 0 <= value <= 1]:
            self.estimate = fmean(sound)
        return Act(do=self.estimate, say=[self.estimate])


class Consensus(World):
    """Robots in a ring agree on the mean of their readings."""

    settings: ConsensusSettings
    stock_robot = Averager
    censored = ("rounds",)

    def run(self, swarm):
        count = self.settings.robots
        angles = [tau * robot / count for robot in swarm.robots]
        swarm.move([(cos(angle) * count / tau, sin(angle) * count / tau) for angle in angles])
        readings = {robot: swarm.chance.rng("reading", robot).random() for robot in swarm.robots}
        for rounds in range(1, self.settings.max_rounds + 1):
            done = yield swarm.turn(readings)
            estimates = [do for do in done.values() if isinstance(do, float)]
            if estimates and len(estimates) == count - len(swarm.crashed):
                swarm.plot("spread", spread := max(estimates) - min(estimates))
                if spread <= self.settings.tolerance:
                    error = abs(fmean(estimates) - fmean(readings.values()))
                    return Findings({"rounds": rounds, "error": error})
            yield swarm.wait(1)
        return Findings({"rounds": rounds, "error": None}, timed_out=True)


if __name__ == "__main__":
    print(hubbub.run(Consensus, radio={"loss": 0.3}, seed=1))
