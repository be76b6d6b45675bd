"""Gathers the reports about one meeting, or about one pickup and its tip, into an episode."""

from collections.abc import Iterator

from hubbub.agents.foraging.rewards import Episode
from hubbub.agents.foraging.terms import MEETINGS, Report, Rules

_SPARE_S = 2.0  # for the radio


class Ledger:
    """An episode stays open, from its first report, for as long as another may take to come."""

    def __init__(self, rules: Rules) -> None:
        spare_s = _SPARE_S + rules.broadcasts * rules.listen_s
        self._open_s = rules.tip_life_s + rules.search_s + spare_s, rules.meeting_s + spare_s
        # Those of tips and those of meetings, by their time, each with when it closes. The oldest is first.
        self._episodes: tuple[dict[int, tuple[float, dict[int, Report]]], ...] = {}, {}

    def enter(self, robot: int, report: Report, now_s: float) -> None:
        is_meeting = report.situation in MEETINGS
        _, episode = self._episodes[is_meeting].setdefault(
            report.time_ds, (now_s + self._open_s[is_meeting], {})
        )
        episode.setdefault(robot, report)  # it may be heard many times

    def closed(self, now_s: float) -> Iterator[Episode]:
        for episodes in self._episodes:
            while episodes and episodes[oldest := next(iter(episodes))][0] <= now_s:
                yield episodes.pop(oldest)[1]
