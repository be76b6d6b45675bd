"""`foraging` for agents that learn outside hubbub. docs/pettingzoo.md explains the keys."""

from itertools import product
from typing import Any

from hubbub.agents.foraging.terms import Behaviour, Cue, Senses
from hubbub.scenarios.foraging.world import Foraging

_GRID_DM = 5  # every patch of pucks covers a point of this grid


def spaces(world: Foraging) -> dict[str, Any]:
    side_dm = round(10 * world.settings.arena_m)
    places = list(product(range(_GRID_DM, side_dm, _GRID_DM), repeat=2))
    senses: dict[str, Any] = {
        name: (-1, side_dm) if name.endswith("_dm") else range(1, 2) for name in Senses._fields
    }
    return {
        "senses": senses | {"cue": range(len(Cue))},
        "does": [
            *map(int, (Behaviour.PROCEED, Behaviour.STOP, Behaviour.SEND)),
            *((int(Behaviour.FOLLOW), *place) for place in places),
        ],
        "says": places,
        "goal": "collection_s",
        # The timed test alone, with more pucks than time, so that a faster team earns more.
        "defaults": {"policy": "greedy", "pucks": 10**6, "test_minutes": 10},
    }
