"""A hop-count gradient and edge following. Try: hubbub run examples/kilobots.py --out kilobots"""

from math import dist, inf

from hubbub import Act, Arena, ArenaSettings, BodySettings, Findings, RadioSettings, Robot, World, setting

HOP_M, EDGE_M, START_S = 0.055, 0.05, 20  # the longest hop; how far from the edge to walk, and from when
GRID = [(column, row) for row in range(4) for column in range(6)]  # each is column + row hops from robot 0
BLOCK = [[0.35 + 0.04 * column + 0.02 * row, 0.45 + 0.035 * row] for column, row in GRID]  # a honeycomb


class KilobotSettings(ArenaSettings):
    positions: list[list[float]] = setting(BLOCK, "Where robots start. The metrics assume this block")
    body: BodySettings = setting(BodySettings(radius_m=0.0165, top_speed_mps=0.01, sensors=[]), "The bodies")
    radio: RadioSettings = setting(RadioSettings(range_m=0.1, measures=["distance"]), "The radio")
    tick_s: float = setting(0.5, "Time between turns", above=0)
    steps: int = setting(300, "Turns for the walk", least=1)


class Kilobot(Robot):
    def __init__(self):
        self.hops = 0 if self.id == 0 else inf
        self.neighbours, self.walking, self.last_m = {}, False, EDGE_M

    def on_turn(self, turn):
        sound = [heard for heard in turn.heard if isinstance(heard.body, int | float)]  # noise can damage one
        self.neighbours |= {heard.sender: heard.body for heard in sound if heard.distance_m < HOP_M}
        self.hops = min(self.hops, 1 + min(self.neighbours.values(), default=inf))
        self.walking |= turn.time_s >= START_S and self.hops > max(self.neighbours.values(), default=inf)
        if not self.walking or self.hops == 1:
            return Act(do=(0, 0), say=[self.hops])
        nearest_m = min((heard.distance_m for heard in turn.heard), default=inf)
        is_improving = abs(nearest_m - EDGE_M) < abs(self.last_m - EDGE_M)
        self.last_m = nearest_m
        turn_radps = 0.8 if nearest_m < EDGE_M else -0.8  # the block is on its right
        return Act(do=(0.01, 0 if is_improving else turn_radps))

    def on_hops(self):
        return self.hops


class Kilobots(World):
    """Robots count their hops from robot 0, and the farthest walks round the others to reach it."""

    settings: KilobotSettings
    stock_robot = Kilobot

    def run(self, swarm):
        arena, strayed_m = Arena(self.settings, swarm), 0.0
        while swarm.now_s < START_S:
            yield from arena.tick()
        hops = yield swarm.ask("hops")
        hops_right = sum(hops[robot] == sum(GRID[robot]) for robot in swarm.robots) / len(GRID)
        for _ in range(self.settings.steps):
            yield from arena.tick()
            *others, walker = arena.places.tolist()
            strayed_m = max(strayed_m, min(dist(walker, other) for other in others))
        arrived = dist(walker, others[0]) < 0.07
        return Findings({"hops_right": hops_right, "arrived": arrived, "strayed_m": strayed_m})
