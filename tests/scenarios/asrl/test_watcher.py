"""The replay's marks for a lexicon that becomes right, or wrong again."""

import json

import pytest

import hubbub
from hubbub import cli
from hubbub.scenarios.asrl.watcher import Watcher


def read_everything(watcher, dialect, tasks):
    was_right = watcher.is_right
    watcher.is_right = all(
        each.right for lead in range(dialect.leaders) for each in dialect.replay(tasks, lead)
    )
    return watcher.is_right != was_right


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "settings",
    [
        {"concepts": 3},
        {"robots": 3},
        {"leader": "rotating", "learner": "win-stay"},
        {"new_meanings": [[0, 1, 1]]},
    ],
    ids=str,
)
def test_they_stand_where_reading_all_tables_at_each_iteration_puts_them(
    settings, seed, tmp_path, monkeypatch, capsys
):
    def marks(out):
        hubbub.run(
            "asrl", **{"concepts": 2} | settings, max_iterations=3000, seed=seed, transport="inline", out=out
        )
        assert cli.main(["trace", str(out), "--kind", "mark"]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    found = marks(tmp_path / "thrifty")
    monkeypatch.setattr(Watcher, "should_look", lambda *_: True)
    monkeypatch.setattr(Watcher, "has_turned", read_everything)
    assert found == marks(tmp_path / "thorough")
    assert found[0]["label"] == "lexicon right"
