"""What a user says to have robots join from other machines, and its checks."""

import os
import re
import socket
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from hubbub.base.bad_input import BadInput

MAX_PROCESSES = 1024  # here, so that an inline run need not import ZeroMQ
KEY_FILE = "hubbub-keys.json"
JOIN_DEADLINE_S = 300.0
LOOPBACK = "127.0.0.1"
_EVERY_INTERFACE = "0.0.0.0"


@dataclass(frozen=True)
class Listen:
    """Wait at `address`, which is HOST or HOST:PORT, for these robots, or for all, to join."""

    address: str
    robots: Iterable[int] | None = None
    key_file: str | os.PathLike[str] = KEY_FILE
    join_deadline_s: float = JOIN_DEADLINE_S

    def checked(self, robots: int) -> Listen:
        """The same with its robots as a list, if a swarm of this size can be served so."""
        remote = choose_robots(self.robots, range(robots), f"the ids run from 0 to {robots - 1}")
        check_seconds("the join deadline", self.join_deadline_s)
        if os.path.lexists(self.key_file):
            raise BadInput(
                f"{self.key_file} exists, and a key file is never overwritten. "
                "Remove it if its run has ended, or choose another name with --keys."
            )
        if not os.access(Path(self.key_file).parent, os.W_OK):
            raise BadInput(f"the key file {self.key_file} cannot be written. Choose another with --keys.")
        host, ports = split_address(self.address)
        for port in ports:
            try:
                socket.create_server((host, port)).close()
            except (OSError, TypeError) as error:  # the latter for a name that DNS could not hold
                raise BadInput(
                    f"this machine cannot listen at {self.address}: {error}. "
                    "Give one of its own addresses, and a free port or none."
                ) from None
        return replace(self, robots=remote)

    @property
    def public_host(self) -> str:
        """What other machines should dial."""
        host, _ = split_address(self.address)
        return socket.gethostname() if host == _EVERY_INTERFACE else host


def split_address(address: str) -> tuple[str, tuple[int, int]]:
    """The host, and the ports for jobs and for answers. Port 0 is any free one."""
    match = re.fullmatch(r"(?:tcp://)?([A-Za-z0-9][A-Za-z0-9_.-]{0,252})(?::([0-9]{1,5}))?", str(address))
    if not match or (port := int(match[2] or 0)) > 65534:
        raise BadInput(
            f"the address {address!r:.80} must be an IPv4 address or a host name, "
            "with or without a port below 65535, as in 192.168.1.5 or 192.168.1.5:7500."
        )
    return match[1], (port, port and port + 1)


def parse_ids(text: str) -> list[int]:
    """Robots as a command line gives them: 1,4-7."""
    ids: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,9})(?:-([0-9]{1,9}))?\s*", part)
        if not match or not (first := int(match[1])) <= (last := int(match[2] or first)) < MAX_PROCESSES:
            raise BadInput(f"{text!r:.60} is not a list of robot ids below {MAX_PROCESSES}, such as 1,4-7.")
        ids += range(first, last + 1)
    return ids


def choose_robots(chosen: Iterable[int] | None, known: Iterable[int], why_not: str) -> list[int]:
    known = set(known)
    if chosen is None:
        return sorted(known)
    if not isinstance(chosen, Iterable) or not (chosen := list(islice(chosen, 4 * MAX_PROCESSES))):
        raise BadInput("the remote robots must be a list of one or more ids, such as [1, 4].")
    for robot in chosen:
        if not hasattr(robot, "__index__") or robot not in known:
            raise BadInput(f"robot {robot!r:.20} cannot be remote: {why_not}.")
    return sorted(set(map(int, chosen)))


def check_seconds(what: str, seconds: float) -> None:
    if not isinstance(seconds, int | float) or not 0 < seconds <= 1e6:
        raise BadInput(f"{what} is {seconds!r}, but must be above 0 and at most 1e6 seconds.")
