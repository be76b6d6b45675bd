"""A settings file: one that a person wrote, or the one that a run stores to be repeated from."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import fields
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


def read_settings(path: Path, typed: Collection[str]) -> tuple[dict[str, Any], Folders, bool]:
    """Its values, where to look for the files that they name, and whether an earlier hubbub stored it.

    `typed` are the keys that are set on top of it.
    """
    heading = re.match(re.escape(_HEADING) + r"([0-9]{1,9})", read_text(path, MAX_FILE_BYTES))
    version = int(heading[1]) if heading else SETTINGS_VERSION  # a person's file has no heading
    check_version(path, version, SETTINGS_VERSION)
    values, here, beside = read_toml(path), Path.cwd(), real(path.parent)
    ran_in = real(beside / str(values.pop(_WORKING_FOLDER, here)))
    if heading or ran_in != here:
        folders = Folders(here, (ran_in, here, beside), typed, own_results=(beside, beside / LEARNED_FILE))
    else:
        folders = Folders(here, (beside,), typed)
    return values, folders, version < SETTINGS_VERSION


def settings_text(values: dict[str, Any], working: Path, stored_in: Path) -> str:
    """With the way back to the working folder, from which the values name their files."""
    way_back = os.path.relpath(working, real(stored_in)).encode(errors="replace").decode()
    return f"{_HEADING}{SETTINGS_VERSION}\n" + tomli_w.dumps(_for_toml({_WORKING_FOLDER: way_back} | values))


def _for_toml(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _for_toml(part) for key, part in value.items()}
    return list(map(_for_toml, value)) if isinstance(value, list) else UNSET if value is None else value


def drop_what_is_gone(values: dict[str, Any], kind: type[Section], place: str = "") -> Iterator[str]:
    """Takes out the values that are no longer settings, and gives a remark on each."""
    known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    for name, value in list(values.items()):
        if name not in known:
            del values[name]
            yield f"{place}{name} is no longer a setting, and was dropped."
        elif isinstance(value, dict) and isinstance(default := default_of(kind, name), Section):
            yield from drop_what_is_gone(value, type(default), f"{place}{name}.")
