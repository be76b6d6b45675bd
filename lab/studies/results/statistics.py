"""Estimates with 95% intervals. scipy takes a second to load, so each function imports what it needs."""

import math
import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import ndtri, stdtrit
lazy from scipy.stats import CensoredData, binomtest, ecdf

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

_UPPER_QUANTILE = 0.975


class Estimate(NamedTuple):
    """A figure with its 95% interval, from `n` runs or pairs. What the data cannot give is None."""

    value: float | None
    low: float | None
    high: float | None
    n: int


class Survival(NamedTuple):
    """A Kaplan–Meier curve: the share of runs still going just after each time, with its 95% band."""

    times: Numbers
    share: Numbers
    low: Numbers
    high: Numbers
    n: int


def mean(values: Numbers) -> Estimate:
    """With Student's t interval."""
    n = len(values)
    if n < 2:
        return Estimate(float(values[0]) if n else None, None, None, n)
    centre = float(values.mean())
    margin = float(stdtrit(n - 1, _UPPER_QUANTILE) * values.std(ddof=1) / math.sqrt(n))
    return Estimate(centre, centre - margin, centre + margin, n)


def rate(truths: Numbers) -> Estimate:
    """The share of ones among zeros and ones, with Wilson's interval."""
    n, ones = len(truths), int(np.count_nonzero(truths))
    if not n:
        return Estimate(None, None, None, 0)
    low, high = binomtest(ones, n).proportion_ci(method="wilson")
    return Estimate(ones / n, float(low), float(high), n)


def rate_difference(differences: Numbers) -> Estimate:
    """For pairs that differ by -1, 0 or 1, with Bonett and Price's interval.

    A t interval would have no width whenever every pair agrees.
    """
    n = len(differences)
    if not n:
        return Estimate(None, None, None, 0)
    gained, lost = ((np.count_nonzero(differences == sign) + 1) / (n + 2) for sign in (1, -1))
    centre, value = float(gained - lost), float(differences.mean())
    margin = float(ndtri(_UPPER_QUANTILE)) * math.sqrt((gained + lost - centre**2) / (n + 2))
    return Estimate(value, max(-1, centre - margin), min(1, centre + margin), n)


def survival(times: Numbers, cut_off: Flags) -> Survival:
    """For times of which some are only lower bounds. The band is Greenwood's, on the log-log scale."""
    if not len(times):
        return Survival(times, times, times, times, 0)
    curve = ecdf(CensoredData.right_censored(times, cut_off)).sf
    with warnings.catch_warnings(action="ignore"):  # the band is undefined where the curve is 0 or 1
        band = curve.confidence_interval(method="log-log")
    share = curve.probabilities
    # At 0 the band keeps its last top, and so does not claim that every run must end by then.
    high = np.fmin.accumulate(np.where(share == 0, np.nan, band.high.probabilities))
    low = np.where(np.isnan(band.low.probabilities), share, band.low.probabilities)
    return Survival(curve.quantiles, share, low, np.nan_to_num(high, nan=1.0), len(times))


def median(curve: Survival) -> Estimate:
    """The first times at which the curve, and each edge of its band, is down to a half."""

    def crossing(shares: Numbers) -> float | None:
        reached = curve.times[shares <= 0.5 + 1e-9]
        return float(reached[0]) if len(reached) else None

    return Estimate(crossing(curve.share), crossing(curve.low), crossing(curve.high), curve.n)
