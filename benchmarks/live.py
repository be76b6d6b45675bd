"""A live run of 1,000 robots in the arena, watched in Chromium: its pace, and its memory."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, main
from playwright.sync_api import sync_playwright

import hubbub

SETTINGS = {"robots": 1000, "steps": 400, "radio.loss": 0.1}


def memory_mib(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1024


def measure() -> Iterator[Figure]:
    digest = hubbub.run("arena", seed=7, transport="inline", **SETTINGS).digest  # and all is compiled
    words = [f"{key}={value}" for key, value in SETTINGS.items()]
    with tempfile.TemporaryDirectory() as out, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        options = ["--seed", "7", "--transport", "inline", "--live", "--json", "--out", out]
        command = [sys.executable, "-m", "hubbub", "run", "arena", *words, *options]
        run = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        page.goto(run.stderr.readline().split()[-1])
        samples = []
        for until_s in 10, 38:
            page.wait_for_function(
                f"() => document.querySelector('#clock').value >= {until_s}", timeout=120_000
            )
            samples.append((time.monotonic(), float(page.input_value("#clock")), memory_mib(run.pid)))
        page.close()
        summary = json.loads(run.communicate()[0])
    assert summary["digest"] == digest
    real_s, shown_s, grown_mib = (last - first for first, last in zip(*samples))
    what = "1,000 robots in `arena`, live and watched for 40 s"
    yield Figure(f"{what}: the most that a turn was late", summary["wall"]["behind_s"], "s", at_most=0.5)
    yield Figure("the pace of the page's clock", shown_s / real_s, "×", at_least=0.98)
    yield Figure("the run's growth in memory, from 10 s to 38 s", grown_mib, "MiB", at_most=10)


if __name__ == "__main__":
    main(measure)
