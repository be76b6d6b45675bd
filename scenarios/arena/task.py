"""What the settings of the shipped tasks in the arena have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import Any, ClassVar, Literal

from hubbub.agents import Robot
from hubbub.base.bad_input import BadInput
from hubbub.base.floor_plan import FloorPlan
from hubbub.base.section import setting
from hubbub.broker.settings import Settings
from hubbub.scenarios.arena.floor import Floor
from hubbub.scenarios.arena.settings import KEY, ArenaSettings, BodySettings
from hubbub.scenarios.arena.things import Obstacle


def behaviour_setting(default: Any, meaning: str, least: float, most: float) -> Any:
    """Declare a setting that only the basis behaviours read."""
    needs = {"a robot that uses the basis behaviours": lambda settings: settings.uses_behaviours}
    return setting(default, meaning, least=least, most=most, needs=needs)


class _OnFloor(ArenaSettings):
    """Is handed its floor, so that a map is read once however many arenas a run has."""

    floor: Floor = field()

    @cached_property
    def floor_plan(self) -> FloorPlan | None:
        return self.floor.plan


class FloorSettings(Settings):
    """A task puts out its own things, so it has only those of the arena's settings that it can honour."""

    tick_s: float = setting(0.25, "Time between two settings of the wheels", least=0.01, most=1)
    arena_m: float = setting(10.0, "Side of the walled square", least=1, most=1e4)
    obstacles: list[Obstacle] = setting([], "Each has x_m, y_m, length_m, depth_m, angle_rad, friction_n")
    body: BodySettings = setting(BodySettings(), "The robots' bodies")

    def arena(
        self, more_walls: Sequence[tuple[float, float, float, float]] = (), **things: Any
    ) -> ArenaSettings:
        """With this floor and these robots. `things` are any other of its settings."""
        floor, walls = self.floor, [*self.walls, *more_walls]
        if more_walls:
            plan = FloorPlan(walls)
            plan.map = floor.map
            floor = Floor(plan, self.arena_m)
        shared = {name: getattr(self, name) for name in ("robots", "map", "tick_s", "arena_m", "body")}
        return _OnFloor(floor=floor, walls=walls, **shared | things)

    @cached_property
    def floor(self) -> Floor:
        return Floor(self.floor_plan, self.arena_m)

    def body_for_replay(self) -> dict[str, Any]:
        return {"robot_radius_m": self.body.radius_m, "key": KEY}


class TaskSettings(FloorSettings):
    """Of a task whose robots may leave the driving to basis behaviours."""

    drive: Literal["behaviours", "wheels"] = setting(
        "behaviours", "Robots choose among basis behaviours, or get raw senses and drive as in `arena`"
    )
    wheeled_robot: ClassVar[type[Robot]]  # the stock robot that runs its behaviours itself

    @property
    def uses_behaviours(self) -> bool:
        if self.drive == "behaviours":
            return True
        kinds = map(self.own_class, range(self.robots))
        return any(kind is None or issubclass(kind, self.wheeled_robot) for kind in kinds)

    def gathered[T](self, kind: type[T], own: Mapping[str, Any]) -> T:
        """With each field from `own`, or else from the setting of its name, here or under `body`."""
        names = [name for name in kind.__annotations__ if name not in own]
        return kind(
            **own, **{name: getattr(self if hasattr(self, name) else self.body, name) for name in names}
        )

    def check_behaviours_have(self, sensors: Sequence[str], needs: Mapping[str, bool]) -> None:
        if not self.uses_behaviours:
            return
        body = self.body
        can_move = body.top_speed_mps > 0 and body.top_turn_radps > 0
        common = {
            f"body.sensors to include {', '.join(sensors)}": set(sensors) <= set(body.sensors),
            "body.top_speed_mps and body.top_turn_radps above 0": can_move,
        }
        for need, is_met in {**common, **needs}.items():
            if not is_met:
                raise BadInput(
                    f"the basis behaviours need {need}. Your own robots need not, with drive=wheels."
                )

    def spaces_on_wheels(self, arena: ArenaSettings) -> dict[str, Any]:
        spaces = arena.spaces_of_body()
        return spaces | {"senses": spaces["senses"] | {"just_placed": (0, 1)}}

    def body_for_replay(self) -> dict[str, Any]:
        return super().body_for_replay() | {"rays": self.body.fans if self.drive == "wheels" else {}}
