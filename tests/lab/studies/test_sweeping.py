import json
from pathlib import Path

import pandas
import polars
import pytest
from pytest import approx

import hubbub
from hubbub.base.bad_input import BadInput
from hubbub.cli import main
from hubbub.commands.sweep import split_values
from hubbub.studies.results.study import load_study

STUDY = """
scenario = "race.py"
title = "Who <is> faster?"
runs = 4
seed = 10
baseline = "steady"
limit = 100
[grid]
robots = [1, 2]
[variants]
quick = { pace = 0.5, paper.time = { mean = 12.5, min = 1, max = 20 } }
steady = { paper.odd = { claim = "about half", mean = 0.5 } }
"=crawl" = { pace = 9, slow = true }
"""


def test_rows_do_not_depend_on_jobs_or_transport_and_run_repeats_them(capsys):
    words = ["sweep", "chatter", "steps=3", "positions=[[0,0],[0,1]],[[0,0],[1,0],[1,1]]", "radio.loss=0,.5"]
    assert main([*words, "--runs", "2", "--jobs", "1", "--transport", "process", "--out", "one"]) == 0
    assert main([*words, "--runs", "2", "--jobs", "2", "--out", "two"]) == 0
    assert Path("one/runs.csv").read_bytes() == Path("two/runs.csv").read_bytes()
    rows = pandas.read_csv("two/runs.csv", dtype=str).to_dict("records")
    assert sorted(row["seed"] for row in rows) == ["0"] * 4 + ["1"] * 4
    for row in rows:
        capsys.readouterr()
        settings = [f"{key}={row[key]}" for key in ("positions", "radio.loss")]
        main(["run", "chatter", "steps=3", *settings, "--seed", row["seed"], "--transport=inline", "--json"])
        assert json.loads(capsys.readouterr().out)["digest"] == row["digest"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2.5,none,true", [1, 2.5, "none", True]),
        ("a.py:A, b.py:B", ["a.py:A", "b.py:B"]),
        ("[1,[2,3]],[4]", [[1, [2, 3]], [4]]),
        ('"a,\\"]",b', ['a,"]', "b"]),
        ("{a=1,b='x,}'}", [{"a": 1, "b": "x,}"}]),
    ],
)
def test_commas_inside_brackets_and_quotes_belong_to_a_value(text, values):
    assert split_values("key", text) == values


def test_the_grid_wins_over_a_fixed_setting(quick_sweep):
    study = quick_sweep("chatter", {"radio.loss": [0, 1]}, runs=1, steps=2, radio={"loss": 0.5, "range_m": 9})
    assert [row["radio.delivered"] for row in study.rows] == [2 * 8 * 7, 0]


def test_cut_off_runs_count_in_the_median_and_in_rates_but_not_in_the_mean_time(quick_sweep):
    study = quick_sweep("race.py", {"pace": [1, 2]}, runs=9, limit=12)
    slow = study.cells[1]  # would take 2, 4, ... 18
    assert slow.outcomes == {"finished": 6, "timed_out": 3, "failed": 0}
    time = slow.summary("time")
    assert (time.mean.value, time.mean.n, time.min, time.max, time.median.value) == (7, 6, 2, 12, 10)
    assert (time.difference.value, time.difference.n) == (3.5, 6)
    assert slow.summary("odd").mean.value == approx(4 / 9)
    assert (slow.summary("late").mean.value, slow.summary("late").mean.n) == (5, 7)
    assert all(words in str(study) for words in ("finished runs", "Kaplan–Meier", "6 of 9", "44% [19%, 73%]"))


def test_a_cell_that_never_gives_a_metric_is_left_out_of_its_table_and_counted(quick_sweep):
    class Exam(hubbub.World):
        def run(self, swarm):
            yield swarm.wait(1)
            return hubbub.Findings({"passed": self.settings.robots > 1 or None, "never": None})

    text = str(quick_sweep(Exam, {"robots": [1, 2]}, runs=4))
    rows = text.partition("\npassed\n")[2].partition("\n\n")[0].splitlines()[2:]
    assert [row.split() for row in rows] == [["robots=2", "4", "100%", "[51%,", "100%]"]]
    assert "1 for passed, 2 for never." in text


