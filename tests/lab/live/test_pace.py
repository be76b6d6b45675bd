"""Only the least time that a paced run takes is tested. benchmarks/live.py has the most."""

import math
import time

import pytest

import hubbub


@pytest.mark.parametrize("transport", ["inline", "process"])
def test_no_turn_comes_early_and_the_digest_stays(transport):
    free = hubbub.run("chatter", steps=5, seed=0, transport="inline")
    paced = hubbub.run("chatter", steps=5, seed=0, transport=transport, pace=25)
    assert paced.digest == free.digest and "pace" not in free.wall
    assert paced.wall["pace"] == 25 and paced.wall["run_s"] >= paced.sim_s / 25 == 0.2


def test_the_summary_says_how_far_it_fell_behind():
    class Slow(hubbub.Robot):
        def on_turn(self, turn):
            time.sleep(0.05)
            return hubbub.Act()

    result = hubbub.run("chatter", robots=1, steps=3, robot=Slow, seed=0, transport="inline", pace=100)
    assert result.wall["behind_s"] >= 3 * (0.05 - 0.01)
    assert f"100×, at most {result.wall['behind_s']:.3f} s behind" in str(result)


@pytest.mark.parametrize("pace", [0, -1, math.nan, math.inf, "fast", True])
def test_a_pace_that_cannot_be_kept_is_refused(pace, tmp_path):
    with pytest.raises(hubbub.BadInput, match="pace is"):
        hubbub.run("chatter", pace=pace, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
