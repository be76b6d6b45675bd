"""Runs a world on the SimPy clock, and pauses whenever it needs something of the robots."""

import gc
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from itertools import repeat
from math import inf
from operator import index
from typing import Any

import numpy as np
from simpy.core import EmptySchedule

from hubbub.base.floor_plan import FloorPlan
from hubbub.base.payload import MAX_DEPTH, UNSENDABLE, ArrayPacker, checked, is_too_deep, new_packer, unpack
from hubbub.base.time import NEVER_NS, NS_PER_S
from hubbub.broker.arrays.offer import Offer, do_rows
from hubbub.broker.arrays.rows import Lazy, picked, plain_senses
from hubbub.broker.arrays.rows import packed as packed_array
from hubbub.broker.extras import Extras, bits_of, checked_extras
from hubbub.broker.inboxes import Inboxes
from hubbub.broker.jobs import (
    Batch,
    Job,
    PlainAct,
    Recipe,
    Replacement,
    Request,
    Transport,
    round_trip,
    sendable,
)
from hubbub.broker.own_clocks import own_clocks
from hubbub.broker.record.contract import START_TEST
from hubbub.broker.record.trace import Trace
from hubbub.broker.sleepers import Sleep, Sleepers
from hubbub.broker.swarm import Swarm
from hubbub.broker.timeline import Timeline
from hubbub.broker.world import Findings, World
from hubbub.noise.array_sensing import ArraySenseNoise
from hubbub.noise.chance import Chance
from hubbub.noise.radio.radio import Radio
from hubbub.noise.sensing import RewardNoise, SenseNoise

# Turns make many short-lived objects and next to no cycles. With Python's default threshold of 700, a
# large swarm spends a fifth of its time in the cycle collector.
_ALLOCATIONS_PER_COLLECTION = 100_000
_YIELD = "Write `yield` before each swarm.turn, swarm.wait and swarm.ask"
_YIELD_ONLY = "Yield swarm.turn(...), swarm.wait(seconds) or swarm.ask(...), and `yield from` a generator:"
_NO_EVENT = "Invalid yield value"  # SimPy's words, which come after the place


