"""The report on one run."""

import shlex
from pathlib import Path
from typing import Any

from hubbub.broker.code.folders import shortened
from hubbub.broker.trace_reader import TraceReader
from hubbub.reports.pages import render
from hubbub.reports.replay.recording import Recording
from hubbub.reports.stored_run import Window, check_digest, open_trace, read_summary
from hubbub.reports.values import as_json, as_label
from hubbub.runs.folder import SETTINGS_FILE
from hubbub.settings.sections import flattened
from hubbub.settings.toml_text import format_value

_MAX_ROWS = 200
_MAX_SETTING_TEXT = 1000
_MAX_PROSE = 50_000


def replay_page(folder: Path, window: Window) -> tuple[bytes, dict[str, Any]]:
    """The page, and the data that it plays."""
    # The summary first: a run that ends meanwhile has written all its trace by then.
    result, trace = read_summary(folder), open_trace(folder)
    recording = Recording(trace, window)
    check_digest(trace, result)
    packed, data = recording.packed()
    notes = recording.omissions(data)
    if trace.outcome is None:
        why = "the file was cut short" if result else "the run was stopped, or is still going"
        notes.insert(0, f"The trace stops at {data['duration']:,.6g} s, before the run's end: {why}.")
    so_far = [("scenario", trace.header.scenario), ("seed", str(trace.header.seed))]
    so_far.append(("turns", f"{recording.turns:,} so far"))
    overview = [(as_label(name), text) for name, text in (result.overview() if result else so_far)]
    # Only the summary has the settings that stand for what a person did in the run.
    page = _render(
        trace,
        (result or trace.header).settings,
        (result or trace.header).command,
        outcome=result.outcome if result else as_label(trace.outcome or "partial"),
        metrics=[row for row in overview if result and row[0] in result.metrics][:6],
        overview=[(name, _cut(text, _MAX_SETTING_TEXT)) for name, text in overview[:_MAX_ROWS]],
        remarks=_cut("\n".join(result.remarks), _MAX_PROSE) if result else "",
        error=_cut(result.error or "", _MAX_PROSE) if result else "",
        notes=notes,
        packed=packed,
    )
    return page, data


def live_page(trace: TraceReader, folder: Path) -> bytes:
    """It fetches its data as the run goes."""
    command = shlex.join(["hubbub", "run", shortened(folder / SETTINGS_FILE, Path.cwd())])
    unknown: dict[str, Any] = dict.fromkeys(
        ("metrics", "overview", "remarks", "error", "notes", "packed"), ""
    )
    return _render(trace, trace.header.settings, command, outcome="live", **unknown)


def _render(trace: TraceReader, settings: dict[str, Any], command: str, **values: Any) -> bytes:
    listed = list(flattened(as_json(settings)).items())[:_MAX_ROWS]
    return render(
        "replay.html",
        scenario=as_label(trace.header.scenario),
        seed=trace.header.seed,
        robots=trace.robots,
        command=_cut(command, _MAX_PROSE),
        files=list(map(as_label, trace.header.files[:_MAX_ROWS])),
        settings=[(as_label(key), _cut(format_value(value), _MAX_SETTING_TEXT)) for key, value in listed],
        is_live=not values["packed"],
        **values,
    )


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… (cut here: the run's folder has it all)"
