"""The broker's end of saving, loading and freezing robots' tables. `contract` is the robots' end."""

from collections.abc import Callable, Sequence
from typing import Any

from hubbub.base.exact_json import tagged, untagged
from hubbub.broker.jobs import Batch, Replacement, Request, RobotFault, Transport
from hubbub.broker.record.contract import LOAD, SAVE, START_TEST
from hubbub.broker.swarm import Swarm


class Keeper:
    """A transport that passes jobs on to another, and keeps the latest copy of each robot's tables."""

    transport: Transport

    def __init__(self, swarm: Swarm) -> None:
        self.swarm = swarm
        self.tables: list[Any] = [None] * len(swarm.robots)
        self.refusals: dict[int, str] = {}  # why a robot's tables cannot be stored
        self.gathered_s: float | None = None  # the simulated time of the oldest copy
        self.remarks: list[str] = []
        self.before_turns: Callable[[], None] | None = None
        self._down: set[int] = set()
        self._is_testing = False

    @property
    def living(self) -> list[int]:
        return [robot for robot in self.swarm.robots if robot not in self._down]

    def load(self, transport: Transport, loaded: Sequence[Any]) -> None:
        """Take over robots that have just started, and give each the tables of its id."""
        self.transport = transport
        offered = {robot: tables for robot, tables in zip(self.swarm.robots, loaded) if tables is not None}
        deaf = [robot for robot, tables in offered.items() if not self._ask_one(robot, LOAD, tagged(tables))]
        if deaf and len(deaf) == len(offered):
            raise RobotFault(deaf[0], "has no method on_load, so it cannot take the tables that `load` names")
        if deaf:
            self.remarks.append(f"{robots_have(deaf)} no method on_load, and started with no tables.")

    def gather(self, robots: Sequence[int] | None = None) -> None:
        """Copy these robots' tables, or everyone's. In a test, those from its start stand."""
        if self._is_testing:
            return
        asked = self.living if robots is None else robots
        for robot, answer in zip(asked, self.transport.ask(Request(SAVE, asked, ()))):
            if answer is None:  # it is written in another language, and has only the wire's types
                answer = self._ask_one(robot, "tables"), None
            self.refusals.pop(robot, None)
            match answer:
                case (None, str(why)):
                    self.refusals[robot] = why
                case (tables, None):
                    self.tables[robot] = untagged(tables)
        if robots is None:
            self.gathered_s = self.swarm.now_s

    def turn(self, turns: Batch) -> Sequence[Any]:
        if self.before_turns:
            self.before_turns()
        return self.transport.turn(turns)

    def ask(self, request: Request) -> Sequence[Any]:
        if request.name == START_TEST:
            return self._start_test(request)
        if request.name == "thaw":
            self._is_testing = False
        return self.transport.ask(request)

    def replace(self, replacement: Replacement) -> None:
        robot = replacement.robot
        self._down.add(robot)
        if not self._is_testing:
            self.tables[robot] = None
            self.refusals.pop(robot, None)
        self.transport.replace(replacement)
        if replacement.recipe:
            self._down.remove(robot)
            if self._is_testing:
                self._ask_one(robot, "freeze")

    def _start_test(self, request: Request) -> Sequence[Any]:
        self.gather()
        self._is_testing = True
        restless = [robot for robot, is_so in zip(request.robots, self.transport.ask(request)) if is_so]
        if restless:
            remark = (
                f"{robots_have(restless)} no method on_freeze, and may have gone on learning in the test."
            )
            if remark not in self.remarks:
                self.remarks.append(remark)
        return self.transport.ask(Request("freeze", request.robots, ()))

    def _ask_one(self, robot: int, name: str, *arguments: Any) -> Any:
        return self.transport.ask(Request(name, [robot], arguments))[0]


def robots_have(robots: Sequence[int]) -> str:
    """The start of a sentence."""
    if len(robots) == 1:
        return f"Robot {robots[0]} has"
    return f"Robot {robots[0]} and {len(robots) - 1:,} more have"
