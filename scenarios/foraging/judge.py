"""What counts as learned, read from the robots' tables without touching them."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from hubbub.agents.foraging.tables import Tables
from hubbub.agents.foraging.terms import MEETINGS, PREDICATES, Behaviour, Situation
from hubbub.broker.record.picture import Table

_ROBOTS_SHOWN = 12
_CONVENTIONS = ((Behaviour.STOP, Behaviour.PROCEED), (Behaviour.PROCEED, Behaviour.STOP))
_SHARING = (Behaviour.SEND, Behaviour.FOLLOW)
_PREDICATES_OF = {
    Situation.MEETS_EMPTY: {"near_another": 1, "have_puck": 0},
    Situation.MEETS_CARRYING: {"near_another": 1, "have_puck": 1},
    Situation.FINDS_PUCKS: {"near_another": 0, "have_puck": 1, "near_pucks": 1},
    Situation.HEARS_OF_PUCKS: {"near_another": 0, "have_puck": 0, "near_pucks": 0, "got_msg": 1},
}
_STATES_OF = {
    situation: [
        state
        for state in range(2 ** len(PREDICATES))
        if all(state >> PREDICATES.index(name) & 1 == truth for name, truth in predicates.items())
    ]
    for situation, predicates in _PREDICATES_OF.items()
}


def verdict(tables: Mapping[int, Tables]) -> dict[str, Any]:
    """Learned: all send and follow, and all agree on whether the empty or the carrying robot stops."""
    if not tables:
        return dict.fromkeys(("learned", "yielding", "sharing", "social_robots"))
    policies = [tuple(_choice(situation, each) for situation in Situation) for each in tables.values()]
    social = max(policies.count(convention + _SHARING) for convention in _CONVENTIONS)
    return {
        "learned": social == len(policies),
        "yielding": any(all(policy[:2] == convention for policy in policies) for convention in _CONVENTIONS),
        "sharing": all(policy[2:] == _SHARING for policy in policies),
        "social_robots": social / len(policies),
    }


def _state(situation: Situation, tables: Tables) -> int:
    """In the full table, the most tried of a situation's states stands for it."""
    if len(tables.values) == len(Situation):
        return situation
    return max(_STATES_OF[situation], key=lambda state: sum(tries for tries, _ in tables.values[state]))


def _choice(situation: Situation, tables: Tables) -> Behaviour:
    best = tables.best[_state(situation, tables)]
    return Behaviour.PROCEED if situation in MEETINGS and best == Behaviour.FOLLOW else best  # it drives on


def policy_table(tables: Mapping[int, Tables]) -> Table:
    """Each robot's choice in each situation, with its mean return against the best of the others'."""
    columns = ["robot", *(situation.name.lower().replace("_", " ") for situation in Situation)]
    shown = islice(tables.items(), _ROBOTS_SHOWN)
    rows = [[robot, *(_cell(situation, each) for situation in Situation)] for robot, each in shown]
    title = "Policies" if len(tables) <= _ROBOTS_SHOWN else f"Policies of the first {_ROBOTS_SHOWN} robots"
    return Table(title, columns, rows)


def _cell(situation: Situation, tables: Tables) -> str:
    state = _state(situation, tables)
    best, means = tables.best[state], [mean for _, mean in tables.values[state]]
    # The full table has a value for each behaviour, and the small one for proceeding and its alternative.
    chosen = means.pop(min(best, len(means) - 1))
    return f"{best.name.lower()} ({chosen:.2f} vs {max(means):.2f})"
