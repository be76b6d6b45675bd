"""Users' code as it is now: the source of its modules, their state, and the classes that a run needs.

A module is run again from its source, so that what cannot be pickled, such as a thread pool, is made anew.
If the user's program has imported and changed it, its variables are then set to what they were.
"""

import ast
import pickle
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any

from hubbub.base.bad_input import BadInput
from hubbub.broker.code.fingerprint import Fingerprinter, OptionHashes, Skimming, WithoutOptions
from hubbub.broker.code.hashing import short_hash
from hubbub.broker.code.inputs import Arguments
from hubbub.broker.code.libraries import comes_with_hubbub
from hubbub.broker.code.modules import Modules, compiled
from hubbub.broker.code.pickling import Pickler, imports, member
from hubbub.broker.code.sources import ANYWHERE, Source
from hubbub.broker.code.state import Unavailable, Variable, assign, identities, shapes, state_of


@dataclass
class Copy:
    """The captured classes, sharing nothing with the originals or with another copy."""

    modules: Modules
    classes: Sequence[Any]

    def unpack(self, packed: bytes) -> Any:
        """A value from `pack`, with this copy's classes in it."""
        with self.modules.in_use():
            return _loads(packed, self.classes.__getitem__)


@dataclass
class Capture:
    """Its pickle is only ever sent to a process that this one starts work on."""

    search_path: list[str]
    arguments: list[str]
    sources: defaultdict[str, dict[str, Source]] = field(default_factory=lambda: defaultdict(dict))
    libraries: set[str] = field(default_factory=set)  # that it imports
    imported: dict[str, str] = field(default_factory=dict)  # by the user's program: each one's name and path
    hashes: dict[Variable, str] = field(default_factory=dict)  # of their variables
    options: OptionHashes = field(default_factory=dict)  # which those hashes leave out
    shapes: dict[Variable, str] = field(default_factory=dict)  # of their classes
    unsendable: set[Variable] = field(default_factory=set)
    state: bytes = b""  # the other variables
    classes: bytes = b""

    def open(self) -> Copy:
        modules = Modules()
        modules.search_path += [folder for folder in self.search_path if folder not in modules.search_path]
        modules.restored, modules.arguments = list(self.imported), list(self.arguments)
        for folder, sources in self.sources.items():
            modules.sources.known[folder] |= sources
            modules.shown |= dict.fromkeys(sources)
        with modules.alone():
            loaded = {name: modules.load(name) for name in self.imported}
            self._restore(modules, loaded)
            # What those modules made of the arguments is in their state. From here on, reading them counts.
            sys.argv = modules.arguments = Arguments(self.arguments)
            classes = _loads(self.classes, lambda key: vars(member(loaded[key[0]], key[1]))[key[2]])
        return Copy(modules, classes)

    def _restore(self, modules: Modules, loaded: dict[str, ModuleType]) -> None:
        state = state_of(loaded.values())
        for key, shape in shapes(state, Fingerprinter(modules)).items():
            if self.shapes.get(key, shape) != shape:
                raise BadInput(f"{key} has been edited since {key.module} was imported. Reload that module.")
        found = _hashes(state, self.unsendable, modules, {})
        if found == self.hashes and not self.options:
            return
        assign(loaded, pickle.loads(self.state), found.keys() - self.hashes.keys())
        found = _hashes(state_of(loaded.values()), self.unsendable, modules, {}) if self.unsendable else {}
        changed = [key for key in self.unsendable if found.get(key) != self.hashes[key]]
        assign(loaded, {key: Unavailable(key) for key in changed}, ())


def capture(classes: Sequence[Any], modules: Modules) -> Capture:
    """Capture these classes or functions, with all of the user's that they can reach."""
    captured, state = Capture(modules.search_path, list(modules.arguments)), dict[Variable, Any]()
    with modules.alone():
        for kind in classes:
            modules.sources.adopt(_packages_built_on_hubbub(kind))
        pickler = Pickler(modules)
        with suppress(Exception):  # once the variables are known, what cannot be pickled may be one of them
            pickler.dump(classes)
        # Each module's variables may lead to further modules, so this goes on until none is new.
        needs, met = pickler.needs, set[tuple[str, str]]()
        while new := sorted(needs - met):
            met.update(new)
            for name, folder in new:
                if module := _add_source(captured, modules, name, folder, needs):
                    state |= (own := state_of([module]))
                    for key, value in own.items():
                        pickler = Pickler(modules)
                        try:
                            pickler.dump(value)
                            needs |= pickler.needs
                        except Exception:
                            captured.unsendable.add(key)
        state = dict(sorted(state.items(), key=lambda pair: pair[0]))
        captured.hashes = _hashes(state, captured.unsendable, modules, captured.options)
        captured.shapes = shapes(state, Fingerprinter(modules))
        sendable = {key: value for key, value in state.items() if key not in captured.unsendable}
        captured.state = Pickler(modules).dumps(sendable)
        try:
            captured.classes = Pickler(modules, identities(state)).dumps(classes)
        except Exception as error:
            raise BadInput(
                f"your class cannot be sent to another process ({error}). Put it in a file."
            ) from None
    return captured


