import itertools
import math
from collections import Counter

import pytest
from chatter_runs import in_a_row, near_rate, talk, together

from hubbub.base.time import NEVER_NS, to_ns
from hubbub.noise.chance import Chance
from hubbub.noise.radio.radio import Radio
from hubbub.noise.radio.settings import RadioSettings

MS = 10**6


def spans_ms(run):
    return sorted((frame.start_ns / MS, frame.end_ns / MS) for frame in run.frames)


def test_under_turns_one_speaks_at_a_time_for_its_airtime():
    run = talk(together(3), 1, {"airtime_s": 0.1})
    assert spans_ms(run) == [(0, 100), (100, 200), (200, 300)]
    assert run.result.radio["channel_use"] == pytest.approx(0.3)
    assert run.result.radio["latency_s"] == pytest.approx({"mean": 0.2, "max": 0.3})


def test_airtime_grows_with_the_body():
    run = talk(together(2), 1, {"airtime_s": 0.01, "bitrate_bps": 640}, talkers=[0], body="7 bytes")
    assert spans_ms(run) == [(0, 110)]


def test_under_turns_distant_groups_speak_at_once_but_hidden_terminals_do_not():
    assert spans_ms(talk(in_a_row(4), 1, {"airtime_s": 0.1}, talkers=[0, 3])) == [(0, 100), (0, 100)]
    assert spans_ms(talk(in_a_row(4), 1, {"airtime_s": 0.1}, talkers=[0, 2])) == [(0, 100), (100, 200)]


def test_no_id_goes_first_more_often():
    run = talk(together(4), 1000, {"airtime_s": 0.1})
    firsts = Counter(frame.sender for frame in run.frames if frame.start_ns == frame.said_ns)
    assert all(near_rate(firsts[robot], 1000, 1 / 4) for robot in range(4))


def test_a_saturated_channel_is_shared_equally_and_its_overflow_is_counted():
    run = talk(together(4), 20, {"airtime_s": 0.1, "queue": 5}, copies=10)
    assert [run.link(robot, (robot + 1) % 4).count("delivered") for robot in range(4)] == [50] * 4
    assert run.fates["in_flight"] <= 3 * (4 * 5 + 1)
    assert run.fates["overflow"] == 3 * 800 - 3 * 200 - run.fates["in_flight"]
    assert run.result.radio["channel_use"] == 1


@pytest.mark.parametrize("robots", [5, 20, 60])
def test_setting_senders_aside_gives_the_turns_that_looking_at_all_of_them_would(robots):
    def frames(looks_at_all):
        settings = RadioSettings(range_m=1, airtime_s=0.006, acks=True, jitter_s=0.02, loss=0.2)
        radio, rng = Radio(settings, robots, Chance(1), []), Chance(2).rng()
        places = [(rng.random() * robots / 6, rng.random() * 2) for _ in range(robots)]
        radio.move(places)
        radio.send(0, [(robot, 0, None) for robot in range(robots)])
        settled = []
        while len(settled) < 400 and radio.next_ns() < NEVER_NS:
            settled += radio.advance(now_ns := radio.next_ns())
            if looks_at_all:
                radio.move(places)  # which has every waiting sender try again
                settled += radio.advance(now_ns)
        return settled[:400]

    assert frames(looks_at_all=False) == frames(looks_at_all=True)


def test_a_frame_that_a_move_sets_free_starts_at_once():
    radio = Radio(RadioSettings(range_m=1, airtime_s=0.1), 3, Chance(1), [])
    radio.move([(0, 0), (1, 0), (2, 0)])
    radio.send(0, [(0, 0, None)])
    radio.send(0, [(2, 0, None)])
    radio.advance(30 * MS)
    radio.move([(0, 0), (1, 0), (5, 0)])
    assert [frame.start_ns for frame in radio.advance(500 * MS)] == [0, 30 * MS]


def test_neighbours_that_overlap_in_time_cannot_starve_the_robot_between_them():
    radio = Radio(RadioSettings(range_m=1, airtime_s=0.1), 5, Chance(1), [])
    radio.move(in_a_row(5))
    for now_ms, sender, copies in [(0, 0, 50), (50, 4, 50), (60, 2, 1)]:
        radio.advance(now_ms * MS)
        radio.send(now_ms * MS, [(sender, 0, None)] * copies)
    (middle,) = [frame for frame in radio.advance(20_000 * MS) if frame.sender == 2]
    assert middle.start_ns <= 250 * MS


def test_distance_is_taken_when_a_frame_starts():
    radio = Radio(RadioSettings(range_m=1, airtime_s=0.1), 2, Chance(1), [])
    radio.send(0, [(0, "first", None), (0, "second", None)])
    radio.advance(50 * MS)
    radio.move([(0, 0), (5, 0)])
    assert [frame.fate(1) for frame in radio.advance(200 * MS)] == ["delivered", "out_of_range"]


