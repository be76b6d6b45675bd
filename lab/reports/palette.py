"""Okabe and Ito's colours, which colour-blind readers can tell apart. Marks repeat what colours say."""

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

# Any other fate, such as `muted` or one from a user's stage, is grey.
FATE_COLOURS = {
    "delivered": BLUE,
    "garbled": GREEN,
    "lost": VERMILION,
    "dropped": VERMILION,
    "corrupted": VERMILION,
    "collided": ORANGE,
    "half_duplex": ORANGE,
    "jammed": PURPLE,
    "cut": PURPLE,
    "redundant": SKY,
}
