"""The rules of `foraging`."""

from functools import cached_property, partial
from itertools import product
from random import Random
from typing import Any

from simpy.events import ProcessGenerator

from hubbub.agents import Robot
from hubbub.agents.behaviours.mind import Build
from hubbub.agents.foraging.cells import Cells
from hubbub.agents.foraging.forager import Forager
from hubbub.agents.foraging.learner import LearningForager
from hubbub.agents.foraging.on_wheels import WheeledForager, WheeledLearner, WheeledSignaller
from hubbub.agents.foraging.signaller import Signaller
from hubbub.agents.foraging.tables import Tables, read_tables
from hubbub.agents.foraging.terms import SENSED_PREDICATES, Behaviour, Cue, Rules, Senses
from hubbub.agents.learners import learner_class
from hubbub.agents.lexicon import Words, read_words
from hubbub.broker.record.picture import Table
from hubbub.broker.swarm import Swarm
from hubbub.broker.world import Findings, Story, World
from hubbub.scenarios.foraging.drives import ByBehaviours, ByWheels
from hubbub.scenarios.foraging.field import Field
from hubbub.scenarios.foraging.judge import policy_table, verdict
from hubbub.scenarios.foraging.lexicon import lexicon, shares_by_cell, tip_accuracy
from hubbub.scenarios.foraging.settings import ForagingSettings
from hubbub.scenarios.foraging.zones import zones_of, zoning_of
from hubbub.scenarios.stock_robots import briefed, readable

_TYPICAL_TEST_MIN = 12
_GRID_DM = 5  # where outside agents can go: from a point of this grid, pucks of every patch are in sight
_HAIL_SPARE_M = 0.3  # for the robots' moves between two hails, and for rounding


