"""How a group of settings is declared. `hubbub.settings.sections` reads users' values into one."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, dataclass_transform

MAX_TIME_S = 1e6

# What a setting has no effect without: each in words, with a test of the section that holds the setting.
Needs = dict[str, Callable[[Any], object]]


def setting(
    default: Any,
    meaning: str,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
    plugin: type | None = None,
    path: bool = False,
    needs: Needs | None = None,
) -> Any:
    """Declare a setting with its meaning and its range, which also holds for the numbers in a list.

    With `plugin`, each "file.py:Name" or "module:Name" in the value becomes that subclass of `plugin`.
    With `path`, the value names a file, which is looked for beside the settings file first.
    With `needs`, a run remarks on a value that was changed but could have no effect.
    """
    rules = {"least": least, "above": above, "most": most, "plugin": plugin, "path": path, "needs": needs}
    return field(default_factory=lambda: deepcopy(default), metadata={"meaning": meaning, **rules})


def share(default: float, meaning: str, needs: Needs | None = None) -> Any:
    """Declare a setting between 0 and 1."""
    return setting(default, meaning, least=0, most=1, needs=needs)


def duration(default: float | None, meaning: str, needs: Needs | None = None) -> Any:
    """Declare a span of simulated seconds."""
    return setting(default, meaning, least=0, most=MAX_TIME_S, needs=needs)


@dataclass_transform(kw_only_default=True)
class Section:
    """Subclasses are dataclasses. `__post_init__` derives defaults and refuses what cannot go together."""

    def __init_subclass__(cls) -> None:
        dataclass(kw_only=True)(cls)

    def __post_init__(self) -> None:
        pass
