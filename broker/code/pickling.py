"""How values that hold users' code are taken apart, both to be sent and to be hashed."""

import annotationlib
import dis
import functools
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache, lru_cache
from io import BytesIO
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NewType, TypeAliasType

import cloudpickle

from hubbub.base.nested_code import codes_in
from hubbub.broker.code.inputs import Options
from hubbub.broker.code.libraries import comes_with_hubbub
from hubbub.broker.code.modules import Modules, finish_lazy_imports, folder_of
from hubbub.broker.code.sources import ANYWHERE, is_from

CachedFunction = type(cache(len))
_FUNCTION_PARTS = "__defaults__", "__kwdefaults__", "__dict__", "__name__", "__qualname__", "__module__"


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A script's classes go by value, as cloudpickle sends them. Those of users' modules go by name."""

    def __init__(self, modules: Modules, references: Mapping[int, Any] | None = None) -> None:
        """`references` are what to send in place of some objects, by their ids."""
        super().__init__(file := BytesIO())
        self._file, self._modules, self._references = file, modules, references or {}
        self.needs: set[tuple[str, str]] = set()  # each module that has been met, with its folder

    def persistent_id(self, value: Any) -> Any:
        return self._references.get(id(value))

    def dumps(self, value: Any) -> bytes:
        self.dump(value)
        return self._file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, ModuleType):
            self.needs.add(place := (value.__name__, folder_of(value)))
            return (_module, place) if value in self._called(value.__name__) else NotImplemented
        if isinstance(value, type):
            return self._class(value)
        if kind is FunctionType:
            return self._function(value)
        if kind is CachedFunction and self.is_users(value.__module__):
            return _cached, (value.cache_parameters(), value.__wrapped__)
        if kind in (NewType, TypeAliasType, sentinel) and value.__module__ == "__main__":
            return _by_value(value)
        if kind in (Namespace, Options):
            return Options, (), options_in(value)
        # A copy of `random`'s own generator, say, would give every robot the same numbers.
        if not self.is_users(kind.__module__) and (name := _singletons(kind.__module__).get(id(value))):
            return getattr, (sys.modules[kind.__module__], name[0])
        return NotImplemented

    def _class(self, kind: type) -> Any:
        for module in self._called(kind.__module__):
            if member(module, kind.__qualname__) is kind:
                return member, (module, kind.__qualname__)
        reduced = super().reducer_override(kind)
        if reduced is NotImplemented:
            self.needs.add((kind.__module__, ANYWHERE))
        elif len(reduced) > 2:
            # Without the id by which cloudpickle would give the same class again, each load makes a new one.
            make, (*arguments, _, extra), *rest = reduced
            if issubclass(kind, Enum):  # cloudpickle leaves out what __init__ has given the members
                own = {each.name: _public(vars(each)) for each in kind}
                rest = [(rest[-1], rest[0], own), None, None, _fill_enum]
            return make, (*arguments, None, extra), *rest
        return reduced

    def _function(self, function: FunctionType) -> Any:
        for module in self._called(function.__globals__.get("__name__", "")):
            if vars(module) is function.__globals__:
                parts = {name: getattr(function, name) for name in _FUNCTION_PARTS}
                state = parts, function.__closure__ or ()
                return _blank_function, (module, function.__code__), state, None, None, _fill_function
        if function.__globals__.get("__name__") == "__main__":
            finish_lazy_imports(function.__globals__, _names(function.__code__))
            function = _with_sendable_hints(function)
        reduced = super().reducer_override(function)
        names = [function.__module__] if reduced is NotImplemented else imports(function.__code__, "")
        self.needs.update((name, ANYWHERE) for name in names)
        return reduced

    def _called(self, name: str) -> list[ModuleType]:
        """Users' modules of this name."""
        modules = self._modules
        if not isinstance(name, str) or comes_with_hubbub(name):
            return []
        found = [module for (called, _), module in modules.loaded.items() if called == name]
        theirs = modules.imported(name)
        if theirs and (source := modules.sources.find(name, ANYWHERE)) and is_from(theirs, source):
            found.append(theirs)
        return found

    def is_users(self, module: str) -> bool:
        return module == "__main__" or bool(self._called(module))


