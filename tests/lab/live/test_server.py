"""A live run, through its server's requests."""

import json
import os
import random
import signal
import socket
import sys
import types
from pathlib import Path

import pytest
from live_runs import live_run

import hubbub

TALK = "chatter", "robots=4", "steps=100000", "radio.range_m=9"


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    with live_run(tmp_path_factory.mktemp("run"), *TALK) as live:
        yield live


@pytest.mark.parametrize(
    ("words", "transport"),
    [
        (["asrl", "radio.loss=0.2", "max_iterations=50"], "process"),
        (["chatter", "steps=10"], "tcp"),
        (["box-pushing", "steps=10", "test_poses=1"], "inline"),
    ],
)
def test_watching_changes_no_digest(tmp_path, words, transport):
    with live_run(tmp_path, *words, transport=transport) as live:
        for _ in range(3):
            live.steer(step=True)
            news = live.news()
        assert news["clips"][0]["turns"] and news["status"]["isPaused"]
        summary = live.finish()
    settings = {key: json.loads(value) for key, value in (word.split("=") for word in words[1:])}
    assert summary["digest"] == hubbub.run(words[0], seed=1, transport="inline", **settings).digest


@pytest.mark.parametrize(
    ("words", "transport"),
    [
        (
            [
                "chatter",
                "robots=3",
                "steps=60",
                "radio.delay_s=0.3",
                "radio.bitrate_bps=400",
                "radio.burst=500",
            ],
            "process",
        ),
        (["arena", "robots=3", "steps=100", "timeline=[{at_s=3.0,radio={loss=0.5}}]"], "inline"),
    ],
)
def test_a_steered_run_repeats_from_its_folder(tmp_path, words, transport):
    rng = random.Random(words[0])
    with live_run(tmp_path, *words, transport=transport) as live:
        for _ in range(40):
            live.steer(step=True)
            live.steer_at_random(rng, robots=3)
        summary = live.finish()
    kinds = {kind for event in live.timeline for kind in event}
    assert kinds >= {"radio", "jam", "cut", "crash", "restart", "until_s"}
    repeated = live.repeated()
    assert (repeated.digest, repeated.remarks) == (summary["digest"], summary["remarks"])
    assert hubbub.report(tmp_path).exists()


def test_a_change_takes_hold_and_is_stored_even_if_the_run_is_then_stopped(tmp_path):
    with live_run(tmp_path, *TALK) as live:
        before = live.steer(event={"radio": {"loss": 1}})["status"]
        after = live.go_to(20)
        assert after["loss"] == 1 and after["fates"]["lost"] >= 12 * 19
        assert after["fates"].get("delivered", 0) <= before["fates"].get("delivered", 0) + 12
        live.process.send_signal(signal.SIGINT)  # while it is paused
        assert live.process.wait(30) == 130
    assert [event["radio"] for event in live.timeline] == [{"loss": 1}]


def test_a_page_gets_any_part_of_the_past_and_only_what_it_lacks(tmp_path):
    with live_run(tmp_path, *TALK) as live:
        now_s = live.go_to(4000, pace=20_000)["clockS"]
        for time_s in 0, 2000, now_s:
            news = live.news(time=time_s)
            assert news["clips"][0]["from"] <= time_s <= news["clips"][0]["until"] + 1
            assert len(news["wanted"]) <= 49 < news["open"]
        closed = [number for number in news["wanted"] if number != news["open"]]
        again = live.news(time=now_s, clips=closed, stage=news["stage"])
        assert [clip["number"] for clip in again["clips"]] == [news["open"]] and "bounds" not in again


@pytest.mark.parametrize("method, path", [("GET", "/"), ("POST", "/news"), ("POST", "/steer"), ("GET", "/x")])
@pytest.mark.parametrize("query", ["", "token=", "token=wrong", "token=%ff%00"])
def test_nothing_is_served_without_the_token(still, method, path, query):
    code, body = still.request(method, path, "{}", query)
    assert code == 403 and b"chatter" not in body


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.invalid"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "a.invalid"},
    ],
)
def test_another_origin_cannot_steer_even_with_the_token(still, headers):
    assert still.request("POST", "/steer", '{"event": {"crash": 0}}', **headers)[0] == 403
    assert still.timeline == []


