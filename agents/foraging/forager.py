"""A forager with a fixed policy."""

from collections.abc import Sequence

from hubbub.agents.foraging.terms import Behaviour, Cue, Senses, Situation, Tip, read
from hubbub.agents.robot import Act, Robot, Turn

# A behaviour for each situation.
POLICIES = {
    "greedy": (Behaviour.PROCEED,) * len(Situation),
    "social": (Behaviour.STOP, Behaviour.PROCEED, Behaviour.SEND, Behaviour.FOLLOW),
    "yielding": (Behaviour.STOP, Behaviour.PROCEED, Behaviour.PROCEED, Behaviour.PROCEED),
    "sharing": (Behaviour.PROCEED, Behaviour.PROCEED, Behaviour.SEND, Behaviour.FOLLOW),
}
TIP_LIFE_S = 40.0


class Forager(Robot):
    """Notices the situations that call for a choice, and looks the choice up."""

    def __init__(self) -> None:
        self.policy: Sequence[Behaviour] = POLICIES.get(self.brief["policy"], ())
        self.tip: Tip | None = None

    def on_turn(self, turn: Turn) -> Act:
        now_ds = round(turn.time_s * 10)
        for message in turn.heard:
            if (tip := read(message.body, Tip)) and tip.time_ds <= now_ds:
                self.tip = max(tip, self.tip or tip)
        senses = read(turn.senses, Senses)
        if senses is None or (situation := self.situation(senses, now_ds)) is None:
            return Act()
        if situation == Situation.HEARS_OF_PUCKS and (tip := self.tip):
            self.tip = None
            if self.choose(situation, tip.time_ds, turn.time_s) == Behaviour.FOLLOW:
                return Act((int(Behaviour.FOLLOW), tip.x_dm, tip.y_dm))
            return Act(int(Behaviour.PROCEED))
        behaviour = self.choose(situation, now_ds, turn.time_s)
        if behaviour == Behaviour.SEND:
            return Act(int(behaviour), say=[(now_ds, senses.pucks_x_dm, senses.pucks_y_dm)])
        return Act(int(behaviour))

    def situation(self, senses: Senses, now_ds: int) -> Situation | None:
        if senses.cue == Cue.MET:
            return Situation.MEETS_CARRYING if senses.have_puck else Situation.MEETS_EMPTY
        if senses.cue == Cue.PICKED_UP:
            self.tip = None  # it has seen for itself
            return Situation.FINDS_PUCKS if senses.near_pucks else None
        is_searching = not senses.have_puck and senses.pucks_x_dm < 0
        if is_searching and self.tip and now_ds - self.tip.time_ds <= 10 * TIP_LIFE_S:
            return Situation.HEARS_OF_PUCKS
        return None

    def choose(self, situation: Situation, about_ds: int, now_s: float) -> Behaviour:
        return self.policy[situation]
