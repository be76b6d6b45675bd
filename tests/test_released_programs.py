"""A program that follows a release's manual keeps working, but for the changelog's upgrade steps."""

import json
import warnings
from importlib import import_module

import pytest
from manual import ROOT, as_param, read_manual, run_sample, samples_of
from real_processes import inline_digest, listening
from releases import RELEASED, RELEASES, STEPS, upgraded_manual

import hubbub

TOP_LEVEL = """Act BadInput CheckFailed Circle Findings Frame JoinFailed Learner Listen Message RadioSettings
Rectangle Result Robot RunFailed Settings Stage Swarm Table Turn World check join load_study parallel_env
replicate report run setting sweep"""
HOMES = {
    "hubbub.agents": [],
    "hubbub.broker": [],
    "hubbub.noise": [],
    "hubbub.scenarios": [],
    "hubbub.agents.foraging.terms": ["Behaviour", "Cue", "Senses"],
    "hubbub.broker.trace_reader": ["Frames", "TraceReader"],
    "hubbub.scenarios.asrl.measures": ["cross_play"],
}


def outdated_samples():
    """Those that test_docs.py does not run already, as part of today's manual."""
    known, outdated = samples_of(read_manual(ROOT)), []
    for release in RELEASES:
        for sample in samples_of(upgraded_manual(release)):
            if sample not in known:
                known.append(sample)
                outdated.append(as_param(sample, f"{release.name}/{sample}"))
    return outdated


@pytest.mark.parametrize("sample", outdated_samples())
def test_a_released_manuals_code_runs(sample, tmp_path):
    run_sample(sample, tmp_path)


def test_each_upgrade_step_is_in_the_changelog():
    changelog = " ".join((ROOT / "CHANGELOG.md").read_text(encoding="utf-8").split())
    assert [step for step in STEPS if step["changelog"] not in changelog] == []


def test_an_upgrade_step_changes_the_samples_that_use_its_file_and_no_others():
    step = {"file": "0.1.0/examples/gossip.py", "old": "self.highest", "new": "self.top"}
    before, after = (samples_of(upgraded_manual(RELEASED / "0.1.0", steps)) for steps in ([], [step]))
    changed = {str(sample) for sample in after if sample not in before}
    assert changed == {"examples/gossip.py-python", "examples/gossip.py-sh", "docs/chatter.md-sh"}


def test_the_top_level_names_are_there_and_not_deprecated():
    with warnings.catch_warnings(action="error", category=DeprecationWarning):
        assert [name for name in TOP_LEVEL.split() if not callable(getattr(hubbub, name, None))] == []
    assert set(TOP_LEVEL.split()) - set(hubbub.__all__) == {"parallel_env"}  # which needs an extra


@pytest.mark.parametrize("path", HOMES)
def test_a_documented_module_is_the_real_home_of_its_names(path):
    module = import_module(path)
    assert module.__name__ == path
    assert [name for name in HOMES[path] if getattr(module, name).__module__ != path] == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_key_file_as_a_release_wrote_it_joins_a_run(release, tmp_path):
    stored = json.loads((release / "spent-keys.json").read_text())
    with listening(tmp_path, stored["robots"], robots=3, steps=5) as (run, key_file):
        live = json.loads(key_file.read_text())
        of_this_run = {
            key: live[key] for key in ("jobs", "answers", "broker_key", "public_key", "secret_key")
        }
        (copy := tmp_path / "copy.json").write_text(json.dumps(stored | of_this_run))
        hubbub.join(copy)
    assert run.result().digest == inline_digest(robots=3, steps=5)
