"""The variables of users' modules and of their classes, which a program may change after importing them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple, NoReturn

from hubbub.broker.code.fingerprint import SCALARS
from hubbub.broker.code.pickling import member

_METHODS = FunctionType, classmethod, staticmethod, property
_PYTHONS_OWN = "_abc_impl", "__annotate__", "__annotate_func__"


class Variable(NamedTuple):
    module: str
    owner: str  # a class's dotted name, or empty for the module itself
    name: str

    def __str__(self) -> str:
        return ".".join(filter(None, self))


class Unavailable:
    """Stands for a variable that could not be sent, so that only a run which uses it fails."""

    def __init__(self, variable: Variable) -> None:
        self._variable = variable

    def __reduce__(self) -> tuple[Any, ...]:
        return Unavailable, (self._variable,)

    def _refuse(self, *_arguments: Any, **_options: Any) -> NoReturn:
        raise RuntimeError(
            f"{self._variable} has changed since its module was imported, and cannot be sent to another "
            "process. Make it in the robot's __init__, or leave it as the module makes it."
        )

    __getattr__ = __call__ = __getitem__ = __setitem__ = __iter__ = __next__ = _refuse
    __bool__ = __len__ = __enter__ = __exit__ = _refuse


def state_of(modules: Iterable[ModuleType]) -> dict[Variable, Any]:
    found = [pair for module in modules for pair in _variables(module, module, "")]
    return dict(sorted(found, key=lambda pair: pair[0]))


def identities(state: Mapping[Variable, Any]) -> dict[int, tuple[str, ...]]:
    """The first variable that holds each object, by its id, for objects whose sameness can matter."""
    unique = {key: value for key, value in state.items() if type(value) not in (*SCALARS, tuple, frozenset)}
    by_value = {key: value for key, value in unique.items() if not isinstance(value, type | ModuleType)}
    return {id(value): tuple(key) for key, value in reversed(by_value.items())}


def shapes(state: Mapping[Variable, Any], fingerprint: Callable[[Any], str]) -> dict[Variable, str]:
    """What `assign` cannot put right in each class that is defined here: its bases, and an enum's values."""
    found = {}
    for key, kind in state.items():
        if isinstance(kind, type) and f"{kind.__module__}.{kind.__qualname__}" == str(key):
            values = [(each.name, each.value) for each in kind] if issubclass(kind, Enum) else []
            found[key] = fingerprint([[base.__name__ for base in kind.__bases__], values])
    return found


def assign(
    modules: Mapping[str, ModuleType], state: Mapping[Variable, Any], gone: Iterable[Variable]
) -> None:
    owners = {key: member(modules[key.module], key.owner) for key in (*state, *gone)}
    for key, owner in owners.items():
        if key not in state:
            delattr(owner, key.name)
        elif owner is not None:
            setattr(owner, key.name, state[key])


def _variables(module: ModuleType, owner: Any, dotted_name: str) -> Iterator[tuple[Variable, Any]]:
    is_enum = isinstance(owner, type) and issubclass(owner, Enum)
    for name, value in list(vars(owner).items()):
        if name in _PYTHONS_OWN or isinstance(value, GetSetDescriptorType | MemberDescriptorType):
            continue
        if (name.startswith("__") or is_enum) and not isinstance(value, _METHODS):
            continue
        inner = f"{dotted_name}.{name}".lstrip(".")
        if isinstance(value, ModuleType) and value.__name__ == f"{module.__name__}.{inner}":
            continue  # a package has whichever of its modules happen to be imported
        yield Variable(module.__name__, dotted_name, name), value
        if isinstance(value, type) and (value.__module__, value.__qualname__) == (module.__name__, inner):
            yield from _variables(module, value, inner)
