"""The floor and the basis behaviours, with no engine and no decisions."""

import math
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from maps import write_map
from scipy.spatial.distance import pdist

from hubbub import checked_settings
from hubbub.agents.behaviours.foraging import Readings, behave
from hubbub.agents.behaviours.mind import NOWHERE, Mind
from hubbub.agents.foraging.body import obey, senses_of
from hubbub.agents.foraging.on_wheels import WheeledForager
from hubbub.agents.foraging.terms import Cue, Senses
from hubbub.broker.jobs import Recipe
from hubbub.noise.chance import Chance
from hubbub.scenarios.foraging.drives import ByBehaviours
from hubbub.scenarios.foraging.field import Field
from hubbub.scenarios.foraging.settings import ForagingSettings
from hubbub.scenarios.foraging.world import Foraging

PROCEED, STOP, SEND, FOLLOW = range(4)


def world_of(**values):
    return Foraging(checked_settings(ForagingSettings, **values))


class Floor:
    """Runs each robot's behaviours in plain Python, on nothing but its own row of the readings."""

    def __init__(self, *routes, seed=0, **values):
        world = world_of(**{"robots": len(routes) or 4} | values)
        robots, self.build = range(world.settings.robots), world.build
        self.swarm = SimpleNamespace(
            chance=Chance(seed), allow_sleep=list, robots=robots, crashed=set(), replaced=[]
        )
        self.field = Field(world.settings, self.swarm, world.zones, "test")
        self.arena, self.homes = self.field.arena, [(zone.middle, zone.home) for zone in world.zones]
        self.minds = [Mind(robot) for robot in robots]
        self.scans = [[[NOWHERE] * 48 for _ in range(self.build.scans())] for _ in robots]
        if routes:
            self.arena.pucks[self.arena.patches_under(self.arena.pucks) < 0] = 4.5, 4.5
            self.arena.place([(start.real, start.imag, np.angle(goal - start)) for start, goal in routes])
            for robot, (_, goal) in enumerate(routes):
                self.do(robot, (FOLLOW, round(10 * goal.real), round(10 * goal.imag)))

    def do(self, robot, do):
        assert obey(self.minds[robot], do, self.build)

    def tick(self):
        self.field.step()
        rows = zip(*(array.tolist() for array in self.arena.sense(*Readings._fields).values()))
        own = zip(self.minds, self.scans, rows)
        self.arena.drive(
            [behave(mind, scans, Readings(*row), self.build, self.homes) for mind, scans, row in own]
        )

    def until(self, cue, robot=0):
        self.tick()
        while self.minds[robot].cue != cue:
            assert self.field.time_s < 200
            self.tick()
        return Senses(*senses_of(self.minds[robot]))


def head_on(*stoppers, **values):
    """The bumps of one meeting, and the seconds that the two robots lost in it."""
    floor = Floor((1 + 2j, 4.5 + 2j), (4 + 2.02j, 0.5 + 2.02j), **values)
    floor.until(Cue.MET)
    assert pdist(floor.arena.places) == pytest.approx(0.8, abs=0.08) and floor.minds[1].cue == Cue.MET
    for robot in stoppers:
        floor.do(robot, STOP)
    while any(mind.is_meeting for mind in floor.minds):
        floor.tick()
    return floor.arena.bumps.sum(), sum(mind.lost_s for mind in floor.minds)


def test_the_world_runs_the_behaviours_exactly_as_each_robot_would_on_its_own_readings():
    alone, run = (Floor(robots=6, arena_m=3, body={"ray_noise_m": 0.005}) for _ in range(2))
    run.swarm.wait = run.swarm.move = run.swarm.reward = lambda *_: None
    run.swarm.turn = dict.fromkeys
    drive = ByBehaviours(run.field, run.swarm, run.build, Chance(0))
    alone.minds = [Mind(*record) for record in drive._minds.tolist()]
    while run.field.time_s < 60:
        steps, answer = drive.go_on(), None
        with pytest.raises(StopIteration):
            while True:
                answer = steps.send(answer)
    for _ in range(run.field.ticks):
        alone.tick()
    assert alone.arena.poses == pytest.approx(run.arena.poses, abs=1e-6)
    assert alone.field.delivered == run.field.delivered > 0 and run.arena.bumps.sum() > 0


@pytest.mark.parametrize("seed", range(3))
def test_whatever_robots_choose_each_puck_is_in_a_patch_in_a_gripper_or_at_home(seed):
    floor, rng = Floor(seed=seed, robots=6, arena_m=3, patch_pucks=1 + seed), Random(seed)
    arena, pickups = floor.arena, 0
    while floor.field.time_s < 90:
        before = arena.carrying.copy()
        floor.tick()
        pickups += ((before < 0) & (arena.carrying >= 0)).sum()
        if rng.random() < 0.1:
            floor.do(
                rng.randrange(6), rng.choice([STOP, SEND, (FOLLOW, rng.randint(-9, 40), rng.randint(-9, 40))])
            )
        carried = (arena.carrying >= 0).sum()
        assert 1 <= (arena.patches_under(arena.pucks) < 0).sum() - carried <= 1 + seed
        assert floor.field.delivered == pickups - carried
    assert floor.field.delivered > 0


