"""The stages that are switched on, in the order in which frames pass them."""

from collections.abc import Callable, Sequence
from math import inf, log1p

import numpy as np

from hubbub.base.time import to_ns
from hubbub.noise.chance import Chance
from hubbub.noise.radio.air import NONE
from hubbub.noise.radio.bodies import Bodies
from hubbub.noise.radio.fates import CORRUPTED, GARBLED, FateNames
from hubbub.noise.radio.links.links import Links
from hubbub.noise.radio.settings import RadioSettings
from hubbub.noise.radio.stages import stock
from hubbub.noise.radio.stages.barriers import Barrier, spoil_all
from hubbub.noise.radio.stages.bursts import Bursts
from hubbub.noise.radio.stages.garbling import Garbled, garble
from hubbub.noise.radio.stages.own import OwnStages
from hubbub.noise.radio.store import Store
from hubbub.noise.radio.tables import Table


class Chain:
    def __init__(
        self, store: Store, links: Links, bodies: Bodies, chance: Chance, barriers: Sequence[Barrier]
    ) -> None:
        self.names = FateNames()
        self.garbled: Garbled = {}
        self.own = OwnStages(store, links, bodies, self.names, self.garbled, chance)
        self._store, self._bodies, self._barriers = store, bodies, barriers
        self._keys = Table(store, stock.Keys, 1)
        self._keys.array[0] = tuple(chance.about(purpose).key for purpose in stock.Keys.__annotations__)
        self.forget()

    def forget(self) -> None:
        """A stage keeps its state when the settings change, but not beyond this."""
        self._bursts: Bursts | None = None
        self._pool: Table | None = None
        self.own.forget()

    def set_barriers(self, barriers: Sequence[Barrier]) -> None:
        self._barriers = barriers
        self.is_empty = not (self._stages or barriers)

    def retune(self, settings: RadioSettings) -> None:
        self._settings = settings
        self.own.retune(settings)
        if settings.drops:
            self._list_drops(settings.drops)
        stages: dict[Callable[[], None], object] = {
            self._drop: settings.drops,
            self._lose_by_link: settings.links or settings.link,
            self._lose_in_bursts if settings.burst else self._lose: settings.loss,
            self._shuffle: settings.shuffle,
            self.own.apply: settings.stages,
            self._flip_bits: settings.bit_error_rate,
            self._delay: settings.delay_s or settings.jitter_s,
            self._duplicate: settings.duplicate,
        }
        self._stages = [stage for stage, is_on in stages.items() if is_on]
        self.set_barriers(self._barriers)
        self.may_delay = bool(stages[self._delay] or settings.stages)

    def apply(self, now_ns: int) -> None:
        """To the frames that have ended."""
        if self._barriers:
            spoil_all(self._barriers, self._store, now_ns)
        for stage in self._stages:
            stage()

    def _list_drops(self, drops: list[list[int]]) -> None:
        robots = self._store.robots
        rows = sorted(
            (sender, number, listener)
            for sender, number, *listeners in drops
            for listener in listeners or [NONE]
            if max(sender, listener) < robots and number < 2**63
        )
        self._drops = Table(self._store, stock.Drop, len(rows))
        self._drops.array[:] = rows

    def _drop(self) -> None:
        self._store.run(stock.drop, self._drops.rows)

    def _lose_by_link(self) -> None:
        self._store.run(stock.lose_by_link, self._keys.rows, not self._settings.loss)

    def _lose(self) -> None:
        self._store.run(stock.lose, self._keys.rows, float(self._settings.loss))

    def _lose_in_bursts(self) -> None:
        self._bursts = self._bursts or Bursts(self._store, self._keys)
        self._bursts.apply(float(self._settings.loss), self._settings.burst or 1)

    def _shuffle(self) -> None:
        self._pool = self._pool or Table(self._store, np.int64, 1 + stock.SHUFFLE_POOL)
        self._store.room_for_rows(stock.SHUFFLE_POOL - self._pool.numbers[0])
        self._store.run(stock.shuffle, self._keys.rows, self._pool.rows)

    def _flip_bits(self) -> None:
        settings = self._settings
        log_intact = log1p(-settings.bit_error_rate) if settings.bit_error_rate < 1 else -inf
        fate = CORRUPTED if settings.checksum else GARBLED
        if self._store.run(stock.damage, self._keys.rows, log_intact, fate) and fate == GARBLED:
            garble(self._store, self._bodies, self.garbled, self._keys.first_row().BitErrors, log_intact)

    def _delay(self) -> None:
        settings = self._settings
        self._store.run(stock.delay, self._keys.rows, to_ns(settings.delay_s), to_ns(settings.jitter_s))

    def _duplicate(self) -> None:
        self._store.run(stock.duplicate, self._keys.rows, float(self._settings.duplicate))
