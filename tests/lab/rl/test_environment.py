import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

import hubbub
from hubbub import Act, BadInput, Findings, Robot, World

RESEARCH = ["asrl", "box-pushing", "foraging"]
ROUGH = {
    "radio": {"loss": 0.2, "bit_error_rate": 0.05, "checksum": False, "duplicate": 0.2, "jitter_s": 1},
    "sense_noise": {"lost": 0.2, "flipped": 0.2, "late": 0.2},
    "reward_noise": {"flipped": 0.2, "late": 0.2},
    "timeline": [{"at_s": 10, "until_s": 40, "crash": 0}, {"at_s": 30, "crash": 1}],
}


class Echo(Robot):
    def on_turn(self, turn):
        return Act(do=len(turn.heard) * 10, say=["ping"])


class Relay(World):
    """Robots 0 and 1 take turns, a second apart. Each is paid what it does."""

    stock_robot = Echo
    declared = {
        "senses": {"round": range(2), "level": (0, 4)},
        "does": [0, 10],
        "says": ["ping", (1, 2)],
        "goal": "total",
    }

    def spaces(self):
        return self.declared

    def run(self, swarm):
        total = 0
        for turn in range(4):
            done = yield swarm.turn({turn % 2: (turn // 2, 3 * turn)})
            swarm.reward({robot: do or 0 for robot, do in done.items()})
            total += done[turn % 2] or 0
            yield swarm.wait(1)
        return Findings({"total": total})


def seen(env, observation):
    return {name: value for name, value in zip(env.observation_names, observation.tolist()) if value}


def play(env, policy, seed=0):
    """Every step of an episode. `policy` gets an agent's number and its observation by name."""
    observations, infos = env.reset(seed=seed)
    steps = []
    while env.agents:
        actions = {
            agent: policy(number, seen(env, observations[agent]))
            for number, agent in enumerate(env.agents)
            if infos[agent]["due"]
        }
        steps.append(env.step(actions))
        observations, *_, infos = steps[-1]
    return steps


def earned(steps, agent=None):
    return sum(step[1][agent] if agent else sum(step[1].values()) for step in steps)


def at_random(env):
    (space := env.action_space("robot_0")).seed(0)
    return lambda number, observation: space.sample()


def hot(observation, prefix):
    """The value of a one-hot part."""
    return next((int(name[len(prefix) :]) for name in observation if name.startswith(prefix)), None)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("settings", [{}, ROUGH], ids=["plain", "rough"])
@pytest.mark.parametrize("scenario", RESEARCH)
def test_it_passes_pettingzoos_own_tests_and_keeps_to_its_spaces(scenario, settings):
    env = hubbub.parallel_env(scenario, **settings)
    parallel_api_test(env)
    parallel_seed_test(lambda: hubbub.parallel_env(scenario, **settings))
    for observations, rewards, *_ in play(env, at_random(env)):
        assert all(observations[agent] in env.observation_space(agent) for agent in env.possible_agents)
        assert all(type(reward) is float for reward in rewards.values())


@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice against all-zero observations and the like
def test_it_converts_to_pettingzoos_turn_by_turn_api():
    api_test(parallel_to_aec(hubbub.parallel_env("asrl")), num_cycles=50)


def test_a_world_that_changes_its_settings_starts_each_episode_with_the_same():
    class Glutton(Relay):
        def run(self, swarm):
            yield swarm.wait(1)
            return Findings({"total": self.settings.brief["meals"].pop()})

    env = hubbub.parallel_env(Glutton, brief={"meals": [1, 2]})
    assert [play(env, None) and env.metrics for _ in range(2)] == [{"total": 2}] * 2


def test_a_copy_made_during_an_episode_plays_like_the_original():
    env = hubbub.parallel_env("asrl", radio={"loss": 0.5})
    env.reset(seed=1)
    copy = pickle.loads(pickle.dumps(env))
    assert [step[1] for step in play(copy, speaker)] == [step[1] for step in play(env, speaker)]


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("asrl", {"robots": 1}),
        ("asrl", {"slots": [2, 3], "reinforcement": "word"}),
        ("asrl", {"sensors": [2], "steps": 2, "reinforce_at": "end"}),
        ("asrl", {"robots": 4, "bystanders": 1, "watch": "current", "leader": "rotating"}),
        ("box-pushing", {"robots": 1}),
        ("box-pushing", {"steps": 30}),
        ("foraging", {"robots": 9, "policy": "learn", "minutes": 2, "test_minutes": 2}),
    ],
)
def test_other_variants_of_a_scenario_are_environments_too(scenario, settings):
    env = hubbub.parallel_env(scenario, **settings)
    steps = play(env, at_random(env))
    assert any(any(step[1].values()) for step in steps)
    assert all(each in env.observation_space("robot_0") for step in steps for each in step[0].values())


def test_senses_and_messages_are_encoded_as_declared():
    env = hubbub.parallel_env(Relay, robots=2)
    observations, _ = env.reset(seed=0)
    assert seen(env, observations["robot_0"]) == {"due": 1, "sensed": 1, "round=0": 1, "level": -1}
    assert seen(env, observations["robot_1"]) == {}
    observations, *_ = env.step({"robot_0": np.array([0, 2])})
    assert seen(env, observations["robot_0"]) == {"sensed": 1, "round=0": 1, "level": -1}
    heard = {"heard 0": 1, "heard 0=(1, 2)": 1}
    assert seen(env, observations["robot_1"]) == {"due": 1, "sensed": 1, "round=0": 1, "level": 0.5} | heard
    observations, *_ = env.step({"robot_0": [1, 1], "robot_1": [0, 0]})
    assert seen(env, observations["robot_0"]) == {"due": 1, "sensed": 1, "round=1": 1, "level": 1}


def test_a_reward_comes_with_the_next_turn_and_the_last_ones_with_the_end():
    steps = play(hubbub.parallel_env(Relay, robots=2), lambda number, observation: (1, 0))
    assert [list(step[1].values()) for step in steps] == [[0, 0], [10, 0], [0, 10], [10, 10]]


def test_reward_noise_reaches_even_the_last_rewards():
    env = hubbub.parallel_env(Relay, robots=2, reward_noise={"flipped": 1})
    assert earned(play(env, lambda number, observation: (1, 0))) == -40


def test_an_episode_meets_the_losses_of_the_run_with_its_seed():
    def echo(number, observation):
        return int(f"heard {1 - number}" in observation), 1

    settings = {"robots": 2, "radio": {"loss": 0.5}}
    env = hubbub.parallel_env(Relay, **settings)
    totals = [play(env, echo, seed) and env.metrics for seed in range(12)]
    assert totals == [
        hubbub.run(Relay, seed=seed, transport="inline", **settings).metrics for seed in range(12)
    ]
    assert len({metrics["total"] for metrics in totals}) > 2


def test_resets_without_a_seed_differ_and_follow_from_the_last_seed():
    def starts():
        env = hubbub.parallel_env("box-pushing")
        return [env.reset(seed=seed)[0]["robot_0"].tobytes() for seed in (5, None, None)]

    assert starts() == starts() and len(set(starts())) == 3


@pytest.mark.parametrize(("do", "reached"), [(1, True), (0, False)])
def test_an_episode_is_terminated_at_its_goal_and_otherwise_truncated(do, reached):
    *before, last = play(hubbub.parallel_env(Relay, robots=2), lambda number, observation: (do, 0))
    assert not any(any(step[2].values()) or any(step[3].values()) for step in before)
    assert list(last[2].values()) == [reached] * 2 and list(last[3].values()) == [not reached] * 2


def test_a_lost_reading_leaves_only_the_turn():
    env = hubbub.parallel_env(Relay, sense_noise={"lost": 1})
    assert seen(env, env.reset(seed=0)[0]["robot_0"]) == {"due": 1}


def test_a_body_garbled_beyond_the_vocabulary_is_heard_but_names_no_word():
    env = hubbub.parallel_env(Relay, robots=2, radio={"bit_error_rate": 0.1, "checksum": False})
    heard = set()
    for seed in range(30):
        env.reset(seed=seed)
        observation = seen(env, env.step({"robot_0": (0, 1)})[0]["robot_1"])
        heard.add(tuple(name for name in observation if name.startswith("heard")))
    assert ("heard 0",) in heard and heard <= {(), ("heard 0",), ("heard 0", "heard 0=ping")}


def test_a_crashed_robot_has_no_turns_until_a_fresh_one_is_announced():
    env = hubbub.parallel_env(Relay, robots=2, timeline=[{"at_s": 0.5, "until_s": 2.5, "crash": 1}])
    infos = [step[4]["robot_1"] for step in play(env, lambda number, observation: (0, 0))]
    assert [(info["time_s"], info["due"], info["crashed"], info["restarted"]) for info in infos] == [
        (2, False, True, False),
        (3, True, False, True),
        (4, False, False, False),
    ]


def test_an_episode_in_which_nobody_lives_ends_at_its_first_step():
    env = hubbub.parallel_env(Relay, robots=2, timeline=[{"crash": 0}, {"crash": 1}])
    ((_, _, _, truncated, _),) = play(env, None)
    assert all(truncated.values())


def speaker(number, observation):
    if number == 0:
        return hot(observation, "order="), hot(observation, "order=") + 1
    return hot(observation, "heard 0=") or 0, 0


@pytest.mark.parametrize("reinforcement", ["task", "individual"])
def test_a_perfect_language_earns_one_an_iteration_and_converging_does_not_end_it(reinforcement):
    steps = play(hubbub.parallel_env("asrl", reinforcement=reinforcement), speaker)
    assert [earned(steps, f"robot_{robot}") for robot in range(3)] == [100] * 3
    assert len(steps) == 200 and all(steps[-1][3].values())


def test_the_radio_stands_between_the_agents():
    # A follower that misses the signal guesses right one time in four: 0.5 + 0.5 / 4 of tasks succeed.
    steps = play(hubbub.parallel_env("asrl", robots=2, until_s=1000, radio={"loss": 0.5}), speaker)
    assert earned(steps, "robot_1") / 1000 == pytest.approx(2 * 0.625 - 1, abs=0.1)


def test_steering_delivers_the_box_and_earns_the_way_to_the_light():
    def steer(number, observation):
        to_my_side = observation.get("bearing_deg", 0) * (1 if "end=1" in observation else -1)
        return 4 if to_my_side > -0.15 else 1, 0  # stop, unless the light is well towards the other end

    env = hubbub.parallel_env("box-pushing", knows_end=True)
    steps = play(env, steer)
    # From 2.5 to 3.5 m away to within 0.5 m, in strides of 0.15 m, give or take where the robots stand.
    assert all(steps[-1][2].values()) and 10 < earned(steps) / 2 < 24
    idle = play(env, lambda number, observation: (4, 0))
    assert all(idle[-1][3].values()) and len(idle) == 3 * 60 and abs(earned(idle)) < 8  # for finding the ends


@pytest.mark.slow
def test_foragers_that_give_way_earn_more_than_those_that_do_not():
    def yielding(number, observation):
        return int("cue=1" in observation and "have_puck=1" not in observation), 0

    env = hubbub.parallel_env("foraging")
    polite, rude = (
        sum(earned(play(env, policy, seed)) for seed in range(5)) for policy in (yielding, lambda *_: (0, 0))
    )
    assert polite > rude


def test_foraging_terminates_only_when_its_pucks_are_home():
    def endings(**settings):
        last = play(hubbub.parallel_env("foraging", **settings), lambda *_: (0, 0))[-1]
        return last[2]["robot_0"], last[3]["robot_0"]

    assert endings(pucks=1, test_minutes=60) == (True, False)
    assert endings(test_minutes=1) == (False, True)


def test_a_settings_file_wins_over_the_episodes_defaults(tmp_path):
    (file := tmp_path / "two.toml").write_text('scenario = "box-pushing"\ntest_poses = 2')
    assert len(play(hubbub.parallel_env(file), lambda *_: (4, 0))) == 2 * 3 * 60


@pytest.mark.slow
def test_the_example_learns_more_than_a_team_could_without_messages():
    train = runpy.run_path(Path(__file__).parents[3] / "examples" / "train_policy.py")["train"]
    at_random, trained = train(seed=0)
    # Three robots guess among three actions. Deaf followers can be right one time in three at best.
    assert at_random == pytest.approx(1 / 27, abs=0.02) and trained > 2 / 3


@pytest.mark.parametrize(
    ("scenario", "settings", "words"),
    [
        ("chatter", {}, "declares no spaces"),
        ("asrl", {"seed": 1}, r"reset\(seed=1\)"),
        ("asrl", {"robot": Echo}, "Leave it out"),
        ("asrl", {"radio": {"los": 0.1}}, "Did you mean radio.loss"),
        ("foraging", {"robots": 4096}, "limit"),
    ],
)
def test_what_cannot_be_an_environment_is_refused(scenario, settings, words):
    with pytest.raises(BadInput, match=words):
        hubbub.parallel_env(scenario, **settings)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"dose": [1]}, "dose"),
        ({"does": []}, "empty"),
        ({"says": [{1}]}, "cannot be sent"),
        ({"senses": {"level": 4}}, "level is 4"),
        ({"senses": {"level": (4, 0)}}, "smaller first"),
        ({"senses": {"level": (0, 4)}}, "declare 1 numbers"),
        ({"goal": "totl"}, "no such metric"),
    ],
)
def test_a_wrong_declaration_is_explained(change, words):
    with pytest.raises(BadInput, match=words):
        env = hubbub.parallel_env(type("Wrong", (Relay,), {"declared": Relay.declared | change}))
        play(env, lambda *_: (0, 0))