def test_under_tdma_each_robot_waits_for_its_own_slot():
    run = talk(together(3), 1, {"access": "tdma", "airtime_s": 0.1}, talkers=[2], copies=2)
    assert spans_ms(run) == [(200, 300), (500, 600)]


def test_under_tdma_a_frame_longer_than_the_slot_is_not_sent():
    radio = {"access": "tdma", "bitrate_bps": 1000, "slot_bytes": 7}
    assert talk(together(2), 1, radio, body="7 bytes").fates == {"too_long": 2}


def test_slotted_aloha_has_its_textbook_throughput():
    run = talk(
        together(5), 4000, {"access": "slotted-aloha", "airtime_s": 1}, talkers=[1, 2, 3, 4], chance=0.25
    )
    assert near_rate(sum(frame.fate(0) == "delivered" for frame in run.frames), 4000, 0.421875)


def test_slotted_aloha_sends_in_the_first_slot_at_or_after_the_robot_speaks():
    run = talk(together(2), 3, {"access": "slotted-aloha", "airtime_s": 0.4}, talkers=[0])
    assert spans_ms(run) == [(0, 400), (1200, 1600), (2000, 2400)]


def poisson_throughput(load, **settings):
    """Successes per airtime at one listener, where each of 12,000 Poisson arrivals has a sender to itself."""
    senders, airtime_s, chance = 40, 0.01, Chance(1)
    radio = Radio(RadioSettings(airtime_s=airtime_s, offset_s=0, **settings), senders + 1, chance, [])
    rng, now_ns, frames = chance.rng("arrivals"), 0, []
    for arrival in range(12_000):
        now_ns += to_ns(rng.expovariate(load / airtime_s))
        frames += radio.advance(now_ns)
        radio.send(now_ns, [(1 + arrival % senders, 0, None)])
    return sum(frame.fate(0) == "delivered" for frame in frames), len(frames)


def test_pure_aloha_has_its_textbook_throughput():
    # A collision spoils two frames, which at most doubles the variance.
    assert near_rate(*poisson_throughput(0.5, access="aloha"), 0.1839 / 0.5, dependence=2)


@pytest.mark.parametrize(("propagation_share", "throughput"), [(0.01, 0.4925), (0.1, 0.4299)])
def test_non_persistent_csma_has_its_textbook_throughput(propagation_share, throughput):
    successes, tries = poisson_throughput(1, access="csma", backoffs=0, sense_s=0.01 * propagation_share)
    assert near_rate(successes, tries, throughput, dependence=2)


def test_a_whole_aloha_run_with_random_offsets_comes_close_to_poisson_load():
    radio = {"access": "aloha", "airtime_s": 0.5 / 50, "offset_s": 1}
    run = talk(together(51), 60, radio, talkers=list(range(1, 51)))
    alone = (1 - 2 * 0.01) ** 49  # none of the 49 others starts within an airtime
    assert alone == pytest.approx(math.exp(-1), abs=0.005)
    assert near_rate(sum(frame.fate(0) == "delivered" for frame in run.frames), 3000, alone, dependence=2)


@pytest.mark.parametrize("access", ["aloha", "csma"])
def test_without_an_offset_robots_that_speak_together_collide_and_hear_nothing(access):
    run = talk(together(3), 5, {"access": access, "airtime_s": 0.1, "offset_s": 0}, talkers=[0, 1])
    assert run.fates == {"collided": 10, "half_duplex": 10}


def test_csma_defers_to_a_robot_in_range_but_not_to_a_hidden_one():
    radio = {"access": "csma", "airtime_s": 0.1, "offset_s": 0.05}
    assert talk(together(3), 20, radio, talkers=[0, 2]).fates == {"delivered": 80}
    assert talk(in_a_row(3), 20, radio, talkers=[0, 2]).fates == {"collided": 40, "out_of_range": 40}


@pytest.mark.parametrize("access", ["aloha", "slotted-aloha", "csma"])
def test_a_frame_is_spoiled_exactly_where_another_overlaps_it(access):
    radio = {"access": access, "airtime_s": 0.02, "bitrate_bps": 2000, "range_m": 2, "offset_s": 0.3}
    run = talk(in_a_row(7), 14, radio, copies=2, until_s=10)
    for frame, listener in itertools.product(run.frames, range(7)):
        if 0 < abs(listener - frame.sender) <= 2 and frame.end_ns > frame.start_ns:
            rivals = [
                other
                for other in run.frames
                if other is not frame
                and abs(other.sender - listener) <= 2
                and max(other.start_ns, frame.start_ns) < min(other.end_ns, frame.end_ns)
            ]
            assert (frame.fate(listener) in ("collided", "half_duplex")) == bool(rivals)
