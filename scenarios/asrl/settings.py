"""The settings of `asrl`. The defaults are the thesis's basic experiment."""

from inspect import signature
from math import prod
from typing import Any, Literal

from hubbub.agents.asrl.language import Language, Rules, phrases
from hubbub.agents.learners import Learner, learner_class
from hubbub.base.bad_input import BadInput
from hubbub.base.section import MAX_TIME_S, Needs, duration, setting, share
from hubbub.broker.settings import Settings
from hubbub.noise.radio.settings import RadioSettings
from hubbub.scenarios.asrl.dialect import (
    MAX_INPUTS,
    MAX_SLOTS,
    MAX_STEPS,
    Tables,
    check_saved,
    load_dialect,
    table_size,
)
from hubbub.scenarios.stock_robots import check_loaded, refuse_overrides

_LEARNER_OPTIONS = ("window", "discount", "z", "patience", "explore", "learning_rate")
_DEFAULT_CONCEPTS = 4
_MAX_CELLS = 20_000_000
_MAX_LATENESS = 100
_TEST_TRIES = 1000

_STEPS: Needs = {"steps above 1": lambda settings: settings.steps > 1}
_PHRASES: Needs = {"slots with two numbers or more": lambda settings: len(settings.language.orders) > 1}
_SENSORS: Needs = {"sensors": lambda settings: settings.sensors}
_BYSTANDERS: Needs = {"bystanders": lambda settings: settings.bystanders}
_DRIFT: Needs = {"drift_m": lambda settings: settings.drift_m}
_FOLLOWERS: Needs = {"a second robot": lambda settings: settings.team > 1}


