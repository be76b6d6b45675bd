"""Tells libraries, which are installed wherever they are needed, from users' code, which travels."""

import os
import sys
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from hubbub.broker.code.hashing import short_hash

_STANDARD = os.path.dirname(os.__file__)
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
    return _hash_of([Path(import_module(name).__path__[0]) for name in _OWN_PACKAGES], _OWN_PACKAGES[1:])


def library_hashes(names: set[str]) -> dict[str, str]:
    """By what pip recorded of each library's files or, for one that it did not install, by the files."""
    from importlib.metadata import distribution, packages_distributions
    from importlib.util import find_spec

    owners, hashes = packages_distributions() if names else {}, {}
    for name in sorted(names):
        spec = find_spec(name)
        folders = list(spec.submodule_search_locations or [spec.origin or ""]) if spec else []
        if folders and not is_installed(folders[0]):
            hashes[name] = _hash_of(list(map(Path, folders)))
        elif name in owners:
            records = [distribution(owner).read_text("RECORD") or "" for owner in sorted(set(owners[name]))]
            own_lines = [line for line in "".join(records).splitlines() if line.startswith(name)]
            hashed = "".join(line for line in own_lines if "=" in line)
            hashes[name] = short_hash(hashed.encode())
    return hashes


def _hash_of(folders: list[Path], apart: tuple[str, ...] = ()) -> str:
    """Sub-folders named in `apart` are hashed on their own, so a wheel and a clone hash alike."""
    skipped, whole = {name.rpartition(".")[2] for name in apart}, sha256()
    for folder in folders:
        for path in sorted(folder.rglob("*")) or [folder]:
            is_apart = folder == folders[0] and not skipped.isdisjoint(path.relative_to(folder).parts[:1])
            if path.suffix in (".py", ".so") and not is_apart:
                whole.update(sha256(path.read_bytes()).digest())
    return short_hash(whole)
