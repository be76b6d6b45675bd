from pathlib import Path

import pytest

from hubbub.base.bad_input import BadInput
from hubbub.cli import main
from hubbub.studies import replication
from hubbub.studies.define.definition import prepare, shipped_studies
from hubbub.studies.results.study import load_study, study_folders

TABLE = """
scenario = "race.py"
title = "Laps"
runs = 100
limit = 6
[variants]
trot = { pace = 2, paper.time = { mean = 8.0, min = 1, max = 1234, unconverged = 0 } }
crawl = { pace = 50, slow = true, paper.time = { mean = 5000.5 } }
"""
CLAIM = """
scenario = "race.py"
runs = 100
[variants]
coin = { paper.odd = { claim = "over 85%", mean = 0.85 } }
"""


@pytest.fixture
def a_paper(monkeypatch):
    files = {Path("smith/T.10.toml"): CLAIM, Path("smith/T.2.toml"): TABLE}
    Path("smith").mkdir()
    for path, text in files.items():
        path.write_text(text)
    monkeypatch.setattr(replication, "shipped_studies", lambda pattern: list(files))


def test_our_figures_stand_beside_the_papers_and_slow_cells_wait_for_all(a_paper, capsys):
    assert main(["replicate", "smith", "--runs", "4", "--jobs", "1"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    # Runs take 2, 4, 6 and a cut-off 8; the margin is 4.303 × 2 / √3.
    assert "trot 4 4.0 [0.0, 9.0] 2 6 1 5 8 1 1,234 0 0.50 unsure" in lines
    assert "crawl not run 5,000" in lines
    assert "coin 4 50% [15%, 85%] over 85%" in lines
    assert study_folders(Path("results/smith")) == [Path("results/smith/T.2"), Path("results/smith/T.10")]

    assert main(["replicate", "smith", "t.2", "--runs", "4", "--jobs", "1", "--all"]) == 0
    printed = capsys.readouterr()
    assert "8 runs, 4 of them done already" in printed.err
    assert "not run" not in printed.out
    assert load_study("results/smith/T.2").outcomes == {"finished": 3, "timed_out": 5, "failed": 0}


def test_too_few_runs_are_pointed_out_though_the_first_cell_is_slow(a_paper, quick_sweep):
    Path("smith/T.2.toml").write_text(TABLE.replace("[variants]", "[variants]\nidle = { slow = true }"))
    study = quick_sweep("smith/T.2.toml", runs=1)
    assert (
        "fewer runs a cell than their files ask for: T.2." in list(replication.shortfalls({"T.2": study}))[-1]
    )


@pytest.mark.parametrize(
    ("words", "message"), [(["smyth"], "Did you mean smith"), (["smith", "U"], "Choose from T.2, T.10")]
)
def test_an_unknown_paper_or_study_is_refused_with_the_choices(a_paper, words, message):
    with pytest.raises(BadInput, match=message):
        replication.replicate(*words)


@pytest.mark.parametrize("path", shipped_studies("**/*"), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_shipped_study_is_valid_and_found_by_name(path):
    scenario, _, study = path.as_posix().rpartition("/scenarios/")[2].partition("/studies/")
    name = f"{scenario.replace('_', '-')}/{study.removesuffix('.toml')}"
    assert prepare(name, {}, {}, slow=True).design.title != path.stem


def test_no_two_studies_of_a_paper_share_a_name():
    assert sum(map(len, replication.papers().values())) == len(shipped_studies("*/*"))
