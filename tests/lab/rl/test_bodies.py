"""Environments whose agents drive their wheels, and those with continuous outputs."""

import math
import pickle

import matplotlib
import numpy as np
import pytest
from agent_play import WHEELS, Drift, Race, play
from pettingzoo.test import parallel_api_test, parallel_seed_test, render_test, state_test
from pettingzoo.utils import parallel_to_aec

import hubbub
from hubbub import BadInput

ROW = {"positions": [[0.5, 0.5, 0], [1.1, 0.5, 0], [0.5, 0.8, 0], [1.4, 0.5, 0]], "arena_m": 2, "steps": 5}


def named(env, observation, prefix):
    return {name: value for name, value in zip(env.observation_names, observation) if name.startswith(prefix)}


def say_ids(env):
    env.reset(seed=0)
    return env.step({agent: [0, 0, 1, number / 10, 1] for number, agent in enumerate(env.agents)})[0][
        "robot_0"
    ]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("scenario", "settings"),
    [("arena", ROW), ("box-pushing", WHEELS), (Race, ROW), ("asrl", {"message_numbers": 2, "until_s": 9})],
)
def test_they_pass_pettingzoos_own_tests(scenario, settings):
    parallel_api_test(hubbub.parallel_env(scenario, **settings))
    parallel_seed_test(lambda: hubbub.parallel_env(scenario, **settings))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_state_and_render_pass_them_too(monkeypatch):
    monkeypatch.setattr("matplotlib.pyplot.pause", lambda seconds: None)
    matplotlib.use("agg")
    state_test(parallel_to_aec(env := hubbub.parallel_env("arena", **ROW)), env, num_cycles=2)
    render_test(lambda **mode: parallel_to_aec(hubbub.parallel_env("arena", **ROW, **mode)))


def test_a_step_is_a_tick_and_an_action_is_a_share_of_the_top_speeds():
    env = hubbub.parallel_env("arena", positions=[[1, 1, 0]], arena_m=2, body={"sensors": ["pose"]})
    env.reset(seed=0)
    observations, _, _, _, infos = env.step({"robot_0": [0.5, 0, -1, 0, 0]})
    assert infos["robot_0"]["time_s"] == 0.1
    assert named(env, observations["robot_0"], "pose")["pose[0]"] == pytest.approx(0.015, abs=1e-6)
    turned = env.step({"robot_0": [0, 7, -1, 0, 0]})[0]["robot_0"]
    assert named(env, turned, "pose")["pose[2]"] == pytest.approx(0.6 / math.pi)


def test_only_the_nearest_messages_are_observed_with_what_the_radio_measured():
    env = hubbub.parallel_env("arena", nearest=2, **ROW)
    heard = named(env, say_ids(env), "heard")
    assert list(heard.values()) == pytest.approx([1, 0.2, 1, -0.4, 0, 1, 1, 0.1, 1, 0.2, 1, 0], abs=1e-6)
    assert list(heard)[:6] == [
        f"heard 0{part}" for part in ("", "[0]", "[1]", " distance_m", " ahead", " left")
    ]


def test_a_radio_that_measures_nothing_does_not_tell_who_is_nearest():
    env = hubbub.parallel_env("arena", nearest=1, radio={"measures": []}, **ROW)
    assert list(named(env, say_ids(env), "heard").values()) == pytest.approx([1, 0.3, 1])


def test_an_observation_does_not_grow_with_the_swarm():
    few, many = (hubbub.parallel_env("arena", robots=robots, steps=1) for robots in (2, 2000))
    assert few.observation_space("robot_0") == many.observation_space("robot_0")


@pytest.mark.parametrize(("scenario", "settings"), [("arena", {"steps": 3}), ("asrl", {"until_s": 3})])
@pytest.mark.parametrize(("radio", "bits"), [({}, 5 * 32), ({"bits_per_number": 4}, 5 * 4)])
def test_the_radio_charges_each_number(scenario, settings, radio, bits):
    env = hubbub.parallel_env(scenario, message_numbers=5, radio=radio | {"airtime_s": 0}, **settings)
    size = len(env.action_names)
    robot = env.as_robot(lambda _: np.ones(size))
    summary = hubbub.run(scenario, robot=robot, transport="inline", **env.settings).radio
    assert summary["bits"] == bits * summary["sent"] > 0


