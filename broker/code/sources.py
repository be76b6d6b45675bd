"""Finds the source of users' modules, and reads each file once, so that a later edit changes nothing."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NamedTuple

from hubbub.broker.code.libraries import comes_with_hubbub, is_compiled, is_installed

ANYWHERE = ""  # as a folder: import as Python does, with no file's neighbours first


class Source(NamedTuple):
    path: str  # empty for a package with no __init__.py
    text: bytes
    folders: tuple[str, ...] | None  # that a package's modules are in

    @property
    def place(self) -> str:
        return self.path or (self.folders or [""])[0]


class Sources:
    """A name may mean another file in each folder, as when v1/bot.py and v2/bot.py each import params."""

    def __init__(self, usual_spec: Callable[[str], ModuleSpec | None]) -> None:
        self.known: defaultdict[str, dict[str, Source]] = defaultdict(dict)  # by folder and name
        self._adopted: set[str] = set()
        self.libraries: set[str] = set()  # that `find` has come upon
        self._usual_spec = usual_spec
        self._texts: dict[str, bytes] = {"": b""}

    def find(self, name: str, folder: str) -> Source | None:
        """What `import name` means in this folder, or None if it is a library or is missing."""
        known = self.known[folder]
        if name not in known and not comes_with_hubbub(name) and (found := self._look_for(name, folder)):
            known[name] = self.read(*found)
        return known.get(name)

    def adopt(self, packages: Iterable[str]) -> None:
        """Count these as the user's, even if they are installed."""
        self._adopted.update(packages)
        self.libraries -= self._adopted

    def read(self, path: str, folders: tuple[str, ...] | None = None) -> Source:
        if path not in self._texts:
            with open(path, "rb") as file:
                self._texts[path] = file.read()
        return Source(path, self._texts[path], folders)

    def _look_for(self, name: str, folder: str) -> tuple[str, tuple[str, ...] | None] | None:
        parent, _, last = name.rpartition(".")
        if parent:
            package = self.find(parent, folder)
            return _search(last, package.folders) if package and package.folders else None
        usual = None
        if spec := self._usual_spec(name):
            folders = spec.submodule_search_locations
            usual = (
                (spec.origin or "") if spec.has_location else "",
                None if folders is None else tuple(folders),
            )
            if not self._is_users(name, *usual):
                self.libraries.add(name)
                return None
        if folder == ANYWHERE:
            return usual
        near = _search(name, [folder, *(each for each in sys.path if each.startswith(folder + os.sep))])
        # As in Python, a bare folder gives way to a file.
        is_first = near and (near[0] or not (usual and usual[0]))
        return near if near and is_first and self._is_users(name, *near) else usual

    def _is_users(self, name: str, path: str, folders: tuple[str, ...] | None) -> bool:
        if not (path.endswith(".py") and os.path.isfile(path) if path else folders):
            return False
        if name not in self._adopted and any(map(is_installed, folders or [path])):
            return False
        return not (path and folders and is_compiled(folders[0]))


def is_from(module: ModuleType | None, source: Source) -> bool:
    parts = vars(module) if module else {}
    return source.place == (parts.get("__file__") or next(iter(parts.get("__path__", ())), None))


def _search(name: str, folders: Iterable[str]) -> tuple[str, tuple[str, ...] | None] | None:
    bare = []
    for place in (os.path.join(folder, name) for folder in folders):
        if os.path.isfile(path := os.path.join(place, "__init__.py")):
            return path, (place,)
        if os.path.isfile(path := place + ".py"):
            return path, None
        if os.path.isdir(place):
            bare.append(place)
    return ("", tuple(bare)) if bare else None
