"""Works out what each behaviour is worth, from a robot's own reports and those that it heard."""

from hubbub.agents.foraging.terms import ALTERNATIVE, Behaviour, Report, Row, Situation, Values

_MEETINGS = (Situation.MEETS_EMPTY, Situation.MEETS_CARRYING)
_EPISODES_KEPT = 256


class Ledger:
    """The mean return of each behaviour in each situation.

    The reports about one meeting, or about one pickup and its tip, make an episode. A return counts at
    once, and is revised as more of its episode is heard. With vicarious reward, others' choices count as if
    they were the robot's own.
    """

    def __init__(self, owner: int, shared: bool, vicarious: bool) -> None:
        self.owner, self.shared, self.vicarious = owner, shared, vicarious
        self.episodes: dict[tuple[int, bool], dict[int, Report]] = {}
        self.start_from([[(0, 0.0)] * 2] * len(Situation))

    def start_from(self, values: Values) -> None:
        self.counts = [[count for count, _ in row] for row in values]
        self.totals = [[count * mean for count, mean in row] for row in values]

    def enter(self, robot: int, report: Report) -> None:
        episode = self.episodes.setdefault((report.time_ds, report.situation in _MEETINGS), {})
        if robot in episode:  # the radio doubled it
            return
        before = {chooser: self._return(choice, episode) for chooser, choice in episode.items()}
        episode[robot] = report
        for chooser, choice in episode.items():
            if chooser == self.owner or self.vicarious:
                revision = self._return(choice, episode) - before.get(chooser, 0.0)
                self.credit(choice, revision, tries=int(chooser == robot))
        if len(self.episodes) > _EPISODES_KEPT:
            del self.episodes[next(iter(self.episodes))]

    def credit(self, choice: Report, amount: float, tries: int = 0) -> None:
        option = _column(choice.behaviour)
        self.counts[choice.situation][option] += tries
        self.totals[choice.situation][option] += amount

    def tries(self, situation: int, behaviour: int) -> int:
        return self.counts[situation][_column(behaviour)]

    def row(self, situation: int) -> Row:
        counts, totals = self.counts[situation], self.totals[situation]
        return [(count, total / count if count else 0.0) for count, total in zip(counts, totals)]

    def _return(self, choice: Report, episode: dict[int, Report]) -> float:
        """A choice's own payoff or, with shared reward, that of everyone it touched."""
        if self.shared and choice.situation in _MEETINGS:
            # The mean, because a sum would make a meeting look cheap whenever the partner's report is lost.
            return sum(each.payoff for each in episode.values()) / len(episode)
        if self.shared and choice.situation == Situation.FINDS_PUCKS:
            followers = [each for each in episode.values() if each.behaviour == Behaviour.FOLLOW]
            return choice.payoff + sum(each.payoff for each in followers)
        return choice.payoff


def _column(behaviour: int) -> int:
    """A situation's row has proceeding first, then the alternative."""
    return 0 if behaviour == Behaviour.PROCEED else 1


def best(situation: int, row: Row) -> Behaviour:
    """A robot proceeds unless it has tried the alternative and found it better."""
    (_, proceeding), (tries, alternative) = row
    return ALTERNATIVE[situation] if tries and alternative > proceeding else Behaviour.PROCEED