def test_a_round_trip_takes_what_the_speeds_and_handling_times_add_up_to():
    floor = Floor((3 + 3j, 4.5 + 4.5j))
    senses = floor.until(Cue.PICKED_UP)
    assert floor.field.time_s == pytest.approx((1.5 * math.sqrt(2) - 0.15) / 0.15 + 3, abs=0.6)
    assert (senses.have_puck, senses.near_pucks, senses.pucks_x_dm, senses.pucks_y_dm) == (1, 1, 45, 45)
    began_s = floor.field.time_s
    while not floor.field.delivered:
        floor.tick()
    back_m, turn_rad = 3.5 * math.sqrt(2) - 0.15, math.pi - 0.5
    assert floor.field.time_s - began_s == pytest.approx(turn_rad / 0.7 + back_m / 0.15, abs=0.8)
    assert floor.minds[0].at_home


def test_two_who_proceed_head_on_bump_and_if_just_one_stops_they_lose_least():
    (bumps, rude_s), (no_bumps, polite_s), (_, stand_off_s) = head_on(), head_on(0), head_on(0, 1)
    assert (bumps, no_bumps) == (2, 0) and rude_s >= 2 * 8
    assert 0 < polite_s < 0.8 * min(rude_s, stand_off_s)


def test_robots_that_pass_through_each_other_lose_more_by_stopping():
    (bumps, rude_s), (_, polite_s) = head_on(solid=False), head_on(0, solid=False)
    assert bumps == 0 and rude_s < polite_s
    assert head_on(body={"solid": False}) == (bumps, rude_s)


def test_a_wall_is_no_robot_and_a_robot_finds_its_way_round_it():
    floor, cues = Floor((1 + 2j, 4 + 2j), walls=[[2.5, 1.2, 2.5, 3]]), set()
    while floor.minds[0].knows_pucks:
        floor.tick()
        cues.add(floor.minds[0].cue)
    assert floor.arena.places[0] == pytest.approx([4, 2], abs=0.2) and floor.field.time_s < 45
    assert Cue.FOUND_NONE in cues and Cue.MET not in cues and floor.arena.bumps.sum() == 0


@pytest.mark.parametrize("heading_rad", [0.1, -0.1, -1.5, 3])
def test_a_robot_that_touches_a_wall_gets_clear_of_it(heading_rad):
    floor = Floor((2 + 1j, 3 + 3j))
    floor.arena.place([(2, 0.15, heading_rad)])
    floor.until(Cue.FOUND_NONE)
    assert floor.field.time_s < 45


def test_a_hundred_robots_have_a_home_and_a_patch_for_every_four():
    floor = Floor(robots=100)
    assert sum(shape.label == "home" for shape in floor.field.draw()) == 25
    assert (floor.arena.patches_under(floor.arena.pucks) < 0).sum() == 25 * 8


def test_no_robot_can_reach_a_puck_from_home():
    (zone,) = world_of(robots=1, arena_m=4, home_m=1.5, body={"radius_m": 0.6}).zones
    assert abs(zone.spots - zone.home).min() - 0.25 > 1.5 / math.sqrt(2) + 0.6


def test_on_a_map_no_home_or_patch_is_in_a_room_that_robots_cannot_reach(tmp_path):
    rooms = write_map(tmp_path, " ".join([".....#........."] * 5))
    zones = world_of(map=rooms).zones
    assert len(zones) == 2 and min(min(zone.home.real, *zone.spots.real) for zone in zones) > 6


def test_on_a_map_learning_agents_can_be_sent_anywhere_on_its_floor(tmp_path):
    hall = write_map(tmp_path, " ".join(["." * 12] * 4), origin=[-2, 20, 0])
    spaces = world_of(map=hall).spaces()
    assert (min(spaces["says"]), max(spaces["says"])) == ((-15, 205), (95, 235))
    assert (spaces["senses"]["x_dm"][1], spaces["senses"]["y_dm"][1]) == (100, 240)


def test_robots_on_wheels_in_one_process_keep_one_list_of_homes():
    world = world_of(robots=16, drive="wheels")
    briefs = [world.brief(robot) | {"policy": "greedy"} for robot in range(2)]
    one, other = (Recipe(0, WheeledForager, 0, brief, {}).build() for brief in briefs)
    assert briefs[0]["homes"] is briefs[1]["homes"] and one.brief["homes"] is other.brief["homes"]
    assert one.homes is other.homes and [home for _, home in one.homes] == [zone.home for zone in world.zones]
