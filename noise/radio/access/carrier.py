"""Carrier sense for `csma`: a robot notices each start and end of a frame, a little late."""

from hubbub.noise.radio.access.ears import Ear, Ears, Rules
from hubbub.noise.radio.air import Air, FrameRow
from hubbub.noise.radio.fates import CUT


def spread_carrier(air: Air, rules: Rules, ears: Ears, frame: FrameRow) -> None:
    own = ears[frame.sender]
    if own.sending_until_ns < frame.start_ns:  # frames back to back are one carrier
        own.sending_since_ns = frame.start_ns
    from_ns, until_ns = own.sending_since_ns + rules.sense_ns, frame.end_ns + rules.sense_ns
    for at in range(frame.first, frame.first + frame.count):
        if air.pairs[at].fate >= CUT:
            continue
        ear = ears[air.pairs[at].listener]
        if from_ns >= ear.carrier_until_ns and ear.earlier_until_ns <= frame.start_ns:
            ear.earlier_from_ns, ear.earlier_until_ns = ear.carrier_from_ns, ear.carrier_until_ns
            ear.carrier_from_ns, ear.carrier_until_ns = from_ns, until_ns
        else:  # they overlap; or sensing takes so long that two others are yet to be, and the gap is lost
            ear.carrier_from_ns = min(from_ns, ear.carrier_from_ns)
            ear.carrier_until_ns = max(until_ns, ear.carrier_until_ns)


def senses_carrier(ear: Ear, now_ns: int) -> bool:
    is_latest = ear.carrier_from_ns < now_ns < ear.carrier_until_ns
    return is_latest or ear.earlier_from_ns < now_ns < ear.earlier_until_ns
