"""Keeps a pool busy with a few tasks at a time, and finds out which run it is that kills workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass, field
from itertools import islice
from queue import SimpleQueue
from typing import Any

from hubbub.studies.execute.local_workers import KilledWorker
from hubbub.studies.execute.pools import Pool
from hubbub.studies.execute.worker import Ending, Task

_MAX_BATCH = 200


@dataclass(eq=False)
class Work:
    """What is left to run of one cell."""

    task: Task
    seeds: Iterator[int]
    record: Callable[[int, Ending], None]
    batch: int = 1
    handed_back: deque[int] = field(default_factory=deque)

    def take(self) -> list[int]:
        again = [self.handed_back.popleft() for _ in range(min(self.batch, len(self.handed_back)))]
        return again or list(islice(self.seeds, self.batch))


def dispatch(cells: Iterable[Work], pool: Pool) -> None:
    """Run every seed. Cells take turns, so that a study that is stopped has some of each."""
    try:
        # A worker may die through no fault of its run's, so each run that was in hand is tried again, alone.
        for work, seed in _run_together(cells, pool):
            future = pool.submit(work.task, [seed], 0)
            if death := _death(future):
                how = f": it {death}" if isinstance(death, KilledWorker) else ""
                work.record(seed, Ending(error=f"its worker died, and again when it ran alone{how}."))
            else:
                work.record(seed, future.result()[0][0])
    except (BrokenExecutor, CancelledError) as error:
        raise OSError(
            f"the workers are gone ({type(error).__name__}). What they finished is stored, and the same "
            "command finishes the rest."
        ) from error


def _run_together(cells: Iterable[Work], pool: Pool) -> list[tuple[Work, int]]:
    """Gives back the runs whose worker died."""
    waiting, suspects = deque(cells), list[tuple[Work, int]]()
    flying: dict[Future[Any], tuple[Work, list[int]]] = {}
    landed: SimpleQueue[Future[Any]] = SimpleQueue()
    try:
        while True:
            while waiting and len(flying) < 2 * pool.jobs:
                work = waiting.popleft()
                if seeds := work.take():
                    waiting.append(work)
                    future = pool.submit(work.task, seeds, 2 * pool.batch_s)
                    flying[future] = work, seeds
                    future.add_done_callback(landed.put)
            if not flying:
                return suspects
            work, seeds = flying.pop(future := landed.get())
            if _death(future):
                suspects += [(work, seed) for seed in seeds]
                continue
            endings, took_s = future.result()
            for seed, ending in zip(seeds, endings):
                work.record(seed, ending)
            fitting = int(pool.batch_s * len(endings) / max(took_s, 1e-6))
            work.batch = max(1, min(fitting, 4 * work.batch, _MAX_BATCH))
            if unstarted := seeds[len(endings) :]:
                work.handed_back += unstarted
                if work not in waiting:
                    waiting.append(work)
    finally:
        running = [future for future in flying if not future.cancel()]
        if pool.is_in_threads:  # while they run, `sys.modules` shows their modules and not the program's
            wait(running)


def _death(future: Future[Any]) -> BaseException | None:
    """By name, so that Dask need not be imported."""
    error = future.exception()
    return error if type(error).__name__ == KilledWorker.__name__ else None
