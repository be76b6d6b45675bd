"""Starts hubbub's own helper processes: the nursery, and a sweep's workers."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence

_STDERR = 2


def start_module(name: str, pipes: Sequence[int], *words: str) -> "subprocess.Popen[bytes]":
    """Run `python -m name PARENT_PID PIPES... WORDS...`. The module must call `die_on_interrupt`."""
    # The child inherits the mask, so no SIGINT can break into its imports.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", name, *map(str, (os.getpid(), *pipes)), *words],
            pass_fds=pipes,
            stdin=subprocess.DEVNULL,
            stdout=_STDERR,  # what users' code prints is not a result
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
            start_new_session=True,  # Ctrl-C is for the parent, which then ends its children
        )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def die_on_interrupt() -> None:
    """A SIGINT sent to a helper is a death like any other, which its parent reports."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def death(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"
