"""A quantity's name ends in its unit."""

UNITS = {"s": "s", "min": "min", "m": "m", "mps": "m/s", "rad": "rad", "deg": "°", "db": "dB", "kg": "kg"}
UNITS |= {"j": "J", "bps": "bit/s", "bits": "bits", "bytes": "bytes"}


def has_unit(name: str) -> bool:
    stem, _, suffix = name.rpartition("_")
    return bool(stem) and suffix in UNITS
