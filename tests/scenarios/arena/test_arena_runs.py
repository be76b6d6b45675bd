from math import pi

import pytest

import hubbub


def run(**settings):
    return hubbub.run("arena", seed=1, transport="inline", **settings)


class Still(hubbub.Robot):
    def on_turn(self, turn):
        return hubbub.Act()


class Straight(hubbub.Robot):
    def on_turn(self, turn):
        return hubbub.Act(do=(0.1, 0))


def test_a_robot_drives_at_its_speed_until_a_wall_stops_it():
    metrics = run(robot=Straight, positions=[[0.5, 0.5, 0]], arena_m=1, steps=100).metrics
    assert metrics["distance_m"] == pytest.approx(0.5 - 0.085, abs=1e-6) and metrics["bumps"] == 1


def test_alignment_and_the_largest_group_are_those_of_the_last_poses():
    positions = [[1, 1, 0], [2, 1, 0], [3, 1, 0], [4.01, 1, pi]]
    metrics = run(robot=Still, positions=positions, steps=2).metrics
    assert metrics["alignment"] == pytest.approx(0.5) and metrics["largest_group"] == 3
