"""Cases in which the machine is unhelpful. Each returns how it ended."""

import os
import shutil
from pathlib import Path

from drawing import draw_run
from real_processes import GOSSIP, wait_for
from truths import RUNS, TRACE, TRUE, TrueRun, TrueSweep

_ENDINGS = {0: "finished", 1: "stopped cleanly", 2: "turned away"}


def unwritable(case):
    true, words = _run_or_sweep(case)
    locked = case.rng.choice([case.out, case.out.parent])
    locked.mkdir(parents=True)
    locked.chmod(0o555)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    status, errors = case.finish(*words, under=as_a_user)
    assert status == 2, "wrong status"
    assert f"{case.out} cannot be written" in errors, "the message does not name the folder"
    locked.chmod(0o755)
    true.check_folder(case.out, status)
    return _ENDINGS[status]


def full(case):
    """No file can grow past a size that one of them needs."""
    true, words = _run_or_sweep(case)
    sizes = [path.stat().st_size for path in sorted(TRUE.glob("[!.]*"))]
    main = TRUE / (TRACE if isinstance(true, TrueRun) else RUNS)
    size = int(case.rng.uniform(0, 0.95) * case.rng.choice([*sizes, *[main.stat().st_size] * 3]))
    under = ["env", "PYTHONDONTWRITEBYTECODE=1", "prlimit", f"--fsize={size}"]  # or Python may tear a .pyc
    status, errors = case.finish(*words, under=under)
    assert status in (1, 2), "wrong status"
    assert str(case.out) in errors and "File too large" in errors, "the message lacks the place or the cause"
    assert status == 1 or not list(case.out.glob("[!.]*")), "a refused command left files"
    true.check_folder(case.out, status)
    return _ENDINGS[status]


def few_files(case):
    true, words = _run_or_sweep(case)
    rng = case.rng
    soft = rng.choice([rng.randint(6, 16), rng.randint(6, 160)])
    hard = rng.choice([soft, soft, 1024])
    status, errors = case.finish(*words, under=["prlimit", f"--nofile={soft}:{hard}"])
    assert status in _ENDINGS and (status == 0 or soft < 160), "wrong status"
    assert status == 0 or "open files" in errors, "the message gives another cause"
    true.check_folder(case.out, status)
    return _ENDINGS[status]


def odd_paths(case):
    """A user's robot in an oddly named folder runs, and its stored settings repeat the run."""
    case.settle(odd=True)
    folder = Path("robots", case.name(odd=True))
    folder.mkdir(parents=True)
    scenario, settings = draw_run(case.rng)
    true = TrueRun(case, scenario, settings | {"robot": f"{shutil.copy(GOSSIP, folder)}:Gossip"})
    under = ["env", f"LC_ALL={case.rng.choice(['C', 'C.UTF-8'])}"]
    with case.start("run", TRUE / "settings.toml", "--out", case.out, under=under) as process:
        wait_for(lambda: case.note_sockets() or case.socket_folders or process.poll() is not None)
        assert case.end(process)[0] == 0, "wrong status"
    true.check_folder(case.out, 0)
    assert case.finish("report", case.out, under=under)[0] == 0, "wrong status"
    return _ENDINGS[0]


def _run_or_sweep(case):
    if case.rng.random() < 0.35:
        return (true := TrueSweep(case)), true.words
    true, transport = TrueRun(case, *draw_run(case.rng)), case.rng.choice(["inline", "process", "tcp"])
    return true, [*true.words, "--transport", transport, "--out", case.out]
