"""Capture, IEEE 802.15.4, and what frames cost in bits and joules."""

import math
import tracemalloc

import numpy as np
import pytest
from chatter_runs import near_rate, talk, together, traced
from hypothesis import given, settings
from hypothesis import strategies as st

import hubbub
from hubbub import Act, RadioSettings, Robot
from hubbub.noise.radio.access.receivers import log_bit_intact, oqpsk_error_rate
from hubbub.noise.radio.quantising import quantised


class Sender(Robot):
    def on_turn(self, turn):
        return Act(say=[np.zeros(self.brief["count"], self.brief["dtype"])])


def ring(robots, radius_m, payload_bytes, rounds, **radio):
    angles = np.arange(robots) * 2 * np.pi / robots
    places = radius_m * (1 + np.stack([np.cos(angles), np.sin(angles)], axis=1))
    options = {"positions": places, "speed_mps": 0, "steps": rounds, "robot": Sender, "transport": "inline"}
    brief = {"count": payload_bytes, "dtype": "uint8"}
    return hubbub.run("chatter", seed=1, brief=brief, radio={"preset": "802.15.4"} | radio, **options).radio


# From ns-3.37. benchmarks/ns3.py has more cases, and more rounds.
@pytest.mark.parametrize(
    ("robots", "radius_m", "payload_bytes", "rounds", "delivered", "latency_ms"),
    [
        (2, 5, 20, 1000, 0.880, 3.8),
        (10, 5, 20, 200, 0.656, 8.9),
        (20, 5, 100, 60, 0.289, 17.2),
        (9, 60, 25, 200, 0.543, 9.1),
    ],
)
def test_the_preset_delivers_what_ns3_does(robots, radius_m, payload_bytes, rounds, delivered, latency_ms):
    radio = ring(robots, radius_m, payload_bytes, rounds)
    assert radio["fates"]["delivered"] / radio["frames"] / (robots - 1) == pytest.approx(delivered, abs=0.04)
    assert 1000 * radio["latency_s"]["mean"] == pytest.approx(latency_ms, rel=0.08)


def test_the_standards_error_rate_runs_from_a_half_to_nothing():
    assert oqpsk_error_rate(0) == pytest.approx(0.5)
    assert oqpsk_error_rate(1) == pytest.approx(1.615e-4, rel=0.01)
    for ratio in np.linspace(0, 4.99, 777):
        assert log_bit_intact(ratio) == pytest.approx(math.log1p(-oqpsk_error_rate(ratio)), rel=4e-4, abs=0)


def test_the_preset_sends_116_bytes_at_32_microseconds_each_and_no_more():
    assert ring(1, 1, 116, 1)["channel_use"] == pytest.approx((116 + 17) * 32e-6)
    assert ring(2, 1, 117, 1)["fates"]["too_long"] == 2


def test_the_preset_replaces_the_scenarios_radio_and_the_users_settings_go_on_top():
    radio = {"preset": "802.15.4", "backoffs": 2}
    result = hubbub.run("chatter", steps=1, radio=radio, transport="inline")
    assert result.settings["radio"]["backoffs"] == 2 and not result.remarks
    assert result.settings["radio"]["range_m"] == pytest.approx(10 ** ((106.58 - 46.68) / 30), abs=0.01)
    assert RadioSettings(preset="802.15.4").access == "802.15.4"


@pytest.mark.parametrize(
    ("capture_db", "talkers", "fate"),
    [
        (None, [1, 2], "collided"),
        (9, [1, 2], "delivered"),
        (9.1, [1, 2], "collided"),
        (9, [1, 2, 3], "collided"),
        (6, [1, 2, 3], "delivered"),
    ],
)
def test_a_frame_is_captured_if_it_outweighs_all_the_others_together(capture_db, talkers, fate):
    # Twice as far is 9.03 dB weaker, and two of those together 6.02 dB.
    radio = {"access": "slotted-aloha", "airtime_s": 0.1, "range_m": 9, "capture_db": capture_db}
    run = talk([[2, 2], [3, 2], [0, 2], [2, 0]], 1, radio, talkers=talkers)
    assert (run.link(1, 0), run.link(2, 0), run.link(2, 1)) == ([fate], ["collided"], ["half_duplex"])


@pytest.mark.parametrize("access", ["aloha", "csma"])
def test_capture_that_nothing_can_reach_is_no_capture(access):
    radio = {"access": access, "airtime_s": 0.1, "offset_s": 0.5, "sense_s": 0.05, "range_m": 2}
    places = np.random.default_rng(1).uniform(0, 4, (12, 2))
    plain, weighed = (talk(places, 8, radio | extra) for extra in ({}, {"capture_db": 1000}))
    assert [frame.listeners for frame in plain.frames] == [frame.listeners for frame in weighed.frames]


@pytest.mark.parametrize("transport", ["inline", "process"])
def test_an_array_is_charged_by_its_dtype_in_bits_and_airtime(transport):
    options = {"robots": 1, "steps": 1, "robot": Sender, "brief": {"count": 16, "dtype": "float16"}}
    radio = hubbub.run(
        "chatter", radio={"bitrate_bps": 2560, "repeats": 1}, transport=transport, **options
    ).radio
    assert (radio["bits"], radio["channel_use"]) == (2 * 256, 2 * 0.1)


@pytest.mark.parametrize("copies", [1, 20])
def test_only_frames_that_were_on_the_air_count_as_bits(copies):
    run = talk(together(3), 1, timeline=[{"mute": 0}], body="7 bytes", copies=copies)
    assert run.result.radio["bits"] == 2 * copies * 64


