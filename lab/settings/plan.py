"""A scenario with checked settings: all that a run needs but a seed."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from hubbub.base.bad_input import BadInput, refusing_with
from hubbub.broker.code.capture import Capture, Copy, capture, pack
from hubbub.broker.code.folders import Folders
from hubbub.broker.code.modules import Modules
from hubbub.broker.code.plugins import name_of, refuse_while_loading
from hubbub.broker.settings import Settings
from hubbub.broker.world import World
from hubbub.settings.catalogue import find_world, settings_class
from hubbub.settings.file import drop_what_is_gone, read_settings
from hubbub.settings.sections import build, files_named, flattened, nested, plain
from hubbub.settings.toml_text import format_value

Scenario = str | PathLike[str] | type[World]


@dataclass
class Plan:
    scenario: str
    world: type[World]
    settings: Settings
    given: list[str]  # the dotted keys that the user set
    modules: Modules  # of the user's, which must be in use while it runs
    folder: Path  # that it names files from
    seed: int | None = None  # if a settings file has one
    remarks: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # given with the settings, but none of them
    has_room: bool = False  # as far as is known

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a plan, here or in another process, has its own copy of the user's code."""
        met, packed = self.packed()
        return _plan_from_capture, (capture(list(dict.fromkeys(met)), self.modules), packed)

    def packed(self) -> tuple[tuple[Any, ...], bytes]:
        """The user's classes, to be captured once each, and the rest for `unpacked`."""
        rest = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "modules"}
        return pack(rest, self.modules)

    @classmethod
    def unpacked(cls, packed: bytes, code: Copy) -> Plan:
        return cls(modules=code.modules, **code.unpack(packed))

    def named_from(self, folder: Path) -> Plan:
        """The same plan, as it would be typed in another working folder."""
        is_file = self.scenario == name_of(self.world, self.folder)
        return replace(
            self, folder=folder, scenario=name_of(self.world, folder) if is_file else self.scenario
        )

    def amended(self, values: Mapping[str, Any]) -> Plan:
        """The plan that repeats a run in which a person has had a hand."""
        settings = copy(self.settings)
        vars(settings).update(values)
        return replace(self, settings=settings, given=[*self.given, *values])

    def refuse_a_person(self) -> None:
        """For whatever runs a plan more than once."""
        if self.settings.needs_a_person:
            raise BadInput("a person at the keyboard can take part in a single run only. Use `hubbub run`.")

    @cached_property
    def values(self) -> dict[str, Any]:
        """Every setting, as plain data."""
        with self.modules.in_use():
            values: dict[str, Any] = plain(self.settings, self.folder)
        values["timeline"] = list(map(in_brief, values["timeline"]))
        return values

    def files(self) -> list[str]:
        """Those that its command names."""
        with self.modules.in_use():
            return list(dict.fromkeys(files_named([self.world, self.settings], self.folder)))

    def check_room(self) -> None:
        """The last check, as it may have to compile the arena."""
        if not self.has_room:
            with self._in_world_code("check_room is a @classmethod that takes `settings`."):
                self.world.check_room(copy(self.settings))  # what that caches would go with each task
            self.has_room = True

    def new_world(self) -> World:
        self.check_room()
        with self._in_world_code("__init__ takes `settings`, and passes them to super().__init__."):
            world = self.world(self.settings)
            world.settings  # noqa: B018
        return world

    @contextmanager
    def _in_world_code(self, rule: str) -> Iterator[None]:
        try:
            with self.modules.in_use():
                yield
        except BadInput:
            raise
        except Exception as error:
            raise BadInput(
                f"{self.world.__name__} cannot be made: {type(error).__name__}: {error}. A world's {rule}"
            ) from error

    def command(self, seed: int, transport: str = "process") -> str:
        """The shell command that repeats a run."""
        flat = flattened(self.values)
        given = tuple(f"{key}." for key in self.given)
        values = {key: value for key, value in flat.items() if f"{key}.".startswith(given)}
        return run_command(self.scenario, values, seed, transport)


def in_brief(event: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in event.items() if value is not None and value is not False}


def run_command(scenario: str, values: Mapping[str, Any], seed: int, transport: str) -> str:
    """With these settings, by their dotted keys."""
    # KEY=VALUE cannot spell every key, but a table can.
    whole = {key.partition(".")[0] for key in values if "=" in key or key != key.strip()}
    typed = {key: value for key, value in values.items() if key.partition(".")[0] not in whole}
    typed |= nested({key: value for key, value in values.items() if key not in typed})
    words = [*(f"{key}={format_value(value)}" for key, value in typed.items()), "--seed", str(seed)]
    if transport != "process":
        words += ["--transport", transport]
    return shlex.join(["hubbub", "run", scenario, *words])


def make_plan(
    scenario: Scenario,
    values: Mapping[str, Any],
    folders: Folders | None = None,
    options: Collection[str] = (),
) -> Plan:
    """Check a scenario, or a settings file, with these values on top.

    Those named in `options` are set aside, unless the scenario has a setting of that name.
    """
    refuse_while_loading()
    if isinstance(scenario, PathLike):
        scenario = str(scenario)
    with Modules.current().in_use() as modules:
        if isinstance(scenario, str) and scenario.lower().endswith(".toml"):
            return _from_file(Path(scenario), values, options)
        folders = folders or Folders()
        name, world = find_world(scenario, folders)
        kind = settings_class(world)
        aside = {
            key: values[key] for key in options if key in values and key not in kind.__dataclass_fields__
        }
        values = {key: value for key, value in values.items() if key not in aside}
        settings = build(kind, values, folders)
    return Plan(name, world, settings, list(flattened(values)), modules, folders.working, options=aside)


def check_seed(seed: Any) -> int:
    if isinstance(seed, bool) or not hasattr(seed, "__index__") or not 0 <= seed < 2**63:
        raise BadInput(f"seed is {seed!r}, but must be a whole number from 0 to 2**63 - 1.")
    return int(seed)


def _from_file(path: Path, overrides: Mapping[str, Any], options: Collection[str]) -> Plan:
    values, folders, is_old = read_settings(path, typed=list(flattened(overrides)))
    with refusing_with(f"{path}: "):
        if values.keys() & {"runs", "grid", "variants", "baseline"}:
            raise BadInput("it is a study of many runs. Use `hubbub sweep`.")
        scenario, seed = values.pop("scenario", None), values.pop("seed", None)
        if not isinstance(scenario, str) or scenario.lower().endswith(".toml"):
            raise BadInput('it must name its scenario, as in scenario = "chatter", above any [table].')
        kind = settings_class(find_world(scenario, folders)[1])
        remarks = list(drop_what_is_gone(values, kind)) if is_old else []
        plan = make_plan(scenario, nested(values, overrides), folders, set(options).difference(values))
        return replace(plan, seed=None if seed is None else check_seed(seed), remarks=remarks)


def _plan_from_capture(captured: Capture, packed: bytes) -> Plan:
    return Plan.unpacked(packed, captured.open())