def options_in(namespace: Namespace) -> dict[str, Any]:
    """Without counting them as read."""
    return dict(object.__getattribute__(namespace, "__dict__"))


def member(module: ModuleType, dotted_name: str) -> Any:
    found: Any = module
    for name in filter(None, dotted_name.split(".")):
        found = getattr(found, "__dict__", {}).get(name)
    return found


@lru_cache(maxsize=1024)
def imports(code: CodeType, package: str) -> tuple[str, ...]:
    """Every module that this code, or a function in it, might import."""
    return tuple(_imports(code, package))


def _imports(code: CodeType, package: str) -> Iterator[str]:
    for each in codes_in(code):
        steps = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:]):
            if step.opname == "IMPORT_NAME":
                start = package.rsplit(".", level.argval - 1)[0] if level.argval else ""
                yield (name := f"{start}.{step.argval}".strip("."))
                yield from (f"{name}.{member}" for member in members.argval or ())


def _names(code: CodeType) -> Iterator[str]:
    return (name for each in codes_in(code) for name in each.co_names)


def _with_sendable_hints(function: FunctionType) -> FunctionType:
    """cloudpickle evaluates them, but they may name what only a type checker knows. Then they go as text."""
    try:
        annotationlib.get_annotations(function)
    except NameError:
        twin = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
        _fill_function(twin, ({name: getattr(function, name) for name in _FUNCTION_PARTS}, ()))
        twin.__annotations__ = annotationlib.get_annotations(function, format=annotationlib.Format.STRING)
        return twin
    return function


def _by_value(named: Any) -> tuple[Any, ...]:
    """For what pickle would look for by its name, in a script that other processes lack."""
    if type(named) is NewType:
        return NewType, (named.__name__, named.__supertype__), {"__module__": "__main__"}
    if type(named) is TypeAliasType:
        return _alias, (named.__name__, named.__value__, named.__type_params__)
    return _sentinel, (named.__name__,)


@cache
def _singletons(module: str) -> dict[int, tuple[str, Any]]:
    """A library's own instances of its classes. Holding them keeps their ids from being used again."""
    members = vars(sys.modules[module]) if module in sys.modules and module != "builtins" else {}
    return {id(value): (name, value) for name, value in members.items() if type(value).__module__ == module}


def _module(name: str, folder: str) -> ModuleType:
    return Modules.current().load(name, folder)


def _alias(name: str, value: Any, parameters: tuple[Any, ...]) -> Any:
    return TypeAliasType(name, value, type_params=parameters)


def _sentinel(name: str) -> Any:
    return sentinel(name)


def _cached(parameters: dict[str, Any], function: FunctionType) -> Any:
    return functools.lru_cache(**parameters)(function)


def _public(variables: dict[str, Any]) -> dict[str, Any]:
    """Without those of Python's own, such as `_value_`."""
    return {name: value for name, value in variables.items() if not name[0] == name[-1] == "_"}


def _fill_enum(kind: Any, state: tuple[Any, Any, dict[str, dict[str, Any]]]) -> None:
    fill_class, class_state, members = state
    fill_class(kind, class_state)
    for name, variables in members.items():
        vars(kind[name]).update(variables)


def _blank_function(module: ModuleType, code: CodeType) -> FunctionType:
    return FunctionType(code, vars(module), closure=tuple(CellType() for _ in code.co_freevars))


def _fill_function(function: FunctionType, state: tuple[dict[str, Any], tuple[CellType, ...]]) -> None:
    parts, cells = state
    for name, value in parts.items():
        setattr(function, name, value)
    for own, cell in zip(function.__closure__ or (), cells):
        if cell != CellType():
            own.cell_contents = cell.cell_contents