class AsrlSettings(Settings):
    robots: int = setting(3, "Number of robots; 1 is the baseline with no followers", least=1, most=1000)
    # The thesis's robots heard each other perfectly within 10 feet.
    radio: RadioSettings = setting(RadioSettings(range_m=3.0, airtime_s=0.01), "The radio")
    max_iterations: int = setting(
        100_000, "Iterations of learning before a run is cut off", least=1, most=10**9
    )
    exam: bool = setting(True, "Under noise, robots without on_tables must also do the tasks with no verdict")
    test_rounds: int | None = setting(
        None,
        "Times that such robots do each task at the end, to be measured; unset, 2 to 30",
        least=0,
        most=1000,
    )
    listen_s: float = setting(1.0, "Time from signal to action, and so of an iteration", least=1e-6, most=1e6)

    concepts: int = setting(
        None, f"Things to do: {_DEFAULT_CONCEPTS}, or what the slots make", least=1, most=MAX_INPUTS
    )
    signals: int | None = setting(
        None, "Signals in each slot; unset, just enough", least=1, most=MAX_INPUTS, needs=_FOLLOWERS
    )
    sensors: list[int] = setting([], "Values of each sensor that makes the context", least=1, most=MAX_INPUTS)
    irrelevant_sensors: int = setting(0, "How many of the sensors, the last ones, change no meaning", least=0)
    slots: list[int] | None = setting(None, "Words in each slot of a phrase", least=1, most=MAX_INPUTS)
    compositional: bool = setting(
        True, "With slots, learn word by word rather than each phrase as a whole", needs=_PHRASES
    )
    held_out: float = share(0.0, "Share of the phrases of several words that are never trained")
    steps: int = setting(1, "Actions in a task, one after another", least=1, most=MAX_STEPS)
    until_s: float = duration(0.0, "After converging, keep working and learning until this time")
    new_meanings: list[tuple[int, int, int]] = setting(
        [], "Then adapt to these: [[concept, leader's action, followers' action], ...]", least=0
    )

    reinforcement: Literal["task", "individual", "phrase", "word"] = setting(
        "task", "What a verdict is about"
    )
    reinforce_at: Literal["step", "end"] = setting(
        "step", "When a task of several steps is judged", needs=_STEPS
    )
    trace_decay: float = share(
        0.5, "λ of the temporal-difference credit for steps with no verdict", needs=_STEPS
    )
    eligibility: list[float] = setting(
        [1.0], "A verdict's weight for the last turn, the one before, and so on", least=0, most=1
    )

    learner: Literal["interval", "win-stay", "q"] | type[Learner] = setting(
        "interval", "interval, win-stay, q, or your own Learner as file.py:Class", plugin=Learner
    )
    window: int | None = setting(None, "interval: tries of an output that it remembers", least=1, most=1000)
    discount: float | None = setting(
        None, "interval: weight that each try leaves to those before", above=0, most=1
    )
    z: float | None = setting(
        None, "interval: standard deviations to the upper bound (1.96)", above=0, most=100
    )
    patience: int | None = setting(None, "win-stay: failures running that end a habit (4)", least=1)
    explore: float | None = setting(None, "win-stay, q: share of free guesses (0.05)", least=0, most=1)
    learning_rate: float | None = setting(None, "q: step towards each reward (0.1)", above=0, most=1)
    silence: Literal["wait", "input"] = setting(
        "wait", "What hearing nothing is to a follower", needs=_FOLLOWERS
    )
    thrift: float = share(0.0, "Bias toward signals that already serve in other contexts")
    generalise: bool = setting(False, "Ignore each sensor until rewards show that it matters")

    leader: Literal["fixed", "rotating"] = setting(
        "fixed", "Robot 0 leads, or each in turn", needs=_FOLLOWERS
    )
    enrol: bool = setting(
        False, "Start with two robots, and add the rest singly while the others hold still", needs=_FOLLOWERS
    )
    bystanders: int = setting(0, "How many of the robots, the last ones, only talk on the channel", least=0)
    talkativeness: float = share(0.5, "Chance that a bystander talks when the leader does", needs=_BYSTANDERS)
    watch: Literal["none", "current", "previous"] = setting(
        "none", "Which action of its neighbour a robot sees"
    )
    watch_error: float = share(0.0, "Share of sightings that show a random action")
    context_mismatch: float = share(
        0.0, "Chance that a follower is in a random context of its own", needs=_SENSORS
    )
    broadcast_context: bool = setting(
        False, "The leader sends its context along, and followers go by that", needs=_SENSORS
    )
    drift_m: float = setting(0.0, "How far the ring's robots drift outwards from 1 m", least=0, most=1e6)
    drift_s: float = setting(
        100.0, "Mean time to drift out and back", least=1e-3, most=MAX_TIME_S, needs=_DRIFT
    )

    compare_with: str | None = setting(
        None, "A run's folder or learned.json, to measure cross-play with", path=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.team = self.robots - self.bystanders
        if self.team < 1:
            raise BadInput(f"bystanders is {self.bystanders}, but must be less than robots, {self.robots}.")
        self.language = self._language()
        self._check_size()
        self._check_combinations()
        self.learner_class = learner_class(self.learner)
        self.learner_options = self._learner_options()
        told = "learner", "learner_options", "language", "alone", "coin_tries"
        refuse_overrides(self, [*Rules.__struct_fields__, *told])
        if saved := self.saved:
            about = check_saved(saved, self.load, self.language)
            del saved.robots[min(self.team, about.team) :]  # the rest are bystanders
            check_loaded(self, lambda answer: Tables.from_answer(answer).check(self.language))
        self.compared = load_dialect(self.compare_with, self.language) if self.compare_with else None
        if self.compared and min(self.team, len(self.compared.robots)) < 2:
            raise BadInput("compare_with needs followers in both dialects, but one is a single robot's.")

    def rounds_for(self, tries: int) -> int:
        """Of a test in which a round has so many."""
        return min(max(_TEST_TRIES // tries, 2), 30) if self.test_rounds is None else self.test_rounds

    def _language(self) -> Language:
        for key, sizes in (("slots", self.slots), ("sensors", self.sensors or None)):
            if sizes is not None and not 0 < len(sizes) <= MAX_SLOTS:
                raise BadInput(f"{key} lists {len(sizes)} numbers, but must list 1 to {MAX_SLOTS}.")
        if self.irrelevant_sensors > len(self.sensors):
            raise BadInput(f"irrelevant_sensors is {self.irrelevant_sensors}, but sensors is {self.sensors}.")
        meanings = prod(self.sensors[: len(self.sensors) - self.irrelevant_sensors])
        if not self.slots and (concepts := self.concepts or _DEFAULT_CONCEPTS) % meanings:
            raise BadInput(
                f"concepts is {concepts}, but each order has {meanings} meanings with these sensors. "
                f"Make it a multiple of {meanings}."
            )
        orders = tuple(self.slots or [concepts // meanings])
        actions = tuple(words * meanings for words in orders)
        if self.concepts not in (None, phrases(actions)):
            raise BadInput(f"concepts is {self.concepts}, but slots make {phrases(actions):,}. Leave it out.")
        self.concepts = phrases(actions)
        signals = tuple(self.signals or words for words in orders)
        by_word = self.compositional and len(orders) > 1
        return Language(orders, signals, actions, tuple(self.sensors), self.steps, self.watch, by_word)

    def _check_size(self) -> None:
        language = self.language
        inputs = self.concepts if self.concepts > MAX_INPUTS else table_size(language)
        if inputs > MAX_INPUTS:
            raise BadInput(
                f"a robot's table would have {inputs:,} inputs (phrases × contexts × actions seen), "
                f"but the limit is {MAX_INPUTS:,}."
            )
        sizes = (language.signals, language.actions)
        outputs = max(max(slots) if language.compositional else phrases(slots) for slots in sizes)
        if (cells := self.team * inputs * self.steps * max(outputs, 20)) > _MAX_CELLS:
            raise BadInput(
                f"the robots' tables would have {cells:,} cells (robots × inputs × steps × outputs), "
                f"but the limit is {_MAX_CELLS:,}."
            )

    def _check_combinations(self) -> None:
        language, by_word = self.language, self.language.compositional
        needs = [
            ("reinforcement=word", self.reinforcement == "word" and not by_word, "a compositional language"),
            ("held_out", self.held_out and len(language.orders) < 2, "slots with two numbers or more"),
            ("generalise", self.generalise and not self.sensors, "sensors"),
            ("watch_error", self.watch_error and self.watch == "none", "watch=current or watch=previous"),
            ("watch", self.watch != "none" and self.team < 2, "a second robot"),
        ]
        for key, lacking, what in needs:
            if lacking:
                raise BadInput(f"{key} needs {what}.")
        if not (any(self.eligibility) and len(self.eligibility) <= _MAX_LATENESS):
            raise BadInput(f"eligibility must list 1 to {_MAX_LATENESS} weights, not all 0, such as [0, 1].")
        if max(self.until_s / self.listen_s, self.max_iterations * self.listen_s) > 10**9:
            raise BadInput(
                f"with listen_s={self.listen_s:g}, the run could pass 10**9 iterations or seconds. "
                "Lower until_s or max_iterations."
            )
        for change in self.new_meanings:
            if max(change) >= self.concepts:
                raise BadInput(
                    f"new_meanings has {list(change)}, but concepts and actions end at {self.concepts - 1}."
                )

    def _learner_options(self) -> dict[str, Any]:
        options = {key: getattr(self, key) for key in _LEARNER_OPTIONS if getattr(self, key) is not None}
        if self.window and self.discount:
            raise BadInput("window and discount are two ways to forget. Set one of them.")
        name = self.learner if isinstance(self.learner, str) else self.learner.__name__
        parameters = signature(self.learner_class)
        for key in options:
            if key not in parameters.parameters:
                raise BadInput(f"learner {name} has no {key}. Leave {key} out, or choose another learner.")
        try:
            parameters.bind("outputs", "rng", **options)
        except TypeError:
            raise BadInput(
                f"learner {name} must be made as {name}(outputs, rng), but takes {parameters}."
            ) from None
        return options
