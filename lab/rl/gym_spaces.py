"""An agent's spaces, as Gymnasium has them."""

import numpy as np

from hubbub.rl.setup import Setup

MISSING = "PettingZoo is missing: pip install '.[pettingzoo]' in hubbub's folder."

try:
    from gymnasium.spaces import Box as Box
    from gymnasium.spaces import MultiDiscrete
except ImportError as error:
    raise ImportError(MISSING) from error


def observation_space(setup: Setup, *axes: int) -> Box:
    return Box(-1, 1, (*axes, len(setup.codec.names)), np.float32)


def action_space(setup: Setup, *axes: int) -> Box | MultiDiscrete:
    actions = setup.codec.actions
    if actions.is_continuous:
        return Box(-1, 1, (*axes, len(actions.names)), np.float32)
    return MultiDiscrete(np.tile([len(actions.does), len(actions.says) + 1], (*axes, 1)))
