"""Frames that have met their fates, as the columns that a trace stores. docs/files.md gives the format."""

import struct
from collections.abc import Iterator
from math import isnan
from typing import Any

from msgspec import Struct

from hubbub.base.rows import as_plain
from hubbub.noise.radio.air import NONE
from hubbub.noise.radio.bodies import Rows
from hubbub.noise.radio.fates import DELIVERED, NAMES
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.tables import Byte, Flag, Int32, Int64

MEASURES = "distance", "bearing", "rssi"
_UNMEASURED = None, None, None


class SettledRow:
    number: Int64
    said_ns: Int64
    start_ns: Int64
    end_ns: Int64
    lag_ns: Int64
    copy_of: Int64
    sender: Int32
    to: Int32
    bits: Int32
    listeners: Int32  # how many it has in `Settled.listeners`
    fates: Int32  # and in `Settled.fates`
    rest: Byte
    is_doubled: Flag
    is_ack: Flag


_ROW, _ID, _FATE = map(struct.Struct, ("<6q5iB??x", "<i", "<2i"))


class Settled(Struct, gc=False):
    rows: bytes | memoryview
    listeners: bytes | memoryview  # that got a message
    fates: bytes | memoryview  # a listener and its fate, for the other pairs
    bodies: list[Any] | Rows  # of the frames that are no acknowledgements
    measured: tuple[str, ...] = ()
    measures: bytes | memoryview = b""  # those, for each of `listeners`
    garbled: dict[int, dict[int, Any]] | None = None  # by place in `bodies`, then listener
    own_fates: dict[int, str] | None = None

    def __iter__(self) -> Iterator[Frame]:
        """Raises ValueError if the columns do not fit each other."""
        try:
            yield from self._frames()
        except struct.error, LookupError:
            raise ValueError("the columns of its frames do not fit each other") from None

    def _frames(self) -> Iterator[Frame]:
        listeners = struct.unpack(f"<{len(self.listeners) // _ID.size}i", self.listeners)
        fates, bodies = list(_FATE.iter_unpack(self.fates)), as_plain(self.bodies)
        names = _NAMES | self.own_fates if self.own_fates else _NAMES
        measures = self._measures() if self.measured else []
        heard = missed = message = 0
        for row in _ROW.iter_unpack(self.rows):
            number, said_ns, start_ns, end_ns, lag_ns, copy_of, sender, to, bits, hearers, others = row[:11]
            rest, is_doubled, is_ack = row[11:]
            body = copy_of if is_ack else bodies[message]  # an ack carries the number that it acknowledges
            frame = Frame(sender, number, body, said_ns, start_ns, end_ns, listeners[heard : heard + hearers])
            frame.rest, frame.lag_ns, frame.doubled, frame.bits = names[rest], lag_ns, is_doubled, bits
            if to != NONE:
                frame.to = to
            for listener, fate in fates[missed : missed + others]:
                if fate == DELIVERED:
                    frame.listeners += (listener,)
                else:
                    frame.fates[listener] = names[fate]
            if is_ack:
                frame.is_ack = True
            else:
                frame.copy_of = None if copy_of == NONE else copy_of
                frame.garbled = self.garbled and self.garbled.get(message)
                if (own := measures[heard : heard + hearers]).count(_UNMEASURED) < len(own):
                    frame.measured = dict(zip(frame.listeners, own))
                message += 1
            heard, missed = heard + hearers, missed + others
            yield frame
        if (heard, missed, message) != (len(listeners), len(fates), len(bodies)):
            raise LookupError

    def _measures(self) -> list[Any]:
        count, width = len(self.listeners) // _ID.size, len(self.measured)
        values = [
            None if isnan(each) else each for each in struct.unpack(f"<{count * width}d", self.measures)
        ]
        columns = {name: values[place::width] for place, name in enumerate(self.measured)}
        return list(zip(*(columns.get(name, [None] * count) for name in MEASURES)))


_NAMES = dict(enumerate(NAMES))
