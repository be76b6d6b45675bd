"""The broker's end of saving, loading and freezing robots' tables. `contract` is the robots' end."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hubbub.base.exact_json import tagged, untagged
from hubbub.broker.jobs import Batch, Replacement, Request, RobotFault, Transport
from hubbub.broker.record.contract import (
    GIVE_PIECE,
    LOAD,
    MAX_TABLES_BYTES,
    PIECE_BYTES,
    SAVE,
    START_TEST,
    TAKE_PIECE,
    parcel_of,
    tables_in,
)
from hubbub.broker.swarm import Swarm


class Keeper:
    """A transport that passes jobs on to another, and keeps the latest copy of each robot's tables."""

    transport: Transport

    def __init__(self, swarm: Swarm) -> None:
        self.swarm = swarm
        self.is_wanted = True  # false if nobody will look at the tables, as in a sweep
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
        deaf = [robot for robot, tables in offered.items() if not self._give(robot, tables)]
        if deaf and len(deaf) == len(offered):
            raise RobotFault(deaf[0], "has no method on_load, so it cannot take the tables that `load` names")
        if deaf:
            self.remarks.append(f"{robots_have(deaf)} no method on_load, and started with no tables.")

    def _give(self, robot: int, tables: Any) -> bool:
        """Tells whether the robot took them."""
        parcel = parcel_of(tables)
        for start in range(0, len(parcel), PIECE_BYTES):
            end = start + PIECE_BYTES
            if not (taken := self._ask_one(robot, TAKE_PIECE, parcel[start:end], end >= len(parcel))):
                # None is from a robot that is written in another language, and knows no parcels.
                return taken is None and bool(self._ask_one(robot, LOAD, tagged(tables)))
        return True

    def gather(self, robots: Sequence[int] | None = None) -> None:
        """Copy these robots' tables, or everyone's. In a test, those from its start stand."""
        if self._is_testing or not self.is_wanted:
            return
        asked = self.living if robots is None else robots
        for robot, answer in zip(asked, self.transport.ask(Request(SAVE, asked, ()))):
            self.refusals.pop(robot, None)
            match answer:
                case None:  # it is written in another language, and has only the wire's types
                    with _reading_tables_of(robot):
                        self.tables[robot] = untagged(self._ask_one(robot, "tables"))
                case (None, str(why)) if why:
                    self.refusals[robot] = why
                case (bytes(first), int(size)) if size <= MAX_TABLES_BYTES:
                    self.tables[robot] = self._fetch(robot, first, size)
        if robots is None:
            self.gathered_s = self.swarm.now_s

    def _fetch(self, robot: int, first: bytes, size: int) -> Any:
        parcel = bytearray(first)
        with _reading_tables_of(robot):
            for start in range(PIECE_BYTES, size, PIECE_BYTES):
                parcel += self._ask_one(robot, GIVE_PIECE, start)
            return tables_in(parcel)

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


@contextmanager
def _reading_tables_of(robot: int) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise RobotFault(robot, f"gave tables that cannot be read ({error!s:.200})") from None


def robots_have(robots: Sequence[int]) -> str:
    """The start of a sentence."""
    if len(robots) == 1:
        return f"Robot {robots[0]} has"
    return f"Robot {robots[0]} and {len(robots) - 1:,} more have"
