"""The few things that a world can show. A trace stores their fields in this order."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

# Roles rather than colours, so that every viewer can keep to its own palette.
Tint = Literal["floor", "grey", "blue", "orange", "green", "yellow", "red", "purple"]


class Circle(Struct, frozen=True, array_like=True, gc=False, tag="circle"):
    x_m: float
    y_m: float
    radius_m: float
    tint: Tint = "grey"
    label: str = ""


class Rectangle(Struct, frozen=True, array_like=True, gc=False, tag="rectangle"):
    """Placed by its centre, and turned anticlockwise about it."""

    x_m: float
    y_m: float
    width_m: float
    height_m: float
    angle_rad: float = 0.0
    tint: Tint = "grey"
    label: str = ""


Shape = Circle | Rectangle


class Table(Struct, frozen=True):
    """Something learned, such as a lexicon or a policy. A later table of the same title replaces it."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
