from math import inf, nan, pi

import numpy as np
import pytest
from maps import write_map
from scipy.sparse.csgraph import connected_components

import hubbub
from hubbub.base.floor_plan import FloorPlan
from hubbub.broker.trace_reader import Scene, TraceReader, Turns
from hubbub.reports.replay.page import replay_page
from hubbub.reports.stored_run import Window
from hubbub.scenarios.arena.measures import largest_group


def run(scenario="arena", **settings):
    return hubbub.run(scenario, seed=1, transport="inline", **settings)


def turns_of(folder, robot):
    """Its senses and `do`, by time."""
    return {
        record.now_ns / 1e9: (record.senses[row], record.acts[row][0])
        for record in TraceReader(folder / "trace.msgpack")
        if type(record) is Turns
        for row in np.flatnonzero(np.equal(record.robots, robot))
    }


class Briefed(hubbub.Robot):
    """Gives its `do` once."""

    def on_turn(self, turn):
        return hubbub.Act(self.brief.pop("do", None), [1], sleep_s=self.brief.get("sleep_s"))


def straight(**settings):
    return run(**{"robot": Briefed, "brief.do": (0.1, 0), "steps": 100} | settings)


def test_a_do_holds_until_a_wall_stops_the_robot():
    metrics = straight(positions=[[0.5, 0.5, 0]], arena_m=1).metrics
    assert metrics["distance_m"] == pytest.approx(0.5 - 0.085) and metrics["bumps"] == 1
    assert metrics["coverage"] == 3 / 25  # cells of 0.2 m


def test_alignment_and_the_largest_group_are_those_of_the_living():
    settings = {"robot": Briefed, "positions": [[1, 1, 0], [2, 1, 0], [3, 1, 0], [4.01, 1, pi]], "steps": 2}

    def measured(**more):
        metrics = run(**settings, **more).metrics
        return round(metrics["alignment"], 9), metrics["largest_group"]

    assert measured() == (0.5, 3) and measured(walls=[[2.5, 0, 2.5, 2]]) == (0.5, 2)
    assert measured(timeline=[{"at_s": 0, "crash": 1}]) == (round(1 / 3, 9), 1)


@pytest.mark.parametrize(
    ("more", "group"),
    [
        ({}, 3),
        ({"timeline": [{"at_s": 0.1, "radio": {"range_m": 0.7}}]}, 2),
        ({"timeline": [{"at_s": 0, "until_s": 0.1, "radio": {"range_m": 0.7}}]}, 3),
        ({"radio.range_m": [0.1, 2, 2]}, 2),
        ({"walls": [[1.2, 0, 1.2, 2]], "radio.wall_db": 9.0}, 3),  # 30 log10(1 / 0.5) is 9.03 dB
        ({"walls": [[1.2, 0, 1.2, 2]], "radio.wall_db": 9.1}, 2),
    ],
)
def test_the_largest_group_follows_the_radios_reach_as_it_stands(more, group):
    metrics = run(robot=Briefed, positions=[[1, 1], [1.5, 1], [2.5, 1]], steps=2, **more).metrics
    assert metrics["largest_group"] == group


@pytest.mark.parametrize("apart_m", [0.05, 0.08, 0.3, 9])
def test_the_largest_group_is_scipys(apart_m):
    places, plan = np.random.default_rng(0).random((200, 2)), FloorPlan([[0.4, -1, 0.4, 2]])
    is_near = np.hypot(*(places[:, None] - places).T) <= apart_m
    is_same_side = np.equal.outer(*[places[:, 0] < 0.4] * 2)
    for walls, links in (None, is_near), (plan, is_near & is_same_side):
        group = largest_group(places, np.full(200, apart_m), hubbub.RadioSettings(), walls)
        assert group == np.bincount(connected_components(links)[1]).max()


def test_a_crashed_robot_stops_and_its_successor_counts_from_zero(tmp_path):
    timeline, body = [{"at_s": 2, "until_s": 5, "crash": 0}], {"sensors": ["odometry"]}
    result = straight(positions=[[1, 1, 0]], arena_m=9, timeline=timeline, body=body, out=tmp_path)
    turns = turns_of(tmp_path, 0)
    assert result.metrics["distance_m"] == pytest.approx(0.7)
    assert [turns[time_s][0]["odometry"][0] for time_s in (1.9, 5, 6)] == pytest.approx([0.19, 0, 0.1])


def test_a_sleeper_drives_on_and_wakes_to_the_last_ticks_senses(tmp_path):
    more = {"brief.sleep_s": 2.55, "body.sensors": ["pose"], "out": tmp_path}
    result = straight(positions=[[1, 1, 0]], arena_m=9, **more)
    woken = {time_s: senses["pose"][0] for time_s, (senses, _) in turns_of(tmp_path, 0).items()}
    assert woken == pytest.approx({0: 1, 2.55: 1.25, 5.1: 1.51, 7.65: 1.76})
    assert result.metrics["distance_m"] == pytest.approx(1)


class Listener(hubbub.Robot):
    def on_turn(self, turn):
        for message in turn.heard:
            return hubbub.Act((message.distance_m * 1e-9, message.bearing_rad * 1e-9))
        return hubbub.Act(say=[1])


