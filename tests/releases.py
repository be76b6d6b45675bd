"""The samples under released/, and the changelog's upgrade steps for their code."""

import tomllib

from manual import ROOT, read_manual

RELEASED = ROOT / "tests/released"
RELEASES = sorted(path.parent for path in RELEASED.glob("*/runs"))
STEPS = tomllib.loads((RELEASED / "upgrades.toml").read_text(encoding="utf-8")).get("step", [])


def upgraded_manual(release, steps=STEPS):
    manual = read_manual(release)
    for step in steps:
        version, _, name = step["file"].partition("/")
        if version == release.name:
            assert step["old"] in manual[name], f"{step['file']} does not hold {step['old']!r}"
            manual[name] = manual[name].replace(step["old"], step["new"])
    return manual
