"""The parent of a run's robot processes, and the handle on it of its owner: the broker or `hubbub join`.

It loads the robots' code and forks, so they start fast and share that memory. It kills them when
its owner goes, however that happens. Unlike multiprocessing's fork server, it does not run the user's
script again in each robot, and it can be started from a daemonic worker.
"""

import gc
import os
import pickle
import resource
import select
import shutil
import signal
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from hubbub.base.bad_input import BadInput
from hubbub.base.payload import pack, unpack
from hubbub.broker.code import inputs
from hubbub.broker.jobs import RobotFault
from hubbub.broker.remote.listening import MAX_PROCESSES
from hubbub.broker.transport import linux
from hubbub.broker.transport.children import Child, death, die_when_told
from hubbub.broker.transport.host import Host, serve
from hubbub.broker.transport.preloading import first_message, load, preload, robot_code
from hubbub.broker.transport.wire import Endpoints

_LOOK_EVERY_S = 0.05
_MAX_NEWS_BYTES = select.PIPE_BUF - 64  # many processes write to one pipe, which keeps so much in one piece
_forever = ExitStack()


class Supervisor:
    def __init__(self, process: Child, orders: Connection, news: Connection) -> None:
        self.process, self.orders, self.news = process, orders, news
        self.living: set[int] = set()
        self.ends: dict[int, tuple[str, str | None]] = {}  # each robot's last job and its reason

    def order(
        self, kill: Iterable[int] = (), start: Iterable[int] = (), token: str = "", code: bytes = b""
    ) -> None:
        """`code` is from `robot_code`, for robots whose classes the supervisor was not started with."""
        kill, start = list(kill), list(start)
        self.living.difference_update(kill)
        self.living.update(start)
        with suppress(BrokenPipeError):  # `check` reports that
            self.orders.send_bytes(pack((kill, start, token, code)))

    def check(self) -> None:
        """Bring `ends` up to date, and raise if a robot has died unbidden."""
        with suppress(EOFError):
            while self.news.poll():
                robot, kind, text = unpack(self.news.recv_bytes())
                if kind == "death":
                    raise RobotFault(robot, text)
                if kind in ("stop", "refuse"):
                    self.ends[robot] = kind, text
                else:
                    inputs.note(text, kind)
        if self.living and (code := self.process.poll()) is not None:
            raise RobotFault(min(self.living), f"was lost: the robots' parent process {death(code)}")


def make_room(robots: int) -> None:
    """Raise the limit on open files for so many robots, or refuse."""
    if robots > MAX_PROCESSES:
        raise BadInput(
            f"robots is {robots:,}, but the limit is {MAX_PROCESSES:,} processes. Use the inline transport."
        )
    wanted, (soft, hard) = 2 * robots + 128, resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY and hard < wanted:
        raise BadInput(f"{robots} robot processes need {wanted} open files, but `ulimit -Hn` allows {hard}.")
    if soft != resource.RLIM_INFINITY and soft < wanted + 1024:
        roomy = wanted + 1024 if hard == resource.RLIM_INFINITY else min(hard, wanted + 1024)
        resource.setrlimit(resource.RLIMIT_NOFILE, (roomy, hard))


@contextmanager
def supervised(
    endpoints: Endpoints, classes: Mapping[str, type], leftovers: Sequence[str] = ()
) -> Iterator[Supervisor]:
    """`leftovers` are files and folders to remove even if this process is killed."""
    code = pickle.dumps((endpoints, bool(inputs.watchers()), robot_code(classes)))
    (their_orders, orders), (news, their_news) = Pipe(duplex=False), Pipe(duplex=False)
    with orders, news:
        with their_orders, their_news:
            process = Child(__name__, (their_orders.fileno(), their_news.fileno()), *leftovers)
        try:
            with suppress(BrokenPipeError):
                orders.send_bytes(code)
            yield Supervisor(process, orders, news)
        finally:
            orders.close()
            process.end(grace_s=0.5)


def _tend(owner_pid: int, orders: Connection, news: Connection, pids: dict[int, int]) -> None:
    message = first_message(orders)
    endpoints, is_watching, code = pickle.loads(message)
    if is_watching:
        _forever.enter_context(inputs.watching(lambda name, value: _tell(news, 0, value, name)))
    classes = preload(code, message)
    gc.freeze()  # or each robot's collector would copy the pages that they share
    own_pid = os.getpid()
    while os.getppid() == owner_pid:
        if orders.poll(_LOOK_EVERY_S):
            kill, start, token, own_code = unpack(orders.recv_bytes())
            _kill([pids.pop(robot) for robot in kill if robot in pids])
            for robot in start:
                try:
                    pids[robot] = os.fork()
                except OSError as error:
                    _tell(news, robot, "death", f"could not be started ({error.strerror})")
                    break
                if not pids[robot]:
                    orders.close()
                    host = Host(robot, token, {} if own_code else classes, partial(_tell, news, robot))
                    _be_robot(host, own_code or code, endpoints, own_pid)
        while pids and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            for robot in [robot for robot, pid in pids.items() if pid == ended[0]]:
                del pids[robot]
                _tell(news, robot, "death", death(os.waitstatus_to_exitcode(ended[1])))


def _be_robot(host: Host, code: bytes, endpoints: Endpoints, parent_pid: int) -> NoReturn:
    try:
        die_when_told()
        linux.die_with_parent(parent_pid)
        try:
            host.classes = host.classes or load(code)
        except (Exception, SystemExit) as error:
            why = error if isinstance(error, BadInput) else f"{type(error).__name__}: {error}"
            host.on_end("death", f"cannot load its code: {why}".rstrip("."))
        else:
            serve(host, endpoints)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _tell(news: Connection, robot: int, kind: str, text: str | None) -> None:
    news.send_bytes(
        pack((robot, kind, text and text.encode(errors="replace")[:_MAX_NEWS_BYTES].decode(errors="ignore")))
    )


def _kill(pids: list[int]) -> None:
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    for pid in pids:
        os.waitpid(pid, 0)


def _remove(paths: Sequence[str]) -> None:
    for path in map(Path, paths):
        with suppress(OSError):
            (shutil.rmtree if path.is_dir() else os.unlink)(path)


def _main(owner_pid: str, orders: str, news: str, *leftovers: str) -> None:
    die_when_told(partial(_remove, leftovers))  # a batch system's SIGTERM goes to the owner as well
    pids: dict[int, int] = {}
    try:
        with suppress(EOFError, BrokenPipeError):
            _tend(int(owner_pid), Connection(int(orders)), Connection(int(news)), pids)
    finally:
        _kill(list(pids.values()))
        _remove(leftovers)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _main(*sys.argv[1:])
