"""Puts together what plain and array robots did in one batch, for the trace, the radio and the world."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np

from hubbub.agents import Message
from hubbub.base.rows import as_plain, plain_rows
from hubbub.base.time import NS_PER_S
from hubbub.broker.array_inboxes import MEASURE_COLUMNS
from hubbub.broker.arrays.acts import (
    Answer,
    Said,
    by_robot,
    do_as_rows,
    do_as_values,
    merged,
    sleeps_of,
    spoken,
)
from hubbub.broker.arrays.groups import Groups
from hubbub.broker.arrays.offer import do_rows
from hubbub.broker.arrays.rows import Array, Ids, Lazy, packed, plain_acts, plain_senses
from hubbub.broker.dealer import Dealt
from hubbub.broker.jobs import Batch, PlainAct
from hubbub.broker.own_clocks import OwnClocks
from hubbub.broker.sleepers import Sleep
from hubbub.noise.radio.receptions import Receptions


class RowActs:
    """What all the array robots of a batch did, in id order, however they are grouped."""

    def __init__(self, batch: Batch, groups: Groups, do_width: int | None) -> None:
        self.sleeps: dict[int, Sleep] = {}
        said: list[Said] = []
        done: list[tuple[Ids, Any]] = []
        for share in batch.shares:
            for robots, acts in share.answers:
                answer = Answer(share.name, robots, acts)
                done.append(
                    (robots, do_as_values(answer) if do_width is None else do_as_rows(answer, do_width))
                )
                if words := spoken(answer):
                    said.append(words)
                    groups.kinds[share.group].bodies.note_said(words[1])
                if acts.sleep_s is not None or acts.wake_on_message is not None:
                    self.sleeps.update(sleeps_of(answer))
        self.said = merged(said)
        self.robots, self.do = done[0] if len(done) == 1 else _in_id_order(done)

    def fields(self, everyone: int) -> Any:
        """For the trace."""
        robots = None if len(self.robots) == everyone else packed(self.robots)
        said = [
            (None if len(ids) == len(self.robots) else packed(ids), packed(rows)) for ids, rows in self.said
        ]
        if type(self.do) is list:
            return robots, self.do, None, said
        return robots, None, packed(self.do), said


def _in_id_order(done: list[tuple[Ids, Any]]) -> tuple[Ids, Any]:
    if type(done[0][1]) is not list:
        return by_robot(done)
    values = {robot: do for robots, dos in done for robot, do in zip(robots.tolist(), dos)}
    robots = sorted(values)
    return np.array(robots), [values[robot] for robot in robots]


def all_do_rows(
    everyone: int, width: int, plain: Sequence[int], acts: Sequence[PlainAct], rows: RowActs | None
) -> Array:
    """What `turn_all` yields."""
    parts: list[tuple[Any, Array]] = [(rows.robots, rows.do)] if rows else []
    if plain:
        parts.append((plain, do_rows(plain, [act[0] for act in acts], width)))
    if parts and len(parts[0][0]) == everyone:
        return parts[0][1]
    done = np.full((everyone, width), np.nan)
    for robots, do in parts:
        done[robots] = do
    return done


class Whole:
    """A batch with array robots as `swarm.last_turns` shows it. Plain values are made only if asked for."""

    def __init__(
        self, given: Batch | Dealt, batch: Batch, receptions: Receptions, clocks: OwnClocks | None
    ) -> None:
        self.time_s = batch.time_s
        self._given, self._batch, self._receptions, self._clocks = given, batch, receptions, clocks

    @property
    def messages(self) -> int:
        return self._batch.messages + len(self._receptions.listener)

    @cached_property
    def robots(self) -> Sequence[int]:
        return self._given.robots.tolist() if isinstance(self._given, Dealt) else self._given.robots

    @cached_property
    def senses(self) -> Sequence[Any]:
        if isinstance(given := self._given, Dealt):
            return Lazy(len(given.robots), plain_senses, given.senses, len(given.robots), given.lost)
        return given.senses

    @cached_property
    def rewards(self) -> Sequence[Any]:
        if isinstance(rewards := self._given.rewards, np.ndarray):
            return list(plain_rows(rewards))
        return rewards or [0.0] * len(self.robots)

    @cached_property
    def heard(self) -> Sequence[tuple[Message, ...]]:
        inboxes: dict[int, list[Message]] = {robot: [] for robot in self.robots}
        inboxes |= zip(self._batch.robots, map(list, self._batch.heard))
        for listener, message in self._messages():
            inboxes[listener].append(message)
        return list(map(tuple, inboxes.values()))

    def acts(self, acts: Sequence[PlainAct], rows: RowActs) -> list[PlainAct]:
        by_id = plain_acts(rows.robots, rows.do, rows.said) | dict(zip(self._batch.robots, acts))
        return [by_id[robot] for robot in self.robots]

    def _messages(self) -> Iterator[tuple[int, Message]]:
        receptions, clocks = self._receptions, self._clocks
        senders, arrivals_ns = receptions.sender.tolist(), receptions.arrived_ns.tolist()
        bodies = as_plain(receptions.bodies)
        columns = [getattr(receptions, name) for name in MEASURE_COLUMNS]
        for place, (listener, each) in enumerate(
            zip(receptions.listener.tolist(), receptions.message.tolist())
        ):
            arrived_s = (
                clocks.reading_s(listener, arrivals_ns[each]) if clocks else arrivals_ns[each] / NS_PER_S
            )
            measures = [
                None if column is None or isnan(column[place]) else float(column[place]) for column in columns
            ]
            yield listener, Message(senders[each], bodies[each], arrived_s, *measures)
