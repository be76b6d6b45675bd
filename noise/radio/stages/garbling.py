"""What a robot makes of a damaged frame when there is no checksum."""

from math import log1p
from typing import Any

from hubbub.base.payload import UNSENDABLE, checked, new_packer, unpack
from hubbub.base.rows import as_plain
from hubbub.noise.chance import keyed_draw
from hubbub.noise.radio.air import NONE
from hubbub.noise.radio.bodies import Bodies
from hubbub.noise.radio.fates import CORRUPTED, DELIVERED, GARBLED
from hubbub.noise.radio.store import Store

Garbled = dict[tuple[int, int], dict[int, Any]]  # by sender and number, then listener: the body that it gets


def garble(store: Store, bodies: Bodies, garbled: Garbled, key: int, log_intact: float) -> None:
    """Of the pairs whose fate is GARBLED, those that still decode go on their way."""
    slots, pairs, pack = store.ended_slots(), store.pairs.array, new_packer()
    places, slots_of_pairs = store.pairs_of(slots), slots.repeat(store.frames.array["count"][slots])
    is_damaged = pairs["fate"][places] == GARBLED
    places, frames = places[is_damaged], store.frames.array[slots_of_pairs[is_damaged]]
    pairs["fate"][places] = CORRUPTED
    has_body = frames["body"] != NONE  # an acknowledgement has none, and stays corrupted
    places, frames = places[has_body], frames[has_body]
    columns = [frames[name].tolist() for name in ("sender", "number", "bits")]
    decoded = []
    for place, listener, body, sender, number, bits in zip(
        places.tolist(), pairs["listener"][places].tolist(), as_plain(bodies.take(frames["body"])), *columns
    ):
        data = bytearray(pack(body))
        # A body that is charged by its dtype gets as many flips, spread over its msgpack.
        _flip(data, log_intact * (bits / 8 / len(data)), key, sender, listener, number)
        try:
            if type(body := unpack(data)) in (tuple, dict):
                checked(body)  # for its depth
        except UNSENDABLE:
            continue
        garbled.setdefault((sender, number), {})[listener] = body
        decoded.append(place)
    pairs["fate"][decoded] = DELIVERED


def _flip(data: bytearray, log_intact: float, key: int, sender: int, listener: int, number: int) -> None:
    """Skip from one flipped bit to the next: the gaps are geometric."""
    bit, drawn = -1, keyed_draw(key, sender, listener, number)
    while (bit := bit + 1 + int(log1p(-drawn) / log_intact)) < 8 * len(data):
        data[bit // 8] ^= 1 << bit % 8
        # Listener ids fit 32 bits, so this key is no other reception's.
        drawn = keyed_draw(key, sender, listener + (bit + 1 << 32), number)