def test_a_messages_bearing_is_from_the_listeners_heading_and_positive_to_the_left(tmp_path):
    run(robot=Listener, positions=[[1, 1, pi / 4], [1, 1.5, pi]], steps=2, out=tmp_path)
    measured = np.array([turns_of(tmp_path, robot)[0.1][1] for robot in (0, 1)]) * 1e9
    assert measured == pytest.approx(np.array([[0.5, pi / 4], [0.5, pi / 2]]))


def test_one_map_stops_both_robots_and_the_radio(tmp_path):
    path = write_map(tmp_path, "..#..?.", resolution=0.25)
    result = straight(map=path, positions=[[0.25, 0.125, 0], [1, 0.125, 0]])
    assert result.metrics["distance_m"] == pytest.approx(0.25 - 0.085) and result.metrics["bumps"] == 2
    assert not result.radio["fates"].get("delivered") and result.metrics["largest_group"] == 1


@pytest.mark.parametrize("do", [1, (1, 2, 3), (0.1, nan), (inf, 0), "go", (0.1, "left"), {"speed": 1}])
def test_a_do_that_is_not_two_finite_numbers_names_the_robot(do):
    class Wrong(hubbub.Robot):
        def on_turn(self, turn):
            return hubbub.Act(do)

    with pytest.raises(hubbub.RunFailed, match=r"robot 2 gave do=.*2 finite numbers"):
        run(robot={2: Wrong})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"robots": 41, "arena_m": 1}, "robots is 41, but so many of radius 0.085 m do not fit on 1 m²"),
        ({"robots": 38, "arena_m": 1}, r"room for only \d\d of 38 robots"),
        (
            {"positions": [[1, 1]], "walls": [[1.05, 0, 1.05, 2]]},
            r"robot 0 .* \[1.0, 1.0\]: it overlaps a wall",
        ),
        ({"positions": [[1, 1], [1.1, 1]]}, "robot 1 .* overlaps robot 0"),
        ({"positions": [[1, 3]], "arena_m": 2}, "outside the square"),
        ({"positions": [[1, 1]], "arena_m": 2, "boxes": [{"x_m": 1, "y_m": 1}]}, "robot 0 .* overlaps box 0"),
        ({"boxes": [{"x_m": 0.1, "y_m": 1}]}, "box 0 .* overlaps a wall"),
        ({"boxes": [{"x_m": 1, "y_m": 1}] * 2}, "box 1 .* overlaps box 0"),
        ({"pucks": [[-1, 1]]}, "puck 0 .* outside"),
        ({"pucks": 3, "arena_m": 2, "patches": [{"radius_m": 3, "home": True}]}, "no floor for pucks"),
        ({"pucks": 10**5, "arena_m": 2, "patches": [{"radius_m": 3, "home": True}]}, "no floor for pucks"),
        ({"robots": 995, "arena_m": 5}, r"room for only 9\d\d of 995 robots"),
        ({"positions": [[0, 0], [1, 1]]}, "robot 0 .* the edge of the square from 0 to arena_m=1.17"),
        ({"positions": [[1, 1, 90]]}, "a heading is in radians"),
        ({"positions": [[1, 2e6]]}, "outside the square"),
        ({"walls": [[2, -2, 2, 2], [-2, -2, 2, -2]]}, r"walls\[1\] lies outside the square"),
        ({"boxes": [hubbub.Box(length_m=-1)]}, r"boxes\[0\].length_m is -1"),
        ({"patches": [{"width_m": 1}]}, "either radius_m, or width_m and height_m"),
        ({"positions": [[1]]}, r"\[x, y\] or"),
        ({"positions": [[1, 1]], "robots": 2}, "positions places 1"),
        ({"body.top_speed_mps": 1e4}, "Lower that speed, or tick_s"),
        ({"body.sensors": ["sonar"]}, "sonar"),
    ],
)
def test_what_cannot_be_set_up_is_refused_with_the_reason(settings, words):
    with pytest.raises(hubbub.BadInput, match=words):
        run(**settings)


def test_too_many_pairs_within_reach_are_refused(monkeypatch):
    monkeypatch.setattr("hubbub.scenarios.arena.physics.pairs._MOST_PAIRS", 1000)
    run(robots=40, steps=1, body={"ray_m": 99})  # 780 pairs of robots, and 160 with a wall
    with pytest.raises(hubbub.BadInput, match=r"over 1,000 pairs .* Shorten body\.ray_m"):
        run(robots=50, steps=1, body={"ray_m": 99})


@pytest.mark.parametrize(
    ("things", "side_m"),
    [
        ({"walls": [[3, 0, 3, 7]]}, 7),
        ({"patches": [{"x_m": 2, "y_m": 1, "width_m": 4, "height_m": 2}]}, 4),
        ({"boxes": [{"x_m": 1, "y_m": 5, "length_m": 0.6, "depth_m": 0.8}]}, 5.5 + 0.17),
        ({"pucks": [[6, 1]], "positions": [[1, 1]]}, 6.17),
        ({"lights": [{"x_m": 99}], "robots": 6}, pi**0.5),
    ],
)
def test_the_square_is_large_enough_for_all_that_lies_on_the_floor(things, side_m):
    assert hubbub.checked_settings(hubbub.ArenaSettings, **things).arena_m == pytest.approx(side_m)


