"""A world that gives its senses as arrays, and plain robots in it."""

from math import inf, nan

import numpy as np
import pytest

import hubbub
from hubbub import Act, Findings, Robot, World
from hubbub.broker.trace_reader import TraceReader, Turns


class Ladder(World):
    """At step s, robot r senses 10 s + r. What the robots did is the run's `learned`."""

    def run(self, swarm):
        swarm.allow_sleep()
        ids, level, done = np.array(swarm.robots), np.zeros(len(swarm.robots)), []
        for step in range(self.settings.brief.get("steps", 3)):
            level[:] = 10 * step + ids
            senses = {"level": level, "pair": np.stack([ids, -ids], 1), "odd": ids % 2 == 1}
            done.append((yield swarm.turn_all(senses, do_width=2)))
            level[:] = -1  # no robot may see this
            swarm.reward({0: 0.5})
            yield swarm.wait(1)
        return Findings(learned=np.array(done))


class Reader(Robot):
    def on_turn(self, turn):
        return Act(do=turn.senses and (turn.senses["level"], turn.reward), say=[self.id])


def done(robot, **settings):
    return hubbub.run(Ladder, robot=robot, seed=1, **{"transport": "inline"} | settings).learned


def test_a_robot_gets_its_row_as_plain_values():
    class Strict(Robot):
        def on_turn(self, turn):
            row = {"level": 10 * turn.time_s + self.id, "pair": (self.id, -self.id), "odd": self.id == 1}
            assert repr(turn.senses) == repr(row)
            return Act(do=np.array([self.id, 2], "f4"))

    assert done(Strict, robots=2).tolist() == [[[0, 2], [1, 2]]] * 3


def test_rewards_arrive_and_the_row_of_a_crashed_robot_is_nan():
    found = done(Reader, robots=2, timeline=[{"at_s": 1, "until_s": 2, "crash": 1}])
    np.testing.assert_equal(found, [[[0, 0], [1, 0]], [[10, 0.5], [nan, nan]], [[20, 0.5], [21, 0]]])


@pytest.mark.parametrize("do", [1.0, (1,), (1, 2, 3), (1, nan), (nan, nan), (inf, 0), "ab", b"ab", ("1", 2)])
def test_a_do_that_is_not_two_finite_numbers_names_the_robot(do):
    class Wrong(Robot):
        def on_turn(self, turn):
            return Act(do=[None, (0, 0), do, (0, 0)][self.id])

    with pytest.raises(hubbub.RunFailed, match=r"robot 2 gave do=.* takes 2 finite numbers, or None"):
        done(Wrong)


def test_a_sleeper_wakes_to_its_last_senses_and_its_do_comes_with_the_next_turn():
    class Napper(Robot):
        def on_turn(self, turn):
            return Act(do=(turn.senses["level"], turn.time_s), sleep_s=1.5)

    np.testing.assert_equal(done(Napper, robots=1)[:, 0], [[0, 0], [nan, nan], [10, 1.5]])


def test_senses_are_lost_flipped_and_late_at_their_rates():
    def levels(**noise):
        return done(Reader, robots=1000, sense_noise=noise, radio={"muted": True})[1:, :, 0]

    true = levels()
    assert np.isnan(levels(lost=0.2)).mean() == pytest.approx(0.2, abs=0.03)
    assert (levels(flipped=0.2) == -true).mean() == pytest.approx(0.2, abs=0.03)
    late = levels(late=0.2, late_turns=2)
    assert np.isnan(late[0]).mean() == pytest.approx(0.2, abs=0.04)
    assert (late[1] == true[1] - 20).mean() == pytest.approx(0.2, abs=0.04)


def test_the_trace_has_what_each_robot_got_and_processes_agree(tmp_path):
    settings = {"robot": Reader, "robots": 3, "seed": 1, "sense_noise": {"lost": 0.4}}
    settings["timeline"] = [{"at_s": 2, "crash": 0}]
    result = hubbub.run(Ladder, out=tmp_path, **settings)
    assert result.digest == hubbub.run(Ladder, transport="inline", **settings).digest
    trace = TraceReader(tmp_path / "trace.msgpack")
    batches = [record for record in trace if isinstance(record, Turns)]
    assert trace.digest == result.digest
    assert [batch.robots for batch in batches] == [[0, 1, 2], [0, 1, 2], [1, 2]]
    for batch, rows in zip(batches, result.learned):
        levels = [senses["level"] if senses else nan for senses in batch.senses]
        np.testing.assert_equal(levels, rows[batch.robots, 0])
    assert hubbub.report(tmp_path)


@pytest.mark.parametrize(
    ("senses", "why"),
    [
        ({"a": [1, 2]}, r"senses\['a'\] has shape \(2,\), but needs a row for each of 4 robots"),
        ({"a": list("wxyz")}, "must hold numbers"),
        ({0: [1, 2, 3, 4]}, "For ids, use swarm.turn"),
    ],
)
def test_senses_of_the_wrong_form_are_explained(senses, why):
    class Careless(World):
        def run(self, swarm):
            yield swarm.turn_all(senses, 2)

    with pytest.raises(hubbub.RunFailed, match=why):
        hubbub.run(Careless, robot=Reader, transport="inline")


@pytest.mark.parametrize("level", [np.uint8(200), np.int8(-128)])
def test_a_flipped_integer_is_its_negative_whatever_its_type_can_hold(level):
    class Gauge(World):
        def run(self, swarm):
            return Findings(learned=(yield swarm.turn_all({"level": np.full(1, level)}, do_width=2)))

    result = hubbub.run(Gauge, robot=Reader, robots=1, sense_noise={"flipped": 1}, transport="inline")
    assert result.learned[0, 0] == -int(level)
