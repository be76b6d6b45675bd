"""Tries hubbub on random cases, each made from one seed. docs/testing.md says what is checked."""

import argparse
import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections import Counter, defaultdict
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parent.parent))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import agreement
import blows
import hardships
import psutil
import ways
from case import Case
from drawing import warm_up
from real_processes import PATIENCE_S
from tabulate import tabulate

from hubbub.broker.transport.linux import usable_cores

WEIGHTS = {
    agreement.settings: 13,
    agreement.transports: 7,
    agreement.report: 2,
    blows.robot: 3,
    blows.supervisor: 2,
    blows.broker: 3,
    blows.worker: 2,
    blows.sweep: 2,
    hardships.unwritable: 1,
    hardships.full: 2,
    hardships.few_files: 2,
    hardships.odd_paths: 1,
    ways.own_code: 3,
    ways.load: 2,
    ways.shards: 1,
    ways.remote: 2,
    ways.live: 3,
    ways.deployed: 3,
}
# Dealt by seed. The first seeds give each kind once.
DECK = [kind for lap in range(max(WEIGHTS.values())) for kind, weight in WEIGHTS.items() if lap < weight]
_PR_SET_CHILD_SUBREAPER = 36


def main():
    parser = argparse.ArgumentParser("python tests/soak", description=__doc__)
    parser.add_argument("--cases", type=int, default=1000, metavar="N")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="cases have seeds S, S+1, ...")
    parser.add_argument("--jobs", type=int, default=usable_cores(), metavar="J")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it clears away its cases
    warm_up()
    gc.freeze()
    endings, seconds, failures = defaultdict(Counter), Counter(), 0
    seeds = range(arguments.seed, arguments.seed + arguments.cases)
    with suppress(KeyboardInterrupt):  # the cases so far still count
        for seed, ending, story, took_s in try_all(seeds, arguments.jobs):
            kind = kind_of(seed).__name__
            endings[kind][ending] += 1
            seconds[kind] += took_s
            if ending == "FAILED":
                failures += 1
                print(f"Seed {seed} ({kind}) FAILED\n{story}")
                print(f"To repeat it: python tests/soak --cases 1 --seed {seed}\n", flush=True)
    rows = [
        (kind, each.total(), round(seconds[kind]), ", ".join(f"{n} {what}" for what, n in each.most_common()))
        for kind, each in sorted(endings.items())
    ]
    rows += [(kind.__name__, 0, 0, "not tried") for kind in WEIGHTS if kind.__name__ not in endings]
    print(tabulate(rows, ["kind", "cases", "seconds", "endings"]))
    idle = sum(each["refused"] + each["ended first"] for each in endings.values())
    tried = sum(each.total() for each in endings.values())
    print(f"\n{tried:,} of {len(seeds):,} cases from seed {seeds.start}: ", end="")
    print(f"{failures} failed, {idle} refused or ended first.")
    if too_idle := tried >= len(DECK) and idle > tried / 4:
        print("Over a quarter of the cases tried too little.")
    return int(failures > 0 or too_idle or tried < len(seeds))


def kind_of(seed):
    return DECK[seed % len(DECK)]


def try_all(seeds, jobs):
    """Each case has a process of its own, so that one that hangs or crashes spoils no other."""
    waiting, running = list(reversed(seeds)), {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                seed, (pipe, far_end) = waiting.pop(), multiprocessing.Pipe(duplex=False)
                folder = TemporaryDirectory(prefix="soak-", dir="/tmp")  # short enough to hold sockets
                process = multiprocessing.get_context("fork").Process(
                    target=try_one, args=(seed, Path(folder.name), far_end)
                )
                with far_end:
                    process.start()
                running[pipe] = seed, process, folder, time.monotonic()
            ready = wait(running, timeout=1)
            for pipe, (seed, process, folder, began) in list(running.items()):
                took_s = time.monotonic() - began
                if pipe in ready or took_s > 3 * PATIENCE_S:
                    ending = "FAILED", "hang, or the case's own process died"
                    with pipe, suppress(EOFError):
                        ending = pipe.recv() if pipe in ready else ending
                    clear_away(process, folder)
                    del running[pipe]
                    yield seed, *ending, took_s
    finally:
        for _, process, folder, _ in running.values():
            clear_away(process, folder)


def try_one(seed, folder, pipe):
    # Orphans now pass to this process rather than to init, so that none can hide.
    assert ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    case = Case(Random(seed), folder)
    try:
        ending = kind_of(seed)(case)
        case.check_nothing_is_left()
        pipe.send((ending, ""))
    except BaseException:
        pipe.send(("FAILED", "\n".join([*case.story, traceback.format_exc(-3).rstrip()])))
    time.sleep(PATIENCE_S)  # what is left must stay its descendants until it is cleared away


def clear_away(process, folder):
    for each in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.kill()
    process.join()
    folder.cleanup()


if __name__ == "__main__":
    sys.exit(main())
