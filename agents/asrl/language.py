"""What robots and world both know before any learning: how much there is to say, sense and do."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import Literal

from msgspec import Struct

NONE = -1  # no order, no signal, nothing seen, or a blank slot

Slots = tuple[int, ...]  # how many words each slot of a phrase has
# The order (a leader's only), the step of the task, the context, and the action seen.
Senses = tuple[int, int, int, int]
BLIND: Senses = (NONE, 0, 0, NONE)


class Language(Struct, frozen=True):
    """Orders, signals and actions are all phrases, known by number. A basic language has one slot."""

    orders: Slots
    signals: Slots
    actions: Slots
    sensors: tuple[int, ...] = ()  # values of each; a context is the number whose digits they are
    steps: int = 1
    watch: Literal["none", "current", "previous"] = "none"
    compositional: bool = False

    @property
    def contexts(self) -> int:
        return prod(self.sensors)

    def is_signal(self, body: object) -> bool:
        return type(body) is int and 0 <= body < phrases(self.signals)

    @property
    def sights(self) -> range:
        """All that a robot can see another do."""
        return range(NONE, 0 if self.watch == "none" else phrases(self.actions))


class Rules(Struct, frozen=True):
    """The settings that a stock robot is briefed with."""

    broadcast_context: bool
    thrift: float = 0.0
    generalise: bool = False
    silence: Literal["wait", "input"] = "wait"
    eligibility: tuple[float, ...] = (1.0,)
    trace_decay: float = 0.0
    talkativeness: float = 0.0


def phrases(slots: Slots) -> int:
    """How many phrases these slots make. Any slot may be blank, but not all."""
    return prod(words + 1 for words in slots) - 1


@lru_cache(maxsize=2**15)
def words_of(phrase: int, slots: Slots) -> tuple[int, ...]:
    """The word in each slot. With one slot, that is the phrase's own number."""
    rest, words = phrase + 1, []
    for size in slots:
        words.append(rest % (size + 1) - 1)
        rest //= size + 1
    return tuple(words)


def phrase_of(words: Iterable[int], slots: Slots) -> int:
    phrase, place = -1, 1
    for word, size in zip(words, slots):
        phrase += (word + 1) * place
        place *= size + 1
    return phrase


def readings_of(context: int, sensors: Sequence[int]) -> list[int]:
    """Each sensor's value."""
    return [context // prod(sensors[:sensor]) % values for sensor, values in enumerate(sensors)]
