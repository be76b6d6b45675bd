"""The times and limits of unslotted CSMA-CA in IEEE 802.15.4 at 2.4 GHz."""

TURN_ROUND_NS, BETWEEN_FRAMES_NS = 192_000, 640_000
FLIGHT_NS = 1  # so that a frame is not sensed at the very instant at which it starts
BUSY_DB = 10  # above the sensitivity
MOST_BITS = 8 * 116
BITRATE_BPS = 250_000
_PERIOD_NS, _LISTEN_NS = 320_000, 128_000
_FIRST_EXPONENT, _LAST_EXPONENT = 3, 5


def backoff_ns(lot: float, backoffs: int) -> int:
    """Until the robot has listened to the channel."""
    periods = 1 << min(_FIRST_EXPONENT + backoffs, _LAST_EXPONENT)
    return int(lot * periods) * _PERIOD_NS + _LISTEN_NS
