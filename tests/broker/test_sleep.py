"""Robots that choose the time of their next turn, and go by their own clocks."""

import json
from collections import Counter
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest
from chatter_runs import in_a_row, traced

import hubbub
from hubbub import Act, BadInput, Findings, Robot, RunFailed, Settings, World, cli

FIREFLIES = str(Path(__file__).parents[2] / "examples/fireflies.py")
LISTEN = {"wake_on_message": True}


class Planned(Robot):
    """Its turns take the keywords of `plans[id]` in order, then the last again. It does what it learns."""

    def __init__(self):
        self.plan = list(self.brief["plans"][self.id])

    def on_turn(self, turn):
        learned = turn.time_s, [message.arrived_s for message in turn.heard], turn.senses, turn.reward
        return Act(learned, **self.plan.pop(0) if self.plan[1:] else self.plan[0])


def planned(*plans, steps=3, world="chatter", **settings):
    places = {"positions": in_a_row(len(plans)), "speed_mps": 0, "steps": steps}
    settings |= places if world == "chatter" else {"robots": len(plans)}
    return traced(world, robot=Planned, brief={"plans": plans}, **settings)


def turns_of(run, robot):
    """Each turn's simulated time, own time, times of arrival, senses and reward."""
    return [
        (turns.now_ns / 1e9, *turns.acts[turns.robots.index(robot)][0])
        for turns in run.turns
        if robot in turns.robots
    ]


def times_of(run, robot):
    return [turn[0] for turn in turns_of(run, robot)]


@pytest.mark.parametrize(
    ("plan", "times_s"),
    [
        ([{"sleep_s": 0.7}], [0, 0.7, 1.4, 2.1, 2.8]),
        ([{"sleep_s": 1}], [0, 1, 2]),
        ([{"sleep_s": 1.5}, {}], [0, 1.5, 2]),
        ([{"sleep_s": 0}, {"sleep_s": 1e-12}, {}], [0, 0, 1e-9, 1, 2]),
        ([{"sleep_s": 3}], [0]),
        ([{"sleep_s": 1e18}], [0]),
        ([LISTEN], [0]),
    ],
)
def test_a_sleep_takes_the_place_of_the_regular_turns_and_the_run_lasts_as_long(plan, times_s):
    run = planned(plan, [{}])
    assert (times_of(run, 0), times_of(run, 1), run.result.sim_s) == (times_s, [0, 1, 2], 3)


def test_an_arrival_ends_a_sleep_only_if_the_robot_asked_for_that():
    run = planned(
        [{"sleep_s": 2.5, **LISTEN}], [{"say": [1]}, {}], [{"sleep_s": 2.5}], radio={"delay_s": 0.25}
    )
    assert [turn[:3] for turn in turns_of(run, 0)] == [(0, 0, []), (0.25, 0.25, [0.25]), (2.75, 2.75, [])]
    assert [turn[:3] for turn in turns_of(run, 2)] == [(0, 0, []), (2.5, 2.5, [0.25])]
    assert run.result.metrics["heard"] == 2


@pytest.mark.parametrize(
    "radio",
    [
        {},
        {"airtime_s": 0.2},
        {"jitter_s": 1.5, "duplicate": 0.3, "loss": 0.3},
        {"access": "tdma", "airtime_s": 0.03, "repeats": 1, "loss": 0.4},
        {"access": "csma", "airtime_s": 0.02, "acks": True, "loss": 0.4, "delay_s": 0.01},
        {"acks": True, "loss": 0.5},
        {"preset": "802.15.4", "acks": True, "loss": 0.2},
        {"access": "csma", "airtime_s": 0.1, "sense_s": 0.03, "capture_db": 3, "range_m": [1, 1, 2]},
        {"airtime_s": 0.1, "tx_w": 1, "battery_j": 1},
    ],
)
def test_a_listener_is_woken_at_each_arrival_and_at_no_other_time(radio):
    talker = [{"say": [1], "sleep_s": 0.37}]
    timeline = [{"at_s": 2.23, "until_s": 4.1, "radio": {"access": "aloha", "airtime_s": 0.05}}]
    timeline.append({"at_s": 0.76, "until_s": 1.15, "cut": [0, 1]})
    run = planned(talker, [LISTEN], talker, steps=6, radio=radio, timeline=timeline)
    arrivals_ns = {frame.arrival_ns for frame in run.frames if 1 in frame.listeners and not frame.is_ack}
    wakings = turns_of(run, 1)[1:]
    assert len(wakings) > 10
    assert [turn[0] for turn in wakings] == [time_ns / 1e9 for time_ns in sorted(arrivals_ns)]
    assert all(set(arrived_s) == {time_s} for time_s, _, arrived_s, *_ in wakings)


def test_a_crash_ends_a_sleep_and_the_fresh_robot_starts_awake():
    timeline = [{"at_s": 0.5, "until_s": 2.5, "crash": 0}, {"at_s": 0.5, "restart": 2}]
    sleeper = [{"sleep_s": 2.7, **LISTEN}]
    run = planned(sleeper, [{}, {"say": [1]}, {}], sleeper, steps=4, timeline=timeline)
    assert (times_of(run, 0), times_of(run, 2)) == ([0, 3], [0, 1, 1, 3.7])


