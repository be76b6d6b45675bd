"""A run's CURVE keys, the guard that checks them, and the private file that hands them over."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import zmq
from zmq.utils import z85
lazy from zmq.auth.thread import ThreadAuthenticator

from hubbub.base.bad_input import BadInput, read_text
from hubbub.base.files import check_version
from hubbub.broker.remote.listening import MAX_PROCESSES
from hubbub.broker.transport.wire import PROTOCOL_VERSION, Context, Endpoints

_Z85 = Annotated[str, msgspec.Meta(min_length=40, max_length=40)]
_Address = Annotated[str, msgspec.Meta(pattern=r"^tcp://[A-Za-z0-9][A-Za-z0-9_.-]{0,252}:[0-9]{1,5}\Z")]


class _Header(msgspec.Struct):
    format: Literal["hubbub-keys"]
    version: int


class KeyFile(_Header):
    """All that a remote robot needs. The broker's own secret key never leaves its process."""

    jobs: _Address
    answers: _Address
    robots: Annotated[list[Annotated[int, msgspec.Meta(ge=0, lt=MAX_PROCESSES)]], msgspec.Meta(min_length=1)]
    broker_key: _Z85
    public_key: _Z85
    secret_key: _Z85

    def __post_init__(self) -> None:
        try:
            list(map(z85.decode, (self.broker_key, self.public_key, self.secret_key)))
        except KeyError, struct.error:
            raise ValueError("a key is damaged") from None

    def endpoints(self) -> Endpoints:
        return Endpoints(self.jobs, self.answers, _curve(self.broker_key, self.public_key, self.secret_key))


class Keys:
    """One pair for the broker, and one that all the robots share."""

    def __init__(self) -> None:
        self._broker_key, broker_secret = map(bytes.decode, zmq.curve_keypair())
        self._public_key, self._secret_key = map(bytes.decode, zmq.curve_keypair())
        self.for_broker = {"curve_secretkey": broker_secret.encode(), "curve_server": True}
        self.for_robots = _curve(self._broker_key, self._public_key, self._secret_key)

    @contextmanager
    def guarding(self, context: Context) -> Iterator[None]:
        """Admit only the robots' key. Alone, CURVE encrypts but lets any client in."""
        guard = ThreadAuthenticator(context)
        guard.configure_curve_callback("*", self)
        guard.start()
        try:
            yield
        finally:
            guard.stop()

    def callback(self, _domain: str, key: bytes) -> bool:
        """What the authenticator asks about each client."""
        return key == self._public_key.encode()

    @contextmanager
    def handed_over(self, path: Path, jobs: str, answers: str, robots: list[int]) -> Iterator[None]:
        """Keep a key file that only its owner can read."""
        keys = self._broker_key, self._public_key, self._secret_key
        content = KeyFile("hubbub-keys", PROTOCOL_VERSION, jobs, answers, robots, *keys)
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except OSError as error:
            raise BadInput(f"the key file {path} cannot be written: {error.strerror}.") from None
        try:
            with open(descriptor, "wb") as file:
                file.write(msgspec.json.encode(content) + b"\n")
            yield
        finally:
            path.unlink(missing_ok=True)


def read_key_file(path: Path) -> KeyFile:
    text = read_text(path, 2**20)
    try:
        check_version(path, msgspec.json.decode(text, type=_Header).version, PROTOCOL_VERSION)
        return msgspec.json.decode(text, type=KeyFile)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not a key file from `hubbub run --listen` ({error}).") from None


def _curve(broker_key: str, public_key: str, secret_key: str) -> dict[str, bytes]:
    return {
        "curve_serverkey": broker_key.encode(),
        "curve_publickey": public_key.encode(),
        "curve_secretkey": secret_key.encode(),
    }
