"""The stock robot of `chatter`."""

from hubbub.agents.robot import Act, Robot, Turn


class Chatterer(Robot):
    """Counts what it hears and broadcasts its call sign."""

    def __init__(self) -> None:
        self.heard = 0
        self.call_sign = self.rng.getrandbits(16)

    def on_turn(self, turn: Turn) -> Act:
        self.heard += len(turn.heard)
        return Act(say=[self.call_sign])
