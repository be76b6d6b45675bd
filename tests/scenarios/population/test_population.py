from statistics import fmean

import msgpack
import numpy as np
import pytest

import hubbub
from hubbub import Act, BadInput, Robot
from hubbub.scenarios.population.usage import Usage, survival

QUICK = {"concepts": 2, "talkativeness": 0.4, "test_s": 20}


def run(seed=0, **settings):
    return hubbub.run("population", seed=seed, transport="inline", **QUICK | settings)


class Native(Robot):
    """Has one word for each order, by its group, and never learns another."""

    heard_from = None

    def on_turn(self, turn):
        (phase, order), shift = turn.senses, self.brief.get("shift", 0) * (self.id >= 4)
        if phase == 0:
            return Act(say=[order + shift])
        Native.heard_from += [(turn.time_s, message.sender < 4, self.id < 4) for message in turn.heard]
        return Act((turn.heard[0].sender, turn.heard[0].body - shift) if turn.heard else None)


@pytest.fixture(autouse=True)
def log(monkeypatch):
    monkeypatch.setattr(Native, "heard_from", [])


@pytest.mark.parametrize("door_m", [None, 0.8])
def test_groups_hear_each_other_only_once_the_doors_open(door_m):
    result = run(robot=Native, groups=[4, 4], meet_s=40, max_s=40, door_m=door_m, brief={"shift": 2})
    across_s = [time_s for time_s, sender, listener in Native.heard_from if sender != listener]
    assert 40 < min(across_s) < 80 and min(Native.heard_from)[0] < 5
    assert (result.outcome, result.metrics["agreed_s"], result.metrics["contested"]) == ("timed_out", 40, 1)
    assert result.metrics["kept_0"] is None and 0 < result.metrics["accuracy"] < 1


def test_robots_without_tables_that_speak_alike_have_agreed_as_they_meet():
    metrics = run(robot=Native, groups=[4, 4]).metrics
    assert [metrics[name] for name in ("agreed_s", "contested", "accuracy", "influence")] == [0, 0, 1, 1]


def test_robots_stay_in_their_rooms_until_then_and_mix_afterwards(tmp_path):
    side_m = run(
        robot=Native, groups=[6, 2], meet_s=30, max_s=100, brief={"shift": 2}, out=tmp_path
    ).settings["arena_m"]
    with (tmp_path / "trace.msgpack").open("rb") as file:
        records = [each for each in msgpack.Unpacker(file) if type(each) is list and each[0] == "places"]
    on_the_left = {each[1] / 1e9: np.frombuffer(each[2], "<f4")[::2] < 0.75 * side_m for each in records}
    strays = [time_s for time_s, sides in on_the_left.items() if sides.tolist() != [True] * 6 + [False] * 2]
    assert min(strays) > 30


def test_the_larger_of_two_saved_dialects_wins(tmp_path):
    north, south = (run(seed, groups=[4], out=tmp_path / str(seed)) for seed in (1, 2))
    words = [[row[-1] for row in result.tables[0].rows] for result in (north, south)]
    folders = [tmp_path / "1", tmp_path / "2"]
    meetings = [run(seed, groups=[3, 9], load=folders) for seed in range(4)]
    assert [list(column) for column in zip(*meetings[0].tables[0].rows)][1:3] == words
    assert fmean(each.metrics["kept_1"] for each in meetings) >= 0.75
    run(groups=[3, 9], load=[folders[0], ""], max_s=5, out=tmp_path / "both")
    assert hubbub.run(tmp_path / "both/settings.toml", transport="inline").settings["load"][1] == ""


def test_a_group_can_start_from_a_run_of_asrl(tmp_path):
    team = hubbub.run(
        "asrl", concepts=2, signals=4, learner="win-stay", seed=3, transport="inline", out=tmp_path
    )
    lexicon = run(groups=[5], load=tmp_path).tables[0]
    assert [row[-1] for row in lexicon.rows] == [row[1] for row in team.tables[0].rows]
    with pytest.raises(BadInput, match="does not fit"):
        run(load=tmp_path, signals=3)


def test_a_speaker_is_paid_the_share_that_understood_it_less_the_cost():
    rewards = set()

    class Paid(Native):
        def on_turn(self, turn):
            rewards.add(round(turn.reward, 6))
            return super().on_turn(turn)

    run(robot=Paid, groups=[2], concepts=1, signal_cost=0.3, radio={"range_m": 9}, test_s=60)
    assert rewards == {0, 1, 0.7, -0.3}


def test_robots_keep_to_the_cheap_signals_and_fall_silent_if_none_pays():
    assert run(groups=[5], signal_cost=[0, 0.6]).metrics["cost"] < 0.1
    assert run(groups=[5], signal_cost=1.1, max_s=150).metrics["spoken"] == 0


def test_agreement_takes_a_quorum_of_the_living_and_a_word_apiece():
    usage = Usage([range(3), range(3, 4)], 2, 0.9, crashed := set())
    for robot, words in enumerate(["ab", "ab", "aa", "ba"]):
        for concept, word in enumerate(words):
            usage.note(robot, concept, word)
    assert not usage.has_agreed(together=False)
    crashed.add(2)
    assert usage.has_agreed(together=False) and not usage.has_agreed(together=True)
    crashed.symmetric_difference_update(range(4))  # only the one with a homonym is left
    assert not usage.has_agreed(together=False)


def test_survival_counts_only_the_concepts_on_which_groups_differed():
    shares = survival([list("abcde"), list("awxyz")], list("abcyq"))
    assert shares == {"contested": 0.8, "kept_0": 0.5, "kept_1": 0.25, "new_words": 0.25}


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"robots": 5, "groups": [2, 2]}, "add up to 4"),
        ({"groups": []}, "1 to 16"),
        ({"groups": [1]}, "2 to 10,000"),
        ({"groups": [2, 2], "load": ["", "", ""]}, "3 runs, but there are 2 groups"),
        ({"groups": [1, 30], "arena_m": 3}, "group 0's room has space for only 0"),
        ({"signal_cost": []}, "empty list"),
    ],
)
def test_bad_settings_are_refused(settings, why):
    with pytest.raises(BadInput, match=why):
        run(**settings)
