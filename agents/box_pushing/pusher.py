"""The stock robot of `box-pushing`. A step has three turns: report, command, obey."""

from collections.abc import Sequence
from typing import Any

import msgspec

from hubbub.agents.box_pushing.policies import LEARNERS, Borrowed, Fixed, Policy
from hubbub.agents.box_pushing.pooling import Place, Report, earned, place_of
from hubbub.agents.box_pushing.tables import (
    HEARS,
    Favourites,
    Layout,
    Memory,
    commanders_layout,
    hearers_layout,
    parts_of,
)
from hubbub.agents.box_pushing.terms import (
    COMMAND,
    COMMANDS,
    MIRRORED,
    PUSHES,
    REPORT,
    STEP_S,
    STOP,
    Pair,
    Rules,
    Senses,
    mirrored_state,
)
from hubbub.agents.robot import Act, Message, Robot, Turn
from hubbub.agents.shuffling import Shuffler

# Bodies are (REPORT, stamp, bearing, progress) and (COMMAND, stamp, my behaviour, your behaviour).
# Under a learned protocol, the second is (SIGNAL, stamp, signal).
SIGNAL = 2
_STAMPS = 128
_NOT_IN_PLACE = (None, None)  # in place of the bearing and progress
_MAX_BEARING_DEG = 180
_MAX_PROGRESS = 100
_PATIENCE_STEPS = 5  # after which a team goes on without a robot that has lost the box


