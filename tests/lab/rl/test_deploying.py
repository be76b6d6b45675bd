"""A policy does in a run just what it did in the environment."""

import numpy as np
import pytest
from agent_play import WHEELS, Drift, Race, Recurrent, play

import hubbub
from hubbub import BadInput

ROUGH = {
    "radio": {"loss": 0.2, "bit_error_rate": 0.01, "checksum": False, "duplicate": 0.2, "jitter_s": 0.3},
    "sense_noise": {"lost": 0.2, "late": 0.2},
    "timeline": [{"at_s": 0.5, "until_s": 1.2, "crash": 0}],
}
CASES = {
    "asrl": ("asrl", {"until_s": 20}),
    "asrl with vectors": ("asrl", {"until_s": 20, "message_numbers": 3}),
    "asrl among stock robots": ("asrl", {"until_s": 20, "agents": [1]}),
    "box": ("box-pushing", {"attempt_steps": 5}),
    "box with a learner that the test freezes": (
        "box-pushing",
        {"steps": 24, "attempt_steps": 20, "agents": [0]},
    ),
    "box on wheels": ("box-pushing", WHEELS),
    "box on wheels with a stock robot": ("box-pushing", WHEELS | {"agents": [0]}),
    "foraging": ("foraging", {"test_minutes": 1}),
    "foraging on wheels": ("foraging", {"drive": "wheels", "test_minutes": 0.2, "agents": [1, 2]}),
    "arena": ("arena", {"steps": 20}),
    "arena among roamers": ("arena", {"steps": 20, "agents": range(4)}),
    "a task": (Race, {"steps": 20, "robots": 3}),
    "a world": (
        Drift,
        {"steps": 20, "robots": 3, "body": {"sensors": ["pose", "bump", "light", "odometry"]}},
    ),
}


@pytest.mark.parametrize("noise", [{}, ROUGH], ids=["plain", "rough"])
@pytest.mark.parametrize("case", CASES)
def test_a_recurrent_policy_gives_the_episodes_metrics_and_digest(case, noise):
    scenario, settings = CASES[case]
    env = hubbub.parallel_env(scenario, **settings, **noise)
    seen, _ = play(env, seed=3)
    assert all(each in env.observation_space(env.possible_agents[0]) for each in seen[:, 0])
    robot = env.as_robot(Recurrent(env))
    result = hubbub.run(scenario, robot=robot, seed=3, transport="inline", **env.settings)
    assert (result.metrics, result.digest) == (env.metrics, env.digest) and result.radio["sent"]


@pytest.mark.parametrize("case", ["asrl", "asrl with vectors", "box on wheels", "arena among roamers"])
def test_it_gives_them_as_processes_too(case):
    scenario, settings = CASES[case]
    env = hubbub.parallel_env(scenario, **settings, radio={"loss": 0.1})
    play(env, seed=3)
    result = hubbub.run(scenario, robot=env.as_robot(Recurrent(env)), seed=3, **env.settings)
    assert (result.metrics, result.digest) == (env.metrics, env.digest)


def test_each_agent_can_have_its_own_and_a_sweep_tries_other_radios(tmp_path):
    env = hubbub.parallel_env("asrl", robots=2, until_s=200)
    order, heard = (env.observation_names.index(name) for name in ("order=0", "heard 0=0"))

    def leader(observation):
        concept = observation[order : order + 4].argmax()
        return concept, concept + 1

    robot = env.as_robot({"robot_0": leader, "robot_1": lambda seen: (seen[heard : heard + 4].argmax(), 0)})
    study = hubbub.sweep(
        "asrl", {"radio.loss": [0, 1]}, runs=2, jobs=1, out=tmp_path, robot=robot, **env.settings
    )
    clear, deaf = (cell.summary("training_success_rate").mean.value for cell in study.cells)
    assert clear == 1 and deaf == pytest.approx(0.25, abs=0.1)
    with pytest.raises(BadInput, match="no policy for robot_1"):
        env.as_robot({"robot_0": leader})


def test_a_study_does_not_mix_the_runs_of_two_policies(tmp_path):
    env = hubbub.parallel_env("arena", steps=2)
    policy = Recurrent(env)
    hubbub.sweep("arena", runs=1, jobs=1, out=tmp_path, robot=env.as_robot(policy), **env.settings)
    policy.weights[0, 0] += 1
    with pytest.raises(BadInput, match="as_robot"):
        hubbub.sweep("arena", runs=2, jobs=1, out=tmp_path, robot=env.as_robot(policy), **env.settings)


def test_a_policys_run_says_that_its_stored_settings_cannot_repeat_it(tmp_path):
    env = hubbub.parallel_env("arena", steps=2)
    hubbub.run("arena", robot=env.as_robot(Recurrent(env)), transport="inline", out=tmp_path, **env.settings)
    with pytest.raises(BadInput, match=r"robot was a policy .* not stored"):
        hubbub.run(tmp_path / "settings.toml")


def test_a_wrong_action_fails_the_run_and_says_what_is_wanted():
    env = hubbub.parallel_env("arena", steps=2)
    with pytest.raises(hubbub.RunFailed, match="must be 5 finite numbers"):
        hubbub.run(
            "arena", robot=env.as_robot(lambda _: np.full(5, np.nan)), transport="inline", **env.settings
        )
