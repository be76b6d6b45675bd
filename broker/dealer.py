"""Deals out what a world has for its robots: passes it through noise, and records it as they get it."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from operator import index
from typing import Any

import numpy as np
from msgspec import Struct

from hubbub.base.payload import MAX_DEPTH, UNSENDABLE, checked, is_too_deep, new_packer, unpack
from hubbub.base.time import NS_PER_S
from hubbub.broker.arrays.offer import Offer
from hubbub.broker.arrays.rows import Array, Columns, Ids, packed, picked
from hubbub.broker.inboxes import Inboxes
from hubbub.broker.jobs import Batch
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import World
from hubbub.noise.array_sensing import ArraySenseNoise
from hubbub.noise.chance import Chance
from hubbub.noise.sensing import RewardNoise, SenseNoise


class Dealt(Struct, gc=False):
    """What `turn_all` has for the robots whose turn it is, with a row for each."""

    robots: Ids
    senses: Columns
    lost: Array | None
    rewards: Array | Sequence[Any] | None  # None if all are 0


class Dealer:
    def __init__(self, world: World, swarm: Swarm, inboxes: Inboxes, chance: Chance) -> None:
        self.turns = 0
        self._world, self._swarm, self._inboxes, self._chance = world, swarm, inboxes, chance
        self._trace, self._clocks, self._pack = inboxes.trace, inboxes.clocks, new_packer()
        self._everyone = np.arange(len(swarm.robots))
        self.start_afresh()

    def start_afresh(self) -> None:
        """With all noise as it was at first, and nothing owed."""
        world, settings, chance = self._world, self._world.settings, self._chance
        self._swarm.owed.clear()
        self._swarm.owed_rows = None
        self._sense_noise = self._array_noise = self._reward_noise = None
        if noise := settings.sense_noise:
            self._sense_noise = SenseNoise(noise, chance.about("senses"), world.misread)
            misread = None if type(world).misread is World.misread else world.misread
            self._array_noise = ArraySenseNoise(noise, settings.robots, chance.about("arrays"), misread)
        if settings.reward_noise:
            self._reward_noise = RewardNoise(settings.reward_noise, chance.about("rewards"))

    def forget(self, robot: int) -> None:
        """A fresh robot is owed nothing."""
        self._swarm.owed.pop(robot, None)
        if self._swarm.owed_rows is not None:
            self._swarm.owed_rows[robot] = 0
        if self._reward_noise:
            self._reward_noise.forget(robot)

    def batch(self, now_ns: int, wanted: Mapping[int, Any], absent: set[int]) -> Batch:
        swarm = self._swarm
        robots = sorted(map(index, wanted.keys() - absent if absent else wanted))
        if robots and (robots[0] < 0 or robots[-1] >= len(swarm.robots)):
            raise ValueError(f"the world gave a turn to robots {robots}, but ids end at {swarm.robots[-1]}")
        if swarm.owed_rows is not None:
            swarm.owe_to_each()
        if owed := swarm.owed:
            senses, rewards = [], []
            for robot in robots:
                senses.append(wanted[robot])
                rewards.append(owed.pop(robot, 0.0))
        else:
            senses, rewards = list(map(wanted.__getitem__, robots)), [0.0] * len(robots)
        if self._sense_noise:
            senses = self._sense_noise(robots, senses)
        if self._reward_noise:
            rewards = self._reward_noise(robots, rewards)
        # The round trip gives every transport the wire's types, and robots no object of the world's.
        try:
            record = unpack(as_bytes := self._pack(("turns", now_ns, robots, senses, rewards)))
        except UNSENDABLE:
            _check_turns(robots, senses, rewards)
            raise
        if len(as_bytes) > MAX_DEPTH and is_too_deep(record):
            _check_turns(robots, senses, rewards)
        self._trace.record(as_bytes)
        _, _, robots, senses, rewards = record
        self.turns += len(robots)
        turns = Batch(now_ns / NS_PER_S, robots, senses, self._inboxes.plain.take(robots), rewards)
        if self._clocks:
            turns.own_times_s = list(map(self._clocks.reading_s, robots, repeat(now_ns)))
        return turns

    def rows(self, now_ns: int, offer: Offer, absent: set[int]) -> Dealt:
        robots, senses, lost = self._everyone, offer.senses, None
        if is_part := bool(offer.robots or absent):
            robots = np.array(offer.robots) if offer.robots else np.delete(robots, list(absent))
            senses = picked(senses, robots)
        if self._array_noise:
            senses, lost = self._array_noise(robots, senses)
        rewards = self._rewards(robots)
        reward_rows = packed(rewards) if isinstance(rewards, np.ndarray) else None
        self._trace.record_fields(
            "array_turns",
            now_ns,
            packed(robots) if is_part else None,
            {name: packed(column) for name, column in senses.items()},
            None if lost is None else packed(lost),
            rewards if reward_rows is None else None,
            reward_rows,
        )
        self.turns += len(robots)
        return Dealt(robots, senses, lost, rewards)

    def _rewards(self, robots: Ids) -> Array | Sequence[Any] | None:
        swarm = self._swarm
        if not (swarm.owed or self._reward_noise):
            if swarm.owed_rows is None:
                return None
            rows: Array = swarm.owed_rows[robots]
            swarm.owed_rows[robots] = 0
            return rows
        swarm.owe_to_each()
        ids = robots.tolist()
        rewards = [swarm.owed.pop(robot, 0.0) for robot in ids]
        if self._reward_noise:
            rewards = self._reward_noise(ids, rewards)
            if rewards == [0.0] * len(ids):
                return None  # as without noise
        try:
            return checked(rewards)  # type: ignore[no-any-return]
        except UNSENDABLE:
            _check_turns(ids, [None] * len(ids), rewards)
            raise


def _check_turns(robots: list[int], senses: list[Any], rewards: list[Any]) -> None:
    for robot, sensed, reward in zip(robots, senses, rewards):
        check_sendable(robot, "senses", sensed)
        check_sendable(robot, "reward", reward)


def check_sendable(robot: int, what: str, value: Any) -> None:
    try:
        checked(value)
    except UNSENDABLE as error:
        raise ValueError(f"the world cannot give robot {robot} its {what}: {error}") from None
