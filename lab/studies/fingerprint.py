"""Hashes of the code and files that a study's runs depend on, so that an edit cannot mix two studies."""

import dis
import re
import site
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from hubbub.broker.learned import LEARNED_FILE
from hubbub.noise.section import Section
from hubbub.plan import Plan

_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+([A-Za-z_]\w*)", re.MULTILINE)
_ENGINE = ("hubbub.agents", "hubbub.broker", "hubbub.noise")
_SCALARS = bool | int | float | complex | str | bytes | None


def fingerprints(plans: Iterable[Plan]) -> dict[str, str]:
    """By the name that a person would know each piece by."""
    used = {part: None for plan in plans for part in (plan.world, *_classes_and_files(plan.settings))}
    pieces = _Pieces()
    for name in _ENGINE:
        pieces.add_package(name)
    for part in used:
        if isinstance(part, Path):
            pieces.add_file(part)
        else:
            pieces.describe(part, set())
    return {
        name: sha256(b"".join(sorted(hashes))).hexdigest()[:16]
        for name, hashes in sorted(pieces.hashes.items())
    }


def _classes_and_files(value: Any) -> Iterator[type | Path]:
    if isinstance(value, Section):
        for field in fields(value):  # type: ignore[arg-type]
            part = getattr(value, field.name)
            if field.metadata.get("path") and part:
                yield Path(part, LEARNED_FILE) if Path(part).is_dir() else Path(part)
            else:
                yield from _classes_and_files(part)
    elif isinstance(value, type):
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _classes_and_files(part)


class _Pieces:
    def __init__(self) -> None:
        self.hashes: dict[str, set[bytes]] = {}
        self._packages: set[str] = set()

    def add(self, name: str, content: bytes) -> None:
        self.hashes.setdefault(name, set()).add(sha256(content).digest())

    def add_file(self, path: Path, name: str | None = None) -> None:
        """With every module of the user's that it imports."""
        content = path.read_bytes() if path.is_file() else b""
        whole = path.resolve()
        self.add(
            name or str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole), content
        )
        for imported in _IMPORT.findall(content) if path.suffix == ".py" else ():
            self.add_if_users(imported.decode())

    def add_package(self, name: str) -> None:
        if name not in self._packages and (spec := find_spec(name)):
            self._packages.add(name)
            folders = spec.submodule_search_locations or ()
            for path in (path for folder in folders for path in Path(folder).rglob("*.py")):
                self.add_file(path, name)
            if not folders and spec.origin:
                self.add_file(Path(spec.origin))

    def add_if_users(self, name: str) -> None:
        if name not in ("hubbub", "__main__", *sys.stdlib_module_names) and (spec := find_spec(name)):
            home = spec.origin or next(iter(spec.submodule_search_locations or ()), None)
            if home and not home.startswith((*site.getsitepackages(), site.getusersitepackages())):
                self.add_package(name)

    def add_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name.startswith("hubbub.scenarios."):
            self.add_package(".".join(name.split(".")[:3]))
        elif module.__spec__:
            self.add_if_users(name.partition(".")[0])
        elif module.__file__ and name not in self._packages:
            self._packages.add(name)
            self.add_file(Path(module.__file__))

    def describe(self, value: Any, seen: set[int]) -> Any:
        """What a value of a script or a notebook does, as data with a stable repr.

        The script as a whole is not hashed, as raising `runs` there must not count as a change.
        """
        if isinstance(value, _SCALARS):
            return value
        if isinstance(value, set | frozenset):
            return sorted(repr(self.describe(part, seen)) for part in value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, self.describe(value.co_consts, seen)
        if isinstance(value, ModuleType):
            self.add_module(value)
            return value.__name__
        if id(value) in seen:
            return "again"
        seen = seen | {id(value)}
        if isinstance(value, list | tuple | dict):
            return [
                self.describe(part, seen) for part in (value.items() if isinstance(value, dict) else value)
            ]
        if isinstance(value, type | FunctionType):
            return self._describe_code(value, seen)
        if isinstance(value, property):
            return self.describe(value.fget, seen)
        if hasattr(value, "__wrapped__"):  # as by staticmethod, cache or numba
            return self.describe(value.__wrapped__, seen)
        if hasattr(value, "tolist"):
            return repr(value.tolist())
        state = vars(value) if type(value).__module__ == "__main__" and hasattr(value, "__dict__") else None
        return self.describe((type(value), state), seen)

    def _describe_code(self, value: type | FunctionType, seen: set[int]) -> Any:
        module = sys.modules.get(value.__module__)
        is_local = "<locals>" in value.__qualname__
        if module and module.__name__ != "__main__":
            self.add_module(module)
            if not (is_local and isinstance(value, type)) and not getattr(value, "__closure__", None):
                return value.__qualname__
        if isinstance(value, type):
            own = {key: part for key, part in vars(value).items() if _is_behaviour(key, part)}
            self.add(value.__qualname__, repr(self.describe((value.__bases__, own), seen)).encode())
            return value.__qualname__
        known = value.__globals__ if value.__module__ == "__main__" else {}
        used = {name: known[name] for name in sorted(_names(value.__code__)) if name in known}
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        return self.describe((value.__code__, value.__defaults__, value.__kwdefaults__, closure, used), seen)


def _is_behaviour(key: str, value: Any) -> bool:
    """Python adds dunder data to a class as it goes: line numbers, caches."""
    return not key.startswith("__") or isinstance(value, FunctionType)


def _names(code: CodeType) -> set[str]:
    """The globals that a function reads, also in its comprehensions."""
    own = {each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return own.union(*(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)))
