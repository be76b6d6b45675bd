"""Array robots get what plain robots get, and give one digest however their rows are grouped."""

import random
from math import nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from radio_cases import random_radio, random_timeline, random_walls

import hubbub
from hubbub import Act, Acts, ArrayRobot, Findings, Robot, World
from hubbub.broker import array_inboxes
from hubbub.broker.trace_reader import TraceReader, Turns
from hubbub.noise.radio.receptions import Receptions


class Row(World):
    """Robots stand 1 m apart and sense 10 s + id at step s. What they did is the run's `learned`."""

    def run(self, swarm):
        swarm.allow_sleep()
        ids, done = np.array(swarm.robots), []
        swarm.move(np.stack([ids, 0 * ids], 1), np.zeros(len(ids)))
        for step in range(6):
            done.append((yield swarm.turn_all({"level": 10.0 * step + ids, "odd": ids % 2 == 1}, do_width=5)))
            swarm.reward(ids / 4)
            yield swarm.wait(1)
        return Findings(learned=np.array(done))


class Summer(Robot):
    """Does sums of all that it gets, in which the order of its messages counts."""

    def __init__(self):
        self.turns = 0

    def on_turn(self, turn):
        self.turns += 1
        words = extras = 0.0
        for message in turn.heard:
            words = 2 * words + (message.sender + (message.body[1] if type(message.body) is tuple else -1))
            extras += message.arrived_s + (message.distance_m or 0)
        level = turn.senses["level"] if turn.senses else -1
        say = [np.array([self.id, self.turns], "f4")] if (self.id + self.turns) % 3 else []
        sleep_s = self.brief.get("sleep_s") if self.id % 2 else None
        do = level, turn.time_s, words, extras, turn.reward
        return Act(do, say, sleep_s=sleep_s, wake_on_message=bool(sleep_s) and self.id == 1)


class Summers(ArrayRobot):
    def __init__(self):
        self.turns = np.zeros(len(self.ids), int)

    def on_turns(self, turns):
        self.turns[turns.rows] += 1
        ids, counts, heard = self.ids[turns.rows], self.turns[turns.rows], turns.heard
        words, extras = np.zeros((2, len(ids)))
        for row, word in zip(heard.row, heard.sender + np.nan_to_num(heard.body[:, 1], nan=-1)):
            words[row] = 2 * words[row] + word
        distances_m = 0 if heard.distance_m is None else np.nan_to_num(heard.distance_m)
        np.add.at(extras, heard.row, heard.arrived_s + distances_m)
        level = np.nan_to_num(turns.senses["level"], nan=-1)
        acts = Acts(np.stack([level, turns.time_s, words, extras, turns.reward], 1))
        acts.say, acts.speaks = np.stack([ids, counts], 1).astype("f4"), (ids + counts) % 3 > 0
        if sleep_s := self.brief.get("sleep_s"):
            acts.sleep_s, acts.wake_on_message = np.where(ids % 2, sleep_s, nan), ids == 1
        return acts


def run(robot, world=Row, **settings):
    defaults = {"robots": 5, "seed": 1, "transport": "inline"}
    radio = {"range_m": 2.5} | settings.pop("radio", {})
    return hubbub.run(world, robot=robot, radio=radio, **defaults | settings)


LIVES = [{"at_s": 1.5, "until_s": 3.5, "crash": 0}, {"at_s": 2, "restart": 3}]
CASES = {
    "plain": {},
    "lossy": {"radio": {"loss": 0.3, "delay_s": 0.4, "jitter_s": 1.5, "duplicate": 0.3}},
    "bits": {"radio": {"bitrate_bps": 200, "access": "csma", "bits_per_number": 8}},
    "measured": {"radio": {"measures": ["distance"], "distance_noise_m": 0.1}},
    "noisy": {"sense_noise": {"lost": 0.2, "flipped": 0.2, "late": 0.2}, "reward_noise": {"late": 0.5}},
    "clocks": {"clocks": {"drift_ppm": 5000, "offset_s": 3}},
    "lives": {"timeline": LIVES},
    "sleep": {"brief": {"sleep_s": 1.7}, "timeline": LIVES, "radio": {"delay_s": 0.2}},
}


