"""Whether a cell's runs agree with what a paper gives for it."""

from math import inf
from typing import Literal

import numpy as np

from hubbub.studies.results import statistics
from hubbub.studies.results.cells import Cell
from hubbub.studies.results.statistics import Estimate

Verdict = Literal["yes", "unsure", "NO", ""]

_MEAN_SHARE = 0.15
_CUT_OFF_SHARE = 0.05
_CONVERGED = 100  # the runs that a paper's `unconverged` came on top of
LEGEND = (
    f"A cell agrees if it meets the paper's claim, or its mean is within {_MEAN_SHARE:.0%} of the paper's\n"
    f"and its share of runs that never converged is within {100 * _CUT_OFF_SHARE:.0f} points.\n"
    "It is unsure if it does not, but its interval reaches that far."
)


def verdict(cell: Cell, metric: str) -> Verdict:
    """Empty if there is nothing to compare."""
    if not ((paper := cell.paper.get(metric)) and cell.runs):
        return ""
    mean, verdicts = cell.summary(metric).mean, list[Verdict]()
    if paper.claim and (paper.min, paper.max) != (None, None):
        verdicts.append(
            _within(mean, -inf if paper.min is None else paper.min, inf if paper.max is None else paper.max)
        )
    if not paper.claim and paper.mean is not None:
        margin = _MEAN_SHARE * abs(paper.mean)
        verdicts.append(_within(mean, paper.mean - margin, paper.mean + margin))
    if paper.unconverged is not None:
        outcomes, share = cell.outcomes, paper.unconverged / (_CONVERGED + paper.unconverged)
        cut_off = statistics.rate(np.repeat([1.0, 0.0], [outcomes["timed_out"], outcomes["finished"]]))
        verdicts.append(_within(cut_off, share - _CUT_OFF_SHARE, share + _CUT_OFF_SHARE))
    worst_first: tuple[Verdict, ...] = "NO", "unsure", "yes"
    return next((each for each in worst_first if each in verdicts), "")


def _within(estimate: Estimate, least: float, most: float) -> Verdict:
    value, low, high, _ = estimate
    if value is None:
        return "NO"
    if least - 1e-12 <= value <= most + 1e-12:
        return "yes"
    return "unsure" if low is None or high is None or (low <= most and least <= high) else "NO"
