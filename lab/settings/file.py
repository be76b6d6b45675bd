"""A settings file: one that a person wrote, or the one that a run stores to be repeated from."""

import math
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import tomli_w

from hubbub.base.bad_input import BadInput, read_text
from hubbub.base.files import check_version
from hubbub.base.section import Section
from hubbub.broker.code.folders import Folders, real
from hubbub.broker.record.learned import LEARNED_FILE
from hubbub.broker.settings import Settings
from hubbub.settings.catalogue import SHIPPED, find_world, settings_class
from hubbub.settings.sections import UNSET, default_of
from hubbub.settings.typing_slips import slip_in

MAX_FILE_BYTES = 64 * 2**20  # 100,000 positions take up to 8 MiB
# Raise it when a setting goes, so that the files which have that setting still run.
SETTINGS_VERSION = 2
_HEADING = "# hubbub settings, format version "
_WORKING_FOLDER = "working_folder"
_BRIEF_HEADING = re.compile(r"^[ \t]*\[((?:[\w -]+\.)*[ \t]*brief[ \t]*(?:\.[\w -]+)*)\]", re.MULTILINE)
_STUDY_KEYS = {"runs", "grid", "variants", "title", "baseline", "show"}


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        values = tomllib.loads(text)
        _check_placement(text, values)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except RecursionError:
        raise BadInput(f"{path} is not valid TOML: it is nested too deeply.") from None
    except ValueError as error:
        at = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else text.rstrip().rpartition("\n")[2]
        raise BadInput(f"{path} is not valid TOML: {error}. {slip_in(line)}".rstrip()) from None
    return values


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


def drop_what_is_gone(values: dict[str, Any], kind: type[Section], place: str = "") -> Iterator[str]:
    """Takes out the values that are no longer settings, and gives a remark on each."""
    known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    for name, value in list(values.items()):
        if name not in known:
            del values[name]
            yield f"{place}{name} is no longer a setting, and was dropped."
        elif isinstance(value, dict) and isinstance(default := default_of(kind, name), Section):
            yield from drop_what_is_gone(value, type(default), f"{place}{name}.")


def settings_text(values: dict[str, Any], working: Path, stored_in: Path) -> str:
    """With the way back to the working folder, from which the values name their files."""
    values = {_WORKING_FOLDER: way_back(working, stored_in)} | values
    return f"{_HEADING}{SETTINGS_VERSION}\n" + tomli_w.dumps(_for_toml(values))


def way_back(working: Path, stored_in: Path) -> str:
    """From a folder of results to the working folder, as text that a file can hold."""
    return os.path.relpath(working, real(stored_in)).encode(errors="replace").decode()


def _for_toml(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _for_toml(part) for key, part in value.items() if not _is_unbounded(part)}
    if isinstance(value, list):
        return list(map(_for_toml, value))
    return UNSET if value is None else value


def _is_unbounded(value: Any) -> bool:
    """Infinity and NaN are refused in a file. So only a default holds one, and it comes back if left out."""
    if isinstance(value, list):
        return any(map(_is_unbounded, value))
    return isinstance(value, float) and not math.isfinite(value)


def _check_placement(text: str, values: dict[str, Any]) -> None:
    """In TOML, every line below [brief] is the brief's, which takes any key. This finds those that strayed.

    A key of the file's own may stand there only if it is also set where it belongs.
    """
    if not (headings := _BRIEF_HEADING.findall(text)):
        return
    unset = _own_keys(values).difference(*_places(values))
    for heading in headings:
        table: Any = values
        for part in heading.split("."):
            table = _table(table.get(part.strip()))
        for key in table:
            if key in unset:
                raise BadInput(
                    f"{key} stands below [{heading}], so it is only a value for the robots. Move it above "
                    f"the first [table]. If it is meant for the robots, write {heading}.{key} = ... up there."
                )


def _own_keys(values: dict[str, Any]) -> set[str]:
    scenario = str(values.get("scenario"))
    kind = settings_class(find_world(scenario)[1]) if scenario in SHIPPED else Settings
    keys = {"scenario", "seed", *(field.name for field in fields(kind))}
    return keys | _STUDY_KEYS if values.keys() & _STUDY_KEYS else keys


def _places(values: dict[str, Any]) -> list[dict[str, Any]]:
    return [values, _table(values.get("grid")), *map(_table, _table(values.get("variants")).values())]


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
