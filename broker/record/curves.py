"""A run's curves, in bounded memory: what its world plots, and what its robots log."""

from collections.abc import Iterable
from contextlib import suppress
from math import isfinite
from typing import Any

from hubbub.agents.robot import Logged
from hubbub.base.time import NS_PER_S
from hubbub.broker.extras import mean_by_name
from hubbub.broker.record.trace import Trace

MAX_CURVES = 64
MAX_POINTS = 200
_MAX_NAME = 200

Points = list[tuple[float, float]]  # time_s and value


class _Curve:
    """Once there are too many points, those in each span of time become one: their mean."""

    def __init__(self) -> None:
        self._shift = 0  # a span is 2 ** this many nanoseconds
        self._spans: dict[int, list[Any]] = {}  # each has a count, and the sums of times and values

    def add(self, now_ns: int, value: float) -> None:
        self._merge(now_ns >> self._shift, 1, now_ns, value)
        while len(self._spans) > MAX_POINTS:
            spans, self._spans, self._shift = self._spans, {}, self._shift + 1
            for span, sums in spans.items():
                self._merge(span >> 1, *sums)

    def _merge(self, span: int, count: int, times_ns: int, values: float) -> None:
        if sums := self._spans.get(span):
            sums[:] = sums[0] + count, sums[1] + times_ns, sums[2] + values
        else:
            self._spans[span] = [count, times_ns, values]

    def points(self) -> Points:
        return [
            (times_ns / count / NS_PER_S, values / count) for count, times_ns, values in self._spans.values()
        ]


class Curves:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._curves: dict[str, _Curve] = {}
        self._are_too_many = False

    def plot(self, now_ns: int, name: Any, value: Any) -> None:
        """What is no finite number is left out: a run must not fail for what it shows."""
        self._trace.picture("plot", now_ns, name, value)
        with suppress(TypeError, ValueError, OverflowError):
            if isfinite(value) and (curve := self._curves.get(name) or self._named(name)):
                curve.add(now_ns, float(value))

    def _named(self, name: Any) -> _Curve | None:
        name = str(name)[:_MAX_NAME].encode(errors="replace").decode()
        if name not in self._curves and len(self._curves) == MAX_CURVES:
            self._are_too_many = True
            return None
        return self._curves.setdefault(name, _Curve())

    def log(self, now_ns: int, entries: Iterable[Logged]) -> None:
        """Each name gets the mean of what was logged under it in this batch of turns."""
        for name, (mean, _) in mean_by_name(entries).items():
            self.plot(now_ns, name, mean)

    def points(self) -> dict[str, Points]:
        return {name: curve.points() for name, curve in self._curves.items()}

    def remarks(self) -> list[str]:
        if not self._are_too_many:
            return []
        return [f"Only the first {MAX_CURVES} curves were kept, which is the limit."]
