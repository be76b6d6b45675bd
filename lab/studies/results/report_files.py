"""The files that a report leaves in a study's folder, which must not outlast the results that they show."""

import re
from pathlib import Path

from hubbub.base.files import write_whole

REPORT_FILE = "report.html"
FIGURES_FOLDER = "figures"
_LIST_FILE = ".made-by-hubbub"  # as users may keep figures of their own there
_FIGURE = re.compile(r"[a-z0-9_-]+\.(svg|pdf)")


def remove_report(folder: Path) -> None:
    (folder / REPORT_FILE).unlink(missing_ok=True)
    if (listed := folder / FIGURES_FOLDER / _LIST_FILE).is_file():
        for name in filter(_FIGURE.fullmatch, listed.read_text(errors="replace").split()):
            listed.with_name(name).unlink(missing_ok=True)
        listed.unlink()


def save_figures(folder: Path, files: dict[str, bytes]) -> None:
    """By name, in place of those of the last report."""
    remove_report(folder)
    if files:
        (folder / FIGURES_FOLDER).mkdir(exist_ok=True)
        for name, data in {_LIST_FILE: "\n".join(files).encode(), **files}.items():
            write_whole(folder / FIGURES_FOLDER / name, data)
