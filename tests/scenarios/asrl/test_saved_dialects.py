import json

import pytest

from hubbub import BadInput
from hubbub.scenarios.asrl.measures import cross_play

LANGUAGES = {
    "basic": {},
    "generalised": {"concepts": 4, "sensors": [2, 2], "irrelevant_sensors": 1, "generalise": True},
    "compositional": {"slots": [2, 2]},
    "sequences": {"concepts": 2, "steps": 2},
    "rotating": {"leader": "rotating"},
}


@pytest.fixture
def saved(run, tmp_path):
    run(out=tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_another_learner_speaks_a_loaded_dialect_without_a_slip(run, language, tmp_path):
    first = run(out=tmp_path / "first", **language)
    second = run(1, load=tmp_path / "first", learner="interval", **language)
    assert second.tables[0].rows == first.tables[0].rows
    assert run(1, load=tmp_path / "first", max_iterations=5, **language).metrics["training_success_rate"] == 1


def test_newcomers_learn_a_loaded_dialect(run, saved, tmp_path):
    result = run(1, robots=6, load=saved, enrol=True, compare_with=saved, out=tmp_path / "grown")
    assert result.metrics["cross_play"] == cross_play(saved, tmp_path / "grown") == 1


def test_a_restarted_robot_knows_nothing_of_the_loaded_dialect(run, saved):
    assert run(load=saved, max_iterations=1, timeline=[{"at_s": 0.5, "restart": 1}]).metrics["accuracy"] == 0


def test_a_dialect_of_another_language_is_refused(run, saved):
    with pytest.raises(BadInput, match=r"has orders = \[3\], but this one has \[5\]"):
        run(load=saved, concepts=5)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda learned: learned["robots"][0]["says"].append([0, 0, -1, 3]), "not in its language"),
        (lambda learned: learned["robots"][1]["hears"].append([0, 1, -1, 0]), "not in its language"),
        (lambda learned: learned["about"].update(team=9), "cannot have"),
        (lambda learned: learned["about"].update(new_meanings=[[0, 7, 7]]), "cannot have"),
        (lambda learned: learned["about"].pop("language"), "not a whole"),
    ],
)
def test_a_damaged_dialect_is_refused(run, saved, damage, reason):
    stored = json.loads((saved / "learned.json").read_text())
    damage(stored)
    (saved / "learned.json").write_text(json.dumps(stored))
    with pytest.raises(BadInput, match=reason):
        run(load=saved)
