"""The figures that a study keeps of every run, besides its world's metrics."""

from typing import Any

from hubbub.runs.result import Result

_TOTALS = "sent", "frames", "bits", "energy_j", "channel_use"
_HEARD = "delivered", "garbled"


def figures_of(result: Result) -> dict[str, Any]:
    radio = result.radio
    has_latency = any(map(radio["fates"].get, _HEARD))
    own = {name: radio[name] for name in _TOTALS} | {
        "latency_s": radio["latency_s"]["mean"] if has_latency else None,
        "max_latency_s": radio["latency_s"]["max"] if has_latency else None,
    }
    return {"sim_s": result.sim_s} | {f"radio.{name}": value for name, value in own.items()}


def fates_of(result: Result) -> dict[str, int]:
    """A user's stage may name a fate anything."""
    counts: dict[str, int] = {}
    for fate, count in result.radio["fates"].items():
        is_taken = fate in _TOTALS or fate.endswith("latency_s") or not fate.isidentifier()
        name = f"radio.fate.{ascii(fate)[1:-1].strip()}" if is_taken else f"radio.{fate}"
        counts[name] = counts.get(name, 0) + count
    return counts