@pytest.mark.parametrize("action", [None, 1, (2, 0), (0, 3), (-1, 0), (0.5, 0), (0, 0, 0)])
def test_a_wrong_action_is_refused_and_costs_no_turn(action):
    env = hubbub.parallel_env(Relay)
    env.reset(seed=0)
    with pytest.raises(BadInput, match="the action of robot_0"):
        env.step({"robot_0": action})
    assert env.step({"robot_0": (0, 0)})[4]["robot_0"]["time_s"] == 1


def test_a_step_outside_an_episode_asks_for_a_reset():
    with pytest.raises(BadInput, match="reset"):
        hubbub.parallel_env(Relay).step({})


class Lottery(hubbub.World):
    does = (0, 1)

    def spaces(self):
        return {"senses": {"ticket": (np.int8(-100), np.int8(100))}, "does": self.does, "says": []}

    def run(self, swarm):
        yield swarm.turn({0: 50})
        yield swarm.turn({0: swarm.chance.rng("ticket").random()})


@pytest.mark.parametrize("does", [(-1.0, 1.0), (0.0, 1.0), (-1, 1), {1, 2}], ids=str)
def test_actions_that_are_no_list_of_choices_are_refused(does):
    with pytest.raises(hubbub.BadInput, match="`does` is"):
        hubbub.parallel_env(type("Steering", (Lottery,), {"does": does}))


