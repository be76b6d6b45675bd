"""The link decides who is reached before the air is shared."""

import math

import numpy as np
import pytest
from chatter_runs import Scripted, in_a_row, near_rate, talk, together, traced

import hubbub
from hubbub import Act, BadInput, Findings, Link, Robot, RunFailed, Stage, World
from hubbub.base.floor_plan import FloorPlan

ACCESS = [
    *({"access": each, "airtime_s": 0.3} for each in ("turns", "tdma", "aloha", "slotted-aloha", "csma")),
    {"preset": "802.15.4", "range_m": 5, "airtime_s": 0.3},
    {"access": "aloha", "airtime_s": 0.02, "capture_db": 20},
]
CLOSE = [[0, 0], [0, 1], [2, 0], [2, 1]]
WALL = [[1, -5, 1, 5]]


def run(positions, radio, steps=12, **settings):
    fixed = {"speed_mps": 0, "robot": Scripted, "brief": {"chance": 0.8}, "arena_m": 100}
    return traced("chatter", positions=positions, steps=steps, radio=radio, **fixed | settings)


def story(run):
    """All that happened within each pair."""
    frames = sorted(run.frames, key=lambda frame: (frame.sender, frame.number))
    return [(f.sender, f.number, f.start_ns, f.end_ns, f.fate(f.sender ^ 1)) for f in frames], [
        run.heard(robot) for robot in range(4)
    ]


