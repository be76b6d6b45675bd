"""Tells libraries, which are installed wherever they are needed, from users' code, which travels."""

import os
import sys
from collections.abc import Container
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
lazy from importlib.metadata import distribution, distributions
lazy from importlib.util import find_spec

from hubbub.broker.code.hashing import short_hash

_STANDARD = os.path.dirname(os.__file__)
_CODE = ".py", ".so"
_COMPILED = tuple(suffix for suffix in EXTENSION_SUFFIXES if suffix != ".so")
_OWN_PACKAGES = "hubbub", *(f"hubbub.{name}" for name in ("agents", "base", "broker", "noise", "scenarios"))


def comes_with_hubbub(module: str) -> bool:
    top = module.partition(".")[0]
    return top == "hubbub" or top in sys.stdlib_module_names


def is_installed(path: str) -> bool:
    """Whether a file or a folder is part of Python, or of what pip has put in place."""
    is_in_site = not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))
    return is_in_site or path.startswith(_STANDARD + os.sep) or _has_records(os.path.dirname(path))


@lru_cache(maxsize=1024)
def _has_records(folder: str) -> bool:
    with suppress(OSError, ValueError):
        return any(name.endswith(".dist-info") for name in os.listdir(folder))
    return False


@cache
def is_compiled(package: str) -> bool:
    """Whether a package's folder holds extension modules, which a process can load only once."""
    return any(name.endswith(_COMPILED) for _, _, names in os.walk(package) for name in names)


def hubbub_hash() -> str:
    return _hash_of([import_module(name).__path__[0] for name in _OWN_PACKAGES], _OWN_PACKAGES[1:])


def library_hashes(names: set[str]) -> dict[str, str]:
    """By what pip recorded of each library's files or, for one that it did not install, by the files."""
    # importlib's `packages_distributions` would parse every line of these, which takes far longer.
    records = {each: "\n" + (each.read_text("RECORD") or "") for each in distributions()} if names else {}
    hashes = {}
    for name in sorted(names):
        spec = find_spec(name)
        folders = list(spec.submodule_search_locations or [spec.origin or ""]) if spec else []
        if folders and not is_installed(folders[0]):
            hashes[name] = _hash_of(folders)
        elif owners := {each.name for each, record in records.items() if _lists(record, name)}:
            lines = "".join(distribution(owner).read_text("RECORD") or "" for owner in sorted(owners))
            hashed = "".join(line for line in lines.splitlines() if line.startswith(name) and "=" in line)
            hashes[name] = short_hash(hashed.encode())
    return hashes


def _lists(record: str, library: str) -> bool:
    """As a package, or as a single module."""
    return f"\n{library}/" in record or f"\n{library}." in record


def _hash_of(folders: list[str], apart: tuple[str, ...] = ()) -> str:
    """Sub-folders named in `apart` are hashed on their own, so a wheel and a clone hash alike."""
    skipped, whole = {name.rpartition(".")[2] for name in apart}, sha256()
    for folder in folders:
        for path in _code_files(folder, skipped if folder == folders[0] else ()):
            with open(path, "rb", buffering=0) as file:
                whole.update(sha256(file.read()).digest())
    return short_hash(whole)


def _code_files(root: str, skipped: Container[str]) -> list[str]:
    """Those in a package's folder, or a single module itself."""
    paths = []
    for folder, inner, names in os.walk(root):
        if folder == root:
            inner[:] = [name for name in inner if name not in skipped]
        paths += [os.path.join(folder, name) for name in names if name.endswith(_CODE)]
    if not paths and root.endswith(_CODE):
        return [root]
    return sorted(paths, key=lambda path: path.split(os.sep))
