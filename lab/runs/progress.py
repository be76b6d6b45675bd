"""A run's progress bar."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from hubbub.broker.engine import Engine
lazy from hubbub.runs.bar import Bar

_QUIET_S = 1.0
_REFRESH_S = 0.2
_COUNTS = "{desc}{postfix}"
_BAR = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"


@contextmanager
def progress_bar(engine: Engine, title: str) -> Iterator[None]:
    """On a terminal, show a bar once a run has lasted a second. A thread keeps it out of the turn loop."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()

    def show() -> None:
        if done.wait(_QUIET_S):
            return
        with Bar(total=1, desc=title, leave=False, bar_format="{desc}") as bar:
            while not done.wait(_REFRESH_S):
                bar.bar_format = _COUNTS if engine.swarm.progress is None else _BAR
                bar.n = min(1, engine.swarm.progress or 0)
                bar.set_postfix_str(f"{engine.turns:,} turns, {engine.swarm.now_s:,.0f} simulated s")

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
