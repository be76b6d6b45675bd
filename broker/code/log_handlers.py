"""Loggers belong to the process, so each copy of a module would add its handlers to those of the last."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_added: dict[str, set[tuple[logging.Logger, logging.Handler]]] = {}  # by the file that added them


@contextmanager
def replacing_handlers(path: str) -> Iterator[None]:
    """Handlers that this file adds take the place of those that it last added."""
    before = _attached()
    yield
    if added := _attached() - before:
        for logger, handler in _added.get(path, ()):
            if any(logger is again for again, _ in added):
                logger.removeHandler(handler)
                handler.close()
        _added[path] = added


def _attached() -> set[tuple[logging.Logger, logging.Handler]]:
    everything = logging.root, *logging.root.manager.loggerDict.values()
    loggers = [each for each in everything if isinstance(each, logging.Logger)]
    return {(logger, handler) for logger in loggers for handler in logger.handlers}
