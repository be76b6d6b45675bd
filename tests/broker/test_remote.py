"""Robots that join from elsewhere give the local digest, or a failure that says why."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
import zmq
from cutting_proxy import CuttingProxy
from real_processes import (
    GOSSIP,
    HUBBUB,
    ROBOTS,
    ended,
    finished,
    inline_digest,
    is_gone,
    listening,
    marks,
    started,
    wait_for,
    wait_for_keys,
)

import hubbub
from hubbub import BadInput, Findings, RunFailed, World, cli
from hubbub.base.payload import pack
from hubbub.broker.remote.joining import JoinFailed, join
from hubbub.broker.remote.keys import read_key_file
from hubbub.broker.remote.listening import Listen, parse_ids
from hubbub.broker.transport.wire import new_socket


def troubled(trouble, folder):
    return {
        "robots": 3,
        "steps": 5,
        "robot": str(ROBOTS),
        "brief": {"trouble": trouble, "folder": str(folder)},
    }


def test_the_commands_give_the_local_digest_and_the_keys_stay_private(tmp_path):
    run = "run", "chatter", "robots=4", "steps=10", f"robot={GOSSIP}", "--seed", 1, "--json", "--out", "out"
    (tmp_path / "copy").mkdir()
    copy = shutil.copy(GOSSIP, tmp_path / "copy")
    with started(*HUBBUB, *run, "--listen", "127.0.0.1", "--remote", "0,2-3", cwd=tmp_path) as broker:
        key_file = wait_for_keys(tmp_path / "hubbub-keys.json")
        assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
        secret = read_key_file(key_file).secret_key
        with started(*HUBBUB, "join", key_file, "--robots", "2-3", "--code", copy) as first:
            join(key_file, [0], code=[f"{copy}:Gossip"], broker="localhost")
            assert ended(first) == (0, "", "")
        status, output, errors = ended(broker)
    assert status == 0
    assert "hubbub join hubbub-keys.json" in errors
    assert json.loads(output)["digest"] == inline_digest(robots=4, steps=10, robot=str(GOSSIP))
    assert not key_file.exists()
    kept = b"".join(path.read_bytes() for path in (tmp_path / "out").iterdir()) + (output + errors).encode()
    assert secret.encode() not in kept


def test_the_digest_survives_cut_links_and_scheduled_crashes(tmp_path):
    timeline = [{"at_s": 20, "crash": 1, "until_s": 30}, {"at_s": 40, "restart": 2}, {"at_s": 90, "crash": 2}]
    settings = {"robots": 3, "steps": 120, "robot": str(ROBOTS), "timeline": timeline}
    with listening(tmp_path, [1, 2], **settings) as (run, key_file):
        keys = json.loads(key_file.read_text())
        with CuttingProxy(keys["jobs"], 3000, 0) as jobs, CuttingProxy(keys["answers"], 3000, 1) as answers:
            (tmp_path / "via.json").write_text(
                json.dumps(keys | {"jobs": jobs.address, "answers": answers.address})
            )
            join(tmp_path / "via.json", code=[ROBOTS])
    assert run.result().digest == inline_digest(**settings)
    # 190 turns of over 50 bytes went each way, and a link carried under 3,000.
    assert min(jobs.cuts, answers.cuts) >= 3


def test_a_shipped_class_in_a_brief_needs_no_code(tmp_path):
    settings = {"robots": 2, "concepts": 2, "max_iterations": 30}
    with listening(tmp_path, None, "asrl", **settings) as (run, key_file):
        join(key_file)
    assert run.result().digest == inline_digest("asrl", **settings)


def test_code_that_join_was_not_given_is_not_loaded(tmp_path, monkeypatch):
    monkeypatch.chdir(ROBOTS.parent)  # where the name would be found
    with listening(tmp_path, [1], **troubled("divide", tmp_path)) as (run, key_file):
        with pytest.raises(JoinFailed, match=r"troubled_robots:Troubled.* --code"):
            join(key_file)
        with pytest.raises(RunFailed, match="robot 1 cannot be started"):
            run.result()
    assert 1 not in dict(marks(tmp_path, "born"))


def test_robots_that_never_join_are_named(tmp_path):
    listen = Listen("127.0.0.1", [0, 2], tmp_path / "keys.json", join_deadline_s=0.2)
    with pytest.raises(RunFailed, match=r"robot 0 did not join within 0\.2 s, nor did 2"):
        hubbub.run("chatter", robots=3, listen=listen)
    assert not os.listdir(tmp_path)


def test_a_second_claim_to_a_robot_is_refused_and_changes_nothing(tmp_path):
    settings = troubled("wait_for_go", tmp_path)
    with listening(tmp_path, [1], **settings) as (run, key_file), ThreadPoolExecutor() as pool:
        first = pool.submit(join, key_file, code=[ROBOTS])
        wait_for(lambda: marks(tmp_path, "troubled"))
        with pytest.raises(JoinFailed, match="robot 1 has already joined"):
            join(key_file, code=[ROBOTS])
        (tmp_path / "go").touch()
        first.result()
    assert len(marks(tmp_path, "born")) == 3
    assert run.result().digest == inline_digest(**settings)


@pytest.mark.parametrize(
    ("trouble", "what"), [("divide", "raised ZeroDivisionError"), ("be_killed", "was killed by signal 9")]
)
def test_both_machines_learn_of_a_remote_robots_end(trouble, what, tmp_path):
    with listening(tmp_path, None, turn_deadline_s=50, **troubled(trouble, tmp_path)) as (run, key_file):
        with pytest.raises(JoinFailed, match=f"robot 1 {what}"):
            join(key_file, code=[ROBOTS])
        with pytest.raises(RunFailed, match=f"at 2 s of simulated time, robot 1 {what}"):
            run.result()


@pytest.mark.parametrize(
    ("how", "what"), [(signal.SIGINT, "was interrupted on its own machine"), (signal.SIGKILL, "link is down")]
)
def test_a_join_that_is_ended_fails_the_run_and_leaves_no_robot(how, what, tmp_path):
    with (
        listening(tmp_path, [1], turn_deadline_s=3, **troubled("wait_for_go", tmp_path)) as (run, key_file),
        started(*HUBBUB, "join", key_file, "--code", ROBOTS) as joiner,
    ):
        [(_, pid)] = wait_for(lambda: marks(tmp_path, "troubled"))
        joiner.send_signal(how)
        assert ended(joiner)[0] == (130 if how == signal.SIGINT else -how)
        with pytest.raises(RunFailed, match=f"robot 1 .*{what}"):
            run.result()
    wait_for(lambda: is_gone(pid))


def test_a_killed_broker_ends_a_remote_robot_that_is_stuck_and_leaves_no_key_file(tmp_path):
    run = "run", "chatter", "robots=2", f"robot={ROBOTS}", "brief.trouble=spin", f"brief.folder={tmp_path}"
    with (
        started(*HUBBUB, *run, "--listen", "127.0.0.1", "--keys", tmp_path / "keys") as broker,
        ThreadPoolExecutor() as pool,
    ):
        joined = pool.submit(join, wait_for_keys(tmp_path / "keys"), code=[ROBOTS], patience_s=2)
        wait_for(lambda: marks(tmp_path, "troubled"))
        broker.kill()
        with pytest.raises(JoinFailed, match="has been lost for 2 s"):
            joined.result()
    assert all(is_gone(pid) for _, pid in marks(tmp_path, "born"))
    wait_for(lambda: not (tmp_path / "keys").exists())


def test_a_client_without_the_keys_can_neither_read_nor_act(tmp_path):
    settings = {"robots": 2, "steps": 5}
    with (
        listening(tmp_path, [1], **settings) as (run, key_file),
        zmq.Context() as context,
        ExitStack() as stack,
    ):
        endpoints = read_key_file(key_file).endpoints()
        # Knowing the broker's public key would be enough, if nothing checked the client's own.
        own_pair = endpoints.curve | dict(zip(("curve_publickey", "curve_secretkey"), zmq.curve_keypair()))
        clients = {}
        for name, curve in {"plain": {}, "own pair": own_pair, "control": endpoints.curve}.items():
            reader = stack.enter_context(new_socket(context, zmq.SUB, subscribe=b"", **curve))
            writer = stack.enter_context(new_socket(context, zmq.XPUB, **curve))
            reader.connect(endpoints.jobs)
            writer.connect(endpoints.answers)
            clients[name] = reader, writer
        assert clients["control"][1].poll(10_000)
        for name in "plain", "own pair":
            clients[name][0].subscribe(b"r/1/thief/")
            clients[name][1].send(pack((1, "thief", False, ("was robbed", ""))))
        join(key_file)
        heard = {name: [bool(each.poll(0)) for each in sockets] for name, sockets in clients.items()}
    assert heard == {"plain": [False, False], "own pair": [False, False], "control": [True, True]}
    assert run.result().digest == inline_digest(**settings)


def test_a_key_file_from_another_run_is_explained(tmp_path):
    with listening(tmp_path, [0], robots=1, steps=1) as (_, key_file):
        public, secret = map(bytes.decode, zmq.curve_keypair())
        stale = json.loads(key_file.read_text()) | {"public_key": public, "secret_key": secret}
        (tmp_path / "stale.json").write_text(json.dumps(stale))
        with pytest.raises(JoinFailed, match="that the key file is from this run"):
            join(tmp_path / "stale.json", patience_s=0.3)
        with pytest.raises(BadInput, match="robot 1 cannot be remote: the broker waits for 0"):
            join(key_file, [1])
        join(key_file)


def test_tcp_listens_only_on_loopback_unless_asked():
    class Looking(World):
        def run(self, swarm):
            yield swarm.wait(0)
            links = psutil.Process().net_connections()
            return Findings(
                remarks=[
                    link.laddr.ip
                    for link in links
                    if link.laddr.port not in before and link.status == "LISTEN"
                ]
            )

    before = {link.laddr.port for link in psutil.Process().net_connections()}
    assert list(hubbub.run(Looking, robots=1, transport="tcp").remarks) == ["127.0.0.1"] * 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run chatter --listen 127.0.0.1 --keys taken", "taken exists, and a key file is never overwritten"),
        ("run chatter --listen 127.0.0.1 --keys no/such", "no/such cannot be written"),
        ("run chatter --listen 127.0.0.1 --remote 8", "robot 8 cannot be remote: the ids run from 0 to 7"),
        ("run chatter --listen 127.0.0.1 --remote 3-1", "is not a list of robot ids"),
        ("run chatter --listen 127.0.0.1 --join-deadline nan", "the join deadline is nan"),
        ("run chatter --listen 127.0.0.1 --transport inline", "need tcp"),
        ("run chatter --listen 127.0.0.1:99999", "with or without a port below 65535"),
        ("run chatter --listen 127.0.0.1:{busy} --out out", "cannot listen at"),
        ("run chatter --remote 1", "go only with --listen"),
        ("join missing", "missing cannot be read"),
        ("join taken", "taken is not a key file"),
        ("join newer", "newer has format version 2"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").write_text("mine")
    (tmp_path / "newer").write_bytes(b'\xef\xbb\xbf{"format": "hubbub-keys",\r\n"version": 2}')
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert cli.main(words.format(busy=busy.getsockname()[1]).split()) == 2
    assert message in capsys.readouterr().err
    assert sorted(os.listdir()) == ["newer", "taken"]
    assert (tmp_path / "taken").read_text() == "mine"


def test_ids_are_numbers_and_ranges():
    assert parse_ids("1, 4-6,0") == [1, 4, 5, 6, 0]


@pytest.fixture
def two_machines():
    """The words that run a command in each of two linked network namespaces, which end with their holders."""
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("network namespaces need Linux's unshare, nsenter and ip")
    with ExitStack() as stack:

        def namespace(*words):
            holder = stack.enter_context(started(*words, "sh", "-c", "echo; exec cat", stdin=subprocess.PIPE))
            if not holder.stdout.readline():
                pytest.skip(f"this user may not create network namespaces: {holder.stderr.read()}")
            return ["nsenter", "--target", holder.pid, "--user", "--net", "--preserve-credentials"]

        here = namespace("unshare", "--map-root-user", "--net")
        there = namespace(*here, "unshare", "--net")
        status, _, errors = finished(
            *here, "sh", "-c", f"ip link add wire type veth peer wire netns {there[2]}"
        )
        if status:
            pytest.skip(f"this system has no virtual Ethernet: {errors}")
        for machine, address in (here, "10.0.0.1"), (there, "10.0.0.2"):
            set_up = f"ip address add {address}/24 dev wire && ip link set wire up && ip link set lo up"
            assert finished(*machine, "sh", "-c", set_up)[0] == 0
        yield here, there


def test_a_run_spans_two_networks_whose_cable_is_pulled_for_a_while(two_machines, tmp_path):
    here, there = two_machines
    run = "run", "chatter", "robots=3", "steps=5", f"robot={ROBOTS}", "brief.trouble=wait_for_go", "--json"
    listen = "--listen", "10.0.0.1:7500", "--remote", "1-2", "--keys", tmp_path / "keys"
    with (
        started(*here, *HUBBUB, *run, f"brief.folder={tmp_path}", "--seed", 1, *listen) as broker,
        started(*there, *HUBBUB, "join", wait_for_keys(tmp_path / "keys"), "--code", ROBOTS) as joiner,
    ):
        wait_for(lambda: marks(tmp_path, "troubled"))
        pull = f"ip link set wire down && touch {tmp_path}/go && sleep 1 && ip link set wire up"
        assert finished(*there, "sh", "-c", pull)[0] == 0
        assert ended(joiner) == (0, "", "")
        output = ended(broker)[1]
    assert json.loads(output)["digest"] == inline_digest(**troubled("wait_for_go", tmp_path))
