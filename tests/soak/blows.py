"""Cases in which one process gets a signal at a random moment. Each returns the blow, or "ended first"."""

import io
import time
from contextlib import suppress
from signal import SIGCONT, SIGINT, SIGKILL, SIGSTOP, SIGTERM

import psutil
from case import command_of, descendants
from drawing import draw_run
from real_processes import PATIENCE_S
from truths import SUMMARY, TRACE, TRUE, TrueRun, TrueSweep, lines

import hubbub

BLOWS = {
    "killed": [SIGKILL],
    "terminated": [SIGTERM],
    "interrupted": [SIGINT],
    "paused": [SIGSTOP, SIGCONT],
    "stopped": [SIGSTOP],
}
MISSED = "ended first"


def robot(case):
    return _strike_a_run(case, "supervisor", generation=2)


def supervisor(case):
    return _strike_a_run(case, "supervisor", generation=1)


def broker(case):
    return _strike_a_run(case, "hubbub", generation=0)


def worker(case):
    return _strike_a_sweep(case, "worker", generation=1)


def sweep(case):
    return _strike_a_sweep(case, "hubbub", generation=0)


def _strike_a_run(case, module, generation):
    rng, trace = case.rng, case.out / TRACE
    true, blow = TrueRun(case, *draw_run(rng)), rng.choice(list(BLOWS))
    transport = rng.choice(["process", "process", "tcp"] + ["inline"] * (generation == 0))
    words = [*true.words, "--transport", transport, "--out", case.out]
    words += ["turn_deadline_s=2"] * (blow == "stopped" and generation > 0)
    # While it starts, or once it has written a share of its trace.
    share, delay_s = (0, rng.expovariate(20)) if rng.random() < 0.3 else (rng.uniform(0, 0.9), 0)
    size = share * ((TRUE / TRACE).stat().st_size - 2 * io.DEFAULT_BUFFER_SIZE)  # the rest comes as it closes
    with case.start(*words) as process:
        is_due = lambda: trace.exists() and trace.stat().st_size >= size  # noqa: E731
        landed = _strike(case, process, is_due, delay_s, module, generation, blow)
        status, errors = case.end(process)
    assert status in _statuses(landed, generation, bereaved=1), "wrong status"
    if status == 1:
        causes = ("gave no answer", "did not join") if blow == "stopped" else (f"signal {BLOWS[blow][0]:d}",)
        assert any(cause in errors for cause in causes), "the message gives another cause"
    if generation == 0 and landed in ("terminated", "interrupted"):
        assert (case.out / SUMMARY).exists(), "no summary"
        assert hubbub.report(case.out).exists(), "no report"
    true.check_folder(case.out, status)
    return _ending(landed, status, is_harmless=blow == "paused" or (blow, generation) == ("stopped", 1))


def _strike_a_sweep(case, module, generation):
    rng = case.rng
    true, blow, seen = TrueSweep(case), rng.choice(list(BLOWS)), []
    rows = 0 if rng.random() < 0.3 else rng.randrange(true.count)

    def is_due():
        seen[:] = lines(case.out)
        return case.out.exists() and len(seen) >= rows

    with case.start(*true.words) as process:
        landed = _strike(
            case, process, is_due, rng.expovariate(200 if rows else 10), module, generation, blow
        )
        status, _ = case.end(process)
    assert status in _statuses(landed, generation, bereaved=0), "wrong status"
    true.check_folder(case.out, status, seen)
    return _ending(landed, status, is_harmless=blow == "paused" or generation > 0)


def _statuses(blow, generation, bereaved):
    """`bereaved` is the status of a command that has lost a child. Any blow may come too late to matter."""
    if blow in (None, "paused"):
        return {0}
    if generation:
        return {0, bereaved}
    # Python gives up its handler for Ctrl-C as it exits.
    return {0, 130, -SIGINT} if blow == "interrupted" else {0, -SIGTERM if blow == "terminated" else -SIGKILL}


def _ending(blow, status, is_harmless):
    return blow if blow and (status != 0 or is_harmless) else MISSED


def _strike(case, process, is_due, delay_s, module, generation, blow):
    """Signal one of the command's processes. Returns the blow, or None if the command ended first."""
    pick, pause_s, until = case.rng.random(), case.rng.uniform(0, 0.5), time.monotonic() + PATIENCE_S
    while not (is_due() and _family(process.pid, module, generation)):
        assert time.monotonic() < until, "hang"
        if process.poll() is not None:
            return None
        time.sleep(0.002)
    time.sleep(delay_s)
    # A command that is stopped for good can only be killed.
    first, *rest = BLOWS[blow] + [SIGKILL] * (blow == "stopped" and generation == 0)
    process.send_signal(SIGSTOP)  # runs are so short that it must stand still while the victim is found
    case.note_sockets()
    victims = _family(process.pid, module, generation)
    process.send_signal(SIGCONT)
    if not victims:
        return None
    victim = victims[int(pick * len(victims))]
    case.story.append(f"{blow}: {module}, generation {generation}")
    with suppress(psutil.NoSuchProcess):
        victim.send_signal(first)
        for then in rest:
            time.sleep(pause_s)
            victim.send_signal(then)
        return blow
    return None


def _family(pid, module, generation):
    """The command's descendants of one generation that run this module."""
    family = [each for each in descendants() if each.pid == pid]
    with suppress(psutil.NoSuchProcess):
        for _ in range(generation):
            family = [child for each in family for child in each.children()]
        return [each for each in family if any(word.endswith(module) for word in command_of(each)[:5])]
    return []