class Rooms(Link):
    def rssi_dbm(self, pairs):
        return np.where(pairs.sender // 2 == pairs.listener // 2, pairs.rssi_dbm, -np.inf)


@pytest.mark.parametrize("acks", [False, True])
@pytest.mark.parametrize("access", ACCESS, ids=lambda radio: " ".join(map(str, radio.values())))
def test_two_pairs_that_are_kept_apart_behave_as_two_pairs_far_apart(access, acks, tmp_path):
    radio = {"range_m": 5, "acks": acks, "loss": 0.1} | access
    apart = story(run([[0, 0], [0, 1], [50, 0], [50, 1]], radio))
    (table := tmp_path / "links.csv").write_text("src,dst,pdr\n0,1,1\n1,0,1\n2,3,1\n3,2,1\n")
    cuts = [{"cut": [one, other]} for one in (0, 1) for other in (2, 3)]
    assert story(run(CLOSE, radio, walls=WALL)) == apart
    assert story(run(CLOSE, radio, timeline=[{"partition": [[0, 1]]}])) == apart
    assert story(run(CLOSE, radio, timeline=cuts)) == apart
    assert story(run(CLOSE, radio | {"links": table})) == apart
    assert story(run(CLOSE, radio | {"link": Rooms})) == apart
    assert story(run(CLOSE, radio)) != apart


@pytest.mark.parametrize(("distance_m", "fate"), [(0.99, "delivered"), (1.01, "out_of_range")])
def test_each_wall_takes_its_decibels_off_the_range(distance_m, fate):
    # Two walls of 15 dB leave a tenth of the range, as 30 log 10 is 30.
    walls = [[0.3, -1, 0.3, 1], [0.6, -1, 0.6, 1]]
    assert run([[0, 0], [distance_m, 0]], {"range_m": 10, "wall_db": 15}, 1, walls=walls, brief={}).fates == {
        fate: 2
    }


def test_a_loss_for_walls_is_remarked_on_if_the_radio_never_meets_any():
    class Building(World):
        def run(self, swarm):
            swarm.set_floor_plan(FloorPlan(WALL))
            yield swarm.wait(1)

    def remarks(world, **settings):
        return hubbub.run(world, radio={"wall_db": 6}, transport="inline", **settings).remarks

    assert remarks("chatter", steps=1) == ["radio.wall_db has no effect without walls or a map."]
    assert remarks("chatter", steps=1, walls=WALL) == remarks(Building) == []


def test_a_fade_can_carry_a_frame_through_a_wall():
    # The wall takes one standard deviation at what is otherwise the edge of the range.
    radio = {"range_m": 2, "wall_db": 6, "shadowing_db": 6}
    fates = run([[0, 0], [2, 0]], radio, 500, walls=WALL, brief={}).fates
    assert near_rate(fates["delivered"], 1000, 0.1587)


def test_a_range_for_each_sender_makes_links_one_way():
    run = talk([[0, 0], [3, 0], [5, 0]], 2, {"range_m": [2, 4]})
    assert [[sender for _, sender, _ in run.heard(robot)] for robot in range(3)] == [[1], [2], [1]]


def test_carrier_sense_goes_by_who_reaches_the_robot_not_by_whom_it_reaches():
    radio = {"range_m": [5, 1], "access": "csma", "airtime_s": 0.45, "offset_s": 0.4, "backoffs": 0}
    run = talk([[0, 0], [3, 0]], 40, radio)
    assert "channel_busy" in run.link(1, 0) and "channel_busy" not in run.link(0, 1)


def test_a_cut_takes_hold_of_waiting_frames_and_lets_go_at_its_end():
    timeline = [{"at_s": 0.25, "until_s": 0.5, "cut": [0, 1]}]
    run = talk(together(2), 1, {"airtime_s": 0.1}, timeline, talkers=[0], copies=7)
    assert run.link(0, 1) == ["delivered"] * 2 + ["cut"] * 3 + ["delivered"] * 2


def test_a_measured_link_loses_by_the_row_of_its_time_and_still_interferes(tmp_path):
    (table := tmp_path / "links.csv").write_text(
        "datetime,src,dst,pdr\n2020-01-01 00:00:00,0,2,0.3\n"
        "2020-01-01 00:10:00,0,2,1\n2020-01-01 00:00:00,1,2,0\n"
    )
    alone = talk(together(3), 700, {"links": table}, talkers=[0])
    assert near_rate(alone.link(0, 2)[:600].count("lost"), 600, 0.7)
    assert set(alone.link(0, 2)[600:]) == {"delivered"} and set(alone.link(0, 1)) == {"out_of_range"}
    assert alone.result.radio["loss"]["measured"] == alone.fates["lost"] / 700
    both = talk(together(3), 3, {"links": table, "access": "slotted-aloha", "airtime_s": 0.1})
    assert set(both.link(0, 2)) == {"collided"}


class Foggy(Link):
    def pdr(self, pairs):
        self.figures["asked"] = self.figures.get("asked", 0) + len(pairs.sender)
        return self.brief["pdr"]


def test_a_users_link_takes_parameters_that_a_sweep_varies():
    settings = {"positions": together(2), "speed_mps": 0, "steps": 3, "radio.link": Foggy}
    study = hubbub.sweep("chatter", {"radio.brief.pdr": [0, 1]}, runs=1, jobs=1, **settings)
    assert [row["heard"] for row in study.rows] == [0, 4]


@pytest.mark.parametrize("pdr", [1.5, [1, 1, 1]])
def test_a_link_that_gives_nonsense_is_named(pdr):
    with pytest.raises(RunFailed, match=r"Foggy\.pdr .*must give"):
        talk(together(2), 1, {"link": Foggy, "brief": {"pdr": pdr}})


class Surveyor(Robot):
    def on_turn(self, turn):
        heard = [(each.distance_m, each.bearing_rad, each.rssi_dbm) for each in turn.heard]
        return Act(heard, say=[0] if self.id == 0 else [])


class Survey(World):
    """Robot 1 faces north, with robot 0 at 2 m to its west."""

    stock_robot = Surveyor

    def run(self, swarm):
        swarm.move([(0, 0), (2, 0)], [0, math.pi / 2])
        heard = []
        for _ in range(self.settings.brief["turns"]):
            heard += (yield swarm.turn(dict.fromkeys(swarm.robots)))[1]
            yield swarm.wait(1)
        return Findings(learned=heard)


def surveyed(turns=2, transport="inline", **radio):
    settings = {"robots": 2, "radio": {"range_m": 20} | radio, "brief": {"turns": turns}}
    return hubbub.run(Survey, seed=1, transport=transport, **settings).learned


def test_a_receiver_measures_only_what_the_settings_say():
    everything = {"measures": ["distance", "bearing", "rssi"]}
    assert list(surveyed()[0]) == [None, None, None]
    assert list(surveyed(measures=["bearing"])[0]) == [None, pytest.approx(math.pi / 2), None]
    assert surveyed(**everything)[0] == pytest.approx((2, math.pi / 2, -70))  # a tenth of the range: 30 dB
    assert surveyed(transport="process", **everything) == surveyed(**everything)


def test_measures_have_the_noise_that_is_set():
    spreads = {"distance_noise_m": 0.1, "bearing_noise_rad": 0.2, "rssi_noise_db": 3}
    found = np.array(surveyed(401, measures=["distance", "bearing", "rssi"], **spreads))
    errors = (found - (2, math.pi / 2, -70)) / list(spreads.values())
    assert (abs(errors.mean(axis=0)) < 4 / 20).all() and (
        abs(errors.std(axis=0) - 1) < 4 / math.sqrt(800)
    ).all()
    assert abs(np.corrcoef(errors.T)[np.triu_indices(3, 1)]).max() < 4 / 20


class Ruler(Stage):
    def apply(self, frames):
        for _ in frames:
            self.figures.setdefault(self.brief["name"], []).append(self.space.places[1][0])


class Departure(World):
    stock_robot = Surveyor

    def run(self, swarm):
        for x_m in 1, 2, 3:
            swarm.move([(0, 0), (x_m, 0)])
            yield swarm.turn({0: None})
            yield swarm.wait(1)
        yield swarm.wait(9)
        yield swarm.turn({})
        return Findings(learned=swarm.figures)


def test_a_stage_sees_the_places_of_a_frames_start_and_hands_figures_to_the_world():
    radio = {"stages": [Ruler], "brief": {"name": "x"}, "airtime_s": 1.2}  # starts at 0, 1.2 and 2.4 s
    assert hubbub.run(Departure, robots=2, radio=radio, transport="inline").learned == {"x": [1, 2, 3]}


def test_a_robot_at_exactly_its_range_is_reached_whatever_else_is_on():
    assert talk(in_a_row(2), 1, {"range_m": [1], "measures": ["rssi"]}).fates == {"delivered": 2}
    assert talk(together(2), 1, {"range_m": [0]}).fates == {"delivered": 2}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"radio.range_m": []}, "empty list"),
        ({"radio.measures": ["range"]}, "one of distance, bearing, rssi"),
        ({"radio.links": "nowhere.csv"}, r"nowhere\.csv"),
        ({"timeline": [{"radio": {"preset": "802.15.4"}}]}, "hardware cannot change"),
    ],
)
def test_bad_link_settings_are_refused(settings, message):
    with pytest.raises(BadInput, match=message):
        hubbub.run("chatter", **settings)


