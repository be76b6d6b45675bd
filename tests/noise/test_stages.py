import itertools
import math
import random

import msgpack
import pytest
from chatter_runs import in_a_row, near_rate, talk, together


@pytest.mark.parametrize("bystanders", [0, 60], ids=["measured one by one", "found by the tree"])
def test_a_listener_at_exactly_the_range_hears(bystanders):
    positions = [[0.1, 0.1], [0.4, 0.5], [0.1, 0.6000001]] + [[10 + x, 0] for x in range(bystanders)]
    run = talk(positions, 1, {"range_m": 0.5})
    assert (run.link(0, 1), run.link(0, 2)) == (["delivered"], ["out_of_range"])


@pytest.mark.parametrize("robots", [12, 90])
def test_exactly_the_robots_in_range_hear(robots):
    rng = random.Random(robots)
    positions = [[rng.uniform(0, 4), rng.uniform(0, 4)] for _ in range(robots)]
    for frame in talk(positions, 1).frames:
        near = [
            robot for robot, there in enumerate(positions) if math.dist(positions[frame.sender], there) <= 1
        ]
        assert list(frame.listeners) == [robot for robot in near if robot != frame.sender]


def test_the_first_message_of_a_run_arrives_at_the_next_turn():
    assert talk(together(2), 2).heard(1) == [(1, 0, [0, 0, 0])]


def test_measured_loss_is_the_configured_loss():
    radio = talk(together(10), 200, {"loss": 0.3}).result.radio
    assert near_rate(radio["fates"]["lost"], 18_000, 0.3)
    assert radio["loss"] == {"configured": 0.3, "measured": radio["fates"]["lost"] / 18_000}


def test_measured_loss_leaves_out_listeners_that_were_out_of_range():
    assert talk(in_a_row(5), 10, {"loss": 1}).result.radio["loss"]["measured"] == 1


def test_gilbert_elliott_loses_a_fifth_in_bursts_of_five():
    run = talk(together(21), 20, {"loss": 0.2, "burst": 5}, talkers=[0], copies=100)
    links = [run.link(0, listener) for listener in range(1, 21)]
    # Frames one apart correlate by 1 - 0.05 - 0.2 = 0.75, which multiplies the variance by 1.75 / 0.25.
    assert near_rate(run.fates["lost"], 40_000, 0.2, dependence=7)
    after_a_loss = [then for link in links for now, then in itertools.pairwise(link) if now == "lost"]
    assert near_rate(after_a_loss.count("delivered"), len(after_a_loss), 1 / 5)


def test_a_link_is_as_likely_to_start_bad_as_to_be_bad_later():
    assert near_rate(talk(together(60), 1, {"loss": 0.2, "burst": 50}).fates["lost"], 60 * 59, 0.2)


@pytest.mark.parametrize(("burst", "all_lost", "dependence"), [(None, 0.008, 1), (5, 0.128, 3)])
def test_three_copies_back_to_back_are_all_lost_as_theory_says(burst, all_lost, dependence):
    run = talk(together(21), 20, {"loss": 0.2, "burst": burst, "repeats": 2}, talkers=[0], copies=50)
    assert near_rate(20_000 - run.fates["delivered"], 20_000, all_lost, dependence)


