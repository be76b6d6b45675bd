"""A study as someone wrote it, in a file or a call, checked and turned into cells."""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from hubbub import scenarios
from hubbub.base.bad_input import BadInput, nearest, refusing_with
from hubbub.broker.code.folders import Folders
from hubbub.broker.code.inputs import watching
from hubbub.broker.code.modules import Modules
from hubbub.settings.catalogue import SHIPPED, find_world, settings_class
from hubbub.settings.file import drop_what_is_gone, read_settings
from hubbub.settings.plan import Plan, Scenario, check_seed, make_plan
from hubbub.settings.sections import flattened
from hubbub.settings.toml_text import parse_setting, split_assignments
from hubbub.studies.define.design import (
    VARIANT,
    CellDesign,
    Design,
    Paper,
    check_size,
    parse_shard,
    place,
    shown,
)
from hubbub.studies.define.prepared import Prepared, values_of


class Definition(msgspec.Struct):
    """The keys of a study file. Any other key there is a fixed setting."""

    scenario: Any
    title: str | None = None
    runs: int | None = None
    seed: int = 0
    baseline: str | None = None
    show: list[str] = []
    grid: dict[str, Any] = {}
    variants: dict[str, dict[str, Any]] = {}


def prepare(
    source: Scenario,
    settings: Mapping[str, Any],
    grid: Mapping[str, Any],
    slow: bool,
    shard: object = None,
    **options: Any,
) -> Prepared:
    """Check every cell of a scenario or a study file, with these settings, grid and other keys on top."""
    file, part = _study_file(source), None if shard is None else parse_shard(shard)
    scenario = str(source) if isinstance(source, PathLike) else source
    grid = flattened(grid)
    # The grid wins, so that a whole set of settings, such as an environment's, can be varied in one of them.
    overrides = {key: value for key, value in flattened(settings).items() if key not in grid}
    values: dict[str, Any] = {"scenario": scenario}
    folders, is_old = Folders(typed=[*overrides, *grid]), False
    if file:  # a study's, or the settings that a run has stored
        values, folders, is_old = read_settings(file, folders.typed)
    with refusing_with(f"{file}: " if file else ""):
        values |= {key: value for key, value in options.items() if value is not None}
        definition, fixed = _split(values)
        own_grid = {key: each for key, each in flattened(definition.grid).items() if key not in overrides}
        definition.grid = own_grid | grid
        definition.title = definition.title or (file.stem if file else None)
        with Modules().in_use(), watching() as inputs:
            remarks: list[str] = []
            if is_old:
                _, world = find_world(definition.scenario, folders)
                remarks += drop_what_is_gone(fixed, settings_class(world))
            design, plans = _designed(definition, flattened(fixed) | overrides, set(overrides), folders, slow)
        for cell, plan in zip(design.cells, plans):
            plan.remarks = remarks
            with _naming(cell):
                plan.check_room()
        design.shard = part
        name = file.stem if file else design.scenario.rpartition(":")[2]
        return Prepared(name, design, plans, inputs.read())


def shipped_studies(pattern: str) -> list[Path]:
    """The files that match under any scenario's `studies` folder."""
    return sorted(Path(scenarios.__path__[0]).glob(f"*/studies/{pattern}.toml"))


def _study_file(source: Scenario) -> Path | None:
    name = str(source)
    if name.lower().endswith(".toml"):
        return Path(name)
    if isinstance(source, type) or name.endswith(".py") or ":" in name:
        return None
    scenario, slash, _ = name.partition("/")
    if not (slash and scenario in SHIPPED):
        return None
    known = {}
    for path in shipped_studies("**/*"):
        folder, _, *rest = path.relative_to(scenarios.__path__[0]).with_suffix("").parts
        known["/".join([folder.replace("_", "-"), *rest])] = path
    if name not in known:
        own = ", ".join(each for each in known if each.startswith(f"{scenario}/")) or "none"
        raise BadInput(f"there is no study {name}. {scenario} has {own}.")
    return known[name]


def _split(values: dict[str, Any]) -> tuple[Definition, dict[str, Any]]:
    own = {key: values.pop(key) for key in Definition.__struct_fields__ if key in values}
    scenario = own.get("scenario")
    if not isinstance(scenario, str | type) or str(scenario).lower().endswith(".toml"):
        raise BadInput('a study must name its scenario, as in scenario = "chatter", above any [table].')
    own["seed"] = check_seed(own.get("seed", 0))
    if hasattr(own.get("runs"), "item"):  # numpy's
        own["runs"] = own["runs"].item()
    try:
        return msgspec.convert(own, Definition), values
    except msgspec.ValidationError as error:
        raise BadInput(f"{_plainly(error)}. docs/studies.md lists a study's keys.") from None


