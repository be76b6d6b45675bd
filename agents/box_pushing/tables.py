"""A pusher's tables, as it gives and takes them. docs/box-pushing.md describes them."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from hubbub.agents.box_pushing.terms import BEHAVIOURS, COMMANDS, SECTORS, STATES, Pair

Favourites = Sequence[Sequence[Pair]]  # for each of STATES, the commands that share first place
# A learner's own figures, by name, from which it can go on learning.
Memory = dict[str, list[list[Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]]]]

_STATE_NAMES = [f"{SECTORS[mine]}, {SECTORS[yours]}" for mine, yours in STATES]
_COMMAND_NAMES = {(mine, yours): f"{BEHAVIOURS[mine]}, {BEHAVIOURS[yours]}" for mine, yours in COMMANDS}
_NAMED_COMMANDS = {name: command for command, name in _COMMAND_NAMES.items()}


class _Tables(msgspec.Struct):
    best: dict[str, list[str]]
    memory: Memory = {}


def write_tables(favourites: Favourites, memory: Memory) -> dict[str, Any]:
    names = [[_COMMAND_NAMES[command] for command in commands] for commands in favourites]
    return {"best": dict(zip(_STATE_NAMES, names)), "memory": memory}


def read_tables(tables: Any) -> tuple[Favourites, Memory]:
    """Raises ValueError or msgspec's ValidationError."""
    named, favourites = msgspec.convert(tables, _Tables), []
    for state in _STATE_NAMES:
        names = named.best.get(state)
        if not names or not set(names) <= _NAMED_COMMANDS.keys():
            raise ValueError(
                f'it needs a list of commands for "{state}", such as ["forward, stop"]. '
                f"The behaviours are {', '.join(BEHAVIOURS)}"
            )
        favourites.append([_NAMED_COMMANDS[name] for name in names])
    return favourites, named.memory
