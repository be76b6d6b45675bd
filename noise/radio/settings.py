"""Every assumption about the radio, as a setting."""

from typing import Literal

from hubbub.base.bad_input import BadInput
from hubbub.base.section import Needs, Section, duration, setting, share
from hubbub.base.time import to_ns
from hubbub.noise.radio.stages.stage import Stage

_LOSS: Needs = {"radio.loss": lambda radio: radio.loss}
_FADING: Needs = {"radio.shadowing_db": lambda radio: radio.shadowing_db}
_BIT_ERRORS: Needs = {"radio.bit_error_rate": lambda radio: radio.bit_error_rate}
_ACKS: Needs = {"radio.acks": lambda radio: radio.acks}
_AIRTIME: Needs = {"frames that take time": lambda radio: radio.airtime_s or radio.bitrate_bps}
_RANDOM_ACCESS: Needs = {"aloha or csma": lambda radio: radio.access in ("aloha", "csma")}
_CSMA: Needs = {"csma": lambda radio: radio.access == "csma"}
_SIZED_SLOTS: Needs = {"tdma with a bit rate": lambda radio: radio.access == "tdma" and radio.bitrate_bps}


class RadioSettings(Section):
    range_m: float = setting(10.0, "A listener at up to this distance hears", least=0, most=1e9)
    shadowing_db: float = setting(0.0, "Spread of log-normal fading, for a soft edge", least=0, most=30)
    path_loss_exponent: float = setting(
        3.0, "For fading, how fast power falls off", least=1, most=10, needs=_FADING
    )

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
    access: Literal["turns", "tdma", "aloha", "slotted-aloha", "csma"] = setting("turns", "Who may send when")
    queue: int = setting(
        64, "Frames that a robot can have waiting; more overflow", least=1, most=100_000, needs=_AIRTIME
    )
    offset_s: float = duration(
        0.1, "aloha and csma wait up to this long, at random, before each try", needs=_RANDOM_ACCESS
    )
    sense_s: float = duration(0.0, "Time until csma can sense a frame's start or end", needs=_CSMA)
    backoffs: int = setting(
        16, "Times that csma tries again on a busy channel", least=0, most=1000, needs=_CSMA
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

    muted: bool = setting(False, "Control: nothing is sent")
    shuffle: bool = setting(False, "Control: each message carries an earlier message's body")

    def __post_init__(self) -> None:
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
