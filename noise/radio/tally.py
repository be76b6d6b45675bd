"""The radio's figures for a run's summary."""

from collections import defaultdict
from typing import Any

from hubbub.base.time import NS_PER_S
from hubbub.noise.radio.frame import Frame


class Tally:
    def __init__(self, robots: int) -> None:
        self.others = robots - 1
        self.sent = self.frames = self.doubled = self.bits = 0
        self.fates = defaultdict(int, delivered=0, lost=0, out_of_range=0)
        self.airtime_ns = self.total_latency_ns = self.worst_latency_ns = self.acks_heard = 0

    def count(self, frames: list[Frame]) -> None:
        """Add frames whose fates are final."""
        fates, others = self.fates, self.others
        delivered = airtime_ns = 0
        for frame in frames:
            reached = len(frame.listeners)
            delivered += reached
            if frame.fates:
                for fate in frame.fates.values():
                    fates[fate] += 1
            fates[frame.rest] += others - reached - len(frame.fates)
            if frame.is_ack:
                self.acks_heard += reached
            elif reached and (latency_ns := frame.end_ns + frame.lag_ns - frame.said_ns):
                self.total_latency_ns += latency_ns * reached
                if latency_ns > self.worst_latency_ns:
                    self.worst_latency_ns = latency_ns
            airtime_ns += frame.end_ns - frame.start_ns
            if frame.doubled:
                self.doubled += reached
            if frame.garbled:
                garbled = len(frame.garbled.keys() & frame.listeners)
                fates["garbled"] += garbled
                delivered -= garbled
        self.frames += len(frames)
        self.airtime_ns += airtime_ns
        fates["delivered"] += delivered

    def summary(
        self, configured_loss: float, exposed_to_loss: int, energy_j: float, now_ns: int
    ) -> dict[str, Any]:
        arrived = self.fates["delivered"] + self.fates.get("garbled", 0) - self.acks_heard
        return {
            "sent": self.sent,
            "frames": self.frames,
            "bits": self.bits,
            "energy_j": energy_j,
            "fates": dict(self.fates),
            "doubled": self.doubled,
            "loss": {
                "configured": configured_loss,
                "measured": self.fates["lost"] / exposed_to_loss if exposed_to_loss else 0.0,
            },
            "channel_use": self.airtime_ns / now_ns if now_ns else 0.0,
            "latency_s": {
                "mean": self.total_latency_ns / arrived / NS_PER_S if arrived else 0.0,
                "max": self.worst_latency_ns / NS_PER_S,
            },
        }
