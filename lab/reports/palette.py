"""Okabe and Ito's colours, which colour-blind readers can tell apart. Marks repeat what colours say."""

from collections.abc import Mapping

BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY = "#1f2937", "#8a94a3"
WALL_COLOUR, UNKNOWN_COLOUR = "#4b5563", "#ccd2db"

SERIES = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK, GREY)

TINTS = {
    "floor": "#f1f3f6",
    "grey": "#b4bcc8",
    "blue": SKY,
    "orange": ORANGE,
    "green": GREEN,
    "yellow": "#f0e442",
    "red": VERMILION,
    "purple": PURPLE,
}

_USUAL_FATES = {
    "delivered": BLUE,
    "garbled": GREEN,
    "lost": VERMILION,
    "dropped": VERMILION,
    "corrupted": VERMILION,
    "collided": ORANGE,
    "jammed": PURPLE,
    "cut": PURPLE,
    "redundant": SKY,
}
_UNDRAWN_FATES = "out_of_range", "not_addressed"
# From Paul Tol's muted scheme, which is also meant for colour-blind readers.
_SPARE = "#332288", "#882255", "#117733", "#999933", "#aa4499", "#44aa99", "#661100", "#000000"
FATE_COLOURS = (*dict.fromkeys(_USUAL_FATES.values()), *_SPARE)


def fate_colours(counts: Mapping[str, int]) -> dict[str, str]:
    """A colour apiece for the fates that occur, as far as they go. Any other is grey."""
    colours = {"delivered": BLUE}
    occurring = [fate for fate, count in counts.items() if count and fate not in _UNDRAWN_FATES]
    for fate, colour in _USUAL_FATES.items():
        if fate in occurring and colour not in colours.values():
            colours[fate] = colour
    return colours | dict(zip((fate for fate in occurring if fate not in colours), _SPARE))
