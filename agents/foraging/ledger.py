"""Works out what each behaviour is worth, from a robot's own reports and those that it heard."""

from collections.abc import Sequence

from hubbub.agents.foraging.terms import ALTERNATIVE, Behaviour, Report, Situation

_MEETINGS = (Situation.MEETS_EMPTY, Situation.MEETS_CARRYING)
_EPISODES_KEPT = 256


class Ledger:
    """The mean return of each behaviour in each situation.

    Reports about one meeting, or one pickup and its tip, make an episode. With shared reward, a choice
    returns its own payoff and that of the others in the episode whom it touched. With vicarious reward,
    others' choices count as if they were the robot's own.
    """

    def __init__(
        self, owner: int, shared: bool, vicarious: bool, values: Sequence[Sequence[tuple[int, float]]] | None
    ) -> None:
        self.owner, self.shared, self.vicarious = owner, shared, vicarious
        values = values or [[(0, 0.0)] * 2] * len(Situation)
        self.counts = [[count for count, _ in row] for row in values]
        self.totals = [[count * mean for count, mean in row] for row in values]
        self.episodes: dict[tuple[int, bool], dict[int, Report]] = {}

    def enter(self, robot: int, report: Report) -> None:
        episode = self.episodes.setdefault((report.time_ds, report.situation in _MEETINGS), {})
        if robot in episode:  # the radio doubled it
            return
        self._credit(robot, report, report.payoff, tries=1)
        if self.shared:
            for other, theirs in episode.items():
                if touched(report, theirs):
                    self._credit(robot, report, theirs.payoff)
                if touched(theirs, report):
                    self._credit(other, theirs, report.payoff)
        episode[robot] = report
        if len(self.episodes) > _EPISODES_KEPT:
            del self.episodes[next(iter(self.episodes))]

    def tries(self, situation: int, behaviour: int) -> int:
        return self.counts[situation][behaviour != Behaviour.PROCEED]

    def best(self, situation: int) -> Behaviour:
        return best(situation, self.values()[situation])

    def values(self) -> list[list[tuple[int, float]]]:
        """For each situation, the tries and mean return of proceeding and of its alternative."""
        return [
            [(count, total / count if count else 0.0) for count, total in zip(counts, totals)]
            for counts, totals in zip(self.counts, self.totals)
        ]

    def _credit(self, robot: int, choice: Report, payoff: float, tries: int = 0) -> None:
        if robot == self.owner or self.vicarious:
            option = choice.behaviour != Behaviour.PROCEED
            self.counts[choice.situation][option] += tries
            self.totals[choice.situation][option] += payoff


def touched(choice: Report, other: Report) -> bool:
    """Whether a choice had a part in another's payoff: they met, or the other went where it said."""
    return choice.situation in _MEETINGS or (
        choice.situation == Situation.FINDS_PUCKS and other.behaviour == Behaviour.FOLLOW
    )


def best(situation: int, row: Sequence[tuple[int, float]]) -> Behaviour:
    """A robot proceeds unless it has tried the alternative and found it better."""
    (_, proceeding), (tries, alternative) = row
    return ALTERNATIVE[situation] if tries and alternative > proceeding else Behaviour.PROCEED
