"""A forager with a fixed policy."""

from collections.abc import Sequence
from math import dist
from typing import Any

import msgspec

from hubbub.agents.foraging.terms import HAIL_S, Behaviour, Cue, Hail, Rules, Senses, Situation, Tip, read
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
    takes it for a meeting if it hears a hail of about the same time and place.
    """

    def __init__(self) -> None:
        self.rules = msgspec.convert(self.brief, Rules)
        self.policy: Sequence[Behaviour] = POLICIES.get(self.brief["policy"], ())
        self.tip: Tip | None = None  # the latest that it has not acted on
        self.used_tip_ds = -1
        self.hail: Hail | None = None  # its own, while it is unanswered
        self.hails: list[Hail] = []  # others'
        self.saying: list[Any] = []  # in this turn
        self.repeats: list[tuple[float, Any]] = []  # bodies to say again, and when

    def on_turn(self, turn: Turn) -> Act:
        now_ds, self.saying = round(turn.time_s * 10), []
        if self.repeats:
            self.saying = list(dict.fromkeys(body for at_s, body in self.repeats if at_s <= turn.time_s))
            self.repeats = [(at_s, body) for at_s, body in self.repeats if at_s > turn.time_s]
        self.hails = [hail for hail in self.hails if now_ds - hail.time_ds <= 20 * HAIL_S]
        for message in turn.heard:
            self.hear(message.sender, message.body, now_ds)
        if self.tip and now_ds - self.tip.time_ds > 10 * self.rules.tip_life_s:
            self.tip = None
        return Act(self.act(read(turn.senses, Senses), turn.reward, now_ds), self.saying)

    def hear(self, sender: int, body: Any, now_ds: int) -> None:
        if (tip := read(body, Tip)) and self.used_tip_ds < tip.time_ds <= now_ds:
            self.tip = max(tip, self.tip or tip)
        elif hail := read(body, Hail):
            self.hails.append(hail)

    def act(self, senses: Senses | None, payoff: float, now_ds: int) -> Any:
        if senses is None or (occasion := self.occasion(senses, now_ds)) is None:
            return None
        (situation, about_ds), tip = occasion, self.tip
        behaviour = self.choose(situation, about_ds, senses, now_ds)
        if tip and (situation == Situation.HEARS_OF_PUCKS or behaviour == Behaviour.FOLLOW):
            self.tip, self.used_tip_ds = None, tip.time_ds
        if behaviour == Behaviour.SEND:
            place_dm = (
                (senses.pucks_x_dm, senses.pucks_y_dm) if senses.knows_pucks else (senses.x_dm, senses.y_dm)
            )
            self.broadcast((now_ds, *place_dm), now_ds)
        if behaviour == Behaviour.FOLLOW:
            return tip and (int(behaviour), tip.x_dm, tip.y_dm)
        return int(behaviour)

    def occasion(self, senses: Senses, now_ds: int) -> tuple[Situation, int] | None:
        """The situation that calls for a choice now, if any, and the time of what it is about."""
        if senses.cue == Cue.MET:
            self.hail = Hail(now_ds, (senses.x_dm, senses.y_dm))
            self.saying.append(tuple(self.hail))
        if senses.near_another and (met_ds := self._answered(now_ds)) is not None:
            return Situation.MEETS_CARRYING if senses.have_puck else Situation.MEETS_EMPTY, met_ds
        if senses.cue == Cue.PICKED_UP:
            self.tip, self.used_tip_ds = None, now_ds  # it has seen for itself
            return (Situation.FINDS_PUCKS, now_ds) if senses.near_pucks else None
        if self.tip and not (senses.have_puck or senses.knows_pucks or senses.near_pucks):
            return Situation.HEARS_OF_PUCKS, self.tip.time_ds
        return None

    def _answered(self, now_ds: int) -> int | None:
        """The time of the later of two hails that make a meeting, by which both robots know it."""
        if mine := self.hail:
            for hail in self.hails:
                is_near = dist(hail.place_dm, mine.place_dm) <= 10 * self.brief["hail_m"]
                if is_near and abs(hail.time_ds - mine.time_ds) < 10 * HAIL_S:
                    self.hail = None
                    return max(hail.time_ds, mine.time_ds)
        return None

    def choose(self, situation: Situation, about_ds: int, senses: Senses, now_ds: int) -> Behaviour:
        return self.policy[situation]

    def broadcast(self, body: Any, now_ds: int) -> None:
        self.saying.append(body)
        # Half a period early, so that each goes with the next regular turn.
        later = range(1, self.rules.broadcasts)
        self.repeats += [(now_ds / 10 + (count - 0.5) * self.rules.listen_s, body) for count in later]
