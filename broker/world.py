"""What a scenario is made of: a world, and its findings."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar

import simpy

from hubbub.agents import Robot
from hubbub.broker.copies import Copies
from hubbub.broker.record.picture import Shape, Table
from hubbub.broker.settings import Settings
from hubbub.broker.swarm import Swarm
from hubbub.noise.sensing import flip


@dataclass
class Findings:
    """What a world's `run` returns."""

    metrics: dict[str, Any] = field(default_factory=dict)  # numbers, booleans or None
    timed_out: bool = False  # cut off before its goal
    tables: Sequence[Table] = ()
    remarks: Sequence[str] = ()
    learned: Any = None  # plain data, which `--out` keeps in learned.json beside the robots' tables


Story = Generator[simpy.Event, Any, Findings]


class World:
    """A scenario's rules. Subclass it, annotate `settings` with your own class, and write `run`.

    The first line of the docstring describes the scenario in `hubbub list`.
    """

    settings: Settings
    stock_robot: ClassVar[type[Robot]] = Robot
    # Metrics that a timed-out run gives only a lower bound for, so that statistics treat them as censored.
    censored: ClassVar[tuple[str, ...]] = ()
    # For the replay: the robots' size, a name for each part of their senses, and one for each integer `do`.
    robot_radius_m = 0.1
    sense_names: Sequence[str] = ()
    action_names: Sequence[str] = ()
    # And what its shapes stand for, as {"orange circle": "puck"}. "rim" is that of a marked robot.
    shape_names: Mapping[str, str] = {}

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @classmethod
    def check_room(cls, settings: Any) -> None:
        """Raise BadInput if a run could not set out its things. Called once for a run, or a study's cell."""

    def run(self, swarm: Swarm) -> Story:
        """A SimPy process: yield `swarm.turn`, `swarm.wait` and `swarm.ask`, and return the findings."""
        raise NotImplementedError(f"{type(self).__name__} needs a method run(self, swarm)")

    def robot_class(self, robot: int) -> type[Robot]:
        """The class of a robot for which the user gave none."""
        return self.stock_robot

    def brief(self, robot: int) -> dict[str, Any]:
        """What a robot is told when it starts. Values are plain data, or classes."""
        return {}

    def about_tables(self) -> dict[str, Any]:
        """What the robots' tables mean nothing without. It is saved with them, at any time in a run."""
        return {}

    def spaces(self) -> dict[str, Any] | None:
        """What agents that learn outside hubbub can sense, do and say. docs/pettingzoo.md has the keys."""
        return self.settings.spaces_of_body()

    def in_copies(self, seeds: Sequence[int]) -> Copies | None:
        """The rules of `run` for a copy a seed, if they are written for arrays."""
        return None

    def misread(self, senses: Any, rng: Random) -> Any:
        """A wrong reading in place of this one, for `sense_noise.flipped`."""
        return flip(senses)

    def draw(self) -> list[Shape]:
        """The picture now, without the robots, back to front. Called only while a trace is written."""
        return []
