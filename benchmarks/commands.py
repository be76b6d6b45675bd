"""What a command costs."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Any


@dataclass
class Cost:
    seconds: float
    peak_mib: float  # never less than the memory of the script that started the command
    printed: bytes

    @property
    def summary(self) -> dict[str, Any]:
        """Of a run with `--json`."""
        return json.loads(self.printed[self.printed.index(b"{") :])


def command(*words: object, status: int = 0, **environment: str) -> Cost:
    """Run `hubbub WORDS`, which must end with this status."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "hubbub", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | environment,
    ) as process:
        printed = process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        raise RuntimeError(
            f"hubbub {' '.join(map(str, words))} did not end with status {status}: {printed[-2000:]!r}"
        )
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024, printed)


def as_words(settings: dict[str, Any]) -> list[str]:
    return [f"{key}={value}" for key, value in settings.items()]