def test_a_world_of_turns_can_take_continuous_deeds_beside_words():
    class Dial(hubbub.World):
        def spaces(self):
            return {"senses": {}, "does": {"level": (10, 20)}, "says": ["up", "down"]}

        def run(self, swarm):
            done = yield swarm.turn({0: None})
            return hubbub.Findings({"level": done[0], "is_down": swarm.last_acts[0][1] == ("down",)})

    env = hubbub.parallel_env(Dial, robots=1)
    env.reset(seed=0)
    env.step({"robot_0": [0.5, 0, -1, 0.2]})
    assert env.action_names == ["level", "silent", "say=up", "say=down"]
    assert env.metrics == {"level": 17.5, "is_down": True}


def test_stock_robots_go_on_from_loaded_tables_beside_an_agent(tmp_path):
    hubbub.run("asrl", robots=2, learner="win-stay", seed=1, transport="inline", out=tmp_path)
    env = hubbub.parallel_env("asrl", robots=2, learner="win-stay", load=str(tmp_path), agents=[1], until_s=4)
    signals = {row[-1] for row in hubbub.read_learned(tmp_path).robots[0]["says"]}
    seen, _ = play(env, seed=0)
    heard = {name for name, value in named(env, seen[0, 0], "heard 0=").items() if value}
    assert (
        env.possible_agents == ["robot_1"] and len(heard) == 1 and heard <= {f"heard 0={n}" for n in signals}
    )


def test_an_episode_writes_a_trace_that_replays_and_renders_as_it_goes(tmp_path):
    env = hubbub.parallel_env("box-pushing", render_mode="rgb_array", **WHEELS)
    env.reset(seed=1)
    first = env.render()
    play(env, seed=1, out=tmp_path)
    assert env.render().shape == first.shape and first.dtype == np.uint8 and (env.render() != first).any()
    assert b"before the run" not in hubbub.report(tmp_path).read_bytes()
    with pytest.raises(BadInput, match="never overwritten"):
        env.reset(options={"out": tmp_path})
    assert pickle.loads(pickle.dumps(env)).render_mode == "rgb_array"


@pytest.mark.parametrize("robots", [4, 200])  # among many, each tick is a clip of its own
def test_each_picture_has_the_messages_of_its_tick(robots):
    env = hubbub.parallel_env("arena", robots=robots, render_mode="rgb_array")
    env.reset(seed=3)
    floors = []
    for _ in range(4):
        env.step(dict.fromkeys(env.agents, (0, 0, 1, 0.5, 0.5)))
        floors.append(env.render()[:-30].astype(int))
    arrows = [(floor[..., 2] - floor[..., 0] > 100).sum() for floor in floors]
    assert min(arrows) == max(arrows) > 0


def test_np_random_follows_from_the_seed():
    env, drawn = hubbub.parallel_env(Drift, steps=1), []
    for seed in 1, 1, 2:
        env.reset(seed=seed)
        drawn.append(env.np_random.random())
    assert drawn[0] == drawn[1] != drawn[2]


@pytest.mark.parametrize(
    ("scenario", "settings", "words"),
    [
        ("arena", {"agents": [8]}, "ids from 0 to 7"),
        ("arena", {"agents": []}, "ids from 0 to 7"),
        ("arena", {"nearest": -1}, "nearest is -1"),
        ("arena", {"message_numbers": 0.5}, "message_numbers is 0.5"),
        ("arena", {"render_mode": "ansi"}, "rgb_array"),
        ("asrl", {"nearest": 2}, "each sender"),
        (type("Secretive", (Race,), {"sense_spans": {}}), {}, "goal_m.*spaces declare"),
    ],
)
def test_wrong_options_are_explained(scenario, settings, words):
    with pytest.raises(BadInput, match=words):
        hubbub.parallel_env(scenario, **settings).reset()