def test_it_listens_on_loopback_alone(still):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{still.place.port:04X}")]
    assert listening == [f"0100007F:{still.place.port:04X}"]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ({"event": {"radio": {"loss": 1.5}}}, "loss"),
        ({"event": {"radio": {"range_m": "far"}}}, "range_m"),
        ({"event": {"radio": {"stages": ["os:system"]}}}, "cannot set 'radio.stages'"),
        ({"event": {"crash": 4}}, "robot 4"),
        ({"event": {"crash": 0, "at_s": 0}}, "cannot set 'at_s'"),
        ({"event": {"cut": [1, 1]}}, "twice"),
        ({"event": {"jam": {"x_m": 0, "y_m": 0, "radius_m": -1}}}, "radius_m"),
        ({"event": {}}, "event"),
        ({"lift": 0}, "no jam or cut"),
        ({"pace": 0}, "pace is 0"),
        ({"quit": True}, "no command"),
    ],
)
def test_input_is_checked_like_any_setting(still, command, named):
    assert named in still.steer(**command)["error"]
    assert still.timeline == []


def test_any_changed_request_is_answered_or_refused(tmp_path):
    rng = random.Random(0)
    bodies = [
        ("/steer", '{"event":{"jam":{"x_m":1,"y_m":1.5,"radius_m":2}}}'),
        ("/steer", '{"event":{"radio":{"range_m":2,"loss":0.5}}}'),
        ("/steer", '{"event":{"cut":[0,1]},"lift":0,"step":true}'),
        ("/news", '{"time":1.5,"clips":[0,1],"stage":1}'),
    ]
    odd = (
        "null",
        "[]",
        "{}",
        "-1",
        "1e308",
        "1e999",
        "9" * 30,
        '"\\ud800"',
        "[" * 2000,
        "true",
        "[[1]]",
        "\xff",
    )
    with live_run(tmp_path, "chatter", "robots=4", "steps=200") as live:
        codes = set()
        for path, body in rng.choices(bodies, k=150):
            at = rng.choice([at for at, character in enumerate(body) if character.isdigit()])
            changed = body[:at] + rng.choice(odd) + body[at + rng.choice([1, 1, 3]) :]
            codes.add(live.request("POST", path, changed.encode("latin-1"))[0])
        assert codes == {200, 400} and live.request("POST", "/steer", " " * 5000)[0] == 400
        assert live.finish()["digest"] == live.repeated().digest
    assert "Traceback" not in live.complaints


def test_pages_that_stall_do_not_stall_the_run(tmp_path):
    with live_run(tmp_path, "chatter", "steps=2000") as live:
        stalled = [socket.create_connection((live.place.hostname, live.place.port)) for _ in range(8)]
        for each in stalled:
            each.sendall(f"POST /steer?{live.place.query} HTTP/1.1\r\nHost: {live.place.netloc}\r\n".encode())
        assert live.finish()["outcome"] == "finished"
        for each in stalled:
            each.close()


def test_the_run_goes_on_if_its_server_dies_while_it_is_paused(tmp_path):
    with live_run(tmp_path, "chatter", "steps=20") as live:
        live.steer(pace=1e6, pause=True)
        pid = live.process.pid
        os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGKILL)
        assert live.summary()["outcome"] == "finished" and "server has died" in live.complaints


def test_a_notebook_shows_the_page(tmp_path, monkeypatch):
    shown = []
    display = types.SimpleNamespace(display=shown.append, IFrame=lambda address, *size: address)
    monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    monkeypatch.chdir(tmp_path)
    result = hubbub.run("chatter", steps=2, live=True, pace=100, transport="inline")
    assert shown[0].startswith("http://127.0.0.1:") and result.outcome == "finished"
    assert len(list(tmp_path.glob("results/*/trace.msgpack"))) == 1
