"""Log-normal fading. A frame's fade at a listener is a function of one keyed draw."""

from functools import cache
from math import erfc, exp, log10, pi, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from hubbub.noise.radio.air import State

# Fades stop at four standard deviations, which this share stay within, so that a frame's reach has a bound.
_FADES_KEPT = 0.999968
FADE_BINS = 256


def farthest_m(state: State) -> NDArray[np.float64]:
    """For each equal bin of the draws, how far the best of them carries. Most pairs need no closer look."""
    stretch: NDArray[np.float64] = 10 ** (state.shadowing_db / state.db_a_decade * _sigmas_of_bins())
    return state.reach_m * stretch * (1 + 1e-9)


@cache
def _sigmas_of_bins() -> NDArray[np.float64]:
    return np.array([NormalDist().inv_cdf(_FADES_KEPT * (1 + each) / FADE_BINS) for each in range(FADE_BINS)])


def carries(state: State, distance_m: float, drawn: float) -> bool:
    """Whether a frame with this draw gets so far in the open."""
    if not distance_m or not state.reach_m:
        return not distance_m
    needed_db = state.db_a_decade * log10(distance_m / state.reach_m)
    return drawn * _FADES_KEPT >= _share_below(needed_db / state.shadowing_db)


def fade_db(state: State, drawn: float) -> float:
    """By Newton's method, which from 0 cannot overshoot."""
    sigmas = 0.0
    for _ in range(50):
        step = (drawn * _FADES_KEPT - _share_below(sigmas)) * sqrt(2 * pi) * exp(sigmas * sigmas / 2)
        sigmas += step
        if abs(step) < 1e-6:  # the error that is left is about its square
            break
    return state.shadowing_db * sigmas


def _share_below(sigmas: float) -> float:
    return erfc(-sigmas / sqrt(2)) / 2