class Foraging(World):
    """Robots collect pucks, and learn to yield and to tell where pucks are (Matarić 1997)."""

    settings: ForagingSettings
    censored = ("collection_s",)

    def __init__(self, settings: ForagingSettings) -> None:
        super().__init__(settings)
        self.zones = zones_of(settings)
        self.words: dict[int, Words] = {}  # each robot's, under a learned protocol
        self.unjudged: list[str] = []  # remarks on robots whose tables cannot be read
        if settings.drive == "behaviours":
            self.sense_names, self.action_names = Senses._fields, [each.name.lower() for each in Behaviour]

    @classmethod
    def check_room(cls, settings: ForagingSettings) -> None:
        zones_of(settings)

    @cached_property
    def build(self) -> Build:
        settings, floor = self.settings, self.settings.floor
        corners = dict(zip(("left_m", "bottom_m", "right_m", "top_m"), (*floor.low, *floor.high)))
        may_search_a_wall = settings.signals and (settings.floor_plan or settings.obstacles)
        always_listens = settings.broadcasts > 1 or may_search_a_wall
        build = settings.gathered(
            Build, corners | {"always_listens": always_listens, "solid": settings.are_robots_solid}
        )
        # The compiled behaviours take each field's type on trust.
        return Build(*(kind(value) for kind, value in zip(Build.__annotations__.values(), build)))

    @cached_property
    def homes(self) -> list[list[tuple[float, float]]]:
        """Each zone's middle and its home. All briefs share the one list."""
        return [[(each.real, each.imag) for each in (zone.middle, zone.home)] for zone in self.zones]

    def robot_class(self, robot: int) -> type[Robot]:
        on_wheels = self.settings.drive == "wheels"
        if self.settings.signals:
            return WheeledSignaller if on_wheels else Signaller
        if self.settings.policy == "learn":
            return WheeledLearner if on_wheels else LearningForager
        return WheeledForager if on_wheels else Forager

    def brief(self, robot: int) -> dict[str, Any]:
        settings = self.settings
        brief = briefed(settings, Rules) | {"policy": settings.policy, "reward": settings.reward}
        brief["learner"] = "table" if settings.learner == "table" else learner_class(settings.learner)
        brief["hail_m"] = settings.meet_m + 2 * settings.body.radius_m + _HAIL_SPARE_M
        brief["zoning"] = None if settings.far_tips else tuple(zoning_of(settings.floor))
        if settings.signals:
            brief |= {"zones": tuple(zoning_of(settings.floor)), "cells": settings.cells}
            brief |= {"signals": settings.signals, "shuffles": settings.placebo == "signals"}
        if settings.drive == "wheels":
            brief |= {"build": self.build._asdict(), "homes": self.homes}
        return brief

    def about_tables(self) -> dict[str, Any]:
        return self.settings.about_tables

    def run(self, swarm: Swarm) -> Story:
        settings, tables = self.settings, {}
        trained = dict.fromkeys(("learned_min", "training_pucks"))
        if settings.policy == "learn":
            tables, trained = yield from self.train(swarm)
        test = (yield from self.collect(swarm)) if settings.pucks else None
        metrics = {
            "collection_s": test and test.time_s,
            "pucks_collected": test and test.delivered,
            "bumps": test and int(test.arena.bumps.sum()),
        }
        return Findings(
            metrics | verdict(tables) | trained,
            timed_out=test is not None and test.delivered < settings.pucks,
            tables=self.shown(tables),
            remarks=self.unjudged,
        )

    def train(self, swarm: Swarm) -> ProcessGenerator:
        """Gives the robots' tables, and the training's metrics."""
        settings, drive, since_min = self.settings, self.set_out(swarm, "training"), None
        for minute in range(settings.minutes + 1):
            while drive.field.time_s < 60 * minute:
                yield from drive.go_on()
            answers = yield swarm.ask("tables")
            tables, self.unjudged = readable(
                answers, swarm.crashed, partial(read_tables, table=settings.table)
            )
            if settings.signals:
                read = partial(read_words, meanings=settings.cells**2, signals=settings.signals)
                self.words, _ = readable(answers, swarm.crashed, read)
            judged = verdict(tables)
            if not judged["learned"]:
                since_min = None
            elif since_min is None:
                since_min = minute
            swarm.progress = minute / (settings.minutes + _TYPICAL_TEST_MIN)
            if tables:
                swarm.plot("share of robots that are social", judged["social_robots"])
            if len(self.words) > 1:
                swarm.plot("tip accuracy", tip_accuracy(self.words, self.pucks_by_cell) or 0.0)
            if swarm.recording:
                for table in self.shown(tables):
                    swarm.show(table)
        # So that no tip about this floor is followed on the next, which starts on a whole second.
        yield swarm.wait(-swarm.now_ns % 10**9 / 1e9 + int(settings.tip_life_s) + 1)
        yield swarm.start_test()
        metrics: dict[str, Any] = {"learned_min": since_min, "training_pucks": drive.field.delivered}
        if settings.signals:
            metrics["tip_accuracy"] = tip_accuracy(self.words, self.pucks_by_cell)
        return tables, metrics

    @cached_property
    def pucks_by_cell(self) -> list[float]:
        return shares_by_cell(self.zones, Cells(zoning_of(self.settings.floor), self.settings.cells))

    def shown(self, tables: dict[int, Tables]) -> list[Table]:
        shown = [policy_table(tables)] if tables else []
        return [*shown, lexicon(self.words, self.pucks_by_cell)] if self.words else shown

    def collect(self, swarm: Swarm) -> ProcessGenerator:
        """Gives the floor of the timed test. It depends on the seed alone, so that policies can be paired."""
        drive, pucks, before = self.set_out(swarm, "test"), self.settings.pucks, swarm.progress or 0.0
        field, plotted = drive.field, -1
        while field.delivered < pucks and field.time_s < 60 * self.settings.test_minutes:
            yield from drive.go_on()
            if field.delivered > plotted:
                swarm.plot("pucks collected in the test", plotted := field.delivered)
            swarm.progress = before + (1 - before) * min(field.delivered / pucks, 1)
        return field

    def set_out(self, swarm: Swarm, purpose: str) -> ByBehaviours | ByWheels:
        field = Field(self.settings, swarm, self.zones, purpose)
        field.arena.show()
        if self.settings.drive == "wheels":
            return ByWheels(field, swarm)
        return ByBehaviours(field, swarm, self.build, swarm.chance.about(purpose))

    def spaces(self) -> dict[str, Any]:
        # The timed test alone, with more pucks than time, so that a faster team earns more.
        episode = {
            "goal": "collection_s",
            "defaults": {"policy": "greedy", "pucks": 10**6, "test_minutes": 10},
        }
        if self.settings.drive == "wheels":
            return self.settings.spaces_on_wheels(self.settings.arena()) | episode
        floor = self.settings.floor
        senses: dict[str, Any] = dict.fromkeys(Senses._fields, range(1, 2))
        grid = []
        for axis, low_m, high_m in zip("xy", floor.low.tolist(), floor.high.tolist()):
            low_dm, high_dm = round(10 * low_m), round(10 * high_m)
            senses[f"{axis}_dm"] = senses[f"pucks_{axis}_dm"] = low_dm - 1, high_dm
            grid.append(range(low_dm + _GRID_DM, high_dm, _GRID_DM))
        places = list(product(*grid))
        return {
            "senses": senses | {"cue": range(len(Cue))},
            "does": [
                *map(int, (Behaviour.PROCEED, Behaviour.STOP, Behaviour.SEND)),
                *((int(Behaviour.FOLLOW), *place) for place in places),
            ],
            "says": places,
        } | episode

    def misread(self, senses: Any, rng: Random) -> Any:
        """One predicate is wrong."""
        if self.settings.drive == "wheels":
            return senses | {"bump": not senses["bump"]} if "bump" in senses else senses
        reading = Senses(*senses)
        predicate = rng.choice(SENSED_PREDICATES)
        return tuple(reading._replace(**{predicate: 1 - getattr(reading, predicate)}))
