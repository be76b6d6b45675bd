"""The runs of one combination of settings, and what they estimate."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from hubbub.settings.plan import run_command
from hubbub.studies.define.design import Design
from hubbub.studies.results import statistics
from hubbub.studies.results.rows import OUTCOMES, Row
from hubbub.studies.results.statistics import Estimate, Flags, Limits, Numbers, Survival

# A time is a metric of `World.censored`: for a run that was cut off, it is only a lower bound.
Kind = Literal["rate", "time", "number"]

_NOT_RUN = -1
_FINISHED, _TIMED_OUT, _FAILED = range(len(OUTCOMES))


@dataclass(frozen=True)
class Summary:
    """One metric in one cell. Failed runs, and runs without a finite value, are in none of these.

    Of a time, `mean`, `min`, `max` and `difference` cover finished runs alone; `median` covers all.
    """

    mean: Estimate  # of a rate, the share that were true
    min: float | None
    max: float | None
    median: Estimate | None  # Kaplan–Meier, of a time
    difference: Estimate | None  # this cell minus its baseline, seed by seed


class Cell:
    def __init__(
        self, design: Design, number: int, kinds: dict[str, Kind], limits: dict[str, Limits]
    ) -> None:
        """`kinds` and `limits` are the study's, by metric."""
        self.number, self._design, own = number, design, design.cells[number]
        self.label, self.variant, self.settings = design.label(own), own.variant, own.settings
        self.coordinates = own.coordinates  # the settings, with "variant" if the cell has a name
        self.paper, self.slow, self.planned = own.paper, own.slow, own.runs
        # The cells that it is compared with, each by what it has in place of this one's own, in words.
        self.baselines: dict[str, Cell] = {}
        # The one that was named, or else that along the last varied setting.
        self.baseline: Cell | None = None
        self.first_failure: Row | None = None
        self.checksum = 0  # of its rows, in any order
        self._kinds, self._limits = kinds, limits
        # By seed, so that cells pair up and a run takes a few bytes.
        self._outcomes = np.full(own.runs, _NOT_RUN, np.int8)
        self._values: defaultdict[str, Numbers] = defaultdict(partial(np.full, own.runs, np.nan))

    @property
    def outcomes(self) -> dict[str, int]:
        """How many runs finished, timed out and failed."""
        return {name: int(np.count_nonzero(self._outcomes == code)) for code, name in enumerate(OUTCOMES)}

    @property
    def runs(self) -> int:
        """How many of the planned runs are done."""
        return sum(self.outcomes.values())

    def seeds(self, outcome: str) -> list[int]:
        """Of the runs that finished, timed out or failed."""
        numbers = np.flatnonzero(self._outcomes == OUTCOMES.index(outcome))
        return [self._design.seed + number for number in numbers.tolist()]

    def with_figures(self) -> Flags:
        """For each planned run, whether it is done and did not fail."""
        return np.isin(self._outcomes, (_FINISHED, _TIMED_OUT))

    def slowest(self, metric: str, most: int) -> list[tuple[int, float]]:
        """The seeds and values of the finished runs with the largest values."""
        values = np.where(self._outcomes == _FINISHED, self._values[metric], np.nan)
        largest = np.argsort(-values, kind="stable")[:most].tolist()
        return [
            (self._design.seed + each, values.item(each)) for each in largest if np.isfinite(values[each])
        ]

    def command(self, seed: int) -> str:
        """The shell command that repeats a run, in the folder that the sweep was run in."""
        return run_command(self._design.scenario, self._design.settings | self.settings, seed, "inline")

    def values(self, metric: str) -> Numbers:
        """What the metric's mean is taken over, in order of seed."""
        values = self._by_seed(metric)
        return values[np.isfinite(values)]

    def lacks(self, metric: str) -> bool:
        """Whether it has runs, none of which failed or gave the metric."""
        return bool(self.runs and not self.first_failure and np.isnan(self._values[metric]).all())

    def survival(self, metric: str) -> Survival:
        times = self._values[metric]
        known = np.isfinite(times)
        return statistics.survival(times[known], self._outcomes[known] == _TIMED_OUT)

    def summary(self, metric: str) -> Summary:
        kind, values = self._kinds.get(metric), self.values(metric)
        return Summary(
            mean=statistics.rate(values) if kind == "rate" else statistics.mean(values, self._limits[metric]),
            min=float(values.min()) if len(values) else None,
            max=float(values.max()) if len(values) else None,
            median=statistics.median(self.survival(metric)) if kind == "time" else None,
            difference=self.minus(self.baseline, metric) if self.baseline else None,
        )

    def minus(self, other: Cell, metric: str) -> Estimate:
        """Seed by seed."""
        pairs = min(self.planned, other.planned)
        gaps = self._by_seed(metric)[:pairs] - other._by_seed(metric)[:pairs]
        gaps = gaps[np.isfinite(gaps)]
        if self._kinds.get(metric) == "rate":
            return statistics.rate_difference(gaps)
        low, high = self._limits[metric]
        return statistics.mean(gaps, (low - high, high - low))

    def _by_seed(self, metric: str) -> Numbers:
        values = self._values[metric]
        counted = self._outcomes == _FINISHED if self._kinds.get(metric) == "time" else True
        return np.where(counted & np.isfinite(values), values, np.nan)

    def _add(self, number: int, row: Row) -> None:
        self._outcomes[number] = OUTCOMES.index(row.outcome)
        self.checksum ^= hash(repr((row.seed, row.outcome, row.metrics, row.error, row.digest)))
        if row.outcome == "failed":
            self.first_failure = self.first_failure or row
            return
        for metric, value in row.metrics.items():
            self._values[metric][number] = value
