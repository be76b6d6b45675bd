"""The settings of `box-pushing`."""

import math
from functools import cached_property
from random import Random
from typing import Any, Literal

from hubbub.agents.behaviours.pushing import RAY_DEG
from hubbub.agents.box_pushing.on_wheels import WheeledPusher
from hubbub.agents.box_pushing.policies import LEARNERS
from hubbub.agents.box_pushing.tables import parts_of
from hubbub.agents.box_pushing.terms import AHEAD, SECTORS, Build, Control, Rules, Source, Symmetry
from hubbub.agents.learners import Learner
from hubbub.base.bad_input import BadInput
from hubbub.base.section import Needs, setting, share
from hubbub.broker.record.learned import Learned
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.arena.settings import BodySettings
from hubbub.scenarios.arena.task import TaskSettings, behaviour_setting
from hubbub.scenarios.stock_robots import briefed, check_loaded, refuse_overrides, stock_ids

_STEPS_A_ROBOT = {"given": 1000, "learned": 4000}
_USUAL_SIGNALS = 3
_LEAST_RAY = 1.3  # in radii, to meet the box at 60°
_BODY = BodySettings(
    radius_m=0.15,
    sensors=["rays", "whiskers", "light"],
    ray_m=0.3,
    whiskers_rad=[0.61, -0.61],
    ray_noise_m=0.002,
    light_noise=0.03,
)
_LEARNING: Needs = {"a team that learns": lambda team: team.learns}


def _learning_with(name: str) -> Needs:
    return {f"a team that learns with learner={name}": lambda team: team.learns and team.learner == name}


