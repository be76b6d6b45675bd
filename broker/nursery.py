"""The parent of a run's robot processes, and the broker's handle on it.

It imports the robots' code once and forks, so they start fast and share that memory. It kills them when
the broker goes, however that happens. Unlike multiprocessing's fork server, it does not run the user's
script again in each robot, and it can be started from a daemonic worker.
"""

import gc
import os
import shutil
import signal
import subprocess
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NoReturn

from hubbub.broker import linux
from hubbub.broker.host import serve
from hubbub.broker.jobs import RobotFault
from hubbub.broker.plugins import pack_code, unpack_code
from hubbub.broker.wire import Endpoints
from hubbub.noise.payload import pack, unpack

_LOOK_EVERY_S = 0.05
_STDERR = 2


class Nursery:
    def __init__(self, orders: Connection, deaths: Connection) -> None:
        self.orders, self.deaths = orders, deaths

    def order(self, kill: Iterable[int] = (), start: Iterable[int] = ()) -> None:
        with suppress(BrokenPipeError):  # `check` reports that
            self.orders.send_bytes(pack((list(kill), list(start))))

    def check(self) -> None:
        """Raise if a robot has died unbidden."""
        if self.deaths.poll():
            try:
                robot, what = unpack(self.deaths.recv_bytes())
            except EOFError:
                raise ChildProcessError("the process that starts the robots has died") from None
            raise RobotFault(robot, what)


@contextmanager
def nursery(endpoints: Endpoints, classes: Mapping[str, type], folder: str | None) -> Iterator[Nursery]:
    """`folder` holds the sockets, and is removed even if this process is killed."""
    code = pack_code((endpoints, classes))
    (their_orders, orders), (deaths, their_deaths) = Pipe(duplex=False), Pipe(duplex=False)
    with orders, deaths:
        with their_orders, their_deaths:
            pipes = their_orders.fileno(), their_deaths.fileno()
            process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", __name__, *map(str, (os.getpid(), *pipes)), folder or ""],
                pass_fds=pipes,
                stdin=subprocess.DEVNULL,
                stdout=_STDERR,  # what a robot prints is not a result
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C is for the broker alone
            )
        try:
            with suppress(BrokenPipeError):
                orders.send_bytes(code)
            yield Nursery(orders, deaths)
        finally:
            orders.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for zombies
                os.killpg(process.pid, signal.SIGKILL)  # also whatever the robots started
            process.wait()


def _tend(broker_pid: int, orders: Connection, deaths: Connection, pids: dict[int, int]) -> None:
    endpoints, classes = unpack_code(orders.recv_bytes())
    gc.freeze()  # or each robot's collector would copy the pages that they share
    while os.getppid() == broker_pid:
        if orders.poll(_LOOK_EVERY_S):
            kill, start = unpack(orders.recv_bytes())
            _kill([pids.pop(robot) for robot in kill if robot in pids])
            for robot in start:
                parent_pid = os.getpid()
                try:
                    pids[robot] = os.fork()
                except OSError as error:
                    deaths.send_bytes(pack((robot, f"could not be started ({error.strerror})")))
                    break
                if not pids[robot]:
                    orders.close()
                    deaths.close()
                    _be_robot(robot, parent_pid, endpoints, classes)
        while pids and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(ended[1])
            what = (
                f"exited with status {code}"
                if code >= 0
                else f"was killed by signal {-code} ({signal.strsignal(-code)})"
            )
            for robot in [robot for robot, pid in pids.items() if pid == ended[0]]:
                del pids[robot]
                deaths.send_bytes(pack((robot, what)))


def _be_robot(robot: int, parent_pid: int, endpoints: Endpoints, classes: Mapping[str, type]) -> NoReturn:
    try:
        linux.die_with_parent(parent_pid)
        linux.wake_without_preempting()
        serve(robot, endpoints, classes)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _kill(pids: list[int]) -> None:
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    for pid in pids:
        os.waitpid(pid, 0)


def _main(broker_pid: str, orders: str, deaths: str, folder: str) -> None:
    pids: dict[int, int] = {}
    try:
        with suppress(EOFError, BrokenPipeError):
            _tend(int(broker_pid), Connection(int(orders)), Connection(int(deaths)), pids)
    finally:
        _kill(list(pids.values()))
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _main(*sys.argv[1:])
