"""The rules of `chatter`."""

from hubbub.agents.chatter import Chatterer
from hubbub.broker.record.picture import Rectangle, Shape
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.chatter.settings import ChatterSettings
from hubbub.scenarios.chatter.wandering import wander
from hubbub.scenarios.positions import map_of


class Chatter(World):
    """Points wander in a square, and each gets a turn every second."""

    settings: ChatterSettings
    stock_robot = Chatterer
    robot_radius_m = 0.06

    def run(self, swarm: Swarm) -> Story:
        everyone, steps, heard = dict.fromkeys(swarm.robots), self.settings.steps, 0

        def count_heard(_done: object) -> None:
            nonlocal heard
            heard += swarm.last_turns.messages

        swarm.allow_sleep(apply=count_heard)
        walk = wander(self.settings, swarm.chance)
        for step in range(steps):
            if self.settings.speed_mps or step == 0:
                swarm.move(next(walk))
            count_heard((yield swarm.turn(everyone)))
            swarm.progress = step / steps
            yield swarm.wait(1)
        return Findings({"heard": heard})

    def draw(self) -> list[Shape]:
        if map_of(self.settings):
            return []
        side_m = self.settings.arena_m
        return [Rectangle(side_m / 2, side_m / 2, side_m, side_m, tint="floor")]
