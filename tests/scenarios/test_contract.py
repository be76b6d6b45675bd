"""What every shipped scenario owes its users. A new one is held to it once it has an entry in SMALL."""

from dataclasses import fields
from functools import cache
from pathlib import Path

import pytest
from maps import write_map
from troubles import TROUBLES

import hubbub
from hubbub.settings.catalogue import SHIPPED, find_world, settings_class
from hubbub.settings.sections import described, nested

GOSSIP = f"{Path(__file__).parents[2] / 'examples' / 'gossip.py'}:Gossip"

# Settings for a short run in which robots 0 and 1 talk to each other for over 30 simulated seconds.
SMALL = {
    "arena": {"robots": 3, "steps": 80, "tick_s": 0.5},
    "asrl": {"concepts": 10, "max_iterations": 60},
    "box-pushing": {"steps": 20, "test_poses": 1},
    "chatter": {"robots": 3, "steps": 60, "radio.range_m": 5},
    "foraging": {"minutes": 2, "pucks": 2, "test_minutes": 1},
    "population": {"groups": [4, 2], "meet_s": 30, "max_s": 15, "test_s": 5, "talkativeness": 0.4},
    "school": {"words": ["spin", "straight", "left", "back"], "max_iterations": 40, "test_rounds": 1},
}

# The noise that has nothing to act on, as the scenario gives no senses or no rewards.
IMMUNE_TO = {"arena": {"reward_noise"}, "chatter": {"sense_noise", "reward_noise"}}

EVERYTHING = {
    "radio": {"loss": 0.2, "burst": 3, "bit_error_rate": 0.01, "checksum": False, "jitter_s": 0.4},
    "sense_noise": {"lost": 0.1, "flipped": 0.1, "late": 0.1},
    "reward_noise": {"lost": 0.1, "flipped": 0.1, "late": 0.1},
    "timeline": [{"at_s": 10, "until_s": 20, "crash": 1}, {"at_s": 25, "restart": 0}],
}


@pytest.fixture(params=SHIPPED)
def scenario(request):
    return request.param


def run(scenario, settings=None, seed=0, **options):
    settings = nested(SMALL[scenario], settings or {})
    return hubbub.run(scenario, seed=seed, transport="inline", **settings, **options)


@cache
def calm_digest(scenario):
    return run(scenario).digest


def test_it_passes_the_conformance_check_under_noise(scenario):
    result = hubbub.check(scenario, **nested(SMALL[scenario], EVERYTHING))
    assert result.radio["fates"]["delivered"] > 0


def test_different_seeds_give_different_runs(scenario):
    assert len({run(scenario, seed=seed).digest for seed in range(3)}) == 3


def test_its_metrics_are_numbers_booleans_or_none_and_include_the_censored(scenario):
    metrics, censored = run(scenario).metrics, find_world(scenario)[1].censored
    assert metrics and all(type(value) in (int, float, bool, type(None)) for value in metrics.values())
    assert not censored or set(censored) & set(metrics)


@pytest.mark.parametrize("robot", [GOSSIP, {0: GOSSIP}, {1: GOSSIP}], ids=["all", "first", "second"])
def test_it_runs_with_a_users_robot(scenario, robot, tmp_path):
    result = run(scenario, {"robot": robot}, out=tmp_path)
    assert result.radio["sent"] > 0 and result.digest != calm_digest(scenario)


@pytest.mark.parametrize("trouble", TROUBLES)
def test_each_trouble_changes_the_run_and_its_robots_keep_running(scenario, trouble):
    result = run(scenario, TROUBLES[trouble])
    assert result.turns > 0 and result.sim_s > 30
    is_immune = {key.partition(".")[0] for key in TROUBLES[trouble]} <= IMMUNE_TO.get(scenario, set())
    assert (result.digest == calm_digest(scenario)) == is_immune


def test_every_setting_has_a_meaning(scenario):
    kind = settings_class(find_world(scenario)[1])
    assert [field.name for field in fields(kind) if not field.metadata.get("meaning")] == []
    assert [name for name, _, meaning in described(kind) if not meaning] == []


@pytest.mark.parametrize("scenario", ["box-pushing", "foraging", "population", "school"])
def test_a_task_reads_its_map_once(scenario, tmp_path):
    settings = nested(SMALL[scenario], {"map": str(write_map(tmp_path, " ".join(["." * 9] * 9)))})
    _, world = find_world(scenario)
    checked = hubbub.checked_settings(settings_class(world), **settings)
    (tmp_path / "map.pgm").unlink()
    assert world(checked).settings.floor.area_m2 == 81


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("asrl", {}),
        ("box-pushing", {"policy": "scripted", "drive": "wheels"}),
        ("foraging", {"protocol": "learned", "drive": "wheels"}),
        ("population", {}),
        ("school", {}),
    ],
)
def test_a_users_brief_cannot_replace_anything_that_stock_robots_are_told(scenario, settings):
    _, world = find_world(scenario)
    kind = settings_class(world)
    for name in world(hubbub.checked_settings(kind, **settings)).brief(0):
        with pytest.raises(hubbub.BadInput, match=rf"brief\.{name} would override"):
            hubbub.checked_settings(kind, **settings, brief={name: 1})