def test_a_mean_says_so_when_some_runs_gave_no_value(quick_sweep):
    study = quick_sweep("race.py", runs=4)  # `late` is None on the first two seeds
    assert [study.average_name(each) for each in ("time", "odd")] == ["mean", "rate"]
    assert str(study).count("that gave one") == 1


def test_a_median_says_so_when_it_is_not_of_all_runs(quick_sweep):
    # Seed 3 fails, and the others take 1, 2, 3 and a cut-off 5.
    assert "(4 runs)" in str(quick_sweep("race.py", mishap="raise", limit=4, runs=5))
    assert "runs)" not in str(quick_sweep("race.py", limit=4, runs=5))


def test_a_varied_setting_that_changes_no_run_is_pointed_out(quick_sweep):
    assert "no effect" not in str(quick_sweep("race.py", {"limit": [2, 50]}, runs=3))
    assert "included: limit=50 and limit=60." in str(quick_sweep("race.py", {"limit": [2, 50, 60]}, runs=3))


def test_a_world_that_changes_its_settings_does_not_change_the_next_run(quick_sweep):
    class Glutton(hubbub.World):
        def run(self, swarm):
            yield swarm.wait(1)
            return hubbub.Findings({"eaten": self.settings.brief["meals"].pop()})

    assert [row["eaten"] for row in quick_sweep(Glutton, brief={"meals": [1, 2, 3]}, runs=3).rows] == [3] * 3


def test_a_study_file_crosses_variants_with_its_grid(quick_sweep):
    Path("study.toml").write_text(STUDY, encoding="utf-8-sig", newline="\r\n")
    study = quick_sweep("study.toml")
    assert [cell.runs for cell in study.cells] == [4, 4, 4, 4, 0, 0]
    quick = study.cells[1]
    assert (quick.label, quick.baseline.label) == ("quick robots=2", "steady robots=2")
    assert quick.summary("time").difference.value == -6.25  # half of the mean of 11 to 14
    assert study.cells[2].settings == {"pace": 1, "robots": 1}
    assert all(words in str(study) for words in ("0.50", "about half", "not run", "--all"))
    assert "Who &lt;is&gt;" in study._repr_html_()

    whole = quick_sweep("study.toml", slow=True)
    assert whole.folder == study.folder
    assert [row["variant"] for row in whole.rows].count("=crawl") == 8
    assert "\n'=crawl," in (whole.folder / "runs.csv").read_text()


def test_rows_load_into_pandas_and_polars_unchanged(quick_sweep):
    rows = quick_sweep("race.py", {"radio.burst": ["none", 2], "pace": [1, 0.5]}, runs=30).rows
    assert {row["radio.burst"] for row in rows} == {None, 2}
    for frame in pandas.DataFrame(rows), polars.DataFrame(rows):
        columns = " ".join(frame.columns)
        assert columns.startswith("radio.burst pace seed outcome time odd late sim_s radio.sent ")
        assert columns.endswith(" radio.out_of_range error remarks digest")
        assert frame["time"].sum() == 2 * 1.5 * 465
        assert frame["odd"].sum() == 60


def test_any_value_of_a_setting_comes_back_from_the_file(quick_sweep):
    values = [-1, "-1", "=1+1", "'=", True, 1, "", "none", [0.5], 'a,"\n', 1e-9]
    study = quick_sweep("race.py", {"brief.x": values}, runs=1)
    assert [repr(row["brief.x"]) for row in load_study(study.folder).rows] == list(map(repr, values))
    lines = (study.folder / "runs.csv").read_text().splitlines()
    assert [line.split(",")[0] for line in lines[1:3]] == ["-1", '"""-1"""']


def test_a_failed_run_is_a_row_and_the_sweep_goes_on_and_exits_1(capsys):
    assert main(["sweep", "race.py", "mishap=raise,exit", "--runs", "5", "--jobs", "1", "--out", "out"]) == 1
    rows = load_study("out").rows
    assert len(rows) == 10
    raised, exited = (row for row in rows if row["outcome"] == "failed")
    assert (raised["seed"], exited["seed"]) == (3, 3)
    assert "ValueError: tripped, and fell" in raised["error"]
    assert "exited with status 7" in exited["error"]
    assert "hubbub run race.py:Race mishap=raise --seed 3" in capsys.readouterr().out


