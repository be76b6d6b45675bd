"""Takes what robots say, and gives every (frame, listener) pair exactly one fate.

A frame waits for the air (`access`), finds its listeners as it starts (`links`), passes the `stages`, and
arrives. The radio keeps no time of its own: told the time, it catches up, which lets it work on many frames
at once. They are rows in the tables of `air`, not objects.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from struct import pack_into
from typing import Any

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import ArrayLike, NDArray

from hubbub.base.floor_plan import FloorPlan
from hubbub.base.time import to_ns
from hubbub.noise.chance import Chance
from hubbub.noise.radio import limits
from hubbub.noise.radio.access.channel import Channel, cut_short, evict_each, recall
from hubbub.noise.radio.access.contention import Contention
from hubbub.noise.radio.access.turns import TurnTaking
from hubbub.noise.radio.air import NONE, Air, new_frame
from hubbub.noise.radio.arrival import hold_back, miss_the_crashed, never_arrive
from hubbub.noise.radio.batteries import recharge, retune_batteries
from hubbub.noise.radio.bodies import Bodies, Rows
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.heap import NEXT_NS, heap_length, new_heap
from hubbub.noise.radio.links.links import Links, LinkTables
from hubbub.noise.radio.outbox import Outbox
from hubbub.noise.radio.quantising import quantised, quantised_rows
from hubbub.noise.radio.receptions import Receptions
from hubbub.noise.radio.resend import Resender
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.settled import Settled
from hubbub.noise.radio.space import Places
from hubbub.noise.radio.stages.barriers import Barrier
from hubbub.noise.radio.stages.chain import Chain
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Numbers, Table

FRESH_NUMBERS = 10**9  # after each fresh start, frames are numbered from the next multiple of this
_SPARE_BODIES = 1024
_channel_rules = attrgetter(
    "access", "airtime_s", "bitrate_bps", "slot_bytes", "sense_s", "capture_db", "sensitivity_dbm"
)


class Outcome(Struct, gc=False):
    """The frames that have met their fates, in order of arrival. It holds until the radio's next call."""

    settled: Settled
    receptions: Receptions

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.settled)


