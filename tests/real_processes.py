"""Starting hubbub's commands in tests, and watching their processes."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import zmq

import hubbub
from hubbub.base.payload import pack, unpack
from hubbub.broker.remote.keys import read_key_file
from hubbub.broker.remote.listening import Listen
from hubbub.broker.transport.wire import new_socket

ROOT = Path(__file__).parent.parent
ROBOTS = ROOT / "tests/broker/troubled_robots.py"
GOSSIP = ROOT / "examples/gossip.py"
HUBBUB = [sys.executable, "-m", "hubbub"]
PATIENCE_S = 60  # only a broken test waits so long


def wait_for(condition):
    until = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < until, "it never happened"
        time.sleep(0.02)
    return value


@contextmanager
def started(*words, **options):
    """A process that is killed if the test leaves it running."""
    with subprocess.Popen(
        list(map(str, words)),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs, and so their children, ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ended(process):
    """Its status, output and errors."""
    output, errors = process.communicate(timeout=PATIENCE_S)
    return process.returncode, output, errors


def finished(*words, **options):
    with started(*words, **options) as process:
        return ended(process)


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def marks(folder, what):
    """The (robot, pid) of each `what` that troubled robots have noted in their folder."""
    return sorted(tuple(map(int, path.name.split("-")[1:])) for path in folder.glob(f"{what}-*"))


def wait_for_keys(path):
    wait_for(lambda: path.exists() and path.stat().st_size)
    return path


@contextmanager
def listening(folder, remote, scenario="chatter", join_deadline_s=PATIENCE_S, **settings):
    """A broker in a thread. Gives the future of its result, and its key file."""
    listen = Listen("127.0.0.1", remote, folder / "keys.json", join_deadline_s)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(hubbub.run, scenario, seed=1, listen=listen, **settings)
        wait_for(lambda: run.done() or (listen.key_file.exists() and os.path.getsize(listen.key_file)))
        yield run, listen.key_file


def with_foreign_robot(folder, answer, **settings):
    """The future of a run whose robot 0 replies to each job on the wire with `answer(kind, fields)`."""
    with listening(folder, [0], **settings) as (run, key_file), zmq.Context() as context:
        endpoints = read_key_file(key_file).endpoints()
        with (
            new_socket(context, zmq.SUB, subscribe=b"r/0/x/", **endpoints.curve) as jobs,
            new_socket(context, zmq.XPUB, **endpoints.curve) as answers,
        ):
            answers.connect(endpoints.answers)
            assert answers.poll(10_000)
            jobs.connect(endpoints.jobs)
            while not run.done():
                if jobs.poll(20):
                    number, kind, *fields = unpack(jobs.recv().removeprefix(b"r/0/x/"))
                    answers.send(pack((0, number, True, answer(kind, fields))))
    return run


def inline_digest(scenario="chatter", **settings):
    return hubbub.run(scenario, seed=1, transport="inline", **settings).digest
