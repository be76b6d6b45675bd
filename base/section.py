"""How a group of settings is declared. `hubbub.settings.sections` reads users' values into one."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, dataclass_transform

MAX_TIME_S = 1e6


def setting(
    default: Any,
    meaning: str,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    plugin: type | None = None,
    path: bool = False,
) -> Any:
    """Declare a setting with its meaning and its range, which also holds for the numbers in a list.

    With `plugin`, each "file.py:Name" or "module:Name" in the value becomes that subclass of `plugin`.
    With `path`, the value names a file, which is looked for beside the settings file first.
    """
    rules = {"least": least, "above": above, "most": most, "plugin": plugin, "path": path}
    return field(default_factory=lambda: deepcopy(default), metadata={"meaning": meaning, **rules})


def share(default: float, meaning: str) -> Any:
    """Declare a setting between 0 and 1."""
    return setting(default, meaning, least=0, most=1)


def duration(default: float | None, meaning: str) -> Any:
    """Declare a span of simulated seconds."""
    return setting(default, meaning, least=0, most=MAX_TIME_S)


@dataclass_transform(kw_only_default=True)
class Section:
    """Subclasses are dataclasses. `__post_init__` derives defaults and refuses what cannot go together."""

    def __init_subclass__(cls) -> None:
        dataclass(kw_only=True)(cls)

    def __post_init__(self) -> None:
        pass
