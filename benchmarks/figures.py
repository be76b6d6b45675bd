"""What every benchmark gives: measured figures, each beside its target."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass
class Figure:
    what: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)

    def __str__(self) -> str:
        value = f"{self.value:,.0f}" if abs(self.value) >= 100 else f"{self.value:.3g}"
        limits = (("≥", self.at_least), ("≤", self.at_most))
        target = " ".join(f"{sign} {limit:,g}" for sign, limit in limits if limit is not None)
        return f"| {self.what} | {value} {self.unit} | {target}{' (missed)' if self.missed else ''} |"


def main(measure: Callable[[], Iterable[Figure]]) -> None:
    """Print a Markdown table as the figures come, and exit with status 1 if any misses its target."""
    print("| What | Measured | Target |\n| --- | --- | --- |")
    missed = False
    for figure in measure():
        print(figure, flush=True)
        missed |= figure.missed
    sys.exit(int(missed))
