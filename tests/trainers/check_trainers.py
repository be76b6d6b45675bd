"""The environments under real trainers. They need torch, so `make trainers` runs them, and CI does not."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import supersuit
import torch
from agent_play import WHEELS
from stable_baselines3 import PPO
from torchrl.envs import PettingZooWrapper, check_env_specs

import hubbub

CASES = [("asrl", {"until_s": 5}), ("box-pushing", WHEELS), ("arena", {"robots": 3, "steps": 10})]


@pytest.mark.parametrize(("scenario", "settings"), CASES)
def test_stable_baselines_trains_through_supersuit_and_its_network_deploys(scenario, settings):
    env = hubbub.parallel_env(scenario, **settings)
    joined = supersuit.concat_vec_envs_v1(
        supersuit.pettingzoo_env_to_vec_env_v1(env), 2, base_class="stable_baselines3"
    )
    network = PPO("MlpPolicy", joined, n_steps=64, batch_size=64, n_epochs=1, device="cpu").learn(500).policy

    def policy(observation):
        return network.predict(observation, deterministic=True)[0]

    observations, _ = env.reset(seed=3)
    while env.agents:
        observations, *_ = env.step({agent: policy(observations[agent]) for agent in env.agents})
    result = hubbub.run(scenario, robot=env.as_robot(policy), seed=3, **env.settings)
    assert (result.metrics, result.digest) == (env.metrics, env.digest)


@pytest.mark.parametrize(("scenario", "settings"), CASES)
def test_torchrl_collects_across_the_ends_of_episodes(scenario, settings):
    env = PettingZooWrapper(hubbub.parallel_env(scenario, **settings), return_state=True, seed=0)
    check_env_specs(env)
    assert env.rollout(100, break_when_any_done=False)["next", "done"].sum() >= 2


def test_supersuit_stacks_frames_and_passes_on_pictures():
    env = supersuit.frame_stack_v1(hubbub.parallel_env("arena", steps=3, render_mode="rgb_array"), 2)
    observations, _ = env.reset(seed=0)
    assert observations["robot_0"] in env.observation_space("robot_0") and env.render().ndim == 3


def test_a_recurrent_network_remembers_as_a_process():
    class Memory(torch.nn.Module):
        def __init__(self, inputs):
            super().__init__()
            self.cell, self.state = torch.nn.GRUCell(inputs, 5).requires_grad_(False), None

        def forward(self, observation):
            self.state = self.cell(torch.from_numpy(observation), self.state)
            return self.state

    env = hubbub.parallel_env("arena", robots=3, steps=20)
    robot = env.as_robot(Memory(len(env.observation_names)))
    runs = [
        hubbub.run("arena", robot=robot, seed=0, transport=way, **env.settings)
        for way in ("inline", "process")
    ]
    assert runs[0].digest == runs[1].digest and runs[0].metrics["distance_m"] > 0


def test_the_example_learns_to_talk_and_does_worse_muted_or_shuffled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path(__file__).parents[2] / "examples" / "guides.py"
    study = runpy.run_path(path)["main"]()
    misses_m = {cell.label: cell.summary("miss_m").mean for cell in study.cells}
    assert np.all(2 * misses_m["loss 0%"].high < np.array([misses_m["muted"].low, misses_m["shuffled"].low]))
    assert path.read_text().count("\n") < 100