@pytest.mark.parametrize("robot", [Summers, [Summers, Summer]], ids=["alone", "mixed"])
@pytest.mark.parametrize("case", CASES)
def test_array_robots_get_all_that_plain_robots_get(case, robot):
    expected, found = run(Summer, **CASES[case]), run(robot, **CASES[case])
    np.testing.assert_equal(found.learned, expected.learned)
    assert (found.radio, found.turns) == (expected.radio, expected.turns)
    assert np.nanmax(found.learned[:, :, 2]) > 0


@pytest.mark.parametrize("seed", range(20))
def test_they_do_so_under_any_radio_and_timeline(seed):
    rng = random.Random(seed)
    robots = rng.choice([2, 5, 40])
    radio, timeline = random_radio(rng), random_timeline(rng, robots, 6)
    for changes in radio, *(event.get("radio", {}) for event in timeline):
        changes.pop("checksum", None)  # a garbled body may be anything, which the two would read differently
    given = {"robots": robots, "radio": radio, "timeline": timeline, "walls": random_walls(rng)}
    given["brief"] = rng.choice([{}, {"sleep_s": 0.3}, {"sleep_s": 1.7}])
    expected = run(Summer, **given)
    for robot in Summers, [Summers, Summer]:
        found = run(robot, **given)
        np.testing.assert_equal(found.learned, expected.learned)
        assert (found.radio, found.turns) == (expected.radio, expected.turns)


def test_processes_give_the_digest_of_one_object_and_the_trace_reads_as_plain_robots(tmp_path):
    settings = CASES["noisy"] | CASES["clocks"] | CASES["sleep"]
    settings["radio"] = CASES["lossy"]["radio"] | CASES["measured"]["radio"]
    robots = [Summers, Summers, Summer]
    result = run(robots, transport="process", out=tmp_path / "arrays", **settings)
    assert result.digest == run(robots, **settings).digest
    run(Summer, out=tmp_path / "plain", **settings)

    def turns(name):
        batches = [each for each in TraceReader(tmp_path / name / "trace.msgpack") if isinstance(each, Turns)]
        return [
            (batch.now_ns, robot, senses, reward, list(do), list(map(list, say)), batch.sleeps.get(robot))
            for batch in batches
            for robot, senses, reward, (do, say, _) in zip(
                batch.robots, batch.senses, batch.rewards, batch.acts
            )
        ]

    assert turns("arrays") == turns("plain")
    assert hubbub.report(tmp_path / "arrays")


def test_one_object_serves_a_class_and_a_restart_gets_a_fresh_one():
    class Counted(ArrayRobot):
        def on_turns(self, turns):
            return Acts(np.full((len(turns.rows), 5), len(self.ids)))

    sizes = run(Counted, timeline=[{"at_s": 3, "restart": 1}]).learned[:, :, 0]
    assert sizes.tolist() == [[5] * 5] * 3 + [[5, 1, 5, 5, 5]] * 3


def test_robots_share_an_object_only_if_their_briefs_are_alike():
    class Briefing(Row):
        def brief(self, robot):
            return [{"x": 1}, {"x": 1.0}, {"x": 1}, {"x": 1, "part": Echo}, {"x": 1, "part": Echo}][robot]

    class Firsts(ArrayRobot):
        def on_turns(self, turns):
            return Acts(np.full((len(turns.rows), 5), self.ids[0]))

    assert run(Firsts, Briefing).learned[0, :, 0].tolist() == [0, 1, 0, 3, 3]


class Gamblers(ArrayRobot):
    def __init__(self):
        self.first = self.random()

    def on_turns(self, turns):
        return Acts(np.column_stack([self.first[turns.rows], self.random(), self.random(3)]))


