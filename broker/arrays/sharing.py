"""Parts one instant's turns among the plain robots and each group of array robots."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from hubbub.agents import Heard, Turns
from hubbub.base.payload import copied
from hubbub.base.rows import plain_rows
from hubbub.base.time import NS_PER_S
from hubbub.broker.array_inboxes import NOTHING, only
from hubbub.broker.arrays.groups import PLAIN, Groups, Kind, sorted_out
from hubbub.broker.arrays.rows import Array, Ids, Lazy, picked, plain_senses
from hubbub.broker.arrays.stacking import stacked_rewards, stacked_senses, with_nan
from hubbub.broker.dealer import Dealt
from hubbub.broker.inboxes import Inboxes
from hubbub.broker.jobs import Batch, RobotFault, Share
from hubbub.noise.radio.receptions import Receptions
from hubbub.noise.radio.settled import MEASURES


class Sharer:
    """Each method gives the plain robots' batch, which holds the groups' shares."""

    def __init__(self, groups: Groups, inboxes: Inboxes) -> None:
        self.receptions = NOTHING  # all that array robots heard in the latest batch
        self._groups, self._inboxes = groups, inboxes
        self._place = np.zeros(len(groups.of), np.int64)  # each robot's, in its latest share
        if clocks := inboxes.clocks:
            self._drifts_ppm = np.array(clocks.drifts_ppm, float)
            self._offsets_ns = np.array(clocks.offsets_ns)

    def of_rows(self, now_ns: int, dealt: Dealt) -> Batch:
        batch, parts = Batch(now_ns / NS_PER_S, (), (), (), ()), []
        groups = self._groups.split(dealt.robots) if self._groups.kinds else [(PLAIN, slice(None))]
        for group, places in groups:
            robots, senses, rewards = dealt.robots[places], picked(dealt.senses, places), dealt.rewards
            lost = None if dealt.lost is None else dealt.lost[places]
            if rewards is not None:
                rewards = rewards[places] if isinstance(rewards, np.ndarray) else _picked(rewards, places)
            if group == PLAIN:
                batch = self._plain(now_ns, Dealt(robots, senses, lost, rewards))
                continue
            for name, column in senses.items():  # copied, as the world and the robot may each change theirs
                senses[name] = column.copy() if lost is None else with_nan(column, lost)
            parts.append((group, robots, senses, rewards))
        if parts:
            batch.shares = self._shares(now_ns, parts)
        return batch

    def of_values(self, now_ns: int, whole: Batch, offered: Mapping[int, Any]) -> Batch:
        """`offered` has the senses before noise, which show their form even if all are lost."""
        batch, parts, everyone = Batch(whole.time_s, (), (), (), ()), [], np.array(whole.robots, np.int64)
        for group, places in self._groups.split(everyone):
            robots, senses, rewards = (
                _picked(each, places) for each in (whole.robots, whole.senses, whole.rewards)
            )
            if group == PLAIN:
                batch = Batch(whole.time_s, robots, senses, _picked(whole.heard, places), rewards)
                batch.own_times_s = whole.own_times_s and _picked(whole.own_times_s, places)
            else:
                arrays = _stacked(self._groups.kinds[group], robots, senses, offered)
                parts.append((group, everyone[places], arrays, rewards))
        if parts:
            batch.shares = self._shares(now_ns, parts)
        return batch

    def readings_s(self, robots: Array, times_ns: Any) -> Array:
        """What their clocks read at these times, as `OwnClocks.reading_s` gives it."""
        gains_ns = np.rint(times_ns * self._drifts_ppm[robots] / 1e6).astype(np.int64)
        readings: Array = (self._offsets_ns[robots] + times_ns + gains_ns) / NS_PER_S
        return readings

    def _plain(self, now_ns: int, dealt: Dealt) -> Batch:
        robots, clocks, rewards = dealt.robots.tolist(), self._inboxes.clocks, dealt.rewards
        senses = Lazy(len(robots), plain_senses, dealt.senses, len(robots), dealt.lost)
        if isinstance(rewards, np.ndarray):
            rewards = list(plain_rows(rewards))
        heard = self._inboxes.plain.take(robots)
        batch = Batch(now_ns / NS_PER_S, robots, senses, heard, rewards or [0.0] * len(robots))
        if clocks:
            batch.own_times_s = list(map(clocks.reading_s, robots, repeat(now_ns)))
        return batch

    def _shares(self, now_ns: int, parts: list[tuple[int, Ids, Any, Any]]) -> list[Share]:
        groups, inboxes, shares = self._groups, self._inboxes.arrays, []
        if sum(len(part[1]) for part in parts) == self._inboxes.array_robots:
            self.receptions = receptions = inboxes.take_all()
        else:
            self.receptions = receptions = inboxes.take(np.concatenate([part[1] for part in parts]))
        theirs = dict(sorted_out(groups.of[receptions.listener])) if len(parts) > 1 else None
        for group, robots, senses, rewards in parts:
            count, kind = len(robots), groups.kinds[group]
            if theirs is not None:
                receptions = only(self.receptions, theirs[group]) if group in theirs else NOTHING
            if self._inboxes.clocks:
                times_s = self.readings_s(robots, now_ns)
            else:
                times_s = np.empty(count)
                times_s.fill(now_ns / NS_PER_S)
            if not isinstance(rewards, np.ndarray):
                rewards = np.zeros(count) if rewards is None else _stacked_rewards(kind, robots, rewards)
            heard = self._heard(kind, robots, receptions)
            turns = Turns(groups.row.take(robots), times_s, senses, heard, rewards)
            shares.append(Share(group, kind.name, robots, turns))
        return shares

    def _heard(self, kind: Kind, robots: Ids, receptions: Receptions) -> Heard:
        message, row = receptions.message.astype(np.intp), receptions.listener.astype(np.intp)
        if self._inboxes.clocks:
            arrived_s = self.readings_s(row, receptions.arrived_ns.take(message))
        else:
            arrived_s = (receptions.arrived_ns / NS_PER_S).take(message)
        if len(robots) < len(self._place):
            self._place[robots] = np.arange(len(robots))
            row = self._place.take(row)
        measures = [receptions.distance_m, receptions.bearing_rad, receptions.rssi_dbm]
        if measured := self._inboxes.radio.settings.measures:
            for place, name in enumerate(MEASURES):
                if measures[place] is None and name in measured:
                    measures[place] = np.full(len(row), np.nan)
        body = kind.bodies.as_floats(receptions.bodies).take(message, axis=0)
        return Heard(row, receptions.sender.take(message), body, arrived_s, *measures)


def _picked(values: Sequence[Any], places: Any) -> Sequence[Any]:
    return values if type(places) is slice else [values[place] for place in places.tolist()]


def _stacked(kind: Kind, robots: Sequence[int], senses: Sequence[Any], offered: Mapping[int, Any]) -> Any:
    for robot in robots:
        if offered[robot] is not None:
            kind.senses_like = copied(offered[robot])
            break
    if kind.senses_like is None:
        return None
    try:
        return stacked_senses(senses, kind.senses_like)
    except TypeError, ValueError, AttributeError:
        raise _not_numbers(kind, robots, "senses", senses) from None


def _stacked_rewards(kind: Kind, robots: Ids, rewards: Sequence[Any]) -> Array:
    try:
        return stacked_rewards(rewards)
    except TypeError, ValueError:
        raise _not_numbers(kind, robots.tolist(), "rewards", rewards) from None


def _not_numbers(kind: Kind, robots: Sequence[int], what: str, values: Sequence[Any]) -> RobotFault:
    return RobotFault(
        robots[0],
        f"is of the class {kind.name}, an ArrayRobot, which takes only {what} that are numbers in one shape",
        f"This world gave its robots {list(values[:4])!r:.200}. Write a plain Robot for it.",
    )
