"""Where the robots are, as users' stages and links see it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Places = Sequence[Sequence[float]] | NDArray[np.float64]


class Space(NamedTuple):
    """Until a world moves them, all robots stand at the origin and face along x."""

    robots: int
    places: NDArray[np.float64]
    headings_rad: NDArray[np.float64]
