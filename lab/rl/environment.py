"""A scenario as a PettingZoo environment: the caller takes the agents' turns, and all else is a run."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.rl import gym_spaces
from hubbub.rl.codec import Vector
from hubbub.rl.episode import Episode
from hubbub.rl.setup import RENDER_MODES, Setup, seed_after, seed_or_any, set_up
from hubbub.settings.plan import Scenario
lazy from hubbub.rl.rendering import Renderer

try:
    from pettingzoo import ParallelEnv
except ImportError as error:
    raise ImportError(gym_spaces.MISSING) from error

Observations = dict[str, Vector]
Infos = dict[str, dict[str, Any]]


def parallel_env(scenario: Scenario, **settings: Any) -> Environment:
    """A PettingZoo `ParallelEnv` of a scenario that declares its spaces.

    Beside its settings, it takes `agents`, `message_numbers`, `nearest` and `render_mode`.
    """
    return Environment(set_up(scenario, settings))


class Environment(ParallelEnv):  # type: ignore[misc]
    """A step is one batch of turns. An agent that has none in it keeps its observation, and cannot act."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self.render_mode = setup, setup.render_mode
        self.settings, self.as_robot = dict(setup.settings), setup.as_robot
        self.metadata = {"name": setup.plan.scenario, "render_modes": RENDER_MODES}
        self.possible_agents, self._names, self.agents = setup.names, setup.names, list[str]()
        self.observation_names, self.action_names = setup.codec.names, setup.codec.actions.names
        self.observation_spaces = dict.fromkeys(self._names, gym_spaces.observation_space(setup))
        self.action_spaces = {agent: gym_spaces.action_space(setup) for agent in self._names}
        self.state_space = gym_spaces.Box(
            -1, 1, (len(self._names) * len(self.observation_names),), np.float32
        )
        self.np_random = np.random.default_rng()  # for wrappers: no episode draws from it
        self.metrics: dict[str, Any] = {}  # of the last episode that ended
        self.digest: str | None = None  # likewise
        # Not a settings file's seed, nor one drawn now: every copy of the environment would have it.
        self._next_seed: int | None = None
        self._episode: Episode | None = None
        self._scratch: TemporaryDirectory[str] | None = None  # for a trace that is only rendered
        self._renderer: Renderer | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Tools copy an environment to vectorise it. A running world cannot be copied, so a copy is fresh."""
        return type(self), (self._setup,)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Start the run of this seed. With none, the seed follows from the last one given.

        `options={"out": folder}` stores the episode's trace, for `hubbub report`.
        """
        chosen = seed_or_any(self._next_seed if seed is None else seed)
        if seed is not None:
            self.np_random = np.random.default_rng(chosen)
        self.close()
        out = (options or {}).get("out")
        if self.render_mode and not out:
            self._scratch = TemporaryDirectory(prefix="hubbub-")
            out = self._scratch.name
        self._episode = episode = Episode(self._setup, chosen, Path(out) if out else None)
        if self.render_mode and out:
            self._renderer = Renderer(episode.engine, Path(out))
        self._next_seed, self.agents = seed_after(chosen), self._names.copy()
        return self._observe(episode)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        names, episode = self._names, self._started()
        if episode.is_over:
            raise BadInput("the episode is over. Call reset() first.")
        episode.step([actions.get(f"robot_{robot}") for robot in episode.due])
        if episode.is_over:
            self.agents, self.metrics, self.digest = [], dict(episode.engine.findings.metrics), episode.digest
        observations, infos = self._observe(episode)
        terminated = dict.fromkeys(names, episode.is_terminated)
        truncated: dict[str, bool] = dict.fromkeys(names, episode.is_over and not episode.is_terminated)
        return observations, dict(zip(names, episode.rewards)), terminated, truncated, infos

    def state(self) -> Vector:
        """All the agents' observations, one after another."""
        return self._started().observations.flatten()

    def render(self) -> Any:
        self._started()
        if self._renderer:
            return self._renderer.show() if self.render_mode == "human" else self._renderer.picture()

    def close(self) -> None:
        if self._episode:
            self._episode.close()
        if self._scratch:
            self._scratch.cleanup()
        self._episode = self._scratch = self._renderer = None
        self.agents = []

    def _started(self) -> Episode:
        if not self._episode:
            raise BadInput("no episode is under way. Call reset() first.")
        return self._episode

    def _observe(self, episode: Episode) -> tuple[Observations, Infos]:
        swarm, clocks, due = episode.engine.swarm, episode.engine.clocks, set(episode.due)
        now_s = swarm.now_s
        if self.render_mode == "human":  # which PettingZoo has show each step unasked
            self.render()
        infos = {
            agent: {
                "due": robot in due,
                "time_s": clocks.reading_s(robot, swarm.now_ns) if clocks else now_s,
                "crashed": robot in swarm.crashed,
                "restarted": robot in episode.restarted,
            }
            for agent, robot in zip(self._names, self._setup.agents)
        }
        return dict(zip(self._names, episode.observations.copy())), infos
