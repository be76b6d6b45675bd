"""The transports with one operating-system process for each robot: `process` and `tcp`."""

import os
import reprlib
import secrets
import shlex
import shutil
import socket
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import zmq

from hubbub.agents import Message
from hubbub.agents.robot import Logged
from hubbub.base.payload import copied
from hubbub.broker.arrays.apart import each_alone, packed_turns, unpacked_acts
from hubbub.broker.extras import take_log
from hubbub.broker.jobs import MAX_ANSWER_BYTES, Batch, Recipe, Replacement, Request, RobotFault
from hubbub.broker.remote.keys import Keys
from hubbub.broker.remote.listening import LOOPBACK, Listen, split_address
from hubbub.broker.transport.class_names import wire_names
from hubbub.broker.transport.exchange import Exchange
from hubbub.broker.transport.preloading import robot_code
from hubbub.broker.transport.supervisor import Supervisor, supervised
from hubbub.broker.transport.wire import EXTRAS, PROTOCOL_VERSION, Endpoints, new_socket, topic

# A robot's imports may take far longer than its turns.
_DEADLINES_TO_START, _LEAST_START_S = 4, 15.0
_REMOTE_STOP_S = 3.0
_MAX_IPC_FOLDER_BYTES = 70  # a socket's whole path holds 103 bytes on macOS, 107 on Linux
# An answer somewhat over the limit is read, so that its robot can be told off. A larger one drops its link.
_MAX_FRAME_BYTES = 4 * MAX_ANSWER_BYTES


class Processes:
    def __init__(
        self, exchange: Exchange, supervisor: Supervisor, names: dict[type, str], deadline_s: float
    ) -> None:
        self.exchange, self.supervisor, self.names, self.deadline_s = exchange, supervisor, names, deadline_s
        self.known = set(names)  # to the supervisor
        self.basic: set[int] = set()  # robots that take no extras

    def turn(self, turns: Batch) -> list[Any]:
        head = repeat(self.exchange.next_number()), repeat("turn"), turns.own_times_s or repeat(turns.time_s)
        heard = map(self.as_taken, turns.robots, turns.heard) if self.basic else turns.heard
        jobs = zip(*head, turns.senses, heard, turns.rewards)
        logged: list[Logged] = []
        turns.logged = logged
        if turns.shares:
            acts = self.trade_with_rows(turns, jobs, logged)
        else:
            acts = self.exchange.trade(turns.robots, jobs, self.deadline_s)
        for place, act in enumerate(acts):
            if type(act) is not tuple or len(act) != 3:
                robot = turns.robots[place]
                if type(act) is not tuple or len(act) != 4 or type(act[3]) is not dict:
                    shapes = "[do, say, tell] or [do, say, tell, extras]"
                    raise RobotFault(robot, f"answered a turn with {reprlib.repr(act)}, not {shapes}")
                acts[place], extras = act[:3], act[3]
                logged += take_log(robot, extras)
                if extras:
                    turns.extras[robot] = extras
        return acts

    def trade_with_rows(self, turns: Batch, plain_jobs: Iterable[Any], logged: list[Logged]) -> list[Any]:
        """Array robots think at the same time as the plain ones, whose answers it gives."""
        number, robots = self.exchange.number, list(turns.robots)
        for share in turns.shares:
            robots += share.robots.tolist()
        # Packed as they are sent, so that the first robots think meanwhile.
        row_jobs = (
            (number, "row", *packed_turns(alone))
            for share in turns.shares
            for alone in each_alone(share.turns)
        )
        answers = self.exchange.trade(robots, chain(plain_jobs, row_jobs), self.deadline_s)
        rows_answers = iter(answers[len(turns.robots) :])
        for share in turns.shares:
            for robot, answer in zip(share.robots[:, None], rows_answers):
                acts, extras = unpacked_acts(answer, share.name, robot)
                share.answers.append((robot, acts))
                logged += take_log(int(robot[0]), extras)
        return answers[: len(turns.robots)]

    def as_taken(self, robot: int, heard: Sequence[Message]) -> Sequence[Any]:
        if robot not in self.basic:
            return heard
        if any((each.distance_m, each.bearing_rad, each.rssi_dbm) != (None, None, None) for each in heard):
            raise RobotFault(
                robot,
                "takes only [sender, body], but this run's radio also measures each message",
                f'Upgrade its hubbub, have it answer true to "{EXTRAS}" (docs/protocol.md), '
                "or set radio.measures=[].",
            )
        return [(each.sender, each.body) for each in heard]

    def ask(self, request: Request) -> list[Any]:
        job = self.exchange.next_number(), "ask", request.name, request.arguments
        return self.exchange.trade(request.robots, repeat(job), self.deadline_s)

    def replace(self, replacement: Replacement) -> None:
        """A local robot's process is killed. A remote one's stays, and builds the fresh robot."""
        robot, recipe, code = replacement.robot, replacement.recipe, b""
        if recipe and not self.known.issuperset(recipe.classes):
            self.names = wire_names([*self.names, *recipe.classes]) | self.names
            code = robot_code({self.names[kind]: kind for kind in recipe.classes})
        if robot not in self.exchange.remote:
            self.supervisor.order(kill=[robot])
            self.exchange.topics.pop(robot, None)
            if recipe:
                self.spawn([robot], code)
        if recipe:
            self.start([recipe])

    def spawn(self, robots: Sequence[int], code: bytes = b"") -> None:
        # A new token, or the process that is being killed could take its successor's first job.
        token = str(self.exchange.next_number())
        self.exchange.topics |= {robot: topic(robot, token) for robot in robots}
        self.supervisor.order(start=robots, token=token, code=code)
        self.exchange.await_joins(robots, max(_DEADLINES_TO_START * self.deadline_s, _LEAST_START_S))

    def start(self, recipes: Sequence[Recipe]) -> None:
        robots, number, names = [recipe.robot for recipe in recipes], self.exchange.next_number(), self.names
        jobs = []
        for recipe in recipes:
            parts = {key: names[part] for key, part in recipe.parts.items()}
            making = names[recipe.kind], f"{recipe.seed:016x}", copied(recipe.brief), parts
            jobs.append((number, "start", PROTOCOL_VERSION, *making))
        for robot, version in zip(robots, self.exchange.trade(robots, jobs, self.deadline_s)):
            if version != PROTOCOL_VERSION:
                theirs = reprlib.repr(version)
                raise RobotFault(robot, f"speaks protocol version {theirs}, not {PROTOCOL_VERSION}")
        self.basic.difference_update(robots)
        for robot, takes_extras in zip(robots, self.ask(Request(EXTRAS, robots, ()))):
            if takes_extras is not True:
                self.basic.add(robot)

    def stop(self) -> None:
        exchange = self.exchange
        jobs = repeat((exchange.next_number(), "stop", None))
        exchange.trade(sorted(exchange.topics.keys() - exchange.remote), jobs, self.deadline_s)
        with suppress(RobotFault):  # the result is whole, so a link that is down now must not spoil it
            exchange.trade(sorted(exchange.remote), jobs, _REMOTE_STOP_S)
        with suppress(RobotFault):
            self.supervisor.check()  # for the last files that robots read


