"""Best-of-n by majority rule. Try: hubbub run examples/best_of_n.py radio.range_m=0.3 --out vote"""

from math import atan2, dist, remainder, tau
from statistics import mode

from hubbub import Act, Arena, ArenaSettings, BodySettings, Findings, Patch, Robot, World, setting

SITES = [(1.0, 1.0), (5.0, 1.0), (3.0, 5.0)]
BEFORE, AFTER = (0.3, 0.6, 0.0), (0.3, 0.6, 0.9)  # their qualities, which robots read off the floor


class SiteSettings(ArenaSettings):
    robots: int = setting(50, "Number of robots", least=1, most=500)
    arena_m: float = setting(6.0, "Side of the square", least=6)
    tick_s: float = setting(0.5, "Time between turns", above=0)
    steps: int = setting(1500, "Turns for each robot; the change comes half way", least=2)
    body: BodySettings = setting(BodySettings(sensors=["bump", "floor", "pose"]), "The bodies")
    patches: list[Patch] = setting([Patch(x_m=x, y_m=y, radius_m=0.4) for x, y in SITES], "The sites")


class Voter(Robot):
    def __init__(self):
        self.site, self.quality = None, 0.0

    def on_turn(self, turn):
        if not turn.senses:
            return Act()
        x, y, heading_rad = turn.senses["pose"]
        votes = self.rng.sample(turn.heard, min(len(turn.heard), self.brief.get("votes", 3)))
        votes = [vote.body for vote in votes if vote.body in SITES]  # a damaged body may be anything
        if turn.senses["floor"] > self.quality:
            self.site, self.quality = min(SITES, key=lambda site: dist(site, (x, y))), turn.senses["floor"]
        elif votes and (winner := mode(votes)) != self.site:
            self.site, self.quality = winner, 0.0  # it is silent until it has been there to see
        turn_radps = self.rng.uniform(-6, 6) if turn.senses["bump"] else 0
        if self.site and not self.quality and not turn_radps:
            turn_radps = remainder(atan2(self.site[1] - y, self.site[0] - x) - heading_rad, tau)
        return Act(do=(0.2, turn_radps), say=[self.site] if self.rng.random() < self.quality else [])

    def on_site(self):
        return self.site


class BestOfN(World):
    """Robots vote for the best site, and then a better one appears."""

    settings: SiteSettings
    stock_robot = Voter

    def run(self, swarm):
        arena, shares = Arena(self.settings, swarm), {}
        for name, qualities in ("before", BEFORE), ("after", AFTER):
            arena.patches[:, 2] = qualities  # a patch's row starts with x_m, y_m and shade
            best = SITES[qualities.index(max(qualities))]
            for _ in range(self.settings.steps // 2):
                yield from arena.tick()
            sites = yield swarm.ask("site")
            shares[f"on_best_{name}"] = list(sites.values()).count(best) / len(sites)
        return Findings(shares)
