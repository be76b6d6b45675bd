"""Charts of studies whose rows are written here, so that what they must show is known."""

import io
import math
from base64 import b64encode
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

import hubbub
from hubbub.reports.charts.convergence import convergence_charts
from hubbub.reports.charts.papers import agreement_charts, paper_charts
from hubbub.reports.charts.plotting import house_style, saved
from hubbub.reports.charts.sweeps import sweep_charts
from hubbub.studies.define.design import CellDesign, Design, Paper, write_design
from hubbub.studies.results.agreement import verdict
from hubbub.studies.results.rows import Layout, Row
from hubbub.studies.results.study import load_study

LIMIT_S = 1000


def outcome(time_s):
    return "timed_out" if time_s == LIMIT_S else "finished" if time_s == time_s else "failed"


def write_study(folder, cells, times_s, metric="time_s"):
    """A cell's runs take these times, and those that take `LIMIT_S` were cut off. NaN is a failure."""
    keys = list(cells[0].settings)
    axes = ["variant"] * bool(cells[0].variant) + keys
    named = {"title": "A study", "scenario": "nowhere", "seed": 0, "settings": {}, "keys": keys, "axes": axes}
    design = Design(**named, baseline={}, censored=[metric], show=[], code={}, cells=cells)
    layout = Layout(design, [metric])
    rows = [
        Row(cell, seed, outcome(time_s), {metric: time_s}, digest="0" * 32)
        for cell, own in enumerate(times_s)
        for seed, time_s in enumerate(own)
    ]
    folder.mkdir(exist_ok=True)
    write_design(folder, design)
    (folder / "runs.csv").write_bytes(layout.header + b"".join(map(layout.line, rows)))
    return load_study(folder)


def grid(folder, times_s):
    cells = [
        CellDesign({"robots": robots, "range_m": range_m}, 3) for robots in (2, 3) for range_m in (1, 2, 4)
    ]
    return write_study(folder, cells, times_s)


def with_paper(folder):
    cells = [
        CellDesign({}, 3, f"{mean} s", {"time_s": Paper(mean, mean - 1, mean + 1)}) for mean in (3, 30, 300)
    ]
    cells.append(CellDesign({}, 0, "slow", {"time_s": Paper(3000)}, slow=True))
    return write_study(folder, cells, [[1, 2, 3], [10, 20, 30], [100, 300, LIMIT_S]])


def notes(chart):
    return " ".join(chart.figure.get_supxlabel().split())


def points(axes, marker):
    return [
        point for line in axes.lines if line.get_marker() == marker for point in line.get_xydata().tolist()
    ]


def test_a_grid_gets_means_with_intervals_and_a_heat_map(tmp_path):
    study = grid(tmp_path, [[mean - 1, mean, mean + 1] for mean in (5, 6, 7, 50, 60, 700)])
    lines, heat_map = (chart.figure.axes[0] for chart in sweep_charts(study, "time_s"))
    assert (lines.get_xlabel(), lines.get_ylabel(), lines.get_yscale()) == (
        "range (m)",
        "time (s), mean",
        "log",
    )
    assert (points(lines, "o"), points(lines, "s")) == (
        [[1, 5], [2, 6], [4, 7]],
        [[1, 50], [2, 60], [4, 700]],
    )
    margin = 4.303 / 3**0.5  # Student's t with 2 degrees of freedom
    assert [y for _, y in points(lines, "_")[:2]] == pytest.approx([5 - margin, 5 + margin], abs=1e-3)
    assert heat_map.collections[0].get_array().tolist() == [[5, 6, 7], [50, 60, 700]]
    assert (heat_map.get_xlabel(), heat_map.get_ylabel()) == ("range (m)", "robots")


@pytest.mark.parametrize(("least", "yscale"), [([0, 0, 0.03], "linear"), ([0.009, 0.01, 0.011], "log")])
def test_shares_get_no_log_scale_if_an_interval_reaches_zero(tmp_path, least, yscale):
    lines, _ = sweep_charts(grid(tmp_path, [[0.8, 0.9, 1]] * 5 + [least]), "time_s")
    assert lines.figure.axes[0].get_yscale() == yscale


