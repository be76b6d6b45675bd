"""Where runs happen: this machine's cores, any executor, or a Dask cluster."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from hubbub.base.bad_input import BadInput
from hubbub.broker.code.libraries import hubbub_hash
from hubbub.broker.transport.linux import usable_cores
from hubbub.studies.execute import worker
from hubbub.studies.execute.local_workers import LocalWorkers

MAX_LOCAL_JOBS = 256
_MAX_JOBS = 100_000
# An executor may take milliseconds over a task, so tiny runs go in batches of about this long.
_BATCH_S = 0.1
_CONNECT_S = 10


@dataclass
class Pool:
    submit: Callable[[worker.Task, Sequence[int], float], Future[Any]]  # as `worker.run_batch`
    jobs: int
    batch_s: float
    hashes: Callable[[list[str]], dict[str, str]] = lambda _names: {}  # of files, if workers have their own
    is_in_threads: bool = False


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
        return nullcontext(_batching(executor, jobs or usable_cores()))
    if scheduler:
        return dask_pool(scheduler, jobs)
    return local_pool(jobs or min(usable_cores(), MAX_LOCAL_JOBS))


@contextmanager
def dask_pool(address: str, jobs: int | None) -> Iterator[Pool]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise BadInput("a scheduler needs Dask: in hubbub's folder, run pip install '.[dask]'.") from None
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
        yield _batching(client.get_executor(pure=False), jobs or max(threads, usable_cores()))


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    """A pipe costs so little that runs need no batches."""
    with closing(LocalWorkers(jobs)) as workers:
        yield Pool(workers.submit, jobs, batch_s=0)


def _check_same_hubbub(client: Any) -> None:
    ours = hubbub_hash()
    try:
        others = [address for address, theirs in client.run(hubbub_hash).items() if theirs != ours]
    except ImportError as error:
        raise BadInput(f"the cluster lacks this hubbub ({error}). Install it there.") from None
    if others:
        raise BadInput(f"the worker at {others[0]} has another version of hubbub. Install this one there.")


def _batching(executor: Executor, jobs: int) -> Pool:
    def hashes(names: list[str]) -> dict[str, str]:
        return executor.submit(worker.hashes_here, names).result()

    run_batch = partial(worker.run_guest_batch, hubbub_hash())
    is_in_threads = isinstance(executor, ThreadPoolExecutor)
    return Pool(lambda *batch: executor.submit(run_batch, *batch), jobs, _BATCH_S, hashes, is_in_threads)
