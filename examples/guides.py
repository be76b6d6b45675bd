"""Trains a network to talk, deploys it as robot processes, and sweeps loss. It needs `pip install torch`.

Each of two robots must drive to a goal that only the other can see. What their messages mean is learned.
"""

import numpy as np
import torch
from torch import nn

import hubbub

COPIES, TICKS, UPDATES = 512, 30, 150


class Guides(hubbub.ArenaTask):
    sense_spans = {"your_goal_m": (1, 3)}

    def prepare(self):
        self.goals_m = np.zeros((self.arena.copies, 2))  # how far east each robot must stand

    def set_out(self, copy, rng):
        self.goals_m[copy] = rng.uniform(1, 3), rng.uniform(1, 3)

    def senses(self):
        return {"your_goal_m": self.goals_m[:, ::-1].ravel()}

    def reward(self):
        return -self.metrics()["miss_m"]

    def metrics(self):
        return {"miss_m": abs(self.arena.by_copy(self.arena.places)[..., 0] - self.goals_m).mean(1)}


def network(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


def train(env):
    """PPO. The robots share one actor, and in training a critic sees what both see."""
    inputs, outputs = len(env.observation_names), len(env.action_names)
    actor, critic, log_spread = (
        network(inputs, outputs),
        network(2 * inputs, 1),
        nn.Parameter(-torch.ones(outputs)),
    )
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters(), log_spread], 3e-3)

    def choices(seen):
        return torch.distributions.Normal(actor(seen), log_spread.exp())

    for update in range(UPDATES):
        observations, steps = env.reset(seed=1000 + update * env.num_envs)[0], []
        with torch.no_grad():
            for _ in range(TICKS):
                actions = choices(seen := torch.from_numpy(observations)).sample()
                observations, rewards, *_ = env.step(actions.numpy())
                steps.append((seen, actions, torch.from_numpy(rewards[:, :1]).float()))
            seen, actions, rewards = map(torch.stack, zip(*steps))
            values, before = critic(seen.flatten(2)), choices(seen).log_prob(actions).sum(-1)
            gains = 0.1 * rewards + 0.9 * torch.cat([values[1:], values[-1:]]) - values
            for tick in range(TICKS - 2, -1, -1):
                gains[tick] += 0.9 * 0.8 * gains[tick + 1]
            targets, gains = values + gains, (gains - gains.mean()) / gains.std()
        for batch in torch.cat([torch.randperm(env.num_envs) for _ in range(2)]).chunk(16):
            ratio = (choices(seen[:, batch]).log_prob(actions[:, batch]).sum(-1) - before[:, batch]).exp()
            loss = -torch.min(ratio * gains[:, batch], ratio.clamp(0.8, 1.2) * gains[:, batch]).mean()
            optimiser.zero_grad()
            (loss + (critic(seen[:, batch].flatten(2)) - targets[:, batch]).square().mean()).backward()
            optimiser.step()
    return actor.requires_grad_(False)


def main():
    torch.manual_seed(0)
    body = {"sensors": ["pose"], "top_speed_mps": 0.5, "top_turn_radps": 0}
    floor = {
        "arena_m": 4,
        "positions": [[2, 1.5, 0], [2, 2.5, 0]],
        "steps": TICKS,
        "tick_s": 0.25,
        "body": body,
    }
    radio = {"range_m": 5, "loss": 0.1, "measures": []}
    env = hubbub.vector_env(Guides, copies=COPIES, message_numbers=1, nearest=1, radio=radio, **floor)
    actor = train(env)

    robot = env.as_robot(lambda observation: actor(torch.from_numpy(observation)))
    print(hubbub.run(Guides, robot=robot, seed=3, **env.settings))  # each robot is a process
    del env.settings["radio.loss"]
    variants = {f"loss {loss:.0%}": {"radio.loss": loss} for loss in (0, 0.3, 0.6, 0.9)}
    variants |= {"muted": {"radio.muted": True}, "shuffled": {"radio.shuffle": True}}
    print(study := hubbub.sweep(Guides, variants=variants, runs=100, robot=robot, **env.settings))
    return study


if __name__ == "__main__":
    main()
