"""Robots: state machines that know only what they sense and hear."""

from hubbub.agents.robot import Act, Message, Robot, Turn

__all__ = ["Act", "Message", "Robot", "Turn"]
