"""A floor with too little room is refused before any run, and one that passes suits every seed."""

from math import sqrt
from random import Random

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import hubbub
from hubbub.settings.plan import make_plan


def arena_of(seeds, **settings):
    return hubbub.Arena(make_plan("arena", settings).settings, seeds=seeds)


@pytest.mark.parametrize(
    ("scenario", "fixed", "grid", "words"),
    [
        ("arena", {"robots": 38}, {"arena_m": [3, 1]}, "arena_m=1, there is room for only"),
        (
            "arena",
            {"arena_m": 2, "patches": [{"radius_m": 3, "home": True}]},
            {"pucks": [0, 3]},
            "pucks=3, there is next to no floor",
        ),
        ("box-pushing", {"arena_m": 8}, {"light_m": [2, 30]}, "light_m=30.0, there is no room for the box"),
        (
            "foraging",
            {"obstacles": [{"x_m": 2.5, "y_m": 2.5, "length_m": 4, "depth_m": 4}]},
            {"arena_m": [10, 5]},
            "arena_m=5.0, the floor has no room for a home",
        ),
        (
            "population",
            {"robots": 30},
            {"arena_m": [5, 1.2]},
            "arena_m=1.2, group 0.s room has space for only",
        ),
        ("school", {}, {"arena_m": [5, 1.2]}, "arena_m=1.2, .* next to no room"),
    ],
)
def test_a_study_with_a_cell_that_has_no_room_does_not_start(tmp_path, scenario, fixed, grid, words):
    with pytest.raises(hubbub.BadInput, match=words):
        hubbub.sweep(scenario, grid, **fixed, runs=1, jobs=1, out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_a_world_of_your_own_can_refuse_a_cell(tmp_path):
    class Pen(hubbub.World):
        @classmethod
        def check_room(cls, settings):
            if settings.robots > 3:
                raise hubbub.BadInput("the pen holds three.")

    with pytest.raises(hubbub.BadInput, match="in the cell robots=4, the pen holds three"):
        hubbub.sweep(Pen, {"robots": [3, 4]}, runs=1, jobs=1, out=tmp_path)


def test_a_check_that_is_no_class_method_is_explained():
    class Pen(hubbub.World):
        def check_room(self, settings):
            pass

    with pytest.raises(hubbub.BadInput, match=r"Pen cannot be made: .* check_room is a @classmethod"):
        hubbub.run(Pen, transport="inline")


def test_robots_that_fit_only_by_luck_fit_with_every_seed_or_with_none():
    """The rows of a lattice miss this corridor, and random places often jam in it."""
    walls = [[0, y_m, 2, y_m] for y_m in (0.155, *np.arange(0.45, 2, 0.15).tolist())]
    endings = set()
    for robots in (2, 6, 9):
        try:
            settings = make_plan("arena", {"robots": robots, "arena_m": 2, "walls": walls}).settings
        except hubbub.BadInput:
            endings.add("refused")
            continue
        arena = hubbub.Arena(settings, seeds=range(30))
        places = arena.by_copy(arena.places)
        assert arena.has_room(arena.places, 0.085).all()
        assert min(pdist(each).min() for each in places) >= 0.17
        endings.add("all at random" if len(np.unique(places, axis=0)) == 30 else "some as in the check")
    assert endings == {"all at random", "some as in the check", "refused"}


def test_pucks_that_find_floor_only_by_luck_find_it_with_every_seed():
    home = {"x_m": 1, "y_m": 1, "radius_m": 1.265, "home": True}  # all but the corners
    arena = arena_of(range(20), robots=1, arena_m=2, pucks=2, patches=[home])
    assert (arena.patches_under(arena.pucks) == -1).all()
    assert arena.has_room(arena.pucks, 0.085).all()
    assert 1 < len(np.unique(arena.by_copy(arena.pucks), axis=0)) < 20


@pytest.mark.parametrize("robots", [*range(1, 12), 1000])
def test_the_least_square_that_is_not_tried_has_room_in_rows(robots, monkeypatch):
    monkeypatch.setattr("hubbub.scenarios.arena.placing._ROBOT_ROUNDS", 0)
    radius_m = Random(robots).uniform(0.01, 3)
    arena = arena_of([1], robots=robots, arena_m=4 * radius_m * sqrt(robots), body={"radius_m": radius_m})
    assert arena.has_room(arena.places, radius_m).all()