def pack(value: Any, modules: Modules) -> tuple[tuple[Any, ...], bytes]:
    """The classes and functions in a value that are not hubbub's, each time it is met, and the rest of it."""
    pickler = _WithoutClasses(modules)
    try:
        packed = pickler.dumps(value)
    except Exception as error:
        raise BadInput(f"the settings cannot be sent to another process ({error}).") from None
    return tuple(pickler.met), packed


def file_hashes(captured: Capture) -> dict[str, str]:
    """Of each file's code and state, by its path."""
    files = {source.path: source for sources in captured.sources.values() for source in sources.values()}
    parts = {path: [_without_comments(source.text)] for path, source in files.items() if path}
    for key, digest in captured.hashes.items():
        parts.setdefault(captured.imported[key.module], []).append(f"{key} {digest}")
    return {path: hash_of(each) for path, each in parts.items()}


def class_hashes(captured: Capture, classes: Sequence[Any], modules: Modules) -> dict[Any, str]:
    """Of those that no file's hash covers. The options that they hold are added to the capture's."""
    with modules.alone():
        state = state_of(map(modules.load, captured.imported))
        fingerprint = WithoutOptions(modules, identities(state), captured.options)
        return {
            kind: fingerprint(kind)
            for kind in classes
            if kind.__module__ == "__main__" or not _is_found_by_name(kind, modules)
        }


def hash_of(texts: Sequence[Any]) -> str:
    return short_hash(ascii(texts).encode())


class _WithoutClasses(Pickler):
    def __init__(self, modules: Modules) -> None:
        super().__init__(modules)
        self.met: list[Any] = []
        self._places: dict[Any, int] = {}

    def persistent_id(self, value: Any) -> int | None:
        if isinstance(value, type | FunctionType) and not comes_with_hubbub(value.__module__ or ""):
            self.met.append(value)
            return self._places.setdefault(value, len(self._places))
        return None


def _loads(packed: bytes, referred_to: Callable[[Any], Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        persistent_load = staticmethod(referred_to)

    return Unpickler(BytesIO(packed)).load()


def _add_source(
    captured: Capture, modules: Modules, name: str, folder: str, needs: set[tuple[str, str]]
) -> ModuleType | None:
    """Add a module to the capture, and what it imports to `needs`. Gives the module if it has state."""
    parent = name.rpartition(".")[0]
    if parent:
        needs.add((parent, folder))
    if not (source := modules.sources.find(name, folder)):
        captured.libraries |= {name} & modules.sources.libraries
        return None
    captured.sources[folder][name] = source
    module = modules.with_state(name, source)
    if module and folder != ANYWHERE:
        needs.add((name, ANYWHERE))
        return None
    with suppress(SyntaxError, ValueError):  # it may never be imported
        package = parent if source.folders is None else name
        needs.update((each, folder) for each in imports(compiled(source.path, source.text), package))
    if module:
        captured.imported[name] = source.place
    return module


def _hashes(
    state: dict[Variable, Any], unsendable: set[Variable], modules: Modules, options: OptionHashes
) -> dict[Variable, str]:
    firsts = identities(state)
    whole, skimmed = WithoutOptions(modules, firsts, options), Skimming(modules)
    return {
        key: skimmed(value) if key in unsendable else whole(value) + ".".join(firsts.get(id(value), ()))
        for key, value in state.items()
    }


def _packages_built_on_hubbub(kind: Any) -> Iterable[str]:
    for base in getattr(kind, "__mro__", ()):
        if any(each.__module__.startswith("hubbub.") for each in base.__mro__):
            yield base.__module__.partition(".")[0]


def _is_found_by_name(kind: Any, modules: Modules) -> bool:
    reduced = Pickler(modules).reducer_override(kind)
    return reduced is NotImplemented or reduced[0] is member


def _without_comments(text: bytes) -> str:
    try:
        return ast.dump(ast.parse(text))
    except SyntaxError, ValueError:
        return repr(text)
