"""A robot's end of the wire: takes jobs, has the robot do them, and answers."""

import gc
from collections.abc import Mapping
from itertools import starmap
from typing import Any

import zmq

from hubbub.agents import Act, Message, Robot, Turn
from hubbub.broker.jobs import MAX_ANSWER_BYTES, Recipe, Request, RobotFault, not_an_act, sendable
from hubbub.broker.wire import PROTOCOL_VERSION, Endpoints, new_socket, topic
from hubbub.noise.payload import UNSENDABLE, new_packer, unpack


class Host:
    """The protocol with no sockets: a job's bytes in, an answer's bytes out."""

    robot: Robot

    def __init__(self, robot_id: int, classes: Mapping[str, type]) -> None:
        """`classes` has all the code that the broker may name."""
        self.id, self.classes = robot_id, classes
        self.stopped = False
        self.last_number, self.last_answer = -1, b""
        self.pack = new_packer()

    def answer(self, job: bytes) -> bytes:
        """The broker sends a job again if its answer is late, so a job is done only the first time."""
        number, kind, *fields = unpack(job)
        if number > self.last_number:
            try:
                result = self.turn(*fields) if kind == "turn" else self.other(kind, *fields)
                self.last_answer = self.packed(number, result)
            except BaseException as error:
                fault = RobotFault.raised(self.id, error)
                text = [
                    part.encode(errors="replace")[-65536:].decode(errors="ignore") for part in fault.args[1:]
                ]
                self.last_answer = self.pack((self.id, number, False, text))
            self.last_number = number
        return self.last_answer

    def turn(self, time_s: float, senses: Any, heard: Any, reward: Any) -> Any:
        act = self.robot.on_turn(Turn(time_s, senses, tuple(starmap(Message, heard)), reward))
        if type(act) is not Act:
            raise not_an_act(self.id, act)
        return act.do, act.say, act.tell

    def other(self, kind: str, *fields: Any) -> Any:
        if kind == "ask":
            return Request(fields[0], [self.id], fields[1]).put_to(self.robot)
        if kind == "start":
            _, name, seed, brief, parts = fields
            parts = {key: self.classes[part] for key, part in parts.items()}
            self.robot = Recipe(self.id, self.classes[name], int(seed, 16), brief, parts).build()
            return PROTOCOL_VERSION
        # Collecting the robot closes the files that it left open.
        self.stopped = True
        vars(self).pop("robot", None)
        gc.collect()
        return None

    def packed(self, number: int, result: Any) -> bytes:
        try:
            answer: bytes = self.pack((self.id, number, True, result))
        except UNSENDABLE:
            sendable(self.id, result)
            raise
        if len(answer) > MAX_ANSWER_BYTES:
            sendable(self.id, result)
        return answer


def serve(robot_id: int, endpoints: Endpoints, classes: Mapping[str, type]) -> None:
    """Host one robot until this process is ended."""
    context, host, prefix = zmq.Context(), Host(robot_id, classes), topic(robot_id)
    jobs, answers = new_socket(context, zmq.SUB), new_socket(context, zmq.XPUB)
    answers.connect(endpoints.answers)
    answers.recv()  # the broker's subscription: until it arrives, an answer would be dropped
    jobs.subscribe(prefix)
    jobs.connect(endpoints.jobs)
    while True:
        answers.send(host.answer(jobs.recv()[len(prefix) :]))
