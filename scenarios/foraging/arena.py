"""One floor with its robots and pucks: sets it out, passes orders in and readings out, and draws it."""

import cmath
import math

import numpy as np

from hubbub.agents.foraging.terms import Cue
from hubbub.broker.record.picture import Circle, Rectangle, Shape
from hubbub.noise.chance import Chance
from hubbub.scenarios.foraging import physics
from hubbub.scenarios.foraging.physics import HOME_M, PATCH_M, TICKS_A_SECOND
from hubbub.scenarios.foraging.records import FLOOR, ROBOT, ZONE
from hubbub.scenarios.foraging.settings import BERTH_M, ZONE_M, ForagingSettings

_PUCK_M = 0.04
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SENSED = ["cue", "place", "pucks_place", "knows_pucks", "near_pucks", "have_puck", "partner", "too_near"]


class Arena:
    def __init__(self, settings: ForagingSettings, chance: Chance) -> None:
        self.side_m, count = settings.arena_m, settings.robots
        self.across = max(1, round(self.side_m / ZONE_M))
        self.zone_m = self.side_m / self.across
        self.floor = np.zeros(1, FLOOR)
        self.floor[["side_m", "zone_m", "zones"]] = self.side_m, self.zone_m, self.across
        for name in ("patch_pucks", "meeting_s", "solid"):
            self.floor[name] = getattr(settings, name)
        self.cells = np.full([int(self.side_m / physics.NEIGHBOUR_M) + 3] * 2, physics.NOBODY)

        self.zones = np.zeros(self.across**2, ZONE)
        self.zones["corner"] = self.zone_m * _grid(np.arange(len(self.zones)), self.across)
        self.zones["rng_state"] = [chance.about("patches", zone).key for zone in range(len(self.zones))]

        rng, berths = chance.rng("start"), int(self.side_m / BERTH_M)
        robots = self.robots = np.zeros(count, ROBOT)
        taken = np.array(rng.sample(range(berths**2), count))
        robots["place"] = BERTH_M * (_grid(taken, berths) + 0.5 + 0.5j)
        robots["goal"], robots["trail"] = robots["place"], robots["place"][:, None]
        robots["heading"] = [rng.uniform(-math.pi, math.pi) for _ in range(count)]
        robots["rng_state"] = [chance.about("robot", robot).key for robot in range(count)]
        robots["partner"], robots["cue"] = physics.NOBODY, physics.NO_CUE
        self.patience = chance.about("patience")

        # Views, which follow the robots.
        self.places = robots["place"][:, None].view(float)
        self.headings: physics.Array = robots["heading"]
        self.cues, self.lost_s, self.carrying = robots["cue"], robots["lost_s"], robots["have_puck"]
        self._sensed = robots[_SENSED]
        self.time_s, self.tick, self.delivered = 0.0, 0, 0
        self._halted: set[int] = set()
        self._picture: list[Shape] = []
        self._drawn_tick, self._drawn_zones = 0, b""

    @property
    def bumps(self) -> int:
        return int(self.floor["bumps"].item())

    def advance(self) -> list[int]:
        """Let up to a second pass, and give the robots that then have a cue."""
        self.tick, cues, self.delivered = physics.advance(self.robots, self.zones, self.floor, self.cells)
        self.time_s = self.tick / TICKS_A_SECOND
        return (self.cues != physics.NO_CUE).nonzero()[0].tolist() if cues else []

    def senses(self, robot: int) -> tuple[int, ...]:
        """The fields of `Senses`."""
        sensed = self._sensed.item(robot)
        cue, place, pucks_place, knows_pucks, near_pucks, have_puck, partner, too_near = sensed
        return (
            max(cue, Cue.LISTEN.value),
            int(place.real % self.zone_m < HOME_M and place.imag % self.zone_m < HOME_M),
            int(near_pucks),
            int(partner != physics.NOBODY),
            int(too_near),
            int(have_puck),
            *_decimetres(place),
            *(_decimetres(pucks_place) if knows_pucks else (-1, -1)),
        )

    def time_lost_s(self, robot: int) -> float:
        """What the sending or the meeting that has just ended cost a robot."""
        is_sent = self.cues[robot] == Cue.SENT.value
        return physics.SEND_TICKS / TICKS_A_SECOND if is_sent else round(self.lost_s.item(robot), 1)

    def stop(self, robot: int) -> None:
        """Stand until the other has passed. Patience varies, which ends a stand-off."""
        share = 0.5 + self.patience.draw(robot, self.tick)
        self._begin(robot, physics.YIELDING, int(physics.PATIENCE_TICKS * share))

    def send(self, robot: int) -> None:
        self._begin(robot, physics.SENDING, physics.SEND_TICKS)

    def follow(self, robot: int, x_m: float, y_m: float) -> None:
        """Expect pucks at a place, if it is one where pucks can be."""
        if all(PATCH_M <= metres <= self.side_m - PATCH_M + 0.1 for metres in (x_m, y_m)):
            self.robots["pucks_place"][robot], self.robots["knows_pucks"][robot] = complex(x_m, y_m), True

    def halt(self, crashed: set[int]) -> None:
        """Exactly these robots stand where they are."""
        if crashed != self._halted:
            self._halted = set(crashed)
            self.robots["crashed"] = [robot in crashed for robot in range(len(self.robots))]

    def draw(self) -> list[Shape]:
        """A larger floor is drawn anew less often, or its trace would grow as the square of its area."""
        if not self._picture or self.tick - self._drawn_tick >= len(self.zones):
            zones, self._drawn_tick = self.zones.tobytes(), self.tick
            if zones != self._drawn_zones:
                self._picture, self._drawn_zones = self._shapes(), zones
        return self._picture

    def _shapes(self) -> list[Shape]:
        side_m = self.side_m
        shapes: list[Shape] = [Rectangle(side_m / 2, side_m / 2, side_m, side_m, tint="floor")]
        for corner, patch, pucks, _ in self.zones.tolist():
            x_m, y_m = corner.real + HOME_M / 2, corner.imag + HOME_M / 2
            shapes.append(Rectangle(x_m, y_m, HOME_M, HOME_M, tint="green", label="home"))
            for puck in range(pucks):
                # A sunflower's spiral, so that taking a puck moves no other.
                out_m = (PATCH_M - _PUCK_M) * math.sqrt((puck + 0.5) / self.floor["patch_pucks"].item())
                place = patch + cmath.rect(out_m, puck * _GOLDEN_ANGLE)
                shapes.append(Circle(round(place.real, 2), round(place.imag, 2), _PUCK_M, "orange"))
        return shapes

    def _begin(self, robot: int, mode: int, ticks: int) -> None:
        if self.robots["mode"][robot] == physics.DRIVING:
            self.robots["mode"][robot], self.robots["ticks_left"][robot] = mode, ticks


def _grid(numbers: physics.Array, across: int) -> physics.Array:
    """The squares of a grid with these numbers, as column + row * 1j."""
    return numbers % across + 1j * (numbers // across)


def _decimetres(place: complex) -> tuple[int, int]:
    return round(10 * place.real), round(10 * place.imag)
