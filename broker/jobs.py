"""What the engine needs from the robots, and how a robot can fail it."""

import traceback
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random
from typing import Any, Final, Protocol

from msgspec import Struct
from msgspec.structs import replace

from hubbub.agents import Acts, Message, Robot, Turns
from hubbub.agents.robot import Logged
from hubbub.base.payload import MAX_DEPTH, UNSENDABLE, checked, copied, is_too_deep, pack, unpack
from hubbub.broker.record.contract import REQUESTS

MAX_ANSWER_BYTES = 2**20

# An `Act` as it comes off the wire. It stays a tuple, as an object for each would slow every turn.
PlainAct = tuple[Any, tuple[Any, ...], tuple[tuple[int, Any], ...]]
SAY: Final = 1


def message_in(act: PlainAct) -> Any:
    """What an act says or tells: None, its one body, or all of them."""
    _, say, tell = act
    bodies = (*say, *(body for _, body in tell))
    return bodies[0] if len(bodies) == 1 else bodies or None


class RobotFault(Exception):
    """A robot broke, or broke the rules. `what` continues the sentence "robot 3 ..."."""

    def __init__(self, robot: int, what: str, details: str = "") -> None:
        super().__init__(robot, what, details)
        self.robot, self.what, self.details = robot, what, details

    @classmethod
    def raised(cls, robot: int, error: BaseException) -> RobotFault:
        """For an error caught just outside the robot's own code."""
        if isinstance(error, RobotFault):
            return error
        inside = error.__traceback__ and error.__traceback__.tb_next
        details = "".join(traceback.format_exception(type(error), error, inside))
        what = "exited" if isinstance(error, SystemExit) else f"raised {type(error).__name__}"
        return cls(robot, what, details)


@lru_cache(maxsize=16)
def _are_stock(classes: tuple[type, ...]) -> bool:
    return all(kind.__module__.startswith("hubbub.") for kind in classes)


class Recipe(Struct):
    """How to make one robot, or one object for array robots, of which `robot` is the first.

    `brief` is plain data; `parts` are the classes that belong in it.
    """

    robot: int
    kind: type[Robot]
    seed: int
    brief: dict[str, Any]
    parts: dict[str, type]
    # Only for array robots: the number by which turns name them, and arrays of their ids and seeds.
    group: int | None = None
    ids: Any = None
    seeds: Any = None
    logbook: list[Logged] = []  # the transport's, for the robot to log in

    @property
    def classes(self) -> tuple[type, ...]:
        return self.kind, *self.parts.values()

    @property
    def is_stock(self) -> bool:
        return _are_stock(self.classes)

    def apart(self) -> list[Recipe]:
        """A recipe for each of its robots."""
        if self.ids is None:
            return [self]
        rows = [(self.ids[row : row + 1], self.seeds[row : row + 1]) for row in range(len(self.ids))]
        return [
            replace(self, robot=int(ids[0]), seed=int(seeds[0]), ids=ids, seeds=seeds, logbook=[])
            for ids, seeds in rows
        ]

    @property
    def full_brief(self) -> dict[str, Any]:
        return (copied(self.brief) if self.brief else {}) | self.parts

    def build(self) -> Robot:
        """A plain robot."""
        robot = self.kind.__new__(self.kind)
        robot.id, robot.rng, robot.brief = self.robot, Random(self.seed), self.full_brief
        robot._logbook = self.logbook
        robot.__init__()  # type: ignore[misc]
        return robot


class Share(Struct, gc=False):
    """The turns of one group of array robots."""

    group: int
    name: str  # of their class
    robots: Any  # an array of ids
    turns: Turns
    answers: list[tuple[Any, Acts]] = []  # the transport puts here each object's robots and checked acts


class Batch(Struct, gc=False):
    """One instant's turns of plain robots, as columns. The answer is a `PlainAct` from each."""

    time_s: float
    robots: Sequence[int]
    senses: Sequence[Any]
    heard: Sequence[tuple[Message, ...]]
    rewards: Sequence[Any]
    own_times_s: Sequence[float] | None = None  # what the robots' clocks read, unless all are right
    # The transport puts here, by robot and unchecked, whatever an act has beyond a `PlainAct`.
    extras: dict[int, dict[Any, Any]] = {}
    shares: Sequence[Share] = ()  # the turns of array robots
    logged: Sequence[Logged] = ()  # the transport puts here what these robots have logged

    @property
    def messages(self) -> int:
        """How many the robots heard."""
        return sum(map(len, self.heard))


class Request(Struct):
    """A call of `on_<name>(*arguments)`. The answer is what each robot returns, or None."""

    name: str
    robots: Sequence[int]
    arguments: tuple[Any, ...]

    def put_to(self, robot: Robot) -> Any:
        if self.name in REQUESTS:
            return REQUESTS[self.name](robot, *self.arguments)
        method = getattr(robot, f"on_{self.name}", None)
        return method(*copied(self.arguments)) if method else None


class Replacement(Struct):
    """End a robot if it lives, then start the recipe's, if there is one."""

    robot: int
    recipe: Recipe | None


Job = Batch | Request | Replacement


class Transport(Protocol):
    """Carries jobs to the robots. Each method raises `RobotFault` if one of them fails."""

    def turn(self, turns: Batch) -> Sequence[Any]: ...

    def ask(self, request: Request) -> Sequence[Any]: ...

    def replace(self, replacement: Replacement) -> None: ...


def not_an_act(robot: int, answer: object) -> RobotFault:
    return RobotFault(robot, f"returned {type(answer).__name__} from on_turn, which must return an Act")


def sendable(robot: int, answer: Any) -> Any:
    """The answer as the wire would give it, or a fault that says why it cannot be sent."""
    try:
        plain = checked(answer)
    except UNSENDABLE as error:
        raise RobotFault(robot, f"answered with something that cannot be sent ({error})") from None
    if len(packed := pack(plain)) > MAX_ANSWER_BYTES:
        raise RobotFault(robot, f"answered with {len(packed):,} bytes, but the limit is {MAX_ANSWER_BYTES:,}")
    return plain


def round_trip(
    pack: Callable[[Any], bytes], record: Any, robots: Sequence[int], answers: Sequence[Any]
) -> tuple[bytes, Any]:
    """A record that holds these robots' answers, packed and as a receiver gets it. Faults name the robot."""
    try:
        plain = unpack(packed := pack(record))
    except UNSENDABLE:
        _check_each(robots, answers)
        raise
    if len(packed) > MAX_DEPTH and (len(packed) > MAX_ANSWER_BYTES or is_too_deep(plain)):
        _check_each(robots, answers)
    return packed, plain


def _check_each(robots: Sequence[int], answers: Sequence[Any]) -> None:
    for robot, answer in zip(robots, answers):
        sendable(robot, answer)