def _designed(
    definition: Definition, fixed: dict[str, Any], overridden: set[str], folders: Folders, slow: bool
) -> tuple[Design, list[Plan]]:
    runs = definition.runs
    if runs is None or runs < 1:
        said = "not set" if runs is None else runs
        raise BadInput(f"runs is {said}, but must be at least 1. Say how many a cell gets, as in --runs 20.")
    check_seed(definition.seed + runs - 1)
    grid = {key: _listed(key, values) for key, values in definition.grid.items()}
    count = math.prod(map(len, grid.values())) * (len(definition.variants) or 1)
    check_size(count, count * runs)
    scenario, world = find_world(definition.scenario, folders)

    variants = [_variant(name, each, overridden | grid.keys()) for name, each in definition.variants.items()]
    points = [flattened(dict(zip(grid, values))) for values in product(*grid.values())]
    cells = []
    for cell, point in product(variants or [CellDesign({}, 0)], points):
        own_runs = 0 if cell.slow and not slow else runs
        cells.append(msgspec.structs.replace(cell, settings=cell.settings | point, runs=own_runs))
    plans = [replace(_plan(world, fixed, cell, folders), scenario=scenario) for cell in cells]
    keys = list(dict.fromkeys(key for cell in cells for key in cell.settings))
    if taken := {VARIANT, "outcome", "error", "digest"}.intersection(keys):
        raise BadInput(f"a study cannot vary {min(taken)}, as runs.csv has a column of that name. Rename it.")
    for cell, plan in zip(cells, plans):
        cell.settings = values_of(plan, keys)
    axes = list(dict.fromkeys(key for point in points for key in point))
    design = Design(
        title=definition.title or scenario,
        scenario=scenario,
        seed=definition.seed,
        settings=values_of(plans[0], [key for key in fixed if key not in keys]),
        keys=keys,
        axes=[VARIANT, *axes] if variants else axes,
        baseline={},
        censored=list(world.censored),
        show=definition.show,
        code={},
        cells=cells,
    )
    _check_distinct(design)
    if definition.baseline:
        design.baseline = _baseline(definition.baseline, design)
    return design, plans


def _listed(key: str, values: Any) -> list[Any]:
    if isinstance(values, str | Mapping) or not hasattr(values, "__len__") or not len(values):
        raise BadInput(f"the grid's {key} must be a list of at least one value.")
    if isinstance(values, set | frozenset):
        raise BadInput(f"the grid's {key} is a set, which has no order. Give a list.")
    check_size(len(values), 0)
    return list(values)


def _variant(name: str, values: dict[str, Any], set_elsewhere: set[str]) -> CellDesign:
    if not name or not name.isprintable() or name != name.strip() or len(name) > 200:
        raise BadInput(f"{name[:60]!r} cannot name a variant. Use one short line, with no space at its ends.")
    settings = flattened(values)
    slow, paper = settings.pop("slow", False), dict[str, dict[str, Any]]()
    for key in [key for key in settings if key.startswith("paper.")]:
        metric, _, figure = key.removeprefix("paper.").rpartition(".")
        paper.setdefault(metric, {})[figure] = settings.pop(key)
    if both := set_elsewhere & settings.keys():
        raise BadInput(f"variant {name} sets {min(both)}, so the grid or the command cannot. Give it once.")
    if not isinstance(slow, bool):
        raise BadInput(f"variant {name}: slow must be true or false.")
    try:
        return CellDesign(settings, 0, name, msgspec.convert(paper, dict[str, Paper]), slow)
    except msgspec.ValidationError:
        raise BadInput(
            f"variant {name}: each paper.METRIC must be a table, with any of the numbers mean, min, max and "
            "unconverged, and the text claim."
        ) from None


def _plan(world: Any, fixed: dict[str, Any], cell: CellDesign, folders: Folders) -> Plan:
    with _naming(cell):
        plan = make_plan(world, fixed | cell.settings, folders)
        plan.refuse_a_person()
    return plan


def _naming(cell: CellDesign) -> AbstractContextManager[None]:
    where = cell.variant or " ".join(f"{key}={value}"[:60] for key, value in cell.settings.items())
    return refusing_with(f"in the cell {where}, " if where else "")


def _check_distinct(design: Design) -> None:
    seen = set()
    for cell in design.cells:
        if (spot := place(cell.coordinates, design.axes)) in seen:
            raise BadInput(f"the cell {design.label(cell)} is there twice. List each value once.")
        seen.add(spot)


def _baseline(text: str, design: Design) -> dict[str, Any]:
    names = [cell.variant for cell in design.cells if cell.variant]
    if text in names:
        return {VARIANT: text}
    if "=" in text:
        wanted = {key: parse_setting(key, value) for key, value in split_assignments(text.split()).items()}
        keys = list(wanted)
        if set(keys) <= set(design.axes) and any(
            place(cell.coordinates, keys) == place(wanted, keys) for cell in design.cells
        ):
            return wanted
    key = design.axes[0] if design.axes else None
    example = names[0] if names else key and f"{key}={shown(design.cells[0].settings.get(key))}"
    way_out = f" Give a variant's name or values of the grid, as in {example}." if example else ""
    raise BadInput(f"baseline is {text}, but no cell is.{nearest(text, names) or way_out}")


def _plainly(error: msgspec.ValidationError) -> str:
    what, _, where = str(error).partition(" - at ")
    what = what.replace("`object`", "a table").replace("`array`", "a list").replace(" | null", "")
    return f"{where.strip('`$.').removesuffix('[...]')}: {what[0].lower()}{what[1:]}".replace("`", "")
