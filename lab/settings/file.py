"""A settings file: one that a person wrote, or the one that a run stores to be repeated from."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import tomli_w

from hubbub.base.bad_input import read_text
from hubbub.base.files import check_version
from hubbub.base.section import Section
from hubbub.broker.code.folders import Folders, real
from hubbub.broker.record.learned import LEARNED_FILE
from hubbub.settings.sections import UNSET, default_of
from hubbub.settings.toml_text import MAX_FILE_BYTES, read_toml

# Raise it when a setting goes, so that the files which have that setting still run.
SETTINGS_VERSION = 2
_HEADING = "# hubbub settings, format version "
_WORKING_FOLDER = "working_folder"


@dataclass
class SettingsFile:
    values: dict[str, Any]
    folders: Folders
    version: int | None  # None if a person wrote it

    def drop_what_is_gone(self, kind: type[Section]) -> list[str]:
        """Of a file that an earlier hubbub stored. Gives a remark on each."""
        is_old = self.version is not None and self.version < SETTINGS_VERSION
        gone = list(_dropped(self.values, kind, "")) if is_old else []
        return [f"{key} is no longer a setting, and was dropped." for key in gone]


def read_settings(path: Path, typed: Collection[str] = ()) -> SettingsFile:
    """`typed` are the keys that are set on top of it."""
    text, beside = read_text(path, MAX_FILE_BYTES), real(path.parent)
    heading = re.match(re.escape(_HEADING) + r"([0-9]{1,9})", text)
    version = int(heading[1]) if heading else None
    if version is not None:
        check_version(path, version, SETTINGS_VERSION)
    values = read_toml(path)
    ran_in = real(beside / str(values.pop(_WORKING_FOLDER, os.getcwd())))
    if version is None and ran_in == Path.cwd():
        return SettingsFile(values, Folders(of_file=(beside,), typed=typed), version)
    own_results = beside, beside / LEARNED_FILE
    return SettingsFile(
        values, Folders(Path.cwd(), (ran_in, Path.cwd(), beside), typed, own_results), version
    )


def settings_text(values: dict[str, Any], working: Path, stored_in: Path) -> str:
    """With the way back to the working folder, from which the values name their files."""
    way_back = os.path.relpath(working, real(stored_in)).encode(errors="replace").decode()
    return f"{_HEADING}{SETTINGS_VERSION}\n" + tomli_w.dumps(_for_toml({_WORKING_FOLDER: way_back} | values))


def _for_toml(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _for_toml(part) for key, part in value.items()}
    return list(map(_for_toml, value)) if isinstance(value, list) else UNSET if value is None else value


def _dropped(values: dict[str, Any], kind: type[Section], place: str) -> Iterator[str]:
    known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    for name, value in list(values.items()):
        if name not in known:
            del values[name]
            yield place + name
        elif isinstance(value, dict) and isinstance(default := default_of(kind, name), Section):
            yield from _dropped(value, type(default), f"{place}{name}.")