class Echo(Robot):
    def on_turn(self, turn):
        return Act(say=[1], wake_on_message=True)


@pytest.mark.parametrize("delay_s", [0, 1e-9])
def test_robots_that_answer_each_other_in_no_time_meet_a_limit(delay_s):
    with pytest.raises(RunFailed, match="robot 0 was woken more than 1,000 times in a millisecond"):
        hubbub.run(
            "chatter", positions=in_a_row(2), robot=Echo, radio={"delay_s": delay_s}, transport="inline"
        )


def test_the_limit_on_wakings_starts_afresh():
    result = hubbub.run(
        "chatter", positions=in_a_row(2), steps=1, robot=Echo, radio={"delay_s": 0.0008}, transport="inline"
    )
    assert result.turns == 2 * 1250


class Ticks(World):
    """Each robot senses the tick, and is paid 1 for it."""

    def run(self, swarm):
        self.log = []
        self.begin(swarm)
        for tick in range(3):
            swarm.reward(dict.fromkeys(swarm.robots, 1))
            done = yield swarm.turn(dict.fromkeys(swarm.robots, tick))
            self.log.append(f"tick {tick}: {done[0] and done[0][0]}")
            yield swarm.wait(1)
        return Findings(remarks=self.log)

    def begin(self, swarm):
        swarm.allow_sleep()


def test_a_woken_robot_has_the_latest_senses_and_all_its_pay_and_the_world_learns_what_it_did():
    run = planned([{"sleep_s": 1.5}], world=Ticks)
    assert turns_of(run, 0) == [(0, 0, [], 0, 1), (1.5, 1.5, [], 1, 1)]
    assert run.result.remarks == ["tick 0: 0.0", "tick 1: None", "tick 2: 1.5"]
    assert turns_of(planned([{"sleep_s": 2.5}], world=Ticks), 0)[1] == (2.5, 2.5, [], 2, 2)


def test_noise_reaches_the_turns_of_woken_robots():
    run = planned([{"sleep_s": 1.5}], world=Ticks, sense_noise={"flipped": 1}, reward_noise={"late": 1})
    assert [turn[3:] for turn in turns_of(run, 0)] == [(0, 0), (-1, 1)]


def test_a_world_can_sense_and_apply_at_the_moment_of_waking():
    class Prompt(Ticks):
        def begin(self, swarm):
            swarm.allow_sleep(
                lambda robots: dict.fromkeys(robots, swarm.now_s),
                lambda done: self.log.append(f"sensed {done[0][2]}"),
            )

    remarks = planned([{"sleep_s": 1.5}], world=Prompt).result.remarks
    assert remarks == ["tick 0: 0.0", "tick 1: None", "sensed 1.5", "tick 2: None"]


def test_the_start_of_a_test_wakes_everyone():
    class Tested(World):
        def run(self, swarm):
            swarm.allow_sleep()
            yield swarm.turn({0: None})
            yield swarm.wait(1)
            yield swarm.start_test()
            yield swarm.turn({0: None})

    assert times_of(planned([LISTEN], world=Tested), 0) == [0, 1]


def test_a_world_that_waits_for_nothing_is_told_so_however_lively_its_robots():
    class Stuck(World):
        def run(self, swarm):
            swarm.allow_sleep()
            yield swarm.turn({0: None})
            yield swarm.clock.event()

    with pytest.raises(RunFailed, match="nothing will cause"):
        planned([{"sleep_s": 1}], world=Stuck)


@pytest.mark.parametrize("sleep", [{"sleep_s": 0}, LISTEN])
def test_a_sleep_in_a_world_that_has_not_allowed_it_is_an_error(sleep):
    class Strict(Ticks):
        def begin(self, swarm):
            pass

    with pytest.raises(RunFailed, match=r"(?s)robot 0 asked to sleep.*swarm.allow_sleep\(\)"):
        planned([sleep], world=Strict)


def sleeping(transport="inline", **sleep):
    class Sleeper(Robot):
        def on_turn(self, turn):
            return Act(**sleep)

    return hubbub.run("chatter", robots=1, steps=2, robot=Sleeper, transport=transport)


@pytest.mark.parametrize(
    ("name", "value"),
    [*(("sleep_s", value) for value in (-1, nan, -inf, "1", True, (1,))), ("wake_on_message", "no")],
)
def test_a_bad_sleep_is_refused_by_name(name, value):
    with pytest.raises(RunFailed, match=f"robot 0 gave {name}=.*, but {name} is"):
        sleeping(**{name: value})


@pytest.mark.parametrize("transport", ["inline", "process"])
def test_a_sleep_may_be_one_of_numpys_numbers_but_not_just_any_object(transport):
    assert sleeping(transport, sleep_s=np.float32(0.5), wake_on_message=np.False_).turns == 4
    with pytest.raises(RunFailed, match="robot 0 answered with something that cannot be sent"):
        sleeping(transport, sleep_s=object())


