"""Robots: state machines that know only what they sense and hear."""

from hubbub.agents.array_robot import Acts, ArrayRobot, Heard, Turns
from hubbub.agents.robot import Act, Message, Robot, Turn

__all__ = ["Act", "Acts", "ArrayRobot", "Heard", "Message", "Robot", "Turn", "Turns"]
