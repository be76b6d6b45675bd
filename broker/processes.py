"""The transport with one operating-system process for each robot."""

import os
import resource
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import repeat
from typing import Any

import zmq

from hubbub.broker.exchange import Exchange
from hubbub.broker.jobs import MAX_ANSWER_BYTES, Recipe, Replacement, Request, RobotFault, Turns
from hubbub.broker.nursery import Nursery, nursery
from hubbub.broker.plugins import name_of
from hubbub.broker.wire import PROTOCOL_VERSION, Endpoints, new_socket
from hubbub.noise.bad_input import BadInput
from hubbub.noise.payload import copied

MAX_PROCESSES = 1024
_START_S = 120.0
_MAX_IPC_FOLDER_BYTES = 70  # a socket's whole path holds 103 bytes on macOS, 107 on Linux


class Processes:
    def __init__(
        self, exchange: Exchange, nursery: Nursery, names: dict[type, str], deadline_s: float
    ) -> None:
        self.exchange, self.nursery, self.names, self.deadline_s = exchange, nursery, names, deadline_s
        self.living: set[int] = set()

    def turn(self, turns: Turns) -> list[Any]:
        head = repeat(self.exchange.next_number()), repeat("turn"), repeat(turns.time_s)
        jobs = zip(*head, turns.senses, turns.heard, turns.rewards)
        acts = self.exchange.trade(turns.robots, jobs, self.deadline_s)
        for robot, act in zip(turns.robots, acts):
            if type(act) is not tuple or len(act) != 3:
                raise RobotFault(robot, f"answered a turn with {act!r:.60}, not with [do, say, tell]")
        return acts

    def ask(self, request: Request) -> list[Any]:
        job = self.exchange.next_number(), "ask", request.name, request.arguments
        return self.exchange.trade(request.robots, repeat(job), self.deadline_s)

    def replace(self, replacement: Replacement) -> None:
        self.nursery.order(kill=[replacement.robot])
        self.living.discard(replacement.robot)
        self.exchange.joined.discard(replacement.robot)
        if replacement.recipe:
            self.start([replacement.recipe])

    def start(self, recipes: Sequence[Recipe]) -> None:
        robots, number, names = [recipe.robot for recipe in recipes], self.exchange.next_number(), self.names
        self.nursery.order(start=robots)
        jobs = [
            (
                number,
                "start",
                PROTOCOL_VERSION,
                names[recipe.kind],
                f"{recipe.seed:016x}",
                copied(recipe.brief),
                {key: names[part] for key, part in recipe.parts.items()},
            )
            for recipe in recipes
        ]
        for robot, version in zip(robots, self.exchange.trade(robots, jobs, self.deadline_s, _START_S)):
            if version != PROTOCOL_VERSION:
                raise RobotFault(robot, f"speaks protocol version {version!r:.20}, not {PROTOCOL_VERSION}")
        self.living.update(robots)

    def stop(self) -> None:
        job = self.exchange.next_number(), "stop"
        self.exchange.trade(sorted(self.living), repeat(job), self.deadline_s)


def make_room(robots: int) -> None:
    """Raise the limit on open files for so many robots, or refuse."""
    if robots > MAX_PROCESSES:
        raise BadInput(
            f"robots is {robots:,}, but the limit is {MAX_PROCESSES:,} processes. Use the inline transport."
        )
    wanted, (soft, hard) = 2 * robots + 128, resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY and hard < wanted:
        raise BadInput(f"{robots} robot processes need {wanted} open files, but `ulimit -Hn` allows {hard}.")
    if soft != resource.RLIM_INFINITY and soft < wanted + 1024:
        roomy = wanted + 1024 if hard == resource.RLIM_INFINITY else min(hard, wanted + 1024)
        resource.setrlimit(resource.RLIMIT_NOFILE, (roomy, hard))


@contextmanager
def robot_processes(recipes: Sequence[Recipe], deadline_s: float) -> Iterator[Processes]:
    kinds = dict.fromkeys(kind for recipe in recipes for kind in (recipe.kind, *recipe.parts.values()))
    names = {kind: name_of(kind) for kind in kinds}
    with ExitStack() as stack:
        parent = None if len(os.fsencode(tempfile.gettempdir())) <= _MAX_IPC_FOLDER_BYTES else "/tmp"
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="hubbub-", dir=parent))
        endpoints = Endpoints(f"ipc://{folder}/jobs", f"ipc://{folder}/answers")
        parent_of_robots = stack.enter_context(
            nursery(endpoints, {names[kind]: kind for kind in kinds}, folder)
        )

        context = stack.enter_context(zmq.Context())
        context.backlog = 2 * MAX_PROCESSES
        context.maxmsgsize = MAX_ANSWER_BYTES + 64
        jobs = stack.enter_context(new_socket(context, zmq.XPUB))
        answers = stack.enter_context(new_socket(context, zmq.SUB))
        jobs.xpub_verboser = True  # a fresh robot's subscription repeats that of the one it replaces
        answers.subscribe(b"")
        jobs.bind(endpoints.jobs)
        answers.bind(endpoints.answers)

        processes = Processes(
            Exchange(jobs, answers, len(recipes), parent_of_robots.check), parent_of_robots, names, deadline_s
        )
        processes.start(recipes)
        yield processes
        processes.stop()
