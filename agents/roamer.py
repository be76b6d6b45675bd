"""The stock robot of `arena`."""

from hubbub.agents.behaviours.roaming import AHEAD, roam
from hubbub.agents.robot import Act, Robot, Turn


class Roamer(Robot):
    """Roams, and says how much it heard."""

    def __init__(self) -> None:
        self.ray_m = self.brief.get("ray_m", 0.1)

    def on_turn(self, turn: Turn) -> Act:
        rays_m = turn.senses.get("rays_m") if turn.senses else None
        return Act(roam(rays_m, self.ray_m) if rays_m else AHEAD, [len(turn.heard)])
