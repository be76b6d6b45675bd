"""What a worker does, here or on a cluster. As a program, it serves a pipe of `LocalWorkers`."""

import os
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import Any

import msgspec

from hubbub.broker.children import die_when_told
from hubbub.broker.linux import die_with_parent
from hubbub.broker.plugins import unpack_code
from hubbub.noise.bad_input import BadInput
from hubbub.plan import Plan
from hubbub.running import execute

# Plain data: outcome, metrics, error and digest.
Ending = tuple[str, dict[str, Any], str, str]

_MAX_ERROR_CHARACTERS = 500
_WATCH_S = 0.2
_unpacked = lru_cache(maxsize=256)(unpack_code)


def run_batch(code: bytes, seeds: Sequence[int], patience_s: float) -> tuple[list[Ending], float]:
    """Run a packed plan on as many of the seeds as begin within `patience_s`. Also gives the time taken."""
    try:
        plan, transport = _unpacked(code)
    except Exception as error:
        raise BadInput(
            f"a worker cannot load the study's code: {type(error).__name__}: {error}. "
            "Install whatever your files import wherever workers run."
        ) from None
    endings, began = [], time.perf_counter()
    for seed in seeds:
        endings.append(_run(plan, seed, transport))
        if time.perf_counter() - began > patience_s:
            break
    return endings, time.perf_counter() - began


def _run(plan: Plan, seed: int, transport: str) -> Ending:
    try:
        # A world may change its settings, which must not reach the worker's next run.
        result = execute(replace(plan, settings=deepcopy(plan.settings)), seed, transport)
    except (Exception, SystemExit) as error:
        return "failed", {}, _one_line(f"{type(error).__name__}: {error}"), ""
    for name, value in result.metrics.items():
        if not (isinstance(name, str) and name.isprintable() and name and name == name.strip()):
            return "failed", {}, _one_line(f"{name!r} cannot name a metric: use a word."), result.digest
        if isinstance(value, int) and abs(value) >= 2**63:
            why = f"the metric {name} does not fit in 64 bits. Make it a float."
            return "failed", {}, _one_line(why), result.digest
    return result.outcome, result.metrics, _one_line(result.error or ""), result.digest


def _one_line(error: str) -> str:
    """A traceback's indented lines are left to `hubbub run`."""
    lines = [line for line in error.splitlines() if not line.startswith((" ", "Traceback"))]
    line = " ".join(dict.fromkeys(lines)).strip()[:_MAX_ERROR_CHARACTERS]
    return "".join(character if character.isprintable() else " " for character in line)


def _watch(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(_WATCH_S)
    os._exit(1)


def _serve(parent_pid: int, pipe: Connection) -> None:
    die_when_told()
    die_with_parent(parent_pid)  # also reaches a worker that is stuck in compiled code, but only on Linux
    threading.Thread(target=_watch, args=[parent_pid], daemon=True).start()
    os.set_inheritable(pipe.fileno(), False)
    answer: Any = "ready"
    with suppress(EOFError, ConnectionError):  # the sweep is gone
        while True:
            pipe.send_bytes(msgspec.msgpack.encode(answer))
            try:
                answer = run_batch(*msgspec.msgpack.decode(pipe.recv_bytes()))
            except BadInput as error:
                answer = str(error)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), Connection(int(sys.argv[2])))
