"""A robot's favourite commands in each state: scripted, judged and shown."""

from collections.abc import Sequence
from statistics import fmean

from hubbub.agents.box_pushing.tables import Favourites
from hubbub.agents.box_pushing.terms import (
    BEHAVIOURS,
    FORWARD,
    PUSHES,
    SECTORS,
    STATES,
    STOP,
    Pair,
    rightness,
)
from hubbub.broker.record.picture import Table
from hubbub.scenarios.box_pushing.settings import BoxSettings

SIDES = {"left": 1, "right": -1}
# For a robot that hears nothing, by its own sector: at the left end, and at an end that it does not know.
_DEAF_AT_THE_LEFT = (STOP, STOP, STOP, FORWARD, FORWARD)
_DEAF = (STOP, FORWARD, STOP, FORWARD, STOP)


def scripted(settings: BoxSettings) -> Favourites:
    """Push together while the light is ahead; otherwise the robot on the light's side waits."""
    if settings.sensing == "own":
        deaf = _DEAF_AT_THE_LEFT if settings.stock_knows_end else _DEAF
        return [[(deaf[mine], STOP if settings.control == "none" else FORWARD)] for mine, _ in STATES]
    # Of two robots, the left one sees the light further to the right.
    sides = [1 if settings.stock_knows_end else mine - yours for mine, yours in STATES]
    leads = [rightness(state) * side for state, side in zip(STATES, sides)]
    return [[(STOP if lead < 0 else FORWARD, STOP if lead > 0 else FORWARD)] for lead in leads]


def sides_taken(settings: BoxSettings, robot: int) -> list[str]:
    """Those that a robot's table must suit."""
    if settings.stock_knows_end:
        return ["left"]
    if settings.keep_order:
        return ["left" if robot < settings.robots / 2 else "right"]
    return list(SIDES)


def sides_suited(favourites: Favourites) -> list[str]:
    """It suits the left if, in the states met there, it outpushes its partner for a light to the right."""

    def lead(side: int) -> float:
        return sum(
            side
            * rightness(state)
            * fmean([(mine in PUSHES) - (yours in PUSHES) for mine, yours in commands])
            for state, commands in zip(STATES, favourites)
            if side * (state[0] - state[1]) >= 0
        )

    return [name for name, side in SIDES.items() if lead(side) > 1e-9]


def shown(robot: int, favourites: Favourites, settings: BoxSettings) -> Table:
    def either(behaviours: Sequence[int]) -> str:
        names = [BEHAVIOURS[behaviour] for behaviour in sorted(set(behaviours))]
        return "/".join(names) if len(names) <= 2 else "?"

    def spelled(commands: Sequence[Pair]) -> str:
        mine, yours = map(either, zip(*commands))
        return mine if settings.control == "none" else f"{mine}, {yours}"

    cells, width = list(map(spelled, favourites)), len(SECTORS)
    sides = sides_taken(settings, robot)
    place = f", on the {sides[0]}" if len(sides) == 1 else ""
    return Table(
        f"Robot {robot}{place}: what I do{'' if settings.control == 'none' else ', what you do'}",
        ["I see \\ you see", *SECTORS],
        [[name, *cells[row * width : (row + 1) * width]] for row, name in enumerate(SECTORS)],
    )
