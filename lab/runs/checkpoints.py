"""Keeps learned.json up to date while a run goes on, and saves what it can of one that ends early."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hubbub.base.exact_json import Unstorable
from hubbub.broker.record.keeper import Keeper
from hubbub.broker.record.learned import Learned
from hubbub.runs.stopping import Interrupted, Overdue, Stop

_SHORTEST_GAP_S, _LONGEST_GAP_S = 1.0, 60.0
_GAP_SHARE = 0.1  # of the run so far, which is the most that a sudden end loses
_COST_SHARE = 0.005
_MOST_SILENT_ROBOTS = 3


class Checkpoints:
    def __init__(self, folder: Path, keeper: Keeper, stop: Stop, learned: Callable[[], Learned]) -> None:
        self.folder, self.keeper, self.stop, self.learned = folder, keeper, stop, learned
        self.began = time.monotonic()
        self.due = self.began + _SHORTEST_GAP_S

    def before_turns(self) -> None:
        if self.stop.signal:
            raise Interrupted
        if (now := time.monotonic()) < self.due:
            return
        self.keeper.gather()
        with suppress(OSError, Unstorable):  # the end of the run reports these, if they last
            if (learned := self.learned()).robots:
                learned.write(self.folder)
        gap_s = min(max(_GAP_SHARE * (now - self.began), _SHORTEST_GAP_S), _LONGEST_GAP_S)
        self.due = now + max(gap_s, (time.monotonic() - now) / _COST_SHARE)

    def rescue(self) -> None:
        """Ask robot by robot, as some may be stuck or dead. Those keep the tables of the last checkpoint."""
        keeper, silent = self.keeper, 0
        for robot in keeper.living:
            try:
                with self.stop.impatient():
                    keeper.gather([robot])
            except Overdue, Exception:
                if (silent := silent + 1) == _MOST_SILENT_ROBOTS:
                    return
        if not silent:
            keeper.gathered_s = keeper.swarm.now_s
