"""What an environment is made from: a plan whose run is one episode, its agents, and their codec."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any

from hubbub.agents import Robot
from hubbub.base.bad_input import BadInput
from hubbub.broker.world import World
from hubbub.rl.codec import Codec
from hubbub.rl.robots import Agent, Policy, deployed
from hubbub.rl.row_codec import RowCodec
from hubbub.rl.spaces import Spaces, spaces_of
from hubbub.settings.plan import Plan, Scenario, check_seed, make_plan
from hubbub.settings.sections import flattened

RENDER_MODES = ["human", "rgb_array"]
_OPTIONS = "agents", "message_numbers", "nearest", "render_mode"
_MOST_NUMBERS, _MOST_NEAREST = 4096, 1000


@dataclass
class Setup:
    plan: Plan
    settings: dict[str, Any]  # with which a run is an episode, by their dotted keys
    agents: list[int]
    codec: Codec | RowCodec
    goal: str | None
    render_mode: str | None

    @property
    def names(self) -> list[str]:
        return [f"robot_{robot}" for robot in self.agents]

    @cached_property
    def place_of(self) -> dict[int, int]:
        """Each agent's row, by its id."""
        return {robot: place for place, robot in enumerate(self.agents)}

    @property
    def has_others(self) -> bool:
        return len(self.agents) < self.plan.settings.robots

    @property
    def modules_in_use(self) -> Callable[[], AbstractContextManager[Any]]:
        """With none of a user's own, a step is spared the switch."""
        return self.plan.modules.in_use if self.plan.modules.loaded else nullcontext

    def new_world(self, agent: type[Robot] = Agent) -> World:
        """With settings of its own, as a world may change them."""
        settings = deepcopy(self.plan.settings)
        settings.robot = _robot_setting(self.plan, dict.fromkeys(self.agents, agent))
        return replace(self.plan, settings=settings).new_world()

    def as_robot(self, policy: Policy | Mapping[str, Policy]) -> Any:
        """The setting `robot` with which this policy, or each agent's own, acts in a run."""
        if not isinstance(policy, Mapping):
            return _robot_setting(self.plan, dict.fromkeys(self.agents, deployed(self.codec, policy)))
        if missing := [name for name in self.names if name not in policy]:
            raise BadInput(f"there is no policy for {missing[0]}.")
        kinds = (deployed(self.codec, policy[name]) for name in self.names)
        return _robot_setting(self.plan, dict(zip(self.agents, kinds)))


def set_up(scenario: Scenario, given: Mapping[str, Any]) -> Setup:
    if "seed" in given:
        raise BadInput("an environment takes its seed later, as in env.reset(seed=1).")
    settings = {key: value for key, value in flattened(given).items() if key.partition(".")[0] != "robot"}
    if len(settings) < len(flattened(given)) and given.get("agents") is None:
        raise BadInput(
            "robot is set, but your code acts for every robot. Leave it out, or name your `agents`."
        )
    first = make_plan(
        scenario, {"robot": Agent, **given} if given.get("agents") is None else given, options=_OPTIONS
    )
    options, agents = first.options, _agents(first)
    settings = {key: value for key, value in settings.items() if key not in options}
    defaults = flattened(spaces_of(first.new_world()).defaults)
    settings = {key: value for key, value in defaults.items() if key not in first.given} | settings
    plan = make_plan(scenario, settings | {"robot": _robot_setting(first, dict.fromkeys(agents, Agent))})
    spaces, robots = _amended(spaces_of(plan.new_world()), options), plan.settings.robots
    if (mode := options.get("render_mode")) not in (None, *RENDER_MODES):
        raise BadInput(f"render_mode is {mode!r:.60}, but must be None, human or rgb_array.")
    codec = Codec(spaces, robots) if spaces.nearest is None else RowCodec(spaces, robots, plan.settings.radio)
    return Setup(plan, settings, agents, codec, spaces.goal, mode)


def _agents(plan: Plan) -> list[int]:
    everyone = range(plan.settings.robots)
    if (given := plan.options.get("agents")) is None:
        return list(everyone)
    try:
        return sorted({everyone.index(robot) for robot in given or [None]})
    except TypeError, ValueError:
        raise BadInput(f"agents is {given!r:.60}, but must list ids from 0 to {everyone[-1]}.") from None


def _robot_setting(plan: Plan, agents: dict[int, type[Robot]]) -> Any:
    """One class for all, or else a class by id, with the plan's own for those that are no agents."""
    if len(agents) == plan.settings.robots and len(alike := set(agents.values())) == 1:
        return alike.pop()
    kinds = (agents.get(robot) or plan.settings.own_class(robot) for robot in range(plan.settings.robots))
    return {str(robot): kind for robot, kind in enumerate(kinds) if kind}


def _amended(spaces: Spaces, options: Mapping[str, Any]) -> Spaces:
    if (numbers := options.get("message_numbers")) is not None:
        places = range(checked_count("message_numbers", numbers, 0, _MOST_NUMBERS))
        spaces.says = dict.fromkeys(map(str, places), (-1, 1))
    if (nearest := options.get("nearest")) is not None:
        if spaces.nearest is None:
            raise BadInput(
                "nearest is for robots that drive their wheels. Here each sender has its own place."
            )
        spaces.nearest = checked_count("nearest", nearest, 0, _MOST_NEAREST)
    return spaces


def checked_count(name: str, count: Any, least: int, most: int) -> int:
    if isinstance(count, bool) or not hasattr(count, "__index__") or not least <= count <= most:
        raise BadInput(f"{name} is {count!r:.60}, but must be a whole number from {least} to {most:,}.")
    return int(count)


def seed_or_any(seed: Any) -> int:
    return secrets.randbits(62) if seed is None else check_seed(seed)


def seed_after(seed: int) -> int:
    """Of the next episode."""
    return Random(seed).getrandbits(63)
