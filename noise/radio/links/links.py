"""The step before all others: whom each sender reaches, and how strongly.

The survey, or a table, gives those who would hear it in the open. Walls, a user's link and the timeline's
cuts then weaken or take some of them away. That holds until robots move, or something else changes.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hubbub.base import grid
from hubbub.base.floor_plan import FloorPlan
from hubbub.base.time import NEVER_NS, NS_PER_S
from hubbub.noise.chance import Chance
from hubbub.noise.radio import limits
from hubbub.noise.radio.links.fading import FADE_BINS, farthest_m
from hubbub.noise.radio.links.link import Link, Pairs
from hubbub.noise.radio.links.measured import MeasuredLinks
from hubbub.noise.radio.links.measures import retune_measures
from hubbub.noise.radio.links.own import by_own_link
from hubbub.noise.radio.links.survey import arrange, forget_senders, survey
from hubbub.noise.radio.links.table import LinkTable
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.space import Places, Space
from hubbub.noise.radio.stages.barriers import Barrier
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Table

LinkTables = Mapping[tuple[str, int | None], LinkTable]  # by file and channel

_SLACK = 1 + 1e-12  # rounding must not put a listener at exactly the range out of it
_LEAST_CELL_M = 1e-150  # its square is still above 0


class Links:
    def __init__(
        self,
        store: Store,
        chance: Chance,
        barriers: Sequence[Barrier],
        plan: FloorPlan | None,
        tables: LinkTables,
    ) -> None:
        robots = store.robots
        self.space = Space(robots, np.zeros((robots, 2)), np.zeros(robots))
        self.figures: dict[str, Any] = {}  # that users' links and stages leave for the world
        self._store, self._chance, self._plan = store, chance.about("links"), plan
        store.state.fading_key = chance.about("fading").key
        self._starts, self._members = (Table(store, np.int32, size) for size in grid.sizes(robots))
        self._found, self._fades_m = Table(store, np.int32, robots + 1), Table(store, np.float64, FADE_BINS)
        self._tables = {key: MeasuredLinks(table, robots) for key, table in tables.items()}
        self._own: dict[type[Link], Link] = {}
        self.has_had_walls = plan is not None
        self.set_barriers(barriers, 0)

    def set_barriers(self, barriers: Sequence[Barrier], now_ns: int) -> None:
        """They must be as before until now."""
        self._all_cuts = [barrier for barrier in barriers if not barrier.jam]
        times_ns = {time_ns for cut in self._all_cuts for time_ns in (cut.from_ns, cut.until_ns)}
        times_ns.update(*(table.times_ns.tolist() for table in self._tables.values()))
        self._changes_ns = sorted({*times_ns, NEVER_NS})
        self.next_change_ns = self._changes_ns[bisect_right(self._changes_ns, now_ns)]

    def retune(self, settings: RadioSettings, now_ns: int) -> None:
        store, state = self._store, self._store.state
        self._settings = settings
        self._table = table = self._tables[settings.links, settings.channel] if settings.links else None
        ranges_m = np.array(settings.range_m, float, ndmin=1) * _SLACK
        ids_in_copy = np.arange(store.robots) % state.copy_robots
        store.stations.array["range_m"] = ranges_m[ids_in_copy % len(ranges_m)]
        state.has_table, state.sensitivity_dbm = bool(table), settings.sensitivity_dbm
        state.db_a_decade = 10 * settings.path_loss_exponent
        state.shadowing_db = 0 if table else settings.shadowing_db
        state.reach_m = inf if table else ranges_m.max() * 10 ** (settings.soft_edge_db / state.db_a_decade)
        # A link in a table was measured, however weak it is.
        state.sure_dbm = -inf if table and not settings.link else settings.sensitivity_dbm
        state.least_dbm = state.sure_dbm - settings.soft_edge_db
        self._is_refined = bool(table or settings.link or self._plan)
        needs_strengths = settings.weighs_signals or "rssi" in settings.measures
        state.weighs = self._is_refined or needs_strengths or len(ranges_m) > 1
        # A frame's fade is its own, and a user's link may change with time.
        self.lists_anew = bool(state.shadowing_db or settings.link)
        self._cell_m = max(state.reach_m, _LEAST_CELL_M)
        if state.shadowing_db:
            self._fades_m.array[:] = farthest_m(state)
            self._cell_m = max(float(self._fades_m.array[-1]), _LEAST_CELL_M)
        if table:
            starts, members = table.starts, table.listeners
        else:
            starts, members = (np.zeros(size, np.intp) for size in grid.sizes(store.robots))
        self._starts.replace(starts.astype(np.int32))
        self._members.replace(members.astype(np.int32))
        retune_measures(state, settings, self._chance)
        if table or settings.link or settings.measures or settings.weighs_signals:
            store.keep_signals()
        self._is_arranged = False
        self.play(now_ns)

    def play(self, now_ns: int) -> None:
        """Take up the cuts and the rows that hold from now until `next_change_ns`."""
        self._cuts = [cut for cut in self._all_cuts if cut.from_ns <= now_ns < cut.until_ns]
        self.next_change_ns = self._changes_ns[bisect_right(self._changes_ns, now_ns)]
        self._forget_all()

    def move(self, places: Places, headings_rad: ArrayLike) -> None:
        store, robots = self._store, self._store.robots
        copy = np.array(places, float, order="C")  # worlds change their arrays in place
        if copy.shape != (robots, 2):
            raise ValueError(f"move needs an (x, y) for each of {robots} robots, not {places!r:.60}")
        headings = np.array(headings_rad) if len(headings_rad) else self.space.headings_rad  # type: ignore[arg-type]
        self.space, self._is_arranged = Space(robots, copy, headings), False
        store.poses.array[:, :2] = copy
        store.state.moves += 1
        self._forget_all()

    def set_floor_plan(self, plan: FloorPlan | None, now_ns: int) -> None:
        self._plan = plan
        self.has_had_walls |= plan is not None
        self.retune(self._settings, now_ns)

    def forget(self) -> None:
        """A user's link is made anew."""
        self._own.clear()

    def survey(self, now_ns: int, is_all: bool = False) -> None:
        """See that the senders of the new frames, or of all that have yet to start, have their links."""
        store, state = self._store, self._store.state
        if not self._is_arranged:
            self._arrange()
        if self.lists_anew and state.waiting:
            store.run(forget_senders)
        elif self.lists_anew:
            self._forget_all()
        first = state.links
        while not store.run(
            survey,
            self._starts.rows,
            self._members.rows,
            self._cell_m,
            self._found.rows,
            self._fades_m.rows,
            is_all,
        ):
            self._make_room(first)
            first, is_all = 0, True
        if (self._is_refined or self._cuts) and state.links > first:
            self._refine(store.links.array[first : state.links], now_ns)

    def _forget_all(self) -> None:
        state = self._store.state
        state.survey += 1
        state.links = state.most_links = 0

    def _arrange(self) -> None:
        store, space = self._store, self.space
        if not store.run(arrange, self._starts.rows, self._members.rows, self._cell_m):
            raise ValueError(f"move needs finite places, not {space.places.tolist()!r:.60}")
        if store.state.measures_bearing:
            if space.headings_rad.shape != (space.robots,):
                raise ValueError(
                    f"move needs a heading for each of {space.robots} robots, to measure bearings"
                )
            store.poses.array[:, 2] = space.headings_rad
        self._is_arranged = True

    def _make_room(self, listed_before: int) -> None:
        """Start again, without the links of robots that no longer send, and with room for more."""
        store, state = self._store, self._store.state
        if store.links.length < limits.MAX_RECEPTIONS:
            stations = store.stations.array
            in_use = stations["links"][stations["survey"] == state.survey].sum()
            if not listed_before or 2 * in_use > store.links.length:
                length = min(4 * store.links.length, limits.MAX_RECEPTIONS)
                store.links.replace(np.zeros(length, store.links.array.dtype))
                store.bundle()
        elif not listed_before:
            stations = store.stations.array
            new_senders = store.frames.array["sender"][store.new.array[: state.new]]
            senders = len(np.union1d(new_senders, np.flatnonzero(stations["queued"])))
            expected = state.links * senders // int((stations["survey"] == state.survey).sum())
            limits.check_receptions(max(expected, limits.MAX_RECEPTIONS + 1))
        self._forget_all()

    def _refine(self, links: Any, now_ns: int) -> None:
        settings, places = self._settings, self.space.places
        senders, listeners = links["sender"].astype(np.intp), links["listener"].astype(np.intp)
        walls = np.zeros(len(links), np.intp)
        if self._table:
            links["pdr"], links["rssi_dbm"] = self._table.at(now_ns, senders, listeners)
        elif self._plan:
            walls = self._plan.crossings(places.take(senders, 0), places.take(listeners, 0))
            links["rssi_dbm"] -= (
                np.where(walls, inf, 0) if settings.wall_db is None else settings.wall_db * walls
            )
        if settings.link:
            distance_m, rssi_dbm, pdr = (links[name].copy() for name in ("distance_m", "rssi_dbm", "pdr"))
            pairs = Pairs(now_ns / NS_PER_S, senders, listeners, distance_m, walls, rssi_dbm, pdr)
            pairs = by_own_link(self._own_link(settings.link), pairs)
            links["rssi_dbm"], links["pdr"] = pairs.rssi_dbm, pairs.pdr
        for cut in self._cuts:
            links["is_cut"] |= cut.parts(senders, listeners)

    def _own_link(self, kind: type[Link]) -> Link:
        if kind not in self._own:
            self._own[kind] = kind()
            self._own[kind].chance = self._chance.about("own")
        link = self._own[kind]
        link.settings, link.brief = self._settings, self._settings.brief
        link.figures, link.space = self.figures, self.space
        return link