@contextmanager
def robot_processes(
    recipes: Sequence[Recipe], deadline_s: float, tcp: bool = False, listen: Listen | None = None
) -> Iterator[Processes]:
    """`listen`, which must be checked, goes with `tcp`."""
    recipes = [each for recipe in recipes for each in recipe.apart()]
    names = wire_names(kind for recipe in recipes for kind in recipe.classes)
    remote = set(listen.robots or ()) if listen else set()
    with ExitStack() as stack:
        context = stack.enter_context(zmq.Context())
        keys = Keys() if tcp else None
        if keys:
            stack.enter_context(keys.guarding(context))
        options = {"maxmsgsize": _MAX_FRAME_BYTES, **(keys.for_broker if keys else {})}
        jobs = stack.enter_context(new_socket(context, zmq.XPUB, xpub_verboser=True, **options))
        answers = stack.enter_context(new_socket(context, zmq.SUB, subscribe=b"", **options))
        if keys:
            endpoints, leftovers = _bind_tcp(stack, (jobs, answers), keys, listen)
        else:
            folder = _socket_folder()
            endpoints, leftovers = Endpoints(f"ipc://{folder}/jobs", f"ipc://{folder}/answers"), [folder]

        classes = {name: kind for kind, name in names.items()}
        supervisor = stack.enter_context(supervised(endpoints, classes, leftovers))
        if not keys:
            # The folder exists only while the supervisor does, which removes it if this process is killed.
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            os.mkdir(folder, 0o700)
            jobs.bind(endpoints.jobs)
            answers.bind(endpoints.answers)
        exchange = Exchange(jobs, answers, remote, supervisor.check)
        processes = Processes(exchange, supervisor, names, deadline_s)
        try:
            processes.spawn([recipe.robot for recipe in recipes if recipe.robot not in remote])
            if listen:
                exchange.await_joins(sorted(remote), listen.join_deadline_s)
            processes.start(recipes)
            yield processes
        except BaseException as error:
            exchange.call_off(_in_brief(error))
            raise
        processes.stop()


def _socket_folder() -> str:
    """A name that nobody can guess."""
    parent = tempfile.gettempdir()
    fits = len(os.fsencode(parent)) <= _MAX_IPC_FOLDER_BYTES
    return os.path.join(parent if fits else "/tmp", f"hubbub-{secrets.token_hex(8)}")


def _bind_tcp(
    stack: ExitStack, sockets: Sequence[zmq.Socket[bytes]], keys: Keys, listen: Listen | None
) -> tuple[Endpoints, list[str]]:
    """Returns where robots connect, and the paths to remove if the broker is killed."""
    host, ports = split_address(listen.address if listen else LOOPBACK)
    for each, port in zip(sockets, ports):
        each.bind(f"tcp://{socket.gethostbyname(host)}:{port or '*'}")
    jobs, answers = (each.getsockopt_string(zmq.LAST_ENDPOINT) for each in sockets)
    endpoints = Endpoints(jobs, answers, keys.for_robots)  # 0.0.0.0, when dialled, is this machine
    if not listen:
        return endpoints, []
    path, robots = Path(listen.key_file).absolute(), list(listen.robots or ())
    jobs, answers = (f"tcp://{listen.public_host}:{bound.rpartition(':')[2]}" for bound in (jobs, answers))
    stack.enter_context(keys.handed_over(path, jobs, answers, robots))
    print(
        f"hubbub: waiting at {jobs} for {len(robots)} of the robots. Copy the key file privately, and run: "
        f"hubbub join {shlex.quote(os.fspath(listen.key_file))}",
        file=sys.stderr,
    )
    return endpoints, [str(path)]


def _in_brief(error: BaseException) -> str:
    if isinstance(error, RobotFault):
        reason = f"robot {error.robot} {error.what}.\n{error.details}".rstrip()
        return reason.encode(errors="replace").decode()
    return "the broker was interrupted." if isinstance(error, KeyboardInterrupt) else "the broker failed."
