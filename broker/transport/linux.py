"""Every call that only Linux has. Runs are the same without them."""

import ctypes
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

_PR_SET_PDEATHSIG = 1
_libc = ctypes.CDLL(None)


def die_with_parent(parent_pid: int) -> None:
    """Have the kernel kill this process when its parent dies, even in a busy loop."""
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent_pid:
        os._exit(1)


def usable_cores() -> int:
    """A batch system or `taskset` may allow fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def threads() -> int:
    """Of this process, with those that compiled libraries have started."""
    return len(os.listdir("/proc/self/task")) if sys.platform == "linux" else threading.active_count()


def children_of_thread() -> set[int]:
    return _children([Path("/proc/thread-self/children")])


def with_descendants(pids: set[int]) -> set[int]:
    lists = [path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/children")]
    return pids | with_descendants(_children(lists)) if pids else pids


def _children(lists: list[Path]) -> set[int]:
    found: set[int] = set()
    for path in lists:
        with suppress(OSError):  # it has ended, or this is not Linux
            found.update(map(int, path.read_bytes().split()))
    return found
