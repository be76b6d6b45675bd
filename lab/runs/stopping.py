"""Holds back Ctrl-C, SIGTERM and SIGHUP until a run has stored what it has."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_PATIENCE_S = 1.0
_ECHO_S = 0.1  # tools such as `timeout` pass one signal on twice
_USUAL_HANDLERS: dict[signal.Signals, Any] = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: signal.SIG_DFL,
    signal.SIGHUP: signal.SIG_DFL,
}
_NUDGE = signal.SIGURG  # ignored by default, so one that comes late does no harm


class Interrupted(KeyboardInterrupt):
    """A run is told to stop, at a moment when its trace and radio are in order."""


class Overdue(Interrupted):
    """It did not come to such a moment in time, and is stopped wherever it is."""


class SecondCtrlC(KeyboardInterrupt):
    """Nothing more is to be stored."""


class Stop:
    """The request to stop, once there is one."""

    def __init__(self) -> None:
        self.signal: signal.Signals | None = None
        self._asked_at = 0.0
        self._waiting_since: float | None = None
        self._pid, self._done = os.getpid(), threading.Event()

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """Raises `Overdue` inside, if this takes long after the request."""
        self._waiting_since = time.monotonic()
        try:
            yield
        finally:
            self._waiting_since = None

    @contextmanager
    def holding_signals(self) -> Iterator[None]:
        """A signal takes its usual effect on leaving. One that the program itself handles is left alone."""
        held = [number for number, usual in _USUAL_HANDLERS.items() if signal.getsignal(number) is usual]
        if threading.current_thread() is not threading.main_thread():  # only that one gets signals
            yield
            return
        before = {_NUDGE: signal.signal(_NUDGE, self._on_nudge) or signal.SIG_DFL}
        try:
            for number in held:
                before[number] = signal.signal(number, self._on_signal) or signal.SIG_DFL
            yield
        finally:
            self._done.set()
            for number, handler in before.items():
                signal.signal(number, handler)
            if self.signal:
                signal.raise_signal(self.signal)

    def _on_signal(self, number: int, _frame: object) -> None:
        if os.getpid() != self._pid:  # an inline robot has forked
            signal.signal(number, _USUAL_HANDLERS[signal.Signals(number)])
            signal.raise_signal(number)
        elif not self.signal:
            self.signal, self._asked_at = signal.Signals(number), time.monotonic()
            threading.Thread(target=self._nudge, args=[threading.get_ident()], daemon=True).start()
        elif number == signal.SIGINT and time.monotonic() > self._asked_at + _ECHO_S:
            raise SecondCtrlC

    def _nudge(self, main_thread: int) -> None:
        while not self._done.wait(_PATIENCE_S / 10):
            signal.pthread_kill(main_thread, _NUDGE)

    def _on_nudge(self, _number: int, _frame: object) -> None:
        since = self._waiting_since
        if self.signal and since is not None and time.monotonic() > max(since, self._asked_at) + _PATIENCE_S:
            self._waiting_since = time.monotonic()  # a robot may swallow it, and then gets another
            raise Overdue
