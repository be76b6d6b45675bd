"""The array robots that we ship do what they claim, and no row of theirs cheats."""

import runpy

import pytest
from manual import ROOT

import hubbub

FLOCK = {"robot": f"{ROOT}/examples/flocking.py", "body": {"sensors": ["rays", "pose"]}}


def test_a_flock_has_one_digest_inline_and_over_tcp():
    settings = FLOCK | {"robots": 5, "steps": 40, "seed": 1, "sense_noise": {"lost": 0.1}}
    settings["body"] = FLOCK["body"] | {"ray_noise_m": 0.01, "pose_noise_rad": 0.1}
    settings["timeline"] = [{"at_s": 1, "until_s": 2, "crash": 1}]
    inline, apart = (hubbub.run("arena", transport=each, **settings) for each in ("inline", "tcp"))
    assert inline.digest == apart.digest and inline.radio["fates"]["delivered"] > 100


def test_one_call_of_the_network_serves_a_thousand_robots():
    torch = pytest.importorskip("torch")
    networked, batches = runpy.run_path(ROOT / "examples/network.py")["Networked"], []

    def note(module, inputs):
        if isinstance(module, torch.nn.Sequential):
            batches.append(len(inputs[0]))

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        result = hubbub.run("arena", robots=1000, steps=3, robot=networked, seed=1, transport="inline")
    assert batches == [1000] * 3 and result.metrics["distance_m"] > 0
