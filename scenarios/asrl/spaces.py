"""`asrl` for agents that learn outside hubbub. docs/pettingzoo.md explains the keys."""

from math import ceil
from typing import Any

from hubbub.agents.asrl.language import phrases
from hubbub.scenarios.asrl.world import Asrl

_ITERATIONS = 100


def spaces(world: Asrl) -> dict[str, Any]:
    settings, language = world.settings, world.settings.language
    until_s = settings.until_s or _ITERATIONS * settings.listen_s
    iterations = ceil(round(until_s / settings.listen_s, 6))
    return {
        "senses": {
            "order": range(phrases(language.orders)),
            "step": range(language.steps),
            "context": range(language.contexts),
            "seen": range(language.sights.stop),
        },
        "does": range(phrases(language.actions)),
        "says": range(phrases(language.signals)),
        # If converging ended an episode, and so its rewards, it would pay to fail just before.
        # An exam would withhold rewards from a team just because it does well.
        "defaults": {"until_s": until_s, "max_iterations": iterations, "exam": False},
    }
