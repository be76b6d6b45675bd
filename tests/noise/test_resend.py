from chatter_runs import near_rate, talk, together


def test_repeats_use_airtime_and_a_robot_gets_the_message_once():
    run = talk(together(2), 2, {"repeats": 2, "airtime_s": 0.1, "duplicate": 1}, talkers=[0], until_s=1)
    assert run.link(0, 1) == ["delivered", "redundant", "redundant"]
    assert len(run.heard(1)) == 1
    assert (run.result.radio["sent"], run.result.radio["frames"]) == (1, 3)
    assert run.frames[-1].end_ns == 300_000_000


def test_an_acknowledged_message_is_not_resent_and_robots_do_not_hear_the_acknowledgement():
    run = talk(together(3), 2, {"acks": True, "airtime_s": 0.01}, talkers=[0], until_s=1)
    assert sorted((frame.sender, frame.is_ack) for frame in run.frames) == [(0, False), (1, True), (2, True)]
    assert run.heard(0) == []


def test_a_lost_message_is_resent_until_everyone_has_acknowledged():
    run = talk(together(3), 2, {"acks": True, "drops": [[0, 0, 2], [0, 1, 2]]}, talkers=[0], until_s=1)
    assert run.link(0, 1) == ["delivered", "redundant", "redundant"]
    assert run.link(0, 2) == ["dropped", "dropped", "delivered"]
    assert run.heard(1) == run.heard(2) == [(1, 0, [0, 0, 0])]


def test_a_lost_acknowledgement_causes_a_resend_that_the_robot_does_not_get():
    run = talk(together(2), 2, {"acks": True, "drops": [[1, 0]]}, talkers=[0], until_s=1)
    assert (run.link(0, 1), run.link(1, 0)) == (["delivered", "redundant"], ["dropped", "delivered"])


def test_a_slow_round_trip_is_not_taken_for_a_loss():
    assert talk(together(2), 9, {"acks": True, "delay_s": 2}, talkers=[0], until_s=1).link(0, 1) == [
        "delivered"
    ]


def test_resending_stops_after_its_retries():
    run = talk(
        together(2), 12, {"acks": True, "retries": 2, "loss": 0.5}, talkers=[0], to=1, copies=200, until_s=10
    )
    assert near_rate(2000 - len(run.heard(1)), 2000, 0.5**3)


def test_a_crashed_robot_resends_nothing():
    run = talk(together(2), 3, {"acks": True, "loss": 1}, [{"at_s": 0.25, "crash": 0}], talkers=[0])
    assert run.link(0, 1) == ["lost"] * 3
