"""In TOML, every line below [brief] is the brief's, which takes any key. This finds those that strayed."""

import re
from dataclasses import fields
from typing import Any

from hubbub.base.bad_input import BadInput
from hubbub.broker.settings import Settings
from hubbub.settings.catalogue import find_world, settings_class, shipped

_BRIEF_HEADING = re.compile(r"^[ \t]*\[((?:[\w -]+\.)*[ \t]*brief[ \t]*(?:\.[\w -]+)*)\]", re.MULTILINE)
_STUDY_KEYS = {"runs", "grid", "variants", "title", "baseline", "show"}


def check_placement(text: str, values: dict[str, Any]) -> None:
    """A key of the file's own may stand under a brief's heading only if it is also set where it belongs."""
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
    kind = settings_class(find_world(scenario)[1]) if scenario in shipped() else Settings
    keys = {"scenario", "seed", *(field.name for field in fields(kind))}
    return keys | _STUDY_KEYS if values.keys() & _STUDY_KEYS else keys


def _places(values: dict[str, Any]) -> list[dict[str, Any]]:
    return [values, _table(values.get("grid")), *map(_table, _table(values.get("variants")).values())]


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
