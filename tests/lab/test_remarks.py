import pytest

import hubbub


def run(**settings):
    return hubbub.run("chatter", steps=5, seed=1, transport="inline", **settings)


def test_a_run_that_ends_before_an_event_says_so():
    timeline = [{"at_s": at_s, "crash": 0} for at_s in (2, 6, 9)]
    assert run(timeline=timeline).remarks == ["The run ended at 5 s, before 2 of the timeline's events."]
    assert run(timeline=timeline[:1]).remarks == []


@pytest.mark.parametrize(
    ("key", "value", "need"),
    [
        ("burst", 5, {"loss": 0.3}),
        ("path_loss_exponent", 2, {"shadowing_db": 6}),
        ("sensitivity_dbm", -80, {"measures": ["rssi"]}),
        ("checksum", False, {"bit_error_rate": 0.05}),
        ("retries", 1, {"acks": True, "loss": 0.3}),
        ("ack_timeout_s", 1, {"acks": True, "loss": 0.3}),
        ("queue", 1, {"airtime_s": 2}),
        ("offset_s", 0.5, {"access": "aloha", "airtime_s": 0.1}),
        ("sense_s", 0.05, {"access": "csma", "airtime_s": 0.1}),
        ("backoffs", 0, {"access": "csma", "airtime_s": 0.1}),
        ("slot_bytes", 8, {"access": "tdma", "bitrate_bps": 9600}),
    ],
)
def test_a_radio_setting_is_said_to_have_no_effect_just_when_it_has_none(key, value, need):
    idle = run(radio={key: value})
    assert idle.digest == run().digest
    assert [remark.partition(" without")[0] for remark in idle.remarks] == [f"radio.{key} has no effect"]
    later = [{"at_s": 1, "radio": need}]
    used = run(radio={key: value}, timeline=later)
    assert used.digest != run(timeline=later).digest
    assert used.remarks == []


class Weather(hubbub.Settings):
    wind_mps: float = hubbub.setting(0.0, "Wind")
    gust_s: float = hubbub.setting(1.0, "Gusts", needs={"wind": lambda settings: settings.wind_mps > 0})


class Windy(hubbub.World):
    settings: Weather

    def run(self, swarm):
        yield swarm.wait(1)
        return hubbub.Findings()


@pytest.mark.parametrize(
    ("given", "remarks"),
    [({}, []), ({"gust_s": 2}, ["gust_s has no effect without wind."]), ({"gust_s": 2, "wind_mps": 3}, [])],
)
def test_a_users_setting_can_declare_what_it_needs(given, remarks):
    assert hubbub.run(Windy, transport="inline", **given).remarks == remarks


def test_a_need_with_no_test_is_refused():
    class Vague(hubbub.Settings):
        gust_s: float = hubbub.setting(1.0, "Gusts", needs="wind")

    class Calm(Windy):
        settings: Vague

    with pytest.raises(hubbub.BadInput, match="the needs of gust_s must be like"):
        hubbub.run(Calm, transport="inline")
