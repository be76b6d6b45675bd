"""The settings of `school`."""

import math
from typing import Literal

from hubbub.agents.behaviours.moves import PACES, SPANS_S, SPEED_MPS
from hubbub.agents.learners import Learner
from hubbub.base.bad_input import BadInput, refusing_with
from hubbub.base.section import Needs, setting
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.arena.settings import BodySettings
from hubbub.scenarios.arena.task import FloorSettings
from hubbub.scenarios.asrl.dialect import Tables, check_saved
from hubbub.scenarios.school.trainers import read_line
from hubbub.scenarios.school.vocabulary import EVERY_PHRASE, Vocabulary
from hubbub.scenarios.stock_robots import check_loaded, refuse_overrides

_MOST_LESSONS = 1000
_FOLLOWERS: Needs = {"a second robot": lambda settings: settings.robots > 1}
_AREAS: Needs = {"areas above 1": lambda settings: settings.areas > 1}


class SchoolSettings(FloorSettings):
    robots: int = setting(3, "A leader, and its followers", least=1, most=8)
    radio: RadioSettings = setting(RadioSettings(range_m=3.0, airtime_s=0.01), "The radio")
    words: list[str] = setting(
        ["spin", "straight"], "Any of spin, straight, left, right, back; slow, fast; short, long"
    )
    signals: int | None = setting(
        None, "Signals in each slot; unset, just enough", least=1, most=20, needs=_FOLLOWERS
    )
    areas: int = setting(1, "Stripes of floor, in each of which an order means another move", least=1, most=5)
    broadcast_context: bool = setting(
        False, "The leader sends its area along, and followers go by that", needs=_AREAS | _FOLLOWERS
    )
    lessons: list[list[str]] = setting(
        [[EVERY_PHRASE]], 'The orders of each lesson in turn, as [["left", "right"], ["left fast"], ["all"]]'
    )
    trainer: Literal["critic", "keyboard"] | list[str] = setting(
        "critic", 'The critic, you at the keyboard, or what a person did, as ["spin: good", "straight: bad"]'
    )
    reinforcement: Literal["task", "individual", "word"] = setting(
        "task", "What the critic's verdict is about"
    )
    learner: Literal["interval", "win-stay", "q"] | type[Learner] = setting(
        "interval", "interval, win-stay, q, or your own Learner as file.py:Class", plugin=Learner
    )
    max_iterations: int = setting(
        20_000, "Iterations of all lessons before a run is cut off", least=0, most=10**8
    )
    test_rounds: int = setting(
        5, "Times that the frozen team then does each order in each area", least=0, most=1000
    )
    listen_s: float = setting(0.5, "Time from the signal until all move", least=1e-3, most=60)

    arena_m: float = setting(
        None, "Side of the walled square; unset, room for the team in each area", least=1, most=1e4
    )
    body: BodySettings = setting(
        BodySettings(radius_m=0.12, sensors=["floor"], wheel_noise=0.05), "The robots' bodies"
    )

    def __post_init__(self) -> None:
        self.vocabulary = vocabulary = Vocabulary(self.words, self.areas, self.signals)
        self.language = vocabulary.language
        pace, span_s = (
            max(kind[word] for word in kind if word in ("", *self.words)) for kind in (PACES, SPANS_S)
        )
        self.clear_m = SPEED_MPS * pace * span_s + self.body.radius_m  # that a robot needs around it
        self.ring_m = max(1.0, 2.75 * self.clear_m)  # on which the followers are set down
        self.arena_m = self.arena_m or float(math.ceil(2 * max(2, self.areas) * (self.ring_m + self.clear_m)))
        super().__post_init__()
        if not 0 < len(self.lessons) <= _MOST_LESSONS:
            raise BadInput(f"lessons lists {len(self.lessons):,}, but must list 1 to {_MOST_LESSONS:,}.")
        with refusing_with("in lessons, "):
            self.syllabus = list(map(vocabulary.orders_of, self.lessons))
        lines = self.trainer if isinstance(self.trainer, list) else []
        with refusing_with("in trainer, "):
            self.transcript = [read_line(line, vocabulary) for line in lines]
        self._check_combinations()
        told = "broadcast_context", "learner", "learner_options", "language", "words", "alone", "coin_tries"
        refuse_overrides(self, told)
        if saved := self.saved:
            saved.check_scenario(self.load, "school")
            if (learned := saved.about.get("words")) != vocabulary.slots:
                raise BadInput(
                    f"{self.load} was learned with the words {learned!s:.200}, so set those to load it."
                )
            check_saved(saved, self.load, self.language, "school")
            check_loaded(self, lambda answer: Tables.from_answer(answer).check(self.language))

    def _check_combinations(self) -> None:
        if self.reinforcement == "word" and not self.language.compositional:
            raise BadInput("reinforcement=word needs words of several kinds, such as fast or long.")
        if self.reinforcement != "task" and self.trainer != "critic":
            raise BadInput("a person gives the whole team one verdict, so leave out reinforcement.")
        if self.areas > 1 and "floor" not in self.body.sensors:
            raise BadInput("robots tell areas by their shade, so body.sensors must include floor.")
        if self.tick_s > min(SPANS_S.values()) / 2:
            raise BadInput(
                f"tick_s is {self.tick_s:g}, but the critic must look at least twice in a short move."
            )

    @property
    def needs_a_person(self) -> bool:
        return self.trainer == "keyboard"