def test_cut_off_runs_are_not_passed_off_as_finished(tmp_path):
    study = grid(tmp_path, [[100, 200, LIMIT_S]] * 5 + [[100, LIMIT_S, LIMIT_S]])
    lines, heat_map = sweep_charts(study, "time_s")
    assert lines.figure.axes[0].get_ylabel() == "time (s), median" and "lower bound" in notes(lines)
    assert [text.get_text() for text in heat_map.figure.axes[0].texts] == ["200"] * 5 + [">1,000"]
    (curves,) = convergence_charts(study, "time_s")
    assert points(curves.figure.axes[0], "x")[-1] == [LIMIT_S, pytest.approx(1 / 3)]
    assert "2 of 3 cut off" in curves.figure.legends[0].texts[-1].get_text()


def test_a_setting_that_is_none_or_a_number_still_gets_lines(tmp_path):
    cells = [CellDesign({"burst": burst}, 1, name) for name in "ab" for burst in (None, 5, 20)]
    lines, _ = sweep_charts(write_study(tmp_path, cells, [[time_s] for time_s in range(1, 7)]), "time_s")
    axes = lines.figure.axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["none", "5", "20"]
    assert points(axes, "s") == [[0, 4], [1, 5], [2, 6]]


def test_a_curve_counts_only_the_runs_that_are_on_it(tmp_path):
    study = write_study(tmp_path, [CellDesign({}, 4)], [[100, 200, LIMIT_S, None]])
    (curves,) = convergence_charts(study, "time_s")
    assert "1 of 3 cut off" in curves.figure.legends[0].texts[0].get_text()


def test_the_papers_values_stand_beside_ours(tmp_path):
    study = with_paper(tmp_path)
    axes = next(paper_charts(study, "time_s")).figure.axes[0]
    assert [x for x, _ in points(axes, "o")] == [2, 20, 200]
    assert [x for x, _ in points(axes, "D")] == [3, 30, 300, 3000]
    assert [text.get_text() for text in axes.texts] == [
        "3 s",
        "30 s",
        "300 s (1 of 3 cut off)",
        "slow (not run)",
    ]
    (agreement,) = agreement_charts({"A": study})
    assert points(agreement.figure.axes[0], "o") == [[3, 2], [30, 20], [300, 200]]
    assert "1 of 4 cells" in notes(agreement) and "(1) A, 3 s; (2) A, 30 s; (3) A, 300 s" in notes(agreement)


@pytest.mark.slow
def test_a_replication_saves_every_figure_as_svg_and_pdf(tmp_path):
    with_paper(tmp_path / "B.1")
    page = hubbub.report(tmp_path).read_text()
    for stem in (
        "figures/time_s-agreement",
        "B.1/figures/time_s-beside-paper",
        "B.1/figures/time_s-convergence",
    ):
        assert ElementTree.parse(tmp_path / f"{stem}.svg").getroot().tag.endswith("svg")
        pdf = (tmp_path / f"{stem}.pdf").read_bytes()
        assert b64encode(pdf).decode() in page
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    assert ">3,000</td>" in page and "Partial" not in page


@pytest.mark.parametrize(("times_s", "done"), [([], 0), ([[1, 2, 3], [4]], 4)])
def test_a_partial_sweep_gets_a_report_of_what_is_there(tmp_path, times_s, done):
    grid(tmp_path, times_s)
    page = hubbub.report(tmp_path).read_text()
    assert f"Partial: {done} of 18 runs" in page and ("<img" in page) == bool(done)


def test_a_metrics_name_cannot_lead_out_of_the_figures_folder(tmp_path):
    write_study(tmp_path / "study", [CellDesign({}, 2)], [[1, 2]], metric="../../$x^\x01")
    hubbub.report(tmp_path / "study")
    figures = list(tmp_path.rglob("*.svg"))
    assert {path.parent for path in figures} == {tmp_path / "study" / "figures"}
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in figures)


def test_a_gif_of_a_study_is_refused(tmp_path):
    grid(tmp_path, [])
    with pytest.raises(hubbub.BadInput, match="are for one run"):
        hubbub.report(tmp_path, gif=True)


def test_a_figure_says_which_cells_failed_were_not_run_or_are_one_run(tmp_path):
    study = grid(tmp_path, [[1, 2, 3], [math.nan] * 3, [5], [1, math.nan, 3], [2, 3, 4]])
    lines, heat_map = sweep_charts(study, "time_s")
    for chart in lines, heat_map, *convergence_charts(study, "time_s"):
        assert "All runs failed, so not drawn: robots=2 range_m=2." in notes(chart)
        assert "Not run, so not drawn: robots=3 range_m=4. Leaves out 1 failed run." in notes(chart)
    axes = lines.figure.axes[0]
    assert points(axes, "x") == [[4, 5]] and "A × is one run" in notes(lines)
    assert math.isnan(axes.lines[0].get_ydata()[1])  # the line does not bridge the gap
    assert [text.get_text() for text in heat_map.figure.axes[0].texts] == [
        "2",
        "failed",
        "×5",
        "2",
        "3",
        "not\nrun",
    ]


