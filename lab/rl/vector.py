"""Many copies of a scenario behind Gymnasium's vector interface, with an axis for the agents."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.broker.arrays.rows import Array
from hubbub.rl import gym_spaces
from hubbub.rl.codec import Vector, check_size
from hubbub.rl.copies import Apart, Together, why_apart
from hubbub.rl.row_codec import RowCodec
from hubbub.rl.setup import Setup, checked_count, seed_after, seed_or_any, set_up
from hubbub.settings.plan import Scenario, check_seed

from gymnasium.vector import AutoresetMode, VectorEnv  # isort: skip (after gym_spaces has said if it is missing)

_MOST_ROBOTS, _MOST_NUMBERS = 1_000_000, 2**27  # in all copies


def vector_env(scenario: Scenario, copies: int, **settings: Any) -> VectorEnvironment:
    """Takes what `parallel_env` takes, but for `render_mode`."""
    return VectorEnvironment(set_up(scenario, settings), copies)


class VectorEnvironment(VectorEnv[Any, Any, Any]):
    """A copy that has ended is reset in its next step, whose actions are ignored there."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def __init__(self, setup: Setup, copies: int) -> None:
        if setup.render_mode:
            raise BadInput("a vector environment draws nothing. Use parallel_env, or a run with as_robot.")
        agents, robots = len(setup.agents), setup.plan.settings.robots
        self._setup, self.num_envs = setup, checked_count("copies", copies, 1, max(1, _MOST_ROBOTS // robots))
        check_size(copies * agents * len(setup.codec.names), _MOST_NUMBERS)
        self.settings, self.as_robot, self.possible_agents = dict(setup.settings), setup.as_robot, setup.names
        self.observation_names, self.action_names = setup.codec.names, setup.codec.actions.names
        self.single_observation_space = gym_spaces.observation_space(setup, agents)
        self.observation_space = gym_spaces.observation_space(setup, copies, agents)
        self.single_action_space = gym_spaces.action_space(setup, agents)
        self.action_space = gym_spaces.action_space(setup, copies, agents)
        has_rules = isinstance(setup.codec, RowCodec) and setup.new_world().in_copies([0]) is not None
        if (why := has_rules and why_apart(setup)) and copies > 1:
            warnings.warn(f"with {why}, each copy is a run of its own, which is far slower.", stacklevel=3)
        self.shares_one_arena = has_rules and not why
        self._copies: Together | Apart | None = None
        self._seeds: list[int] = []  # of each copy's episode
        self._ended: list[int] = []

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Any = None
    ) -> tuple[Vector, dict[str, Any]]:
        """Copy k starts the run of `seed` + k, or of its own in a list. Later episodes follow from those."""
        if options:
            raise BadInput(f"options is {options!r:.60}, but a vector environment takes none.")
        if isinstance(seed, Sequence | np.ndarray):
            if len(seeds := list(map(check_seed, seed))) != self.num_envs:
                raise BadInput(f"seed lists {len(seeds):,}, but there are {self.num_envs:,} copies.")
        elif seed is None and self._seeds:
            seeds = list(map(seed_after, self._seeds))
        else:
            first = seed_or_any(seed)
            seeds = [(first + copy) % 2**63 for copy in range(self.num_envs)]
        super().reset(seed=None if seed is None else seeds[0])
        setup, self._seeds, self._ended = self._setup, seeds, []
        rules = setup.new_world().in_copies(seeds) if self.shares_one_arena else None
        if rules and isinstance(setup.codec, RowCodec):
            self._copies = Together(setup, rules, setup.codec, seeds)
        else:
            self._copies = Apart(setup, seeds)
        return self._copies.observations, {}

    def step(self, actions: Any) -> tuple[Vector, Array, Array, Array, dict[str, Any]]:
        """The infos have each metric of the episodes that ended, and under `_NAME` which those are."""
        if not self._copies:
            raise BadInput("no episode is under way. Call reset() first.")
        checked = self._setup.codec.actions.checked("", actions, (self.num_envs, len(self.possible_agents)))
        for copy in self._ended:
            self._seeds[copy] = seed_after(self._seeds[copy])
        rewards, terminated, ended, metrics = self._copies.step(
            checked, {copy: self._seeds[copy] for copy in self._ended}
        )
        self._ended = np.flatnonzero(ended).tolist()
        infos = {name: np.where(ended, values, 0) for name, values in metrics.items()}
        infos |= {f"_{name}": ended.copy() for name in metrics}
        return self._copies.observations, rewards, terminated, ended & ~terminated, infos

    def close_extras(self, **_: Any) -> None:
        self._copies = None
