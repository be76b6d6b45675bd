"""Each end of the wire, against a peer that breaks docs/protocol.md."""

import json
import sys
from contextlib import contextmanager, suppress

import pytest
import zmq
from hypothesis import example, given, settings
from hypothesis import strategies as st
from real_processes import with_foreign_robot

from hubbub import BadInput, Robot, RunFailed
from hubbub.agents.chatter import Chatterer
from hubbub.base.payload import pack, unpack
from hubbub.broker.jobs import RobotFault
from hubbub.broker.remote.keys import Keys, read_key_file
from hubbub.broker.transport.class_names import find_class, wire_names
from hubbub.broker.transport.exchange import Exchange
from hubbub.broker.transport.host import Host
from hubbub.broker.transport.wire import MAX_JOB_BYTES, new_socket

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
words = st.sampled_from(["start", "turn", "ask", "stop", "refuse", "mine"])
atoms = st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.binary(max_size=4) | words
values = st.recursive(
    atoms, lambda inner: st.tuples(inner, inner) | st.dictionaries(words, inner, max_size=2), max_leaves=4
)
DEEP = b"\x91" * 1000 + b"\x00"
START = (1, "start", 1, "hubbub.agents.chatter:Chatterer", "00000000000000ff", {}, {})
TURN = (2, "turn", 0.0, None, ((1, 5),), 0.0)


@st.composite
def spoiled(draw, *good):
    """One of these frames with a field changed, dropped or added, or with bytes changed or cut off."""
    fields = list(draw(st.sampled_from(good)))
    at, how = draw(st.integers(0, len(fields))), draw(st.integers(0, 3))
    if how < 2:
        fields[at : at + 1] = draw(st.lists(values, max_size=2))
        return pack(fields)
    frame, at = pack(fields), draw(st.integers(0, 15))
    return frame[:at] + draw(st.binary(max_size=4)) + (frame[at + 1 :] if how == 2 else b"")


def new_host(*jobs):
    host = Host(0, "mine", {}, lambda kind, reason: None)
    for job in jobs:
        assert unpack(host.answer(pack(job)))[2] is True
    return host


@seeded
@given(st.lists(spoiled(START, TURN, (3, "ask", "table", ()), (4, "stop", None)), max_size=4))
@example([DEEP, b"\x92\x05" + DEEP, b"", b"\xdd\xff\xff\xff\xff", b"\xd4\x01\x00"])
def test_a_robot_gives_a_well_formed_answer_to_any_frame(frames):
    host = new_host((0, *START[1:]))
    for frame in frames:
        robot, about, went_well, result = unpack(host.answer(frame))
        assert robot == 0
        assert type(about) is int or (about, went_well) == ("mine", False)
        assert went_well is True or list(map(type, result)) == [str, str]


def test_a_repeated_or_old_job_is_not_done_again():
    host = new_host(START)
    answers = [host.answer(pack(job)) for job in (TURN, TURN, START, TURN)]
    assert answers == [pack((0, 2, True, (None, [host.robot.call_sign], ())))] * 4
    assert host.robot.heard == 1


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pack((1, "start", 2, "a later layout")), "speaks protocol version 1, not 2"),
        (pack(TURN), "before a start"),
        (pack((1, "dance")), "cannot do the job ('dance',)"),
        (pack((1.0, "stop", None)), "cannot read the job"),
        (b"\xc1", "cannot read the job"),
    ],
)
def test_a_robot_says_what_is_wrong_with_a_job(frame, message):
    _, _, went_well, (what, _) = unpack(new_host().answer(frame))
    assert went_well is False
    assert message in what


