"""A pusher's tables, as it gives and takes them. docs/box-pushing.md describes them."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import msgspec

from hubbub.agents.box_pushing.terms import BEHAVIOURS, COMMANDS, OWN_COMMANDS, SECTORS, STATES, Pair, Rules

HEARS = "hears"  # under a learned protocol, the key of the hearer's table among the commander's

Favourites = Sequence[Sequence[Pair]]  # for each state, the commands that share first place
# A learner's own figures, by name, from which it can go on learning.
Memory = dict[str, list[list[Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]]]]


class _Tables(msgspec.Struct):
    best: dict[str, list[str]]
    memory: Memory = {}


class Layout(NamedTuple):
    """The states and commands of one table, with their names."""

    states: dict[Pair, str]
    commands: dict[Pair, str]
    choices: list[Pair]  # the commands that a learner tries

    def write(self, favourites: Favourites, memory: Memory) -> dict[str, Any]:
        names = [[self.commands[command] for command in commands] for commands in favourites]
        return {"best": dict(zip(self.states.values(), names)), "memory": memory}

    def read(self, tables: Any) -> tuple[Favourites, Memory]:
        """Raises ValueError or msgspec's ValidationError."""
        named, favourites = msgspec.convert(tables, _Tables), []
        by_name = {name: command for command, name in self.commands.items()}
        for state in self.states.values():
            names = named.best.get(state)
            if not names or not set(names) <= by_name.keys():
                raise ValueError(
                    f'it needs a list of commands for "{state}", such as ["{list(by_name)[-1]}"]. '
                    f"The behaviours are {', '.join(BEHAVIOURS)}"
                )
            favourites.append([by_name[name] for name in names])
        return favourites, named.memory


def commanders_layout(rules: Rules) -> Layout:
    states = {(mine, yours): f"{SECTORS[mine]}, {SECTORS[yours]}" for mine, yours in STATES}
    if rules.signals:
        names = {(mine, signal): f"{BEHAVIOURS[mine]}, signal {signal}" for mine, signal in rules.commands}
    else:
        names = {(mine, yours): f"{BEHAVIOURS[mine]}, {BEHAVIOURS[yours]}" for mine, yours in COMMANDS}
    return Layout(states, names, rules.commands)


def hearers_layout(rules: Rules) -> Layout:
    """It has no states unless the protocol is learned."""
    halves = "", " from my half"
    states = {(signal, half): f"signal {signal}{halves[half]}" for signal, half in rules.hearings}
    return Layout(states, {command: BEHAVIOURS[command[0]] for command in OWN_COMMANDS}, OWN_COMMANDS)


def parts_of(tables: Any, rules: Rules) -> list[tuple[Layout, Favourites, Memory]]:
    """The commander's table, and any hearer's. Raises as `Layout.read` does."""
    commanding, hearing = commanders_layout(rules), hearers_layout(rules)
    parts = [(commanding, *commanding.read(tables))]
    if rules.signals:
        parts.append((hearing, *hearing.read(tables.get(HEARS))))
    return parts