def test_metrics_may_come_late_or_share_a_settings_name_but_must_be_numbers(quick_sweep):
    class Fickle(hubbub.World):
        def run(self, swarm):
            yield swarm.wait(1)
            return hubbub.Findings([{}, {"robots": -1, "seed": 2}, {"a": "text"}][self.settings.robots - 1])

    rows = quick_sweep(Fickle, {"robots": [1, 2, 3]}, runs=1).rows
    assert [(row["robots"], row["metric.robots"], row["metric.seed"]) for row in rows[:2]] == [
        (1, None, None),
        (2, -1, 2),
    ]
    assert "the metric a is 'text'" in rows[2]["error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"radio.loss": [0, 20]}}, "in the cell radio.loss=20, .* between 0 and 1"),
        ({"grid": {"radio.loss": [0, 0.0]}}, "radio.loss=0 is there twice"),
        ({"grid": ["pace"]}, "must be a dict"),
        ({"grid": {"pace": 3}}, "must be a list"),
        ({"grid": {"pace": []}}, "must be a list"),
        ({"grid": {"pace": range(10**12)}}, "limit is 10,000"),
        ({"grid": dict.fromkeys("abcdefghij", range(10))}, "10,000,000,000 cells"),
        ({"runs": 10**9}, "limit is 2,000,000"),
        ({"runs": None}, "--runs"),
        ({"runs": 0}, "at least 1"),
        ({"runs": "many"}, "runs: expected int"),
        ({"seed": -1}, "seed is -1"),
        ({"jobs": 0}, "jobs is 0"),
        ({"transport": "pigeon"}, "transport is 'pigeon'"),
        ({"variants": {"a": {"pace": 1}}, "pace": 2}, "variant a sets pace"),
        ({"variants": {"a": 1}}, "variants: expected a table"),
        ({"variants": {"a": {"paper.time.average": 1}}}, "paper.METRIC must be a table"),
        ({"variants": {"steady": {}}, "baseline": "stedy"}, "Did you mean steady"),
        ({"grid": {"pace": [1, 2]}, "baseline": "pace=3"}, "as in pace=1"),
        ({"out": "race.py"}, "is a file"),
        ({"out": "."}, "not a study"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(quick_sweep, options, message):
    with pytest.raises(BadInput, match=message):
        quick_sweep("race.py", **{"runs": 2} | options)
    assert [path.name for path in Path().iterdir()] == ["race.py"]


def test_a_study_file_may_have_a_colon_in_its_path(quick_sweep):
    Path("at 13:05.toml").write_text('scenario = "race.py"\nruns = 2')
    assert [row["time"] for row in quick_sweep("at 13:05.toml").rows] == [1, 2]


def test_the_settings_that_a_run_stored_can_be_swept(quick_sweep):
    result = hubbub.run("race.py", pace=3, seed=4, transport="inline", out="one")
    first, second = quick_sweep("one/settings.toml", {"limit": [1e9, 7]}, runs=1).rows
    assert (first["seed"], first["digest"], first["time"], second["time"]) == (4, result.digest, 15, 7)


def test_a_remark_keeps_its_indented_lines(quick_sweep):
    class Wordy(hubbub.World):
        def run(self, swarm):
            yield swarm.wait(1)
            return hubbub.Findings(remarks=["Stuck:\n  robot 1\n  robot 2", " and so on"])

    assert quick_sweep(Wordy, runs=1).rows[0]["remarks"] == "Stuck: robot 1 robot 2 | and so on"


def test_a_script_needs_no_main_guard_and_an_edit_to_its_robot_starts_a_new_study(start):
    script = """
import hubbub
from hubbub.studies.sweeping import sweep

COPIES = 1

class Echo(hubbub.Robot):
    def on_turn(self, turn):
        print("noise")
        return hubbub.Act(say=[0 for _ in range(COPIES)])

def report(runs):
    study = sweep("chatter", robot=Echo, steps=2, positions=[[0, 0], [0, 1]], speed_mps=0, runs=runs, jobs=1)
    print(study.folder.name.endswith("-2"), [row["heard"] for row in study.rows])
"""
    Path("script.py").write_text(script + "report(1)")
    assert start("script.py").communicate()[0] == "False [2]\n"
    Path("script.py").write_text(f"# moved down\n{script}report(2)\nCOPIES = 3\nreport(1)")
    assert start("script.py").communicate()[0] == "False [2, 2]\nTrue [6]\n"
