"""Rules for sharing reward: what a robot makes of the reports about one meeting, or one tip."""

from collections.abc import Mapping

from hubbub.agents.foraging.terms import MEETINGS, Behaviour, Report, Situation

Episode = Mapping[int, Report]  # by robot


class RewardRule:
    """Subclass this and write `returns`."""

    def returns(self, me: int, episode: Episode) -> dict[int, float]:
        """For each robot whose choice `me` is to learn from, what that choice was worth."""
        raise NotImplementedError(f"{type(self).__name__} needs a method returns(self, me, episode)")


class Vicarious(RewardRule):
    """Others' choices count as if they were the robot's own."""

    def returns(self, me: int, episode: Episode) -> dict[int, float]:
        return {robot: report.payoff for robot, report in episode.items()}


class Shared(RewardRule):
    """Vicarious, and a choice is worth the payoffs of everyone whom it touched."""

    def returns(self, me: int, episode: Episode) -> dict[int, float]:
        return {robot: self._worth(report, episode) for robot, report in episode.items()}

    def _worth(self, choice: Report, episode: Episode) -> float:
        if choice.situation in MEETINGS:
            # The mean, because a sum would make a meeting look cheap whenever the partner's report is lost.
            return sum(each.payoff for each in episode.values()) / len(episode)
        if choice.situation == Situation.FINDS_PUCKS and choice.behaviour == Behaviour.SEND:
            return choice.payoff + sum(
                each.payoff
                for each in episode.values()
                if each.situation == Situation.HEARS_OF_PUCKS and each.behaviour == Behaviour.FOLLOW
            )
        return choice.payoff


class OnlyOwn(RewardRule):
    """Narrows the rule after it, among the bases, to the robot's own choices."""

    def returns(self, me: int, episode: Episode) -> dict[int, float]:
        return {me: super().returns(me, episode)[me]} if me in episode else {}


class SharedOnly(OnlyOwn, Shared):
    pass


class Individual(OnlyOwn, Vicarious):
    pass


REWARD_RULES: dict[object, type[RewardRule]] = {
    "shared": Shared,
    "individual": Individual,
    "shared-only": SharedOnly,
    "vicarious-only": Vicarious,
}