def test_a_waiting_frame_is_measured_only_if_measures_are_on_when_it_starts():
    radio = {"airtime_s": 0.4, "measures": ["distance"]}
    change = [{"at_s": 0.1, "radio": {"measures": [], "range_m": 5}}]
    frames = talk(in_a_row(3), 1, radio, change, talkers=[0], copies=2).frames
    assert [(frame.listeners, getattr(frame, "measured", None)) for frame in frames] == [
        ((1,), {1: (1.0, None, None)}),
        ((1, 2), None),
    ]


def test_carrier_sense_under_fading_is_the_same_across_a_partition_as_far_apart():
    radio = {"access": "csma", "airtime_s": 0.3, "shadowing_db": 6, "range_m": 1.2}
    apart = story(run([[0, 0], [0, 1], [50, 0], [50, 1]], radio))
    assert story(run(CLOSE, radio, timeline=[{"partition": [[0, 1]]}])) == apart


def test_a_worlds_test_starts_with_a_fresh_link():
    class Tiring(Link):
        frames = 0

        def pdr(self, pairs):
            self.frames += 1
            return self.frames == 1

    class Tested(World):
        def run(self, swarm):
            for _ in range(2):
                yield swarm.start_test()
                for _ in range(2):
                    yield swarm.turn({0: None})
                    yield swarm.wait(1)

    fates = traced(Tested, robots=2, robot=Scripted, radio={"link": Tiring}).link(0, 1)
    assert fates == ["delivered", "lost"] * 2
