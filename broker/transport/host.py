"""A robot's end of the wire: takes jobs, has the robot do them, and answers."""

import gc
import reprlib
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from itertools import starmap
from typing import Any

import zmq

from hubbub.agents import Act, ArrayRobot, Message, Robot, Turn
from hubbub.agents.robot import Logged
from hubbub.base.bad_input import BadInput
from hubbub.base.payload import UNSENDABLE, ArrayPacker, unpack
from hubbub.broker.code.streams import Streams
from hubbub.broker.extras import LOG, bits_of, mean_by_name, sleep_of
from hubbub.broker.jobs import Recipe, Request, RobotFault, not_an_act, round_trip, sendable
from hubbub.broker.transport.class_names import find_class
from hubbub.broker.transport.wire import EXTRAS, PROTOCOL_VERSION, Endpoints, new_socket, sender, topic
lazy from hubbub.broker.arrays.apart import packed_acts, unpacked_turns
lazy from hubbub.broker.arrays.serving import Served

_MAX_TEXT_BYTES = 65536

# Told the kind of a robot's last job, "stop" or "refuse", and the reason if it has one.
OnEnd = Callable[[str, str | None], None]


class Host:
    """The protocol with no sockets: a job's bytes in, an answer's bytes out."""

    def __init__(self, robot_id: int, token: str, classes: Mapping[str, type], on_end: OnEnd) -> None:
        """Besides the stock robots' classes, the broker may name only those in `classes`."""
        self.id, self.token, self.classes, self.on_end = robot_id, token, classes, on_end
        self.robot: Robot | None = None
        self.served: Any = None  # in place of `robot`, for an array robot
        self.last_number, self.last_answer = -1, b""
        self.packer, self.streams = ArrayPacker(), ExitStack()
        self.pack = self.packer.pack
        self.broker_takes_extras = False
        self.logbook: list[Logged] = []

    def answer(self, frame: bytes) -> bytes:
        """The broker sends a job again if its answer is late, so a job is done only the first time."""
        try:
            job = unpack(frame)
        except UNSENDABLE:
            job = None
        if type(job) is not tuple or len(job) < 2 or type(number := job[0]) is not int or number < 0:
            return self.failure(self.token, RobotFault(self.id, f"cannot read the job {frame[:40]!r}"))
        if number > self.last_number:
            self.last_number = number
            try:
                if job[1] == "turn" and len(job) == 6 and self.robot is not None:
                    _, _, time_s, senses, heard, reward = job
                    act = self.robot.on_turn(Turn(time_s, senses, tuple(starmap(Message, heard)), reward))
                    if type(act) is not Act:
                        raise not_an_act(self.id, act)
                    result = act.do, act.say, act.tell
                    self.last_answer, _ = round_trip(
                        self.pack, (self.id, number, True, result), (self.id,), (result,)
                    )
                    may_sleep = act.sleep_s is not None or act.wake_on_message is not False
                    if may_sleep or self.packer.met_array or self.logbook:
                        self.add_extras(number, act)
                else:
                    self.last_answer = self.success(number, self.other(job[1:]))
            except BaseException as error:
                self.last_answer = self.failure(number, RobotFault.raised(self.id, error))
        return self.last_answer

    def add_extras(self, number: int, act: Act) -> None:
        extras = {}
        if act.sleep_s is not None or act.wake_on_message is not False:
            if not self.broker_takes_extras:
                raise RobotFault(self.id, "asked to sleep, but the broker's hubbub is too old for that")
            extras = sendable(self.id, sleep_of(act))
        if self.packer.met_array and self.broker_takes_extras:
            extras |= bits_of(act.say, act.tell, self.packer)
        if self.broker_takes_extras:
            extras |= self.logged()
        self.logbook.clear()
        if extras:
            self.last_answer = self.pack((self.id, number, True, (act.do, act.say, act.tell, extras)))
        self.packer.met_array = False

    def logged(self) -> dict[str, Any]:
        """As an extra, with one mean for each name, so that any number of calls fits an answer."""
        means = mean_by_name(self.logbook)
        self.logbook.clear()
        return {LOG: [(name, *each) for name, each in means.items()]} if means else {}

    def other(self, job: tuple[Any, ...]) -> Any:
        match job:
            case ("ask", name, _) if name == EXTRAS:
                self.broker_takes_extras = True
                return True
            case ("ask", str(name), tuple(arguments)) if self.robot is not None:
                return Request(name, [self.id], arguments).put_to(self.robot)
            case ("ask", str(name), tuple(arguments)) if self.served:
                return self.served.answer(Request(name, [self.id], arguments), self.id)
            case ("row", *fields) if self.served:
                return [*packed_acts(self.served.on_turn(unpacked_turns(*fields))), self.logged()]
            case ("start", version, *_) if version != PROTOCOL_VERSION:
                theirs = reprlib.repr(version)
                raise RobotFault(self.id, f"speaks protocol version {PROTOCOL_VERSION}, not {theirs}")
            case ("start", _, str(name), str(seed), dict(brief), dict(parts)):
                self.robot = self.served = None
                parts = {key: self.find(part, object) for key, part in parts.items()}
                self.streams.close()
                self.streams.enter_context(Streams(int(seed, 16)))
                self.build(Recipe(self.id, self.find(name, Robot), int(seed, 16), brief, parts))
                return PROTOCOL_VERSION
            case ("stop" | "refuse" as kind, None | str() as reason):
                # Collecting the robot closes the files that it left open.
                self.robot = self.served = None
                gc.collect()
                return self.on_end(kind, reason)
        when = " before a start" if self.robot is None and self.served is None else ""
        raise RobotFault(self.id, f"cannot do the job {reprlib.repr(job)}{when}")

    def build(self, recipe: Recipe) -> None:
        self.logbook = recipe.logbook
        if not issubclass(recipe.kind, ArrayRobot):
            self.robot = recipe.build()
            return
        recipe.ids, recipe.seeds = [recipe.robot], [recipe.seed]
        self.served = Served(recipe)

    def find(self, name: Any, base: type) -> Any:
        try:
            return find_class(name, base, self.classes)
        except BadInput as error:
            raise RobotFault(self.id, "cannot be started", str(error)) from None

    def success(self, number: int, result: Any) -> bytes:
        return round_trip(self.pack, (self.id, number, True, result), (self.id,), (result,))[0]

    def failure(self, about: int | str, fault: RobotFault) -> bytes:
        texts = [
            text.encode(errors="replace")[-_MAX_TEXT_BYTES:].decode(errors="ignore")
            for text in (fault.what, fault.details)
        ]
        answer: bytes = self.pack((self.id, about, False, texts))
        return answer


def serve(host: Host, endpoints: Endpoints) -> None:
    """Host one robot until this process is ended."""
    context, prefix = zmq.Context(), topic(host.id, host.token)
    jobs = new_socket(context, zmq.SUB, subscribe=prefix, **endpoints.curve)
    answers = new_socket(context, zmq.XPUB, **endpoints.curve)
    answers.connect(endpoints.answers)
    answers.recv()  # the broker's subscription: until it arrives, an answer would be dropped
    jobs.connect(endpoints.jobs)
    send = sender(answers)
    while True:
        send(host.answer(jobs.recv()[len(prefix) :]))
