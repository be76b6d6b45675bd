"""The report on a sweep or a replication."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from hubbub.base.exact_json import as_base64
from hubbub.broker.record.picture import Table
from hubbub.reports.charts.convergence import convergence_charts
from hubbub.reports.charts.learning import curve_charts
from hubbub.reports.charts.papers import agreement_charts, paper_charts
from hubbub.reports.charts.plotting import Chart, house_style, saved
from hubbub.reports.charts.sweeps import sweep_charts
from hubbub.reports.pages import render
from hubbub.reports.way_back import caveat, ways_back
from hubbub.studies.define.design import VARIANT
from hubbub.studies.replication import citation, paper_with, shortfalls
from hubbub.studies.results import table
from hubbub.studies.results.agreement import verdict
from hubbub.studies.results.report_files import save_figures
from hubbub.studies.results.rows import OUTCOMES
from hubbub.studies.results.study import Study, load_study

_MAX_CHARTED = 12  # metrics, and as many curves
_MAX_TABLE_ROWS = 500


class _Gallery:
    """The figures of one folder."""

    def __init__(self, prefix: str = "") -> None:
        self.files: dict[str, bytes] = {}
        self._prefix = prefix  # for a download, which leaves that folder

    def add(self, charts: Iterable[Chart]) -> list[dict[str, Any]]:
        figures = []
        for chart in charts:
            # A metric's name may hold anything, and some file systems ignore case.
            wanted = re.sub(r"[^a-z0-9_]+", "-", chart.name.lower()).strip("-")[:100] or "figure"
            stem, numbers = wanted, count(2)
            while f"{stem}.svg" in self.files:
                stem = f"{wanted}-{next(numbers)}"
            files = saved(chart.figure)
            self.files |= {f"{stem}.{suffix}": data for suffix, data in files.items()}
            embedded = {suffix: as_base64(data) for suffix, data in files.items()}
            figures.append({"caption": chart.caption, "stem": self._prefix + stem} | embedded)
        return figures


def study_page(folder: Path, study_folders: list[Path]) -> bytes:
    """Also saves each figure, beside the results that it is of."""
    studies = {path.name: load_study(path) for path in study_folders}
    is_replication, overview = study_folders != [folder], []
    with house_style():
        sections = [_section(name, study, is_replication) for name, study in studies.items()]
        if is_replication:
            overview = (gallery := _Gallery()).add(agreement_charts(studies))
            save_figures(folder, gallery.files)
    paper = paper_with(list(studies)) if is_replication else None
    return render(
        "study.html",
        title=(paper or folder.resolve().name) if is_replication else sections[0]["title"],
        is_replication=is_replication,
        citation=paper and citation(paper),
        shortfalls=list(shortfalls(studies)) if is_replication else [],
        verdicts=sum((section["verdicts"] for section in sections), Counter[str]()),
        overview=overview,
        sections=sections,
        cells=sum(len(study.cells) for study in studies.values()),
        outcomes={name: sum(study.outcomes[name] for study in studies.values()) for name in OUTCOMES},
        most_rows=_MAX_TABLE_ROWS,
        agrees=table.AGREES,
    )


def _section(name: str, study: Study, brief: bool) -> dict[str, Any]:
    """The tables that the terminal gets, each metric's below its figures."""
    heading, *parts = table.parts(study, brief)
    tables = [part for part in parts if isinstance(part, Table) and part.rows]
    compared = list(dict.fromkeys(metric for cell in study.cells for metric in cell.paper))
    metrics = list(dict.fromkeys(compared + [each.title for each in tables if each.title in study.kinds]))
    topics, gallery = [], _Gallery(f"{name}-" if brief else "")
    for number, metric in enumerate(metrics):
        charts = _charts(study, metric, metric in compared) if number < _MAX_CHARTED else ()
        own = [each for each in tables if metric in (each.title, each.title.rpartition(", ")[0])]
        topics.append({"name": metric, "figures": gallery.add(charts), "tables": own})
        tables = [each for each in tables if each not in own]
    if curves := study.curve_names[:_MAX_CHARTED]:
        figures = gallery.add(chart for curve in curves for chart in curve_charts(study, curve))
        topics.append({"name": "curves", "figures": figures, "tables": []})
    save_figures(study.folder, gallery.files)
    return {
        "name": name,
        "title": study.title,
        "setup": str(heading).removeprefix(f"{study.title}\n"),
        "notes": list(_notes(study, len(metrics))),
        "verdicts": Counter(verdict(cell, metric) for cell in study.cells for metric in cell.paper),
        "topics": topics,
        "tables": tables,
        "remarks": [part for part in parts if isinstance(part, str)],
        "ways": ways_back(study, _MAX_TABLE_ROWS),
        "caveat": caveat(study),
    }


def _notes(study: Study, metrics: int) -> Iterator[str]:
    if (done := sum(study.outcomes.values())) < (planned := sum(cell.planned for cell in study.cells)):
        way_out = (
            "Other shards have the rest." if study.design.shard else "The study's command runs the rest."
        )
        yield f"Partial: {done:,} of {planned:,} runs are done. {way_out}"
    for count_of, what in (metrics, "metrics"), (len(study.curve_names), "curves"):
        if count_of > _MAX_CHARTED:
            yield f"Only the first {_MAX_CHARTED} of {count_of} {what} have figures."


def _charts(study: Study, metric: str, is_compared: bool) -> Iterator[Chart]:
    if is_compared:
        yield from paper_charts(study, metric)
    if metric not in study.kinds:
        return
    # With only named variants, the chart beside the paper's values has shown it all.
    if not (is_compared and set(study.axes) <= {VARIANT}):
        yield from sweep_charts(study, metric)
    if study.kinds[metric] == "time":
        yield from convergence_charts(study, metric)
