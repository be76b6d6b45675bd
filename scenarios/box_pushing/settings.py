"""The settings of `box-pushing`."""

from random import Random
from typing import Any, Literal

from hubbub.agents.box_pushing.policies import LEARNERS
from hubbub.agents.box_pushing.tables import read_tables
from hubbub.agents.box_pushing.terms import Control, Rules, Source, Symmetry
from hubbub.agents.learners import Learner
from hubbub.base.bad_input import BadInput
from hubbub.base.section import Needs, setting, share
from hubbub.broker.record.learned import Learned
from hubbub.broker.settings import Settings
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.stock_robots import briefed, check_loaded, refuse_overrides, stock_ids

ROBOT_RADIUS_M = 0.15
_DEFAULT_STEPS = 500


def _learning_with(name: str) -> Needs:
    return {f"a pair that learns with learner={name}": lambda pair: pair.learns and pair.learner == name}


class BoxSettings(Settings):
    robots: int = setting(2, "Robots behind the box", least=1, most=2)
    radio: RadioSettings = setting(RadioSettings(airtime_s=0.02), "The radio")
    policy: Literal["learn", "scripted"] = setting("learn", "Learn what to do, or follow a fixed table")
    learner: Literal["table", "model", "interval", "q"] | type[Learner] = setting(
        "table",
        "The paper's table, our model of the reward, a learner of asrl's, or yours as file.py:Class",
        plugin=Learner,
        needs={"a pair that learns": lambda pair: pair.learns},
    )
    explore: float = share(
        0.25, "Share of the table learner's choices that are random", needs=_learning_with("table")
    )
    assume: list[Symmetry] = setting(
        ["mirror", "slant"],
        "Symmetries that the model learner takes for granted",
        needs=_learning_with("model"),
    )
    steps: int = setting(
        None,
        f"Steps of training, 11 s each: {_DEFAULT_STEPS}, or none for a scripted or loaded pair",
        least=0,
        most=10**7,
        needs={"policy=learn": lambda pair: pair.learns or not pair.steps},
    )
    test_poses: int = setting(
        30, "New places of the light on which the frozen pair is judged", least=1, most=10**5
    )

    sensing: Source = setting("shared", "Whose readings make a robot's state")
    reward: Source = setting("shared", "Whose readings make a robot's reward")
    control: Control = setting(
        "turns", "Who commands: each in turn, always robot 0, or nobody, so that each chooses for itself"
    )
    listen_s: float = setting(0.5, "Wait for a reading, and again for a command", least=0.001, most=5)

    box_length_m: float = setting(1.2, "The side that is pushed", least=0.6, most=5)
    box_depth_m: float = setting(0.2, "The other side", least=0.01, most=0.6)
    strength: float = setting(0.75, "A robot's force, as a share of what slides the box", least=0, most=100)
    speeds: list[float] = setting([1.0, 1.0], "Each robot's stride, as a share of 0.15 m", least=0, most=2)
    sensor_skews_deg: list[float] = setting(
        [0.0, 0.0], "How far left of the truth each robot sees the light", least=-90, most=90
    )
    speed_noise: float = setting(0.1, "Spread of a stride's length, as a share of it", least=0, most=0.5)
    heading_noise_deg: float = setting(3.0, "Spread of a stride's direction", least=0, most=30)
    bearing_noise_deg: float = setting(2.0, "Spread of the sensed direction of the light", least=0, most=90)
    distance_noise_m: float = setting(0.02, "Spread of the sensed distance to the light", least=0, most=1)

    def __post_init__(self) -> None:
        for key, values in {"speeds": self.speeds, "sensor_skews_deg": self.sensor_skews_deg}.items():
            if not self.robots <= len(values) <= 2:
                raise BadInput(f"{key} is {values}, but must list a number for each robot, left one first.")
        if self.load and self.policy == "scripted":
            raise BadInput("load gives tables in place of the script, so leave out policy.")
        if self.steps is None:
            self.steps = 0 if self.load or self.policy == "scripted" else _DEFAULT_STEPS
        self.learns = self.policy == "learn" and (self.steps > 0 or not self.load)
        self.listen_s = round(self.listen_s, 6)  # so that a step's three waits add up exactly
        super().__post_init__()
        refuse_overrides(self, [*Rules.__struct_fields__, "learner"])
        if self.saved:
            self._check_fit(self.saved)

    def _check_fit(self, saved: Learned) -> None:
        saved.check_scenario(self.load, "box-pushing")
        if (control := saved.about.get("control")) != self.control:
            raise BadInput(f"{self.load} was learned with control={control!s:.20}, so set that to load it.")
        if saved.version == 1:
            saved.robots = [best and {"best": best} for best in saved.robots]
        for robot in stock_ids(self):
            if robot >= len(saved.robots) or saved.robots[robot] is None:
                raise BadInput(f"{self.load} has no table for robot {robot}. Load a run in which it has one.")
        check_loaded(self, self._check_tables)

    def _check_tables(self, tables: Any) -> None:
        _, memory = read_tables(tables)
        kind = LEARNERS.get(self.learner)
        if self.steps and kind and not kind(Rules(**briefed(self, Rules)), Random(0)).can_resume(memory):
            raise ValueError(
                f"learner={self.learner} cannot go on from them. Set `learner` and `assume` as they were "
                "or, to judge them as they are, leave out steps"
            )
