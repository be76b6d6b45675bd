"""The moves of the thesis's robots, as commands to their motors."""

from collections.abc import Iterable

# Speed and turn, in units of SPEED_MPS and TURN_RADPS.
MOVES = {"spin": (0, 2), "straight": (1, 0), "left": (1, 1), "right": (1, -1), "back": (-1, 0)}
SPEED_MPS, TURN_RADPS = 0.1, 0.6
PACES = {"slow": 0.5, "": 1.0, "fast": 2.0}
SPANS_S = {"short": 1.0, "": 2.0, "long": 3.0}
KINDS = MOVES, PACES, SPANS_S  # of words, in the order of a phrase's slots


def motor_command(words: Iterable[str]) -> tuple[float, float, float]:
    """Its speed_mps, turn_radps and seconds. What no word settles is straight, and middling."""
    (speed, turn), pace, span_s = MOVES["straight"], PACES[""], SPANS_S[""]
    for word in words:
        speed, turn = MOVES.get(word, (speed, turn))
        pace, span_s = PACES.get(word, pace), SPANS_S.get(word, span_s)
    return speed * pace * SPEED_MPS, turn * pace * TURN_RADPS, span_s
