"""The stock robots of `foraging drive=wheels`, which run their behaviours themselves."""

from functools import lru_cache

from hubbub.agents.behaviours.foraging import Homes, Readings, behave
from hubbub.agents.behaviours.mind import NO_CUE, NOWHERE, Build, Mind
from hubbub.agents.foraging.body import obey, payoff_of, senses_of
from hubbub.agents.foraging.forager import Forager
from hubbub.agents.foraging.learner import LearningForager
from hubbub.agents.foraging.signaller import Signaller
from hubbub.agents.robot import Act, Message, Turn

_BriefedHomes = tuple[tuple[tuple[float, float], tuple[float, float]], ...]


@lru_cache(maxsize=1)
def _shared(homes: _BriefedHomes) -> tuple[Homes, _BriefedHomes]:
    """As complex numbers, and as they were. A copy for each robot would grow as the square of the swarm."""
    return tuple((complex(*middle), complex(*home)) for middle, home in homes), homes


class WheeledForager(Forager):
    """Takes a `Forager`'s turn whenever its own behaviours give it a cue."""

    def __init__(self) -> None:
        super().__init__()
        self.build = Build(**self.brief["build"])
        self.homes, self.brief["homes"] = _shared(self.brief["homes"])
        self.mind: Mind | None = None
        self.scans: list[list[complex]] = []
        self.heard: list[Message] = []

    def on_turn(self, turn: Turn) -> Act:
        self.heard += turn.heard
        if turn.senses is None:
            return Act()
        readings = Readings(*map(turn.senses.get, Readings._fields))
        if self.mind is None or turn.senses["just_placed"]:
            self.mind = Mind(self.rng.getrandbits(30), have_puck=readings.puck)
            self.scans = [[NOWHERE] * len(readings.rays_m) for _ in range(self.build.scans())]
        wheels = behave(mind := self.mind, self.scans, readings, self.build, self.homes)
        if mind.cue == NO_CUE:
            return Act(wheels)
        heard, self.heard = tuple(self.heard), []
        act = super().on_turn(
            Turn(turn.time_s, senses_of(mind), heard, payoff_of(mind, self.build, self.rules))
        )
        obey(mind, act.do, self.build)
        return Act(wheels, act.say)


class WheeledLearner(WheeledForager, LearningForager):
    pass


class WheeledSignaller(WheeledForager, Signaller):
    pass