class Radio:
    """Before any other call at a new time, call `advance` with that time."""

    def __init__(
        self,
        settings: RadioSettings,
        robots: int,
        chance: Chance,
        barriers: list[Barrier],
        plan: FloorPlan | None = None,
        tables: LinkTables | None = None,
        copies: int = 1,
    ) -> None:
        """`robots` counts those of all copies, which run copy after copy.

        With several, a batch's frames must all have left the air by the next call.
        """
        self.settings, self.robots = settings, robots
        self._store = store = Store(robots, copies)
        self._state, self._bodies, self._late = store.state, Bodies(), new_heap(store, 1)
        self.links = Links(store, chance, barriers, plan, tables or {})
        self._chain = Chain(store, self.links, self._bodies, chance, barriers)
        self._outbox = Outbox(store, self._bodies, self._chain)
        self._access_chance, self._configured_loss = chance.about("access"), settings.loss
        self._channel, self._resender = self._new_channel(), Resender(store)
        self._said = Table(store, np.int64, 2 * robots)  # the senders of a batch, and then its sizes
        self._encode = msgpack.Encoder().encode
        self._now_ns, self._is_any_crashed = 0, False
        self.retune(settings, 0)
        if store.is_compiled:
            self._rehearse()

    def send(
        self, now_ns: int, said: Sequence[tuple[int, Any, int | None]], bits: Mapping[int, int] | None = None
    ) -> None:
        """Take messages as (sender, body, addressee or None), and by place the bits of those with arrays."""
        addressees = {place: to for place, (_, _, to) in enumerate(said) if to is not None}
        self.send_columns(now_ns, [each[0] for each in said], [each[1] for each in said], addressees, bits)

    def send_columns(
        self,
        now_ns: int,
        senders: list[int],
        bodies: list[Any],
        addressees: Mapping[int, int],
        bits: Mapping[int, int] | None,
    ) -> None:
        """As `send`, with the addressees by place. It may keep and change `bodies`."""
        sizes: Iterable[int]
        if self.settings.bits_per_number:
            sized = [quantised(body, self.settings.bits_per_number) for body in bodies]
            bodies, sizes, unit_bits = [body for body, _ in sized], [size for _, size in sized], 1
        else:
            sizes, unit_bits = map(len, map(self._encode, bodies)), 8
            if bits:
                sizes, unit_bits = [bits.get(place, 8 * size) for place, size in enumerate(sizes)], 1
        if 2 * (count := len(senders)) > self._said.length:
            self._said.grow(2 * count)
        pack_into(f"{2 * count}q", self._said.numbers, 0, *senders, *sizes)  # far quicker than numpy
        self._send(now_ns, bodies, unit_bits, addressees)

    def send_rows(self, now_ns: int, senders: NDArray[np.int64], bodies: Rows) -> None:
        """Take a broadcast from each sender: a number, or a row of them."""
        bits = 8 * bodies[:1].nbytes
        if self.settings.bits_per_number:
            bodies, bits = quantised_rows(self._store, bodies, self.settings.bits_per_number)
        self._said.grow(2 * (count := len(senders)))
        self._said.array[:count], self._said.array[count : 2 * count] = senders, 1
        self._send(now_ns, bodies, bits, {})

    def advance(self, now_ns: int) -> Outcome | tuple[()]:
        while (change_ns := self.links.next_change_ns) <= now_ns:
            self._catch_up(change_ns - 1)
            self.links.play(change_ns)
            self._reconsider(change_ns)
        if self._state.frames:
            self._catch_up(now_ns)
        self._now_ns = now_ns
        taken = self._outbox.take()
        return Outcome(*taken) if taken else ()

    def next_ns(self) -> int:
        """When `advance` next has something to do. Nothing arrives sooner."""
        return min(self._next_arrival_ns(), self._resender.next_ns())

    def move(self, places: Places, headings_rad: ArrayLike = ()) -> None:
        if self.settings.stages:
            self._chain.own.before_move()
        self.links.move(places, headings_rad)
        self._reconsider(self._now_ns)

    def set_barriers(self, barriers: Sequence[Barrier]) -> None:
        """They must be as before until now."""
        self.links.set_barriers(barriers, self._now_ns)
        self._chain.set_barriers(barriers)

    def set_floor_plan(self, plan: FloorPlan | None) -> None:
        if self.settings.stages:
            self._chain.own.before_move()
        self.links.set_floor_plan(plan, self._now_ns)
        self._reconsider(self._now_ns)

    def retune(self, settings: RadioSettings, now_ns: int) -> None:
        """Change the settings. If the rules of access change, the frames on the air start again."""
        old, self.settings, store = self.settings, settings, self._store
        self.links.retune(settings, now_ns)
        self._chain.retune(settings)
        self._resender.retune(settings)
        self._outbox.keep_measures(settings.measures)
        retune_batteries(self._state, settings)
        if _channel_rules(settings) == _channel_rules(old):
            self._channel.retune(settings)
            self._reconsider(now_ns)
        else:  # a frame that was on the air has cost its bits and energy, and will again
            store.run(recall, self._channel.events.rows, now_ns)
            store.stations.array["paid_until_ns"] = 0
            self._channel = self._new_channel()
            self._transmit(now_ns)

    def silence(self, muted: set[int], crashed: set[int], dying: set[int], now_ns: int) -> None:
        """From now on, exactly these are muted and crashed. The muted and dying give up what is unsent."""
        store, stations = self._store, self._store.stations.array
        for name, robots in ("is_muted", muted), ("is_crashed", crashed):
            stations[name] = False
            stations[name][list(robots)] = True
        self._is_any_crashed = bool(crashed)
        if self._state.waiting and (muted or dying):
            leaving = Table(store, np.int64, len(muted | dying))
            leaving.array[:] = sorted(muted | dying)
            store.run(evict_each, leaving.rows, now_ns)
            self._channel.forget_evicted(now_ns)
        if dying and self._state.parcels:
            self._resender.forget(dying)

    def close(self, now_ns: int) -> Outcome | tuple[()]:
        """The frames that the end of the run caught on their way."""
        store = self._store
        if self._state.frames:
            self._cut_short(now_ns)
            store.clear()
        taken = self._outbox.take()
        return Outcome(*taken) if taken else ()

    def start_afresh(self, now_ns: int) -> Outcome | tuple[()]:
        """Go on as if nothing had been sent, but for the counts. Gives the frames that this cuts off."""
        store, outcome = self._store, self.close(now_ns)
        # Draws are keyed by frames' numbers, which must stay unique.
        numbers = store.stations.array["number"]
        numbers[:] = (numbers.max() // FRESH_NUMBERS + 1) * FRESH_NUMBERS
        self._state.epoch_ns = now_ns
        self._channel, self._resender = self._new_channel(), Resender(store)
        self.links.forget()
        self._chain.forget()
        recharge(store)
        self.retune(self.settings, now_ns)
        return outcome

    def summary(self, now_ns: int) -> dict[str, Any]:
        return self._outbox.summary(self._configured_loss, now_ns)

    def _new_channel(self) -> Channel:
        settings, state = self.settings, self._state
        state.airtime_ns, state.bitrate_bps = to_ns(settings.airtime_s), settings.bitrate_bps or 0
        state.takes_time = bool(state.airtime_ns or state.bitrate_bps)
        state.access_key = self._access_chance.key
        if not state.takes_time:
            channel = Channel(self._store)
        elif settings.access == "turns":
            channel = TurnTaking(self._store)
        else:
            channel = Contention(self._store, settings, self._access_chance)
        channel.retune(settings)
        return channel

    def _rehearse(self) -> None:
        """Run the loops on no frames, as loading them is part of starting."""
        self._send(0, [], 0, {})
        self._transmit(0)
        self._channel.reconsider(0)
        self._pass_stages(0)
        if self._resender.ever_acks:
            self._resender.resend(0)
        self._cut_short(0)

    def _send(
        self, now_ns: int, bodies: list[Any] | Rows, unit_bits: int, addressees: Mapping[int, int]
    ) -> None:
        store, state, count = self._store, self._state, len(bodies)
        self._now_ns = now_ns
        if not (frames := state.frames):
            self._bodies.count = 0
        elif self._bodies.count > 2 * frames + _SPARE_BODIES:
            self._drop_unused_bodies()
        if frames + count > store.frames.length or frames + count > limits.MAX_FRAMES:
            store.room_for_frames(count)
        lacks_links = store.run(_take, self._said.rows, count, unit_bits, self._bodies.add(bodies), now_ns)
        if addressees:
            slots, column = store.new.numbers, store.frames.array["to"]
            for place, to in addressees.items():
                column[slots[place]] = to
        if state.repeats or state.acks:
            self._resender.add_copies()
        if lacks_links or self.links.lists_anew:
            self.links.survey(now_ns)
        if state.acks:
            self._resender.note_awaited()
        self._channel.proceed(now_ns)

    def _drop_unused_bodies(self) -> None:
        places, slots = self._store.frames.array["body"], self._store.used_slots()
        slots = slots[places[slots] != NONE]
        in_use, places[slots] = np.unique(places[slots], return_inverse=True)
        self._bodies.keep_only(in_use)

    def _transmit(self, now_ns: int) -> None:
        """The new frames."""
        self.links.survey(now_ns)
        self._channel.proceed(now_ns)

    def _reconsider(self, now_ns: int) -> None:
        """The links have changed."""
        if self._state.waiting:
            self.links.survey(now_ns, is_all=True)
            self._channel.reconsider(now_ns)

    def _next_arrival_ns(self) -> int:
        return (
            self._now_ns if self._state.ended else min(self._channel.next_ns(), self._late.numbers[NEXT_NS])
        )

    def _catch_up(self, now_ns: int) -> None:
        """Arrivals and timeouts cause more frames, so stop at each moment at which there may be one."""
        resender, state = self._resender, self._state
        while resender.ever_acks:
            moment_ns = (
                min(resender.next_ns(), self._next_arrival_ns()) if state.copies_out else resender.next_ns()
            )
            if moment_ns > now_ns:
                break
            self._settle(moment_ns)
            self._now_ns = moment_ns
            if resender.next_ns() <= moment_ns:
                resender.resend(moment_ns)
            if state.new:
                limits.check_frames(state.frames - state.parcels)
                self._transmit(moment_ns)
        self._settle(now_ns)

    def _settle(self, now_ns: int) -> None:
        if self._channel.next_ns() <= now_ns:
            self._channel.proceed(now_ns)
        if self._state.ended or self._late.numbers[NEXT_NS] <= now_ns:
            self._pass_stages(now_ns)

    def _pass_stages(self, now_ns: int) -> None:
        store, state, late = self._store, self._state, self._late
        if state.pairs > limits.MAX_RECEPTIONS:
            limits.check_receptions(int(store.frames.array["count"][store.ended_slots()].sum()))
        if not self._chain.is_empty:
            self._chain.apply(now_ns)
        if self._chain.may_delay or late.numbers[0]:
            late.grow(heap_length(state.frames))
            store.run(hold_back, late.rows, now_ns)
        if self._is_any_crashed:
            store.run(miss_the_crashed)
        if state.parcels or state.repeats or state.acks:
            self._resender.receive()
        self._outbox.add_ended()

    def _cut_short(self, now_ns: int) -> None:
        self._store.run(cut_short, self._channel.events.rows, now_ns)
        self._store.run(never_arrive, self._late.rows)
        self._outbox.add_ended()


def _take(air: Air, said: Numbers, count: int, unit_bits: int, first_body: int, now_ns: int) -> bool:
    """Make new broadcasts. Tells whether any sender lacks its links."""
    state, lacks_links = air.state[0], False
    for place in range(count):
        station = air.stations[said[place]]
        air.new[place] = slot = new_frame(state, air.frames, station, said[place], now_ns)
        frame = air.frames[slot]
        frame.body, frame.bits = first_body + place, unit_bits * said[count + place]
        lacks_links = lacks_links or station.survey != state.survey
    state.new = count
    state.sent += count
    return lacks_links
