"""The report on one run."""

from pathlib import Path
from typing import Any

from hubbub.reports.pages import render
from hubbub.reports.palette import FATE_COLOURS, GREY
from hubbub.reports.replay.recording import Recording
from hubbub.reports.stored_run import Window, check_digest, open_trace, read_summary
from hubbub.reports.values import as_json, as_label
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
    fates = sorted(recording.fates.items(), key=lambda pair: -pair[1])[:_MAX_ROWS]
    # Only the summary has the settings that stand for what a person did in the run.
    settings = list(flattened(as_json((result or trace.header).settings)).items())[:_MAX_ROWS]
    page = render(
        "replay.html",
        scenario=as_label(trace.header.scenario),
        seed=trace.header.seed,
        robots=trace.robots,
        outcome=result.outcome if result else as_label(trace.outcome or "partial"),
        metrics=[row for row in overview if result and row[0] in result.metrics][:6],
        overview=[(name, _cut(text, _MAX_SETTING_TEXT)) for name, text in overview[:_MAX_ROWS]],
        remarks=_cut("\n".join(result.remarks), _MAX_PROSE) if result else "",
        error=_cut(result.error or "", _MAX_PROSE) if result else "",
        command=_cut((result or trace.header).command, _MAX_PROSE),
        settings=[(as_label(key), _cut(format_value(value), _MAX_SETTING_TEXT)) for key, value in settings],
        fates=[(as_label(fate), count, FATE_COLOURS.get(fate, GREY)) for fate, count in fates if count],
        notes=notes,
        packed=packed,
    )
    return page, data


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… (cut here: the run's folder has it all)"
