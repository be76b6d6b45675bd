"""From a study's page back to single runs: which are worth a look, and the command that repeats each."""

from typing import NamedTuple

from hubbub.broker.code.libraries import hubbub_hash
from hubbub.studies.results.cells import Cell
from hubbub.studies.results.formatting import figure
from hubbub.studies.results.study import Study

_MOST_SEEDS, _MOST_SLOW = 10, 3
_MOST_CHARACTERS = 5000
_SIMULATED = "sim_s"


class Seeds(NamedTuple):
    what: str
    shown: list[tuple[int, str]]  # each with a remark
    more: int


class Way(NamedTuple):
    label: str
    seeds: list[Seeds]
    # The command, before and after its seed. If it is too long for a page, Python that prints it.
    before: str
    after: str


def ways_back(study: Study, most_cells: int) -> list[Way]:
    times = [metric for metric, kind in study.metrics.items() if kind == "time"]
    metric = times[0] if times else _SIMULATED
    return [_way(cell, metric) for cell in [cell for cell in study.cells if cell.runs][:most_cells]]


def _way(cell: Cell, metric: str) -> Way:
    groups = []
    for what, outcome in ("failed", "failed"), ("cut off", "timed_out"):
        if seeds := cell.seeds(outcome):
            groups.append(Seeds(what, [(seed, "") for seed in seeds[:_MOST_SEEDS]], len(seeds[_MOST_SEEDS:])))
    slowest, finished = cell.slowest(metric, _MOST_SLOW), cell.seeds("finished")
    if slowest and cell.values(metric).min() < slowest[0][1]:
        groups.append(Seeds("slowest", [(seed, f"({metric} {figure(value)})") for seed, value in slowest], 0))
    elif finished:
        groups.append(Seeds("finished", [(finished[0], "")], len(finished) - 1))
    before, _, after = f"{cell.command(0)} --open".rpartition("--seed 0")
    if len(before) > _MOST_CHARACTERS:
        return Way(cell.label, groups, f"hubbub.load_study(FOLDER).cells[{cell.number}].command(", ")")
    return Way(cell.label, groups, f"{before}--seed ", after)


def caveat(study: Study) -> str:
    if study.design.code.get("hubbub") == hubbub_hash():
        return ""
    return "Another version of hubbub made these runs, so a repeat may differ. Its digest tells."
