"""The stock robot of `box-pushing`. A step has three turns: report, command, obey."""

from typing import Any

from hubbub.agents.box_policies import COMMANDS, STATES, STOP, Pair, Policy, sector
from hubbub.agents.robot import Act, Robot, Turn

STEP_S = 11.0
REPORT, COMMAND, OBEY = range(3)
_REWARD_PER_DEG = 0.2
# Bodies are (REPORT, step, bearing, progress) and (COMMAND, step, my behaviour, your behaviour).
_STEPS_TOLD_APART = 128
_MAX_BEARING_DEG = 360
_MAX_PROGRESS = 100


class Pusher(Robot):
    """Pools its readings with its partner's, and commands or obeys. In silence, it goes by its own."""

    def __init__(self) -> None:
        brief = self.brief
        alone = [command for command in COMMANDS if command[1] == STOP]
        self.policy: Policy = brief["policy"](
            alone if brief["control"] == "none" else COMMANDS, self.rng, brief
        )
        self.frozen = False
        self.progress = 0.0  # towards the light since the last report, in strides
        self.report: tuple[float, float] | None = None  # this step's bearing and progress
        self.bearings: tuple[float | None, float | None] = (None, None)  # mine and yours, at the last choice
        self.state: Pair | None = None
        self.choice: tuple[Pair, bool] | None = None  # the command under way, and whether it was mine
        self.heard: dict[int, tuple[Any, Any]] = {}

    def on_turn(self, turn: Turn) -> Act:
        # The clock tells the turns apart, as senses may be lost or stale.
        step, into_s = divmod(turn.time_s, STEP_S)
        phase, stamp = round(into_s / self.brief["listen_s"]), int(step) % _STEPS_TOLD_APART
        self.progress += turn.reward
        if phase == REPORT:
            return self._report(turn.senses, stamp)
        for message in turn.heard:
            self._hear(message.body, stamp)
        return self._command(stamp) if phase == COMMAND else self._obey()

    def on_freeze(self) -> None:
        self.frozen = True

    def on_values(self) -> list[list[float]]:
        return [self.policy.values(state) for state in STATES]

    def _report(self, senses: Any, stamp: int) -> Act:
        progress, self.progress, self.report, self.heard = self.progress, 0.0, None, {}
        if senses is None:
            return Act()
        _, bearing_deg, _, _, just_placed = senses
        if just_placed:
            self.choice = None
        self.report = (bearing_deg, progress)
        if self.brief["sensing"] == self.brief["reward"] == "own":
            return Act()
        return Act(say=[(REPORT, stamp, bearing_deg, progress)])

    def _hear(self, body: Any, stamp: int) -> None:
        """Keep what is well formed and about this step."""
        if type(body) is tuple and len(body) == 4 and body[1] == stamp:
            kind, _, first, second = body
            if kind == REPORT and type(first) is type(second) is float:
                if abs(first) <= _MAX_BEARING_DEG and abs(second) <= _MAX_PROGRESS:
                    self.heard[REPORT] = (first, second)
            elif kind == COMMAND and type(first) is type(second) is int and (first, second) in COMMANDS:
                self.heard[COMMAND] = (second, first)

    def _command(self, stamp: int) -> Act:
        mine, yours = self.report, self.heard.get(REPORT)
        if not self.frozen:
            self._learn(mine, yours)
        self.bearings = (mine and mine[0], yours and yours[0])
        if self.brief["sensing"] == "own":
            yours = None
        # With one reading, the best guess is that the other is the same.
        mine, yours = mine or yours, yours or mine
        self.state = (sector(mine[0]), sector(yours[0])) if mine and yours else None
        self.choice = None
        commander = {"turns": stamp % 2, "master": 0, "none": None}[self.brief["control"]]
        if self.id != commander or not self._choose():
            return Act()
        return Act(say=[(COMMAND, stamp, *self.choice[0])])

    def _obey(self) -> Act:
        if self.choice is None:
            if COMMAND in self.heard and self.brief["control"] != "none":
                self.choice = (self.heard[COMMAND], False)
            else:
                self._choose()
        return Act(do=self.choice[0][0] if self.choice else STOP)

    def _choose(self) -> bool:
        if self.state:
            self.choice = ((self.policy.best if self.frozen else self.policy.explore)(self.state), True)
        return bool(self.state)

    def _learn(self, mine: tuple[float, float] | None, yours: tuple[float, float] | None) -> None:
        """Reward the last step for nearing the light and for turning to face it."""
        if not (self.state and self.choice and mine):
            return
        reports = (mine, yours) if self.brief["reward"] == "shared" else (mine,)
        pooled = [(old, *new) for old, new in zip(self.bearings, reports) if old is not None and new]
        if pooled:
            before_deg, after_deg, progress = (sum(column) / len(pooled) for column in zip(*pooled))
            reward = progress + _REWARD_PER_DEG * (abs(before_deg) - abs(after_deg))
            self.policy.learn(self.state, self.choice[0], reward, self.choice[1])
