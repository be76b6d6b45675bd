"""What counts as learned, read from the robots' tables without touching them."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from hubbub.agents.foraging.ledger import best
from hubbub.agents.foraging.terms import ALTERNATIVE, Behaviour, Row, Situation, Values
from hubbub.broker.record.picture import Table

_ROBOTS_SHOWN = 12
_CONVENTIONS = ((Behaviour.STOP, Behaviour.PROCEED), (Behaviour.PROCEED, Behaviour.STOP))
_SHARING = (Behaviour.SEND, Behaviour.FOLLOW)


def verdict(values: Mapping[int, Values]) -> dict[str, Any]:
    """Learned: all send and follow, and all agree on whether the empty or the carrying robot stops."""
    if not values:
        return dict.fromkeys(("learned", "yielding", "sharing", "social_robots"))
    policies = [tuple(best(situation, row) for situation, row in enumerate(rows)) for rows in values.values()]
    social = max(policies.count(convention + _SHARING) for convention in _CONVENTIONS)
    return {
        "learned": social == len(policies),
        "yielding": any(all(policy[:2] == convention for policy in policies) for convention in _CONVENTIONS),
        "sharing": all(policy[2:] == _SHARING for policy in policies),
        "social_robots": social / len(policies),
    }


def policy_table(values: Mapping[int, Values]) -> Table:
    """Each robot's choice in each situation, with its mean return against the other choice's."""
    columns = ["robot", *(situation.name.lower().replace("_", " ") for situation in Situation)]
    rows = [[robot, *map(_cell, Situation, rows)] for robot, rows in islice(values.items(), _ROBOTS_SHOWN)]
    title = "Policies" if len(values) <= _ROBOTS_SHOWN else f"Policies of the first {_ROBOTS_SHOWN} robots"
    return Table(title, columns, rows)


def _cell(situation: Situation, row: Row) -> str:
    choice = best(situation, row)
    (_, chosen), (_, other) = row[::-1] if choice == ALTERNATIVE[situation] else row
    return f"{choice.name.lower()} ({chosen:.2f} vs {other:.2f})"