class BoxSettings(TaskSettings):
    wheeled_robot = WheeledPusher

    robots: int = setting(2, "Robots behind the box", least=1, most=8)
    radio: RadioSettings = setting(RadioSettings(airtime_s=0.02), "The radio")
    policy: Literal["learn", "scripted"] = setting("learn", "Learn what to do, or follow a fixed table")
    learner: Literal["table", "model", "interval", "q"] | type[Learner] = setting(
        "table",
        "The paper's table, our model of the reward, a learner of asrl's, or yours as file.py:Class",
        plugin=Learner,
        needs=_LEARNING,
    )
    explore: float = share(
        0.25, "Share of the table learner's choices that are random", needs=_learning_with("table")
    )
    untried: float = setting(
        0.6,
        "What it takes an untried command to be worth",
        least=-100,
        most=100,
        needs=_learning_with("table"),
    )
    assume: list[Symmetry] = setting(
        ["mirror"], "Symmetries that the model learner takes for granted", needs=_learning_with("model")
    )
    likeness: float = share(
        0.8,
        "How alike it expects the three pushes to be, and the two ways to stand",
        needs=_learning_with("model"),
    )
    optimism: float = setting(
        1.5,
        "Standard deviations that it adds to a worth in training, and takes off after",
        least=0,
        most=100,
        needs=_learning_with("model"),
    )
    prior_variance: float = setting(
        2.0,
        "Of each of its weights, as a share of a reward's",
        least=1e-3,
        most=1e3,
        needs=_learning_with("model"),
    )
    steps: int = setting(
        None,
        "Steps of training, 11 s each: {given} a robot, {learned} to learn the protocol too, "
        "or none for a scripted or loaded team".format(**_STEPS_A_ROBOT),
        least=0,
        most=10**7,
        needs={"policy=learn": lambda team: team.learns or not team.steps},
    )
    test_poses: int = setting(30, "New starts on which the frozen team is judged", least=1, most=10**5)

    sensing: Source = setting("shared", "Whose readings make a robot's state")
    reward: Source = setting("shared", "Whose readings make a robot's reward")
    turn_reward: float = setting(
        0.5,
        "The reward, in strides, for turning a degree towards the light",
        least=0,
        most=100,
        needs=_LEARNING,
    )
    control: Control = setting(
        "turns", "Who commands: each in turn, always robot 0, or nobody, so that each chooses for itself"
    )
    protocol: Literal["given", "learned"] = setting(
        "given", "A command names a behaviour, or is a signal whose hearer must learn what to do"
    )
    signals: int | None = setting(None, f"Of a learned protocol; unset, {_USUAL_SIGNALS}", least=1, most=100)
    placebo: Literal["signals"] | None = setting(
        None, "Control: a commander says one of its earlier signals in place of the one that it chose"
    )
    listen_s: float = behaviour_setting(
        0.5, "Wait for a reading, and again for a command", least=0.001, most=5
    )
    knows_end: bool | None = setting(
        None, "Robots sense which end of the box they found; unset, only scripted and model ones do"
    )

    box_length_m: float = setting(
        None, "The side that is pushed; unset, 2.3 m, or longer for over six robots", least=0.6, most=10
    )
    box_depth_m: float = setting(0.2, "The other side", least=0.01, most=10)
    strength: float = setting(0.75, "A robot's force, as a share of what slides the box", least=0, most=100)
    arena_m: float = setting(
        None, "Side of the walled square; unset, room for any attempt", least=1, most=1e4
    )
    box_start: tuple[float, float, float] | None = setting(
        None,
        "The box's [x, y, heading] as an attempt starts; unset, mid-floor if that is free, or at random",
        least=-1e6,
        most=1e6,
    )
    keep_order: bool = setting(
        None, "Robots start in the order of their ids, from the left; unset, only if loaded tables learned so"
    )
    start_gap_m: float = setting(0.1, "The most that a robot starts behind the box", least=0, most=10)
    start_turn_deg: float = setting(20.0, "The most that it starts turned from the box", least=0, most=180)
    light_m: float = setting(3.0, "From the box to the light, give or take a sixth", least=1, most=100)
    light_within_deg: float = setting(
        60.0, "The most that the light is off the box's heading", least=0, most=180
    )
    goal_m: float = setting(0.5, "The box is delivered within this of the light", above=0, most=100)
    attempt_steps: int = setting(60, "Steps after which an attempt has failed", least=1, most=10**6)

    body: BodySettings = setting(_BODY, "The robots' bodies")
    sector_deg: float = setting(36.0, "Between two of the five light sensors", least=5, most=72)
    stride_m: float = setting(0.15, "The length of a push", least=0.01, most=1)
    slant_deg: float = behaviour_setting(25.0, "The angle of a push to the left or right", least=0, most=60)
    speeds: list[float] = behaviour_setting(
        [1.0], "Each robot's stride, as a share of stride_m", least=0, most=2
    )
    sensor_skews_deg: list[float] = behaviour_setting(
        [0.0], "How far left of the truth each robot sees the light", least=-90, most=90
    )
    speed_noise: float = behaviour_setting(
        0.1, "Spread of a stride's length, as a share of it", least=0, most=0.5
    )
    heading_noise_deg: float = behaviour_setting(3.0, "Spread of a stride's direction", least=0, most=30)
    bearing_noise_deg: float = behaviour_setting(0.0, "Spread added to the light's bearing", least=0, most=90)
    distance_noise_m: float = behaviour_setting(0.0, "Spread added to the light's distance", least=0, most=1)

    def __post_init__(self) -> None:
        for key, values in {"speeds": self.speeds, "sensor_skews_deg": self.sensor_skews_deg}.items():
            # A lone robot takes the first of a pair's, so that it can be the control in a study of pairs.
            if len(values) not in (1, max(2, self.robots)):
                raise BadInput(f"{key} is {values}, but must list a number for each robot, or one for all.")
        if self.load and self.policy == "scripted":
            raise BadInput("load gives tables in place of the script, so leave out policy.")
        self._settle_protocol()
        if self.steps is None:
            trains = self.policy == "learn" and not self.load
            self.steps = _STEPS_A_ROBOT[self.protocol] * self.robots if trains else 0
        if self.keep_order is None:
            saved = self.saved  # those of version 1 were all learned in order
            self.keep_order = bool(saved and (saved.version == 1 or saved.about.get("keep_order")))
        self.box_length_m = self.box_length_m or round(max(2.3, 0.3 * self.robots + 0.4), 1)
        self.arena_m = self.arena_m or float(
            math.ceil(2.4 * self.light_m + self.box_length_m + self.box_depth_m)
        )
        self.learns = self.policy == "learn" and (self.steps > 0 or not self.load)
        self.listen_s = round(self.listen_s, 6)  # so that a step's three waits add up exactly
        super().__post_init__()
        self._check_body()
        refuse_overrides(
            self, [*Rules.__struct_fields__, "learner", "knows_end", "build", "trains", "script"]
        )
        if self.saved:
            self._check_fit(self.saved)

    def _settle_protocol(self) -> None:
        if self.protocol == "given":
            if self.signals or self.placebo:
                raise BadInput(f"{'signals' if self.signals else 'placebo'} needs protocol=learned.")
            return
        self.signals = self.signals or _USUAL_SIGNALS
        for key, value, why in (
            ("policy", "scripted", "a script's commands have given meanings"),
            ("learner", "model", "its model knows what each command means"),
            ("control", "none", "nobody would send a signal"),
        ):
            if getattr(self, key) == value:
                raise BadInput(f"protocol=learned cannot go with {key}={value}, as {why}.")

    @cached_property
    def rules(self) -> Rules:
        return Rules(**briefed(self, Rules))

    @cached_property
    def stock_knows_end(self) -> bool:
        if self.knows_end is not None:
            return self.knows_end
        if self.saved:
            return self.saved.about.get("knows_end") is True
        return self.policy == "scripted" or self.learner == "model"

    def knows_end_of(self, robot: int) -> bool:
        """A user's robot gets a sixth sense only if that is asked for."""
        return bool(self.knows_end) if self.own_class(robot) else self.stock_knows_end

    @property
    def light_rad(self) -> list[float]:
        fan_rad = [math.radians((AHEAD - sector) * self.sector_deg) for sector in range(len(SECTORS))]
        return self.body.light_rad or fan_rad

    def build(self, robot: int) -> Build:
        own = {
            "whisker_rad": self.body.whiskers_rad[0],
            "speed": self.speeds[robot % len(self.speeds)],
            "sensor_skew_deg": self.sensor_skews_deg[robot % len(self.sensor_skews_deg)],
        }
        return self.gathered(Build, own)

    def _check_body(self) -> None:
        body = self.body
        if 2 * body.radius_m * self.robots > self.box_length_m:
            raise BadInput(
                f"box_length_m is {self.box_length_m:g}, but {self.robots} robots need "
                f"{2 * body.radius_m * self.robots:g} m to stand side by side."
            )
        left_rad, *others_rad = body.whiskers_rad
        do_rays_reach = body.ray_m >= _LEAST_RAY * body.radius_m
        are_whiskers_fit = others_rad == [-left_rad] and 0.1 <= left_rad <= 0.78
        self.check_behaviours_have(
            _BODY.sensors,
            {
                f"body.rays to be a multiple of {360 // RAY_DEG}": body.rays % (360 // RAY_DEG) == 0,
                f"body.ray_m to be at least {_LEAST_RAY} × body.radius_m": do_rays_reach,
                "body.whiskers_rad to be [a, -a], with a from 0.1 to 0.78": are_whiskers_fit,
            },
        )

    def _check_fit(self, saved: Learned) -> None:
        saved.check_scenario(self.load, "box-pushing")
        if (control := saved.about.get("control")) != self.control:
            raise BadInput(f"{self.load} was learned with control={control!s:.20}, so set that to load it.")
        if (signals := saved.about.get("signals")) != self.signals:
            protocol = f"learned signals={signals!s:.20}" if signals else "given"
            raise BadInput(f"{self.load} was learned with protocol={protocol}, so set that to load it.")
        if (saved.about.get("knows_end") is True) != self.stock_knows_end:
            raise BadInput(f"{self.load} was not learned with this knows_end, so leave that out to load it.")
        if saved.version == 1:
            saved.robots = [best and {"best": best} for best in saved.robots]
        for robot in stock_ids(self):
            if robot >= len(saved.robots) or saved.robots[robot] is None:
                raise BadInput(f"{self.load} has no table for robot {robot}. Load a run in which it has one.")
        check_loaded(self, self._check_tables)

    def _check_tables(self, tables: Any) -> None:
        kind = LEARNERS.get(self.learner)
        for layout, _, memory in parts_of(tables, self.rules):
            if self.steps and kind and not kind(self.rules, layout, Random(0)).can_resume(memory):
                raise ValueError(
                    f"learner={self.learner} cannot go on from them. Set `learner`, `assume` and `likeness` "
                    "as they were or, to judge them as they are, leave out steps"
                )
