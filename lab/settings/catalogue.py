"""Finds scenarios: hubbub's own, those of installed packages, and users' files."""

import pkgutil
from annotationlib import Format
from dataclasses import fields
from functools import cache
from typing import get_type_hints
lazy from importlib.metadata import entry_points

from hubbub import scenarios
from hubbub.agents import Robot
from hubbub.base.bad_input import BadInput, nearest
from hubbub.broker.code.folders import Folders
from hubbub.broker.code.plugins import load_class, name_of
from hubbub.broker.settings import Settings
from hubbub.broker.world import World

# Keywords of `run` and `sweep`, and keys of their files, which would hide a setting of the same name.
_RESERVED = {
    "scenario",
    "seed",
    "working_folder",
    "transport",
    "out",
    "listen",
    "runs",
    "jobs",
    "grid",
    "variants",
    "baseline",
    "shard",
}


# The module of each of hubbub's own scenarios. Listed now, or a study would take the folders for its inputs.
SHIPPED = {
    module.name.replace("_", "-"): f"{scenarios.__name__}.{module.name}.world"
    for module in pkgutil.iter_modules(scenarios.__path__)
    if module.ispkg
}


@cache
def installed() -> dict[str, str]:
    """Every scenario that has a name, with where to load it from."""
    return {entry.name: entry.value for entry in entry_points(group="hubbub.scenarios")} | SHIPPED


def find_world(scenario: str | type[World], folders: Folders | None = None) -> tuple[str, type[World]]:
    """The scenario's name for results, and its class."""
    if isinstance(scenario, str) and not (scenario.endswith(".py") or ":" in scenario):
        source = SHIPPED.get(scenario) or installed().get(scenario)
        if not source:
            hint = nearest(scenario, installed()) or f" Choose from {', '.join(installed())}, or give a file."
            raise BadInput(f"there is no scenario {scenario}.{hint}")
        return scenario, load_class(source, World)
    folders = folders or Folders()
    world = load_class(scenario, World, folders.locate)
    names = [name for name, module in SHIPPED.items() if module == world.__module__]
    return names[0] if names else name_of(world, folders.working), world


def settings_class(world: type[World]) -> type[Settings]:
    """The class of a world's settings. Refuses a world or a class that is declared wrongly."""
    kind = get_type_hints(world, format=Format.FORWARDREF)["settings"]  # others may name what is not imported
    if hasattr(world, "settings") or not (isinstance(kind, type) and issubclass(kind, Settings)):
        raise BadInput(f"{world.__name__} must have `settings: Name`, where Name extends hubbub.Settings.")
    if not (isinstance(world.stock_robot, type) and issubclass(world.stock_robot, Robot)):
        raise BadInput(
            f"{world.__name__}.stock_robot must be a subclass of Robot, not {world.stock_robot!r}."
        )
    if isinstance(world.censored, str):
        raise BadInput(f"{world.__name__}.censored must be a tuple, as in ({world.censored!r},).")
    names = {field.name for field in fields(kind)}
    if taken := sorted(names & _RESERVED):
        raise BadInput(
            f"{kind.__name__} has a setting {taken[0]}, but that is an option of hubbub's. Rename it."
        )
    for name, value in vars(kind).items():
        if name not in names and isinstance(value, int | float | str) and not name.startswith("_"):
            raise BadInput(
                f"{kind.__name__}.{name} needs a type, as in `{name}: {type(value).__name__} = ...`."
            )
    return kind
