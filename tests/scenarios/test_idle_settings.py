import pytest

import hubbub

ASRL = {"max_iterations": 40}
SCRIPTED = {"policy": "scripted", "test_poses": 1}
TRAINED = {"steps": 20, "test_poses": 1}
SOCIAL = {"policy": "social", "pucks": 2}
LEARNING = {"minutes": 10, "pucks": 0}


class Driver(hubbub.Robot):
    def on_turn(self, turn):
        return hubbub.Act((0.1, 0.1))


ON_WHEELS = {"drive": "wheels", "robot": Driver}


@pytest.mark.parametrize(
    ("scenario", "usual", "idle", "waking"),
    [
        ("asrl", ASRL, {"reinforce_at": "end", "trace_decay": 1}, {"steps": 2}),
        ("asrl", ASRL, {"compositional": False}, {"slots": [2, 2]}),
        ("asrl", ASRL, {"context_mismatch": 0.5, "broadcast_context": True}, {"sensors": [2]}),
        ("asrl", ASRL, {"talkativeness": 1}, {"bystanders": 1}),
        ("asrl", ASRL, {"drift_s": 5}, {"drift_m": 5}),
        (
            "asrl",
            ASRL | {"robots": 1},
            {"signals": 9, "silence": "input", "leader": "rotating", "enrol": True},
            {"robots": 3},
        ),
        ("box-pushing", SCRIPTED, {"steps": 5, "learner": "q"}, {"policy": "learn"}),
        ("box-pushing", TRAINED | {"learner": "model"}, {"explore": 1}, {"learner": "table"}),
        ("box-pushing", TRAINED, {"assume": []}, {"learner": "model"}),
        ("foraging", SOCIAL, {"minutes": 1, "reward": "shared-only", "follow": 0}, {"policy": "learn"}),
        ("foraging", LEARNING | {"reward": "individual"}, {"imitation_payoff": 9}, {"reward": "shared"}),
        ("foraging", LEARNING, {"test_minutes": 0.1}, {"pucks": 2}),
        (
            "foraging",
            SOCIAL | ON_WHEELS | {"test_minutes": 0.2},
            {"wander_m": 1, "avoid_m": 0.5, "send_s": 9},
            {"robot": {0: Driver}},
        ),
        (
            "box-pushing",
            SCRIPTED | ON_WHEELS | {"attempt_steps": 3},
            {"bearing_noise_deg": 30, "speeds": [0.5], "listen_s": 1},
            {"robot": None},
        ),
    ],
)
def test_a_setting_is_said_to_have_no_effect_just_when_it_has_none(scenario, usual, idle, waking):
    def run(settings):
        result = hubbub.run(scenario, seed=0, transport="inline", **settings)
        return result.digest, {remark.split()[0] for remark in result.remarks if "no effect" in remark}

    digest, named = run(usual)
    assert (named, run(usual | idle)) == (set(), (digest, set(idle)))
    digest, named = run(usual | idle | waking)
    assert not named and digest != run(usual | waking)[0]
