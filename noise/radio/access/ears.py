"""What the rules without a referee know: of each robot, and of themselves."""

from collections.abc import Sequence

from hubbub.noise.radio.tables import Flag, Int32, Int64, Key, Real

ALOHA, SLOTTED_ALOHA, TDMA, CSMA, IEEE_802_15_4 = range(5)
COLLISIONS, CAPTURE, LOCK_ON = range(3)


class Rules:
    access: Int64
    receiver: Int64
    offset_ns: Int64
    slot_ns: Int64
    sense_ns: Int64
    backoffs: Int64
    least_ratio: Real  # of a frame's power to the others', for capture
    noise_mw: Real
    busy_mw: Real
    bit_ns: Real
    bits_key: Key


class Ear:
    """A robot as a sender and as a listener."""

    sending_since_ns: Int64
    sending_until_ns: Int64
    deaf_until_ns: Int64
    # The frame that it is taking in, and which of that frame's pairs is its own. Without capture, this is
    # the last to end of the frames that have reached it, or NONE for a frame of its own.
    held: Int32
    held_pair: Int32
    noisy_until_ns: Int64
    # With capture: all that reaches it. A second term keeps what rounding takes off the sum.
    present: Int32
    total_mw: Real
    total_error_mw: Real
    held_mw: Real
    log_intact: Real  # of the chance that the held frame has survived up to `steady_since_ns`
    steady_since_ns: Int64
    has_met_others: Flag
    # When it senses a carrier: the latest such time, which may lie ahead, and the one before.
    carrier_from_ns: Int64
    carrier_until_ns: Int64
    earlier_from_ns: Int64
    earlier_until_ns: Int64


Ears = Sequence[Ear]