def test_bits_per_number_rounds_and_charges():
    run = talk(together(2), 2, {"bits_per_number": 8}, talkers=[0], body=[0.3, 1000, "ab", {"k": -1e9}])
    assert run.heard(1)[0][2] == [0.3125, 127, "ab", {"k": -240}]
    assert run.result.radio["bits"] == 2 * (8 + 8 + 24 + 16 + 8)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(-65504, 65504))
def test_sixteen_and_thirty_two_bits_are_numpys_floats(value):
    assert [quantised(value, bits)[0] for bits in (16, 32, 64)] == [
        float(kind(value)) for kind in (np.float16, np.float32, float)
    ]


POWER = {"airtime_s": 0.1, "tx_w": 3, "rx_w": 1}


def test_energy_is_power_times_airtime_for_the_sender_and_those_it_reaches():
    run = talk(
        [[0, 0], [0, 1], [0, 5]], 4, POWER | {"loss": 1}, talkers=[0], timeline=[{"at_s": 2, "mute": 0}]
    )
    assert run.result.radio["energy_j"] == pytest.approx(2 * 0.1 * (3 + 1))


def test_frames_that_overlap_are_heard_for_the_price_of_one_and_a_sender_hears_none():
    run = talk(together(3), 1, POWER | {"access": "slotted-aloha"}, talkers=[0, 1])
    assert run.result.radio["energy_j"] == pytest.approx(0.1 * (3 + 3 + 1))


@pytest.mark.parametrize("access", ["turns", "aloha", "802.15.4"])
def test_a_flat_battery_silences(access):
    radio = POWER | {"battery_j": 0.9, "access": access}
    run = talk(together(2), 3, radio, talkers=[0], copies=2)
    assert run.link(0, 1) == ["delivered"] * 3 + ["flat_battery"] * 3
    run = talk(together(2), 3, radio | {"tx_w": 0, "rx_w": 4}, talkers=[0])
    assert run.link(0, 1) == ["delivered"] * 2 + ["flat_battery"]
    assert math.isclose(run.result.radio["energy_j"], 0.8)


def test_a_flat_battery_stays_flat_when_frames_are_free_again():
    free = [{"at_s": 1, "radio": {"tx_w": 0, "rx_w": 0}}]
    assert talk(together(2), 2, POWER | {"battery_j": 0}, free).fates == {"flat_battery": 4}


@pytest.mark.parametrize("capture_db", [None, 3])
def test_frames_do_not_collide_at_a_flat_listener(capture_db):
    radio = POWER | {"access": "slotted-aloha", "tx_w": 0, "battery_j": 0.05, "capture_db": capture_db}
    run = talk([[0, 0], [1, 0], [2, 0]], 1, radio, talkers=[0, 2])
    assert run.link(0, 1) == run.link(2, 1) == ["flat_battery"]


def test_a_crashed_robot_spends_nothing_on_hearing():
    run = talk(together(2), 3, POWER, [{"at_s": 1, "crash": 1}], talkers=[0])
    assert run.result.radio["energy_j"] == pytest.approx(0.1 * (3 * 3 + 1))


def test_a_frame_that_starts_again_costs_its_bits_and_its_energy_again():
    change = [{"at_s": 0.05, "radio": {"access": "aloha", "offset_s": 0}}]
    radio = talk(together(2), 1, POWER, change, talkers=[0], body="7 bytes").result.radio
    assert (radio["frames"], radio["bits"], radio["energy_j"]) == (
        1,
        2 * 64,
        pytest.approx(2 * 0.1 * (3 + 1)),
    )


def empty_bodies(**radio):
    brief = {"count": 0, "dtype": "uint8"}
    return traced("chatter", positions=together(3), steps=1, robot=Sender, brief=brief, radio=radio)


@pytest.mark.parametrize("capture_db", [None, 3])
def test_empty_frames_that_start_together_collide(capture_db):
    run = empty_bodies(access="aloha", offset_s=0, bitrate_bps=100, capture_db=capture_db)
    assert (run.result.radio["bits"], run.result.radio["fates"]["delivered"]) == (0, 0)


def test_an_empty_body_has_no_bit_to_damage():
    assert empty_bodies(bit_error_rate=1).fates == {"delivered": 6}


def test_noise_has_a_chance_at_each_bit_whatever_the_bit_rate():
    # At the range, the signal is 0.41 dB above the noise.
    radio = {"access": "802.15.4", "bitrate_bps": 2500, "range_m": 1}
    run = talk([[0, 0], [1, 0]], 200, radio, talkers=[0], body="x" * 98)
    assert near_rate(run.fates["delivered"], 200, (1 - oqpsk_error_rate(10**0.041)) ** 800)


def test_a_preset_that_has_nothing_left_to_set_is_remarked_on(tmp_path):
    hubbub.run("chatter", steps=1, transport="inline", out=tmp_path)
    again = hubbub.run(tmp_path / "settings.toml", radio={"preset": "802.15.4"}, transport="inline")
    assert again.remarks[0].startswith("radio.preset has no effect")


def test_a_crowds_memory_grows_with_its_receptions_and_not_with_their_overlaps():
    radio = {"access": "slotted-aloha", "airtime_s": 0.1, "capture_db": 3}
    options = {"positions": together(50), "steps": 1, "radio": radio, "transport": "inline"}
    hubbub.run("chatter", **options | {"positions": together(31)})  # for its imports
    tracemalloc.start()
    hubbub.run("chatter", **options)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 1000 * 50 * 49


def test_the_presets_own_values_are_not_remarked_on(tmp_path):
    (table := tmp_path / "links.csv").write_text("src,dst,pdr\n0,1,1\n")
    radio = {"preset": "802.15.4", "links": table, "access": "aloha"}
    assert not hubbub.run("chatter", steps=1, radio=radio, transport="inline").remarks
