"""Hashes what a pickle would send, leaving out what differs from one start of Python to the next."""

import gc
import marshal
import sys
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from io import IOBase
from types import CodeType, FunctionType
from typing import Any, TypeVar

from hubbub.broker.code.hashing import short_hash
from hubbub.broker.code.modules import Modules
from hubbub.broker.code.pickling import CachedFunction, Pickler, options_in

OptionHashes = dict[str, set[str]]  # by the option's name
SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
_CODE_PARTS = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_exceptiontable"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_flags"),
)
# Where code stands in which file, and caches that Python or cloudpickle add as they go.
_INCIDENTAL = {
    "__file__",
    "__firstlineno__",
    "__slotnames__",
    "__annotations_cache__",
    "_cloudpickle_submodules",
}
_WITHOUT_REFERENCES = 2  # later versions of marshal also record which objects are shared


class Fingerprinter:
    def __init__(self, modules: Modules, references: Mapping[int, Any] | None = None) -> None:
        """`references` are what to hash in place of some objects, by their ids."""
        self._modules, self._pickler, self._references = modules, Pickler(modules), references or {}
        self._seen: dict[int, tuple[int, Any]] = {}

    def __call__(self, value: Any) -> str:
        self._seen = {}
        return self._hash(value, value)

    def parts(self, value: Any) -> list[Any]:
        """What an object is made of."""
        kind, torch = type(value), sys.modules.get("torch")
        if kind in (list, tuple):
            return [marshal.dumps(value, _WITHOUT_REFERENCES)] if _are_scalars(value) else list(value)
        if kind is dict:
            keys = [key for key in value if type(key) is not str or key not in _INCIDENTAL]
            if "__annotations__" in keys and not value["__annotations__"]:  # made by merely looking
                keys.remove("__annotations__")
            return [keys, [value[key] for key in keys]]
        if kind in (set, frozenset):
            return sorted(map(repr if _are_scalars(value) else self._hash_apart, value))
        if kind is CodeType:
            return [getattr(value, name) for name in _CODE_PARTS]
        if kind is TypeVar:
            return [value.__name__]
        if torch and issubclass(kind, getattr(torch, "Tensor", ())):  # its pickle holds its address
            data = value.detach().cpu().to_dense().contiguous().flatten().view(torch.uint8).numpy().tobytes()
            return [str(value.dtype), tuple(value.shape), value.requires_grad, data]
        if kind.__module__.startswith("numba.") and hasattr(value, "py_func"):  # and this one a random id
            return [value.py_func, getattr(value, "targetoptions", None)]
        try:
            return self._reduced(value)
        except Exception:
            return self.parts_of_unpicklable(value)

    def parts_of_unpicklable(self, value: Any) -> list[Any]:
        return []

    def _reduced(self, value: Any) -> list[Any]:
        reduced = self._pickler.reducer_override(value)
        if reduced is NotImplemented:
            if isinstance(value, type | FunctionType):
                return [value.__module__, value.__qualname__]
            reducer = self._pickler.dispatch_table.get(type(value))
            reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            return [reduced]
        return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]

    def _hash(self, value: Any, root: Any = None) -> str:
        whole, stack, seen = sha256(), [value], self._seen
        while stack:
            kind = type(value := stack.pop())
            if kind in SCALARS:
                whole.update(marshal.dumps(value, _WITHOUT_REFERENCES))
            elif id(value) in seen:
                whole.update(b"again %d " % seen[id(value)][0])
            elif id(value) in self._references and value is not root:
                stack.append(self._references[id(value)])
            else:
                if kind not in (tuple, frozenset, CodeType):  # whether these are shared is up to Python
                    seen[id(value)] = len(seen), value
                stack += reversed(parts := self.parts(value))
                whole.update(f"{kind.__name__} {len(parts)} ".encode())
        return short_hash(whole)

    def _hash_apart(self, member: Any) -> str:
        """A set's order is by chance, so one member's hash must not depend on the others."""
        known = len(self._seen)
        digest = self._hash(member)
        while len(self._seen) > known:
            self._seen.popitem()
        return digest


class WithoutOptions(Fingerprinter):
    """Keeps a script's parsed options apart, as only those that runs read count."""

    def __init__(self, modules: Modules, references: Mapping[int, Any], options: OptionHashes) -> None:
        super().__init__(modules, references)
        self._options = options

    def parts(self, value: Any) -> list[Any]:
        if type(value) is not Namespace:
            return super().parts(value)
        for name, option in options_in(value).items():
            self._options.setdefault(name, set()).add(Fingerprinter(self._modules)(option))
        return []


class Skimming(Fingerprinter):
    """For what cannot be sent. A library's thread pool, say, is taken to be like any other."""

    def parts(self, value: Any) -> list[Any]:
        if type(value).__module__ == "builtins" or self._pickler.is_users(type(value).__module__):
            return super().parts(value)
        with suppress(Exception):
            Pickler(self._modules).dump(value)
            return super().parts(value)
        return []


class Probing(Fingerprinter):
    """For noticing any change within one process, also in what a pickle would leave out."""

    def parts(self, value: Any) -> list[Any]:
        if type(value) is CachedFunction and self._pickler.is_users(value.__module__):
            return [value.__wrapped__, value.cache_info().currsize]
        if issubclass(type(value), IOBase):
            with suppress(OSError, ValueError):
                return [value.tell()] if value.readable() else []
        return super().parts(value)

    def parts_of_unpicklable(self, value: Any) -> list[Any]:
        return [repr(value), *gc.get_referents(value)]  # only the former shows where a counter stands


def _are_scalars(values: Any) -> bool:
    return SCALARS.issuperset(map(type, values))
