"""This machine's worker processes: each is fed by a thread, and replaced when it dies.

A library's pool would not do. When one worker dies, `ProcessPoolExecutor` and loky both fail every task and
kill the other workers, and neither continues a worker that was stopped. `ProcessPoolExecutor` also reruns a
script that has no `__main__` guard.
"""

import signal
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection, Pipe
from typing import Any

import msgspec
from msgspec.structs import replace

from hubbub.base.bad_input import BadInput
from hubbub.broker.transport.children import Child
from hubbub.studies.execute import worker

_WAKE_EVERY_S = 1.0
_decode = msgspec.msgpack.Decoder(worker.Answer | str).decode


class KilledWorker(Exception):
    """A worker died with a task in hand. Dask's exception has the same name."""


class LocalWorkers:
    def __init__(self, jobs: int) -> None:
        self._threads = ThreadPoolExecutor(jobs)
        self._by_thread: dict[int, tuple[Child, Connection]] = {}
        self._lock = threading.Lock()
        self._killed = threading.Event()
        threading.Thread(target=self._keep_awake, daemon=True).start()

    def submit(self, task: worker.Task, *batch: Any) -> Future[Any]:
        """`worker.run_batch`, in the worker that belongs to the next free thread."""
        # The code may be large, so it goes only to a worker that lacks it.
        return self._threads.submit(
            lambda: self._ask(replace(task, code=b""), *batch) or self._ask(task, *batch)
        )

    def close(self) -> None:
        self._killed.set()
        self._signal(signal.SIGKILL)
        self._threads.shutdown(cancel_futures=True)
        for process, pipe in self._by_thread.values():
            process.wait()
            pipe.close()

    def _ask(self, *batch: Any) -> Any:
        process, pipe = self._by_thread.get(threading.get_ident()) or self._start()
        try:
            pipe.send_bytes(msgspec.msgpack.encode(batch))
            answer = _decode(pipe.recv_bytes())
        except EOFError, ConnectionError:
            raise KilledWorker(self._bury(process, pipe)) from None
        if isinstance(answer, str):
            raise BadInput(answer)
        return answer

    def _keep_awake(self) -> None:
        """A run has no deadline, so a worker that something had stopped would hold the sweep up for ever."""
        while not self._killed.wait(_WAKE_EVERY_S):
            self._signal(signal.SIGCONT)

    def _signal(self, number: int) -> None:
        with self._lock:
            for process, _ in self._by_thread.values():
                if process.returncode is None:  # once it is reaped, its id may be another's
                    process.signal_all(number)

    def _start(self) -> tuple[Child, Connection]:
        pipe, far_end = Pipe()
        with self._lock, far_end:
            if self._killed.is_set():
                raise KilledWorker
            process = Child(worker.__name__, [far_end.fileno()])
            self._by_thread[threading.get_ident()] = process, pipe
        try:
            pipe.recv_bytes()
        except EOFError:
            how = self._bury(process, pipe)
            if process.returncode < 0:
                raise KilledWorker(how) from None
            raise OSError(f"a worker could not start: it {how}.") from None
        return process, pipe

    def _bury(self, process: Child, pipe: Connection) -> str:
        how = process.end(grace_s=5)
        with self._lock:
            del self._by_thread[threading.get_ident()]
        pipe.close()
        return how
