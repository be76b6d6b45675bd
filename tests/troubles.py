"""Each kind of noise and of timeline event, as settings for any swarm of two or more."""


def during(**event):
    return {"timeline": [{"at_s": 5, "until_s": 200} | event]}


TROUBLES = {
    "short range": {"radio.range_m": 0.1},
    "fading": {"radio.range_m": 0.9, "radio.shadowing_db": 12},
    "loss": {"radio.loss": 0.4},
    "total loss": {"radio.loss": 1},
    "bursts": {"radio.loss": 0.4, "radio.burst": 5},
    "damaged frames": {"radio.bit_error_rate": 0.02},
    "garbled bodies": {"radio.bit_error_rate": 0.05, "radio.checksum": False},
    "drops": {"radio.drops": [[robot, frame] for robot in (0, 1) for frame in range(3)]},
    "delay": {"radio.delay_s": 12},
    "jitter": {"radio.jitter_s": 25},
    "duplicates": {"radio.duplicate": 0.5},
    "overflow": {"radio.airtime_s": 15, "radio.queue": 1},
    "low bit rate": {"radio.bitrate_bps": 20},
    **{
        access: {"radio.access": access, "radio.airtime_s": 0.3}
        for access in ("tdma", "aloha", "slotted-aloha", "csma")
    },
    "repeats": {"radio.repeats": 2, "radio.loss": 0.3},
    "acks": {"radio.acks": True, "radio.loss": 0.3},
    "muted": {"radio.muted": True},
    "shuffled": {"radio.shuffle": True},
    **{
        f"{noise} {kind}": {f"{noise}.{kind}": 0.4}
        for noise in ("sense_noise", "reward_noise")
        for kind in ("lost", "flipped", "late")
    },
    "no senses at all": {"sense_noise.lost": 1},
    "a change of radio": during(radio={"loss": 0.9}),
    "jam": during(jam={"radius_m": 100}),
    "cut": during(cut=[0, 1]),
    "one-way cut": during(cut=[0, 1], one_way=True),
    "partition": during(partition=[[0]]),
    "mute": during(mute=0),
    "crash and return": during(crash=0),
    "crash for good": during(crash=1, until_s=None),
    "crash from the start": during(crash=0, at_s=0, until_s=None),
    "restart": during(restart=0, until_s=None),
}
