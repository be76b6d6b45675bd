"""A replication's page, mailed on its own, in Chromium and in Firefox."""

import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import hubbub
from hubbub.cli import main


@pytest.fixture(scope="module")
def mailed(tmp_path_factory):
    """The page, and the study that it is of. B.5 is far from the thesis's figures."""
    folder = tmp_path_factory.mktemp("yanco")
    with ThreadPoolExecutor(1) as executor:
        options = {"runs": 4, "out": folder / "B.5", "executor": executor}
        variants = {"2 concepts": {"concepts": 2, "paper.iterations": {"mean": 526, "min": 1, "max": 9876}}}
        variants["3 concepts"] = {"concepts": 3, "max_iterations": 90, "paper.iterations": {"mean": 90}}
        study = hubbub.sweep("asrl", variants=variants, robots=2, watch="previous", **options)
    page = shutil.move(hubbub.report(folder), tmp_path_factory.mktemp("inbox") / "report.html")
    return page, study


def test_it_names_its_paper_says_that_it_is_partial_and_marks_what_disagrees(web, mailed):
    web.visit(mailed[0])
    assert "Yanco, Robot Communication" in web.text(".citation")
    assert "This replication is partial. It lacks 12 of the 13 studies" in web.text(".note")
    assert web.texts("tr[data-agrees=NO] td:first-child") == ["2 concepts", "3 concepts"]
    assert web.value("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 3


def test_its_figures_can_be_saved_without_the_studys_folder(web, mailed):
    page, study = mailed
    for suffix in "svg", "pdf":
        stored = study.folder / f"figures/iterations-beside-paper.{suffix}"
        assert web.visit(page).download(f"a[download$='.{suffix}']") == stored.read_bytes()


def test_on_a_phone_the_papers_columns_are_in_sight(web, mailed):
    web.visit(mailed[0], width=400)
    cell = web['td[data-column="paper\'s\\a max"]']
    assert cell.text == "9,876" and cell.rect["x"] + cell.rect["width"] <= web.value("innerWidth") <= 500
    assert web.value("document.documentElement.scrollWidth <= innerWidth")


def test_the_command_of_a_chosen_seed_repeats_that_run(web, mailed, tmp_path, monkeypatch, capsys):
    page, study = mailed
    web.visit(page)[".ways summary"].click()
    assert web.text(".way:last-child .seeds").split() == [
        "cut",
        "off:",
        *map(str, study.cells[1].seeds("timed_out")),
    ]
    web[".way:last-child .seeds button:last-of-type"].click()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    assert main(shlex.split(web.text(".way:last-child .command"))[1:]) == 0
    assert study.rows[2 * study.cells[1].seeds("timed_out")[-1] + 1]["digest"] in capsys.readouterr().out
    web.visit(tmp_path / "results/asrl-1/report.html").until("document.body.dataset.ready !== undefined")
