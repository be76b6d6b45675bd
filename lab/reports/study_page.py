"""The report on a sweep or a replication."""

import base64
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hubbub.base.files import write_whole
from hubbub.broker.record.picture import Table
from hubbub.reports.charts.convergence import convergence_charts
from hubbub.reports.charts.papers import agreement_charts, paper_chart
from hubbub.reports.charts.plotting import Chart, house_style, saved
from hubbub.reports.charts.sweeps import sweep_charts
from hubbub.reports.pages import render
from hubbub.studies.define.design import VARIANT
from hubbub.studies.results import table
from hubbub.studies.results.rows import OUTCOMES
from hubbub.studies.results.study import Study, load_study

FIGURES_FOLDER = "figures"
_MAX_CHARTED_METRICS = 12
_MAX_TABLE_ROWS = 500


def study_page(folder: Path, study_folders: list[Path]) -> bytes:
    """Also saves each figure, beside the results that it is of."""
    studies = {path.name: load_study(path) for path in study_folders}
    is_replication = study_folders != [folder]
    with house_style():
        overview = _store(agreement_charts(studies), folder, folder, set()) if is_replication else []
        sections = [_section(name, study, folder, is_replication) for name, study in studies.items()]
    return render(
        "study.html",
        title=folder.resolve().name if is_replication else sections[0]["title"],
        is_replication=is_replication,
        overview=overview,
        sections=sections,
        cells=sum(len(study.cells) for study in studies.values()),
        outcomes={name: sum(study.outcomes[name] for study in studies.values()) for name in OUTCOMES},
        most_rows=_MAX_TABLE_ROWS,
    )


def _section(name: str, study: Study, root: Path, brief: bool) -> dict[str, Any]:
    """The tables that the terminal gets, each metric's below its figures."""
    heading, *parts = table.parts(study, brief)
    tables = [part for part in parts if isinstance(part, Table) and part.rows]
    compared = list(dict.fromkeys(metric for cell in study.cells for metric in cell.paper))
    metrics = list(dict.fromkeys(compared + [each.title for each in tables if each.title in study.metrics]))
    notes = []
    if (done := sum(study.outcomes.values())) < (planned := sum(cell.planned for cell in study.cells)):
        notes.append(f"Partial: {done:,} of {planned:,} runs are done. The study's command runs the rest.")
    if len(metrics) > _MAX_CHARTED_METRICS:
        notes.append(f"Only the first {_MAX_CHARTED_METRICS} of {len(metrics)} metrics have figures.")
    topics, stems = [], set[str]()
    for number, metric in enumerate(metrics):
        charts = _charts(study, metric, metric in compared) if number < _MAX_CHARTED_METRICS else ()
        own = [each for each in tables if metric in (each.title, each.title.rpartition(", ")[0])]
        topics.append({"name": metric, "figures": _store(charts, study.folder, root, stems), "tables": own})
        tables = [each for each in tables if each not in own]
    return {
        "name": name,
        "title": study.title,
        "setup": str(heading).removeprefix(f"{study.title}\n"),
        "notes": notes,
        "topics": topics,
        "tables": tables,
        "remarks": [part for part in parts if isinstance(part, str)],
    }


def _charts(study: Study, metric: str, is_compared: bool) -> Iterator[Chart]:
    if is_compared:
        yield paper_chart(study, metric)
    if metric not in study.metrics:
        return
    # With only named variants, the chart beside the paper's values has shown it all.
    if not (is_compared and set(study.axes) <= {VARIANT}):
        yield from sweep_charts(study, metric)
    if study.metrics[metric] == "time":
        yield from convergence_charts(study, metric)


def _store(charts: Iterable[Chart], folder: Path, root: Path, stems: set[str]) -> list[dict[str, Any]]:
    """Saves charts under names that are not yet in `stems`."""
    figures: list[dict[str, Any]] = []
    for chart in charts:
        # A metric's name may hold anything, and some file systems ignore case.
        wanted = re.sub(r"[^a-z0-9_]+", "-", chart.name.lower()).strip("-")[:100] or "figure"
        stem, numbers = wanted, count(2)
        while stem in stems:
            stem = f"{wanted}-{next(numbers)}"
        stems.add(stem)
        path, files = folder / FIGURES_FOLDER / stem, saved(chart.figure)
        path.parent.mkdir(exist_ok=True)
        for suffix, data in files.items():
            write_whole(path.with_suffix(f".{suffix}"), data)
        figures.append(
            {
                "caption": chart.caption,
                "link": quote(bytes(path.relative_to(root))),
                "svg": base64.b64encode(files["svg"]).decode(),
                "is_wide": chart.figure.get_figwidth() > 7,
            }
        )
    return figures
