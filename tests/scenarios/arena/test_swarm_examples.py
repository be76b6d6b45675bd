"""The tutorial's task and the three swarm examples show their effects, and their controls do not."""

import tomllib
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import pytest
from manual import ROOT, blocks

import hubbub

KILOBOTS, BEST_OF_N = f"{ROOT}/examples/kilobots.py", f"{ROOT}/examples/best_of_n.py"


def metrics(scenario, seed=0, **settings):
    return hubbub.run(scenario, seed=seed, transport="inline", **settings).metrics


def mean(metric, scenario, seeds, **settings):
    return fmean(metrics(scenario, seed, **settings)[metric] for seed in range(seeds))


@pytest.mark.parametrize("name", ["kilobots", "best_of_n", "flocking"])
def test_an_example_is_under_60_lines_and_its_study_runs(name, tmp_path):
    assert (ROOT / f"examples/{name}.py").read_text().count("\n") < 60
    with ThreadPoolExecutor(1) as thread:  # which spares a worker's start
        file = f"{ROOT}/examples/studies/{name}.toml"
        study = hubbub.sweep(file, runs=1, steps=2, executor=thread, out=tmp_path)
    assert {row["outcome"] for row in study.rows} == {"finished"}


def test_the_tutorials_task_is_under_30_lines_and_calls_halve_its_time(tmp_path):
    (code,) = blocks((ROOT / "docs/arena-task.md").read_text(), "python")
    assert code.count("\n") < 30
    (task := tmp_path / "shelter.py").write_text(code)
    heard, deaf = (mean("time_s", str(task), 3, steps=900, radio={"range_m": m}) for m in (4, 0.1))
    assert heard < deaf / 2


def test_kilobots_count_their_hops_and_the_farthest_follows_the_edge_to_robot_0():
    found = metrics(KILOBOTS, steps=200, radio={"distance_noise_m": 0.002})
    assert found["hops_right"] == 1 and found["arrived"]
    assert 0.05 < found["strayed_m"] < 0.1  # it aims at 0.05 m, and hears nothing beyond 0.1 m


def test_a_kilobot_that_hears_nothing_on_its_way_does_not_arrive():
    found = metrics(KILOBOTS, steps=200, timeline=[{"at_s": 20, "radio": {"loss": 1}}])
    assert found["hops_right"] == 1 and not found["arrived"]


def test_kilobots_miscount_if_noise_hides_who_is_next_to_whom():
    assert metrics(KILOBOTS, steps=1, radio={"distance_noise_m": 0.015})["hops_right"] < 0.5


@pytest.mark.slow
def test_a_swarm_adapts_to_a_new_site_better_with_a_short_range_than_with_a_long_one():
    small = {"robots": 30, "steps": 1000}
    short, long = (mean("on_best_after", BEST_OF_N, 3, radio={"range_m": m}, **small) for m in (0.5, 9))
    assert short > 0.5 and short > long + 0.25


def test_a_flocks_order_falls_with_loss():
    study = tomllib.loads((ROOT / "examples/studies/flocking.toml").read_text())
    flock = {"robot": f"{ROOT}/examples/flocking.py", "robots": 30, "steps": 150, "body": study["body"]}
    clear, lossy, deaf = (mean("alignment", "arena", 4, radio={"loss": p}, **flock) for p in (0, 0.95, 1))
    assert clear > lossy > deaf and clear > 0.7 and deaf < 0.35  # random headings give about 0.16


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        (KILOBOTS, {"steps": 1}),
        (BEST_OF_N, {"steps": 60, "radio.range_m": 3}),
        ("asrl", {"robot": f"{ROOT}/examples/vector_talk.py", "max_iterations": 60, "test_rounds": 0}),
    ],
    ids=["kilobots", "best_of_n", "vector_talk"],
)
def test_an_example_outlasts_damaged_bodies_and_lost_readings(scenario, settings):
    noise = {"radio.bit_error_rate": 0.1, "radio.checksum": False, "sense_noise.lost": 0.1}
    result = hubbub.run(scenario, seed=0, transport="inline", **settings, **noise)
    assert result.outcome != "failed" and result.radio["fates"]["garbled"] > 0
