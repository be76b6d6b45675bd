"""The floor and the basis behaviours, with no robots' minds."""

import math
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from hubbub.agents.foraging.terms import Cue, Senses
from hubbub.noise.chance import Chance
from hubbub.scenarios.foraging.arena import Arena
from hubbub.scenarios.foraging.settings import ForagingSettings


def arena_of(seed=0, **values):
    return Arena(ForagingSettings(**values), Chance(seed))


def placed(*routes, **values):
    """Robots that each face a goal, with the pucks out of the way in the far corner."""
    arena = arena_of(robots=len(routes), **values)
    arena.zones["patch"], arena.zones["pucks"] = 4.5 + 4.5j, 8
    for robot, (start, goal) in zip(arena.robots, routes):
        robot["place"], robot["trail"], robot["goal"] = start, start, goal
        robot["heading"] = np.angle(goal - start)
    return arena


def until(arena, cue, robot=0):
    while not (robot in arena.advance() and arena.cues[robot] == cue):
        assert arena.time_s < 200
    return Senses(*arena.senses(robot))


def head_on(*stoppers, **values):
    """The bumps of one meeting, and the seconds that each robot lost in it."""
    arena = placed((1 + 2j, 4.5 + 2j), (4 + 2.02j, 0.5 + 2.02j), **values)
    until(arena, Cue.MET)
    for robot in stoppers:
        arena.stop(robot)
    until(arena, Cue.PARTED)
    return arena.bumps, [arena.time_lost_s(robot) for robot in (0, 1)]


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.integers(0, 2**32), st.integers(2, 36), st.sampled_from([3.0, 5.0, 8.3]), st.integers(1, 8))
def test_whatever_robots_choose_none_overlaps_jumps_or_leaves_and_no_puck_is_lost(
    seed, robots, side_m, pucks
):
    arena, rng = arena_of(seed, robots=robots, arena_m=side_m, patch_pucks=pucks), Random(seed)
    while arena.time_s < 120:
        before, before_s = arena.places.copy(), arena.time_s
        for robot in arena.advance():
            rng.choice([arena.stop, arena.send, lambda robot: None])(robot)
            arena.follow(robot, rng.uniform(-1, 10), rng.uniform(-1, 10))
        assert pdist(arena.places).min() >= 0.3
        assert 0.15 <= arena.places.min() <= arena.places.max() <= side_m - 0.15
        # A tick's 3 cm is a tenth of a robot's width, so none can pass through another.
        assert np.hypot(*(arena.places - before).T).max() <= 0.15 * (arena.time_s - before_s) + 1e-9
        assert arena.zones["pucks"].min() >= 0
        somewhere = arena.zones["pucks"].sum() + arena.robots["have_puck"].sum() + arena.delivered
        assert somewhere == arena.floor["laid"].item()


def test_a_round_trip_takes_what_the_speeds_and_handling_times_add_up_to():
    arena = placed((3 + 3j, 4.5 + 4.5j))
    senses = until(arena, Cue.PICKED_UP)
    out_m = 1.5 * math.sqrt(2) - 0.5
    assert arena.time_s == pytest.approx(out_m / 0.15 + 3, abs=0.4)
    assert (senses.have_puck, senses.near_pucks, senses.pucks_x_dm, senses.pucks_y_dm) == (1, 1, 45, 45)
    began_s = arena.time_s
    while not arena.delivered:
        arena.advance()
    back_m, turn_rad = 3.5 * math.sqrt(2) - 0.5, math.pi - 0.5
    assert arena.time_s - began_s == pytest.approx(turn_rad / 0.7 + back_m / 0.15 + 2, abs=0.8)
    assert Senses(*arena.senses(0)).at_home


def test_two_who_proceed_head_on_bump_and_lose_at_least_their_escapes():
    bumps, lost_s = head_on()
    assert bumps == 1
    assert min(lost_s) >= 8


def test_if_one_stops_the_other_gets_round_it_and_together_they_lose_less():
    bumps, lost_s = head_on(0)
    assert bumps == 0
    assert lost_s[0] > lost_s[1] > 0
    assert sum(lost_s) < min(sum(head_on()[1]), sum(head_on(0, 1)[1]))


def test_robots_that_pass_through_each_other_lose_time_only_by_stopping():
    assert head_on(solid=False) == (0, [0, 0])
    # The other covers the 0.8 m between them.
    assert head_on(0, solid=False) == (0, [pytest.approx(0.8 / 0.15, abs=0.5), 0])


def test_a_mirrored_meeting_gives_mirrored_paths():
    arenas = [placed((1 + 2.5j, 4.5 + 2.5j), (4 + y * 1j, 0.5 + y * 1j)) for y in (2.6, 2.4)]
    for arena in arenas:
        while arena.time_s < 25:
            arena.advance()
    assert arenas[0].bumps == 1
    assert arenas[0].places == pytest.approx([0, 5] + [1, -1] * arenas[1].places)


def test_a_robot_gets_round_one_that_has_crashed_in_its_way():
    arena = placed((1 + 2j, 4 + 2j), (2.5 + 2j, 1 + 2j))
    arena.halt({1})
    arena.follow(0, 4, 2)
    until(arena, Cue.FOUND_NONE)
    assert arena.bumps == 0
    assert arena.places[1].tolist() == [2.5, 2]


def test_a_hundred_robots_have_a_home_and_a_patch_for_every_four():
    arena = arena_of(robots=100)
    arena.advance()
    assert arena.side_m == 25
    assert arena.zones["pucks"].sum() + arena.robots["have_puck"].sum() == 25 * 8
    assert sum(shape.label == "home" for shape in arena.draw()) == 25
