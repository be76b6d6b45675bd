"""Loads matplotlib, whatever MPLBACKEND says. Reports only save figures, and use no backend of the user's."""

import os
import sys
from contextlib import suppress


def load_matplotlib() -> None:
    """Jupyter names its backend to every command that it starts, even those of another environment."""
    backend = os.environ.pop("MPLBACKEND", None)
    is_first = "matplotlib" not in sys.modules
    try:
        import matplotlib
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend and is_first:
        with suppress(ValueError):  # it is not installed here
            matplotlib.rcParams["backend"] = backend  # for the user's own figures
