"""What a worker does, here or on a cluster. As a program, it serves a pipe of `LocalWorkers`."""

import gc
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import Any

import msgspec
from msgspec import Struct

from hubbub.base.bad_input import BadInput
from hubbub.broker.code.capture import Copy
from hubbub.broker.code.inputs import hash_now, note_path, watching
from hubbub.broker.code.libraries import hubbub_hash
from hubbub.broker.code.modules import Modules
from hubbub.broker.transport.children import die_when_told
from hubbub.broker.transport.linux import die_with_parent
from hubbub.printing import printable
from hubbub.runs.result import Result
from hubbub.runs.running import execute
from hubbub.settings.plan import Plan
from hubbub.studies.execute.afresh import CannotLoad, Runner
from hubbub.studies.execute.run_figures import fates_of, figures_of
from hubbub.studies.results.curves_file import packed_points

_MAX_ERROR_CHARACTERS = 500
_WATCH_S = 0.2
_MOST_RUNNERS = 16
_COLLECTING_SHARE = 0.05


class Task(Struct, array_like=True):
    """One cell of a study, to be run on any seed."""

    key: str  # of its code; empty if it has none of the user's
    code: bytes  # a capture's pickle
    mentioned: list[str]  # files that its code names
    plan: bytes
    transport: str = "inline"


class Ending(Struct, array_like=True):
    outcome: str = "failed"
    metrics: dict[str, Any] = {}
    error: str = ""
    digest: str = ""
    remarks: tuple[str, ...] = ()
    figures: dict[str, Any] = {}
    fates: dict[str, int] = {}
    curves: dict[str, bytes] = {}
    inputs: dict[str, str] = {}  # what it read
    changed: str = ""  # one of those that changed as it ran


Answer = tuple[list[Ending], float] | None

_runners: dict[str, Runner] = {}
_one_at_a_time = threading.Lock()  # users' code takes over this process's modules and random streams
_collect_at_s = 0.0
_hubbub_as_started = cache(hubbub_hash)


def run_batch(task: Task, seeds: Sequence[int], patience_s: float) -> Answer:
    """Run as many of the seeds as begin within `patience_s`, and give the time taken; or ask for the code."""
    if task.key and not task.code and task.key not in _runners:
        return None
    endings, began = [], time.perf_counter()
    for seed in seeds:
        endings.append(_run(task, seed))
        if time.perf_counter() - began > patience_s:
            break
    return endings, time.perf_counter() - began


def run_guest_batch(hubbub: str, task: Task, seeds: Sequence[int], patience_s: float) -> Answer:
    """In a process that the sweep has not started, and which may have joined late or outlived an upgrade."""
    if hubbub != _hubbub_as_started():
        raise BadInput("a worker has another version of hubbub. Install this one there, and restart it.")
    answer = run_batch(task, seeds, patience_s)
    # For robots that have a reference cycle. Such a process may hold so much that each search is slow.
    global _collect_at_s
    if task.key and (began_s := time.monotonic()) >= _collect_at_s:
        gc.collect()
        _collect_at_s = began_s + (time.monotonic() - began_s) / _COLLECTING_SHARE
    return answer


def hashes_here(names: list[str]) -> dict[str, str]:
    return {name: hash_now(name) for name in names}


def _run(task: Task, seed: int) -> Ending:
    if not task.key:
        plan = Plan.unpacked(task.plan, Copy(Modules(), ()))
        return _ending(partial(execute, plan, seed, task.transport, keeps_tables=False))
    with _one_at_a_time, watching() as inputs:
        runner = _runners.pop(task.key) if task.key in _runners else Runner(pickle.loads(task.code))
        _runners[task.key] = runner  # last, as the latest used
        if len(_runners) > _MOST_RUNNERS:
            del _runners[next(iter(_runners))]
        for path in task.mentioned:
            note_path(path, flags=os.O_RDWR)  # one that the run writes is no input
        ending = _ending(partial(runner.run, task.plan, seed, task.transport))
    ending.inputs = inputs.read()
    for name in inputs.changed():
        ending.changed = name.removeprefix("./")
        if name in inputs.written:
            raise BadInput(
                f"runs read {ending.changed} and then change it, so each would depend on those before it. "
                "Write to another file."
            )
    return ending


def _ending(run: Callable[[], Result]) -> Ending:
    try:
        result = run()
    except CannotLoad as error:
        raise BadInput(str(error)) from None
    except (Exception, SystemExit) as error:
        return Ending(error=_one_line(f"{type(error).__name__}: {error}"))
    for name, value in result.metrics.items():
        if not (isinstance(name, str) and name.isprintable() and name and name == name.strip()):
            why = f"{name!r} cannot name a metric: use a word."
            return Ending(error=_one_line(why), digest=result.digest)
        if isinstance(value, int) and abs(value) >= 2**63:
            why = f"the metric {name} does not fit in 64 bits. Make it a float."
            return Ending(error=_one_line(why), digest=result.digest)
    remarks = tuple(result.remarks)
    ending = Ending(result.outcome, result.metrics, _one_line(result.error or ""), result.digest, remarks)
    if result.outcome != "failed":
        ending.figures, ending.fates = figures_of(result), fates_of(result)
        ending.curves = {name: packed_points(points) for name, points in result.curves.items()}
    return ending


def _one_line(error: str) -> str:
    """A traceback's indented lines are left to `hubbub run`."""
    lines = [line for line in error.splitlines() if not line.startswith((" ", "Traceback"))]
    return printable(" ".join(dict.fromkeys(lines)).strip()[:_MAX_ERROR_CHARACTERS])


def _watch(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(_WATCH_S)
    os._exit(1)


def _serve(parent_pid: int, pipe: Connection, is_restarted: bool) -> None:
    die_when_told()
    die_with_parent(parent_pid)  # also reaches a worker that is stuck in compiled code, but only on Linux
    threading.Thread(target=_watch, args=[parent_pid], daemon=True).start()
    os.set_inheritable(pipe.fileno(), False)
    decode = msgspec.msgpack.Decoder(tuple[Task, list[int], float]).decode
    modules = threads = 0  # as counted at the last freeze, and after the first run
    with suppress(EOFError, ConnectionError):  # the sweep is gone
        if not is_restarted:
            pipe.send_bytes(b"ready")
        while True:
            task, seeds, patience_s = decode(pipe.recv_bytes())
            try:
                answer: Answer | str = run_batch(task, seeds, patience_s)
            except BadInput as error:
                answer = str(error)
            pipe.send_bytes(msgspec.msgpack.encode(answer))
            if task.key:
                gc.collect()  # users' robots may have reference cycles
                if len(sys.modules) > modules:  # libraries stay, so later collections need not search them
                    gc.freeze()
                    modules = len(sys.modules)
            # A library may start its threads once. Those that runs keep leaving end only with the process.
            if answer and not threads:
                threads = threading.active_count()
            elif answer and threading.active_count() > threads:
                os.set_inheritable(pipe.fileno(), True)
                os.execv(sys.executable, sys.orig_argv if is_restarted else [*sys.orig_argv, "restarted"])


if __name__ == "__main__":
    _serve(int(sys.argv[1]), Connection(int(sys.argv[2])), is_restarted=len(sys.argv) > 3)
