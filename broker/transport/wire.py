"""What the broker and the robots' processes agree on. docs/protocol.md specifies it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import zmq

from hubbub.broker.remote.listening import MAX_PROCESSES

PROTOCOL_VERSION = 1
MAX_JOB_BYTES = 64 * 2**20
# A request to which a robot answers true if it takes the optional parts of the protocol.
EXTRAS = "hubbub.extras"

Context = zmq.Context[zmq.Socket[bytes]]

_TOPIC = re.compile(rb"r/(0|[1-9][0-9]{0,8})/[0-9a-z]{1,32}/")

_OPTIONS = {
    "hwm": 0,  # at a high-water mark pub/sub drops silently; lock-step keeps the queues short
    "linger": 0,
    "backlog": 2 * MAX_PROCESSES,
    "maxmsgsize": MAX_JOB_BYTES + 64,  # CURVE adds a few bytes
    "reconnect_ivl": 20,
    "reconnect_ivl_max": 500,
    # A link that dies in silence is given up after about 8 s, and dialled again. The kernel does the
    # watching, because ZeroMQ's own heartbeats have open crash reports.
    "tcp_keepalive": 1,
    "tcp_keepalive_idle": 2,
    "tcp_keepalive_intvl": 2,
    "tcp_keepalive_cnt": 3,
    "tcp_maxrt": 8000,
    "connect_timeout": 3000,
    "handshake_ivl": 10_000,
}


@dataclass(frozen=True)
class Endpoints:
    """Where the broker publishes jobs and takes answers, and the socket options that let a robot in."""

    jobs: str
    answers: str
    curve: Mapping[str, bytes] = field(default_factory=dict, repr=False)


def topic(robot: int, token: str) -> bytes:
    """The token tells apart the processes that have, or want, one id."""
    # Subscriptions match by prefix: without the slashes, robot 1 would get robot 10's jobs.
    return f"r/{robot}/{token}/".encode()


def robot_of(name: bytes) -> int | None:
    match = _TOPIC.fullmatch(name)
    return int(match[1]) if match else None


def new_socket(context: Context, kind: int, **options: Any) -> zmq.Socket[bytes]:
    """Every socket of either end, on any transport."""
    socket = context.socket(kind)
    for name, value in (_OPTIONS | options).items():
        setattr(socket, name, value)
    return socket


def sender(socket: zmq.Socket[bytes]) -> Callable[[bytes], object]:
    """`socket.send` without pyzmq's Python wrapper, which serves only kinds of socket that we do not use."""
    return partial(zmq.backend.Socket.send, socket)
