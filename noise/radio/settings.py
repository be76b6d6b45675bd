"""Every assumption about the radio, as a setting."""

from collections.abc import Callable
from typing import Any, Literal

from hubbub.base.bad_input import BadInput
from hubbub.base.section import Needs, Section, duration, setting, share
from hubbub.base.time import to_ns
from hubbub.noise.radio.links.link import Link
from hubbub.noise.radio.stages.stage import Stage

_LOSS: Needs = {"radio.loss": lambda radio: radio.loss}
_STRENGTHS: Needs = {
    "fading, radio.wall_db, capture or a measured rssi": lambda radio: (
        radio.shadowing_db or radio.wall_db or radio.link or radio.weighs_signals or "rssi" in radio.measures
    )
}
# Geometry alone counts every strength from the sensitivity, so that only `range_m` says how far frames go.
_ABSOLUTE_STRENGTHS: Needs = {
    "a measured rssi, radio.links or radio.link": lambda radio: (
        "rssi" in radio.measures or radio.links or radio.link
    )
}
_GEOMETRY: Needs = {"geometry, which radio.links replaces": lambda radio: not radio.links}
_TABLE: Needs = {"radio.links": lambda radio: radio.links}
_OVERLAP: Needs = {"frames that can overlap": lambda radio: radio.access not in ("turns", "tdma")}
_POWER: Needs = {"radio.tx_w or radio.rx_w": lambda radio: radio.tx_w or radio.rx_w}
_OWN_CODE: Needs = {"radio.stages or radio.link": lambda radio: radio.stages or radio.link}
_BIT_ERRORS: Needs = {"radio.bit_error_rate": lambda radio: radio.bit_error_rate}
_ACKS: Needs = {"radio.acks": lambda radio: radio.acks}
_AIRTIME: Needs = {"frames that take time": lambda radio: radio.airtime_s or radio.bitrate_bps}
_RANDOM_ACCESS: Needs = {"aloha or csma": lambda radio: radio.access in ("aloha", "csma")}
_CSMA: Needs = {"csma": lambda radio: radio.access == "csma"}
_SIZED_SLOTS: Needs = {"tdma with a bit rate": lambda radio: radio.access == "tdma" and radio.bitrate_bps}
_BACKING_OFF: Needs = {"csma or 802.15.4": lambda radio: radio.access in ("csma", "802.15.4")}

# 802.15.4's sensitivity is where 1% of frames of 20 bytes are lost, and weaker frames may still get through.
NOISE_BELOW_SENSITIVITY_DB, LOCK_BELOW_NOISE_DB = 0.41, 5

PRESETS: dict[str | None, dict[str, Any]] = {
    "802.15.4": {
        "access": "802.15.4",
        "backoffs": 4,
        "bitrate_bps": 250_000.0,
        "airtime_s": 0.000544,  # 17 bytes of headers
        # As in ns-3: 0 dBm is sent, and 46.68 dB are lost in the first metre.
        "sensitivity_dbm": -106.58,
        "range_m": 99.24,
        # The CC2420's 17.4 and 18.8 mA, at 3 V.
        "tx_w": 0.0522,
        "rx_w": 0.0564,
    }
}
_LEFT_TO_PRESET: Needs = {
    "a radio setting that is left to it, and a run's settings.toml leaves none": lambda radio: any(
        getattr(radio, name) == value for name, value in PRESETS.get(radio.preset, {}).items()
    )
}


def _noise(measure: str, meaning: str) -> Any:
    needs: Needs = {f'"{measure}" in radio.measures': lambda radio: measure in radio.measures}
    return setting(0.0, meaning, least=0, most=1e6, needs=needs)


