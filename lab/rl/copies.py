"""The two ways in which a vector environment holds its copies: in one arena and one radio, or apart."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hubbub.agents import Heard
from hubbub.base.time import to_ns
from hubbub.broker.array_inboxes import NOTHING, only
from hubbub.broker.arrays.bodies import BodyShaper
from hubbub.broker.arrays.rows import Array
from hubbub.broker.copies import Copies
from hubbub.noise.chance import Chance
from hubbub.noise.radio.radio import Radio
from hubbub.noise.radio.settings import RadioSettings
from hubbub.rl.codec import Vector
from hubbub.rl.episode import Episode
from hubbub.rl.row_codec import RowCodec
from hubbub.rl.setup import Setup

_BY_ID_OR_FOR_ALL = "links", "link", "stages", "drops", "shuffle", "acks", "battery_j"


class Step(NamedTuple):
    rewards: Array  # by copy and agent
    terminated: Array  # by copy, as are the rest
    ended: Array
    metrics: Mapping[str, Any]  # which hold only for those that ended


def why_apart(setup: Setup) -> str | None:
    """What would reach from one copy or episode into another, if all shared one radio and clock."""
    settings, radio, usual = setup.plan.settings, setup.plan.settings.radio, RadioSettings()
    for name in "timeline", "sense_noise", "reward_noise":
        if getattr(settings, name):
            return name
    for name in _BY_ID_OR_FOR_ALL:
        if getattr(radio, name) != getattr(usual, name):
            return f"radio.{name}"
    if radio.access not in ("turns", "aloha"):
        return f"radio.access={radio.access}"
    if setup.has_others:
        return "robots that are no agents"
    # An episode's last frames must have arrived by the end of the step in which its copy is reset.
    bits = (radio.bits_per_number or 64) * max(1, len(setup.codec.actions.says))
    airtime_s = radio.airtime_s + (bits / radio.bitrate_bps if radio.bitrate_bps else 0)
    each_s = airtime_s * settings.robots if radio.access == "turns" else airtime_s + radio.offset_s
    busy_s, tick_s = (1 + radio.repeats) * each_s, getattr(settings, "tick_s", 0)
    is_slow = busy_s > tick_s or busy_s + radio.delay_s + radio.jitter_s > 2 * tick_s
    return "a radio on which a message may take over a tick" if is_slow else None


class Together:
    """All copies in one arena and one radio."""

    def __init__(self, setup: Setup, rules: Copies, codec: RowCodec, seeds: Sequence[int]) -> None:
        settings, self._in_use = setup.plan.settings, setup.modules_in_use
        self._rules, self._codec, self._bodies = rules, codec, BodyShaper(codec.body_width)
        self._shape = copies, robots = len(seeds), settings.robots
        chance = Chance(seeds[0]).about("radio")
        self._radio = Radio(settings.radio, copies * robots, chance, [], settings.floor_plan, copies=copies)
        self._now_ns, self._tick_ns = 0, to_ns(rules.arena.settings.tick_s)
        self._ticks = np.zeros(copies, int)
        with self._in_use():
            self._start(dict(enumerate(seeds)))
            self.observations = self._observe(None)

    def step(self, actions: Array, fresh: dict[int, int]) -> Step:
        """`fresh` has a seed for each copy that is reset in place of its step."""
        rules, (copies, robots) = self._rules, self._shape
        acts, is_fresh = self._codec.actions.rows(actions.reshape(copies * robots, -1)), None
        if fresh:
            is_fresh = np.zeros(self._shape, bool)
            is_fresh[list(fresh)] = True
        if acts.say is not None and not self._radio.settings.muted:
            senders = np.flatnonzero(acts.speaks if is_fresh is None else acts.speaks & ~is_fresh.ravel())
            if len(senders):
                self._radio.send_rows(self._now_ns, senders, acts.say.take(senders, 0))
        self._now_ns += self._tick_ns
        self._ticks += 1
        rewards = np.empty(self._shape)
        with self._in_use():
            rules.arena.drive(acts.do)
            rules.arena.step()
            rewards[:] = np.reshape(rules.reward(), (copies, -1))
            terminated = np.array(rules.is_done(), bool).reshape(copies)
            if fresh:
                self._start(fresh)
                rewards[list(fresh)] = terminated[list(fresh)] = 0
            ended = terminated | (self._ticks >= rules.most_ticks)
            self.observations = self._observe(is_fresh)
            return Step(rewards, terminated, ended, rules.metrics() if ended.any() else {})

    def _start(self, fresh: dict[int, int]) -> None:
        self._rules.start(list(fresh), list(fresh.values()))
        self._ticks[list(fresh)] = 0

    def _observe(self, is_fresh: Array | None) -> Vector:
        arena, outcome = self._rules.arena, self._radio.advance(self._now_ns)
        arrived = outcome.receptions if outcome else NOTHING
        if is_fresh is not None:
            arrived = only(arrived, np.flatnonzero(~is_fresh.ravel()[arrived.listener]))
        body = self._bodies.as_floats(arrived.bodies).take(arrived.message, axis=0)
        heard = Heard(
            arrived.listener, None, body, None, arrived.distance_m, arrived.bearing_rad, arrived.rssi_dbm
        )
        rows = self._codec.observations(len(arena.poses), arena.sense() | dict(self._rules.senses()), heard)
        self._radio.move(arena.places, arena.headings_rad)
        return rows.reshape(*self._shape, -1)


class Apart:
    """A run for each copy, which serves every world and setting."""

    def __init__(self, setup: Setup, seeds: Sequence[int]) -> None:
        self._setup, self._episodes = setup, [Episode(setup, seed) for seed in seeds]

    @property
    def observations(self) -> Vector:
        return np.array([episode.observations for episode in self._episodes])

    def step(self, actions: Array, fresh: dict[int, int]) -> Step:
        episodes, rewards = self._episodes, np.zeros(actions.shape[:2])
        metrics: dict[str, Array] = {}
        for copy, episode in enumerate(episodes):
            if copy in fresh:
                episodes[copy] = Episode(self._setup, fresh[copy])
                continue
            episode.step([actions[copy, self._setup.place_of[robot]] for robot in episode.due])
            rewards[copy] = episode.rewards
            for name, value in episode.engine.findings.metrics.items() if episode.is_over else ():
                metrics.setdefault(name, np.full(len(episodes), np.nan))[copy] = value
        terminated, ended = np.array([(each.is_terminated, each.is_over) for each in episodes]).T
        return Step(rewards, terminated, ended, metrics)