class Pusher(Robot):
    """Pools its readings with its team's, and commands or obeys. In silence, it goes by its own."""

    def __init__(self) -> None:
        self.rules = rules = msgspec.convert(self.brief, Rules)
        layout, script = commanders_layout(rules), self.brief.get("script")
        self.policy = Fixed(rules, layout, self.rng, script, {}) if script else self._learner(layout)
        self.hearer = self._learner(hearers_layout(rules)) if rules.signals else None
        self.shuffler = Shuffler(self.rng)
        self.frozen = False
        self.progress = 0.0
        self.end = 0
        self.reports: dict[int, Report] = {}  # of this step, by robot
        self.before: dict[int, Report] = {}
        self.waited_steps = 0  # for robots that are not in place
        self.place: Place | None = None
        # A robot that knows its end keeps one table, for the left. At the right it sees and acts in a mirror.
        self.is_mirrored = False
        self.state: Pair | None = None  # as its table has it, as is the command under way
        self.command: Pair | None = None
        self.chosen = False  # by me
        self.hearing: Pair | None = None  # the state of the hearer's table, if the command came from that

    def _learner(self, layout: Layout) -> Policy:
        if (learner := self.brief["learner"]) in LEARNERS:
            return LEARNERS[learner](self.rules, layout, self.rng)
        return Borrowed(self.rules, layout, self.rng, learner)

    def on_turn(self, turn: Turn) -> Act:
        # The clock tells the turns apart, as senses may be lost or stale.
        step, into_s = divmod(turn.time_s, STEP_S)
        self.progress += turn.reward
        return self.decide(int(step), round(into_s / self.rules.listen_s), turn.senses, turn.heard)

    def decide(self, step: int, phase: int, senses: Any, messages: Sequence[Message]) -> Act:
        stamp = step % _STAMPS
        if phase == REPORT:
            return self._report(senses, stamp)
        # What the turn before this one should have brought, if it is about this step.
        kind, length = (SIGNAL, 3) if self.hearer and phase != COMMAND else (phase - 1, 4)
        heard = [
            (message.sender, body[2:])
            for message in messages
            if type(body := message.body) is tuple and len(body) == length and body[:2] == (kind, stamp)
        ]
        return self._command(heard, step) if phase == COMMAND else self._obey(heard)

    def on_freeze(self) -> None:
        self.frozen, self.progress, self.waited_steps = True, 0.0, 0
        self.shuffler = Shuffler(self.rng)

    def on_tables(self) -> dict[str, Any]:
        return self.policy.tables() | ({HEARS: self.hearer.tables()} if self.hearer else {})

    def on_load(self, tables: Any) -> None:
        commanding, *hearing = parts_of(tables, self.rules)
        self.policy = self._loaded(self.policy, *commanding)
        self.hearer = self.hearer and self._loaded(self.hearer, *hearing[0])

    def _loaded(self, policy: Policy, layout: Layout, favourites: Favourites, memory: Memory) -> Policy:
        if not self.brief["trains"]:  # so that any learner's tables can be judged, as can edited ones
            return Fixed(self.rules, layout, self.rng, favourites, memory)
        policy.resume(favourites, memory)
        return policy

    def _report(self, sensed: Any, stamp: int) -> Act:
        self.before, self.reports = self.reports, {}
        progress, self.progress = self.progress, 0.0
        if sensed is None:
            return Act()
        senses = Senses(*sensed)
        self.end = senses.end
        if senses.just_placed:
            self.before, self.waited_steps = {}, 0
        if senses.touching:
            self.reports[self.id] = Report(senses.bearing_deg, progress)
        shares = "shared" in (self.rules.sensing, self.rules.reward)
        return Act(say=[(REPORT, stamp, *self.reports.get(self.id, _NOT_IN_PLACE))]) if shares else Act()

    def _command(self, heard: list[Any], step: int) -> Act:
        are_all_in_place = True
        for sender, (bearing_deg, progress) in heard:
            numbers = type(bearing_deg) is type(progress) is float
            if numbers and abs(bearing_deg) <= _MAX_BEARING_DEG and abs(progress) <= _MAX_PROGRESS:
                self.reports[sender] = Report(bearing_deg, progress)
            elif (bearing_deg, progress) == _NOT_IN_PLACE:
                are_all_in_place = False
        if are_all_in_place:
            self._learn()
        self.waited_steps = 0 if are_all_in_place else self.waited_steps + 1
        is_ready = self.id in self.reports and not 0 < self.waited_steps <= _PATIENCE_STEPS
        self.place = place = place_of(self.id, self.reports) if is_ready else None
        # A robot that is at neither end of the box goes by its place in the line.
        is_on_the_right = place.is_on_the_right if place and not self.end else self.end < 0
        self.is_mirrored = self.brief["knows_end"] and is_on_the_right
        self.state = place and self._state(place)
        self.command = self._choose(self.policy, self.state) if self.id == self._commander(step) else None
        self.chosen, self.hearing = True, None
        return Act(say=[self._spoken(self.command, step % _STAMPS)]) if self.command else Act()

    def _spoken(self, command: Pair, stamp: int) -> tuple[int, ...]:
        if not self.hearer:
            return COMMAND, stamp, *map(self._turned, command)
        return SIGNAL, stamp, self.shuffler.swapped(command[1]) if self.rules.placebo else command[1]

    def _commander(self, step: int) -> int | None:
        if self.rules.control == "turns":
            return step % max(2, self.rules.robots)
        return 0 if self.rules.control == "master" else None

    def _state(self, place: Place) -> Pair:
        # With one reading, the best guess is that the other is the same.
        is_pooled = place.your_half and self.rules.sensing == "shared"
        robots = (place.my_half[0], place.your_half[0]) if is_pooled else (self.id, self.id)
        mine, yours = (self.rules.sector(self.reports[robot].bearing_deg) for robot in robots)
        return mirrored_state((mine, yours)) if self.is_mirrored else (mine, yours)

    def _obey(self, heard: list[Any]) -> Act:
        place, is_commanded = self.place, self.rules.control != "none"
        if self.command is None and is_commanded:
            for sender, told in heard:
                if all(type(each) is int for each in told):
                    self._take(told, is_my_half=bool(place and sender in place.my_half))
        self.command = self.command or self._choose(self.policy, self.state)
        mine, yours = self.command or (STOP, STOP)
        # One half pushes alone to turn the box, which a push near its middle would only hinder.
        if place and place.is_central and is_commanded and not self.hearer and yours not in PUSHES:
            return Act(do=STOP)
        return Act(do=self._turned(mine))

    def _take(self, told: Any, is_my_half: bool) -> None:
        """Go by a command or a signal, if a robot could have said it."""
        if self.hearer:
            if (hearing := (told[0], int(is_my_half))) in self.hearer.layout.states:
                self.command, self.hearing = self._choose(self.hearer, hearing), hearing
        elif told in COMMANDS:
            mine, yours = map(self._turned, told if is_my_half else told[::-1])
            self.command, self.chosen = (mine, yours), False

    def _turned(self, behaviour: int) -> int:
        """From the world's left and right to its table's, or back."""
        return MIRRORED[behaviour] if self.is_mirrored else behaviour

    def _choose(self, policy: Policy, state: Pair | None) -> Pair | None:
        if state is None:
            return None
        return policy.best(state) if self.frozen else policy.explore(state)

    def _learn(self) -> None:
        # Without its own reading, a robot cannot tell whether the box was carried to a new start.
        if self.state and self.command and self.id in self.reports and not self.frozen:
            after = self.reports if self.rules.reward == "shared" else {self.id: self.reports[self.id]}
            if (reward := earned(self.before, after, self.rules.turn_reward)) is not None:
                policy = self.hearer if self.hearer and self.hearing else self.policy
                policy.learn(self.hearing or self.state, self.command, reward, self.chosen)
