"""Takes frames whose fates are final out of the air, counts them, and hands them on as columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hubbub.base.rows import as_plain
from hubbub.base.time import NS_PER_S
from hubbub.noise.radio.air import Air, FrameRow, Pair, State, free_row
from hubbub.noise.radio.bodies import Bodies
from hubbub.noise.radio.fates import DELIVERED, GARBLED, LOST, NAMES, OUT_OF_RANGE
from hubbub.noise.radio.receptions import Receptions
from hubbub.noise.radio.settled import MEASURES, Settled, SettledRow
from hubbub.noise.radio.stages.chain import Chain
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Flag, Int64, Numbers, Table, dtype_of

_ROW_BYTES, _PAIR_BYTES = dtype_of(SettledRow).itemsize, dtype_of(Pair).itemsize


class Filled:
    """How much the outbox holds, and which measures."""

    frames: Int64
    messages: Int64
    heard: Int64
    missed: Int64
    is_any_doubled: Flag
    distance: Flag
    bearing: Flag
    rssi: Flag


class Outbox:
    def __init__(self, store: Store, bodies: Bodies, chain: Chain) -> None:
        self._store, self._bodies, self._chain = store, bodies, chain
        self._filled_table = Table(store, Filled, 1)
        self._filled: Filled = self._filled_table.first_row()
        self._counts = Table(store, np.int64, len(NAMES))  # by fate
        robots = store.robots
        self._rows = Table(store, SettledRow, robots)
        self._senders, self._arrivals_ns, self._body_places = (
            Table(store, np.int64, robots) for _ in range(3)
        )
        self._listeners, self._messages = (Table(store, np.int32, robots) for _ in range(2))
        self._missed, self._measures = Table(store, Pair, robots), Table(store, np.float64, 1)
        self._measured: tuple[str, ...] = ()
        self._make_room()

    def keep_measures(self, names: Sequence[str]) -> None:
        """From now on, as frames that are on their way may still have the earlier ones."""
        for name in names:
            setattr(self._filled, name, True)
        self._measured = tuple(name for name in MEASURES if getattr(self._filled, name))
        self._measures.grow(len(self._measured) * self._listeners.length)

    def add_ended(self) -> None:
        self._counts.grow(len(self._chain.names.names))
        while not self._store.run(
            _add_ended,
            self._filled_table.rows,
            self._counts.rows,
            self._rows.rows,
            self._senders.rows,
            self._arrivals_ns.rows,
            self._body_places.rows,
            self._listeners.rows,
            self._messages.rows,
            self._measures.rows,
            self._missed.rows,
        ):
            self._make_room()

    def take(self) -> tuple[Settled, Receptions] | None:
        """Empty it. What it gives holds until more is added."""
        filled = self._filled
        if not (frames := filled.frames):
            return None
        messages, heard, missed = filled.messages, filled.heard, filled.missed
        filled.frames = filled.messages = filled.heard = filled.missed = 0
        bodies = self._bodies.take(self._body_places.numbers[:messages])
        rows, listeners, fates = self._bytes
        settled = Settled(
            rows[: frames * _ROW_BYTES], listeners[: 4 * heard], fates[: missed * _PAIR_BYTES], bodies
        )
        receptions = Receptions(
            self._senders.array[:messages],
            self._arrivals_ns.array[:messages],
            bodies,
            self._listeners.array[:heard],
            self._messages.array[:heard],
        )
        if self._measured:
            self._add_measures(settled, receptions)
        if missed and len(self._chain.names.names) > len(NAMES):
            codes = np.unique(self._missed.array["fate"][:missed]).tolist()
            settled.own_fates = {code: self._chain.names.names[code] for code in codes if code >= len(NAMES)}
        if filled.is_any_doubled or self._chain.garbled:
            rows_of_messages = self._rows.array[:frames][~self._rows.array["is_ack"][:frames]]
            if self._chain.garbled:
                settled.garbled = self._garbled(rows_of_messages, receptions)
            receptions = _doubled_and_garbled(receptions, rows_of_messages["is_doubled"], settled.garbled)
            filled.is_any_doubled = False
        if not self._store.is_compiled:
            self._store.note_work(frames)
        return settled, receptions

    def summary(self, configured_loss: float, now_ns: int) -> dict[str, Any]:
        state, counts = self._store.state, self._counts.array.tolist()
        codes = DELIVERED, LOST, OUT_OF_RANGE, *(code for code, count in enumerate(counts) if count)
        arrived = counts[DELIVERED] + counts[GARBLED] - state.acks_heard
        return {
            "sent": state.sent,
            "frames": state.settled,
            "bits": state.bits,
            "energy_j": state.energy_j,
            "fates": {self._chain.names.names[code]: counts[code] for code in codes},
            "doubled": state.doubled,
            "loss": {
                "configured": configured_loss,
                "measured": counts[LOST] / state.exposed_to_loss if state.exposed_to_loss else 0.0,
            },
            "channel_use": state.total_airtime_ns / now_ns if now_ns else 0.0,
            "latency_s": {
                "mean": state.total_latency_ns / arrived / NS_PER_S if arrived else 0.0,
                "max": state.worst_latency_ns / NS_PER_S,
            },
        }

    def _make_room(self) -> None:
        store, filled = self._store, self._filled
        slots = store.ended_slots()[store.state.done :]
        pairs = int(store.frames.array["count"][slots].sum()) if len(slots) else 0
        for table in self._rows, self._senders, self._arrivals_ns, self._body_places:
            table.grow(filled.frames + len(slots))
        self._listeners.grow(filled.heard + pairs)
        self._messages.grow(filled.heard + pairs)
        self._measures.grow(len(self._measured) * self._listeners.length)
        self._missed.grow(filled.missed + pairs)
        self._bytes = [
            table.array.view(np.uint8).data for table in (self._rows, self._listeners, self._missed)
        ]

    def _add_measures(self, settled: Settled, receptions: Receptions) -> None:
        width = len(self._measured)
        measures = self._measures.array[: width * len(receptions.listener)]
        settled.measured, settled.measures = self._measured, measures.data
        columns = {name: measures[place::width] for place, name in enumerate(self._measured)}
        receptions.distance_m, receptions.bearing_rad, receptions.rssi_dbm = map(columns.get, MEASURES)

    def _garbled(self, rows: Any, receptions: Receptions) -> dict[int, dict[int, Any]]:
        """The other bodies that did arrive, which until now were counted as delivered."""
        garbled, listeners, end = {}, receptions.listener.tolist(), 0
        for message, (sender, number, count) in enumerate(rows[["sender", "number", "listeners"]].tolist()):
            end += count
            if bodies := self._chain.garbled.pop((sender, number), None):
                garbled[message] = {
                    robot: bodies[robot] for robot in listeners[end - count : end] if robot in bodies
                }
        garbled = {message: bodies for message, bodies in garbled.items() if bodies}
        count = sum(map(len, garbled.values()))
        self._counts.array[GARBLED] += count
        self._counts.array[DELIVERED] -= count
        return garbled


def _doubled_and_garbled(
    plain: Receptions, is_doubled: Any, garbled: dict[int, dict[int, Any]] | None
) -> Receptions:
    """With garbled bodies, every reception becomes a message of its own."""
    copies = 1 + is_doubled[plain.message]
    columns = plain.listener, plain.message, plain.distance_m, plain.bearing_rad, plain.rssi_dbm
    repeated: Any = [None if column is None else column.repeat(copies) for column in columns]
    listeners, messages, *measures = repeated
    if not garbled:
        return Receptions(plain.sender, plain.arrived_ns, plain.bodies, *repeated)
    said = as_plain(plain.bodies)
    bodies = [
        garbled[message].get(listener, said[message]) if message in garbled else said[message]
        for listener, message in zip(listeners.tolist(), messages.tolist())
    ]
    own = np.arange(len(messages), dtype=np.int32)
    return Receptions(plain.sender[messages], plain.arrived_ns[messages], bodies, listeners, own, *measures)


def _add_ended(
    air: Air,
    all_filled: Sequence[Filled],
    counts: Numbers,
    rows: Sequence[SettledRow],
    senders: Numbers,
    arrivals_ns: Numbers,
    body_places: Numbers,
    listeners: Numbers,
    messages: Numbers,
    measures: Numbers,
    missed: Sequence[Pair],
) -> bool:
    """False if it stopped for room."""
    state, filled, pairs = air.state[0], all_filled[0], air.pairs
    width = filled.distance + filled.bearing + filled.rssi
    for place in range(state.done, state.ended):
        frame = air.frames[air.ended[place]]
        first, count, is_ack = frame.first, frame.count, frame.is_ack
        heard, others = filled.heard, filled.missed
        if filled.frames == len(rows) or heard + count > len(listeners) or others + count > len(missed):
            state.done = place
            return False
        acks_heard = 0
        for at in range(first, first + count):
            pair = pairs[at]
            if pair.fate == DELIVERED and not is_ack:
                listeners[heard], messages[heard] = pair.listener, filled.messages
                if width:
                    signal, column = air.signals[at], width * heard
                    # One that is not wanted is written over by the next.
                    measures[column] = signal.distance_m
                    if filled.bearing:
                        measures[column + filled.distance] = signal.bearing_rad
                    if filled.rssi:
                        measures[column + width - 1] = signal.rssi_dbm
                heard += 1
            else:
                missed[others].listener, missed[others].fate = pair.listener, pair.fate
                counts[pair.fate] += 1
                acks_heard += pair.fate == DELIVERED
                others += 1
        row = rows[filled.frames]
        _copy(frame, row)
        row.listeners, row.fates = heard - filled.heard, others - filled.missed
        counts[DELIVERED] += row.listeners
        counts[frame.rest] += len(air.stations) - 1 - count
        _count(state, frame, row.listeners, acks_heard)
        if not is_ack:
            senders[filled.messages], body_places[filled.messages] = frame.sender, frame.body
            arrivals_ns[filled.messages] = frame.end_ns + frame.lag_ns
            filled.messages += 1
            filled.is_any_doubled |= frame.is_doubled
        filled.frames, filled.heard, filled.missed = filled.frames + 1, heard, others
        free_row(state, air.frames, air.ended[place])
    state.ended = state.done = 0
    return True


def _copy(frame: FrameRow, row: SettledRow) -> None:
    row.number, row.sender, row.to, row.copy_of = frame.number, frame.sender, frame.to, frame.copy_of
    row.said_ns, row.start_ns = frame.said_ns, frame.start_ns
    row.end_ns, row.lag_ns = frame.end_ns, frame.lag_ns
    row.bits, row.rest, row.is_doubled, row.is_ack = frame.bits, frame.rest, frame.is_doubled, frame.is_ack


def _count(state: State, frame: FrameRow, heard: int, acks_heard: int) -> None:
    state.settled += 1
    state.total_airtime_ns += frame.end_ns - frame.start_ns
    if heard:
        latency_ns = frame.end_ns + frame.lag_ns - frame.said_ns
        state.total_latency_ns += float(latency_ns) * heard
        if latency_ns > state.worst_latency_ns:
            state.worst_latency_ns = latency_ns
    if acks_heard or frame.is_doubled:
        state.acks_heard += acks_heard
        state.doubled += (heard + acks_heard) * frame.is_doubled
