"""`box-pushing` for agents that learn outside hubbub. docs/pettingzoo.md explains the keys."""

from typing import Any

from hubbub.agents.box_pushing.terms import BEHAVIOURS
from hubbub.scenarios.box_pushing.world import BoxPushing


def spaces(world: BoxPushing) -> dict[str, Any]:
    return {
        "senses": {
            "phase": range(3),
            "bearing_deg": (-90, 90),
            "distance_m": (0, 5),
            "touching": range(1, 2),
            "just_placed": range(1, 2),
        },
        "does": range(len(BEHAVIOURS)),
        # Enough to name a light sensor in a report, and a behaviour in a command.
        "says": range(len(BEHAVIOURS)),
        "goal": "delivered",
        "defaults": {"steps": 0, "test_poses": 1},  # one attempt at a delivery
    }
