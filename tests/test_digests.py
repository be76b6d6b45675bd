"""No result changes unnoticed. After an intended change: `python tests/test_digests.py [GROUP ...]`."""

import json
import math
import sys
from hashlib import sha256
from pathlib import Path

import pytest
from digests.cases import GROUPS

import hubbub
from hubbub.settings.sections import nested

PINS = Path(__file__).parent / "digests"
CASES = [(group, case) for group in GROUPS for case in GROUPS[group].cases]


def measured(group, settings):
    """The digest, and what it does not cover: the world's findings and the radio's counts."""
    settings = nested(GROUPS[group].settings, settings)
    result = hubbub.run(GROUPS[group].scenario, seed=1, transport="inline", **settings)
    radio = result.radio | {"fates": {fate: count for fate, count in result.radio["fates"].items() if count}}
    figures = {"digest": result.digest, "outcome": result.outcome, "metrics": result.metrics, "radio": radio}
    # A sum in another order may move a float's last bits.
    return json.loads(json.dumps(figures), parse_float=lambda text: float(f"{float(text):.9g}"))


def math_library():
    """A hash that tells apart machines whose `sin` and its like differ in the last bit."""
    functions = math.sin, math.cos, math.log, lambda x: math.atan2(x, 3), lambda x: math.hypot(x, 3)
    values = [function(number / 997) for function in functions for number in range(1, 7000)]
    return sha256(repr(values).encode()).hexdigest()[:16]


def pins_of(group):
    return json.loads((PINS / f"{group}.json").read_text())


@pytest.mark.parametrize(("group", "case"), CASES)
def test_a_run_gives_its_pinned_result(group, case):
    pins, result = pins_of(group), measured(group, GROUPS[group].cases[case])
    if result != pins.get(case) and pins.get("math library") not in (None, math_library()):
        pytest.skip("pinned on a machine whose sin and cos differ from this one's")
    assert result == pins.get(case), f"If that is intended: python tests/test_digests.py {group}"


@pytest.mark.parametrize("group", GROUPS)
def test_no_two_cases_pin_one_digest(group):
    digests = [pins_of(group)[case]["digest"] for case in GROUPS[group].cases]
    assert len(set(digests)) == len(digests)


def idle_settings(group, settings, digest):
    """The settings of a case without which its digest is the same, and which it therefore does not pin."""
    idle = []
    for key in settings:
        try:
            rest = {other: value for other, value in settings.items() if other != key}
            if measured(group, rest)["digest"] == digest:
                idle.append(key)
        except hubbub.BadInput:
            pass  # the others need it
    return idle


def repin(group):
    pins = {"math library": math_library()} if GROUPS[group].has_continuous_motion else {}
    for case, settings in GROUPS[group].cases.items():
        pins[case] = measured(group, settings)
        if idle := idle_settings(group, settings, pins[case]["digest"]):
            sys.exit(
                f"{group}, {case}: {', '.join(idle)} has no effect. Change the case in digests/cases.py."
            )
    lines = [f"{json.dumps(case)}: {json.dumps(pin)}" for case, pin in pins.items()]
    (PINS / f"{group}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    for name in sys.argv[1:] or GROUPS:
        repin(name)
