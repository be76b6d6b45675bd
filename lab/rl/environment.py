"""A scenario as a PettingZoo environment: the caller takes the robots' turns, and all else is a run."""

import secrets
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial
from random import Random
from statistics import fmean
from typing import Any

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.broker.engine import Engine
from hubbub.broker.jobs import Batch, Replacement, Request
from hubbub.broker.record.trace import Trace
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story
from hubbub.rl.codec import Codec, Vector, spaces_of
from hubbub.settings.plan import Plan, Scenario, check_seed, make_plan
from hubbub.settings.sections import flattened

try:
    from gymnasium.spaces import Box, MultiDiscrete
    from pettingzoo import ParallelEnv
except ImportError as error:
    raise ImportError("PettingZoo is missing: pip install '.[pettingzoo]' in hubbub's folder.") from error

Observations = dict[str, Vector]
Infos = dict[str, dict[str, Any]]


def parallel_env(scenario: Scenario, **settings: Any) -> Environment:
    """A PettingZoo `ParallelEnv` with an agent for each robot of a scenario that declares its spaces."""
    if "seed" in settings:
        raise BadInput("an environment takes its seed later, as in env.reset(seed=1).")
    plan = make_plan(scenario, settings)
    if plan.settings.robot is not None:
        raise BadInput("robot is set, but in an environment your code acts for every robot. Leave it out.")
    defaults = flattened(spaces_of(plan.new_world()).defaults)
    unset = {key: value for key, value in defaults.items() if key not in plan.given}
    return Environment(make_plan(scenario, unset | settings))


class Environment(ParallelEnv):  # type: ignore[misc]
    """A step is one batch of turns. An agent that has none in it keeps its observation, and cannot act."""

    render_mode = None

    def __init__(self, plan: Plan) -> None:
        spaces = spaces_of(plan.new_world())
        self._plan, self._goal, self._codec = plan, spaces.goal, Codec(spaces, plan.settings.robots)
        self._in_use: Any = plan.modules.in_use if plan.modules.loaded else nullcontext
        self.metadata = {"name": plan.scenario, "render_modes": []}
        self.possible_agents = [f"robot_{robot}" for robot in range(plan.settings.robots)]
        self.agents: list[str] = []
        self.observation_names = self._codec.names
        observation = Box(-1, 1, (len(self.observation_names),), np.float32)
        choices = [len(self._codec.does), len(self._codec.says)]
        self.observation_spaces = dict.fromkeys(self.possible_agents, observation)
        self.action_spaces = {agent: MultiDiscrete(choices) for agent in self.possible_agents}
        # Not a settings file's seed, nor one drawn now: every copy of the environment would have it.
        self._next_seed: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Tools copy an environment to vectorise it. A running world cannot be copied, so a copy is fresh."""
        return type(self), (self._plan,)

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> MultiDiscrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Observations, Infos]:
        """Start the run of this seed. With none, the seed follows from the last one given."""
        seed = self._next_seed if seed is None else check_seed(seed)
        if seed is None:
            seed = secrets.randbits(63)
        self._next_seed = Random(seed).getrandbits(63)
        # A world may change its settings, which must not reach the next episode.
        world = replace(self._plan, settings=deepcopy(self._plan.settings)).new_world()
        world.run = partial(self._run_and_pay, world.run)  # type: ignore[method-assign]
        engine = Engine(world, seed, Trace())
        self._swarm, self._send = engine.swarm, engine.jobs().send
        self._clocks = engine.clocks
        self._findings: Findings | None = None
        self.agents = self.possible_agents.copy()
        self._latest = dict.fromkeys(self.agents, self._codec.observation(None, ()))
        self._restarted: set[int] = set()
        self._turns = self._next_turns(None)
        return self._observe()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        names = self.possible_agents
        if not self.agents:
            raise BadInput("no episode is under way. Call reset() first.")
        if self._findings is None:  # or else the world ended before any robot had a turn
            due = [names[robot] for robot in self._turns.robots]
            self._turns = self._next_turns([self._codec.act(agent, actions.get(agent)) for agent in due])
        rewards = dict.fromkeys(names, 0.0)
        for robot, reward in zip(self._turns.robots, self._turns.rewards):
            rewards[names[robot]] = fmean(reward) if type(reward) is tuple else float(reward)
        observations, infos = self._observe()
        reached = cut_off = False
        if findings := self._findings:
            if self._goal is not None and self._goal not in findings.metrics:
                raise BadInput(f"the spaces' goal is {self._goal!r}, but the world gave no such metric.")
            reached = bool(self._goal and findings.metrics[self._goal] and not findings.timed_out)
            cut_off, self.agents = not reached, []
            for info in infos.values():
                info["metrics"] = dict(findings.metrics)
        return observations, rewards, dict.fromkeys(names, reached), dict.fromkeys(names, cut_off), infos

    def _run_and_pay(self, run: Any, swarm: Swarm) -> Story:
        """Rewards come with turns, so the last ones need one more, which nobody answers."""
        findings = self._findings = (yield from run(swarm)) or Findings()
        yield swarm.turn(dict.fromkeys(swarm.robots))
        return findings

    def _next_turns(self, answers: Any) -> Batch:
        while True:
            with self._in_use():
                job = self._send(answers)
            if type(job) is Batch and (job.robots or self._findings):
                return job
            answers = [None] * len(job.robots) if type(job) is Request else []
            if type(job) is Replacement:
                self._latest[self.possible_agents[job.robot]] = self._codec.observation(None, ())
                if job.recipe:
                    self._restarted.add(job.robot)

    def _observe(self) -> tuple[Observations, Infos]:
        turns, codec, latest, names = self._turns, self._codec, self._latest, self.possible_agents
        due = {}
        if self._findings is None:
            for robot, senses, heard in zip(turns.robots, turns.senses, turns.heard):
                latest[names[robot]] = observation = codec.observation(senses, heard)
                due[robot] = codec.due(observation)
        observations, infos, crashed, clocks = {}, {}, self._swarm.crashed, self._clocks
        for robot, agent in enumerate(names):
            observations[agent] = due[robot] if robot in due else latest[agent].copy()
            infos[agent] = {
                "due": robot in due,
                "time_s": clocks.reading_s(robot, self._swarm.now_ns) if clocks else turns.time_s,
                "crashed": robot in crashed,
                "restarted": robot in self._restarted,
            }
        self._restarted.clear()
        return observations, infos
