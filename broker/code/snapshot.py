"""Notices any change to a copy of users' code, quickly enough to ask after every run."""

import builtins
import gc
from contextlib import suppress
from dataclasses import Field
from operator import is_
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GeneratorType,
    GenericAlias,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    UnionType,
)
from typing import Any

from hubbub.broker.code.capture import Copy
from hubbub.broker.code.fingerprint import SCALARS, Probing
from hubbub.broker.code.inputs import Options
from hubbub.broker.code.libraries import comes_with_hubbub
from hubbub.broker.code.pickling import Pickler

# All that these can change is which objects they refer to.
_HOLDERS = (
    *(dict, list, set, tuple, frozenset, MappingProxyType, Field),
    *(CellType, GeneratorType, MethodType, classmethod, staticmethod, property),
)
_PYTHONS_OWN = "__builtins__", "__loader__", "__spec__"


class Snapshot:
    def __init__(self, copy: Copy) -> None:
        self._modules = copy.modules
        self._holders: list[Any] = [copy.modules.loaded]
        self._others: list[Any] = []  # such as arrays, which must be hashed
        with copy.modules.in_use():
            self._sort([*copy.modules.loaded.values(), *copy.classes])
        self._referents, self._hash = gc.get_referents(*self._holders), self._hash_others()

    def has_changed(self) -> bool:
        now = gc.get_referents(*self._holders)
        is_same = len(now) == len(self._referents) and all(map(is_, now, self._referents))
        return not is_same or self._hash_others() != self._hash

    def _sort(self, waiting: list[Any]) -> None:
        """Goes through all of the user's that can be reached from these."""
        pickler, own = Pickler(self._modules), list(self._modules.loaded.values())
        seen = {id(vars(module).get(name)) for module in own for name in _PYTHONS_OWN}
        seen |= {id(vars(builtins))}
        while waiting:
            if type(value := waiting.pop()) in (*SCALARS, CodeType) or id(value) in seen:
                continue
            seen.add(id(value))
            if isinstance(value, type | FunctionType | ModuleType):
                if pickler.reducer_override(value) is NotImplemented:
                    continue  # a library's
                if type(value) is FunctionType:
                    if comes_with_hubbub(value.__globals__.get("__name__", "")):
                        seen.add(id(value.__globals__))
                    with suppress(Exception):  # a hint may name what only a type checker knows
                        vars(value), value.__annotations__  # which looking makes, and is no change
            elif _is_plain(type(value), pickler):
                getattr(value, "__dict__", None)
            elif type(value) not in _HOLDERS:
                if not _is_fixed(value):
                    self._others.append(value)
                continue
            self._holders.append(value)
            waiting += gc.get_referents(value)

    def _hash_others(self) -> str:
        if not self._others:
            return ""
        with self._modules.in_use():
            return Probing(self._modules)(self._others)


def _is_plain(kind: type, pickler: Pickler) -> bool:
    """Whether its instances are only their attributes. A library's may lead anywhere, as a logger does."""
    is_ours = kind.__module__.startswith("hubbub.") or pickler.is_users(kind.__module__)
    return is_ours and kind is not Options and all("__new__" not in vars(base) for base in kind.__mro__[:-1])


def _is_fixed(value: Any) -> bool:
    """What Python itself puts in a module or a class, such as a descriptor or a type hint."""
    if isinstance(value, BuiltinFunctionType):  # unless it is bound, as a list's append is
        return isinstance(value.__self__, ModuleType | type | None)
    is_hint = type(value).__module__ in ("typing", "dataclasses") or isinstance(
        value, GenericAlias | UnionType
    )
    return is_hint or isinstance(value, GetSetDescriptorType | MemberDescriptorType)
