"""The rules of `population`."""

from collections.abc import Callable
from random import Random
from statistics import fmean
from typing import Any

from simpy.events import ProcessGenerator

from hubbub.agents.learners import learner_class
from hubbub.agents.talker import LISTEN, NO_ORDER, SPEAK, Talker
from hubbub.broker.jobs import PlainAct, message_in
from hubbub.broker.record.picture import Shape
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.asrl.perception import another
from hubbub.scenarios.exchanges import Exchange, influence, information_bits
from hubbub.scenarios.population.rooms import Rooms
from hubbub.scenarios.population.settings import PopulationSettings
from hubbub.scenarios.population.usage import Dialect, Usage, lexicon, survival

_SHORTEST_STRETCH, _STRETCH_GROWTH = 10, 0.02  # in rounds, between two points of a curve


class Population(World):
    """Roaming robots talk to whoever is near, and groups that walls keep apart grow dialects."""

    settings: PopulationSettings
    rooms: Rooms
    stock_robot = Talker
    censored = ("agreed_s",)
    sense_names = ("phase", "order")
    shape_names = {"grey rectangle": "wall or obstacle"}

    def __init__(self, settings: PopulationSettings) -> None:
        super().__init__(settings)
        self.before: list[Dialect] = []  # each group's, as the doors opened
        self.rounds, self.stretch_end = 0, _SHORTEST_STRETCH
        self.verdicts: list[float] = []  # of this stretch

    @classmethod
    def check_room(cls, settings: PopulationSettings) -> None:
        Rooms(settings, seed=0)

    def brief(self, robot: int) -> dict[str, Any]:
        settings = self.settings
        return self.about_tables() | {"costs": settings.costs, "learner": learner_class(settings.learner)}

    def about_tables(self) -> dict[str, Any]:
        return {"concepts": self.settings.concepts, "signals": self.settings.signals}

    def run(self, swarm: Swarm) -> Story:
        settings, self.swarm, self.rng = self.settings, swarm, swarm.chance.rng("orders")
        self.usage = usage = Usage(settings.members, settings.concepts, settings.quorum, swarm.crashed)
        self.rooms = Rooms(settings, swarm.chance.about("rooms").key % 2**62)
        self.rooms.enter(swarm)
        metrics: dict[str, Any] = {"agreed_s": None}
        agreed, has_groups = False, len(settings.groups) > 1
        if not has_groups or (yield from self.keep_apart()):
            met_s = swarm.now_s
            agreed = yield from self.talk_until(lambda: usage.has_agreed(together=True), settings.max_s)
            metrics["agreed_s"] = round(swarm.now_s - met_s, 9)
        common, metrics["agreement"] = usage.common_dialect(), usage.agreement()
        if has_groups:
            metrics["apart_s"] = met_s if self.before else None
            metrics |= survival(self.before or [[]] * len(settings.groups), common if agreed else None)
        metrics |= yield from self.test()
        who = "The robots" if self.before or not has_groups else "The doors stayed shut, as a room"
        remarks = [] if agreed else [f"{who} did not agree within max_s={settings.max_s:g}."]
        return Findings(metrics, not agreed, [lexicon(self.before, common)], remarks)

    def keep_apart(self) -> ProcessGenerator:
        """Tells whether the doors were then opened."""
        settings = self.settings
        if settings.meet_s is not None:
            yield from self.talk_until(lambda: False, settings.meet_s)
        elif not (yield from self.talk_until(lambda: self.usage.has_agreed(together=False), settings.max_s)):
            return False
        self.before = self.usage.dialects()
        self.rooms.open_doors(self.swarm)
        self.swarm.mark("doors open")
        return True

    def talk_until(self, is_over: Callable[[], bool], most_s: float) -> ProcessGenerator:
        """Tells whether it was over in time."""
        for _ in range(round(most_s / self.settings.round_s)):
            if is_over():
                return True
            yield from self.round()
        return is_over()

    def test(self) -> ProcessGenerator:
        yield self.swarm.start_test()
        talk: list[Exchange] = []
        costs: list[float] = []
        self.rng = self.swarm.chance.rng("test")
        for _ in range(round(self.settings.test_s / self.settings.round_s)):
            for exchange, cost in (yield from self.round()):
                talk.append(exchange)
                costs.append(cost)
        if not talk:
            return dict.fromkeys(("accuracy", "information_bits", "influence", "spoken", "cost"))
        right = [did == each.meaning for each in talk for did in each.responses.values()]
        return {
            "accuracy": fmean(right) if right else None,
            "information_bits": information_bits(talk),
            "influence": influence(talk),
            "spoken": fmean(each.message is not None for each in talk),
            "cost": fmean(costs),
        }

    def round(self) -> ProcessGenerator:
        """Some robots get an order and may speak; the others may answer one; the critic pays both."""
        swarm, settings, random = self.swarm, self.settings, self.rng.random
        orders = {
            robot: int(random() * settings.concepts)
            for robot in swarm.robots
            if random() < settings.talkativeness
        }
        yield swarm.turn({robot: (SPEAK, order) for robot, order in orders.items()})
        acts = dict(zip(swarm.last_turns.robots, swarm.last_acts))
        yield swarm.wait(settings.round_s / 2)
        done = yield swarm.turn({robot: (LISTEN, orders.get(robot, NO_ORDER)) for robot in swarm.robots})
        answers, paid = self.answers_to(acts, done), []
        for speaker, act in acts.items():
            order, message, cost = orders[speaker], message_in(act), self.cost_of(act)
            if message is not None:
                self.usage.note(speaker, order, message)
            verdicts = {listener: float(did == order) for listener, did in answers[speaker].items()}
            swarm.reward(verdicts | {speaker: sum(verdicts.values()) / max(1, len(verdicts)) - cost})
            self.verdicts += verdicts.values()
            paid.append((Exchange(order, message, answers[speaker]), cost))
        yield swarm.wait(settings.round_s / 2)
        self.rooms.roam(swarm)
        self.rounds += 1
        if self.rounds == self.stretch_end:
            self.close_stretch()
        return paid

    def answers_to(self, speakers: dict[int, PlainAct], done: dict[int, Any]) -> dict[int, dict[int, Any]]:
        """For each speaker, what those did who heard it and answered it."""
        answers: dict[int, dict[int, Any]] = {speaker: {} for speaker in speakers}
        turns = self.swarm.last_turns
        for listener, heard in zip(turns.robots, turns.heard):
            match done[listener]:
                case (int(speaker), action) if speaker in speakers and listener not in speakers:
                    if any(message.sender == speaker for message in heard):
                        answers[speaker][listener] = action
        return answers

    def cost_of(self, act: PlainAct) -> float:
        """A body that is no signal's number costs as much as the dearest."""
        (_, say, tell), costs = act, self.settings.costs
        bodies = [*say, *(body for _, body in tell)]
        return sum(
            costs[body] if type(body) is int and 0 <= body < len(costs) else max(costs) for body in bodies
        )

    def close_stretch(self) -> None:
        self.stretch_end += max(_SHORTEST_STRETCH, int(self.rounds * _STRETCH_GROWTH))
        if self.verdicts:
            self.swarm.plot("success rate", fmean(self.verdicts))
        self.swarm.plot("agreement", self.usage.agreement())
        if self.swarm.recording:
            self.swarm.show(lexicon(self.before, self.usage.common_dialect()))
        self.verdicts = []

    def misread(self, senses: Any, rng: Random) -> Any:
        """Another order, if it has one."""
        phase, order = senses
        return senses if order == NO_ORDER else (phase, another(order, self.settings.concepts, rng))

    def draw(self) -> list[Shape]:
        return self.rooms.draw()
