"""Random radio settings and timelines, and what must hold under all of them. The soak test uses them too."""

import itertools
import math
from collections import Counter, defaultdict

from hubbub.noise.radio.radio import FRESH_NUMBERS


def random_radio(rng, table=None):
    choices = {
        "range_m": [0, 0.5, 1, 3, 50, [0.5, 3]],
        "shadowing_db": [2, 8],
        "loss": [0.1, 0.5],
        "burst": [1, 4],
        "bit_error_rate": [0.001, 0.05, 1],
        "checksum": [False],
        "delay_s": [0.01, 1.5],
        "jitter_s": [0.2, 3],
        "duplicate": [0.3, 1],
        "airtime_s": [0.001, 0.05, 0.7],
        "bitrate_bps": [300, 9600],
        "access": ["tdma", "aloha", "slotted-aloha", "csma", "802.15.4"],
        "queue": [1, 3],
        "offset_s": [0, 1],
        "sense_s": [0.001, 0.1],
        "backoffs": [0, 2],
        "slot_bytes": [2, 16],
        "repeats": [1, 3],
        "acks": [True],
        "retries": [0, 2],
        "ack_timeout_s": [0, 1],
        "shuffle": [True],
        "capture_db": [0, 6],
        "measures": [["distance", "bearing", "rssi"], []],
        "bits_per_number": [2, 16],
        "tx_w": [1],
        "rx_w": [0.5],
        "battery_j": [0, 0.5],
        "drops": [[[0, 0], [0, 2]]],
        "wall_db": [0, 5],
        "sensitivity_dbm": [-80],
        "rssi_noise_db": [3],
    }
    if table:
        choices["links"] = [str(table), None]
    radio = {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.3}
    if "access" in radio:
        radio.setdefault("airtime_s", 0.05)
    return radio


def random_walls(rng):
    return [[round(rng.uniform(-1, 4), 2) for _ in range(4)] for _ in range(rng.choice([0, 0, 1, 6]))]


def write_random_table(rng, robots, path):
    """Links that may go one way, may lack a strength, and change in the first seconds."""
    rows = [
        f"2020-01-01 00:00:0{second},{src},{dst},{rng.choice([0, 0.5, 1])},{rng.choice(['', -60, -105])}"
        for src, dst in itertools.product(range(min(robots, 9)), repeat=2)
        for second in rng.sample(range(6), rng.randint(src == 0, 2))
    ]
    path.write_text("\n".join(["datetime,src,dst,pdr,mean_rssi", *rows]))
    return path


def random_timeline(rng, robots, length_s, table=None):
    timeline = []
    for _ in range(rng.choice([0, 0, 1, 2, 6])):
        one, other = rng.sample(range(robots), 2) if robots > 1 else (0, 0)
        event = rng.choice(
            [
                {"radio": random_radio(rng, table)},
                {"radio": {"muted": True}},
                {"jam": {"x_m": rng.random(), "y_m": rng.random(), "radius_m": 1}},
                {"cut": [one, other], "one_way": rng.random() < 0.5},
                {"partition": [[one], [other]]},
                {"mute": one},
                {"crash": one},
                {"restart": one},
            ]
        )
        event["at_s"] = round(rng.uniform(0, length_s), rng.choice([0, 2]))
        if "restart" not in event and rng.random() < 0.6:
            event["until_s"] = event["at_s"] + rng.choice([0.01, 1, length_s / 3])
        timeline.append(event)
    return timeline


def check_radio(result, frames):
    """Holds a run's summary against the frames in its trace."""
    settings, radio = result.settings, result.radio
    robots = range(settings["robots"])
    fates = Counter(frame.fate(robot) for frame in frames for robot in robots if robot != frame.sender)
    assert fates == +Counter(radio["fates"]), "the summary's fates are not the trace's"
    assert fates.total() == radio["frames"] * (len(robots) - 1), "fates do not add up"
    assert sum(frame.copy_of is None and not frame.is_ack for frame in frames) == radio["sent"]

    numbers, receptions = defaultdict(list), Counter()
    for frame in frames:
        numbers[frame.sender].append(frame.number)
        assert frame.said_ns <= frame.start_ns <= frame.end_ns <= frame.arrival_ns, (
            "arrived before it was sent"
        )
        assert frame.fates.keys().isdisjoint([frame.sender, *frame.listeners]), "two fates"
        assert frame.sender not in frame.listeners
        message = frame.number if frame.copy_of is None else frame.copy_of
        receptions.update((frame.sender, message, robot) for robot in frame.listeners)
    for each in numbers.values():
        sent = set(each)
        assert len(sent) == len(each), "two frames have one number"
        assert all(number - 1 in sent for number in sent if number % FRESH_NUMBERS), "a frame is missing"
    assert max(receptions.values(), default=1) == 1, "a robot got two copies of one message"

    for event in settings["timeline"]:
        _check_event(event, frames)

    rules = {
        settings["radio"]["access"],
        *(event.get("radio", {}).get("access") for event in settings["timeline"]),
    }
    if rules <= {"turns", "tdma", None}:
        assert not fates["collided"] + fates["half_duplex"]
        spans = defaultdict(list)
        for frame in frames:
            if frame.end_ns > frame.start_ns:
                reached = [
                    robot for robot, fate in frame.fates.items() if fate not in ("out_of_range", "cut")
                ]
                for robot in (frame.sender, *frame.listeners, *reached):
                    spans[robot].append((frame.start_ns, frame.end_ns))
        for each in spans.values():
            assert all(one[1] <= then[0] for one, then in itertools.pairwise(sorted(each))), "frames overlap"


def _check_event(event, frames):
    """No frame that starts during a mute, a cut or a partition gets across it."""
    from_ns, until_ns = event["at_s"] * 1e9 + 1, event.get("until_s", math.inf) * 1e9 - 1
    links = {
        (frame.sender, robot)
        for frame in frames
        if from_ns < frame.start_ns < until_ns
        for robot in frame.listeners
    }
    if cut := event.get("cut"):
        assert tuple(cut) not in links, "a frame crossed a cut"
        assert event.get("one_way") or tuple(cut[::-1]) not in links, "a frame crossed a cut"
    for group in event.get("partition", ()):
        assert all((one in group) == (other in group) for one, other in links), "a frame left its group"
    assert all(sender != event.get("mute") for sender, _ in links), "a muted robot was heard"
