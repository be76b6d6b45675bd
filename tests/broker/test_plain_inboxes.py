import random

import numpy as np
import pytest

from hubbub import Message
from hubbub.broker.plain_inboxes import PlainInboxes
from hubbub.noise.radio.receptions import Receptions


@pytest.mark.parametrize("robots", [4, 256, 300])
@pytest.mark.parametrize("is_measured", [False, True])
def test_each_robot_gets_its_messages_once_and_in_order_however_they_are_batched(robots, is_measured):
    rng = random.Random(robots)
    inboxes, expected = PlainInboxes(robots, None), [[] for _ in range(robots)]
    for step in range(60):
        for _ in range(rng.choice([0, 1, 1, 2])):
            count = rng.choice([1, 150])
            messages = [
                Message(rng.randrange(robots), rng.random(), step + place // 100) for place in range(count)
            ]
            pairs = [(robot, place) for place in range(count) for robot in rng.sample(range(robots), 3)]
            distances_m = [rng.random() if is_measured else None for _ in pairs]
            for (robot, place), distance_m in zip(pairs, distances_m):
                said = messages[place]
                expected[robot].append(Message(said.sender, said.body, said.arrived_s, distance_m))
            inboxes.add(
                Receptions(
                    np.array([each.sender for each in messages]),
                    np.array([each.arrived_s * 10**9 for each in messages]),
                    [each.body for each in messages],
                    *np.array(pairs, np.int32).T,
                    np.array(distances_m) if is_measured else None,
                )
            )
        asked = sorted(rng.sample(range(robots), rng.choice([1, robots, robots])))
        assert inboxes.take(asked) == [tuple(expected[robot]) for robot in asked]
        for robot in asked:
            expected[robot].clear()
