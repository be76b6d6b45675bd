"""Settings that are each within range can together ask for more than memory holds."""

import pytest
from chatter_runs import talk, together

import hubbub
from hubbub import RunFailed
from hubbub.noise.radio import limits


@pytest.mark.parametrize("radio", [{}, {"shadowing_db": 6}, {"acks": True}])
@pytest.mark.slow
def test_a_crowd_that_is_all_in_range_is_refused(radio):
    with pytest.raises(RunFailed, match=r"about 24,995,000 .* pairs .* limit is 10,000,000"):
        hubbub.run("chatter", robots=5000, arena_m=0.1, radio=radio, transport="inline")


def test_as_many_robots_run_if_they_are_spread_out():
    assert hubbub.run("chatter", robots=5000, steps=1, transport="inline").turns == 5000


@pytest.mark.slow
def test_many_messages_to_many_listeners_are_refused():
    with pytest.raises(RunFailed, match="about 10,010,000"):
        talk(together(1002), 1, talkers=[0], copies=10_000)


@pytest.mark.parametrize("addressee", [{}, {"to": 1}])
def test_an_act_holds_ten_thousand_messages(addressee):
    brief = {"talkers": [0], "body": 0} | addressee
    assert talk(together(2), 1, copies=10_000, **brief).fates == {"delivered": 10_000}
    with pytest.raises(RunFailed, match="robot 0 gave 10,001 messages"):
        talk(together(2), 1, copies=10_001, **brief)


@pytest.mark.parametrize("radio", [{"delay_s": 1000}, {"repeats": 100}, {"repeats": 10, "acks": True}])
def test_frames_cannot_pile_up_without_end(radio, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FRAMES", 500)
    assert talk(together(10), 60).result.radio["frames"] == 600
    with pytest.raises(RunFailed, match="more than 500 frames are on their way"):
        talk(together(10), 60, radio)
