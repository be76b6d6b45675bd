"""Runs the cells of Yanco's thesis, and writes the tables of yanco.md and yanco-cells.md from the results."""

import re
import tomllib
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

import hubbub
from hubbub.studies.replication import papers
from hubbub.studies.results.stored import Cell

DOCS = Path(__file__).parent
STUDIES = papers()["yanco"]
LONG_ITERATIONS = 100_000  # a long cell's mean in the thesis is above this
LONG_RUNS = 10
TOLERANCE = 0.15
THESIS_RUNS = 100


def run(folder: Path, long: bool, jobs: int | None) -> None:
    """The 92 shorter cells or the 8 long ones, cheapest first. The same call resumes."""
    if not long:
        hubbub.replicate("yanco", out=folder, jobs=jobs)
    variants = {table: tomllib.loads(path.read_text())["variants"] for table, path in STUDIES.items()}
    slow_cells = [
        (cell["paper"]["iterations"]["mean"], table, name)
        for table in STUDIES
        for name, cell in variants[table].items()
        if cell.get("slow")
    ]
    for mean, table, name in sorted(slow_cells):
        if (mean > LONG_ITERATIONS) == long:
            only = {other: cell | {"slow": other != name} for other, cell in variants[table].items()}
            runs = LONG_RUNS if long else None
            hubbub.sweep(STUDIES[table], variants=only, runs=runs, out=folder / table, jobs=jobs)


def mean_ratio(cell: Cell) -> float | None:
    iterations = cell.values("iterations")
    return iterations.mean() / cell.paper["iterations"].mean if len(iterations) else None


def fits(cell: Cell) -> bool:
    ratio = mean_ratio(cell)
    return ratio is not None and abs(ratio - 1) <= TOLERANCE


def cut_off_share(cell: Cell) -> float:
    return 1 - cell.outcomes["finished"] / cell.runs


def cell_row(table: str, cell: Cell) -> list[str]:
    thesis, ratio = cell.paper["iterations"], mean_ratio(cell)
    discarded = thesis.unconverged or 0
    ours = "" if cell.runs else "not run"
    if ratio is not None:
        mean = cell.summary("iterations").mean
        decimals = 1 if mean.value < 100 else 0
        ours = f"{mean.value:,.{decimals}f}"
        if mean.high is not None:
            ours += f" ± {mean.high - mean.value:,.{decimals}f}"
    return [
        table,
        cell.variant,
        str(cell.runs),
        ours,
        f"{thesis.mean:,.{1 if thesis.mean < 100 else 0}f}",
        "" if ratio is None else f"{ratio:.2f}" if fits(cell) else f"**{ratio:.2f}**",
        f"{cut_off_share(cell):.0%}" if cell.runs and cut_off_share(cell) else "",
        f"{discarded / (discarded + THESIS_RUNS):.0%}" if discarded else "",
    ]


def summary_row(table: str, title: str, cells: list[Cell]) -> list[str]:
    begun = [cell for cell in cells if cell.runs]
    ratios = [ratio for ratio in map(mean_ratio, cells) if ratio is not None]
    return [
        table,
        title,
        f"{len(begun)} of {len(cells)}",
        str(sum(map(fits, cells))),
        f"{min(ratios):.2f}–{max(ratios):.2f}" if ratios else "",
        f"{max(map(cut_off_share, begun), default=0):.0%}",
    ]


def markdown(columns: list[str], rows: list[list[str]]) -> str:
    rule = ["---"] * 2 + ["---:"] * (len(columns) - 2)
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, rule, *rows])


def fill_in(page: str, text: str) -> None:
    path = DOCS / page
    before, _, after = re.split(r"(?s)(?<=<!-- generated -->\n)(.*)(?=<!-- end -->)", path.read_text("utf-8"))
    path.write_text(f"{before}\n{text}\n\n{after}", "utf-8")


def write(folder: Path) -> None:
    studies = {table: hubbub.load_study(folder / table) for table in STUDIES}
    cells = [(table, cell) for table, study in studies.items() for cell in study.cells]
    columns = ["Table", "Cell", "Runs", "Our mean", "Thesis's", "Ratio", "Cut off", "Thesis's"]
    fill_in("yanco-cells.md", markdown(columns, [cell_row(table, cell) for table, cell in cells]))

    rows = [summary_row(table, study.title, study.cells) for table, study in studies.items()]
    rows.append(summary_row("All", "", [cell for _, cell in cells]))
    columns = ["Table", "Experiment", "Cells run", "Within 15%", "Our mean ÷ the thesis's", "Most cut off"]
    by_runs = sorted(Counter(cell.runs for _, cell in cells).items(), reverse=True)
    counts = ", ".join(f"{count} with {runs or 'no'} runs" for runs, count in by_runs)
    spare = [row for row in studies["5.2"].rows if row["variant"] == "two spare signals"]
    used = Counter(row["signals_used"] for row in spare)
    fill_in(
        "yanco.md",
        f"{markdown(columns, rows)}\n\nCells: {counts}.\n\n"
        f"Given four signals where two are enough (table 5.2), our {len(spare)} teams used two,\n"
        f"three and four in {used[2]}, {used[3]} and {used[4]} runs. The thesis's did in 16, 70 and 14.",
    )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "run-long", "write"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, help="runs at once; by default, one a core")
    arguments = parser.parse_args()
    if arguments.action == "write":
        write(arguments.folder)
    else:
        run(arguments.folder, arguments.action == "run-long", arguments.jobs)
