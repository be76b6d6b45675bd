"""Gives inline robots what processes would: a folder, modules and streams of their own, and a tidy end."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from hubbub.broker.transport import linux


class Room:
    """Calls a robot's code in its own working folder, and within some contexts."""

    def __init__(self) -> None:
        self.contexts: Sequence[Callable[[], AbstractContextManager[Any]]] = ()
        self._folder: str | None = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        outside = os.getcwd()
        if self._folder:
            os.chdir(self._folder)
        try:
            with ExitStack() as stack:
                for context in self.contexts:
                    stack.enter_context(context())
                return function(*arguments)
        finally:
            self._folder = inside if (inside := os.getcwd()) != outside else None
            if self._folder:
                os.chdir(outside)

    def house(self, build: Callable[[], Any]) -> Any:
        """Build a robot here. If it needs the room, its methods are called here too."""
        robot = self.call(build)
        return Housed(robot, self) if self.contexts or self._folder else robot


class Housed:
    def __init__(self, robot: Any, room: Room) -> None:
        self.on_turn = partial(room.call, robot.on_turn)
        self.robot, self.room = robot, room


@contextmanager
def tidying_up() -> Iterator[None]:
    """Afterwards, go back to this folder and end new children. New threads will not keep Python alive."""
    folder, children, thread = os.getcwd(), linux.children_of_thread(), threading.current_thread()
    # A new thread is a daemon if its maker is one, and `daemon` refuses to be set on a running thread.
    was_daemon, thread._daemonic = thread.daemon, True  # type: ignore[attr-defined]
    try:
        yield
    finally:
        thread._daemonic = was_daemon  # type: ignore[attr-defined]
        os.chdir(folder)
        for pid in linux.with_descendants(linux.children_of_thread() - children):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGTERM)  # which multiprocessing's resource tracker rightly ignores
