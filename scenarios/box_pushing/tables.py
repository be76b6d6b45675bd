"""A robot's favourite commands in each state: scripted, judged and shown."""

from collections.abc import Sequence
from statistics import fmean

from hubbub.agents.box_pushing.tables import Favourites
from hubbub.agents.box_pushing.terms import (
    BEHAVIOURS,
    FIND_BOX,
    FORWARD,
    SECTORS,
    STATES,
    STOP,
    Pair,
    rightness,
)
from hubbub.broker.record.picture import Table

SIDES = ("left", "right")


def scripted(robot: int) -> Favourites:
    """Push together while the light is ahead; otherwise the robot on the light's side waits."""
    towards_me = [rightness(state) * (1 if SIDES[robot] == "right" else -1) for state in STATES]
    return [[(STOP if lean > 0 else FORWARD, STOP if lean < 0 else FORWARD)] for lean in towards_me]


def handedness(favourites: Favourites) -> str | None:
    """The side that a table suits. The left robot must outpush its partner when the light is to the right."""

    def pushes(behaviour: int) -> bool:
        return behaviour not in (FIND_BOX, STOP)

    lead = sum(
        rightness(state) * fmean([pushes(mine) - pushes(yours) for mine, yours in commands])
        for state, commands in zip(STATES, favourites)
    )
    return None if abs(lead) < 1e-9 else "left" if lead > 0 else "right"


def shown(robot: int, favourites: Favourites, commands_partner: bool) -> Table:
    def either(behaviours: Sequence[int]) -> str:
        names = [BEHAVIOURS[behaviour] for behaviour in sorted(set(behaviours))]
        return "/".join(names) if len(names) <= 2 else "?"

    def spelled(commands: Sequence[Pair]) -> str:
        mine, yours = map(either, zip(*commands))
        return f"{mine}, {yours}" if commands_partner else mine

    cells = list(map(spelled, favourites))
    width = len(SECTORS)
    return Table(
        f"Robot {robot}, on the {SIDES[robot]}: what I do{', what you do' if commands_partner else ''}",
        ["I see \\ you see", *SECTORS],
        [[name, *cells[row * width : (row + 1) * width]] for row, name in enumerate(SECTORS)],
    )
