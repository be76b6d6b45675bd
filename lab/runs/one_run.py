"""The life of one run: robots are started, loaded and driven; its result is made, and stored."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from hubbub.base.bad_input import BadInput
from hubbub.base.exact_json import Unstorable, tagged
from hubbub.base.files import write_whole
from hubbub.broker.engine import Engine
from hubbub.broker.jobs import Recipe, RobotFault, Transport
from hubbub.broker.record.keeper import Keeper
from hubbub.broker.record.learned import Learned
from hubbub.broker.world import Findings
from hubbub.live.pacer import Pacer
from hubbub.runs.checkpoints import Checkpoints
from hubbub.runs.folder import SETTINGS_FILE, store, stored_settings
from hubbub.runs.plain_findings import as_plain_data, leave_out_unstorable
from hubbub.runs.remarks import idle_settings, idle_wall_loss, unplayed_events
from hubbub.runs.result import Result, explain
from hubbub.runs.stopping import Interrupted, SecondCtrlC, Stop
from hubbub.settings.plan import Plan

_AMENDING_GAP_S = 0.1

Launcher = Callable[[Sequence[Recipe], float], AbstractContextManager[Transport]]


class Run:
    def __init__(
        self,
        plan: Plan,
        seed: int,
        transport: str,
        command: str,
        engine: Engine,
        stop: Stop,
        out: Path | None,
    ) -> None:
        self.plan, self.engine, self.stop, self.keeper = plan, engine, stop, Keeper(engine.swarm)
        self.seed, self.transport, self.out = seed, transport, out
        self.command = command
        self._amendments: dict[str, Any] = {}
        self._amended_at = -math.inf
        engine.swarm.amend = self._amend
        self.checkpoints = Checkpoints(out, self.keeper, stop, self.learned) if out else None
        self.keeper.before_turns = self.checkpoints.before_turns if self.checkpoints else None
        self.pacer: Pacer | None = None
        self.findings = Findings()
        self.failure: BaseException | None = None
        self.started = self.ended = 0.0

    def keep_pace(self, pacer: Pacer, wait: Callable[[float], None]) -> None:
        """`wait` passes real seconds."""

        def wait_or_stop(seconds: float) -> None:
            if self.stop.signal:
                raise Interrupted
            wait(seconds)

        def hold() -> None:
            if self.checkpoints:
                self.checkpoints.before_turns()
            pacer.hold(self.engine.swarm.now_s, wait_or_stop)

        self.pacer, self.keeper.before_turns = pacer, hold

    def _amend(self, **values: Any) -> None:
        self._amendments |= values
        # A person's every step is stored at once. A pipe's would take time as the square of their number.
        if time.monotonic() > self._amended_at + _AMENDING_GAP_S:
            self._store_amendments()

    def _store_amendments(self) -> None:
        if self._amendments:
            self.plan, self._amendments = self.plan.amended(self._amendments), {}
            self.command = self.plan.command(self.seed, self.transport)
            if self.out:
                write_whole(self.out / SETTINGS_FILE, stored_settings(self.out, self.plan, self.seed))
            self._amended_at = time.monotonic()

    def go(self, launch: Launcher) -> None:
        engine, settings = self.engine, self.plan.settings
        saved = settings.saved  # a scenario with its own `load` may have put anything there
        try:
            # Before the run, as a world may change its settings, and a faulty `needs` should fail at once.
            idle, events = list(idle_settings([settings])), len(settings.timeline)
            recipes = engine.recipes.at_start()
            with self.stop.impatient(), launch(recipes, settings.turn_deadline_s) as robots:
                self.keeper.load(robots, saved.robots if isinstance(saved, Learned) else ())
                self.started = time.perf_counter()
                self._play()
                self.ended = time.perf_counter()
            engine.settle()
            self.findings = as_plain_data(engine.findings)
            if len(settings.timeline) > events:  # a live page's, which may have put a setting to use
                idle = list(idle_settings([settings]))
            if not engine.radio.links.has_had_walls:
                idle += idle_wall_loss(settings)
            ours = [*self.keeper.remarks, *engine.groups.remarks(), *engine.swarm.curves.remarks()]
            ours += [*unplayed_events(settings, engine.swarm.now_s), *idle]
            self.findings.remarks = [*self.findings.remarks, *ours, *self.plan.remarks]
        except BadInput, SecondCtrlC:
            raise
        except (Exception, KeyboardInterrupt) as failure:
            self.failure = failure
        try:
            self._store_amendments()
        except OSError as failure:
            self.failure = self.failure or failure
        self.ended = self.ended or time.perf_counter()
        self.started = self.started or self.ended
        if self.failure and self.is_in_order:
            with suppress(OSError):  # closing the trace reports it
                engine.inboxes.abandon(engine.swarm.now_ns)

    def _play(self) -> None:
        try:
            self.engine.run(self.keeper)
            if self.pacer and self.keeper.before_turns:  # the world's last wait takes its time too
                self.keeper.before_turns()
        except (Exception, Interrupted) as failure:
            # Without a signal, nothing would cut short the wait for a robot that is stuck.
            if self.checkpoints and (self.stop.signal or not isinstance(failure, RobotFault)):
                self.checkpoints.rescue()
            raise
        self.keeper.gather()

    @property
    def is_in_order(self) -> bool:
        """A stop in the middle of a step may leave the radio, the trace and its digest at odds."""
        return not isinstance(self.failure, KeyboardInterrupt) or type(self.failure) is Interrupted

    def learned(self) -> Learned:
        tables, about = self.keeper.tables, {}
        try:
            about = self.engine.world.about_tables()
        except Exception as failure:
            self.failure = self.failure or failure
        return Learned(
            scenario=self.plan.scenario,
            about=about,
            robots=tables if any(each is not None for each in tables) else [],
            learned=self.findings.learned,
        )

    def result(self, began: float) -> Result:
        learned = self.learned()
        engine, findings, failure = self.engine, self.findings, self.failure
        wall = {"start_s": self.started - began, "run_s": self.ended - self.started}
        if self.pacer:
            wall |= {"pace": self.pacer.pace, "behind_s": self.pacer.behind_s}
        result = Result(
            scenario=self.plan.scenario,
            seed=self.seed,
            settings=self.plan.values,
            outcome="timed_out" if findings.timed_out else "finished",
            metrics=findings.metrics,
            digest=engine.trace.digest,
            turns=engine.turns,
            sim_s=engine.swarm.now_s,
            wall=wall,
            radio=engine.radio.summary(engine.swarm.now_ns),
            tables=findings.tables,
            remarks=findings.remarks,
            command=self.command,
            error=explain(failure, engine.swarm.now_s) if failure else None,
            learned=(learned.robots or None) if learned.learned is None else learned.learned,
            curves=engine.swarm.curves.points(),
        )
        if failure:
            # A batch system's signal reaches the robots too, whose death may be noticed first.
            was_stopped = self.stop.signal or isinstance(failure, KeyboardInterrupt)
            result.outcome = "interrupted" if was_stopped else "failed"
        leave_out_unstorable(result)
        return result

    def store(self, out: Path, file: BinaryIO, result: Result) -> None:
        swarm, learned = self.engine.swarm, self.learned()
        if self.keeper.refusals:
            robot, why = next(iter(self.keeper.refusals.items()))
            result.fail(f"what robot {robot} learned cannot be stored: {why}.")
        try:
            tagged(learned.learned, spell=len)  # only a check, so bytes need no real spelling
        except Unstorable as why:  # the robots' tables are kept all the same
            learned.learned = None
            result.fail(f"the findings' `learned` cannot be stored: {why}.")
        if self.failure and learned.robots:
            since_s = self.keeper.gathered_s or 0
            result.remarks = [*result.remarks, f"The saved tables are no older than {since_s:,.9g} s."]
        try:
            with file:
                if self.is_in_order:
                    for table in result.tables:
                        swarm.show(table)
                    self.engine.trace.note("end", swarm.now_ns, result.outcome)
        except OSError as error:
            result.fail(f"{error.filename}: {error.strerror}.")
        store(out, result, learned)