def test_random_numbers_are_uniform_and_belong_to_their_robot():
    drawn = run(Gamblers, robots=1000).learned
    fresh = np.concatenate([drawn[0, :, 0], drawn[:, :, 1:].ravel()])
    assert len(set(fresh)) == len(fresh)
    assert np.histogram(fresh, 4, (0, 1))[0] / len(fresh) == pytest.approx([0.25] * 4, abs=0.01)
    few = run(Gamblers, robots=3, timeline=[{"at_s": 0, "crash": 0}, {"at_s": 3, "restart": 2}]).learned
    assert few[:, 1].tolist() == drawn[:, 1].tolist()
    assert not set(few[3:, 2].ravel()) & set(fresh)
    assert not set(run(Gamblers, seed=2).learned.ravel()) & set(fresh)


@pytest.mark.parametrize(
    ("acts", "why"),
    [
        (Act(), "returned Act, but must return Acts"),
        (Acts(do=np.zeros((5, 4))), r"`do` of shape \(5, 4\), but it must be \(5, 5\)"),
        (Acts(do=np.zeros((4, 5))), r"`do` of shape \(4, 5\), but it must be \(5,\) or \(5, k\)"),
        (Acts(do=np.diag([1, 1, nan, 1, 1])), "takes 5 finite numbers, or all NaN"),
        (Acts(do=[0.5] * 5), "do=0.5, but this world takes 5 finite numbers"),
        (Acts(do=np.ma.masked_all((5, 5))), "`do` as a masked array"),
        (Acts(say=3), r"`say` of shape \(\), but it must be \(5,\) or \(5, k\)"),
        (Acts(say=list("hello")), "`say` of dtype <U1, but it must hold integers or floats"),
        (Acts(say=[[1], [1, 2]]), "`say` that is no array of numbers"),
        (Acts(say=np.ones(5), speaks=np.ones(5, int)), "`speaks` of dtype int64, but it must hold bool"),
        (Acts(speaks=np.ones(5, bool)), "nothing to `say`"),
        (Acts(sleep_s=-np.ones(5)), "sleep_s=-1, but it must be from 0 up"),
    ],
)
def test_a_wrong_answer_names_the_class_the_field_and_what_was_expected(acts, why):
    class Clumsy(ArrayRobot):
        def on_turns(self, turns):
            return acts

    with pytest.raises(hubbub.RunFailed, match=f"class Clumsy, whose on_turns .*{why}"):
        run(Clumsy)


class Babbler(Robot):
    def on_turn(self, turn):
        return Act(say=["1.5", None, (1, 2), True, 7])


def test_a_body_that_is_no_number_is_nan_and_numbers_that_do_not_fit_are_remarked_on():
    class Listeners(ArrayRobot):
        def on_turns(self, turns):
            return Acts([np.nan_to_num(turns.heard.body, nan=-1) if turns.heard else None], say=np.ones(1))

    result = run([Listeners, Babbler], robots=2)
    assert result.learned[1, 0].tolist() == [-1, -1, -1, 1, 7]
    assert "Listeners heard bodies of 2 numbers" in result.remarks[0]


def test_a_declared_width_holds_from_the_first_turn():
    class Pairs(ArrayRobot):
        body_width = 2

        def on_turns(self, turns):
            return Acts([[*np.nansum(turns.heard.body, 0), *turns.heard.body.shape, 0]])

    result = run([Pairs, Babbler], robots=2)
    assert (result.learned[:2, 0].tolist(), result.remarks) == ([[0, 0, 0, 2, 0], [1, 2, 5, 2, 0]], [])


class Tallies(ArrayRobot):
    def __init__(self):
        self.heard = np.zeros(len(self.ids), int)

    def on_turns(self, turns):
        self.heard[turns.rows] += np.bincount(turns.heard.row, minlength=len(turns.rows))
        return Acts(say=self.heard[turns.rows])

    def on_tables(self, row):
        return int(self.heard[row])

    def on_load(self, row, tables):
        self.heard[row] = tables


