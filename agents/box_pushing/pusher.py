"""The stock robot of `box-pushing`. A step has three turns: report, command, obey."""

from collections.abc import Sequence
from math import remainder
from typing import Any, NamedTuple

import msgspec

from hubbub.agents.box_pushing.policies import LEARNERS, Borrowed, Fixed, Policy
from hubbub.agents.box_pushing.tables import read_tables, write_tables
from hubbub.agents.box_pushing.terms import (
    COMMAND,
    COMMANDS,
    REPORT,
    STATES,
    STEP_S,
    STOP,
    Pair,
    Rules,
    sector,
)
from hubbub.agents.robot import Act, Robot, Turn

_REWARD_PER_DEG = 0.2  # so turning 5° towards the light is worth one stride
# Bodies are (REPORT, stamp, bearing, progress) and (COMMAND, stamp, my behaviour, your behaviour).
_STAMPS = 128
_MAX_BEARING_DEG = 180
_MAX_PROGRESS = 100


class Report(NamedTuple):
    bearing_deg: float
    progress: float  # strides gained on the light since the last report


Reports = tuple[Report | None, Report | None]  # mine and yours


def earned(before: Sequence[Report | None], after: Sequence[Report | None]) -> float | None:
    """The internal reward, for nearing the light and turning to face it, by those who reported both times."""
    pooled = [(old, new) for old, new in zip(before, after) if old and new]
    if not pooled:
        return None
    (old, new), (other_old, other_new) = pooled[0], pooled[-1]
    turned_deg = _off_course_deg(old, other_old) - _off_course_deg(new, other_new)
    return (new.progress + other_new.progress) / 2 + _REWARD_PER_DEG * turned_deg


def _off_course_deg(one: Report, other: Report) -> float:
    """The size of the mean bearing, taken round the circle: 179° and -179° mean 180°, not 0°."""
    return abs(remainder(one.bearing_deg + remainder(other.bearing_deg - one.bearing_deg, 360) / 2, 360))


class Pusher(Robot):
    """Pools its readings with its partner's, and commands or obeys. In silence, it goes by its own."""

    def __init__(self) -> None:
        self.rules = rules = msgspec.convert(self.brief, Rules)
        learner = self.brief["learner"]
        self.policy: Policy
        if "script" in self.brief:
            self.policy = Fixed(rules, self.rng, self.brief["script"], {})
        elif learner in LEARNERS:
            self.policy = LEARNERS[learner](rules, self.rng)
        else:
            self.policy = Borrowed(rules, self.rng, learner)
        self.frozen = False
        self.progress = 0.0
        self.mine: Report | None = None
        self.yours: Report | None = None
        self.before: Reports = (None, None)
        self.state: Pair | None = None
        self.command: Pair | None = None  # the one under way
        self.chosen = False  # by me

    def on_turn(self, turn: Turn) -> Act:
        # The clock tells the turns apart, as senses may be lost or stale.
        step, into_s = divmod(turn.time_s, STEP_S)
        phase, stamp = round(into_s / self.rules.listen_s), int(step) % _STAMPS
        self.progress += turn.reward
        if phase == REPORT:
            return self._report(turn.senses, stamp)
        # What the turn before this one should have brought, if it is about this step.
        heard = [
            body[2:]
            for message in turn.heard
            if type(body := message.body) is tuple and len(body) == 4 and body[:2] == (phase - 1, stamp)
        ]
        return self._command(heard, stamp) if phase == COMMAND else self._obey(heard)

    def on_freeze(self) -> None:
        self.frozen, self.progress = True, 0.0

    def on_tables(self) -> dict[str, Any]:
        return write_tables(list(map(self.policy.favourites, STATES)), self.policy.memory())

    def on_load(self, tables: Any) -> None:
        if self.brief["trains"]:
            self.policy.resume(*read_tables(tables))
        else:  # so that any learner's tables can be judged, as can edited ones
            self.policy = Fixed(self.rules, self.rng, *read_tables(tables))

    def _report(self, senses: Any, stamp: int) -> Act:
        self.before, self.mine, self.yours = (self.mine, self.yours), None, None
        progress, self.progress = self.progress, 0.0
        if senses is None:
            return Act()
        _, bearing_deg, _, _, just_placed = senses
        if just_placed:
            self.before = (None, None)
        self.mine = Report(bearing_deg, progress)
        shares = "shared" in (self.rules.sensing, self.rules.reward)
        return Act(say=[(REPORT, stamp, bearing_deg, progress)]) if shares else Act()

    def _command(self, heard: list[Any], stamp: int) -> Act:
        for bearing_deg, progress in heard:
            numbers = type(bearing_deg) is type(progress) is float
            if numbers and abs(bearing_deg) <= _MAX_BEARING_DEG and abs(progress) <= _MAX_PROGRESS:
                self.yours = Report(bearing_deg, progress)
        self._learn()
        # With one reading, the best guess is that the other is the same.
        yours = self.yours if self.rules.sensing == "shared" else None
        mine, yours = self.mine or yours, yours or self.mine
        self.state = (sector(mine.bearing_deg), sector(yours.bearing_deg)) if mine and yours else None
        control = self.rules.control
        commanding = control != "none" and self.id == (stamp % 2 if control == "turns" else 0)
        self.command, self.chosen = self._choose() if commanding else None, True
        return Act(say=[(COMMAND, stamp, *self.command)]) if self.command else Act()

    def _obey(self, heard: list[Any]) -> Act:
        if self.command is None and self.rules.control != "none":
            for yours, mine in heard:
                if type(mine) is type(yours) is int and (mine, yours) in COMMANDS:
                    self.command, self.chosen = (mine, yours), False
        self.command = self.command or self._choose()
        return Act(do=self.command[0] if self.command else STOP)

    def _choose(self) -> Pair | None:
        if self.state is None:
            return None
        return self.policy.best(self.state) if self.frozen else self.policy.explore(self.state)

    def _learn(self) -> None:
        # Without its own reading, a robot cannot tell whether the box was carried to a new start.
        if self.state and self.command and self.mine and not self.frozen:
            yours = self.yours if self.rules.reward == "shared" else None
            if (reward := earned(self.before, (self.mine, yours))) is not None:
                self.policy.learn(self.state, self.command, reward, self.chosen)
