"""The behaviours in the arena, with no engine and no decisions."""

from itertools import islice
from math import cos, degrees, pi, radians
from random import Random

import numpy as np
import pytest
from pytest import approx

from hubbub.agents.behaviours.light import locate
from hubbub.agents.behaviours.pushing import STAND, Pushing
from hubbub.agents.box_pushing.terms import FIND_BOX, FORWARD, LEFT, RIGHT, STOP
from hubbub.scenarios.box_pushing.settings import BoxSettings
from hubbub.scenarios.box_pushing.yard import Yard

EXACT = {"speed_noise": 0, "heading_noise_deg": 0}
FAN_RAD = BoxSettings().light_rad


class Team:
    def __init__(self, seed=0, **values):
        settings = BoxSettings(**values)
        self.yard = Yard(settings)
        self.yard.set_out(Random(seed))
        self.arena, self.felt, self.driven = self.yard.arena, [], []  # the last two of robot 0
        self.robots = [
            Pushing(settings.build(robot), Random(robot), lambda key, robot=robot: self.feel(robot, key))
            for robot in range(settings.robots)
        ]
        self.do()

    def feel(self, robot, key):
        reading = self.arena.sense(key)[key][robot].tolist()
        if robot == 0:
            self.felt.append(reading)
        return reading

    def do(self, *behaviours):
        for robot, behaviour in zip(self.robots, behaviours):
            robot.begin(behaviour)
        for _ in range(400):
            if not any(wheels := [next(robot.motion, None) for robot in self.robots]):
                return
            self.driven += filter(None, wheels[:1])
            self.arena.drive([each or STAND for each in wheels])
            self.arena.step()

    def along_and_behind_m(self):
        """Each robot's place in the box's frame, with x to the right."""
        x_m, y_m, angle_rad = self.yard.box
        places = (self.arena.places - (x_m, y_m)) @ (1, 1j) * np.exp(-1j * angle_rad)
        return places.real, -places.imag


@pytest.mark.parametrize("bearing_deg", range(-120, 121, 40))
def test_five_cosines_give_a_lights_bearing_and_distance(bearing_deg):
    readings = [max(cos(radians(bearing_deg) - each), 0) / (1 + 3**2) for each in FAN_RAD]
    assert locate(readings, FAN_RAD) == approx((radians(bearing_deg), 3))


def test_a_light_that_fewer_than_two_sensors_see_is_behind_and_at_no_known_distance():
    assert locate([0] * 5, FAN_RAD) == (pi, None)
    assert locate([0, 0, 0, 0, 0.1], FAN_RAD) == (approx(radians(-162)), None)


@pytest.mark.parametrize(
    "values", [{}, {"start_gap_m": 1}, {"box_length_m": 1.2}, {"robots": 4}, {"robots": 8}], ids=str
)
def test_from_anywhere_along_the_box_the_outer_robots_find_its_ends_and_all_square_up(values):
    for seed in range(8):
        team = Team(seed, **values)
        along_m, behind_m = team.along_and_behind_m()
        order, half_m = along_m.argsort(), team.yard.settings.box_length_m / 2
        assert [team.robots[robot].end for robot in order] == [1, *[0] * (len(order) - 2), -1]
        assert all(robot.in_place for robot in team.robots)
        assert half_m - abs(along_m[order[[0, -1]]]) == approx([0.2, 0.2], abs=0.07)
        assert behind_m == approx(0.1 + 0.15, abs=0.025)
        assert np.degrees(team.arena.headings_rad - team.yard.box[2]) == approx(90, abs=3)


def test_robots_start_anywhere_along_the_box_and_in_either_order():
    yard, rng, starts = Team().yard, Random(0), []
    for _ in range(200):
        yard.set_out(rng)
        starts.append(yard.arena.places[:, 0] - yard.box[0])
    assert np.mean([first < second for first, second in starts]) == approx(0.5, abs=0.1)
    assert np.histogram(np.ravel(starts), 4, (-1, 1))[0].min() > 60


@pytest.mark.parametrize(
    ("behaviours", "ahead_m", "turn_deg"),
    [
        ((FORWARD, FORWARD), 0.15, 0),
        ((LEFT, LEFT), 0.15 * cos(radians(25)), 0),
        ((STOP, FORWARD), 0.075, degrees(0.15 / 1.9)),  # about the robot that stands
        ((FORWARD, STOP), 0.075, -degrees(0.15 / 1.9)),
        ((FIND_BOX, FIND_BOX), 0, 0),
    ],
)
def test_a_pair_of_behaviours_moves_the_box_as_the_levers_say(behaviours, ahead_m, turn_deg):
    team = Team(keep_order=True, **EXACT)
    team.do(FORWARD, FORWARD)  # which takes up the slack
    before = team.yard.box.copy()
    team.do(*behaviours)
    _, moved_m, turned_rad = team.yard.box - before
    # Wheels slip for up to a quarter of the stride, as the box starts to move.
    assert moved_m == approx(0.875 * ahead_m, rel=1 / 7, abs=0.003)
    assert degrees(turned_rad) == approx(0.875 * turn_deg, rel=1 / 7, abs=0.2)


def test_a_robots_wheels_follow_from_its_own_readings_alone():
    team, script = Team(3, robots=3), [FORWARD, LEFT, FIND_BOX, RIGHT, STOP] * 4
    for behaviour in script:
        team.do(behaviour, FORWARD, LEFT)
    felt = iter(team.felt)
    alone = Pushing(team.yard.settings.build(0), Random(0), lambda key: next(felt))
    driven = list(islice(alone.motion, 400))
    for behaviour in script:
        alone.begin(behaviour)
        driven += islice(alone.motion, 400)
    assert driven == team.driven and len(driven) > 100
