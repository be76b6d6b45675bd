"""The step before all others: whom a frame reaches when it starts, and how strongly.

`space`, or a table, gives those who would hear it in the open. Walls, the sender's own range, a user's link
and the timeline's cuts then take some of them away.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from msgspec import Struct

from hubbub.base.floor_plan import FloorPlan
from hubbub.base.time import NEVER_NS, NS_PER_S
from hubbub.noise.chance import Chance
from hubbub.noise.radio.frame import Frame
from hubbub.noise.radio.links.link import Ids, Link, Numbers, Pairs
from hubbub.noise.radio.links.measured import MeasuredLinks
from hubbub.noise.radio.links.measures import Measures, measure
from hubbub.noise.radio.links.table import LinkTable
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.space import SLACK, Space
from hubbub.noise.radio.stages.barriers import Barrier

LinkTables = Mapping[tuple[str, int | None], LinkTable]  # by file and channel

_NEAREST_M = 0.01  # closer than this, a signal grows no stronger
_TINY_M = 1e-300


class Reach(Struct, gc=False):
    """What was found of one frame's listeners, as far as later steps need it."""

    places: Numbers
    rssi_dbm: dict[int, float] = {}
    pdr: dict[int, float] = {}
    measured: dict[int, Measures] = {}


class Links:
    def __init__(
        self,
        space: Space,
        chance: Chance,
        barriers: Sequence[Barrier],
        plan: FloorPlan | None,
        tables: LinkTables,
    ) -> None:
        self.space, self._chance, self._plan = space, chance, plan
        self.reach: dict[tuple[int, int], Reach] = {}  # by sender and number, while a frame is on its way
        self.figures: dict[str, Any] = {}  # that users' links and stages leave for the world
        self._tables = {key: MeasuredLinks(table, space.robots) for key, table in tables.items()}
        self._all_cuts = [barrier for barrier in barriers if not barrier.jam]
        self._has_one_way_cuts = any(len(barrier.cut) == 1 for barrier in barriers)
        self._own: dict[type[Link], Link] = {}
        times_ns = {time_ns for cut in self._all_cuts for time_ns in (cut.from_ns, cut.until_ns)}
        times_ns.update(*(table.times_ns.tolist() for table in self._tables.values()))
        self._changes_ns, self.next_change_ns = sorted({*times_ns, NEVER_NS}), NEVER_NS

    def retune(self, settings: RadioSettings, now_ns: int) -> None:
        self._settings = settings
        self._ranges_m = settings.range_m if isinstance(settings.range_m, list) else [settings.range_m]
        self._table = self._tables[settings.links, settings.channel] if settings.links else None
        shadowing_db = 0 if self._table else settings.shadowing_db
        reach_m = max(self._ranges_m) * 10 ** (settings.soft_edge_db / (10 * settings.path_loss_exponent))
        self.space.retune(reach_m, shadowing_db, settings.path_loss_exponent)
        self.play(now_ns)

    def play(self, now_ns: int) -> None:
        """Take up the cuts and the rows that hold from now until `next_change_ns`."""
        settings = self._settings
        self._cuts = [cut for cut in self._all_cuts if cut.from_ns <= now_ns < cut.until_ns]
        self.next_change_ns = self._changes_ns[bisect_right(self._changes_ns, now_ns)]
        self._is_uneven = bool(self._table or settings.link or isinstance(settings.range_m, list))
        self._narrows = bool(self._is_uneven or self._plan or self._cuts or settings.soft_edge_db)
        self._weighs = bool(self._narrows or settings.measures or settings.weighs_signals)

    @property
    def may_be_one_way(self) -> bool:
        return self._is_uneven or self._has_one_way_cuts

    def forget(self) -> None:
        """A user's link is made anew."""
        self._own.clear()

    def find_listeners(self, frames: list[Frame], now_ns: int) -> None:
        if self.reach:  # what was found for these frames under other settings no longer holds
            for frame in frames:
                self.reach.pop((frame.sender, frame.number), None)
        if self._table:
            for frame in frames:
                frame.listeners = self._table.listeners[frame.sender]
        else:
            self.space.find_listeners(frames)
        if self._weighs:
            self._weigh(frames, now_ns)
        elif self._settings.stages:
            self.reach |= {(frame.sender, frame.number): Reach(self.space.places) for frame in frames}

    def neighbours(self, senders: Sequence[int], now_ns: int) -> Sequence[Sequence[int]]:
        """Whom each would reach if nothing faded."""
        if self._table:
            audiences = [self._table.listeners[sender] for sender in senders]
        else:
            self.space.survey(len(senders))
            audiences = list(map(self.space.near, senders))
        if not self._narrows:
            return audiences
        owners, listeners = _flattened(audiences)
        pairs, reaches = self._pairs(np.array(senders, np.intp)[owners], listeners, None, now_ns)
        reaches &= ~self._are_cut(pairs)
        return _split(listeners[reaches].tolist(), owners[reaches], len(senders))

    def _weigh(self, frames: list[Frame], now_ns: int) -> None:
        settings, places = self._settings, self.space.places
        owners, listeners = _flattened([frame.listeners for frame in frames])
        senders = np.array([frame.sender for frame in frames], np.intp)[owners]
        numbers = np.array([frame.number for frame in frames], np.intp)[owners]
        pairs, reaches = self._pairs(senders, listeners, numbers, now_ns)
        if self._cuts:
            are_cut = reaches & self._are_cut(pairs)
            for frame, cut in zip(frames, _split(listeners[are_cut].tolist(), owners[are_cut], len(frames))):
                frame.fates = dict.fromkeys(cut, "cut")
            reaches &= ~are_cut
        owners = owners[reaches]
        for frame, reached in zip(frames, _split(listeners[reaches].tolist(), owners, len(frames))):
            frame.listeners = reached

        columns: dict[str, list[Any]] = {}
        pairs = Pairs(pairs.time_s, *(column[reaches] for column in pairs[1:]))
        if settings.weighs_signals:  # a table without strengths has links that are all alike, and good
            columns["rssi_dbm"] = np.nan_to_num(pairs.rssi_dbm, nan=settings.sensitivity_dbm + 30).tolist()
        if self._table or settings.link:
            columns["pdr"] = pairs.pdr.tolist()
        if settings.measures:
            columns["measured"] = measure(pairs, numbers[reaches], self.space, settings, self._chance)
        if columns or settings.stages:
            found = [Reach(places) for _ in frames]
            for name, column in columns.items():
                for reach, frame, values in zip(found, frames, _split(column, owners, len(frames))):
                    setattr(reach, name, dict(zip(frame.listeners, values)))
            self.reach |= {(frame.sender, frame.number): reach for frame, reach in zip(frames, found)}

    def _pairs(self, senders: Ids, listeners: Ids, numbers: Ids | None, now_ns: int) -> tuple[Pairs, Any]:
        """And whether each is reached. With no frames' `numbers`, the edge is hard and nothing fades."""
        settings, places = self._settings, self.space.places
        starts, ends = places.take(senders, 0), places.take(listeners, 0)
        distance_m = np.hypot(*(ends - starts).T)
        walls = np.zeros(len(senders), np.intp)
        if self._table:
            pdr, rssi_dbm = self._table.at(now_ns, senders, listeners)
        else:
            if self._plan:
                walls = self._plan.crossings(starts, ends)
            pdr = np.ones(len(senders))
            range_m = np.take(self._ranges_m, senders % len(self._ranges_m)) * SLACK + _TINY_M
            nearest_m = np.maximum(distance_m, np.minimum(range_m, _NEAREST_M))
            margin_db = 10 * settings.path_loss_exponent * (np.log10(range_m) - np.log10(nearest_m))
            margin_db -= np.where(walls, np.inf, 0) if settings.wall_db is None else settings.wall_db * walls
            if settings.shadowing_db and numbers is not None:
                margin_db += settings.shadowing_db * self.space.fades(senders, listeners, numbers)
            rssi_dbm = settings.sensitivity_dbm + margin_db
        pairs = Pairs(now_ns / NS_PER_S, senders, listeners, distance_m, walls, rssi_dbm, pdr)
        if settings.link:
            pairs = self._by_own_link(settings.link, pairs)
        if self._table and not settings.link:
            return pairs, np.ones(len(senders), bool)  # it was measured, however weak it is
        least_dbm = settings.sensitivity_dbm - (0 if numbers is None else settings.soft_edge_db)
        return pairs, ~(pairs.rssi_dbm < least_dbm)

    def _are_cut(self, pairs: Pairs) -> Any:
        are_cut = np.zeros(len(pairs.sender), bool)
        for cut in self._cuts:
            are_cut |= cut.parts(pairs.sender, pairs.listener)
        return are_cut

    def _by_own_link(self, kind: type[Link], pairs: Pairs) -> Pairs:
        if kind not in self._own:
            self._own[kind] = kind()
            self._own[kind].chance = self._chance.about("own")
        link = self._own[kind]
        link.settings, link.brief = self._settings, self._settings.brief
        link.figures, link.space = self.figures, self.space
        for column in pairs[1:]:
            column.flags.writeable = False
        for name in ("rssi_dbm", "pdr") if len(pairs.sender) else ():
            given, values = getattr(pairs, name), np.asarray(getattr(link, name)(pairs), float)
            if values.shape not in ((), given.shape):
                raise ValueError(f"{kind.__name__}.{name} must give one number, or one for each pair")
            is_allowed = (
                (values >= 0) & (values <= 1) if name == "pdr" else (values < np.inf) | np.isnan(given)
            )
            if not is_allowed.all():
                wanted = "chances from 0 to 1" if name == "pdr" else "numbers, or -inf"
                raise ValueError(f"{kind.__name__}.{name} gave {values!r:.80}, but must give {wanted}")
            pairs = pairs._replace(**{name: np.broadcast_to(values, given.shape)})  # type: ignore[arg-type]
        return pairs


def _flattened(audiences: Sequence[Sequence[int]]) -> tuple[Ids, Ids]:
    """Which audience each listener is of, and the listeners."""
    owners = np.arange(len(audiences)).repeat(np.fromiter(map(len, audiences), np.intp, len(audiences)))
    return owners, np.fromiter(chain.from_iterable(audiences), np.intp, len(owners))


def _split(values: list[Any], owners: Ids, groups: int) -> list[tuple[Any, ...]]:
    """Each owner's values. The owners are in order."""
    flat, ends = tuple(values), np.bincount(owners, minlength=groups).cumsum().tolist()
    return [flat[start:end] for start, end in zip([0, *ends], ends)]
