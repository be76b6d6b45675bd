"""The stock robot of `box-pushing drive=wheels`, which runs its behaviours itself."""

from typing import Any

import msgspec

from hubbub.agents.behaviours.pushing import STAND
from hubbub.agents.box_pushing.body import Body
from hubbub.agents.box_pushing.pusher import Pusher
from hubbub.agents.box_pushing.terms import OBEY, REPORT, STEP_S, Build
from hubbub.agents.robot import Act, Message, Turn

_ROUNDING_S = 1e-9


class WheeledPusher(Pusher):
    """Makes a `Pusher`'s three decisions at the first ticks that are due for them."""

    def __init__(self) -> None:
        super().__init__()
        self.build = msgspec.convert(self.brief["build"], Build)
        self.readings: dict[str, Any] = {}
        self.body: Body | None = None
        self.just_placed = 0
        self.heard: list[Message] = []
        self.step, self.phase = -1, REPORT  # of the next decision

    def on_turn(self, turn: Turn) -> Act:
        self.heard += turn.heard
        if turn.senses is None:
            return Act(STAND)
        self.readings = turn.senses
        if self.body is None or turn.senses["just_placed"]:
            self.body, self.just_placed = Body(self.build, self.rng, self._feel), 1
        step, into_s = divmod(turn.time_s + _ROUNDING_S, STEP_S)
        if step != self.step:
            self.step, self.phase = int(step), REPORT
        is_due = self.phase <= OBEY and into_s >= self.phase * self.rules.listen_s
        say = self._take_phase(self.body).say if is_due else ()
        return Act(next(self.body.behaviours.motion, STAND) if self.phase > OBEY else STAND, say)

    def _take_phase(self, body: Body) -> Act:
        senses = None
        if self.phase == REPORT:
            sight, self.progress = body.look()
            end = body.behaviours.end if self.brief["knows_end"] else 0
            senses = (REPORT, *sight, self.just_placed, end)
        act = self.decide(self.step, self.phase, senses, self.heard)
        if self.phase == OBEY:
            body.behaviours.begin(act.do)
        self.phase, self.heard, self.just_placed = self.phase + 1, [], 0
        return act

    def _feel(self, key: str) -> Any:
        return self.readings[key]
