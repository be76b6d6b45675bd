"""Any robot is saved, loaded and frozen in any world, and what is stored comes back equal."""

import json
import math
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hubbub
from hubbub import Act, BadInput, Findings, Robot, RunFailed, Settings, Table, World, setting
from hubbub.base.exact_json import tagged, untagged
from hubbub.base.payload import copied
from hubbub.broker.record import contract, learned
from hubbub.reports.stored_run import read_summary

ODD = {
    (0, 1): 0.5,
    7: [(1, 2), [3]],
    "$tuple": {"$map": b"\xff"},
    "floats": [math.nan, math.inf, -math.inf, -0.0, 1.0],
    "ints": [1, True, 2**64, -(2**200)],
    None: {(1, "a")},
    "weights": np.arange(6, dtype=np.float32).reshape(2, 3).T,
}
SMALL = {
    "asrl": {"max_iterations": 20},
    "chatter": {"steps": 3, "robots": 2},
    "box-pushing": {"steps": 2, "test_poses": 1},
    "foraging": {"minutes": 1, "test_minutes": 1},
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(scenario, transport="inline", **settings):
    return hubbub.run(scenario, seed=1, transport=transport, **SMALL.get(scenario, {}) | settings)


class Restless(Robot):
    """Learns how many turns it has had, and does not stop."""

    turns = 0

    def on_turn(self, turn):
        self.turns += not getattr(self, "frozen", False)
        return Act()

    def on_tables(self):
        return {("turns", self.id): self.turns}


class Counter(Restless):
    def on_load(self, tables):
        self.turns = tables["turns", self.id]

    def on_freeze(self):
        self.frozen = True

    def on_thaw(self):
        self.frozen = False


class Mute(Robot):
    def on_turn(self, turn):
        return Act()


class Exam(World):
    def run(self, swarm):
        for step in range(6):
            if step == 2:
                yield swarm.start_test()
            if step == 5 and self.settings.brief.get("thaw"):
                yield swarm.ask("thaw")
            yield swarm.turn(dict.fromkeys(swarm.robots))
            yield swarm.wait(1)
        answers = yield swarm.ask("tables")
        return Findings({f"turns {robot}": tables["turns", robot] for robot, tables in answers.items()})


def turns(result):
    return [tables["turns", robot] for robot, tables in enumerate(result.learned)]


@pytest.mark.parametrize("scenario", [*SMALL, Exam])
def test_a_robot_with_tables_of_its_own_shape_goes_on_from_them_in_any_world(scenario):
    first = run(scenario, robot=Counter, out="first")
    assert hubbub.read_learned("first").robots == first.learned
    assert min(turns(first)) > 0
    assert turns(run(scenario, robot=Counter, load="first")) == [2 * each for each in turns(first)]


@pytest.mark.parametrize("scenario", ["asrl", "box-pushing", "foraging"])
def test_a_world_says_why_it_cannot_judge_a_robots_tables(scenario):
    assert "tables of another shape" in " ".join(run(scenario, robot=Counter).remarks)
    assert "no method on_tables" in " ".join(run(scenario, robot=Mute).remarks)
    assert scenario == "asrl" or "no method on_freeze" in run(scenario, robot=Restless).remarks[-1]


@pytest.mark.parametrize("scenario", ["asrl", "box-pushing", "foraging"])
def test_tables_of_another_shape_are_refused_for_the_stock_robot(scenario):
    run(scenario, robot=Counter, out="first")
    with pytest.raises(BadInput, match=r"robot 0's tables do not fit the stock robot.*set `robot`"):
        run(scenario, load="first")


def test_a_test_freezes_robots_even_those_that_restart_in_it_until_they_thaw():
    restart = {"robots": 2, "robot": Counter, "timeline": [{"at_s": 2.5, "restart": 1}]}
    result = run(Exam, **restart)
    assert (list(result.metrics.values()), turns(result)) == ([2, 0], [2, 2])
    assert turns(run(Exam, brief={"thaw": True}, **restart)) == [3, 1]


def test_a_robot_that_cannot_take_its_tables_does_not_go_unnoticed():
    run("chatter", robot=Counter, out="first")
    with pytest.raises(RunFailed, match="robot 0 has no method on_load"):
        run("chatter", robot=Restless, load="first")
    mixed = run("chatter", robot=[Counter, Restless], load="first")
    assert (turns(mixed), mixed.remarks) == (
        [6, 3],
        ["Robot 1 has no method on_load, and started with no tables."],
    )


def test_a_robot_may_have_put_a_numpy_generator_in_place_of_its_rng():
    class Numerical(Counter):
        def __init__(self):
            self.rng = np.random.default_rng(self.rng.getrandbits(64))

    assert turns(run(Exam, robot=Numerical, out="run")) == [2] * 4


class OwnLoad(Settings):
    load: float = setting(0.5, "Offered load")


class Busy(Exam):
    settings: OwnLoad


def test_a_scenario_with_a_load_of_its_own_keeps_it():
    assert run(Busy, robot=Counter, load=0.9).settings["load"] == 0.9


@pytest.mark.parametrize("scenario", ["box-pushing", "foraging"])
def test_a_brief_cannot_slip_past_a_settings_checks(scenario):
    with pytest.raises(BadInput, match=r"brief\.explore would override the setting"):
        run(scenario, brief={"explore": 7})
    assert run(scenario, brief={"explore": 7}, robot=Mute).outcome != "failed"


NOISE = {"lost": 0.1, "flipped": 0.1, "late": 0.1}
TROUBLES = {
    "loss": {"radio": {"loss": 0.5}},
    "bursts": {"radio": {"loss": 0.3, "burst": 4, "acks": True, "jitter_s": 0.3, "shadowing_db": 4}},
    "slots": {"radio": {"access": "tdma", "airtime_s": 0.37}},
    "noise": {"sense_noise": NOISE, "reward_noise": NOISE, "radio": {"access": "aloha"}},
}


@pytest.mark.parametrize(
    "trouble",
    [
        pytest.param(each, id=name, marks=() if name == "noise" else pytest.mark.slow)
        for name, each in TROUBLES.items()
    ],
)
def test_loaded_tables_are_judged_exactly_as_in_the_run_that_learned_them(trouble):
    judged = {"test_poses": 5, "listen_s": 1.2} | trouble  # long enough for both robots' slots
    pair = run("box-pushing", learner="model", steps=41, out="pair", **judged)
    assert pair.metrics["delivered"] > 0
    assert run("box-pushing", load="pair", steps=0, **judged).metrics == pair.metrics

    team = run("foraging", minutes=15, test_minutes=60, out="team", **trouble).metrics
    again = run("foraging", load="team", minutes=0, test_minutes=60, **trouble).metrics
    assert again | (of_training := dict.fromkeys(["learned_min", "training_pucks"])) == team | of_training


keys = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("$aé") | st.binary(),
    lambda inner: st.lists(inner, max_size=2).map(tuple),
    max_leaves=3,
)
values = st.recursive(
    keys | st.floats() | st.sampled_from(["$tuple", "$map"]),
    lambda inner: (
        st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys | st.just("$int"), inner)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(values)
def test_any_value_keeps_its_types_through_json_and_the_wire(value):
    assert repr(untagged(json.loads(json.dumps(tagged(value), allow_nan=False)))) == repr(value)
    assert repr(untagged(copied(tagged(value)))) == repr(value)


@pytest.mark.parametrize("transport", ["inline", "process"])
def test_a_robot_gets_back_the_very_types_that_it_gave(transport):
    class Hoarder(Robot):
        tables = ODD

        def on_turn(self, turn):
            return Act()

        def on_tables(self):
            return self.tables

        def on_load(self, tables):
            tables["weights"][0, 0] = 0  # it may go on changing them
            self.tables = {"got": repr(tables)}

    run("chatter", transport, robot=Hoarder, out="first")
    assert run("chatter", transport, robot=Hoarder, load="first").learned == [{"got": repr(ODD)}] * 2


def finding(**findings):
    class Finder(World):
        stock_robot = Counter

        def run(self, swarm):
            yield swarm.turn(dict.fromkeys(swarm.robots))
            yield swarm.wait(1)
            return Findings(**{"metrics": {"score": 3}} | findings)

    return Finder


def test_a_worlds_findings_come_back_equal():
    metrics = {"nan": math.nan, "$float": -math.inf, "numpy": np.float32(0.5), "big": 2**70}
    table = Table("odd", ["a", "b"], [((0, 1), b"\xff"), [math.inf, {(0, 1): 2}], np.arange(2)])
    own = ODD | {"numpy": np.int8(3), "default": defaultdict(int, {1: 2})}
    result = run(finding(metrics=metrics, tables=[table], learned=own), out="run")
    assert repr(hubbub.read_learned("run").learned) == repr(ODD | {"numpy": 3, "default": {1: 2}})
    stored = read_summary(Path("run"))
    assert repr(stored.metrics) == repr(result.metrics) == repr(metrics | {"numpy": 0.5})
    assert untagged(json.loads(Path("run/summary.json").read_text()))["tables"][0]["rows"] == [
        [(0, 1), b"\xff"],
        [math.inf, {(0, 1): 2}],
        [0, 1],
    ]
    assert hubbub.report("run").exists()


def test_the_deepest_tables_that_can_be_stored_can_also_be_sent():
    deepest = {(): 0}
    for _ in range(63):
        deepest = {0: deepest}

    class Deep(Robot):
        def on_turn(self, turn):
            return Act()

        def on_tables(self):
            return deepest

    assert run("chatter", "process", robot=Deep, out="run").learned == [deepest] * 2
    assert hubbub.read_learned("run").robots == [deepest] * 2


def looped():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    ("findings", "why"),
    [
        ({"learned": {1: object()}}, "`learned` cannot be stored: it holds a object"),
        ({"learned": looped()}, "holds itself"),
        ({"learned": np.array([None])}, "holds a ndarray"),
        ({"remarks": ["\ud800"]}, "remarks cannot be stored: .* not UTF-8"),
        ({"tables": [Table("t", ["a"], [[object()]])]}, "tables cannot be stored: it holds a object"),
    ],
)
def test_what_cannot_be_stored_is_refused_and_the_rest_is_kept(findings, why):
    with pytest.raises(RunFailed, match=why) as failure:
        run(finding(**findings), out="run")
    assert "Traceback" not in str(failure.value)
    stored = read_summary(Path("run"))
    assert (stored.outcome, stored.metrics) == ("failed", {"score": 3})
    assert hubbub.read_learned("run").robots[0] == {("turns", 0): 1}
    assert hubbub.report("run").exists()


