"""A robot's favourite commands in each state: scripted, judged and shown."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from hubbub.agents.box_pushing.tables import Favourites
from hubbub.agents.box_pushing.terms import (
    BEHAVIOURS,
    FORWARD,
    PUSHES,
    SECTORS,
    STATES,
    STOP,
    Pair,
    Rules,
    rightness,
)
from hubbub.broker.record.picture import Table
from hubbub.scenarios.box_pushing.settings import BoxSettings

SIDES = {"left": 1, "right": -1}
# For a robot that hears nothing, by its own sector: at the left end, and at an end that it does not know.
_DEAF_AT_THE_LEFT = (STOP, STOP, STOP, FORWARD, FORWARD)
_DEAF = (STOP, FORWARD, STOP, FORWARD, STOP)


class Habits(NamedTuple):
    commands: Favourites
    responses: Favourites = ()  # to each of a learned protocol's `hearings`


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


def as_obeyed(habits: dict[int, Habits], rules: Rules) -> dict[int, Favourites]:
    """Each robot's commands, with what the others do about each signal in its place."""
    if not rules.signals:
        return {robot: each.commands for robot, each in habits.items()}
    responses = {robot: dict(zip(rules.hearings, each.responses)) for robot, each in habits.items()}

    def obeyed(robot: int, commands: Sequence[Pair]) -> list[Pair]:
        hearers = [table for other, table in responses.items() if other != robot]
        return [
            (mine, yours) for mine, signal in commands for table in hearers for yours, _ in table[signal, 0]
        ]

    if len(habits) < 2:
        return {}
    return {robot: [obeyed(robot, commands) for commands in each.commands] for robot, each in habits.items()}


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
    def spelled(commands: Sequence[Pair]) -> str:
        mine, yours = zip(*commands)
        if settings.control == "none":
            return _either(mine)
        return (
            f"{_either(mine)}, {_either(yours, range(settings.signals) if settings.signals else BEHAVIOURS)}"
        )

    cells, width = list(map(spelled, favourites)), len(SECTORS)
    sides = sides_taken(settings, robot)
    place = f", on the {sides[0]}" if len(sides) == 1 else ""
    told = ", what I say" if settings.signals else "" if settings.control == "none" else ", what you do"
    return Table(
        f"Robot {robot}{place}: what I do{told}",
        ["I see \\ you see", *SECTORS],
        [[name, *cells[row * width : (row + 1) * width]] for row, name in enumerate(SECTORS)],
    )


def lexicon(habits: dict[int, Habits], rules: Rules) -> Table:
    """A state counts for a signal if the robot would say no other in it."""
    rows = []
    for robot, (commands, responses) in habits.items():
        signals = [{signal for _, signal in best} for best in commands]
        for signal in range(rules.signals or 0):
            done = [best for hearing, best in zip(rules.hearings, responses) if hearing[0] == signal]
            rows.append(
                [
                    robot,
                    signal,
                    signals.count({signal}),
                    *(_either([each for each, _ in best]) for best in done),
                ]
            )
    columns = ["robot", "signal", "states in which it says it", "on hearing it, it does", "from its own half"]
    return Table("Lexicon", columns[: len(rows[0])], rows)


def _either(tied: Sequence[int], names: Sequence[object] = BEHAVIOURS) -> str:
    named = [str(names[each]) for each in sorted(set(tied))]
    return "/".join(named) if len(named) <= 2 else "?"
