"""Between a forager's behaviours and its decisions: senses and payoffs go up, and acts come down."""

from typing import Any

from hubbub.agents.behaviours.foraging import follow, give_way, send
from hubbub.agents.behaviours.mind import Build, Mind
from hubbub.agents.foraging.terms import Behaviour, Cue, Rules


def senses_of(mind: Mind) -> tuple[int, ...]:
    """The fields of `Senses`."""
    predicates = mind.at_home, mind.near_pucks, mind.is_meeting, mind.too_near, mind.have_puck
    pucks_dm = decimetres(mind.pucks_place) if mind.knows_pucks else (-1, -1)
    return mind.cue, *map(int, predicates), *decimetres(mind.place), *pucks_dm


def decimetres(place: complex) -> tuple[int, int]:
    return round(10 * place.real), round(10 * place.imag)


def payoff_of(mind: Mind, build: Build, rules: Rules) -> float:
    """For what its cue tells of."""
    if mind.cue == Cue.PICKED_UP:
        return rules.puck_payoff
    lost_s = round(mind.lost_s, 1) if mind.cue == Cue.PARTED else build.send_s if mind.cue == Cue.SENT else 0
    return -rules.second_cost * lost_s if lost_s else 0.0


def obey(mind: Mind, do: Any, build: Build) -> bool:
    """Tells whether a forager can do this."""
    match do:
        case None | Behaviour.PROCEED:
            pass
        case Behaviour.STOP:
            give_way(mind, build)
        case Behaviour.SEND:
            send(mind, build)
        case (Behaviour.FOLLOW, int(x_dm), int(y_dm)):
            follow(mind, complex(x_dm, y_dm) / 10, build)
        case _:
            return False
    return True
