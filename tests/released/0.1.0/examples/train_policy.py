"""Three robots learn a language over a lossy radio, by policy gradient through the PettingZoo API.

Needs an extra. In the clone: pip install '.[pettingzoo]'
"""

import numpy as np

import hubbub

EPISODES = 40
LEARNING_RATE = 0.3


class Policy:
    """For each part of the action, a softmax that is linear in the observation. REINFORCE trains it."""

    def __init__(self, env, agent, rng):
        (inputs,) = env.observation_space(agent).shape
        self.weights = [np.zeros((choices, inputs)) for choices in env.action_space(agent).nvec]
        self.usual_observation, self.usual_reward = np.zeros(inputs), 0.0
        self.rng, self.gradients = rng, []

    def act(self, observation):
        # Inputs that never change would soon teach one action for every case, and so to ignore signals.
        features = observation - self.usual_observation
        self.usual_observation += 0.05 * features
        action, self.gradients = [], []
        for weights in self.weights:
            scores = weights @ features
            action.append(choice := (scores + self.rng.gumbel(size=len(scores))).argmax())
            slope = -np.exp(scores - np.logaddexp.reduce(scores))
            slope[choice] += 1
            self.gradients.append(slope[:, None] * features)
        return action

    def learn(self, reward):
        """In `asrl`, a reward is for the last action alone."""
        for weights, gradient in zip(self.weights, self.gradients):
            weights += LEARNING_RATE * (reward - self.usual_reward) * gradient
        self.usual_reward += 0.01 * (reward - self.usual_reward)


def play(env, policies, seed, learning=False):
    """One episode. Gives the share of tasks that the team did right."""
    observations, infos = env.reset(seed=seed)
    verdicts = []
    while env.agents:
        due = [agent for agent in env.agents if infos[agent]["due"]]
        actions = {agent: policies[agent].act(observations[agent]) for agent in due}
        observations, rewards, _, _, infos = env.step(actions)
        for agent, reward in rewards.items():
            if reward:
                verdicts.append(reward > 0)
                if learning:
                    policies[agent].learn(reward)
    return np.mean(verdicts)


def train(seed):
    """The share of tasks done right on new episodes, by random play and after training."""
    env, rng = hubbub.parallel_env("asrl", concepts=3, radio={"loss": 0.1}), np.random.default_rng(seed)
    # With all its weights at zero, a policy plays at random.
    policies = {agent: Policy(env, agent, rng) for agent in env.possible_agents}
    at_random = np.mean([play(env, policies, test) for test in range(10)])
    for _ in range(EPISODES):
        play(env, policies, rng.integers(10, 2**32), learning=True)
    return at_random, np.mean([play(env, policies, test) for test in range(10)])


if __name__ == "__main__":
    print("tasks done right: {:.0%} at random, {:.0%} after training".format(*train(seed=0)))
