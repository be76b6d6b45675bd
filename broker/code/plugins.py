"""Users' own classes: found by the name that a setting gives, and named again."""

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from hubbub.base.bad_input import BadInput, nearest
from hubbub.broker.code.folders import real, shortened
from hubbub.broker.code.hashing import short_hash
from hubbub.broker.code.modules import NAMED_FILE, Modules, loading, named_files


def load_module(name: str, locate: Callable[[str], Path] = real) -> ModuleType:
    """Import "file.py" or "package.module"."""
    modules = Modules.current()
    try:
        if not name.endswith(".py"):
            _search_also(modules, os.getcwd())  # as `python -m` would, and an installed command does not
            return modules.load(name)
        if not (path := locate(name)).is_file():
            raise BadInput(f"there is no file {name}.")
        folder, module_name = str(path.parent), NAMED_FILE + short_hash(os.fsencode(path))
        _search_also(modules, folder)
        modules.sources.known[folder][module_name] = modules.sources.read(str(path))
        return modules.load(module_name, folder)
    except BadInput:
        raise
    except (Exception, SystemExit) as error:
        own = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if frame.name == "<module>"]
        where = f" ({own[0].filename}, line {own[0].lineno})" if own else ""
        raise BadInput(f"{name} cannot be loaded: {type(error).__name__}: {error}{where}") from None


def classes_in(module: ModuleType, base: type = object) -> dict[str, type]:
    return {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, base) and value.__module__ == module.__name__
    }


def load_class[T](name: str | type, base: type[T], locate: Callable[[str], Path] = real) -> type[T]:
    """The subclass of `base` at "file.py:Name" or "module:Name". A file with only one needs no name."""
    found: Any = name
    if isinstance(name, str):
        source, wanted = name.rsplit(":", 1) if ":" in name and not name.endswith(".py") else (name, "")
        module = load_module(source, locate)
        own = list(classes_in(module, base))
        if not wanted and len(own) != 1:
            raise BadInput(
                f"{source} defines {len(own)} {base.__name__} classes. Name one, as in {source}:Name."
            )
        found = getattr(module, wanted or own[0], None)
        if found is None:
            raise BadInput(f"{source} has no class {wanted}.{nearest(wanted, own)}")
    if not (isinstance(found, type) and issubclass(found, base)):
        raise BadInput(f"{name!r} is not a subclass of {base.__name__}.")
    return found


def refuse_while_loading() -> None:
    """A file that started a run whenever it was loaded would do so in every process that needs it."""
    if path := loading.get():
        raise BadInput(f'{path} starts a run when loaded. Put that under `if __name__ == "__main__":`.')


def name_of(kind: type, folder: Path | None = None) -> str:
    """What `load_class` would take for this class, in this working folder."""
    source = kind.__module__
    file = getattr(sys.modules[source], "__file__", "") if source == "__main__" else named_files.get(source)
    if file and file.endswith(".py"):
        source = shortened(real(file), folder or Path.cwd())
    return f"{source}:{kind.__qualname__}"


def _search_also(modules: Modules, folder: str) -> None:
    if folder not in modules.search_path:
        modules.search_path.append(folder)