def test_each_row_saves_and_loads_its_own_tables(tmp_path):
    first = run(Tallies, "chatter", steps=5, out=tmp_path)
    assert sum(first.learned) == first.metrics["heard"] > 0
    again = run(Tallies, "chatter", steps=5, load=str(tmp_path), transport="process")
    assert again.learned == [2 * heard for heard in first.learned]


class Echo(Robot):
    def on_turn(self, turn):
        do = int(np.nansum(np.array(turn.senses, float)) + len(turn.heard)) % 2
        return Act(do, [np.int8(do)])


class Echoes(ArrayRobot):
    def on_turns(self, turns):
        count = len(turns.rows)
        sums = np.zeros(count) if turns.senses is None else np.nansum(turns.senses.reshape(count, -1), 1)
        do = (sums.astype(int) + np.bincount(turns.heard.row, minlength=count)) % 2
        return Acts(do, do.astype(np.int8))


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("asrl", {"robots": 3, "bystanders": 1, "max_iterations": 20}),
        ("box-pushing", {"steps": 5, "test_poses": 1}),
        ("foraging", {"minutes": 1, "test_minutes": 1}),
    ],
)
def test_array_robots_do_in_shipped_scenarios_what_plain_ones_do(scenario, settings):
    settings = settings | {"seed": 1, "transport": "inline", "sense_noise": {"lost": 0.2}}
    expected, found = (hubbub.run(scenario, robot=robot, **settings) for robot in (Echo, Echoes))
    assert (found.metrics, found.radio, found.turns) == (expected.metrics, expected.radio, expected.turns)


def test_a_sense_that_a_robot_lacks_is_nan_even_if_it_has_no_other():
    class Patchy(World):
        def run(self, swarm):
            done = yield swarm.turn({0: {"light": 3}, 1: {"bump": 1}, 2: {}, 3: None})
            return Findings(learned=list(done.values()))

    class Seeing(ArrayRobot):
        def on_turns(self, turns):
            return Acts(np.nan_to_num(turns.senses["light"], nan=-1))

    assert run(Seeing, Patchy, robots=4).learned == [3, -1, -1, -1]


def test_senses_that_are_no_numbers_are_refused():
    class Wordy(World):
        def run(self, swarm):
            yield swarm.turn(dict.fromkeys(swarm.robots, "1"))

    with pytest.raises(
        hubbub.RunFailed, match="Echoes, an ArrayRobot, which takes only senses that are numbers"
    ):
        run(Echoes, Wordy)


def test_a_sweep_gives_the_digest_of_a_run(tmp_path):
    grid = {"radio.loss": [0.2]}
    (row,) = hubbub.sweep(
        "chatter", grid, runs=1, robot=Tallies, steps=5, jobs=1, out=tmp_path / "study"
    ).rows
    settings = {"robot": Tallies, "steps": 5, "radio": {"loss": 0.2}, "transport": "inline"}
    assert row["digest"] == hubbub.run("chatter", seed=row["seed"], **settings).digest


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.lists(st.integers(0, 5), max_size=8), st.sets(st.integers(0, 5), max_size=2))))
def test_inboxes_give_each_message_once_and_in_order_however_they_are_emptied(steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(array_inboxes, "_MOST_LOOKED_THROUGH", 3)
        inboxes, waiting, count = array_inboxes.ArrayInboxes(), [], 0
        for listeners, takers in [*steps, ([], None)]:
            numbers, count = count + np.arange(len(listeners)), count + len(listeners)
            places = np.arange(len(listeners), dtype=np.int32)
            bodies = numbers if count % 2 else numbers.tolist()
            inboxes.add(Receptions(numbers, numbers, bodies, np.array(listeners, np.int32), places))
            waiting += zip(listeners, numbers.tolist())
            taken = inboxes.take_all() if takers is None else inboxes.take(np.array(sorted(takers), int))
            found = [(int(to), taken.bodies[each]) for to, each in zip(taken.listener, taken.message)]
            expected = [each for each in waiting if takers is None or each[0] in takers]
            assert sorted(found, key=lambda each: each[0]) == sorted(expected)
            waiting = [each for each in waiting if each not in expected]
