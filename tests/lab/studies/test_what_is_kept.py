"""Curves, radio figures, baselines, and the way back to each run."""

import shlex
from pathlib import Path

import numpy as np
import pandas
import pytest

import hubbub
from hubbub import BadInput
from hubbub.cli import main
from hubbub.settings.plan import make_plan
from hubbub.settings.toml_text import parse_setting, split_assignments
from hubbub.studies.define.definition import prepare, shipped_studies
from hubbub.studies.results.cells import Cell
from hubbub.studies.results.curves_file import HEADER


def test_each_runs_curve_is_kept_and_one_that_has_ended_keeps_its_last_value(quick_sweep):
    curve = quick_sweep("race.py", {"pace": [1, 2]}, runs=3).curve("laps")
    points, means = pandas.DataFrame(curve.rows), pandas.DataFrame(curve.means)
    assert list(points.columns) == ["pace", "seed", "time_s", "value"] and len(points) == 12
    # A run of seed s plots 0 at time 0, and (s + 1) × pace at time s + 1.
    slow = means[means.pace == 2]
    assert slow[["time_s", "mean", "runs", "going"]].to_numpy() == pytest.approx(
        np.array([[0, 0, 3, 3], [1, 2, 3, 3], [2, 10 / 3, 3, 2], [3, 4, 3, 1]])
    )
    assert (slow.low.iloc[-1], slow.high.iloc[-1]) == pytest.approx((0, 4 + 4.303 * 2 / 3**0.5), abs=1e-3)


def test_curves_of_many_different_times_share_a_bounded_grid(quick_sweep):
    (band,) = quick_sweep("race.py", runs=200).curve("laps").bands.values()
    assert len(band.times_s) <= 120 and (band.times_s[0], band.times_s[-1], band.mean[-1]) == (
        0,
        200,
        pytest.approx(100.5),
    )


def test_a_curves_file_that_was_cut_short_or_outran_its_rows_is_mended_on_resuming(quick_sweep):
    quick_sweep("race.py", runs=4, out="out")
    whole, lines = Path("out/curves.msgpack").read_bytes(), Path("out/runs.csv").read_text().splitlines(True)
    Path("out/curves.msgpack").write_bytes(whole[:-5])
    Path("out/runs.csv").write_text("".join(lines[:3]))
    assert {row["seed"] for row in hubbub.load_study("out").curve("laps").rows} == {0, 1}
    quick_sweep("race.py", runs=4, out="out")
    assert Path("out/curves.msgpack").read_bytes() == whole
    with pytest.raises(BadInput, match="Did you mean laps"):
        hubbub.load_study("out").curve("lap")
    Path("out/curves.msgpack").write_bytes(HEADER + b"\xc1" * 9)
    with pytest.raises(BadInput, match=r"curves\.msgpack is damaged"):
        hubbub.load_study("out").curve("laps")


def test_radio_figures_are_those_of_the_run_and_a_fate_that_did_not_occur_is_0(quick_sweep):
    radio = {"loss": 0.3, "airtime_s": 0.01, "tx_w": 2}
    study = quick_sweep("chatter", {"radio.muted": [False, True]}, runs=1, steps=9, radio=radio)
    (heard, muted), alone = (
        study.rows,
        hubbub.run("chatter", steps=9, radio=radio, seed=0, transport="inline").radio,
    )
    assert [heard[f"radio.{name}"] for name in ("delivered", "lost", "bits", "energy_j", "latency_s")] == [
        *map(alone["fates"].get, ("delivered", "lost")),
        *(alone["bits"], alone["energy_j"], alone["latency_s"]["mean"]),
    ]
    assert (heard["radio.muted"], heard["metric.radio.muted"], muted["radio.latency_s"]) == (False, 0, None)
    assert muted["metric.radio.muted"] > 0 and study.cells[1].summary("radio.muted").min > 0
    assert "radio, means of a run" in str(study) and list(study.metrics) == ["heard"]


def test_cells_are_compared_along_one_setting_at_a_time(quick_sweep):
    study = quick_sweep("race.py", {"pace": [1, 3], "limit": [100, 101]}, runs=3)
    last = study.cells[-1]
    assert {name: cell.label for name, cell in last.baselines.items()} == {
        "pace=1": "pace=1 limit=101",
        "limit=100": "pace=3 limit=100",
    }
    lines = [" ".join(line.split()) for line in str(study).splitlines()]
    assert "cell runs mean minus pace=1 minus limit=100" in lines
    assert "pace=3 limit=101 3 6.0 [0.0, 13.5] +4.0 [-1.0, +9.0] 0 [0, 0]" in lines
    assert last.summary("time").difference.value == 0


@pytest.mark.parametrize("name", ["B.4", "B.10", "box-controls", "invented-limits", "lessons", "meeting"])
def test_a_cells_command_has_all_the_settings_of_its_runs(name):
    (file,) = shipped_studies(f"**/{name}")
    study = prepare(file, {}, {}, True)
    for number, plan in enumerate(study.plans):
        _, _, scenario, *words = shlex.split(Cell(study.design, number, {}, {}).command(7))[:-4]
        typed = {key: parse_setting(key, text) for key, text in split_assignments(words).items()}
        assert make_plan(scenario, typed).values == plan.values


def test_a_cells_command_repeats_its_run_and_opens_its_replay(quick_sweep, monkeypatch, capsys):
    variants = {
        "odd": {"pace": 2, "brief": {"a=b": 1.0}},
        "cut": {"limit": 2.5},
        "broken": {"mishap": "raise"},
    }
    study = quick_sweep("race.py", variants=variants, runs=4)
    odd, cut, broken = study.cells
    assert (cut.seeds("timed_out"), broken.seeds("failed"), odd.slowest("time", 2)) == (
        [2, 3],
        [3],
        [(3, 8), (2, 6)],
    )
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setattr("webbrowser.open", (opened := []).append)
    for number, (cell, status) in enumerate([(odd, 0), (broken, 1)], 1):
        assert main([*shlex.split(cell.command(3))[1:], "--open"]) == status
        assert opened[-1] == Path(f"results/Race-{number}/report.html").absolute().as_uri()
    assert study.rows[9]["digest"] in capsys.readouterr().out


def test_a_sweep_that_adds_runs_removes_the_figures_of_the_old_ones_and_no_others(quick_sweep):
    hubbub.report(quick_sweep("chatter", {"radio.loss": [0, 0.5]}, steps=2, runs=1, out="out").folder)
    Path("out/figures/mine.svg").touch()
    quick_sweep("chatter", {"radio.loss": [0, 0.5]}, steps=2, runs=1, out="out")
    assert Path("out/figures/heard-by-radio-loss.pdf").exists()
    quick_sweep("chatter", {"radio.loss": [0, 0.5]}, steps=2, runs=2, out="out")
    assert [path.name for path in Path("out/figures").iterdir()] == ["mine.svg"]
    assert not Path("out/report.html").exists()