@pytest.mark.parametrize("does", [(0, 1), [-1.0, 1.0], ("left", "right"), np.linspace(-1, 1, 2)], ids=str)
def test_two_choices_are_two_actions(does):
    env = hubbub.parallel_env(type("Steering", (Lottery,), {"does": does}))
    assert env.action_space("robot_0").nvec[0] == 2
    assert env.reset(seed=0)[0]["robot_0"][env.observation_names.index("ticket")] == 0.5


def test_environments_from_a_file_with_a_seed_play_different_episodes(tmp_path):
    (file := tmp_path / "run.toml").write_text('scenario = "asrl"\nseed = 1\n')
    first = hubbub.parallel_env(file)
    episodes = set()
    for env in first, hubbub.parallel_env(file), pickle.loads(pickle.dumps(first)):
        env.reset()
        steps = [env.step(dict.fromkeys(env.agents, (0, 0)))[0]["robot_0"].tobytes() for _ in range(100)]
        episodes.add(tuple(steps))
    assert len(episodes) == 3


def test_an_agent_is_told_the_time_by_its_own_clock():
    _, infos = hubbub.parallel_env("asrl", robots=2, clocks={"offset_s": [0, 7]}).reset(seed=1)
    assert [info["time_s"] for info in infos.values()] == [0, 7]
