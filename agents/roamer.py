"""The stock robot of `arena`."""

from hubbub.agents.robot import Act, Robot, Turn

_AHEAD, _LEFT = (0.1, 0.0), (0.0, 1.43)  # speed_mps, turn_radps


class Roamer(Robot):
    """Drives straight, turns left while its front third sees anything, and says how much it heard."""

    def __init__(self) -> None:
        self.ray_m = self.brief.get("ray_m", 0.1)

    def on_turn(self, turn: Turn) -> Act:
        rays_m = turn.senses.get("rays_m") if turn.senses else None
        if not rays_m:
            return Act(_AHEAD, [len(turn.heard)])
        side = len(rays_m) // 6 or 1
        is_blocked = min(rays_m[:side] + rays_m[-side:]) < self.ray_m
        return Act(_LEFT if is_blocked else _AHEAD, [len(turn.heard)])