@pytest.mark.parametrize(
    "name",
    [
        "planted:Planted",
        "planted.py:Planted",
        "{folder}/planted.py:Planted",
        "hubbub.agents..planted:Planted",
        "hubbub.agents.planted:Planted",
        "hubbub.agents.robot:Random",
        "hubbub.agents.robot:Robot.__base__",
        "hubbub.agentsx:Robot",
        "hubbub.scenarios.chatter.world:Chatter",
        "__main__:Planted",
        5,
    ],
)
def test_a_name_from_the_wire_loads_nothing_outside_the_stock_robots(name, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open('loaded', 'w').close()\nclass Planted: pass")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    name = name.format(folder=tmp_path) if isinstance(name, str) else name
    modules = set(sys.modules)
    for job in (*START[:3], name, *START[4:]), (*START[:6], {"learner": name}):
        assert unpack(new_host().answer(pack(job)))[2] is False
    assert set(sys.modules) == modules
    assert not (tmp_path / "loaded").exists()


def test_classes_are_found_by_their_wire_names():
    first, second = (type("Mine", (Robot,), {"__module__": "yours"}) for _ in range(2))
    assert list(wire_names([first, Chatterer, first]).values()) == ["yours:Mine", START[3]]
    assert find_class(START[3], Robot, {}) is Chatterer
    assert find_class("__main__:Mine", Robot, {"yours:Mine": first}) is first
    with pytest.raises(BadInput, match="not a Robot"):
        find_class("hubbub.agents.robot:Act", Robot, {})
    for name in wire_names([first, second]).values():  # another machine could not tell which it has
        with pytest.raises(BadInput, match="--code"):
            find_class(name, Robot, {"yours:Mine": first})


@contextmanager
def exchange_with_robot_0():
    """An exchange at job 2, and the sockets of a robot that has joined it."""
    with (
        zmq.Context() as context,
        new_socket(context, zmq.XPUB) as jobs,
        new_socket(context, zmq.SUB, subscribe=b"") as answers,
        new_socket(context, zmq.XSUB) as their_jobs,
        new_socket(context, zmq.XPUB) as their_answers,
    ):
        for ours, theirs, name in (jobs, their_jobs, "inproc://j"), (answers, their_answers, "inproc://a"):
            ours.bind(name)
            theirs.connect(name)
        answers.poll(0)  # lets it see the new link
        assert their_answers.poll(10_000)
        their_jobs.send(b"\x01r/0/mine/")
        exchange = Exchange(jobs, answers, {0}, lambda: None)
        exchange.await_joins([0], 10)
        exchange.number = 2
        yield exchange, their_jobs, their_answers


@seeded
@given(
    st.lists(spoiled((0, 2, True, "other"), (0, 1, True, "old"), (0, "mine", False, ("a", "b"))), max_size=4),
    st.lists(
        st.binary(max_size=12) | st.sampled_from([b"\x01r/0/x/", b"\x01r/9/x/", b"\x00r/0/x/"]), max_size=3
    ),
)
@example([DEEP, b"\x94\x00\x02\xc2" + DEEP], [])
@example([pack({0: 0, 2: 0, True: 0, "keys": 0}), b"\xc4\x04\x00\x02\x01\x00", b"\xdd\xff\xff\xff\xff"], [])
def test_the_broker_takes_only_an_answer_to_its_job_from_any_frames(frames, subscriptions):
    frames, said = [*frames, pack((0, 2, True, "right"))], []
    for frame in frames:
        with suppress(ValueError, TypeError):
            said += [answer] if type(answer := unpack(frame)) is tuple and len(answer) == 4 else []
    with exchange_with_robot_0() as (exchange, jobs, answers):
        list(map(jobs.send, subscriptions))
        list(map(answers.send, frames))
        try:
            results = exchange.trade([0], [(2, "ask", "x", ())], 10)
        except RobotFault:
            assert any(answer[0] == 0 and answer[1] in (2, "mine") and answer[2] is False for answer in said)
        else:
            first = next(answer[3] for answer in said if answer[:2] == (0, 2) and answer[2] is True)
            assert pack(results) == pack([first])
        assert exchange.topics == {0: b"r/0/mine/"}


def test_a_flood_of_nonsense_does_not_put_off_the_deadline():
    with exchange_with_robot_0() as (exchange, _, answers):
        exchange.check = lambda: answers.send(pack((0, 1, True, "old")))
        with pytest.raises(RobotFault, match="gave no answer"):
            exchange.trade([0], [(2, "ask", "x", ())], 0.1)


def test_a_job_over_the_limit_is_explained():
    with exchange_with_robot_0() as (exchange, _, _), pytest.raises(RobotFault, match="limit is 67,108,864"):
        exchange.trade([0], [(2, "ask", "x", (bytes(MAX_JOB_BYTES),))], 10)


@pytest.mark.parametrize(
    ("version", "act", "message"),
    [
        (2, None, "robot 0 speaks protocol version 2, not 1"),
        (1, "go", "robot 0 answered a turn with 'go', not"),
        (1, (None, "hello", ()), "robot 0 .*say is a list"),
        (1, (None, (), ((0, 1),)), "robot 0 addressed a message to 0"),
        (1, (bytes(2**21), (), ()), "robot 0 .*the limit is 1,048,576"),
        (1, (bytes(2**23), (), ()), "robot 0 gave no answer within"),
    ],
    ids=["version", "shape", "say", "tell", "large", "huge"],
)
def test_a_foreign_robots_mistake_fails_the_run_clearly(version, act, message, tmp_path):
    deadline_s = 0.5 if "no answer" in message else 30
    run = with_foreign_robot(
        tmp_path, lambda kind, _: version if kind == "start" else act, robots=1, turn_deadline_s=deadline_s
    )
    with pytest.raises(RunFailed, match=message):
        run.result()


def test_a_foreign_robot_is_blamed_for_tables_with_a_wrong_tag(tmp_path):
    def answer(kind, fields):
        if kind == "ask":
            return {"$int": "many"} if fields[0] == "tables" else None
        return {"start": 1, "turn": (None, (), ())}.get(kind)

    with pytest.raises(RunFailed, match="robot 0 gave tables that cannot be read"):
        with_foreign_robot(tmp_path, answer, robots=1, steps=1).result()


@pytest.mark.parametrize("key", ["#" * 40, "0" * 39, "~" * 40])
def test_a_key_that_is_not_32_bytes_of_z85_is_refused(key, tmp_path):
    with Keys().handed_over(path := tmp_path / "keys", "tcp://127.0.0.1:1", "tcp://127.0.0.1:2", [0]):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"secret_key": key}))
        with pytest.raises(BadInput, match="is not a key file"):
            read_key_file(path)


@seeded
@given(st.sampled_from(["format", "version", "jobs", "robots", "secret_key"]), st.data())
def test_a_damaged_key_file_is_refused_or_gives_options_that_zeromq_takes(tmp_path_factory, key, data):
    path = tmp_path_factory.getbasetemp() / "fuzzed-keys.json"
    with Keys().handed_over(path, "tcp://127.0.0.1:1", "tcp://127.0.0.1:2", [0]):
        wrong = data.draw(
            st.integers() | st.text() | st.text("#%0", min_size=40, max_size=40) | st.lists(st.integers())
        )
        text = json.dumps(json.loads(path.read_text()) | {key: wrong})
        path.write_text(text[: data.draw(st.sampled_from([None, None, None, 0, 100]))])
        try:
            endpoints = read_key_file(path).endpoints()
        except BadInput as error:
            assert str(error).startswith(str(path))
        else:
            new_socket(zmq.Context.instance(), zmq.SUB, **endpoints.curve).close()
