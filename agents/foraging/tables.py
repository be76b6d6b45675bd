"""A forager's table, in either size, and as it gives and takes it. docs/foraging.md describes it."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from hubbub.agents.foraging.terms import ALTERNATIVE, PREDICATES, Behaviour, Situation

# The tries and the mean return of one behaviour in one state.
Value = tuple[Annotated[int, msgspec.Meta(ge=0, le=10**12)], Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]]
Values = list[list[Value]]  # by state, and then in the order of its options
Options = Sequence[Sequence[Behaviour]]  # by state

OPTIONS: dict[str, Options] = {
    "situations": [(Behaviour.PROCEED, ALTERNATIVE[situation]) for situation in Situation],
    "full": [tuple(Behaviour)] * 2 ** len(PREDICATES),  # a state has a bit for each, the first the lowest
}


class Tables(msgspec.Struct):
    values: Values
    best: list[Behaviour] = []  # by state


def best_option(row: Sequence[Value]) -> int:
    """A robot proceeds unless it has tried something else and found it better."""
    return max(
        (option for option, (tries, _) in enumerate(row) if tries or not option),
        key=lambda option: row[option][1],
    )


def read_tables(given: Any, table: str) -> Tables:
    """Raises ValueError or msgspec's ValidationError."""
    options = OPTIONS[table]
    tables = (
        msgspec.convert(given, Tables) if isinstance(given, dict) else Tables(msgspec.convert(given, Values))
    )
    if list(map(len, tables.values)) != list(map(len, options)):
        raise ValueError(f"table={table} needs {len(options)} states with {len(options[0])} values each")
    tables.best = tables.best or [each[best_option(row)] for each, row in zip(options, tables.values)]
    if len(tables.best) != len(options) or any(best not in each for best, each in zip(tables.best, options)):
        raise ValueError("`best` needs one of its behaviours for each state")
    return tables
