"""Values at the edge of what worlds and robots may give: the run is right, and its files read back."""

import json
from decimal import Decimal
from math import inf, nan
from pathlib import Path

import msgpack
import numpy as np
import pytest
import simpy

import hubbub
from hubbub import Act, Findings, Robot, World
from hubbub.base.payload import MAX_DEPTH
from hubbub.broker.record.picture import Circle, Table
from hubbub.broker.trace_reader import Frames, Plot, Scene, TraceReader, Turns
from hubbub.cli import main
from hubbub.noise.chance import Chance
from hubbub.noise.radio.stages.stage import Stage

SAYER = f"{Path(__file__).parent}/odd_robots.py:Sayer"
DEEPEST = MAX_DEPTH - 2  # the act and its `say` are the other two


class Echo(Robot):
    def on_turn(self, turn):
        return Act(do=turn.reward, say=[turn.senses])


def run(story, out=None, robot=Echo, robots=2, transport="inline", shown=None, **settings):
    world = type("Odd", (World,), {"run": lambda _, swarm: story(swarm)} | (shown or {}))
    return hubbub.run(world, robot=robot, robots=robots, seed=0, transport=transport, out=out, **settings)


def records(folder, kind):
    return [record for record in TraceReader(folder / "trace.msgpack") if isinstance(record, kind)]


def talk(swarm):
    for _ in range(2):
        yield swarm.turn(dict.fromkeys(swarm.robots))
        yield swarm.wait(1)


def nest(depth):
    value = 7
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    "wait",
    [
        lambda swarm: swarm.wait(np.int32(5)),
        lambda swarm: swarm.wait(np.uint8(5)),
        lambda swarm: swarm.wait(np.float32(5)),
        lambda swarm: swarm.wait(np.float16(5)),
        lambda swarm: swarm.clock.timeout(5e9),
        lambda swarm: swarm.clock.timeout(np.int64(5 * 10**9)),
        lambda swarm: simpy.Timeout(swarm.clock, 5e9 + 0.25),
        lambda swarm: swarm.wait(5) | swarm.clock.timeout(inf),
    ],
)
def test_five_seconds_are_the_same_in_any_type(wait, tmp_path):
    def story(swarm, wait=wait):
        yield wait(swarm)
        yield from talk(swarm)

    assert run(story, tmp_path).digest == run(lambda swarm: story(swarm, lambda _: swarm.wait(5))).digest
    assert [turns.now_ns for turns in records(tmp_path, Turns)] == [5 * 10**9, 6 * 10**9]


@pytest.mark.parametrize("seconds", [1e12, inf])
def test_a_run_that_outlasts_the_clock_fails_and_keeps_its_files(tmp_path, seconds):
    def story(swarm):
        yield swarm.wait(seconds)

    with pytest.raises(hubbub.RunFailed, match="beyond 9,000,000,000 s"):
        run(story, tmp_path)
    assert "limit of the clock" in hubbub.report(tmp_path).read_text()


@pytest.mark.parametrize(
    ("reward", "twice"),
    [
        (np.int8(100), 200),
        (np.True_, 2),
        (np.float16(60000), 120000),
        (np.longdouble(0.5), 1),
        (np.array([200, 1], np.uint8), (400, 2)),
        ((True, False), (2, 0)),
    ],
)
def test_rewards_add_up_as_pythons_numbers(reward, twice):
    def story(swarm):
        swarm.reward({0: reward})
        swarm.reward({np.int8(0): reward})
        assert (yield swarm.turn({0: None})) == {0: twice}

    assert run(story).turns == 1


@pytest.mark.parametrize("kind", [np.int64, np.uint8, np.int32])
def test_numpys_ids_and_keys_give_the_same_draws(kind):
    def story(swarm, kind=kind):
        for _ in range(10):
            yield swarm.turn({kind(robot): 1 for robot in swarm.robots})

    noise = {"sense_noise": {"flipped": 0.5}, "reward_noise": {"lost": 0.5}}
    noise["shown"] = {"misread": lambda _, senses, rng: rng.random()}
    assert run(story, **noise).digest == run(lambda swarm: story(swarm, int), **noise).digest
    chance = Chance(1)
    assert chance.rng(np.str_("x"), kind(3), (kind(4),)).random() == chance.rng("x", 3, (4,)).random()
    assert chance.draw(kind(3), 1, kind(2)) == chance.draw(3, 1, 2)


