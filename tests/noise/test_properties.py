import random

import pytest
from chatter_runs import Scripted, talk, traced
from radio_cases import check_radio, random_radio, random_timeline, random_walls, write_random_table

from hubbub.noise.radio import tables


def random_run(seed, folder=None, **overrides):
    rng = random.Random(seed)
    robots, steps = rng.choice([2, 3, 5, 9, 35]), 8
    brief = {"copies": rng.choice([1, 3]), "chance": rng.choice([0.3, 1])}
    if rng.random() < 0.2:
        brief |= {"to": 0, "talkers": list(range(1, robots))}
    table = write_random_table(rng, robots, folder / "links.csv") if folder else None
    settings = {
        "radio": random_radio(rng, table),
        "timeline": random_timeline(rng, robots, steps, table),
        "walls": random_walls(rng),
        "brief": brief,
    }
    return traced(
        "chatter",
        robots=robots,
        steps=steps,
        speed_mps=0.4,
        robot=Scripted,
        seed=seed,
        **settings | overrides,
    )


@pytest.mark.parametrize("first_seed", range(0, 120, 20))
def test_fates_add_up_nothing_arrives_early_and_turns_never_collide(first_seed, tmp_path):
    for seed in range(first_seed, first_seed + 20):
        run = random_run(seed, tmp_path)
        print(run.result.command)
        check_radio(run.result, run.frames)
        if not any(frame.garbled for frame in run.frames):
            assert all(body[1] < time_s for time_s, _, body in run.heard(0))


@pytest.mark.parametrize("seed", range(8))
def test_transports_agree(seed):
    assert random_run(seed, transport="process").result.digest == random_run(seed).result.digest


@pytest.mark.parametrize("seed", range(200, 230))
def test_loops_give_one_result_whether_plain_or_compiled_or_compiled_halfway(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_MOST_PLAIN_ROBOTS", 100)
    results = []
    for loading_us in 10**15, 0, 300:
        monkeypatch.setattr(tables, "_LOADING_NUMBA_US", loading_us)
        monkeypatch.setattr(tables.Runner, "_lost_us", 0)
        result = random_run(seed, tmp_path).result
        results.append((result.digest, result.radio))
    assert results[0] == results[1] == results[2]


def losses(run):
    return {
        (frame.sender, frame.number, robot)
        for frame in run.frames
        for robot, fate in frame.fates.items()
        if fate == "lost"
    }


@pytest.mark.parametrize("seed", range(10))
def test_more_robots_do_not_change_the_losses_between_two_others(seed):
    rng = random.Random(seed)
    radio = {
        "loss": rng.uniform(0.2, 0.8),
        "airtime_s": rng.choice([0, 0.01]),
        "jitter_s": rng.choice([0, 2]),
    }
    few, many = (
        talk([[0, 0]] * robots, 23, radio, seed=seed, until_s=20) for robots in (2, rng.randint(3, 12))
    )
    assert losses(few) == {loss for loss in losses(many) if {loss[0], loss[2]} == {0, 1}} != set()


@pytest.mark.parametrize("seed", range(10))
def test_raising_loss_only_removes_deliveries(seed):
    rng = random.Random(seed)
    radio = random_radio(rng) | {
        "burst": None,
        "acks": False,
        "repeats": 0,
        "bit_error_rate": 0,
        "range_m": 3,
    }
    low, high = (random_run(seed, radio=radio | {"loss": loss}, timeline=[]) for loss in (0.2, 0.6))
    delivered = [
        {(f.sender, f.number, robot) for f in run.frames for robot in f.listeners} for run in (low, high)
    ]
    assert delivered[1] <= delivered[0]
    assert losses(low) <= losses(high)
