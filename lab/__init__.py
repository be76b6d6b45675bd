"""A lab for robot swarms that must communicate."""

# Every robot process imports this file, so each name loads on first use.
lazy from .agents import Act, Acts, ArrayRobot, Heard, Message, Robot, Turn, Turns
lazy from .agents.foraging.rewards import RewardRule
lazy from .agents.learners import Learner
lazy from .base.bad_input import BadInput
lazy from .base.section import setting
lazy from .broker.record.learned import read_learned
lazy from .broker.record.picture import Circle, Rectangle, Table
lazy from .broker.remote.joining import JoinFailed, join
lazy from .broker.remote.listening import Listen
lazy from .broker.settings import Settings
lazy from .broker.swarm import Swarm
lazy from .broker.world import Findings, World
lazy from .noise.radio.frame import Frame
lazy from .noise.radio.links.link import Link
lazy from .noise.radio.settings import RadioSettings
lazy from .noise.radio.stages.stage import Stage
lazy from .reports.writing import report
lazy from .rl.environment import parallel_env as parallel_env
lazy from .rl.vector import vector_env as vector_env
lazy from .runs.conformance import CheckFailed, check
lazy from .runs.result import Result, RunFailed
lazy from .runs.running import run
lazy from .scenarios.arena.arena import Arena
lazy from .scenarios.arena.rules import ArenaTask
lazy from .scenarios.arena.settings import ArenaSettings, BodySettings
lazy from .scenarios.arena.things import Box, Light, Patch
lazy from .scenarios.exchanges import Exchange, influence, information_bits, topographic_similarity
lazy from .settings.sections import checked_settings
lazy from .studies.merging import merge
lazy from .studies.replication import replicate
lazy from .studies.results.study import load_study
lazy from .studies.sweeping import sweep

# Without the environments, as `import *` must work without the pettingzoo extra.
__all__ = [
    "Act",
    "Acts",
    "Arena",
    "ArenaSettings",
    "ArenaTask",
    "ArrayRobot",
    "BadInput",
    "BodySettings",
    "Box",
    "CheckFailed",
    "Circle",
    "Exchange",
    "Findings",
    "Frame",
    "Heard",
    "JoinFailed",
    "Learner",
    "Light",
    "Link",
    "Listen",
    "Message",
    "Patch",
    "RadioSettings",
    "Rectangle",
    "Result",
    "RewardRule",
    "Robot",
    "RunFailed",
    "Settings",
    "Stage",
    "Swarm",
    "Table",
    "Turn",
    "Turns",
    "World",
    "check",
    "checked_settings",
    "influence",
    "information_bits",
    "join",
    "load_study",
    "merge",
    "read_learned",
    "replicate",
    "report",
    "run",
    "setting",
    "sweep",
    "topographic_similarity",
]
