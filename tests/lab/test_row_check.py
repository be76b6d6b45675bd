"""`check` finds the turn at which one row of an array robot depends on another, and forgives rounding."""

import numpy as np
import pytest

import hubbub
from hubbub import Acts, ArrayRobot


class Rounders(ArrayRobot):
    """Its last bit depends on the number of rows, as a matrix product's may. From 2 s on, it can cheat."""

    def on_turns(self, turns):
        own = self.random()
        if len(own) > 1 and self.brief.get("rounds"):
            own = np.nextafter(own, 2)
        cheats = {"mean": own.mean(), "slight": 1e-9 * own.mean(), "count": len(own), "none": 0}
        return Acts(do=own + (turns.time_s >= 2) * cheats[self.brief["cheat"]], say=own)

    def on_tables(self, row):
        return np.ones(2) * (1 + 1e-15 * self.brief.get("rounds", 0) * len(self.ids))


def check(**brief):
    return hubbub.check("chatter", robots=3, steps=4, robot=Rounders, brief=brief)


@pytest.mark.parametrize("rounds", [False, True])
@pytest.mark.parametrize(
    ("cheat", "why"),
    [
        ("mean", "It changes with what other rows are given"),
        ("slight", "as small as rounding, but it changes with what other rows are given"),
        ("count", "more than rounding, though it did not change"),
    ],
)
def test_the_first_turn_that_leaks_is_shown_even_after_rounding(cheat, why, rounds):
    where = "first depends on others in `do` of robot 0, of the class Rounders, at 2 s"
    with pytest.raises(hubbub.CheckFailed, match=f"(?s)with each row alone.*{where}.*{why}"):
        check(cheat=cheat, rounds=rounds)


def test_rounding_passes_with_a_remark_that_gives_the_digest_of_processes():
    (remark,) = check(cheat="none", rounds=True).remarks
    settings = {"robots": 3, "steps": 4, "robot": Rounders, "brief": {"cheat": "none", "rounds": True}}
    assert "round differently" in remark
    assert hubbub.run("chatter", seed=0, **settings).digest in remark


class Sly(ArrayRobot):
    """Its cheats are under 0.1% of the largest number that it says."""

    def on_turns(self, turns):
        ones = np.ones(len(turns.rows))
        says = {
            "clocks": ones * turns.time_s.mean() + 100,
            "senders": ones * turns.heard.sender.sum() + 1e6,
            "count": np.column_stack([1e4 * ones, ones / len(ones)]),
        }
        return Acts(say=says[self.brief["cheat"]])


@pytest.mark.parametrize("cheat", ["clocks", "senders", "count"])
def test_a_small_cheat_does_not_pass_for_rounding(cheat):
    settings = {"brief": {"cheat": cheat}, "clocks": {"drift_ppm": 50}, "radio": {"range_m": 99}}
    with pytest.raises(hubbub.CheckFailed, match="first depends on others in `say`"):
        hubbub.check("chatter", robots=3, steps=4, robot=Sly, **settings)
