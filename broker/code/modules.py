"""One copy of users' modules, which is in `sys.modules` only while it is in use.

So each plan reads its files afresh, files of one name stay apart, and a process can hold many copies.
"""

import builtins
import linecache
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, LazyImportType, ModuleType
from typing import Any

from hubbub.broker.code import inputs
from hubbub.broker.code.libraries import comes_with_hubbub
from hubbub.broker.code.log_handlers import replacing_handlers
from hubbub.broker.code.sources import ANYWHERE, Source, Sources, is_from
from hubbub.broker.code.streams import Streams

# A file that settings name is a module of this name and a hash, as its bare name could hide a real module.
NAMED_FILE = "hubbub_plugin_"
named_files: dict[str, str] = {}  # each such module's path

_in_use: ContextVar[tuple[Modules, str] | None] = ContextVar("modules", default=None)
loading: ContextVar[str | None] = ContextVar("loading", default=None)  # the file that is being run


class Modules:
    def __init__(self) -> None:
        self.sources = Sources(self._usual_spec)
        self.search_path, self.arguments = list(sys.path), sys.argv
        self.loaded: dict[tuple[str, str], ModuleType] = {}  # by name and path
        self.shown: dict[str, ModuleType | None] = {}  # in `sys.modules`; None keeps a name out of it
        self.restored: list[str] | None = None  # in the copy of a capture, the modules that came with state

    @staticmethod
    def current() -> Modules:
        """Those in use, or else new ones."""
        return in_use[0] if (in_use := _in_use.get()) else Modules()

    @contextmanager
    def in_use(self, folder: str = ANYWHERE) -> Iterator[Modules]:
        token = _in_use.set((self, folder))
        _interpreter.users.append(self)
        try:
            _interpreter.show(self)
            yield self
        finally:
            _in_use.reset(token)
            _interpreter.users.remove(self)
            # With none of its own left, a thread leaves in view those of another.
            other = next(iter(_interpreter.users[-1:]), None)
            _interpreter.show(outer[0] if (outer := _in_use.get()) else other)

    @contextmanager
    def alone(self, folder: str = ANYWHERE) -> Iterator[None]:
        """In use, while other threads wait with theirs."""
        with _interpreter.lock, self.in_use(folder):
            yield

    def load(self, name: str, folder: str = ANYWHERE) -> ModuleType:
        with self.alone(folder):
            self._make_way(name.partition(".")[0], folder)
            return import_module(name)

    def imported(self, name: str) -> ModuleType | None:
        """The module that the user's program has under this name."""
        return _interpreter.theirs(name) if self.restored is None else None

    def with_state(self, name: str, source: Source) -> ModuleType | None:
        """The module if the user's program imported it, and so may have changed it."""
        if self.restored is not None:
            return self.loaded.get((name, source.place)) if name in self.restored else None
        theirs = self.imported(name)
        return theirs if is_from(theirs, source) and (name, source.place) not in self.loaded else None

    def _import(self, folder: str, name: str, scope: Any = None, *rest: Any, **options: Any) -> Any:
        """The `import` statement of the modules that were loaded for this folder."""
        is_relative = rest[2] if len(rest) > 2 else options.get("level")
        top = (scope["__package__"] if is_relative else name).partition(".")[0]
        if comes_with_hubbub(top) or top in self.sources.libraries:
            return builtins.__import__(name, scope, *rest, **options)
        with self.in_use(folder):
            self._make_way(top, folder)
            return builtins.__import__(name, scope, *rest, **options)

    def _make_way(self, top: str, folder: str) -> None:
        """Hide another folder's module of this name."""
        source = self.sources.find(top, folder)
        if source and top in sys.modules and not is_from(sys.modules[top], source):
            for name in [name for name in sys.modules if name.partition(".")[0] == top]:
                _interpreter.put(self, name, None)

    def _usual_spec(self, name: str) -> ModuleSpec | None:
        if theirs := _interpreter.theirs(name):
            return None if name == "__main__" else getattr(theirs, "__spec__", None)
        finders = [finder for finder in sys.meta_path if finder is not _Finder]
        return next(filter(None, (finder.find_spec(name, None) for finder in finders)), None)


