"""What each radio stage costs, per frame, on `chatter` inline. Each figure is the best of three runs."""

from collections.abc import Iterator

from figures import Figure, main

import hubbub

AIR = {"airtime_s": 0.005}
STAGES = {
    "loss": {"loss": 0.1},
    "burst loss": {"loss": 0.1, "burst": 5},
    "soft edge": {"shadowing_db": 6},
    "bit errors": {"bit_error_rate": 0.005},
    "bit errors, no checksum": {"bit_error_rate": 0.005, "checksum": False},
    "delay and jitter": {"delay_s": 0.1, "jitter_s": 0.5},
    "duplicates": {"duplicate": 0.1},
    "turns": AIR,
    "turns with a bit rate": {"bitrate_bps": 9600},
    "tdma": {"access": "tdma", "airtime_s": 0.0005},
    "aloha": {"access": "aloha"} | AIR,
    "slotted-aloha": {"access": "slotted-aloha"} | AIR,
    "csma": {"access": "csma"} | AIR,
    "aloha with capture": {"access": "aloha", "capture_db": 6} | AIR,
    "802.15.4": {"preset": "802.15.4", "range_m": 1},
    "a range for each sender": {"range_m": [0.9, 1.1]},
    "measures": {"measures": ["distance", "bearing"]},
    "energy": {"tx_w": 1, "rx_w": 1} | AIR,
    "repeats": {"repeats": 2},
    "acks": {"acks": True},
    "shuffle": {"shuffle": True},
}
EXTRAS = {
    "a jam": {"timeline": [{"jam": {"radius_m": 3}}]},
    "two walls": {"walls": [[3, 0, 3, 5], [0, 3, 5, 3]]},
    "a partition": {"timeline": [{"partition": [list(range(50))]}]},
    "sense and reward noise": {"sense_noise": {"lost": 0.1}, "reward_noise": {"lost": 0.1}},
}


def frames_per_s(robots: int, steps: int = 0, **settings: object) -> float:
    settings |= {"robots": robots, "steps": steps or 20_000 // robots}
    runs = [hubbub.run("chatter", transport="inline", seed=seed, **settings) for seed in range(3)]
    return max(run.radio["frames"] / run.wall["run_s"] for run in runs)


def measure() -> Iterator[Figure]:
    plain = frames_per_s(100)
    yield Figure("no stage, 100 robots", plain, "frames/s")
    for name, settings in ({name: {"radio": radio} for name, radio in STAGES.items()} | EXTRAS).items():
        hundred, thousand = frames_per_s(100, **settings), frames_per_s(1000, **settings)
        what = f"{name} (a frame costs {hundred / thousand:.2f}× as much at 1,000 robots)"
        yield Figure(what, hundred / plain, "× no stage", at_least=0.333)
    # Frames that end at odd times cannot be taken in batches.
    for name, radio in {"turns": AIR, "csma and a soft edge": STAGES["csma"] | STAGES["soft edge"]}.items():
        few, many = (frames_per_s(n, 3, radio=radio | {"acks": True, "jitter_s": 0.05}) for n in (200, 2000))
        yield Figure(f"acks, jitter, {name}: a frame at 2,000 robots", few / many, "× at 200", at_most=2)


if __name__ == "__main__":
    main(measure)
