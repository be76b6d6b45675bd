"""Points out radio settings and events that were asked for, but had no part in a run.

They are not refused, as a sweep may well fix a setting that only some of its cells use.
"""

from collections.abc import Callable

from hubbub.broker.events import radios_of
from hubbub.broker.settings import Settings
from hubbub.noise.radio.settings import RadioSettings
from hubbub.settings.sections import default_of

# Settings, what they need, and whether a radio has it.
_NEEDS: list[tuple[str, str, Callable[[RadioSettings], object]]] = [
    ("burst", "radio.loss", lambda radio: radio.loss),
    ("path_loss_exponent", "radio.shadowing_db", lambda radio: radio.shadowing_db),
    ("checksum", "radio.bit_error_rate", lambda radio: radio.bit_error_rate),
    ("retries ack_timeout_s", "radio.acks", lambda radio: radio.acks),
    ("queue", "frames that take time", lambda radio: radio.airtime_s or radio.bitrate_bps),
    ("offset_s", "aloha or csma", lambda radio: radio.access in ("aloha", "csma")),
    ("sense_s backoffs", "csma", lambda radio: radio.access == "csma"),
    ("slot_bytes", "tdma with a bit rate", lambda radio: radio.access == "tdma" and radio.bitrate_bps),
]


def idle_radio_settings(settings: Settings) -> list[str]:
    radios = radios_of(settings.radio, settings.timeline)
    usual = default_of(type(settings), "radio")
    return [
        f"radio.{key} has no effect without {what}."
        for keys, what, is_met in _NEEDS
        if not any(map(is_met, radios))
        for key in keys.split()
        if any(getattr(radio, key) != getattr(usual, key) for radio in radios)
    ]


def unplayed_events(settings: Settings, end_s: float) -> list[str]:
    late = sum(event.at_s > end_s for event in settings.timeline)
    return [f"The run ended at {end_s:,.9g} s, before {late} of the timeline's events."] if late else []