def test_a_record_of_any_size_reads_back(tmp_path):
    class Bore(Robot):
        def on_turn(self, turn):
            return Act(say=[bytes(900_000)])

    def story(swarm):
        yield swarm.turn(dict.fromkeys(swarm.robots))

    run(story, tmp_path, Bore, robots=80)
    assert hubbub.report(tmp_path).exists()
    assert [len(frame.body) for each in records(tmp_path, Frames) for frame in each.frames] == [900_000] * 80
    (tmp_path / "trace.msgpack").unlink()


ODD = [None, "tall", [1, 2], np.ones(1), 10**30, nan, {(1, 2): 3}, range(2), object(), "\ud800", nest(2000)]
ODD += [Decimal("1.5"), np.longdouble(1), {"a": 1}.keys(), 1j, True, nest(900), nest(200_000)]


@pytest.mark.parametrize("odd", ODD, ids=lambda odd: type(odd).__name__)
def test_whatever_a_world_shows_its_run_is_the_same_and_has_a_replay(odd, tmp_path, capsys):
    def story(swarm):
        swarm.move([[0, 0], [1, 0]], [0.5], [True] * 3)
        swarm.plot(odd, odd)
        swarm.plot("plain", np.float32(0.5))
        for rows in odd, [odd], [[odd]]:
            swarm.show(Table(odd, odd, rows))
        yield from talk(swarm)
        return Findings({}, tables=[Table(1, [2, 3], [[4, 5]])], remarks=[6])

    shapes = [Circle(odd, 0, 1), Circle(0, 0, 1, odd, odd)]
    shown = {"draw": lambda _: shapes, "robot_radius_m": odd, "sense_names": odd, "action_names": odd}
    assert run(story, tmp_path, shown=shown).digest == run(story).digest
    assert records(tmp_path, Plot)[1].value == 0.5
    assert records(tmp_path, Scene)[0].shapes[-1].radius_m == 1
    assert hubbub.report(tmp_path, gif=odd is None).exists()
    assert main(["trace", str(tmp_path)]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["kind"] == "end"


def test_a_stage_may_use_numpys_values(tmp_path):
    class Mangle(Stage):
        def apply(self, frames):
            for frame in frames:
                frame.doubled, frame.garbled = np.int8(1), {np.int64(1 - frame.sender): np.arange(2)}

    run(talk, tmp_path, radio={"stages": [Mangle]})
    frame = records(tmp_path, Frames)[0].frames[0]
    assert (frame.doubled, frame.garbled) == (True, {1: [0, 1]})


@pytest.mark.parametrize("transport", ["inline", "process"])
@pytest.mark.parametrize("body", ["empty", "full", "time", DEEPEST + 1, 1000, 5000])
def test_a_body_that_cannot_be_sent_names_its_robot_on_any_transport(body, transport):
    cause = "extension types" if isinstance(body, str) else "nested more than 200 deep"
    with pytest.raises(hubbub.RunFailed, match=f"robot 1 answered with .*{cause}"):
        run(talk, robot=SAYER, transport=transport, brief={"body": body})


def test_the_deepest_body_crosses_any_transport_and_is_printed_whole(tmp_path, capsys):
    options = {"robot": SAYER, "brief": {"body": DEEPEST}}
    assert run(talk, tmp_path, transport="process", **options).digest == run(talk, **options).digest
    assert hubbub.report(tmp_path).exists()
    assert main(["trace", str(tmp_path), "--robot", "0", "--kind", "turn"]) == 0
    assert capsys.readouterr().out.count("$map") == DEEPEST


@pytest.mark.parametrize("senses", [msgpack.ExtType(1, b""), msgpack.Timestamp(1), nest(201)], ids=range(3))
def test_senses_that_cannot_be_sent_are_the_worlds_fault_and_stay_out_of_the_trace(senses, tmp_path):
    def story(swarm):
        yield swarm.turn({0: None, 1: senses})

    with pytest.raises(hubbub.RunFailed, match="the world cannot give robot 1 its senses"):
        run(story, tmp_path)
    assert records(tmp_path, Turns) == []


@pytest.mark.parametrize("at_s", [0.5, 1])
def test_a_world_sees_a_crash_as_soon_as_its_time_has_come(at_s):
    class Lookout(World):
        def run(self, swarm):
            yield swarm.wait(1)
            return Findings({"down": len(swarm.crashed)})

    timeline = [{"at_s": at_s, "crash": 0}, {"at_s": 1.001, "crash": 1}]
    result = hubbub.run(Lookout, robot=Echo, robots=2, timeline=timeline, transport="inline")
    assert result.metrics == {"down": 1}
