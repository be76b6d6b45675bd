"""The global random streams of `random`, numpy and torch, which a robot may use in place of its own rng."""

import pickle
import sys
from collections.abc import Callable, Collection
from importlib.machinery import ModuleSpec, PathFinder
from random import Random
from typing import Any, NamedTuple


class _Stream(NamedTuple):
    seed: str
    get: str
    set: str
    comparable: Callable[[Any], Any]


_STREAMS = {
    "random": _Stream("seed", "getstate", "setstate", tuple),
    "numpy.random": _Stream("seed", "get_state", "set_state", pickle.dumps),
    "torch": _Stream("manual_seed", "get_rng_state", "set_rng_state", lambda state: state.tolist()),
}
_entered: list[Streams] = []


class Streams:
    """Within `with`, the global streams follow from a seed, and go on from where they last were.

    A library that is imported later is seeded then, so none has to be imported for this.
    """

    def __init__(self, seed: int | str, only: Collection[str] = _STREAMS) -> None:
        self._seed, self._only = seed, only
        self._own: dict[str, Any] = {}
        self._theirs: dict[str, Any] = {}

    def __enter__(self) -> Streams:
        if _SeedOnImport not in sys.meta_path:
            sys.meta_path.insert(0, _SeedOnImport)
        _entered.append(self)
        for name in self._only:
            if _is_ready(name):
                self._resume(name)
        return self

    def __exit__(self, *_error: object) -> None:
        _entered.remove(self)
        for name in list(self._theirs):
            self._own[name] = _state(name)
            getattr(sys.modules[name], _STREAMS[name].set)(self._theirs.pop(name))

    def drawn_from(self) -> set[str]:
        """Within the first `with`, the streams that have been used."""
        return {
            name
            for name, seeded in self._own.items()
            if _STREAMS[name].comparable(seeded) != _STREAMS[name].comparable(_state(name))
        }

    def _resume(self, name: str) -> None:
        self._theirs[name] = _state(name)
        if name in self._own:
            getattr(sys.modules[name], _STREAMS[name].set)(self._own[name])
            return
        seed = Random(f"{name} {self._seed}").getrandbits(63)
        words = [seed >> 32, seed % 2**32]  # numpy takes 32 bits at a time
        getattr(sys.modules[name], _STREAMS[name].seed)(words if name == "numpy.random" else seed)
        self._own[name] = _state(name)


class _SeedOnImport:
    @staticmethod
    def find_spec(name: str, path: Any = None, _target: Any = None) -> ModuleSpec | None:
        if not (name in _STREAMS and _entered and (spec := PathFinder.find_spec(name, path)) and spec.loader):
            return None
        execute = spec.loader.exec_module

        def execute_and_seed(module: Any) -> None:
            execute(module)
            for streams in _entered:
                if name in streams._only and _is_ready(name):
                    streams._resume(name)

        spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec


def _is_ready(name: str) -> bool:
    return hasattr(sys.modules.get(name), _STREAMS[name].set)


def _state(name: str) -> Any:
    return getattr(sys.modules[name], _STREAMS[name].get)()
