"""Hashes of the code and files that a study's runs depend on, so that an edit cannot mix two studies."""

import ast
import dis
import site
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from hubbub.broker.learned import LEARNED_FILE
from hubbub.noise.section import Section
from hubbub.plan import Plan

_ENGINE = ("hubbub.agents", "hubbub.broker", "hubbub.noise")
_SCALARS = bool | int | float | complex | str | bytes | range | Path | None


def fingerprints(plans: Iterable[Plan]) -> dict[str, str]:
    """By the name that a person would know each piece by."""
    pieces = _Pieces()
    for name in _ENGINE:
        pieces.add_package(name)
    for part in {part: None for plan in plans for part in (plan.world, *_classes_and_files(plan.settings))}:
        if isinstance(part, Path):
            pieces.add_file(part)
        else:
            pieces.add_class(part)
    hashes = sorted(pieces.hashes.items())
    return {name: sha256(b"".join(sorted(each))).hexdigest()[:16] for name, each in hashes}


def _classes_and_files(value: Any) -> Iterator[type | Path]:
    if isinstance(value, Section):
        yield type(value)
        for field in fields(value):  # type: ignore[arg-type]
            part = getattr(value, field.name)
            if field.metadata.get("path") and isinstance(part, str):
                yield Path(part, LEARNED_FILE) if Path(part).is_dir() else Path(part)
            else:
                yield from _classes_and_files(part)
    elif isinstance(value, type):
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _classes_and_files(part)


def _imports(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # a package may hold a broken file that nothing imports
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


class _Pieces:
    def __init__(self) -> None:
        self.hashes: dict[str, set[bytes]] = {}
        self._visited: set[object] = set()

    def add_file(self, path: Path, package: str = "") -> None:
        """With every module of the user's that it imports."""
        path, here = path.resolve(), Path.cwd()
        if not (path.is_file() and self._is_new(path)):
            return
        content = path.read_bytes()
        self._add(package or str(path.relative_to(here) if path.is_relative_to(here) else path), content)
        if path.suffix == ".py" and not package.startswith("hubbub."):
            for imported in _imports(content):
                self._add_if_users(imported.partition(".")[0])

    def add_package(self, name: str) -> None:
        if self._is_new(name) and (spec := find_spec(name)):
            for folder in spec.submodule_search_locations or ():
                for path in Path(folder).rglob("*.py"):
                    self.add_file(path, name)
            if spec.origin:
                self.add_file(Path(spec.origin))

    def add_class(self, kind: type) -> None:
        """A script is not hashed as a whole, as raising `runs` there must not count as a change."""
        for each in filter(self._is_new, kind.__mro__):
            self._add_module(each.__module__)
            if each.__module__ == "__main__" or "<locals>" in each.__qualname__:
                # Python adds dunder data to a class as it goes: line numbers, caches.
                own = {
                    key: part
                    for key, part in vars(each).items()
                    if not key.startswith("__") or isinstance(part, FunctionType)
                }
                self._add(each.__qualname__, repr(self._describe((each.__bases__, own), {})).encode())

    def _add(self, name: str, content: bytes) -> None:
        self.hashes.setdefault(name, set()).add(sha256(content).digest())

    def _is_new(self, thing: object) -> bool:
        is_new = thing not in self._visited
        self._visited.add(thing)
        return is_new

    def _add_if_users(self, name: str) -> None:
        if name in ("hubbub", "__main__") or name in sys.stdlib_module_names:
            return
        with suppress(ValueError):  # a module that was made in memory has no spec
            if spec := find_spec(name):
                home = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
                if not home.startswith((*site.getsitepackages(), site.getusersitepackages())):
                    self.add_package(name)

    def _add_module(self, name: str) -> None:
        module = sys.modules.get(name)
        if name.startswith("hubbub.scenarios."):
            self.add_package(".".join(name.split(".")[:3]))
        elif module and module.__spec__:
            self._add_if_users(name.partition(".")[0])
        elif name != "__main__" and (file := getattr(module, "__file__", None)):
            self.add_file(Path(file))

    def _describe(self, value: Any, seen: dict[int, Any]) -> Any:
        """What a value of a script or a notebook does, as data with a stable repr."""
        if isinstance(value, _SCALARS):
            return value
        if isinstance(value, ModuleType):
            self._add_module(value.__name__)
            return value.__name__
        if isinstance(value, type):
            self.add_class(value)
            return value.__qualname__
        if not isinstance(value, tuple | frozenset | CodeType):  # whether these are shared is up to Python
            if id(value) in seen:
                return "again"
            seen[id(value)] = value
        if isinstance(value, set | frozenset):
            return sorted(repr(self._describe(part, seen)) for part in value)
        if isinstance(value, FunctionType):
            self._add_module(value.__module__ or "__main__")
        return [self._describe(part, seen) for part in _ingredients(value)]


def _ingredients(value: Any) -> Iterable[Any]:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_consts
    if isinstance(value, FunctionType):
        scope = value.__globals__ if value.__module__ == "__main__" else {}
        used = {name: scope[name] for name in sorted(_globals_read(value.__code__)) if name in scope}
        return value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__, used
    if isinstance(value, CellType):
        return [] if value == CellType() else [value.cell_contents]
    if isinstance(value, np.ndarray | np.generic):
        return [sha256(repr(value.tolist()).encode()).digest()]
    # What property, partial, staticmethod, cache and numba wrap.
    wrapped = ("fget", "func", "args", "keywords", "__wrapped__")
    inside = [getattr(value, name, None) for name in wrapped if name in dir(value)]
    is_users = type(value).__module__ == "__main__"
    return type(value), inside, getattr(value, "__dict__", None) if is_users else None


def _globals_read(code: CodeType) -> set[str]:
    """Also in a function's comprehensions."""
    own = {each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return own.union(*(_globals_read(inner) for inner in code.co_consts if isinstance(inner, CodeType)))
