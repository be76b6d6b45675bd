"""The handle on a child process: the supervisor, a sweep's worker, or the fresh interpreter of `check`."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

_STDERR = 2
_ENDINGS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
# The processes are the parallel part. Left alone, each of these libraries would take every core in each.
_ONE_THREAD = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR", "RAYON")},
    **dict.fromkeys(["VECLIB_MAXIMUM_THREADS", "POLARS_MAX_THREADS", "TF_NUM_INTRAOP_THREADS"], "1"),
}


class Child(subprocess.Popen[bytes]):
    """Runs `python -m module PARENT_PID PIPES... WORDS...`. The module must call `die_when_told`."""

    def __init__(self, module: str, pipes: Sequence[int], *words: str, **options: Any) -> None:
        """`options` are Popen's."""
        usual: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": _STDERR,  # what users' code prints is not a result
            "env": _ONE_THREAD | dict(os.environ),
        }
        command = [sys.executable, "-P", "-u", "-m", module, *map(str, (os.getpid(), *pipes)), *words]
        # The child inherits the mask, so these wait until it is ready for them.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
        try:
            # Ctrl-C is for the parent, which then ends its children. A new session would do that too, but
            # Linux schedules each session as one group, which cost a sixth of the turns a second.
            super().__init__(command, pass_fds=pipes, process_group=0, **usual | options)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def signal_all(self, number: int) -> None:
        """Signal the child, and whatever it started."""
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for zombies
            os.killpg(self.pid, number)

    def end(self, grace_s: float) -> str:
        """Give it so long to end by itself, kill all that is left, and say how it ended."""
        with suppress(subprocess.TimeoutExpired):
            self.wait(grace_s)
        self.signal_all(signal.SIGKILL)
        return death(self.wait())


def die_when_told(clean_up: Callable[[], None] | None = None) -> None:
    """A signal to end kills this process with no traceback, and its parent reports that."""

    def die(number: int, _frame: object) -> None:
        if clean_up and os.getpid() == own_pid:  # and not a fork
            clean_up()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    own_pid = os.getpid()
    for number in _ENDINGS:
        signal.signal(number, die if clean_up else signal.SIG_DFL)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # or under `stty tostop` a print would stop it
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)


def death(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"
