import numpy as np
import pytest
from chatter_runs import near_rate, traced

from hubbub import Act, Robot, World

TURNS = 2000


class Idle(Robot):
    def on_turn(self, turn):
        return Act()


class Counting(World):
    """Turn n senses n and follows a reward of n."""

    stock_robot = Idle

    def run(self, swarm):
        for count in range(1, TURNS + 1):
            swarm.reward(dict.fromkeys(swarm.robots, count))
            yield swarm.turn(dict.fromkeys(swarm.robots, count))


def given(robots=1, **settings):
    turns = traced(Counting, robots=robots, **settings).turns
    return [each.senses[0] for each in turns], [each.rewards[0] for each in turns]


@pytest.mark.parametrize(
    ("mishap", "wrong_reading"),
    [("lost", lambda n: None), ("flipped", lambda n: -n), ("late", lambda n: n - 1 or None)],
)
def test_a_share_of_readings_is_spoiled_and_rewards_are_untouched(mishap, wrong_reading):
    senses, rewards = given(sense_noise={mishap: 0.3})
    spoiled = [(count, reading) for count, reading in enumerate(senses, 1) if reading != count]
    assert near_rate(len(spoiled), TURNS, 0.3)
    assert all(reading == wrong_reading(count) for count, reading in spoiled)
    assert rewards == list(range(1, TURNS + 1))


@pytest.mark.parametrize(("mishap", "factor"), [("lost", 0), ("flipped", -1)])
def test_a_share_of_rewards_is_spoiled(mishap, factor):
    _, rewards = given(reward_noise={mishap: 0.3})
    factors = [reward / count for count, reward in enumerate(rewards, 1)]
    assert set(factors) == {1, factor}
    assert near_rate(factors.count(factor), TURNS, 0.3)


def test_late_rewards_all_arrive_later():
    assert given(reward_noise={"late": 1, "late_turns": 3})[1] == [0, 0, 0, *range(1, TURNS - 2)]
    assert sum(given(reward_noise={"late": 0.5})[1]) in (sum(range(TURNS)), sum(range(TURNS + 1)))


def test_another_robot_does_not_change_a_robots_noise():
    noise = {"lost": 0.2, "flipped": 0.2, "late": 0.2}
    assert given(1, sense_noise=noise, reward_noise=noise) == given(2, sense_noise=noise, reward_noise=noise)


def test_numpys_values_are_flipped_and_added_like_pythons():
    class Numerical(World):
        stock_robot = Idle

        def run(self, swarm):
            swarm.reward({0: np.array([1, 2]), 1: True})
            swarm.reward({1: True})
            yield swarm.turn({0: np.array([3, 4]), 1: (np.int64(5), np.True_)})

    (turns,) = traced(Numerical, robots=2, sense_noise={"flipped": 1}, reward_noise={"flipped": 1}).turns
    assert (turns.senses, turns.rewards) == ([[-3, -4], [-5, False]], [[-1, -2], -2])


def test_zeros_pad_the_shorter_of_two_rewards_and_a_number_adds_to_every_part():
    class Uneven(World):
        stock_robot = Idle

        def run(self, swarm):
            swarm.reward({0: (1,), 1: (1, 2, 3), 2: 1})
            swarm.reward(dict.fromkeys(swarm.robots, (10, 20)))
            yield swarm.turn(dict.fromkeys(swarm.robots))

    (turns,) = traced(Uneven, robots=3).turns
    assert turns.rewards == [[11, 20], [11, 22, 3], [11, 21]]


def test_late_turns_is_remarked_on_if_nothing_is_late():
    noises = {"sense_noise": {"late_turns": 2}, "reward_noise": {"late_turns": 2, "late": 0.5}}
    remarks = traced("chatter", steps=1, **noises).result.remarks
    assert remarks == ["sense_noise.late_turns has no effect without a share that is late."]
