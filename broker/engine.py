"""Runs a world on the SimPy clock, and pauses whenever it needs something of the robots."""

import gc
from collections.abc import Generator, Iterable, Sequence
from math import inf
from typing import Any

from simpy.core import EmptySchedule

from hubbub.base.floor_plan import FloorPlan
from hubbub.base.payload import ArrayPacker, new_packer
from hubbub.base.time import NEVER_NS
from hubbub.broker.arrays.groups import Groups
from hubbub.broker.arrays.offer import Offer
from hubbub.broker.arrays.outcome import RowActs, Whole, all_do_rows
from hubbub.broker.arrays.rows import Lazy, plain_do
from hubbub.broker.arrays.sharing import Sharer
from hubbub.broker.dealer import Dealer, Dealt
from hubbub.broker.events import barriers_of
from hubbub.broker.extras import Extras, bits_of, checked_extras
from hubbub.broker.inboxes import Inboxes
from hubbub.broker.jobs import (
    Batch,
    Job,
    PlainAct,
    Replacement,
    Request,
    Transport,
    round_trip,
    sendable,
)
from hubbub.broker.own_clocks import own_clocks
from hubbub.broker.recipes import Recipes
from hubbub.broker.record.contract import START_TEST
from hubbub.broker.record.picture import Shape
from hubbub.broker.record.trace import Trace
from hubbub.broker.sleepers import Sleep, Sleepers
from hubbub.broker.swarm import Swarm, world_chance
from hubbub.broker.timeline import Timeline
from hubbub.broker.world import Findings, World
from hubbub.noise.chance import Chance
from hubbub.noise.radio.radio import Radio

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
        plan = settings.floor_plan if isinstance(settings.floor_plan, FloorPlan) else None  # or a user's own
        surroundings = barriers_of(settings.timeline), plan, settings.link_tables
        self.radio = Radio(settings.radio, settings.robots, self.chance.about("radio"), *surroundings)
        self.clocks = own_clocks(settings.clocks, settings.robots, seed)
        self.inboxes = Inboxes(self.radio, trace, self.clocks)
        self.timeline = Timeline(settings, self.inboxes)
        self.sleepers = Sleepers(self.inboxes, self.timeline)
        self.swarm = Swarm(world_chance(seed), self.radio, self.timeline, self.sleepers, trace)
        self.swarm.picture = self._scene
        self.dealer = Dealer(world, self.swarm, self.inboxes, self.chance)
        self.groups = Groups(self.inboxes)
        self.recipes = Recipes(world, self.chance, self.groups)
        self.findings = Findings()
        self._pack, self._acts_packer = new_packer(), ArrayPacker()
        self._sharer = Sharer(self.groups, self.inboxes)

    @property
    def turns(self) -> int:
        return self.dealer.turns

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

    def jobs(self) -> Generator[Job | None, Any]:
        """Yields each job and takes its answers through `send`. Yields None once `findings` is set."""
        swarm, timeline, trace = self.swarm, self.timeline, self.trace
        clock, due, sleepers, packer = swarm.clock, swarm.due, self.sleepers, self._acts_packer
        asleep, kinds, deal = sleepers.alarms_ns, self.groups.kinds, self.dealer.batch
        if not isinstance(steps := self.world.run(swarm), Generator):
            raise TypeError(f"{type(self.world).__name__}.run has no yield. {_YIELD}")
        story = clock.process(steps)
        while story.callbacks is not None:  # SimPy clears them once a process has ended
            if not due and not (asleep and self._skip_to_waking()):
                # First, so that what the world sees of crashes never depends on what it has asked.
                if timeline.moments_ns and (next_ns := clock.peek()) < inf:
                    timeline.play_until(int(next_ns))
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
            # The radio would cut its record of frames here, and a mere question would change the digest.
            if not (due and type(due[0][1]) is Request):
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
                swarm.redraw()
            if kinds or type(wanted) is Offer:
                done = yield from self._with_arrays(now_ns, wanted, absent)
            else:
                swarm.last_turns = turns = deal(now_ns, wanted, absent)
                answers = yield turns
                packed, (_, acts) = round_trip(packer.pack, ("acts", answers), turns.robots, answers)
                extras = None
                if turns.extras or packer.met_array or asleep:
                    extras = self._extras(turns, answers, acts)
                    if sleeps := _sleeps(extras):
                        packed = self._pack(("acts", acts, sleeps))
                    sleepers.after_turns(now_ns, wanted, turns.robots, sleeps)
                trace.record(packed)
                if turns.logged:
                    swarm.curves.log(now_ns, turns.logged)
                swarm.last_acts = acts
                self.inboxes.send(now_ns, turns.robots, acts, extras)
                done = dict.fromkeys(sorted(wanted)) if absent else {}
                for robot, (do, _, _) in zip(turns.robots, acts):
                    done[robot] = do
            if event is None:
                sleepers.report(done)
                continue
            if sleepers.unreported:
                sleepers.add_unreported(done)
            clock.succeed(event, done)
        swarm.redraw()
        if not clock.now and clock.peek() < inf:
            raise RuntimeError(f"the world asked to wait, but no time passed. {_YIELD}")
        if strangers := [robot for robot in swarm.owed if robot not in swarm.robots]:
            raise ValueError(f"the world paid robots {strangers!r:.60}, but ids end at {swarm.robots[-1]}")
        if not isinstance(story.value, Findings | None):
            raise TypeError(f"{type(self.world).__name__}.run must return Findings, as in Findings(metrics)")
        self.findings = story.value or Findings()
        yield None

    def settle(self) -> None:
        """At the end: what is due by now happens, and what is still on its way never arrives."""
        self.timeline.catch_up(self.swarm.now_ns)
        self.inboxes.abandon(self.swarm.now_ns)

    def _scene(self) -> list[Shape]:
        behind, own = self.swarm.scenery(), self.world.draw()
        return [*behind, *own] if behind and isinstance(own, Iterable) else own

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
            self.timeline.catch_up(now_ns)
            self.trace.frames(self.radio.start_afresh(now_ns))
            self.dealer.start_afresh()
            swarm.mark("training ends")
            for robot in swarm.robots:
                self.sleepers.forget(robot)
        living = [robot for robot in request.robots if robot not in swarm.crashed]
        answers = yield Request(request.name, living, request.arguments)
        return dict.fromkeys(request.robots) | dict(zip(living, map(sendable, living, answers)))

    def _with_arrays(self, now_ns: int, wanted: Any, absent: set[int]) -> Generator[Batch, Any, Any]:
        """A batch in which the world or any robot uses arrays. Gives what the robots do."""
        swarm, sharer, everyone = self.swarm, self._sharer, len(self.swarm.robots)
        given: Batch | Dealt
        if type(wanted) is Offer:
            given, width = self.dealer.rows(now_ns, wanted, absent), wanted.do_width
            turns = sharer.of_rows(now_ns, given)
        else:
            given, width = self.dealer.batch(now_ns, wanted, absent), None
            turns = sharer.of_values(now_ns, given, wanted)
        whole: Any = Whole(given, turns, sharer.receptions, self.clocks) if turns.shares else turns
        swarm.last_turns = whole
        answers = yield turns
        packed, (_, acts) = round_trip(self._acts_packer.pack, ("acts", answers), turns.robots, answers)
        extras = self._extras(turns, answers, acts) if turns.extras or self._acts_packer.met_array else {}
        sleeps, rows = _sleeps(extras), RowActs(turns, self.groups, width) if turns.shares else None
        if rows and rows.sleeps:
            sleeps = dict(sorted((sleeps | rows.sleeps).items()))
        done = None if width is None else all_do_rows(everyone, width, turns.robots, acts, rows)
        if sleeps or self.sleepers.alarms_ns:
            self.sleepers.after_turns(now_ns, wanted, whole.robots, sleeps)
        if rows:
            self.trace.record_fields("acts", acts, sleeps, rows.fields(everyone))
        else:
            self.trace.record(self._pack(("acts", acts, sleeps)) if sleeps else packed)
        swarm.curves.log(now_ns, turns.logged)
        swarm.last_acts = Lazy(len(given.robots), whole.acts, acts, rows) if rows else acts
        self.inboxes.send(now_ns, turns.robots, acts, extras, rows.said if rows else ())
        if width is not None and wanted.robots is None:
            return done
        done_by_id = dict.fromkeys(sorted(wanted)) if absent else {}
        done_by_id |= zip(turns.robots, (act[0] for act in acts))
        if rows:
            done_by_id |= zip(rows.robots.tolist(), plain_do(rows.do))
        return dict(sorted(done_by_id.items())) if rows and turns.robots else done_by_id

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
        self.dealer.forget(robot)
        self.sleepers.forget(robot)
        return Replacement(robot, self.recipes.fresh(robot) if with_fresh else None)


def _sleeps(extras: dict[int, Extras]) -> dict[int, Sleep]:
    sleeps = {robot: (each.sleep_s, each.wake_on_message) for robot, each in extras.items()}
    return {robot: sleep for robot, sleep in sleeps.items() if sleep != (None, False)}
