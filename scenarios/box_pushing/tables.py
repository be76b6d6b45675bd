"""A robot's favourite commands in each state: scripted, shown, saved and loaded."""

from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from hubbub.agents.box_pushing.terms import (
    BEHAVIOURS,
    COMMANDS,
    FIND_BOX,
    FORWARD,
    SECTORS,
    STATES,
    STOP,
    Pair,
    rightness,
)
from hubbub.broker.learned import load_learned
from hubbub.broker.picture import Table
from hubbub.noise.bad_input import BadInput

SIDES = ("left", "right")
Favourites = Sequence[Sequence[Pair]]  # for each of STATES
_STATE_NAMES = [f"{SECTORS[mine]}, {SECTORS[yours]}" for mine, yours in STATES]
_COMMAND_NAMES = [f"{BEHAVIOURS[mine]}, {BEHAVIOURS[yours]}" for mine, yours in COMMANDS]


class Saved(Struct):
    """For each robot, "my sector, your sector": ["my behaviour, your behaviour", ...]."""

    control: str
    robots: list[dict[str, list[str]] | None]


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

    cells = [", ".join(map(either, list(zip(*commands))[: 1 + commands_partner])) for commands in favourites]
    width = len(SECTORS)
    return Table(
        f"Robot {robot}, on the {SIDES[robot]}: what I do{', what you do' * commands_partner}",
        ["I see \\ you see", *SECTORS],
        [[name, *cells[row * width : (row + 1) * width]] for row, name in enumerate(SECTORS)],
    )


def saved(control: str, tables: Sequence[Favourites | None]) -> Saved:
    def named(favourites: Favourites) -> dict[str, list[str]]:
        return {
            state: [_COMMAND_NAMES[COMMANDS.index(command)] for command in commands]
            for state, commands in zip(_STATE_NAMES, favourites)
        }

    return Saved(control, [named(favourites) if favourites else None for favourites in tables])


def loaded(path: str, control: str, robots: int) -> list[Favourites]:
    file = load_learned(path, "box-pushing", Saved)
    if file.control != control:
        raise BadInput(f"{path} was learned with control={file.control:.20}, so set that to load it.")
    tables: list[Favourites] = []
    for robot in range(robots):
        if robot >= len(file.robots) or (table := file.robots[robot]) is None:
            raise BadInput(f"{path} has no table for robot {robot}. Load a run in which it learned one.")
        for state in _STATE_NAMES:
            if not table.get(state) or not set(table[state]) <= set(_COMMAND_NAMES):
                raise BadInput(
                    f'{path}: robot {robot} needs a list of commands for "{state}", '
                    f'such as ["forward, stop"]. The behaviours are {", ".join(BEHAVIOURS)}.'
                )
        tables.append(
            [[COMMANDS[_COMMAND_NAMES.index(name)] for name in table[state]] for state in _STATE_NAMES]
        )
    return tables