def test_a_zero_among_decades_gets_a_step_of_its_own(tmp_path):
    cells = [CellDesign({"loss": loss}, 2) for loss in (0, 0.0001, 0.001, 0.01, 0.1)]
    (chart,) = sweep_charts(write_study(tmp_path, cells, [[1, 2]] * 5), "time_s")
    axes = chart.figure.axes[0]
    assert (axes.get_xscale(), axes.get_xticks().tolist()) == (
        "log",
        pytest.approx([1e-5, 1e-4, 1e-3, 1e-2, 1e-1]),
    )
    assert axes.get_xticklabels()[0].get_text() == "0" and "0 is not to scale" in notes(chart)


@pytest.mark.parametrize(("values", "ends"), [((0.975, 1), (0, 1)), ((975, 999), (0, 999))])
def test_a_heat_maps_colours_start_from_zero(tmp_path, values, ends):
    _, chart = sweep_charts(grid(tmp_path, [[value] for value in values * 3]), "time_s")
    assert chart.figure.axes[0].collections[0].get_clim() == ends


def long_names(folder):
    names = [
        f"a rather long name, which all these variants have in common: radio.loss=0.0{each}"
        for each in range(8)
    ]
    cells = [CellDesign({}, 3, name, {"time_s": Paper(5, 1, 9)}) for name in names]
    return names, write_study(folder, cells, [[1, 2, LIMIT_S]] * 8)


def test_a_legend_keeps_every_entry_whole_and_tells_them_apart(tmp_path):
    names, study = long_names(tmp_path)
    (chart,) = convergence_charts(study, "time_s")
    labels = [" ".join(text.get_text().split()) for text in chart.figure.legends[0].texts]
    assert labels == [f"{name} (1 of 3 cut off)" for name in names]


@pytest.mark.slow
def test_at_a_columns_width_all_lettering_is_text_of_7_pt_or_more_and_inside_the_figure(tmp_path):
    _, named = long_names(tmp_path / "named")
    with house_style():
        charts = [
            *sweep_charts(grid(tmp_path, [[1, 200, 300]] * 5), "time_s"),
            *agreement_charts({"A": named}),
        ]
        for draw in sweep_charts, convergence_charts, paper_charts:
            charts += draw(named, "time_s")
        for chart in charts:
            files, sizes_pt = saved(chart.figure), []
            (page,) = PdfReader(io.BytesIO(files["pdf"])).pages
            page.extract_text(
                visitor_text=lambda text, *font, sizes_pt=sizes_pt: text.strip() and sizes_pt.append(font[-1])
            )
            assert float(page.mediabox.width) == pytest.approx(3.3 * 72) and min(sizes_pt) >= 7
            assert "95%" in "".join(ElementTree.fromstring(files["svg"]).itertext()) or "heat" in chart.name
            box, whole = chart.figure.get_tightbbox(), chart.figure.bbox_inches.padded(0.01)
            assert whole.contains(*box.min) and whole.contains(*box.max), chart.name


@pytest.mark.parametrize(
    ("paper", "times_s", "expected"),
    [
        (Paper(100), [113, 114, 115], "yes"),
        (Paper(100), [120, 121, 122], "NO"),
        (Paper(100), [60, 120, 180], "unsure"),
        (Paper(100, unconverged=100), [100] * 30, "NO"),
        (Paper(100, unconverged=100), [100, LIMIT_S] * 15, "yes"),
        (Paper(claim="20 to 25", min=20, max=25), [11, 12, 13], "NO"),
        (Paper(claim="over 10", min=10), [11, 12, 13], "yes"),
        (Paper(claim="fast"), [11, 12, 13], ""),
    ],
)
def test_a_cell_agrees_with_a_paper_within_15_percent_or_by_meeting_its_claim(
    tmp_path, paper, times_s, expected
):
    study = write_study(tmp_path, [CellDesign({}, len(times_s), "a", {"time_s": paper})], [times_s])
    assert verdict(study.cells[0], "time_s") == expected
