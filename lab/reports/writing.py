"""Finds what a folder holds, and writes its report."""

import math
from os import PathLike
from pathlib import Path

from hubbub.base.bad_input import BadInput
from hubbub.base.files import write_whole
from hubbub.broker.record.trace import TRACE_FILE
from hubbub.reports.charts.backend import load_matplotlib
from hubbub.reports.replay.page import replay_page
from hubbub.reports.stored_run import Window, what_is_there
from hubbub.studies.define.design import STUDY_FILE
from hubbub.studies.results.report_files import REPORT_FILE
from hubbub.studies.results.study import is_study, study_folders
lazy from hubbub.reports.replay.animation import animate
lazy from hubbub.reports.study_page import study_page

GIF_FILE = "replay.gif"


def report(
    folder: str | PathLike[str], gif: bool = False, *, from_s: float = 0.0, until_s: float = math.inf
) -> Path:
    """Write report.html into the folder of a run, a sweep or a replication, and return its path.

    For a run, `gif` also writes replay.gif, and `from_s` and `until_s` narrow both to a part of it.
    """
    folder, window = Path(folder), Window(from_s, until_s)
    if (folder / TRACE_FILE).is_file():
        page, data = replay_page(folder, window)
        if gif:
            write_whole(folder / GIF_FILE, animate(data, whole=window != Window()))
    elif studies := [folder] if is_study(folder) else study_folders(folder):
        if gif or window != Window():
            raise BadInput(
                f"{folder} holds a study, but --gif, --from and --until are for one run. "
                "Store one with `hubbub run --out`."
            )
        load_matplotlib()  # only studies need it
        page = study_page(folder, studies)
    else:
        raise BadInput(
            f"{folder} {what_is_there(folder, f'{TRACE_FILE} or {STUDY_FILE}')}. "
            "Give the --out folder of `hubbub run`, `sweep` or `replicate`."
        )
    write_whole(folder / REPORT_FILE, page)
    return folder / REPORT_FILE
