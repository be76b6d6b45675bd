"""A forager with a fixed policy."""

from collections.abc import Sequence
from math import dist
from typing import Any

import msgspec

from hubbub.agents.foraging.terms import (
    HAIL_S,
    MEETINGS,
    Behaviour,
    Cue,
    Hail,
    Place,
    Rules,
    Senses,
    Situation,
    Tip,
    read,
)
from hubbub.agents.foraging.tips import Tips, Zoning
from hubbub.agents.robot import Act, Robot, Turn

# A behaviour for each situation.
POLICIES = {
    "greedy": (Behaviour.PROCEED,) * len(Situation),
    "social": (Behaviour.STOP, Behaviour.PROCEED, Behaviour.SEND, Behaviour.FOLLOW),
    "yielding": (Behaviour.STOP, Behaviour.PROCEED, Behaviour.PROCEED, Behaviour.PROCEED),
    "sharing": (Behaviour.PROCEED, Behaviour.PROCEED, Behaviour.SEND, Behaviour.FOLLOW),
}


class Forager(Robot):
    """Notices the situations that call for a choice, and looks the choice up.

    Its rays show only that a robot is in its way, which may be standing or going away. So it hails, and
    takes it for a meeting if it hears a hail of about the same time and place. In a meeting of two who
    are both empty, or both carrying, the higher id takes the carrier's part.
    """

    def __init__(self) -> None:
        self.rules = msgspec.convert(self.brief, Rules)
        self.policy: Sequence[Behaviour] = POLICIES.get(self.brief["policy"], ())
        zoning = self.brief["zoning"]
        self.tips = Tips(self.rules.tip_life_s, self.rules.crowd, zoning and Zoning(*zoning))
        self.tip: Tip | None = None  # the one to act on now
        self.hail: Hail | None = None  # its own, while it is unanswered
        self.hails: dict[int, Hail] = {}  # others', by robot
        self.saying: list[Any] = []  # in this turn
        self.repeats: list[tuple[float, Any]] = []  # bodies to say again, and when

    def on_turn(self, turn: Turn) -> Act:
        now_ds, self.saying = round(turn.time_s * 10), []
        if self.repeats:
            self.saying = list(dict.fromkeys(body for at_s, body in self.repeats if at_s <= turn.time_s))
            self.repeats = [(at_s, body) for at_s, body in self.repeats if at_s > turn.time_s]
        if self.hails:
            self.hails = {
                robot: hail for robot, hail in self.hails.items() if 0 <= now_ds - hail.time_ds <= 20 * HAIL_S
            }
        for message in turn.heard:
            self.hear(message.sender, message.body, now_ds)
        return Act(self.act(read(turn.senses, Senses), turn.reward, now_ds), self.saying)

    def hear(self, sender: int, body: Any, now_ds: int) -> None:
        if (tip := read(body, Tip)) and tip.time_ds <= now_ds:
            self.tips.hear(sender, tip)
        elif hail := read(body, Hail):
            self.hails[sender] = hail

    def act(self, senses: Senses | None, payoff: float, now_ds: int) -> Any:
        if senses is None:
            return None
        if senses.cue == Cue.PICKED_UP:
            self.tips.used_ds = now_ds  # it has seen for itself
        self.tip = tip = self.tips.latest(senses.place_dm, now_ds)
        if (occasion := self.occasion(senses, now_ds)) is None:
            return None
        situation, about_ds = occasion
        behaviour = self.choose(situation, about_ds, senses, now_ds)
        if tip and (situation == Situation.HEARS_OF_PUCKS or behaviour == Behaviour.FOLLOW):
            self.tips.used_ds = tip.time_ds
        if behaviour == Behaviour.SEND:
            self.broadcast(self.tip_about(senses.pucks_place_dm or senses.place_dm, now_ds), now_ds)
        if behaviour == Behaviour.FOLLOW:
            return tip and (int(behaviour), *tip.place_dm)
        return int(behaviour)

    def tip_about(self, pucks_dm: Place, now_ds: int) -> tuple[int, ...]:
        return now_ds, *pucks_dm

    def occasion(self, senses: Senses, now_ds: int) -> tuple[Situation, int] | None:
        """The situation that calls for a choice now, if any, and the time of what it is about."""
        if senses.cue == Cue.MET:
            self.hail = Hail(now_ds, *senses.place_dm, bool(senses.have_puck))
            self.saying.append(tuple(self.hail))
        if self.hail and senses.near_another and (meeting := self._meeting(self.hail)):
            self.hail = None
            return meeting
        if senses.cue == Cue.PICKED_UP:
            return (Situation.FINDS_PUCKS, now_ds) if senses.near_pucks else None
        if self.tip and not (senses.have_puck or senses.pucks_place_dm or senses.near_pucks):
            return Situation.HEARS_OF_PUCKS, self.tip.time_ds
        return None

    def _meeting(self, mine: Hail) -> tuple[Situation, int] | None:
        """This robot's part in it, and the time of the later hail, by which both know it."""
        for robot, yours in self.hails.items():
            is_near = dist(mine.place_dm, yours.place_dm) <= 10 * self.brief["hail_m"]
            if is_near and abs(yours.time_ds - mine.time_ds) < 10 * HAIL_S:
                is_carrier = (mine.have_puck, self.id) > (yours.have_puck, robot)
                return MEETINGS[is_carrier], max(mine.time_ds, yours.time_ds)
        return None

    def choose(self, situation: Situation, about_ds: int, senses: Senses, now_ds: int) -> Behaviour:
        return self.policy[situation]

    def broadcast(self, body: Any, now_ds: int) -> None:
        self.saying.append(body)
        # Half a period early, so that each goes with the next regular turn.
        later = range(1, self.rules.broadcasts)
        self.repeats += [(now_ds / 10 + (count - 0.5) * self.rules.listen_s, body) for count in later]