@pytest.mark.parametrize(
    ("findings", "why"),
    [({"metrics": {(0, 1): 2}}, "a name must be text"), ({"tables": ["no"]}, "a list of")],
)
def test_findings_of_the_wrong_form_fail_the_run_and_leave_a_summary(findings, why):
    with pytest.raises(RunFailed, match=why):
        run(finding(**findings), out="run")
    assert read_summary(Path("run")).outcome == "failed"


def test_a_file_too_large_to_read_is_not_written(monkeypatch):
    monkeypatch.setattr(learned, "_MAX_BYTES", 2**20)
    with pytest.raises(RunFailed, match="limit is 1 MiB"):
        run(finding(learned="x" * 2**20), out="run")
    assert read_summary(Path("run")).metrics == {"score": 3}


class Glutton(Counter):
    def on_tables(self):
        return bytes(2**20) if self.id else super().on_tables()


def test_tables_too_large_to_send_are_refused_by_name_and_the_others_kept(monkeypatch):
    monkeypatch.setattr(contract, "MAX_TABLES_BYTES", 2**20)
    with pytest.raises(RunFailed, match=r"what robot 1 learned cannot be stored: .* limit is 1 MiB"):
        run("chatter", robot=Glutton, out="run")
    assert hubbub.read_learned("run").robots == [{("turns", 0): 3}, None]


