"""The runs whose results are pinned. A case's settings go on top of its group's."""

from dataclasses import dataclass

from hubbub import Act, Findings, Link, RadioSettings, Robot, Settings, Stage, World, setting


class Echo(Robot):
    """Does all that it heard, so the digest covers the inboxes too."""

    def __init__(self):
        self.turns = 0

    def on_turn(self, turn):
        self.turns += 1
        heard = [(message.sender, message.body) for message in turn.heard]
        say = [self.rng.getrandbits(16), "x" * (self.turns % 4 * 5)]
        tell = [(self.id - 1, self.turns)] if self.id and self.brief.get("tell") else []
        return Act((self.turns, heard), say, tell)


class GridSettings(Settings):
    radio: RadioSettings = setting(RadioSettings(range_m=1.6), "The radio")


class Grid(World):
    """Robots in rows of eight, of which half step aside and back. Each place is an exact float."""

    settings: GridSettings
    stock_robot = Echo

    def run(self, swarm):
        for step in range(12):
            swarm.move([(robot % 8, robot // 8 + robot % 2 * (step % 3) / 4) for robot in swarm.robots])
            swarm.reward({robot: step + robot / 64 for robot in swarm.robots})
            yield swarm.turn({robot: (step, robot, True) for robot in swarm.robots})
            yield swarm.wait(1)
        return Findings({})


class Napper(Robot):
    """Does all that it learns of time. It talks when it has heard nothing, and mostly sleeps."""

    def on_turn(self, turn):
        act = Act(
            (turn.time_s, [message.arrived_s for message in turn.heard]), [] if turn.heard else [self.id]
        )
        if self.rng.random() < 0.8:
            act.sleep_s, act.wake_on_message = 2 * self.rng.random(), self.brief.get("listens", False)
        return act


class Dormitory(Grid):
    stock_robot = Napper

    def run(self, swarm):
        swarm.allow_sleep()
        return (yield from super().run(swarm))


class Downhill(Link):
    def pdr(self, pairs):
        return (pairs.sender > pairs.listener) * self.brief.get("pdr", 1)


class Fog(Stage):
    def apply(self, frames):
        for frame, listener, _ in self.draws(frames, below=0.3):
            frame.fates[listener] = "fogged"


def during(**event):
    return {"timeline": [{"at_s": 3, "until_s": 7} | event]}


def radio(**settings):
    return {f"radio.{key}": value for key, value in settings.items()}


RADIO = {
    "plain": {},
    "addressed": {"brief.tell": True},
    "range": radio(range_m=1.1),
    "fading": radio(shadowing_db=8, path_loss_exponent=2),
    "loss": radio(loss=0.3),
    "bursts": radio(loss=0.3, burst=4),
    "bit errors": radio(bit_error_rate=0.01),
    "garbling": radio(bit_error_rate=0.01, checksum=False),
    "drops": radio(drops=[[0, 1], [1, 2, 0]]),
    "own stage": radio(stages=[Fog]),
    "delay": radio(delay_s=1.5),
    "jitter": radio(jitter_s=2.5),
    "duplicates": radio(duplicate=0.3),
    "turns": radio(airtime_s=0.05),
    "overflow": radio(airtime_s=0.4, queue=2),
    "bit rate": radio(bitrate_bps=2000),
    "tdma": radio(access="tdma", airtime_s=0.01),
    "tdma slots": radio(access="tdma", bitrate_bps=8000, slot_bytes=8),
    "aloha": radio(access="aloha", airtime_s=0.05, offset_s=0.4),
    "slotted aloha": radio(access="slotted-aloha", airtime_s=0.03, bitrate_bps=8000),
    "csma": radio(access="csma", airtime_s=0.05, offset_s=0.15, sense_s=0.02, backoffs=1),
    "walls": {"walls": [[0.4, -1, 0.4, 9]]},
    "thin walls": {"walls": [[0.4, -1, 0.4, 9]]} | radio(wall_db=3, shadowing_db=4),
    "own ranges": radio(range_m=[0.5, 3], access="csma", airtime_s=0.05, acks=True),
    "own link": radio(link=Downhill, brief={"pdr": 0.6}),
    "measures": radio(measures=["distance", "bearing", "rssi"], distance_noise_m=0.1, rssi_noise_db=2),
    "capture": radio(access="aloha", airtime_s=0.1, offset_s=0.7, capture_db=1, range_m=2.5),
    "802.15.4": radio(preset="802.15.4"),
    "battery": radio(airtime_s=0.05, tx_w=2, rx_w=1, battery_j=0.6),
    "quantised": radio(bits_per_number=2),
    "repeats": radio(repeats=2, loss=0.3),
    "acks": radio(acks=True, loss=0.3, retries=1, ack_timeout_s=0.3),
    "muted": radio(muted=True),
    "shuffle": radio(shuffle=True),
    "every stage": radio(
        loss=0.2, shuffle=True, stages=[Fog], bit_error_rate=0.01, jitter_s=1.5, duplicate=0.3
    ),
    **{
        f"{noise} {kind}": {f"{noise}.{kind}": 0.3} | ({f"{noise}.late_turns": 2} if kind == "late" else {})
        for noise in ("sense_noise", "reward_noise")
        for kind in ("lost", "flipped", "late")
    },
    "change of loss": during(radio={"loss": 0.5}),
    "change of access": radio(airtime_s=0.3) | during(radio={"access": "aloha"}),
    "jam": during(jam={"x_m": 1, "radius_m": 0.7}),
    "cut": during(cut=[0, 1]),
    "one-way cut": during(cut=[0, 1], one_way=True),
    "partition": during(partition=[[0, 1]]),
    "mute": during(mute=1),
    "crash": during(crash=1),
    "crash with a queue": radio(airtime_s=0.3) | during(crash=1),
    "crash while retrying": radio(access="csma", airtime_s=0.1, acks=True) | during(crash=1),
    "restart while owed": {"reward_noise.late": 0.9} | during(restart=1, until_s=None),
    "restart": during(restart=1, until_s=None),
}

# What every scenario is also run under.
NOISES = {
    "plain": {},
    "lossy": radio(loss=0.3, jitter_s=0.4),
    "noisy senses": {f"sense_noise.{kind}": 0.2 for kind in ("lost", "flipped", "late")},
    "noisy rewards": {f"reward_noise.{kind}": 0.2 for kind in ("lost", "flipped", "late")},
    "crash": {"timeline": [{"at_s": 20, "until_s": 40, "crash": 1}]},
}


@dataclass
class Group:
    scenario: object
    settings: dict
    cases: dict
    has_continuous_motion: bool = False


GROUPS = {
    # Three robots draw one number at a time. Forty draw with numpy, and find their neighbours with a tree.
    "radio-small": Group(Grid, {"robots": 3}, RADIO),
    "radio-large": Group(Grid, {"robots": 40}, RADIO),
    "sleep": Group(
        Dormitory,
        {"robots": 6},
        {
            "timers": {},
            "listening": {"brief.listens": True},
            "late arrivals": {"brief.listens": True} | radio(airtime_s=0.05, jitter_s=0.4),
            "acks": {"brief.listens": True} | radio(acks=True, loss=0.3),
            "crash": during(crash=1),
            "drift": {"clocks.drift_ppm": 500},
            "offsets": {"clocks.offset_s": 30},
        },
    ),
    "chatter": Group(
        "chatter",
        {"steps": 45},
        {name: NOISES[name] for name in ("plain", "lossy", "crash")} | {"large": {"robots": 40}},
    ),
    "arena": Group(
        "arena",
        {"steps": 250, "robots": 12},
        {name: NOISES[name] for name in ("plain", "lossy", "noisy senses", "crash")}
        | {
            "crowded": {"arena_m": 0.8, "body.ray_m": 0.01},
            "things": {
                "walls": [[1, 0, 1, 1]],
                "boxes": [{"x_m": 1.5, "y_m": 1.5}],
                "pucks": 9,
                "lights": [{"x_m": 2}],
                "patches": [{"x_m": 2, "y_m": 2, "radius_m": 0.5, "home": True}],
                "body.sensors": ["whiskers", "bump", "floor", "light", "puck", "odometry", "pose"],
                "body.wheel_noise": 0.1,
                "body.ray_noise_m": 0.01,
            },
        },
        has_continuous_motion=True,
    ),
    "asrl": Group(
        "asrl",
        {"max_iterations": 150},
        NOISES
        | {
            "large": {"robots": 40},
            "win-stay": {"learner": "win-stay", "robots": 4, "enrol": True},
            "q": {"learner": "q"},
            "window": {"window": 5},
            "context": {"sensors": [2], "context_mismatch": 0.2},
            "compositional": {"slots": [2, 2], "reinforcement": "word"},
            "sequences": {"steps": 2, "reinforce_at": "end"},
            "individual": {"reinforcement": "individual"},
            "rotating": {"leader": "rotating"},
            "bystanders": {"robots": 4, "bystanders": 1},
            "watching": {"watch": "previous", "watch_error": 0.2},
            "drift": {"drift_m": 20},
        },
    ),
    "box-pushing": Group(
        "box-pushing",
        {"test_poses": 2},
        {name: {"steps": 40} | noise for name, noise in NOISES.items()}
        | {
            "model": {"steps": 20, "learner": "model"},
            "scripted": {"policy": "scripted"},
            "signals": {"steps": 40, "protocol": "learned"},
            "unshared": {"steps": 40, "sensing": "own", "reward": "own"},
        },
        has_continuous_motion=True,
    ),
    "foraging": Group(
        "foraging",
        {"pucks": 3, "test_minutes": 2},
        {name: {"minutes": 4} | noise for name, noise in NOISES.items()}
        | {
            "large": {"minutes": 1, "robots": 32},
            "individual": {"minutes": 4, "reward": "individual"},
            "social": {"policy": "social"},
            "signals": {"minutes": 8, "protocol": "learned"},
        },
        has_continuous_motion=True,
    ),
    "population": Group(
        "population",
        {"meet_s": 20, "max_s": 20, "test_s": 5},
        {"usual": {}, "door": {"door_m": 1, "groups": [6, 3, 3], "signal_cost": [0.1, 0.3]}},
        has_continuous_motion=True,
    ),
    "school": Group(
        "school",
        {"max_iterations": 30, "test_rounds": 1},
        {"usual": {}, "phrases": {"words": ["left", "right", "fast", "long"], "areas": 2}},
        has_continuous_motion=True,
    ),
}
