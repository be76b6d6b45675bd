"""The progress bar of runs and sweeps."""

from threading import RLock

from tqdm import tqdm


class Bar(tqdm):  # type: ignore[misc]
    """tqdm's own lock is a semaphore, which costs a process, and is reported as leaked after a signal."""


Bar.set_lock(RLock())
