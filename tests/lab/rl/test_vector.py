"""Copies in one arena and one radio do what single runs do."""

import warnings
from random import Random

import numpy as np
import pytest
from agent_play import WHEELS, Drift, Race, Recurrent, play
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.wrappers.vector import NormalizeObservation

import hubbub
from hubbub import BadInput

RACE = {"robots": 3, "steps": 6}


def episodes(env, seed, steps):
    """For each copy, its episodes, each with its observations, rewards, and how it ended."""
    observations, _ = env.reset(seed=seed)
    played = [[{"seen": [seen], "paid": []}] for seen in observations]
    policies = [[Recurrent(env) for _ in seen] for seen in observations]
    for _ in range(steps):
        actions = [[act(each) for act, each in zip(*pair)] for pair in zip(policies, observations)]
        observations, rewards, terminated, truncated, infos = env.step(np.array(actions))
        assert observations in env.observation_space
        for copy, own in enumerate(played):
            if "metrics" in own[-1]:
                assert not (rewards[copy].any() or terminated[copy] or truncated[copy])
                own.append({"seen": [observations[copy]], "paid": []})
                policies[copy] = [Recurrent(env) for _ in policies[copy]]
                continue
            own[-1]["seen"].append(observations[copy])
            own[-1]["paid"].append(rewards[copy])
            if terminated[copy] or truncated[copy]:
                metrics = {name: values[copy] for name, values in infos.items() if f"_{name}" in infos}
                own[-1] |= {"metrics": metrics, "terminated": terminated[copy]}
    return played


@pytest.mark.parametrize(
    ("scenario", "settings", "steps"),
    [
        ("box-pushing", WHEELS | {"radio.airtime_s": 0}, 90),
        (
            "box-pushing",
            WHEELS | {"robots": 3, "radio.measures": ["distance"], "obstacles": [{"x_m": 3, "y_m": 6}]},
            90,
        ),
        (Race, RACE, 30),
        (Race, RACE | {"robots": 20, "radio.range_m": [0.4, 1, 0.7]}, 14),
        (
            Race,
            RACE | {"radio": {"delay_s": 0.15, "repeats": 1, "airtime_s": 0.005, "bits_per_number": 3}},
            30,
        ),
        (Race, RACE | {"walls": [[0.6, 0, 0.6, 0.8]], "radio.measures": ["rssi"], "radio.wall_db": 3}, 30),
        (Race, RACE | {"radio.muted": True, "message_numbers": 0}, 14),
    ],
)
def test_every_episode_of_every_copy_is_that_of_its_seed(scenario, settings, steps):
    env, single = hubbub.vector_env(scenario, 4, **settings), hubbub.parallel_env(scenario, **settings)
    assert env.shares_one_arena
    for copy, own in enumerate(episodes(env, 10, steps)):
        seed, ended = 10 + copy, [episode for episode in own if "metrics" in episode]
        assert len(ended) >= 2
        for episode in ended:
            seen, paid = play(single, seed)
            assert np.array_equal(episode["seen"][:-1], seen[:-1]) and np.array_equal(episode["paid"], paid)
            assert episode["metrics"].items() <= single.metrics.items()
            assert episode["terminated"] == bool(single.metrics.get("done"))
            seed = Random(seed).getrandbits(63)


@pytest.mark.parametrize(
    ("scenario", "settings", "warning"),
    [
        (Race, RACE | {"timeline": [{"at_s": 0.2, "radio": {"loss": 0.5}}]}, "with timeline"),
        (Race, RACE | {"radio.shuffle": True}, "radio.shuffle"),
        (Race, RACE | {"radio.delay_s": 0.25}, "over a tick"),
        (Race, RACE | {"agents": [0]}, "agents"),
        (Drift, RACE | {"radio.loss": 0.5}, None),
    ],
)
def test_what_cannot_share_an_arena_still_plays_its_seeds_episodes(scenario, settings, warning):
    with pytest.warns(match=warning) if warning else warnings.catch_warnings(action="error"):
        env = hubbub.vector_env(scenario, 2, **settings)
    single = hubbub.parallel_env(scenario, **settings)
    for copy, own in enumerate(episodes(env, [7, 4], 8)):
        seen, paid = play(single, [7, 4][copy])
        assert np.array_equal(own[0]["seen"], seen) and np.array_equal(own[0]["paid"], paid)
        assert own[0]["metrics"] == single.metrics and not env.shares_one_arena


def test_each_copy_loses_its_own_share_and_hears_no_other():
    env = hubbub.vector_env("box-pushing", 1000, radio={"loss": 0.3}, message_numbers=1, **WHEELS)
    env.reset(seed=0)
    actions = np.zeros(env.action_space.shape, np.float32)
    actions[..., -1] = words = np.linspace(-1, 1, 2000, dtype=np.float32).reshape(1000, 2)
    observations, slot = env.step(actions)[0], env.observation_names.index("heard 0")
    is_heard = observations[..., slot] == 1
    assert is_heard.mean() == pytest.approx(0.7, abs=0.03) and not observations[..., slot + 2 :].any()
    assert np.array_equal(observations[..., slot + 1][is_heard], words[:, ::-1][is_heard])


def test_it_is_one_of_gymnasiums_vector_environments():
    env = hubbub.vector_env("box-pushing", copies=3, **WHEELS)
    assert isinstance(env, VectorEnv) and env.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert env.single_action_space.shape == (2, 5) and env.observation_space.shape[:2] == (3, 2)
    wrapped = NormalizeObservation(env)
    wrapped.reset(seed=0)
    observations, rewards, terminated, truncated, _ = wrapped.step(wrapped.action_space.sample())
    assert (observations.shape[:2], rewards.shape, terminated.shape, truncated.shape) == (
        (3, 2),
        (3, 2),
        (3,),
        (3,),
    )


def test_resets_without_a_seed_differ_and_follow_from_the_last():
    env = hubbub.vector_env(Race, 2, **RACE)
    first, second = ([env.reset(seed=seed)[0].tobytes() for seed in (5, None, None)] for _ in range(2))
    assert first == second and len(set(first)) == 3


def test_bad_input_is_explained_and_costs_no_step():
    env = hubbub.vector_env(Race, 2, **RACE)
    for attempt, words in (
        (lambda: env.step(np.zeros((2, 3, 5))), "reset"),
        (lambda: env.reset(seed=[1]), "2 copies"),
        (lambda: env.reset(seed=0) and env.step(np.zeros((3, 2, 5))), r"must be \(2, 3, 5\)"),
        (lambda: env.step(np.full((2, 3, 5), np.inf)), "finite"),
        (lambda: hubbub.vector_env(Race, 0), "copies is 0"),
        (lambda: hubbub.vector_env(Race, 10**9), "copies is"),
    ):
        with pytest.raises(BadInput, match=words):
            attempt()
    assert [env.step(np.zeros((2, 3, 5)))[3].all() for _ in range(6)] == [False] * 5 + [True]
