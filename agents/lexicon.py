"""A robot's words, for a robot that both speaks and listens."""

from collections.abc import Callable
from operator import index
from random import Random
from typing import Any

import msgspec

from hubbub.agents.learners import Learner, checked_choice


class Words(msgspec.Struct):
    """A lexicon as it is saved. An entry is None where nothing has paid."""

    says: list[int | None]  # a signal for each meaning
    hears: list[int | None]  # a meaning for each signal


def read_words(tables: Any, meanings: int, signals: int) -> Words:
    """Raises ValueError or msgspec's ValidationError."""
    words = msgspec.convert(tables, Words)
    for name, cues, outputs in ("says", meanings, signals), ("hears", signals, meanings):
        entries = getattr(words, name)
        if len(entries) != cues or not all(each is None or 0 <= each < outputs for each in entries):
            raise ValueError(f"`{name}` needs {cues} entries, each None or from 0 to {outputs - 1}")
    return words


class Lexicon:
    """Two learners, which are paid alike: what it finds out as a listener, it goes by as a speaker."""

    def __init__(
        self, learner: Callable[[int, Random], Learner], meanings: int, signals: int, rng: Random
    ) -> None:
        self._says, self._hears = learner(signals, rng), learner(meanings, rng)
        self.is_frozen = False

    def signal(self, meaning: int) -> int:
        return self._choose(self._says, meaning)

    def meaning(self, signal: int) -> int:
        return self._choose(self._hears, signal)

    def _choose(self, learner: Learner, cue: int) -> int:
        best = learner.best(cue) if self.is_frozen else None
        return checked_choice(learner, cue) if best is None else index(best)

    def learn(self, meaning: int, signal: int, reward: float, cost: float = 0.0) -> None:
        """`cost` is that of saying the signal.

        A pair that is paid counts against its rivals, or synonyms and homonyms would never die out.
        """
        if self.is_frozen:
            return
        lessons = (self._says, meaning, signal, reward - cost), (self._hears, signal, meaning, reward)
        for learner, cue, output, worth in lessons:
            if worth >= 0.5 and (rival := learner.best(cue)) not in (None, output):
                learner.learn(cue, rival, 0.0)
            learner.learn(cue, output, min(max(worth, 0.0), 1.0))

    def coin(self, meaning: int) -> int:
        """As `signal`, for a speaker that gets no verdict: it keeps a word that it has made up."""
        is_new, signal = self._says.best(meaning) is None, self.signal(meaning)
        if is_new:
            self.learn(meaning, signal, 1.0)
        return signal

    def tables(self) -> dict[str, list[int | None]]:
        def entries(learner: Learner, cues: int) -> list[int | None]:
            return [None if best is None else index(best) for best in map(learner.best, range(cues))]

        says, hears = self._says, self._hears
        return {"says": entries(says, hears.outputs), "hears": entries(hears, says.outputs)}

    def load(self, tables: Any) -> None:
        words = read_words(tables, self._hears.outputs, self._says.outputs)
        for learner, entries in (self._says, words.says), (self._hears, words.hears):
            for cue, output in enumerate(entries):
                if output is not None:
                    learner.teach(cue, output)