class RadioSettings(Section):
    preset: Literal["802.15.4"] | None = setting(
        None, "Real hardware, in place of the scenario's radio: 802.15.4", needs=_LEFT_TO_PRESET
    )
    range_m: float | list[float] = setting(
        10.0,
        "A listener at up to this distance hears; a list is by sender, and repeats",
        least=0,
        most=1e9,
        needs=_GEOMETRY,
    )
    shadowing_db: float = setting(
        0.0, "Spread of log-normal fading, for a soft edge", least=0, most=30, needs=_GEOMETRY
    )
    path_loss_exponent: float = setting(
        3.0, "How fast strength falls with distance", least=1, most=10, needs=_GEOMETRY | _STRENGTHS
    )
    sensitivity_dbm: float = setting(
        -100.0,
        "The least strength that is heard, and so that at range_m",
        least=-200,
        most=100,
        needs=_ABSOLUTE_STRENGTHS,
    )
    wall_db: float | None = setting(
        None, "Loss for each wall crossed; unset, a wall blocks", least=0, most=1000, needs=_GEOMETRY
    )
    links: str | None = setting(None, "Measured links in place of geometry: a CSV or K7 file", path=True)
    channel: int | None = setting(None, "Which of that file's channels", least=0, needs=_TABLE)
    link: type[Link] | None = setting(None, "Your own link model, as file.py:Class", plugin=Link)
    brief: dict[str, Any] = setting(
        {}, "Values for your own link and stages, which find them in self.brief", needs=_OWN_CODE
    )

    measures: list[Literal["distance", "bearing", "rssi"]] = setting(
        [], "What a receiver measures: any of distance, bearing, rssi"
    )
    distance_noise_m: float = _noise("distance", "Spread of a measured distance")
    bearing_noise_rad: float = _noise("bearing", "Spread of a measured bearing")
    rssi_noise_db: float = _noise("rssi", "Spread of a measured strength")

    loss: float = share(0.0, "Long-run share of receptions lost")
    burst: float | None = setting(
        None, "Mean frames in a run of losses; unset, independent", least=1, needs=_LOSS
    )
    bit_error_rate: float = share(0.0, "Chance that each bit of a body is flipped")
    checksum: bool = setting(
        True, "Drop a damaged frame; without it, the robot gets whatever decodes", needs=_BIT_ERRORS
    )
    drops: list[list[int]] = setting([], "Exact losses: [sender, frame number, listener, ...]", least=0)
    stages: list[type[Stage]] = setting([], "Your own stages, as file.py:Class or module:Class", plugin=Stage)

    delay_s: float = duration(0.0, "Time from a frame's end to its arrival")
    jitter_s: float = duration(0.0, "Each frame is later still by up to this, so frames overtake")
    duplicate: float = share(0.0, "Share of frames that arrive twice")

    airtime_s: float = duration(0.0, "Time that every frame holds the channel")
    bitrate_bps: float | None = setting(None, "If set, a frame also takes its body's bits over this", least=1)
    access: Literal["turns", "tdma", "aloha", "slotted-aloha", "csma", "802.15.4"] = setting(
        "turns", "Who may send when"
    )
    capture_db: float | None = setting(
        None,
        "A frame this much stronger than all that overlap it survives",
        least=0,
        most=1000,
        needs=_OVERLAP,
    )
    bits_per_number: int | None = setting(
        None, "Round a body's numbers to this size, and charge them so", least=2, most=64
    )
    queue: int = setting(
        64, "Frames that a robot can have waiting; more overflow", least=1, most=100_000, needs=_AIRTIME
    )
    offset_s: float = duration(
        0.1, "aloha and csma wait up to this long, at random, before each try", needs=_RANDOM_ACCESS
    )
    sense_s: float = duration(0.0, "Time until csma can sense a frame's start or end", needs=_CSMA)
    backoffs: int = setting(
        16, "Times that csma tries again on a busy channel", least=0, most=1000, needs=_BACKING_OFF
    )
    slot_bytes: int = setting(
        64, "With a bit rate, the longest body in a tdma slot", least=1, most=2**20, needs=_SIZED_SLOTS
    )

    repeats: int = setting(0, "Extra copies of each message", least=0, most=100)
    acks: bool = setting(False, "Resend each message until those in range acknowledge it")
    retries: int = setting(5, "Most resends of an unacknowledged message", least=0, most=100, needs=_ACKS)
    ack_timeout_s: float = duration(
        0.1, "Wait for acknowledgements, beyond their delay and jitter", needs=_ACKS
    )

    tx_w: float = setting(0.0, "Power drawn while sending", least=0, most=1e6, needs=_AIRTIME)
    rx_w: float = setting(
        0.0, "Power drawn while a frame reaches the robot", least=0, most=1e6, needs=_AIRTIME
    )
    battery_j: float | None = setting(
        None, "Energy after which a robot's radio is dead", least=0, needs=_POWER
    )

    muted: bool = setting(False, "Control: nothing is sent")
    shuffle: bool = setting(False, "Control: each message carries an earlier message's body")

    @property
    def weighs_signals(self) -> bool:
        """Whether a stronger frame can survive an overlap."""
        return self.capture_db is not None or self.access == "802.15.4"

    @property
    def soft_edge_db(self) -> float:
        """How far below the sensitivity a frame still reaches."""
        locks_on = self.access == "802.15.4" and self.capture_db is None
        return NOISE_BELOW_SENSITIVITY_DB + LOCK_BELOW_NOISE_DB if locks_on else 0

    def __post_init__(self) -> None:
        if self.range_m == []:
            raise BadInput("radio.range_m is an empty list. Give a distance, or one for each sender.")
        if self.burst is not None and self.loss > self.burst / (self.burst + 1):
            way_out = f"Set it to at least {self.loss / (1 - self.loss):.4g}" if self.loss < 1 else "Unset it"
            raise BadInput(
                f"radio.burst is {self.burst:g}, but bursts that short cannot give radio.loss={self.loss:g}, "
                f"as a frame gets through between them. {way_out}."
            )
        needs_slot = self.access == "slotted-aloha"
        if self.access != "turns" and not to_ns(self.airtime_s) and (needs_slot or not self.bitrate_bps):
            raise BadInput(
                f"radio.access is {self.access}, which needs frames that take time. Set radio.airtime_s."
            )
        for drop in self.drops:
            if len(drop) < 2 or drop[0] in drop[2:]:
                raise BadInput(
                    f"radio.drops has {drop}, but each must be [sender, frame number], then any other robots "
                    "that miss it (none means all)."
                )


def _with_preset(init: Callable[..., None]) -> Callable[..., None]:
    return lambda self, **given: init(self, **PRESETS.get(given.get("preset"), {}) | given)


# So that `RadioSettings(preset=...)` has the preset's values, wherever it is made.
RadioSettings.__init__ = _with_preset(RadioSettings.__init__)  # type: ignore[method-assign]