@pytest.mark.parametrize("copies", [1, 100], ids=["frame by frame", "in batches"])
def test_a_soft_edge_lets_half_through_at_the_range(copies):
    positions = [[0, 0], [0.5, 0], [1, 0], [2, 0]]
    run = talk(positions, 3000 // copies, {"shadowing_db": 6}, talkers=[0], copies=copies)
    for listener, heard in {1: 0.9339, 2: 0.5, 3: 0.0661}.items():
        assert near_rate(run.link(0, listener).count("delivered"), 3000, heard)


def test_a_fade_does_not_depend_on_how_many_frames_are_sent_at_once():
    runs = [talk(in_a_row(3), 60 // n, {"shadowing_db": 8}, talkers=[0], copies=n) for n in (1, 60)]
    assert runs[0].link(0, 1) == runs[1].link(0, 1)
    assert set(runs[0].link(0, 1)) == {"delivered", "out_of_range"}


SIXTY_FOUR_BITS = "7 bytes"


def test_a_checksum_drops_every_damaged_frame():
    run = talk(together(21), 10, {"bit_error_rate": 0.01}, talkers=[0], copies=50, body=SIXTY_FOUR_BITS)
    assert near_rate(run.fates["corrupted"], 10_000, 0.4744)
    assert {body for _, _, body in run.heard(1)} == {SIXTY_FOUR_BITS}


def test_without_a_checksum_the_same_frames_arrive_damaged_if_they_decode():
    brief = {"talkers": [0], "copies": 50, "body": SIXTY_FOUR_BITS, "until_s": 9}
    checked = talk(together(5), 10, {"bit_error_rate": 0.01}, **brief)
    run = talk(together(5), 10, {"bit_error_rate": 0.01, "checksum": False}, **brief)
    assert run.fates["garbled"] + run.fates["corrupted"] == checked.fates["corrupted"]
    assert sum(body != SIXTY_FOUR_BITS for _, _, body in run.heard(1)) == run.link(0, 1).count("garbled") > 0


def test_every_bit_is_as_likely_to_flip():
    sent = 0x8000_0000_0000_0000 - 1  # one byte of type, then 64 bits that decode whatever they are
    radio = {"bit_error_rate": 0.02, "checksum": False}
    run = talk(together(11), 11, radio, talkers=[0], copies=50, body=sent, until_s=10)
    packed = [msgpack.packb(body) for robot in range(1, 11) for _, _, body in run.heard(robot)]
    flips = [int.from_bytes(each[1:]) ^ sent for each in packed if each[0] == 0xCF]
    for bit in range(64):
        assert near_rate(sum(flip >> bit & 1 for flip in flips), len(flips), 0.02)


def test_a_delayed_frame_is_heard_at_the_first_turn_after_it_arrives():
    run = talk(together(2), 5, {"delay_s": 2.5}, talkers=[0])
    assert run.heard(1) == [(3, 0, [0, 0, 0]), (4, 0, [0, 1, 0])]
    assert run.fates == {"delivered": 3, "in_flight": 2}
    assert run.result.radio["latency_s"] == {"mean": 2.5, "max": 2.5}


def test_jitter_is_uniform_and_reorders():
    run = talk(together(2), 14, {"jitter_s": 3}, talkers=[0], copies=200, until_s=10)
    assert near_rate(sum(frame.lag_ns < 10**9 for frame in run.frames), 2000, 1 / 3)
    assert max(frame.lag_ns for frame in run.frames) < 3 * 10**9
    bodies = [body for _, _, body in run.heard(1)]
    assert len(bodies) == 2000
    assert bodies != sorted(bodies)


def test_a_doubled_frame_is_heard_twice_and_has_one_fate():
    run = talk(together(2), 11, {"duplicate": 0.25}, talkers=[0], copies=200, until_s=10)
    assert run.fates == {"delivered": 2000}
    assert len(run.heard(1)) - 2000 == run.result.radio["doubled"]
    assert near_rate(run.result.radio["doubled"], 2000, 0.25)


def test_a_script_drops_exactly_its_frames():
    run = talk(together(3), 3, {"drops": [[0, 1, 2], [1, 2]]})
    assert run.link(0, 2) == ["delivered", "dropped", "delivered"]
    assert run.link(1, 0) == run.link(1, 2) == ["delivered", "delivered", "dropped"]
    assert run.fates == {"delivered": 15, "dropped": 3}


def test_a_muted_channel_carries_nothing():
    run = talk(together(3), 4, {"muted": True})
    assert (run.fates, run.result.metrics["heard"]) == ({"muted": 24}, 0)


def test_shuffling_keeps_the_traffic_but_after_the_first_gives_only_earlier_bodies():
    plain, shuffled = (
        talk(together(2), 200, {"loss": 0.2, "shuffle": on}, talkers=[0]) for on in (False, True)
    )
    assert shuffled.link(0, 1) == plain.link(0, 1)
    assert all(body[1] < time_s - 1 for time_s, _, body in shuffled.heard(1)[1:])


def test_an_addressed_message_reaches_only_its_addressee():
    run = talk([*together(3), [5, 0]], 2, talkers=[0, 3], to=2)
    assert (run.heard(1), run.heard(2)) == ([], [(1, 0, [0, 0, 0])])
    assert run.fates == {"delivered": 2, "out_of_range": 2, "not_addressed": 8}
