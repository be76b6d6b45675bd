"""One run that pauses whenever an agent has a turn. All other robots run inline."""

from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from hubbub.base.bad_input import BadInput
from hubbub.broker.engine import Engine
from hubbub.broker.jobs import Batch, Replacement, Request
from hubbub.broker.record.keeper import Keeper
from hubbub.broker.record.learned import Learned
from hubbub.broker.transport.inline import Inline, housed
from hubbub.rl.codec import DUE, Codec, Vector
from hubbub.rl.robots import puppet
from hubbub.rl.row_codec import RowCodec
from hubbub.rl.setup import Setup
from hubbub.runs.folder import claim
from hubbub.runs.header import new_trace


class Episode:
    """Its arrays and lists have a row for each agent."""

    def __init__(self, setup: Setup, seed: int, out: Path | None = None) -> None:
        plan, self._setup, self._codec = setup.plan, setup, setup.codec
        self._in_use, self._place = setup.modules_in_use, setup.place_of
        self._names, self._chosen = setup.names, dict[int, Any]()
        self.observations: Vector = np.zeros((len(setup.agents), len(setup.codec.names)), np.float32)
        self.rewards = [0.0] * len(setup.agents)
        self.due: list[int] = []  # the ids of those whose next action counts
        self.restarted: set[int] = set()
        self.is_over = self.is_terminated = False
        with self._in_use():
            world = setup.new_world(puppet(setup.codec, self._chosen))
            file, command = (claim(out, plan, seed), plan.command(seed, "inline")) if out else (None, "")
            self.engine = Engine(world, seed, new_trace(file, plan, world, seed, command))
            self._send, self._robots = self.engine.jobs().send, self._start_robots()
            self._go_on(None)

    def _start_robots(self) -> Keeper:
        inline, keeper, saved = Inline(housed), Keeper(self.engine.swarm), self._setup.plan.settings.saved
        for recipe in self.engine.recipes.at_start():
            inline.replace(Replacement(recipe.robot, recipe))
        keeper.is_wanted = False
        keeper.load(inline, saved.robots if self._setup.has_others and isinstance(saved, Learned) else ())
        return keeper

    def step(self, actions: Any) -> None:
        """`actions` has one for each of `due`. If one is refused, nothing has happened."""
        codec = self._codec.actions
        read = codec.plain if isinstance(self._codec, Codec) else codec.checked
        for robot, action in zip(self.due, actions):
            self._chosen[robot] = read(self._names[self._place[robot]], action)
        self.restarted.clear()
        if self._batch:
            self.observations[:, DUE], self.rewards = 0, [0.0] * len(self.rewards)
            with self._in_use():
                self._go_on(self._robots.turn(self._batch))
        self.is_over = not self._batch  # an episode has a step, even if it ends before any agent has a turn
        if self.is_over and (goal := self._setup.goal) is not None:
            findings = self.engine.findings
            if goal not in findings.metrics:
                raise BadInput(f"the spaces' goal is {goal!r}, but the world gave no such metric.")
            self.is_terminated = bool(findings.metrics[goal] and not findings.timed_out)

    def close(self) -> None:
        if file := self.engine.trace.file:
            self.engine.trace.file = None
            file.close()

    def _go_on(self, answers: Any) -> None:
        self._batch: Batch | None = None
        self.due = []
        while job := self._send(answers):
            if type(job) is Batch:
                self._observe(job)
                if self.due:
                    self._batch = job
                    return
                answers = self._robots.turn(job)
            elif type(job) is Request:
                answers = self._robots.ask(job)
            elif type(job) is Replacement:
                self._robots.replace(job)
                if job.robot in self._place:
                    self.observations[self._place[job.robot]] = 0
                    if job.recipe:
                        self.restarted.add(job.robot)
        self._end()

    def _observe(self, batch: Batch) -> None:
        codec, place = self._codec, self._place
        if isinstance(codec, RowCodec):
            for share in (share for share in batch.shares if share.robots[0] in place):
                robots, turns = share.robots.tolist(), share.turns
                rows = codec.observations(len(robots), turns.senses, turns.heard)
                self.observations[[place[robot] for robot in robots]] = rows
                self._pay(robots, turns.reward.tolist())
                self.due += robots
            return
        for robot, senses, heard in zip(batch.robots, batch.senses, batch.heard):
            if robot in place:
                self.observations[place[robot]] = codec.observation(senses, heard)
                self.due.append(robot)
        self._pay(batch.robots, batch.rewards)

    def _pay(self, robots: Any, rewards: Any) -> None:
        for robot, reward in zip(robots, rewards):
            if reward and robot in self._place:
                self.rewards[self._place[robot]] = (
                    fmean(reward) if type(reward) in (tuple, list) else float(reward)
                )

    def _end(self) -> None:
        engine, swarm = self.engine, self.engine.swarm
        engine.settle()
        engine.trace.note("end", swarm.now_ns, "timed_out" if engine.findings.timed_out else "finished")
        self.digest = engine.trace.digest
        self.close()
        # Rewards come with turns, so the last ones need one more, which nobody answers.
        last = engine.dealer.batch(swarm.now_ns, dict.fromkeys(self._place), swarm.crashed)
        self._pay(last.robots, last.rewards)
