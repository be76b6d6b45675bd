"""A first robot: spread the highest id that anyone has heard of.

hubbub run chatter robots=128 robot=examples/gossip.py:Gossip
"""

import hubbub
from hubbub import Act, Robot, Turn


class Gossip(Robot):
    def __init__(self) -> None:
        self.highest = self.id

    def on_turn(self, turn: Turn) -> Act:
        ids = [message.body for message in turn.heard if isinstance(message.body, int)]
        self.highest = max([self.highest, *ids])
        return Act(say=[self.highest])


if __name__ == "__main__":
    result = hubbub.run("chatter", robots=8, robot=Gossip, radio={"loss": 0.2}, seed=1)
    print(result.metrics, result.digest)