def test_times_and_timers_go_by_each_robots_own_clock():
    clocks = {"drift_ppm": [0, 100_000], "offset_s": [0, -5]}
    run = planned([{"say": [1]}, {}], [{"sleep_s": 1.1}], clocks=clocks, radio={"delay_s": 0.5}, steps=2)
    assert [turn[:3] for turn in turns_of(run, 0)] == [(0, 0, []), (1, 1, [])]
    assert [turn[:3] for turn in turns_of(run, 1)] == [(0, -5, []), (1, -3.9, [-4.45])]


def test_one_number_spreads_the_clocks_by_the_seed():
    def drawn(seed):
        run = planned(*[[{}]] * 100, clocks={"drift_ppm": 100, "offset_s": 2}, steps=2, seed=seed)
        starts_s, seconds_s = (np.array([act[0][0] for act in turns.acts]) for turns in run.turns)
        return starts_s, (seconds_s - starts_s - 1) * 1e6

    offsets_s, drifts_ppm = drawn(1)
    assert 0 <= offsets_s.min() < 0.2 and 1.8 < offsets_s.max() <= 2
    assert -100 <= drifts_ppm.min() < -80 and 80 < drifts_ppm.max() <= 100
    assert not np.allclose(drawn(2)[1], drifts_ppm)


@pytest.mark.parametrize(
    "clocks", [{"drift_ppm": -5}, {"drift_ppm": []}, {"drift_ppm": [-1e6]}, {"offset_s": "x"}]
)
def test_bad_clocks_are_refused(clocks):
    with pytest.raises(BadInput, match=f"clocks.{next(iter(clocks))}"):
        hubbub.run("chatter", clocks=clocks)


def test_a_scenario_may_have_a_setting_of_its_own_called_clocks():
    class ShopSettings(Settings):
        clocks: int = 3

    class Shop(Ticks):
        settings: ShopSettings

    assert [turn[1] for turn in turns_of(planned([{}], world=Shop, clocks=5), 0)] == [0, 1, 2]


def test_the_trace_shows_sleeps_and_own_times(tmp_path, capsys):
    brief = {"plans": [[{"say": [1]}], [{"sleep_s": 0.7, **LISTEN}]]}
    settings = {"clocks": {"offset_s": [0, 10]}, "radio": {"delay_s": 0.5}, "transport": "inline"}
    hubbub.run(
        "chatter", positions=in_a_row(2), steps=1, robot=Planned, brief=brief, out=tmp_path, **settings
    )
    assert cli.main(["trace", str(tmp_path), "--kind", "turn", "--kind", "header"]) == 0
    header, *_, turn = map(json.loads, capsys.readouterr().out.splitlines())
    assert header["clocks"] == {"drifts_ppm": [0, 0], "offsets_ns": [0, 10**10]}
    assert (turn["time_s"], turn["own_time_s"], turn["heard"][0]["arrived_s"]) == (0.5, 10.5, 10.5)
    assert (turn["sleep_s"], turn["wake_on_message"]) == (0.7, True)


def test_sleepers_give_one_digest_on_every_transport():
    settings = {"robots": 3, "steps": 6, "robot": FIREFLIES, "seed": 1}
    settings["radio"] = {"jitter_s": 0.05, "loss": 0.2, "acks": True}
    settings["clocks"] = {"drift_ppm": 500, "offset_s": 9}
    settings["timeline"] = [{"at_s": 2.5, "until_s": 3.5, "crash": 1}]
    digests = {
        hubbub.run("chatter", transport=each, **settings).digest for each in ("inline", "process", "tcp")
    }
    assert len(digests) == 1


def fireflies(seed, **radio):
    """Ten for a minute, and the times at which each flashed."""
    clocks = {"drift_ppm": 100, "offset_s": 50}
    run = traced(
        "chatter",
        robots=10,
        steps=60,
        robot=FIREFLIES,
        radio={"range_m": 10, **radio},
        clocks=clocks,
        seed=seed,
    )
    return run, [(frame.sender, frame.said_ns) for frame in run.frames]


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_fireflies_synchronise_unless_they_are_muted(seed):
    for muted in False, True:
        _, flashes = fireflies(seed, muted=muted)
        together = Counter(time_ns for _, time_ns in flashes if time_ns > 40e9)
        assert set(together.values()) == ({1} if muted else {10})


def test_fireflies_take_one_turn_for_each_flash_and_each_arrival():
    run, flashes = fireflies(2, airtime_s=0.001)
    starts = {(robot, 0) for robot in range(10)}
    arrivals = {(listener, frame.arrival_ns) for frame in run.frames for listener in frame.listeners}
    turns = [(robot, turns.now_ns) for turns in run.turns for robot in turns.robots]
    assert len(flashes) >= 600
    assert sorted(turns) == sorted(starts | set(flashes) | arrivals)
