"""What can become of a frame at a listener, as the numbers that tables and traces hold."""

# A trace stores these numbers, so new fates go at the end.
NAMES = (
    "delivered",
    "flat_battery",
    "collided",
    "half_duplex",
    "corrupted",
    "cut",
    "out_of_range",
    "not_addressed",
    "muted",
    "overflow",
    "too_long",
    "channel_busy",
    "jammed",
    "dropped",
    "lost",
    "crashed",
    "redundant",
    "in_flight",
    "garbled",
)
(
    DELIVERED,  # or, until the frame arrives, still on its way
    FLAT_BATTERY,
    COLLIDED,
    HALF_DUPLEX,
    CORRUPTED,
    CUT,  # while a frame is on the air, it reaches the listeners whose fates come before this
    OUT_OF_RANGE,
    NOT_ADDRESSED,
    MUTED,
    OVERFLOW,
    TOO_LONG,
    CHANNEL_BUSY,
    JAMMED,
    DROPPED,
    LOST,
    CRASHED,
    REDUNDANT,
    IN_FLIGHT,
    GARBLED,
) = range(len(NAMES))


class FateNames:
    """Ours, and then those that users' stages have given in this run."""

    def __init__(self) -> None:
        self.names = list(NAMES)
        self._codes = {name: code for code, name in enumerate(NAMES)}

    def code(self, name: str) -> int:
        if name not in self._codes:
            self._codes[name] = len(self.names)
            self.names.append(name)
        return self._codes[name]