class Network(Robot):
    """Has weights that all robots share, and some of its own."""

    def __init__(self):
        self.weights = {"shared": np.arange(self.brief["size"], dtype="f4"), "own": np.full(30_000, self.id)}

    def on_turn(self, turn):
        self.weights["own"] += 1
        return Act(int(self.weights["own"][-1] + self.weights["shared"][-1]))

    def on_tables(self):
        return self.weights

    def on_load(self, tables):
        self.weights = tables


@pytest.mark.parametrize(
    ("transport", "size"), [("process", 26_000_000), ("tcp", 600_000), ("inline", 600_000)]
)
@pytest.mark.slow
def test_a_robot_saves_and_loads_weights_of_over_100_mb(transport, size):
    settings = {"robot": Network, "robots": 1 if size > 10**7 else 3, "transport": transport}
    run("chatter", brief={"size": size}, out="first", **settings)
    second = run("chatter", brief={"size": 1}, load="first", **settings)
    assert np.array_equal(second.learned[-1]["shared"], np.arange(size, dtype="f4"))
    assert second.learned[-1]["own"][0] == settings["robots"] - 1 + 6
    assert len(list(Path("first/learned-data").iterdir())) == 1 + settings["robots"]
    assert Path("first/learned.json").stat().st_size < 2000


def test_weights_that_are_missing_or_damaged_are_named():
    run("chatter", robot=Network, brief={"size": 20_000}, robots=1, out="run")
    first, _ = Path("run/learned-data").iterdir()
    first.write_bytes(first.read_bytes()[:-4])
    with pytest.raises(BadInput, match="is damaged: its name is not its hash"):
        hubbub.read_learned("run")
    first.unlink()
    with pytest.raises(BadInput, match=r"Keep learned-data beside learned\.json"):
        hubbub.read_learned("run")
    Path("run/learned.json").write_text(
        Path("run/learned.json").read_text().replace(first.name, "../summary.json")
    )
    with pytest.raises(BadInput, match="is not a whole learned"):
        hubbub.read_learned("run")


def test_a_world_that_judges_tables_is_not_sent_the_weights():
    result = run("asrl", robot=Network, brief={"size": 600_000}, test_rounds=1, out="run")
    assert "tables of another shape" in " ".join(result.remarks)
    assert len(hubbub.read_learned("run").robots[2]["shared"]) == 600_000
