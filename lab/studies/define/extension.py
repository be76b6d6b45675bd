"""Whether a sweep goes on with a stored study, and what the two make together."""

from msgspec.structs import replace

from hubbub.base.bad_input import BadInput, refusing_with
from hubbub.studies.define.design import VARIANT, CellDesign, Design, check_size, place, shown


def extended(stored: Design, asked: Design, inputs_now: dict[str, str]) -> Design:
    """The stored study with any new cells and seeds. A refusal continues the sentence "this folder ..."."""
    keys = list(dict.fromkeys(stored.keys + asked.keys))
    _check_same_study(stored, asked, keys)
    for before, present in (stored.code, asked.code), (stored.inputs, inputs_now):
        if changed := [name for name, digest in present.items() if before.get(name, digest) != digest]:
            raise BadInput(f"holds runs from before {changed[0].removeprefix('./')} was changed.")
    axes = list(dict.fromkeys(stored.axes + asked.axes))
    cells: dict[tuple[str, ...], CellDesign] = {}
    for design in stored, asked:
        widened = {key: design.settings[key] for key in keys if key not in design.keys}
        for cell in design.cells:
            cell = replace(cell, settings=widened | cell.settings)
            earlier = cells.get(spot := place(cell.coordinates, axes), cell)
            for key, was, now in zip(keys, place(earlier.settings, keys), place(cell.settings, keys)):
                if was != now:
                    raise BadInput(f"has the cell {design.label(cell)} with {key}={was}, not {now}.")
            cells[spot] = replace(cell, runs=max(cell.runs, earlier.runs))
    whole = replace(
        asked,
        settings={key: value for key, value in stored.settings.items() if key not in keys},
        keys=keys,
        axes=axes,
        once_fixed=stored.once_fixed | {key: stored.settings[key] for key in keys if key not in stored.keys},
        baseline=asked.baseline or stored.baseline,
        code=stored.code | asked.code,
        inputs=stored.inputs | asked.inputs,
        figures=stored.figures,
        cells=list(cells.values()),
    )
    with refusing_with("cannot take more, as then "):
        check_size(len(cells), sum(cell.runs for cell in whole.cells))
    return whole


def _check_same_study(stored: Design, asked: Design, keys: list[str]) -> None:
    if stored.version != asked.version:
        raise BadInput("holds runs from before hubbub was changed.")
    if stored.scenario != asked.scenario:
        raise BadInput(f"holds a study of {stored.scenario}, not of {asked.scenario}.")
    if stored.seed != asked.seed:
        raise BadInput(f"has seeds from {stored.seed}, not from {asked.seed}; more runs add seeds.")
    if (VARIANT in stored.axes) != (VARIANT in asked.axes):
        raise BadInput(f"holds a study {'with' if VARIANT in stored.axes else 'without'} named variants.")
    if stored.shard != asked.shard:
        raise BadInput(
            f"holds {part_name(stored)}, not {part_name(asked)}. Give each shard a folder of its own."
        )
    if stored.shard and stored.cells != asked.cells:
        raise BadInput("holds a shard with other cells or runs. To extend a study, merge its shards first.")
    for key in dict.fromkeys([*keys, *stored.settings, *asked.settings]):
        was, now = _state(stored, key), _state(asked, key)
        if was != now and (key not in keys or "not set" in (was, now)):
            raise BadInput(f"holds a study in which {key} is {was[:60]}, but now it is {now[:60]}.")


def part_name(design: Design) -> str:
    return "shard {}/{}".format(*design.shard) if design.shard else "a whole study"


def _state(design: Design, key: str) -> str:
    if key in design.settings:
        return shown(design.settings[key])
    return "varied" if key in design.keys else "not set"
