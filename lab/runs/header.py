"""Starts a trace with all that a replay must know of its run."""

from collections.abc import Mapping
from typing import Any, BinaryIO

from msgspec.structs import asdict

from hubbub.base.floor_plan import FloorPlan
from hubbub.broker.own_clocks import own_clocks
from hubbub.broker.record.stored_plan import stored_plan
from hubbub.broker.record.trace import Trace
from hubbub.broker.world import World
from hubbub.settings.plan import Plan


def new_trace(file: BinaryIO | None, plan: Plan, world: World, seed: int, command: str) -> Trace:
    if not file:
        return Trace()
    header: dict[str, Any] = {
        "scenario": plan.scenario,
        "seed": seed,
        "settings": plan.values,
        "command": command,
    }
    header |= {key: getattr(world, key) for key in ("robot_radius_m", "sense_names", "action_names")}
    header |= world.settings.body_for_replay()
    names = world.shape_names if isinstance(world.shape_names, Mapping) else {}
    header |= {"key": {**header.get("key", {}), **names}, "files": plan.files()}
    if clocks := own_clocks(world.settings.clocks, world.settings.robots, seed):
        header["clocks"] = asdict(clocks)
    if isinstance(plan.settings.floor_plan, FloorPlan):  # or it is a scenario's own setting
        header["floor_plan"] = stored_plan(plan.settings.floor_plan)
    return Trace(file, **header)