class _Finder:
    @staticmethod
    def find_spec(name: str, _path: Any = None, _target: Any = None) -> ModuleSpec | None:
        if not (in_use := _in_use.get()):
            return None
        modules, folder = in_use
        was_captured = name in modules.sources.known[folder]
        if not (source := modules.sources.find(name, folder)):
            return None
        parent = name.rpartition(".")[0]
        if parent and modules.restored is None and sys.modules.get(parent) is _interpreter.theirs(parent):
            return None  # part of a package of the user's program, which keeps it
        if modules.restored is not None and source.path and not was_captured:
            inputs.note_path(source.path)
        spec = ModuleSpec(name, _Loader(name, modules, folder, source), origin=source.path)
        spec.has_location = bool(source.path)
        spec.submodule_search_locations = None if source.folders is None else list(source.folders)
        return spec


class _Loader(SourceFileLoader):
    """Its base lets `importlib.resources` and `pkgutil` find a package's data."""

    def __init__(self, name: str, modules: Modules, folder: str, source: Source) -> None:
        super().__init__(name, source.path or os.path.join(source.place, "__init__.py"))
        self.modules, self.folder, self.source = modules, folder, source

    def get_data(self, path: str) -> bytes:
        return Path(path).read_bytes()  # what importlib itself reads is taken for code, and is no input

    def exec_module(self, module: ModuleType) -> None:
        modules, source, name = self.modules, self.source, module.__name__
        _interpreter.show(modules)
        sys.modules.pop(name, None)
        if earlier := modules.loaded.get((name, source.place)) or modules.with_state(name, source):
            _interpreter.put(modules, name, earlier)  # an import gives whatever it then finds in sys.modules
            return
        _interpreter.put(modules, name, module)
        modules.loaded[name, source.place] = module
        if name.startswith(NAMED_FILE):
            named_files[name] = source.path
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": partial(modules._import, self.folder)}
        token = loading.set(source.path)
        try:
            # So that a network which is made here has the same weights in every process.
            with Streams(os.path.basename(source.path)), replacing_handlers(source.path):
                exec(compiled(source.path, source.text), vars(module))
        except BaseException:
            del modules.loaded[name, source.place]
            modules.shown[name] = None
            raise
        finally:
            loading.reset(token)


def finish_lazy_imports(scope: dict[str, Any], names: Iterable[str]) -> None:
    """Import what these names of the user's program stand for, as the program itself would."""
    if lazy_names := [name for name in names if type(scope.get(name)) is LazyImportType]:
        with _interpreter.lock:
            token = _in_use.set(None)
            try:
                _interpreter.show(None)
                scope |= {name: scope[name].resolve() for name in lazy_names}
            finally:
                _in_use.reset(token)
                _interpreter.show(outer[0] if (outer := _in_use.get()) else None)


def folder_of(module: ModuleType) -> str:
    """Whose neighbours a module imports first."""
    loader = vars(module).get("__loader__")
    return loader.folder if isinstance(loader, _Loader) else ANYWHERE


@lru_cache(maxsize=256)
def compiled(path: str, text: bytes) -> CodeType:
    linecache.checkcache(path)
    return compile(text, path, "exec", dont_inherit=True)


class _Interpreter:
    """Swaps the one `sys.modules`, `sys.path` and `sys.argv` between the user's program and the copies."""

    def __init__(self) -> None:
        self._showing: Modules | None = None
        self._displaced: dict[str, ModuleType | None] = {}
        self._their_lists = sys.path, sys.argv
        self.users: list[Modules] = []  # one for each `in_use` that is under way, in any thread
        self.lock = threading.RLock()

    def theirs(self, name: str) -> ModuleType | None:
        return self._displaced[name] if name in self._displaced else sys.modules.get(name)

    def show(self, modules: Modules | None) -> None:
        if modules is self._showing:
            return
        with self.lock:
            if self._showing:
                while self._displaced:
                    _set(*self._displaced.popitem())
                sys.path, sys.argv = self._their_lists
            self._showing = modules
            if modules:
                self._their_lists = sys.path, sys.argv
                sys.path, sys.argv = modules.search_path, modules.arguments
                for name, module in modules.shown.items():
                    self.put(modules, name, module)
                if _Finder not in sys.meta_path:
                    sys.meta_path.insert(0, _Finder)

    def put(self, modules: Modules, name: str, module: ModuleType | None) -> None:
        self._displaced.setdefault(name, sys.modules.get(name))
        modules.shown[name] = module
        _set(name, module)


def _set(name: str, module: ModuleType | None) -> None:
    if module is None:
        sys.modules.pop(name, None)
    else:
        sys.modules[name] = module


_interpreter = _Interpreter()
