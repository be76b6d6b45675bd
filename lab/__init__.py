"""A lab for robot swarms that must communicate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hubbub.agents import Act, Message, Robot, Turn

# Every robot process imports this file, so all else loads on first use.
_HOMES = {
    "BadInput": "noise.bad_input",
    "CheckFailed": "conformance",
    "Circle": "broker.picture",
    "Findings": "broker.world",
    "Frame": "noise.frame",
    "RadioSettings": "noise.radio_settings",
    "Rectangle": "broker.picture",
    "Result": "result",
    "RunFailed": "result",
    "Settings": "broker.world",
    "Stage": "noise.stage",
    "Swarm": "broker.swarm",
    "Table": "broker.picture",
    "World": "broker.world",
    "check": "conformance",
    "parallel_env": "rl.environment",
    "replicate": "studies.replication",
    "report": "reports.writing",
    "run": "running",
    "setting": "noise.section",
    "sweep": "studies.sweeping",
}

__all__ = ["Act", "Message", "Robot", "Turn"]
__all__ += _HOMES

if TYPE_CHECKING:
    from hubbub.running import run as run


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hubbub' has no attribute {name!r}")
    return getattr(import_module(f"hubbub.{_HOMES[name]}"), name)