class Engine:
    def __init__(self, world: World, seed: int, trace: Trace) -> None:
        settings = world.settings
        self.world, self.trace, self.chance = world, trace, Chance(seed)
        barriers = [barrier for event in settings.timeline if (barrier := event.barrier)]
        plan = settings.floor_plan if isinstance(settings.floor_plan, FloorPlan) else None  # or a user's own
        surroundings = barriers, plan, settings.link_tables
        self.radio = Radio(settings.radio, settings.robots, self.chance.about("radio"), *surroundings)
        self.clocks = own_clocks(settings.clocks, settings.robots, seed)
        self.inboxes = Inboxes(self.radio, trace, self.clocks)
        self.timeline = Timeline(settings, self.inboxes)
        self.sleepers = Sleepers(self.inboxes, self.timeline)
        self.swarm = Swarm(self.chance.about("world"), self.radio, self.timeline, self.sleepers, trace)
        self.turns = 0
        self.findings = Findings()
        self._pack, self._acts_packer = new_packer(), ArrayPacker()
        self._lives: Counter[int] = Counter()
        self._start_noise()

    def _start_noise(self) -> None:
        world, settings = self.world, self.world.settings
        self._sense_noise = self._array_noise = self._reward_noise = None
        if settings.sense_noise:
            self._sense_noise = SenseNoise(settings.sense_noise, self.chance.about("senses"), world.misread)
            misread = None if type(world).misread is World.misread else world.misread
            chance = self.chance.about("senses in arrays")
            self._array_noise = ArraySenseNoise(settings.sense_noise, settings.robots, chance, misread)
        if settings.reward_noise:
            self._reward_noise = RewardNoise(settings.reward_noise, self.chance.about("rewards"))

    def recipe(self, robot: int) -> Recipe:
        """How to make the robot that now has this id."""
        kind = self.world.settings.own_class(robot)
        brief = self.world.brief(robot) | self.world.settings.brief
        parts = {key: brief.pop(key) for key, value in list(brief.items()) if isinstance(value, type)}
        if brief:
            _check_sendable(robot, "brief", brief)  # or it would seem the robot's fault
        seed = self.chance.about("robot", robot, self._lives[robot]).key
        return Recipe(robot, kind or self.world.robot_class(robot), seed, brief, parts)

    def run(self, transport: Transport) -> None:
        """Have a transport do every job."""
        send, answers = self.jobs().send, None
        thresholds = gc.get_threshold()
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        try:
            while job := send(answers):
                if type(job) is Batch:
                    answers = transport.turn(job)
                elif type(job) is Request:
                    answers = transport.ask(job)
                elif type(job) is Replacement:
                    transport.replace(job)
        finally:
            gc.set_threshold(*thresholds)

    def jobs(self) -> Generator[Job | None, Any, None]:
        """Yields each job and takes its answers through `send`. Yields None once `findings` is set."""
        swarm, timeline, trace = self.swarm, self.timeline, self.trace
        clock, due, sleepers, packer = swarm.clock, swarm.due, self.sleepers, self._acts_packer
        asleep = sleepers.alarms_ns
        if not isinstance(steps := self.world.run(swarm), Generator):
            raise TypeError(f"{type(self.world).__name__}.run has no yield. {_YIELD}")
        story = clock.process(steps)
        while story.callbacks is not None:  # SimPy clears them once a process has ended
            if not due and not (asleep and self._skip_to_waking()):
                try:
                    clock.step()
                except EmptySchedule:
                    raise RuntimeError("the world waits for an event that nothing will cause") from None
                except RuntimeError as error:
                    if _NO_EVENT not in str(error):
                        raise
                    raise TypeError(
                        f"the world yielded something that is no event. {_YIELD_ONLY}{error}"
                    ) from None
                continue
            now_ns: Any = clock._now  # `now`, less a call
            timeline.catch_up(now_ns)
            while timeline.to_replace:
                yield self._replacement(*timeline.to_replace.popleft())
            wanted: Any
            if due:
                event, wanted = due.popleft()
                if not event.callbacks:
                    raise RuntimeError(f"the world does not wait for its robots' answers. {_YIELD}")
                if type(wanted) is Request:
                    event.succeed((yield from self._ask(now_ns, wanted)))
                    continue
                absent = swarm.crashed | sleepers.still_asleep(now_ns) if asleep else swarm.crashed
            else:
                event, wanted, absent = None, sleepers.waking(now_ns), set()
                if not wanted:
                    continue
            if swarm.recording:
                trace.scene(now_ns, self.world.draw())
            is_offer = type(wanted) is Offer
            swarm.last_turns = turns = (self._offered if is_offer else self._turns)(now_ns, wanted, absent)
            answers = yield turns
            packed, (_, acts) = round_trip(packer.pack, ("acts", answers), turns.robots, answers)
            extras = None
            if turns.extras or packer.met_array or asleep:
                extras = self._extras(turns, answers, acts)
                if sleeps := _sleeps(extras):
                    packed = self._pack(("acts", acts, sleeps))
                sleepers.after_turns(now_ns, wanted, turns.robots, sleeps)
            trace.record(packed)
            swarm.last_acts = acts
            self.inboxes.send(now_ns, turns.robots, acts, extras)
            if is_offer:
                rows = do_rows(turns.robots, [act[0] for act in acts], wanted.do_width)
                if event is not None:
                    if absent:
                        given, rows = rows, np.full((len(swarm.robots), wanted.do_width), np.nan)
                        rows[turns.robots] = given
                    if sleepers.unreported:
                        sleepers.add_unreported_rows(rows)
                    clock.succeed(event, rows)
                    continue
            done = dict.fromkeys(sorted(wanted)) if absent else {}
            for robot, (do, _, _) in zip(turns.robots, acts):
                done[robot] = do
            if event is None:
                sleepers.report(done)
                continue
            if sleepers.unreported:
                sleepers.add_unreported(done)
            clock.succeed(event, done)
        if swarm.recording:
            trace.scene(swarm.now_ns, self.world.draw())
        if not clock.now and clock.peek() < inf:
            raise RuntimeError(f"the world asked to wait, but no time passed. {_YIELD}")
        if strangers := [robot for robot in swarm.owed if robot not in swarm.robots]:
            raise ValueError(f"the world paid robots {strangers!r:.60}, but ids end at {swarm.robots[-1]}")
        if not isinstance(story.value, Findings | None):
            raise TypeError(f"{type(self.world).__name__}.run must return Findings, as in Findings(metrics)")
        self.findings = story.value or Findings()
        yield None

    def _skip_to_waking(self) -> bool:
        """Go on to when a sleeper may wake, if the world has nothing to do until after that."""
        clock, waking_ns = self.swarm.clock, self.sleepers.next_ns()
        if clock.peek() == inf and not self.sleepers.apply:
            return False  # nothing that a robot does can end the world's wait
        if waking_ns >= NEVER_NS or max(waking_ns, clock.now) >= clock.peek():
            return False
        clock.skip_to(waking_ns)
        return True

    def _ask(self, now_ns: int, request: Request) -> Generator[Request, Any, dict[int, Any]]:
        swarm = self.swarm
        if request.name == START_TEST:
            self.trace.frames(self.radio.start_afresh(now_ns))
            swarm.owed.clear()
            self._start_noise()
            for robot in swarm.robots:
                self.sleepers.forget(robot)
        living = [robot for robot in request.robots if robot not in swarm.crashed]
        answers = yield Request(request.name, living, request.arguments)
        return dict.fromkeys(request.robots) | dict(zip(living, map(sendable, living, answers)))

    def _turns(self, now_ns: int, wanted: Mapping[int, Any], absent: set[int]) -> Batch:
        swarm = self.swarm
        robots = sorted(map(index, wanted.keys() - absent if absent else wanted))
        if robots and (robots[0] < 0 or robots[-1] >= self.radio.robots):
            raise ValueError(f"the world gave a turn to robots {robots}, but ids end at {swarm.robots[-1]}")
        if owed := swarm.owed:
            senses, rewards = [], []
            for robot in robots:
                senses.append(wanted[robot])
                rewards.append(owed.pop(robot, 0.0))
        else:
            senses, rewards = list(map(wanted.__getitem__, robots)), [0.0] * len(robots)
        if self._sense_noise:
            senses = self._sense_noise(robots, senses)
        if self._reward_noise:
            rewards = self._reward_noise(robots, rewards)
        # The round trip gives every transport the wire's types, and robots no object of the world's.
        try:
            record = unpack(packed := self._pack(("turns", now_ns, robots, senses, rewards)))
        except UNSENDABLE:
            _check_turns(robots, senses, rewards)
            raise
        if len(packed) > MAX_DEPTH and is_too_deep(record):
            _check_turns(robots, senses, rewards)
        self.trace.record(packed)
        _, _, robots, senses, rewards = record
        self.turns += len(robots)
        turns = Batch(now_ns / NS_PER_S, robots, senses, self.inboxes.collect(robots), rewards)
        if self.clocks:
            turns.own_times_s = list(map(self.clocks.reading_s, robots, repeat(now_ns)))
        return turns

    def _offered(self, now_ns: int, offer: Offer, absent: set[int]) -> Batch:
        swarm, senses, lost = self.swarm, offer.senses, None
        robots = offer.robots or [robot for robot in swarm.robots if robot not in absent]
        ids = np.array(robots, np.int64)
        if is_part := len(robots) < len(swarm.robots):
            senses = picked(senses, ids)
        if self._array_noise:
            senses, lost = self._array_noise(ids, senses)
        rewards: Any = [swarm.owed.pop(robot, 0.0) for robot in robots] if swarm.owed else None
        if self._reward_noise:
            rewards = self._reward_noise(robots, rewards or [0.0] * len(robots))
        if rewards:
            try:
                rewards = checked(rewards)
            except UNSENDABLE:
                _check_turns(robots, [None] * len(robots), rewards)
                raise
        columns = {name: packed_array(column) for name, column in senses.items()}
        lost_rows = None if lost is None else packed_array(lost)
        self.trace.record_fields(
            "array_turns", now_ns, packed_array(ids) if is_part else None, columns, lost_rows, rewards
        )
        self.turns += len(robots)
        plain = Lazy(len(robots), plain_senses, senses, len(robots), lost)
        heard = self.inboxes.collect(robots)
        turns = Batch(now_ns / NS_PER_S, robots, plain, heard, rewards or [0.0] * len(robots))
        if self.clocks:
            turns.own_times_s = list(map(self.clocks.reading_s, robots, repeat(now_ns)))
        return turns

    def _extras(self, turns: Batch, answers: Sequence[Any], acts: Sequence[PlainAct]) -> dict[int, Extras]:
        """Checked, by robot. Only inline robots' answers still hold arrays, so those are sized here."""
        packer, given = self._acts_packer, turns.extras
        if packer.met_array:
            packer.met_array = False
            for robot, (_, say, tell) in zip(turns.robots, answers):
                if bits := bits_of(say, tell, packer):
                    given[robot] = given.get(robot, {}) | bits
        robots_acts = zip(turns.robots, acts)
        return {
            robot: checked_extras(robot, given[robot], act) for robot, act in robots_acts if robot in given
        }

    def _replacement(self, robot: int, with_fresh: bool) -> Replacement:
        self._lives[robot] += with_fresh
        self.swarm.owed.pop(robot, None)
        self.sleepers.forget(robot)
        if self._reward_noise:
            self._reward_noise.forget(robot)
        return Replacement(robot, self.recipe(robot) if with_fresh else None)


def _sleeps(extras: dict[int, Extras]) -> dict[int, Sleep]:
    sleeps = {robot: (each.sleep_s, each.wake_on_message) for robot, each in extras.items()}
    return {robot: sleep for robot, sleep in sleeps.items() if sleep != (None, False)}


def _check_turns(robots: list[int], senses: list[Any], rewards: list[Any]) -> None:
    for robot, sensed, reward in zip(robots, senses, rewards):
        _check_sendable(robot, "senses", sensed)
        _check_sendable(robot, "reward", reward)


def _check_sendable(robot: int, what: str, value: Any) -> None:
    try:
        checked(value)
    except UNSENDABLE as error:
        raise ValueError(f"the world cannot give robot {robot} its {what}: {error}") from None
