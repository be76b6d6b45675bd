"""Runs and sweeps that nothing disturbs, to hold the disturbed ones against."""

import csv
import json
import shlex
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from case import as_words
from drawing import draw_run
from radio_cases import check_radio

import hubbub
from hubbub.broker.trace_reader import Frames, TraceReader, Turns
from hubbub.runs.folder import summary_json

TRUE = Path("true")
TRACE, SUMMARY, RUNS = "trace.msgpack", "summary.json", "runs.csv"
_EARLY = ("failed", "interrupted")
_SLOW_TICK_S = 0.02
_SAME = ("outcome", "digest", "metrics", "turns", "sim_s", "radio", "tables", "remarks")


class TrueRun:
    """An inline run, stored in TRUE, in which the radio's invariants hold."""

    def __init__(self, case, scenario, settings):
        self.scenario, self.settings, self.seed = scenario, settings, case.rng.randrange(10**9)
        self.words = ["run", scenario, *as_words(settings), "--seed", self.seed]
        case.story.append(f"true run: hubbub {shlex.join(map(str, self.words))}")
        self.result = self.run("inline", TRUE)
        reader = TraceReader(TRUE / TRACE)
        frames = [frame for record in reader if type(record) is Frames for frame in record.frames]
        assert (reader.digest, reader.outcome) == (self.result.digest, self.result.outcome), "a wrong trace"
        check_radio(self.result, frames)

    def run(self, transport, out=None):
        return hubbub.run(self.scenario, seed=self.seed, transport=transport, out=out, **self.settings)

    def check_result(self, result):
        self.check_summary(summary_json(result))

    def check_summary(self, text):
        ours, true = json.loads(text), json.loads(summary_json(self.result))
        assert not (keys := [key for key in _SAME if ours[key] != true[key]]), f"wrong result: {keys}"

    def check_folder(self, folder, status):
        """Status 0 promises all of it. Otherwise, whatever is there must be true."""
        summary = (folder / SUMMARY).read_bytes() if (folder / SUMMARY).exists() else None
        if status == 0 or (summary and json.loads(summary)["outcome"] not in _EARLY):
            self.check_summary(summary)
            assert _records(folder) == _records(TRUE), "wrong result: the trace differs"
            assert _learned(folder) == _learned(TRUE), "wrong result: what was learned differs"
            return
        if _learned(folder):  # from any moment of the run
            assert hubbub.read_learned(folder).scenario == self.scenario, "unreadable tables"
        try:
            reader = TraceReader(folder / TRACE)
        except hubbub.BadInput:
            header_bytes = TraceReader(TRUE / TRACE).offset
            assert not (folder / TRACE).exists() or (folder / TRACE).stat().st_size < header_bytes + 100
            return
        start = reader.offset
        turn_ends = [reader.offset - start for record in reader if type(record) is Turns]
        # After its last turn, a run that ends early notes the frames that it abandoned, and its end.
        cut = _records(folder)[: max(turn_ends, default=0) if reader.outcome in _EARLY else None]
        assert _records(TRUE).startswith(cut), "wrong result: the trace is no prefix of the true one"


def _records(folder):
    """Without the header, which names the transport."""
    return (folder / TRACE).read_bytes()[TraceReader(folder / TRACE).offset :]


def _learned(folder):
    return path.read_bytes() if (path := folder / "learned.json").exists() else None


class TrueSweep:
    """A sweep of two cells, stored in TRUE."""

    def __init__(self, case):
        rng = case.rng
        self.scenario, settings = draw_run(rng)
        self.settings = {key: value for key, value in settings.items() if key != "reward_noise.lost"}
        transport = rng.choice(["inline"] * 5 + ["process"])
        runs = rng.randint(3, 6) if transport == "inline" else 1
        if settings.get("tick_s", 1) < _SLOW_TICK_S:  # a minute of these cannot be shortened
            runs = 1
        self.options, self.count = {"runs": runs, "seed": rng.randrange(10**6)}, 2 * runs
        self.words = ["sweep", self.scenario, *as_words(self.settings), "reward_noise.lost=0,0.5"]
        self.words += [f"--{key}={value}" for key, value in self.options.items()]
        self.words += ["--transport", transport, "--jobs", rng.choice([1, 2]), "--out", case.out]
        case.story.append(f"true sweep: hubbub {shlex.join(map(str, self.words))}")
        assert not self.fill(TRUE).outcomes["failed"], (TRUE / RUNS).read_text()
        assert len(set(lines(TRUE))) == self.count, "lost row"

    def fill(self, folder):
        with ThreadPoolExecutor(1) as executor:
            grid = {"reward_noise.lost": [0, 0.5]}
            options = self.settings | self.options
            return hubbub.sweep(self.scenario, grid, out=folder, executor=executor, **options)

    def check_folder(self, folder, status, stored_before=()):
        """Status 0 promises every row. Otherwise, those there must be true, and resuming adds the rest."""
        stored = Counter(lines(folder))
        assert not Counter(stored_before) - stored, "lost row"
        assert not stored - Counter(lines(TRUE)), "wrong or doubled row"
        if status != 0:
            self.fill(folder)
        assert _rows(folder) == _rows(TRUE), "lost row, or rows out of order"
        assert not list(folder.glob("*.draft")), "leftover draft"


def lines(folder):
    """The whole lines of runs.csv, each as its values that are not empty, by column."""
    text = path.read_text(errors="replace") if (path := folder / RUNS).exists() else ""
    rows = csv.DictReader(text[: text.rfind("\n") + 1].splitlines())
    return [frozenset(filter(_is_given, row.items())) for row in rows]


def _is_given(pair):
    """A fate's column appears with the first run that has it, and is 0 in the runs before."""
    column, value = pair
    return value and not (column.startswith("radio.") and value == "0")


def _rows(folder):
    return (folder / RUNS).read_bytes()
