"""Simulated time, which is whole nanoseconds."""

NS_PER_S = 10**9
NEVER_NS = 2**63 - 1


def to_ns(seconds: float) -> int:
    return round(float(seconds) * NS_PER_S)  # numpy's small types would overflow, or lose digits
