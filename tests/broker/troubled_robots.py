"""Robots that fail on cue, and note in a folder which process they are."""

import os
import signal
import sys
import time
from pathlib import Path

import msgpack

from hubbub import Act, Robot


class Troubled(Robot):
    """Robot 1 gets into `brief["trouble"]` at 2 s."""

    def __init__(self):
        self.total = self.rng.randrange(100)
        self.trouble = self.brief.get("trouble") if self.id == 1 else None
        self.mark("born")
        if self.trouble == "raise_at_birth":
            raise KeyError("no wheels")

    def mark(self, what):
        if "folder" in self.brief:
            Path(self.brief["folder"], f"{what}-{self.id}-{os.getpid()}").touch()

    def on_turn(self, turn):
        if self.trouble and turn.time_s == 2:
            self.mark("troubled")
            if (answer := getattr(self, self.trouble)()) is not None:
                return answer
        # A turn that is skipped or taken twice changes all that follow.
        self.total = (3 * self.total + sum(message.body for message in turn.heard) + 1) % 1009
        return Act(say=[self.total])

    def divide(self):
        return 1 / 0

    def exit(self):
        sys.exit(0)

    def vanish(self):
        os._exit(7)

    def be_killed(self):
        os.kill(os.getpid(), signal.SIGKILL)

    def spin(self):
        while True:
            pass

    def wait_for_go(self):
        while not Path(self.brief["folder"], "go").exists():
            time.sleep(0.01)

    def chat(self):
        print("printed", flush=True)
        os.write(1, b"written\n")

    def forget_act(self):
        return 5

    def say_a_set(self):
        return Act(say=[{1}])

    def say_a_timestamp(self):
        return Act(say=[msgpack.Timestamp(1)])  # it can be packed, but no receiver unpacks it

    def say_too_much(self):
        return Act(do=bytes(2**21))
