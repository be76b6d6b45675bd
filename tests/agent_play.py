"""Policies and worlds that the tests of the environments share."""

import numpy as np

import hubbub

WHEELS = {"drive": "wheels", "attempt_steps": 1}


class Recurrent:
    """A fixed network with a memory, in which every part of every observation counts."""

    def __init__(self, env):
        rng, inputs = np.random.default_rng(0), len(env.observation_names)
        space = (
            env.action_space(env.possible_agents[0])
            if callable(env.action_space)
            else env.single_action_space
        )
        self.choices = np.reshape(space.nvec, (-1, 2))[0] if hasattr(space, "nvec") else None
        self.weights, self.memory = rng.normal(size=(len(env.action_names), inputs)), 0

    def __call__(self, observation):
        self.memory = np.sin(3 * (self.weights * observation).sum(1) + self.memory)
        if self.choices is None:
            return self.memory.astype(np.float32)
        return ((self.memory + 1) / 2.001 * self.choices).astype(int)


def play(env, seed, **options):
    """With a `Recurrent` for each agent. Gives every observation, and every reward."""
    policies = {agent: Recurrent(env) for agent in env.possible_agents}
    observations, infos = env.reset(seed=seed, options=options)
    seen, paid = [list(observations.values())], []
    while env.agents:
        policies |= {agent: Recurrent(env) for agent in env.agents if infos[agent]["restarted"]}
        actions = {agent: policies[agent](observations[agent]) for agent in env.agents if infos[agent]["due"]}
        observations, rewards, _, _, infos = env.step(actions)
        seen.append(list(observations.values()))
        paid.append(list(rewards.values()))
    return np.array(seen), np.array(paid)


class Race(hubbub.ArenaTask):
    """Until a robot is a drawn distance from where it started."""

    sense_spans = {"goal_m": (0, 0.2)}

    def prepare(self):
        self.goal_m = np.zeros(self.arena.copies)

    def set_out(self, copy, rng):
        self.goal_m[copy] = rng.uniform(0.02, 0.2)

    def senses(self):
        return {"goal_m": self.goal_m.repeat(self.settings.robots)}

    def reward(self):
        return self.arena.driven_m

    def is_done(self):
        return self.metrics()["farthest_m"] > self.goal_m

    def metrics(self):
        return {"farthest_m": self.arena.by_copy(self.arena.driven_m).max(1)}


class Drift(hubbub.World):
    """A world with bodies that was written with no thought of learning agents."""

    settings: hubbub.ArenaSettings

    def run(self, swarm):
        arena = hubbub.Arena(self.settings, swarm)
        for _ in range(self.settings.steps):
            yield from arena.tick()
            swarm.reward(arena.places[:, 0])
        return hubbub.Findings({"east_m": float(arena.places[:, 0].mean())})
