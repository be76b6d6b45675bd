"""Runs robots for a broker on another machine, and ends them when it is lost."""

import secrets
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

import zmq

from hubbub.base.bad_input import BadInput, Failure
from hubbub.base.payload import pack
from hubbub.broker.code.modules import Modules
from hubbub.broker.code.plugins import classes_in, load_class, load_module
from hubbub.broker.jobs import RobotFault
from hubbub.broker.remote.keys import read_key_file
from hubbub.broker.remote.listening import check_seconds, choose_robots, split_address
from hubbub.broker.transport.class_names import wire_names
from hubbub.broker.transport.supervisor import Supervisor, supervised
from hubbub.broker.transport.wire import Endpoints, new_socket

PATIENCE_S = 10.0
_LOOK_EVERY_S = 0.05
_GOODBYE_S = 2.0


class JoinFailed(Failure, RuntimeError):
    """These robots did not see their run to its end."""


def join(
    key_file: str | PathLike[str],
    robots: Iterable[int] | None = None,
    *,
    code: Iterable[str | type] = (),
    broker: str | None = None,
    patience_s: float = PATIENCE_S,
) -> None:
    """Run these robots, or all that the broker waits for, until the run ends.

    Besides the stock robots, the broker may start only `code`: classes, "file.py:Class" or "file.py".
    `broker` is an address to dial in place of the key file's. Raises `BadInput` or `JoinFailed`.
    """
    keys = read_key_file(Path(key_file))
    ids = choose_robots(robots, keys.robots, f"the broker waits for {', '.join(map(str, keys.robots))}")
    check_seconds("patience", patience_s)
    endpoints = _redirected(keys.endpoints(), broker) if broker else keys.endpoints()
    token = secrets.token_hex(8)
    with (
        Modules().in_use(),
        supervised(endpoints, _offered([code] if isinstance(code, str | type) else code)) as supervisor,
        zmq.Context() as context,
        # With `immediate`, the broker's subscription is withdrawn when the link drops.
        new_socket(context, zmq.XPUB, immediate=True, xpub_verboser=True, **endpoints.curve) as socket,
    ):
        link = _Link(socket, endpoints.answers)
        supervisor.order(start=ids, token=token)
        try:
            _watch(supervisor, link, patience_s)
        except RobotFault as fault:
            link.part([(fault.robot, token, False, (fault.what, ""))])
            raise JoinFailed(f"robot {fault.robot} {fault.what}.") from None
        except KeyboardInterrupt:
            ours = set(ids) - supervisor.ends.keys()
            link.part([(robot, token, False, ("was interrupted on its own machine", "")) for robot in ours])
            raise


class _Link:
    """This process's own line to the broker, which works whatever its robots are busy with."""

    def __init__(self, socket: zmq.Socket[bytes], address: str) -> None:
        self.socket, self.address = socket, address
        self.subscriptions, self.was_up, self.down_s = 0, False, 0.0
        socket.connect(address)

    def nap(self) -> None:
        if self.socket.poll(round(_LOOK_EVERY_S * 1000)):
            self.subscriptions += {b"\x01": 1, b"\x00": -1}.get(self.socket.recv(), 0)
        elif self.subscriptions <= 0:
            self.down_s += _LOOK_EVERY_S  # counted, so that time spent suspended is not
        if self.subscriptions > 0:
            self.was_up, self.down_s = True, 0.0

    def part(self, last_words: list[object]) -> None:
        """Give the broker a moment to hear the robots' last answers, or these words, and to hang up."""
        until = time.monotonic() + _GOODBYE_S
        while self.subscriptions > 0 and time.monotonic() < until:
            for words in last_words:
                self.socket.send(pack(words))
            self.nap()


def _watch(supervisor: Supervisor, link: _Link, patience_s: float) -> None:
    ends = supervisor.ends
    while len(ends) < len(supervisor.living):
        link.nap()
        known = len(ends)
        supervisor.check()
        for kind, reason in list(ends.values())[known:]:
            if kind == "stop" and reason is not None:
                raise JoinFailed(f"the run has failed: {reason}")
            if kind == "refuse" and len(ends) < len(supervisor.living):
                print(f"hubbub: {reason}; the others carry on.", file=sys.stderr)
        if link.down_s > patience_s:
            raise JoinFailed(
                f"the broker at {link.address} has been lost for {patience_s:g} s, so its robots were ended."
                if link.was_up
                else f"no broker at {link.address} let us in within {patience_s:g} s. "
                "Check that it is running and can be reached, and that the key file is from this run."
            )
    if any(kind == "stop" for kind, _ in ends.values()):
        link.part([])
    if refusals := [reason for _, (kind, reason) in sorted(ends.items()) if kind == "refuse"]:
        raise JoinFailed(f"the broker refused: {'; '.join(map(str, refusals))}.")


def _redirected(endpoints: Endpoints, address: str) -> Endpoints:
    host, ports = split_address(address)
    jobs, answers = (
        f"tcp://{host}:{port or written.rpartition(':')[2]}"
        for port, written in zip(ports, (endpoints.jobs, endpoints.answers))
    )
    return replace(endpoints, jobs=jobs, answers=answers)


def _offered(code: Iterable[str | type]) -> Mapping[str, type]:
    kinds: list[type] = []
    for source in code:
        if isinstance(source, type) or ":" in str(source):
            kinds.append(load_class(source, object))
            continue
        if not (own := classes_in(load_module(str(source))).values()):
            raise BadInput(f"{source} defines no class, so it has no robot code to offer.")
        kinds += own
    return {name: kind for kind, name in wire_names(kinds).items()}
