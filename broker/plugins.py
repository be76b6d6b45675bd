"""Users' own classes: found by name, named again, and carried to other processes."""

import importlib
import linecache
import os
import pickle
import sys
import traceback
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle

from hubbub.noise.bad_input import BadInput, nearest

T = TypeVar("T")

_files: dict[str, tuple[Path, bytes]] = {}  # by the name of the module that each became
_loading: list[Path] = []


def locate(name: str, folder: Path | None) -> Path:
    """A file that settings name: beside the settings file if it is there, else from the working folder."""
    path = Path(name).expanduser()
    return folder / path if folder and os.path.exists(folder / path) else path


def load_module(name: str, folder: Path | None = None) -> ModuleType:
    """Import "file.py" or "package.module"."""
    try:
        if name.endswith(".py"):
            path = locate(name, folder).resolve()
            if not path.is_file():
                raise BadInput(f"there is no file {name}.")
            return _run_file(path, path.read_bytes())
        # As `python -m` would, and an installed command does not.
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        return importlib.import_module(name)
    except BadInput:
        raise
    except (Exception, SystemExit) as error:
        own = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if frame.name == "<module>"]
        where = f" ({own[0].filename}, line {own[0].lineno})" if own else ""
        raise BadInput(f"{name} cannot be loaded: {type(error).__name__}: {error}{where}") from None


def load_class(name: str | type, base: type[T], folder: Path | None = None) -> type[T]:
    """The subclass of `base` at "file.py:Name" or "module:Name". A file with only one needs no name."""
    found: Any = name
    if isinstance(name, str):
        source, _, wanted = name.partition(":") if name.count(":") < 2 else name.rpartition(":")
        module = load_module(source, folder)
        own = [
            key
            for key, value in vars(module).items()
            if isinstance(value, type) and issubclass(value, base) and value.__module__ == module.__name__
        ]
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
    if _loading:
        raise BadInput(
            f'{_loading[-1]} starts a run when loaded. Put that under `if __name__ == "__main__":`.'
        )


def name_of(kind: type) -> str:
    """What `load_class` would take for this class."""
    source = kind.__module__
    file = _files[source][0] if source in _files else None
    if source == "__main__" and (script := getattr(sys.modules[source], "__file__", "")).endswith(".py"):
        file = Path(script).resolve()
    if file:
        source = str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
    return f"{source}:{kind.__qualname__}"


def pack_code(value: Any) -> bytes:
    """For a process that this one trusts and starts work on: the value with the users' code that it needs."""
    try:
        return pickle.dumps((sys.path, list(_files.values()), cloudpickle.dumps(value)))
    except (pickle.PicklingError, TypeError) as error:
        raise BadInput(f"your class cannot be sent to another process ({error}). Put it in a file.") from None


def unpack_code(packed: bytes) -> Any:
    search_path, files, pickled = pickle.loads(packed)
    sys.path += [folder for folder in search_path if folder not in sys.path]
    for path, source in files:
        # Files that earlier runs loaded, and this value does not refer to, stay unread.
        if _module_name(path, source).encode() in pickled:
            _run_file(path, source)
    return pickle.loads(pickled)


def _module_name(path: Path, source: bytes) -> str:
    """Never the bare file name, which could hide a real module. An edited file is a new module."""
    return "hubbub_plugin_" + sha256(os.fsencode(path) + source).hexdigest()[:16]


def _run_file(path: Path, source: bytes) -> ModuleType:
    name = _module_name(path, source)
    if name not in _files:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        linecache.checkcache(str(path))
        _loading.append(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        finally:
            _loading.remove(path)
        _files[name] = path, source
    return sys.modules[name]
