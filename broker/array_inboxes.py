"""Keeps what arrives for array robots until their next turns."""

from hubbub.noise.radio.receptions import Receptions


class ArrayInboxes:
    def __init__(self) -> None:
        self.waiting: list[Receptions] = []

    def add(self, receptions: Receptions) -> None:
        """The arrays become this object's, and their giver must not use them again."""
        self.waiting.append(receptions)
