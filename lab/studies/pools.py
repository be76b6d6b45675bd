"""Where runs happen: this machine's cores, any executor, or a Dask cluster."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any

import msgspec

from hubbub.broker.children import death, start_module
from hubbub.noise.bad_input import BadInput
from hubbub.studies import worker
from hubbub.studies.fingerprint import fingerprints

MAX_LOCAL_JOBS = 256
_MAX_JOBS = 100_000
# An executor may take milliseconds over a task, so tiny runs go in batches of about this long.
_BATCH_S = 0.1
_CONNECT_S = 10
_WAKE_EVERY_S = 1.0


@dataclass
class Pool:
    submit: Callable[[bytes, Sequence[int], float], "Future[Any]"]  # as `worker.run_batch`
    jobs: int
    batch_s: float


class KilledWorker(Exception):
    """A worker died with a task in hand. Dask's exception has the same name."""


def choose_pool(
    jobs: int | None, executor: Executor | None, scheduler: str | None
) -> AbstractContextManager[Pool]:
    """Checks the choice now, and starts nothing until it is entered."""
    most = _MAX_JOBS if executor or scheduler else MAX_LOCAL_JOBS
    if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= most):
        raise BadInput(f"jobs is {jobs!r}, but must be a whole number between 1 and {most:,}.")
    if executor and scheduler:
        raise BadInput("both an executor and a scheduler are given. Choose one.")
    if executor and not isinstance(executor, Executor):
        raise BadInput(
            "executor must be a concurrent.futures.Executor, such as Dask's client.get_executor()."
        )
    if executor:
        return nullcontext(_batching(executor, jobs or _cores()))
    return dask_pool(scheduler, jobs) if scheduler else local_pool(jobs or min(_cores(), MAX_LOCAL_JOBS))


@contextmanager
def dask_pool(address: str, jobs: int | None) -> Iterator[Pool]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise BadInput("a scheduler needs Dask: pip install 'hubbub[dask]'.") from None
    try:
        get_address_host_port(address)  # the client would take long over a malformed one
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        way_out = "Give the address that `dask scheduler` prints, as tcp://HOST:PORT."
        raise BadInput(f"no Dask scheduler answers at {address} ({error}). {way_out}") from None
    # If the scheduler is lost, Dask logs a long traceback of what `dispatch` says in a line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with client:
        _check_same_hubbub(client)
        threads = sum(client.nthreads().values())
        if not threads:
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        # Not pure, or Dask would answer a second try with the first one's failure.
        yield _batching(client.get_executor(pure=False), jobs or max(threads, _cores()))


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    """Worker processes, each fed by a thread and replaced when it dies.

    `ProcessPoolExecutor` would break as a whole when one died, and would rerun a script that has no
    `__main__` guard. A pipe costs so little that runs need no batches.
    """
    workers, threads = _Workers(), ThreadPoolExecutor(jobs)
    try:
        yield Pool(partial(threads.submit, workers.run), jobs, batch_s=0)
    finally:
        workers.kill()
        threads.shutdown(cancel_futures=True)
        workers.reap()


def _check_same_hubbub(client: Any) -> None:
    ours = fingerprints([])
    try:
        others = [address for address, theirs in client.run(fingerprints, []).items() if theirs != ours]
    except ImportError as error:
        raise BadInput(f"the cluster lacks this hubbub ({error}). Install it there.") from None
    if others:
        raise BadInput(f"the worker at {others[0]} has another version of hubbub. Install this one there.")


def _batching(executor: Executor, jobs: int) -> Pool:
    return Pool(lambda *batch: executor.submit(worker.run_batch, *batch), jobs, _BATCH_S)


class _Workers:
    def __init__(self) -> None:
        self._by_thread: dict[int, tuple[subprocess.Popen[bytes], Connection]] = {}
        self._lock = threading.Lock()
        self._killed = threading.Event()
        threading.Thread(target=self._keep_awake, daemon=True).start()

    def run(self, *batch: Any) -> Any:
        process, pipe = self._by_thread.get(threading.get_ident()) or self._start()
        try:
            pipe.send_bytes(msgspec.msgpack.encode(batch))
            answer = msgspec.msgpack.decode(pipe.recv_bytes())
        except (EOFError, ConnectionError):
            raise KilledWorker(self._bury(process, pipe)) from None
        if isinstance(answer, str):
            raise BadInput(answer)
        return answer

    def kill(self) -> None:
        with self._lock:
            self._killed.set()
            for process, _ in self._by_thread.values():
                _signal(process, signal.SIGKILL)

    def reap(self) -> None:
        for process, pipe in self._by_thread.values():
            process.wait()
            pipe.close()

    def _keep_awake(self) -> None:
        """A run has no deadline, so a worker that something had stopped would hold the sweep up for ever."""
        while not self._killed.wait(_WAKE_EVERY_S):
            with self._lock:
                for process, _ in self._by_thread.values():
                    _signal(process, signal.SIGCONT)

    def _start(self) -> tuple["subprocess.Popen[bytes]", Connection]:
        pipe, far_end = Pipe()
        with self._lock, far_end:
            if self._killed.is_set():
                raise KilledWorker
            process = start_module(worker.__name__, [far_end.fileno()])
            self._by_thread[threading.get_ident()] = process, pipe
        try:
            pipe.recv_bytes()
        except EOFError:
            how = self._bury(process, pipe)
            if process.returncode < 0:
                raise KilledWorker(how) from None
            raise OSError(f"a worker could not start: it {how}.") from None
        return process, pipe

    def _bury(self, process: "subprocess.Popen[bytes]", pipe: Connection) -> str:
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        with self._lock:
            del self._by_thread[threading.get_ident()]
            _signal(process, signal.SIGKILL)
        pipe.close()
        return death(process.wait())


def _signal(process: "subprocess.Popen[bytes]", number: int) -> None:
    """It reaches whatever the worker started, too."""
    if process.returncode is None:  # once it is reaped, its id may be another's
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
