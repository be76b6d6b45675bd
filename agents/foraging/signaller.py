"""The stock robot of `foraging protocol=learned`, whose tips are signals with no given meaning."""

from functools import partial
from typing import Any, NamedTuple

from hubbub.agents.foraging.cells import Cells
from hubbub.agents.foraging.learner import LearningForager
from hubbub.agents.foraging.terms import Behaviour, Cue, Place, Senses, Signal, Tip, read
from hubbub.agents.foraging.tips import Zoning
from hubbub.agents.learners import WinStay
from hubbub.agents.lexicon import Lexicon
from hubbub.agents.shuffling import Shuffler

# One patch brings many pickups, and a word's meaning should outlast a patch that misleads.
_PATIENCE = 16
_LONGEST_SEARCH = 2  # in `search_s`, as a cell may lie in a wall


class Guess(NamedTuple):
    heard: Signal
    cell: int  # that the robot took it for


class Signaller(LearningForager):
    """Says its word for the cell in which it found pucks, and searches the cell that it takes a word for.

    A word is paid for the cell of the next puck that its hearer picks up, and goes unpaid for a cell that
    was searched in vain. Whether to send, and whether to follow, it learns as any forager does.
    """

    def __init__(self) -> None:
        super().__init__()
        brief = self.brief
        self.cells, self.signals = Cells(Zoning(*brief["zones"]), brief["cells"]), brief["signals"]
        learner = partial(WinStay, patience=_PATIENCE) if brief["learner"] == "table" else brief["learner"]
        self.lexicon = Lexicon(learner, self.cells.across**2, self.signals, self.rng)
        self._forget_the_floor()

    def _forget_the_floor(self) -> None:
        self.shuffler = Shuffler(self.rng)
        self.here_dm: Place | None = None
        self.latest: Guess | None = None
        self.followed: Guess | None = None
        self.route: list[Place] = []  # what is left to search of that one's cell

    def hear(self, sender: int, body: Any, now_ds: int) -> None:
        if heard := read(body, Signal):
            if self.here_dm and heard.time_ds <= now_ds and 0 <= heard.signal < self.signals:
                self.latest = guess = Guess(heard, self.lexicon.meaning(heard.signal))
                self.tips.hear(sender, Tip(heard.time_ds, *self.cells.place_in(guess.cell, self.here_dm)))
        elif not read(body, Tip):  # a place in so many words means nothing to it
            super().hear(sender, body, now_ds)

    def tip_about(self, pucks_dm: Place, now_ds: int) -> tuple[int, ...]:
        signal = self.lexicon.coin(self.cells.cell_at(pucks_dm))
        return now_ds, self.shuffler.swapped(signal) if self.brief["shuffles"] else signal

    def is_where_told(self, tip: Tip, place_dm: Place) -> bool:
        return self.cells.place_in(self.cells.cell_at(place_dm), place_dm) == tip.place_dm

    def act(self, senses: Senses | None, payoff: float, now_ds: int) -> Any:
        if senses is None:
            return super().act(senses, payoff, now_ds)
        self.here_dm = senses.place_dm
        if senses.cue == Cue.PICKED_UP:
            self._learn_from_pickup(self.cells.cell_at(senses.place_dm), payoff, now_ds)
        elif self.followed and (next_stop := self._search_on(self.followed, senses, now_ds)):
            return int(Behaviour.FOLLOW), *next_stop
        do = super().act(senses, payoff, now_ds)
        if type(do) is not tuple:
            return do
        self.followed, self.route = self.latest, self.cells.route(do[1:], senses.place_dm)
        return int(Behaviour.FOLLOW), *self.route.pop(0)

    def _search_on(self, followed: Guess, senses: Senses, now_ds: int) -> Place | None:
        """Where to look next, if it is time to."""
        is_overdue = now_ds - followed.heard.time_ds > 10 * _LONGEST_SEARCH * self.rules.search_s
        if senses.cue == Cue.FOUND_NONE:
            if self.route:
                return self.route.pop(0)
            self.lexicon.learn(followed.cell, followed.heard.signal, 0.0)
            self.followed = None
        elif is_overdue and senses.cue == Cue.LISTEN and not (senses.near_another or senses.have_puck):
            self.route = []
            return senses.place_dm  # where it will find none, which ends the search
        return None

    def _learn_from_pickup(self, cell: int, payoff: float, now_ds: int) -> None:
        guess, self.latest, self.followed = self.latest, None, None
        if guess and payoff > 0 and now_ds - guess.heard.time_ds <= 10 * self.rules.search_s:
            self.lexicon.learn(cell, guess.heard.signal, 1.0)

    def on_freeze(self) -> None:
        super().on_freeze()
        self.lexicon.is_frozen = True
        self._forget_the_floor()

    def on_tables(self) -> Any:
        choices = super().on_tables()
        return (choices if isinstance(choices, dict) else {"values": choices}) | self.lexicon.tables()

    def on_load(self, tables: Any) -> None:
        super().on_load(tables)
        self.lexicon.load(tables)
