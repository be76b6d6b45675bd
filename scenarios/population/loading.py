"""Takes a group's tables from a saved run of `population` or of `asrl`."""

from itertools import cycle, islice
from typing import Any

from hubbub.agents.asrl.language import NONE, Language
from hubbub.base.bad_input import BadInput
from hubbub.broker.record.learned import read_learned
from hubbub.scenarios.asrl.dialect import Tables, load_dialect


def tables_for(robots: int, path: str, concepts: int, signals: int) -> list[Any]:
    """If fewer were saved, they go round again. With no path, the robots know nothing."""
    if not path:
        return [None] * robots
    saved = read_learned(path)
    if saved.scenario == "asrl":
        team = load_dialect(path, Language((concepts,), (signals,), (concepts,))).robots
        saved.robots = [_both_ways(tables, concepts, signals) for tables in team]
    else:
        saved.check_scenario(path, "population")
        if saved.about != {"concepts": concepts, "signals": signals}:
            used = " ".join(f"{name}={saved.about.get(name)!s:.20}" for name in ("concepts", "signals"))
            raise BadInput(f"{path} was learned with {used}, so set those to load it.")
    if not (known := [tables for tables in saved.robots if tables is not None]):
        raise BadInput(f"{path} holds no robot's tables. Load a run whose robots have on_tables.")
    return list(islice(cycle(known), robots))


def _both_ways(tables: Tables, concepts: int, signals: int) -> dict[str, list[int | None]]:
    """A leader has only spoken, and a follower only listened. Here each will do both."""
    says = {order: signal for (order, *_), (signal,) in tables.says.items()}
    hears = {signal: action for (signal, *_), (action,) in tables.hears.items() if signal != NONE}
    says, hears = _inverse(hears) | says, _inverse(says) | hears
    return {"says": list(map(says.get, range(concepts))), "hears": list(map(hears.get, range(signals)))}


def _inverse(table: dict[int, int]) -> dict[int, int]:
    return {output: cue for cue, output in table.items()}
