"""Steps a second of the PettingZoo environments, beside MPE2's nearest one. Needs the `peers` extra."""

import time
from collections.abc import Iterator
from statistics import median
from typing import Any

from figures import Figure, main
from mpe2 import simple_speaker_listener_v4

import hubbub

_ROUNDS = 7


def steps_a_second(env: Any, steps: int = 2000) -> float:
    """Of random play, with its resets. The actions are drawn beforehand, so that only steps are timed."""
    spaces = {agent: env.action_space(agent) for agent in env.possible_agents}
    for seed, space in enumerate(spaces.values()):
        space.seed(seed)
    plays = [{agent: space.sample() for agent, space in spaces.items()} for _ in range(min(steps, 200))]
    env.reset(seed=0)
    began = time.process_time()
    for step in range(steps):
        env.step(plays[step % len(plays)])
        if not env.agents:
            env.reset()
    return steps / (time.process_time() - began)


def measure() -> Iterator[Figure]:
    ours, theirs = hubbub.parallel_env("asrl"), simple_speaker_listener_v4.parallel_env()
    steps_a_second(ours, 30_000)  # as in training, which is long enough for the radio to be compiled
    pairs = [(steps_a_second(ours), steps_a_second(theirs)) for _ in range(_ROUNDS)]
    yield Figure("asrl environment", median(pair[0] for pair in pairs), "steps/s")
    yield Figure("MPE2 simple_speaker_listener", median(pair[1] for pair in pairs), "steps/s")
    yield Figure("asrl environment over MPE2", median(one / other for one, other in pairs), "×", at_least=2)
    for what, scenario, settings, steps in (
        ("asrl environment, 20% loss", "asrl", {"radio": {"loss": 0.2}}, 2000),
        ("asrl environment, 32 robots that all talk", "asrl", {"robots": 32}, 400),
        ("box-pushing environment", "box-pushing", {}, 2000),
        ("foraging environment", "foraging", {}, 2000),
        ("box-pushing environment, wheels", "box-pushing", {"drive": "wheels"}, 2000),
        ("foraging environment, wheels", "foraging", {"drive": "wheels"}, 2000),
        ("arena environment, 10 robots", "arena", {"robots": 10}, 1000),
        ("arena environment, 100 robots", "arena", {"robots": 100}, 200),
    ):
        env = hubbub.parallel_env(scenario, **settings)
        yield Figure(what, median(steps_a_second(env, steps) for _ in range(3)), "steps/s")
    for robots, steps in (10, 2000), (100, 200):
        env = hubbub.parallel_env("arena", robots=robots, steps=steps)
        robot = env.as_robot(lambda observation: [0.5, observation[0], 1, 0, 0])
        for transport in "inline", "process":
            result = hubbub.run("arena", robot=robot, seed=1, transport=transport, **env.settings)
            rate = result.turns / result.wall["run_s"]
            yield Figure(f"a policy deployed on {robots} robots, {transport}", rate, "turns/s")


if __name__ == "__main__":
    main(measure)
