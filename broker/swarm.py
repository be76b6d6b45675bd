"""A world's handle on the clock, the robots and the radio."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import index
from typing import Any

import numpy as np
import simpy
from numpy.typing import ArrayLike

from hubbub.base.floor_plan import FloorPlan
from hubbub.base.payload import checked
from hubbub.base.rows import plain_rows
from hubbub.base.time import NS_PER_S
from hubbub.broker.arrays.offer import Offer, checked_offer
from hubbub.broker.arrays.rows import Array
from hubbub.broker.clock import FOR_EVER_NS, Clock
from hubbub.broker.jobs import Batch, PlainAct, Request
from hubbub.broker.record.contract import START_TEST
from hubbub.broker.record.curves import Curves
from hubbub.broker.record.picture import Shape, Table
from hubbub.broker.record.trace import Trace
from hubbub.broker.sleepers import Apply, Sense, Sleepers
from hubbub.broker.timeline import Timeline
from hubbub.noise.chance import Chance
from hubbub.noise.radio.radio import Radio
from hubbub.noise.radio.space import Places
from hubbub.noise.sensing import add_rewards


def world_chance(seed: int) -> Chance:
    """`swarm.chance` in a run with this seed."""
    return Chance(seed).about("world")


class Swarm:
    # The latest batch as the robots got it, and their answers, for worlds that judge the talk.
    last_turns: Batch
    last_acts: Sequence[PlainAct]

    def __init__(
        self, chance: Chance, radio: Radio, timeline: Timeline, sleepers: Sleepers, trace: Trace
    ) -> None:
        self.robots = range(radio.robots)
        self.chance = chance  # draw from `chance.rng("purpose")` or `chance.about("purpose").draw(...)`
        self.clock = Clock(0)  # in nanoseconds
        self.crashed = timeline.crashed
        self.replaced = timeline.replaced
        self.figures = radio.links.figures  # from users' own stages and links
        self.curves = Curves(trace)
        self.recording = trace.file is not None
        self.progress: float | None = None  # the share done, which a world may set for the progress bar
        self.scenery: Callable[[], list[Shape]] = list  # drawn behind the world's own picture
        self.picture: Callable[[], list[Shape]] = list  # both together
        # Takes settings that stand for what a person has done, and stores them so that the run repeats.
        self.amend: Callable[..., object] = dict
        self.due: deque[tuple[simpy.Event, Mapping[int, Any] | Offer | Request]] = deque()
        self.owed: dict[int, Any] = {}
        self.owed_rows: Array | None = None  # the same, of rewards that came as an array
        self._radio, self._timeline, self._trace = radio, timeline, trace
        self._sleepers = sleepers

    @property
    def now_ns(self) -> int:
        return int(self.clock.now)

    @property
    def now_s(self) -> float:
        return self.clock.now / NS_PER_S

    def turn(self, senses: Mapping[int, Any]) -> simpy.Event:
        """Give these robots a turn, each with its senses. Yields each one's `do`: None if it has crashed."""
        if type(senses) is not dict and not isinstance(senses, Mapping):
            raise TypeError("turn takes {robot id: senses}. With no senses, give dict.fromkeys(swarm.robots)")
        self.due.append((event := simpy.Event(self.clock), senses))
        return event

    def turn_all(self, senses: Mapping[str, ArrayLike], do_width: int) -> simpy.Event:
        """Give every robot a turn, with its row of each array. Yields floats of shape (robots, do_width).

        A row is NaN for a robot that does None, sleeps or has crashed.
        """
        offer = checked_offer(senses, do_width, len(self.robots))
        self.due.append((event := simpy.Event(self.clock), offer))
        return event

    def wait(self, seconds: float) -> simpy.Event:
        return simpy.Timeout(self.clock, round(min(float(seconds) * NS_PER_S, FOR_EVER_NS)))

    def allow_sleep(self, sense: Sense | None = None, apply: Apply | None = None) -> None:
        """Let robots sleep through `turn`, and have turns of their own while the world waits.

        In those, a robot senses what `turn` last had for it, or else `sense(robots)[robot]`. The next `turn`
        yields its latest `do`, or else `apply({robot: do})` is called at once.
        """
        self._sleepers.is_allowed, self._sleepers.sense, self._sleepers.apply = True, sense, apply

    def ask(self, name: str, *arguments: Any, robots: Iterable[int] | None = None) -> simpy.Event:
        """Call `on_<name>` of these robots, or of all. Yields each one's answer, or None if it has none."""
        asked = sorted(self.robots if robots is None else map(index, robots))
        if not all(robot in self.robots for robot in asked):
            raise ValueError(f"the world asked robots {asked!r:.60}, but ids end at {self.robots[-1]}")
        self.due.append((event := simpy.Event(self.clock), Request(name, asked, checked(arguments))))
        return event

    def start_test(self) -> simpy.Event:
        """Freeze the robots and start all noise afresh, so that only their tables tell of the past."""
        return self.ask(START_TEST, f"{self.chance.about('robots in a test').key:016x}")

    def reward(self, rewards: Mapping[int, Any] | Array) -> None:
        """Pay robots, by id or with a row for each. Each gets the sum with its next turn."""
        owed = self.owed
        if type(rewards) is not dict and isinstance(rewards, np.ndarray):
            self._reward_all(rewards)
        elif not owed or owed.keys().isdisjoint(rewards):
            owed.update(rewards)
        else:
            for robot, reward in rewards.items():
                owed[robot] = add_rewards(owed[robot], reward) if robot in owed else reward

    def owe_to_each(self) -> None:
        """Move `owed_rows` into `owed`."""
        rows, self.owed_rows = self.owed_rows, None
        if rows is not None:
            self.reward(dict(enumerate(plain_rows(rows))))

    def _reward_all(self, rewards: Array) -> None:
        if rewards.ndim not in (1, 2) or len(rewards) != len(self.robots) or rewards.dtype.kind not in "biuf":
            raise ValueError(
                f"reward got {rewards.dtype} of shape {rewards.shape}, "
                f"but needs a number or a row of numbers for each of {len(self.robots):,} robots"
            )
        if self.owed_rows is not None and self.owed_rows.shape != rewards.shape:
            self.owe_to_each()
        self.owed_rows = rewards.astype(float) if self.owed_rows is None else self.owed_rows + rewards

    def move(self, places: Places, headings_rad: ArrayLike = (), marked: ArrayLike = ()) -> None:
        """Put every robot at its (x, y) in metres. For the picture, each may have a heading and a mark."""
        self._timeline.catch_up(self.now_ns)
        self._radio.move(places, headings_rad)
        if self.recording:
            self._trace.places(self.now_ns, self._radio.links.space.places, headings_rad, marked)

    def set_floor_plan(self, plan: FloorPlan | None) -> None:
        """Give the radio other walls from now on, as when a door opens. The replay keeps the settings'."""
        self._timeline.catch_up(self.now_ns)
        self._radio.set_floor_plan(plan)

    def plot(self, name: str, value: float) -> None:
        """Add a point to a curve, for the result, the replay and a study's report."""
        self.curves.plot(self.now_ns, name, value)

    def redraw(self) -> None:
        """Record the world's picture for the replay. That is done at each turn anyway."""
        if self.recording:
            self._trace.scene(self.now_ns, self.picture())

    def mark(self, label: str) -> None:
        """Flag this moment in the replay. Of those with one label, it shows the last."""
        self._trace.picture("mark", self.now_ns, label)

    def show(self, table: Table) -> None:
        """Show a table in the replay from now on."""
        self._trace.picture("table", self.now_ns, table.title, table.columns, table.rows)
