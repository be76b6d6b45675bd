"""What the broker and the robots' processes agree on. docs/protocol.md specifies it."""

from dataclasses import dataclass

import zmq

PROTOCOL_VERSION = 1


@dataclass(frozen=True)
class Endpoints:
    """Where the broker publishes jobs, and where it takes answers."""

    jobs: str
    answers: str


def topic(robot: int) -> bytes:
    # Subscriptions match by prefix: without the last slash, robot 1 would get robot 10's jobs.
    return b"r/%d/" % robot


def new_socket(context: zmq.Context[zmq.Socket[bytes]], kind: int) -> zmq.Socket[bytes]:
    socket = context.socket(kind)
    socket.hwm = 0  # at a high-water mark pub/sub drops silently; lock-step keeps the queues short
    socket.linger = 0
    return socket
