"""How much traffic the radio takes. Each limit is about a gigabyte of memory."""

MAX_FRAMES = 2_000_000
MAX_RECEPTIONS = 10_000_000
MAX_HELD_RECEPTIONS = 50_000_000


class Overload(RuntimeError):
    """A run has passed one of the radio's limits."""


def check_frames(frames: int) -> None:
    if frames > MAX_FRAMES:
        raise Overload(
            f"more than {MAX_FRAMES:,} frames are on their way at once, which is the limit. "
            "Say less, or lower radio.repeats, radio.delay_s or radio.queue."
        )


def check_receptions(receptions: int) -> None:
    if receptions > MAX_RECEPTIONS:
        raise Overload(
            f"about {receptions:,} (sender, listener) pairs are in range at once, but the limit is "
            f"{MAX_RECEPTIONS:,}. Say less, spread the robots out, or lower radio.range_m."
        )


def check_held_receptions(receptions: int) -> None:
    if receptions > MAX_HELD_RECEPTIONS:
        raise Overload(
            f"the frames on their way have more than {MAX_HELD_RECEPTIONS:,} listeners, which is the limit. "
            "Say less, spread the robots out, or lower radio.range_m, radio.repeats or radio.delay_s."
        )