def test_settings_may_be_objects_or_tables_and_are_checked_outside_a_run_too(tmp_path):
    tables = {"boxes": [{"x_m": 1, "y_m": 1}], "body": {"rays": 8}, "steps": 5}
    objects = tables | {"boxes": [hubbub.Box(x_m=1, y_m=1)], "body": hubbub.BodySettings(rays=8)}
    result = run(**objects, out=tmp_path)
    assert result.digest == run(**tables).digest == run(tmp_path / "settings.toml").digest
    assert not result.remarks
    with pytest.raises(hubbub.BadInput, match="sonar"):
        hubbub.checked_settings(hubbub.ArenaSettings, body={"sensors": ["sonar"]})


@pytest.mark.parametrize("x_m", [1.5, 2.5, 9], ids=["wall", "unknown", "off the map"])
def test_a_start_outside_a_maps_free_pixels_is_refused(tmp_path, x_m):
    with pytest.raises(hubbub.BadInput, match="outside the map's free space"):
        run(map=write_map(tmp_path, ".#?."), positions=[[x_m, 0.5]])


def test_a_refused_place_changes_nothing():
    arena = hubbub.Arena(hubbub.ArenaSettings(robots=2, arena_m=2), seeds=[0, 1])
    before = arena.poses.copy()
    with pytest.raises(hubbub.BadInput, match="overlaps robot 0"):
        arena.place(robots=[[1, 1, 0], [1, 1.1, 0]], copies=[1])
    with pytest.raises(ValueError, match="robot 3 cannot drive"):
        arena.drive([[0, 0]] * 3 + [[nan, 0]])
    assert (arena.poses == before).all()


class PushingSettings(hubbub.ArenaSettings):
    boxes: list[hubbub.Box] = hubbub.setting([hubbub.Box(x_m=1, y_m=1)], "The box")


class Pushing(hubbub.World):
    settings: PushingSettings
    stock_robot = Briefed

    def run(self, swarm):
        arena = hubbub.Arena(self.settings, swarm)
        start = arena.poses[0, 2]
        arena.place(robots=[[0.5, 1, 0]])
        for _ in range(self.settings.steps):
            yield from arena.tick()
        return hubbub.Findings({"box_x_m": arena.boxes[0, 0], "start": start})

    def draw(self):
        return [hubbub.Circle(2, 1, 0.1, "green", "goal")]


def test_a_users_world_gets_bodies_and_their_picture_and_starts_as_a_copy_of_its_seed(tmp_path):
    settings = {"robots": 1, "arena_m": 3}
    metrics = straight(scenario=Pushing, out=tmp_path, **settings).metrics
    assert metrics["box_x_m"] == pytest.approx(1.5 + 0.085 + 0.15, abs=0.02)
    assert metrics["start"] == hubbub.Arena(PushingSettings(**settings), seeds=[1]).poses[0, 2]
    trace = TraceReader(tmp_path / "trace.msgpack")
    floor, box, goal = [record for record in trace if type(record) is Scene][-1].shapes
    assert (floor.width_m, box.x_m, goal.label) == (3, metrics["box_x_m"], "goal")
    assert trace.header.robot_radius_m == 0.085 and len(trace.header.rays["rays_m"][1]) == 24


@pytest.mark.parametrize("has_map", [False, True])
def test_a_far_light_or_a_wide_patch_does_not_shrink_the_replays_floor(tmp_path, has_map):
    floor = {"map": write_map(tmp_path, ".. ..")} if has_map else {"arena_m": 2}
    run(steps=2, lights=[{"x_m": 1e3}], patches=[{"radius_m": 50}], out=tmp_path / "run", **floor)
    left, bottom, right, top = replay_page(tmp_path / "run", Window())[1]["bounds"]
    assert -0.5 < left == bottom < 0 and 2 < right == top < 2.5


def test_a_sweep_varies_the_body(tmp_path):
    vary = {"body.top_speed_mps": [0.02, 0.05]}
    study = hubbub.sweep("arena", vary, positions=[[1, 1]], arena_m=2, steps=10, runs=1, jobs=1, out=tmp_path)
    assert sorted(row["distance_m"] for row in study.rows) == pytest.approx([0.02, 0.05])


def test_a_run_that_is_refused_as_it_starts_leaves_its_folder_to_the_corrected_one(tmp_path):
    class InTheWall(hubbub.ArenaTask):
        def prepare(self):
            self.arena.place([(0, 0, 0)])

    with pytest.raises(hubbub.BadInput, match="overlaps a wall"):
        run(InTheWall, robots=1, out=tmp_path)
    assert run(steps=1, out=tmp_path).outcome == "finished"


def test_the_usual_square_has_room_for_large_robots():
    assert run(robots=9, steps=1, body={"radius_m": 0.5}).settings["arena_m"] == 3 * 4 * 0.5
