"""What classes are called on the wire. A name from there loads nothing outside `hubbub.agents`."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from hubbub.base.bad_input import BadInput
from hubbub.broker.code.plugins import name_of

_STOCK = re.compile(r"(hubbub\.agents(?:\.[a-z][a-z0-9_]{0,40}){1,4}):([A-Za-z_][A-Za-z0-9_]*)")
_NOTEBOOK = "__main__:"


def wire_names(kinds: Iterable[type]) -> dict[type, str]:
    """A name for each class, as module:Class. A file's folder is left out: it differs between machines."""
    names = {}
    for kind in kinds:
        source, _, name = name_of(kind).rpartition(":")
        names[kind] = f"{Path(source).stem if source.endswith('.py') else source}:{name}"
    # A notebook's cell that is run again makes a second class of the same name.
    uses = Counter(names.values())
    return {
        kind: name if uses[name] == 1 else f"{name}#{index}"
        for index, (kind, name) in enumerate(names.items())
    }


def find_class(name: Any, base: type, offered: Mapping[str, type]) -> type:
    """The subclass of `base` that is called so: one of those offered, or one shipped with hubbub."""
    found = _named(name, offered) if isinstance(name, str) else None
    if found is None:
        shown = name if isinstance(name, str) and len(name) < 200 else reprlib.repr(name)
        raise BadInput(
            f"The broker asks for the class {shown}, which hubbub does not ship. "
            "If you trust it, give `hubbub join` its file with --code."
        )
    if not issubclass(found, base):
        raise BadInput(f"The broker asks for {name}, which is not a {base.__name__}.")
    return found


def _named(name: str, offered: Mapping[str, type]) -> type | None:
    if name in offered:
        return offered[name]
    if name.startswith(_NOTEBOOK):  # it has no file, so the class's own name must do
        alike = [kind for kind in offered.values() if _NOTEBOOK + kind.__qualname__ == name]
        return alike[0] if len(alike) == 1 else None
    if stock := _STOCK.fullmatch(name):
        with suppress(ModuleNotFoundError):
            found = vars(import_module(stock[1])).get(stock[2])
            if isinstance(found, type) and found.__module__ == stock[1]:  # not one that it only imports
                return found
    return None
