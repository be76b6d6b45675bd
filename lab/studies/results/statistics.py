"""Estimates with 95% intervals."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import ndtri, stdtrit
lazy from scipy.stats import CensoredData, binomtest, ecdf

from hubbub.studies.results.units import has_unit

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]
Limits = tuple[float, float]

_UPPER_QUANTILE = 0.975
NO_LIMITS = -math.inf, math.inf
_LEAST_PILE = 5
_ROUNDING = 1e-9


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


def limits_of(cells: Sequence[Numbers], name: str = "") -> Limits:
    """What a figure with these values can be, as far as they show: a count, a share or a correlation.

    An end at which most of a cell's values pile up is a limit too, as 2 bits is for four signals.
    """
    if not (cells := [values for values in cells if len(values)]):
        return NO_LIMITS
    least, most = float(min(map(np.min, cells))), float(max(map(np.max, cells)))
    is_small = -1 <= least <= most <= 1 and not has_unit(name)
    low = 0.0 if least >= 0 else -1.0 if is_small else -math.inf
    high = 0.0 if least < 0 and most <= 0 else 1.0 if is_small else math.inf

    def is_piled_on(end: float) -> bool:
        return any(np.count_nonzero(values == end) >= max(_LEAST_PILE, len(values) / 2) for values in cells)

    return least if is_piled_on(least) else low, most if is_piled_on(most) else high


def t_margin(spread: Any, n: Any) -> Any:
    """Half the width of Student's t interval for a mean, from the values' standard deviation."""
    return stdtrit(n - 1, _UPPER_QUANTILE) * spread / np.sqrt(n)


def mean(values: Numbers, limits: Limits = NO_LIMITS) -> Estimate:
    """With Student's t interval, cut off at what is possible."""
    n = len(values)
    if n < 2:
        return Estimate(float(values[0]) if n else None, None, None, n)
    centre, margin = float(values.mean()), float(t_margin(values.std(ddof=1), n))
    low, high = max(centre - margin, limits[0]), min(centre + margin, limits[1])
    return Estimate(centre, min(low, centre), max(high, centre), n)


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
    # At 0 it is Clopper and Pearson's bound, for the runs that ended, that none outlasts this time.
    none_left = 1 - (1 - _UPPER_QUANTILE) ** (1 / max(1, int((~cut_off).sum())))
    high = np.fmin.accumulate(np.where(share == 0, none_left, band.high.probabilities))
    low = np.where(np.isnan(band.low.probabilities), share, band.low.probabilities)
    return Survival(curve.quantiles, share, low, np.nan_to_num(high, nan=1.0), len(times))


def median(curve: Survival) -> Estimate:
    """The first times at which the curve, and each edge of its band, is down to a half.

    If the curve stays at exactly a half until a later run ends, the median lies midway, as it usually does.
    """

    def first_at_or_below(shares: Numbers, level: float) -> float | None:
        reached = curve.times[shares <= level]
        return float(reached[0]) if len(reached) else None

    value, low, high = (
        first_at_or_below(each, 0.5 + _ROUNDING) for each in (curve.share, curve.low, curve.high)
    )
    if value is not None and (below := first_at_or_below(curve.share, 0.5 - _ROUNDING)) is not None:
        value = (value + below) / 2
    return Estimate(value, low, high, curve.n)
