"""The rules of `arena`."""

from typing import Any

import numpy as np

from hubbub.agents.roamer import Roamer
from hubbub.broker.events import radio_at
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.arena.arena import Arena
from hubbub.scenarios.arena.measures import Coverage, alignment, largest_group
from hubbub.scenarios.arena.physics.ground import IS_HOME
from hubbub.scenarios.arena.settings import ArenaSettings

_POINTS_A_CURVE = 100
_LEAST_STEPS_A_POINT = 25  # a point costs a large swarm as much as a tick


class OpenArena(World):
    """Robots with wheels and sensors drive among walls and things."""

    settings: ArenaSettings
    stock_robot = Roamer

    def brief(self, robot: int) -> dict[str, Any]:
        return self.settings.brief_of_body

    def run(self, swarm: Swarm) -> Story:
        settings, steps = self.settings, self.settings.steps
        arena, coverage = Arena(settings, swarm), Coverage(settings.floor, settings.body.radius_m)
        coverage.visit(arena.poses)
        for step in range(steps):
            if step % max(_LEAST_STEPS_A_POINT, steps // _POINTS_A_CURVE) == 0:
                self._measure(arena, coverage, swarm)
            yield from arena.tick()
            coverage.visit(arena.poses)
            swarm.progress = step / steps
        arena.show()
        totals = {"distance_m": float(arena.driven_m.mean()), "bumps": int(arena.bumps.sum())}
        return Findings(totals | self._measure(arena, coverage, swarm))

    def _measure(self, arena: Arena, coverage: Coverage, swarm: Swarm) -> dict[str, Any]:
        """And plot each."""
        measures: dict[str, Any] = {"coverage": coverage.share, "alignment": None, "largest_group": 0}
        settings, living = self.settings, np.delete(np.arange(len(arena.poses)), list(swarm.crashed))
        if len(living):
            radio = radio_at(swarm.now_ns, settings.radio, settings.timeline)
            ranges_m = np.ravel(radio.range_m)[living % np.size(radio.range_m)]
            measures["alignment"] = alignment(arena.headings_rad[living])
            measures["largest_group"] = largest_group(
                arena.places[living], ranges_m, radio, settings.floor_plan
            )
        if len(arena.pucks) and any(patch.home for patch in settings.patches):
            is_home = np.append(arena.patches[:, IS_HOME], 0)[arena.patches_under(arena.pucks)]
            measures["pucks_home"] = int(is_home.sum())
        for name, value in measures.items():
            swarm.plot(name, value)
        return measures
