"""What a release stored opens, whole. Its own reading of each file, under as-read/, is the truth."""

import gzip
import html
import json
import shutil
import tomllib
from pathlib import Path

import pytest
from manual import write_files
from releases import RELEASES, upgraded_manual

import hubbub
from hubbub.broker.trace_reader import Frames, TraceReader
from hubbub.cli import main
from hubbub.scenarios.asrl.measures import cross_play


def stored(pattern):
    """Parameters for a test: each release, with each of its folders that hold such a file."""
    return [
        pytest.param(
            release, file.parent.relative_to(release), id=str(file.parent.relative_to(release.parent))
        )
        for release in RELEASES
        for file in sorted(release.glob(pattern))
    ]


each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
each_run = pytest.mark.parametrize(("release", "folder"), stored("runs/*/summary.json"))


@pytest.fixture(autouse=True)
def in_a_copy(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy"))
    write_files(Path(), upgraded_manual(release))


def read_json(path):
    return json.loads(Path(path).read_bytes())


def as_read(name):
    return gzip.decompress(Path("as-read", name).read_bytes())


def narrowed(value, like):
    """The value without the keys that `like` lacks: a later version may give more, but nothing less."""
    if isinstance(value, dict) and isinstance(like, dict):
        return {key: narrowed(value[key], like[key]) for key in value if key in like}
    if isinstance(value, list) and isinstance(like, list) and len(value) == len(like):
        return list(map(narrowed, value, like))
    return value


def as_row(entry):
    return [entry["cue"], entry.get("context", 0), entry.get("seen", -1), *entry["outputs"]]


@each_run
def test_a_trace_prints_every_value_that_it_did(folder, capsys):
    assert main(["trace", str(folder)]) == 0
    lines = list(map(json.loads, capsys.readouterr().out.splitlines()))
    expected = list(map(json.loads, as_read(f"{folder.name}.jsonl.gz").splitlines()))
    assert len(lines) == len(expected)
    for line, old in zip(lines, expected):
        assert narrowed(line, old) == old


@each_run
def test_a_traces_frames_add_up_to_its_summarys_fates(folder):
    summary, fates = read_json(folder / "summary.json"), {}
    for record in TraceReader(folder / "trace.msgpack"):
        for frame in record.frames if isinstance(record, Frames) else ():
            for robot in set(range(summary["settings"]["robots"])) - {frame.sender}:
                fates[frame.fate(robot)] = fates.get(frame.fate(robot), 0) + 1
    assert fates == {fate: count for fate, count in summary["radio"]["fates"].items() if count}


@each_run
def test_a_runs_report_shows_its_summary(folder):
    shutil.rmtree("examples")  # a report needs none of the user's code
    summary = read_json(folder / "summary.json")
    page = html.unescape(hubbub.report(folder).read_text(encoding="utf-8"))
    texts = [summary[key] for key in ("digest", "outcome", "command")] + [summary["error"] or ""]
    texts += [*summary["remarks"], *summary["metrics"]]
    texts += [f"{value:.4g}" for value in summary["metrics"].values() if type(value) is float]
    assert [text for text in texts if text not in page] == []


@each_run
def test_a_runs_settings_run_again(folder):
    """The numbers may differ now, and a setting may be gone. Every other setting must keep its value."""
    summary = read_json(folder / "summary.json")
    try:
        result = hubbub.run(folder / "settings.toml", transport="inline")
    except hubbub.RunFailed as failure:
        result = failure.result
    assert (result.scenario, result.seed) == (summary["scenario"], summary["seed"])
    assert (result.outcome == "failed") == (summary["outcome"] == "failed") and result.turns > 0
    settings = json.loads(json.dumps(result.settings))
    assert narrowed(settings, summary["settings"]) == narrowed(summary["settings"], settings)
    for gone in summary["settings"].keys() - settings.keys():
        assert any(gone in remark for remark in result.remarks)


@each_release
@pytest.mark.parametrize(
    ("scenario", "folder", "settings"),
    [
        ("asrl", "runs/asrl", {"robots": 3, "concepts": 2}),
        ("asrl", "runs/asrl-phrases", {"robots": 2, "slots": [2, 2], "reinforcement": "word"}),
        ("box-pushing", "runs/box-pushing", {"test_poses": 1}),
        ("foraging", "runs/foraging", {"minutes": 0, "pucks": 0}),
    ],
    ids=["asrl", "asrl-phrases", "box-pushing", "foraging"],
)
def test_robots_that_load_stored_tables_hold_every_entry(scenario, folder, settings):
    result = hubbub.run(scenario, load=folder, seed=9, transport="inline", out="again", **settings)
    held, tables = result.learned, read_json(f"{folder}/learned.json")["learned"]
    if scenario == "box-pushing":
        assert result.settings["keep_order"]
        held, tables = [robot["best"] for robot in held], tables["robots"]
    if scenario == "asrl":
        tables = [
            {name: list(map(as_row, table)) for name, table in each.items()} for each in tables["robots"]
        ]
    assert narrowed(held, tables) == tables
    assert scenario != "asrl" or cross_play(folder, "again") == 1


@pytest.mark.parametrize(("release", "folder"), stored("**/study.json"))
def test_a_study_has_the_rows_and_estimates_that_it_had(folder):
    study, expected = hubbub.load_study(folder), json.loads(as_read("studies.json.gz"))[folder.as_posix()]
    assert study.title == expected["title"]
    assert narrowed(study.rows, expected["rows"]) == expected["rows"]
    for cell, summaries in zip(study.cells, expected["cells"], strict=True):
        for metric, old in summaries.items():
            # Intervals now end at what is possible, and a median of an even number lies midway.
            summary = cell.summary(metric)
            assert summary.mean.value == pytest.approx(old["mean"][0]) and summary.mean.n == old["mean"][3]
            if summary.mean.n > 1:
                assert old["mean"][1] - 1e-6 <= summary.mean.low <= summary.mean.high <= old["mean"][2] + 1e-6
            assert (summary.median and summary.median.low) == (old["median"] and old["median"][1])
            if len(study.axes) == 1 or study.design.baseline:
                difference = summary.difference and summary.difference.value
                assert difference == (old["difference"] and pytest.approx(old["difference"][0])), metric


@each_release
@pytest.mark.parametrize("name", ["study", pytest.param("replication", marks=pytest.mark.slow)])
def test_a_studys_report_shows_its_cells_and_the_papers_figures(name):
    designs = list(map(read_json, Path(name).rglob("study.json")))
    page = html.unescape(hubbub.report(name).read_text(encoding="utf-8"))
    cells = [cell for design in designs for cell in design["cells"] if not cell.get("slow")]
    texts = [design["title"] for design in designs] + [cell["variant"] for cell in cells]
    texts += [f"{cell['paper']['iterations']['max']:,.0f}" for cell in cells if cell.get("paper")]
    assert [text for text in texts if text not in page] == []
    assert list(Path(name).rglob("*.svg"))


@each_release
def test_a_study_file_runs_again():
    study = hubbub.sweep("study.toml", runs=1, jobs=1, out="again")
    variants = tomllib.loads(Path("study.toml").read_text())["variants"]
    failed = {row["variant"]: row["outcome"] == "failed" for row in study.rows}
    assert failed == {name: name == "broken" for name in variants if not variants[name].get("slow")}


@pytest.mark.parametrize("release", RELEASES[:1], ids=lambda path: path.name)
def test_a_stored_setting_that_is_gone_is_dropped_with_a_remark_by_a_run_and_by_a_sweep(release, tmp_path):
    stored = (release / "runs/asrl/settings.toml").read_text()
    (file := tmp_path / "settings.toml").write_text(stored.replace("[radio]\n", "[radio]\nhum = 1\n"))
    remark = "radio.hum is no longer a setting, and was dropped."
    assert remark in hubbub.run(file, max_iterations=5, transport="inline").remarks
    study = hubbub.sweep(
        file, {"radio.loss": [0, 0.1]}, max_iterations=5, runs=1, jobs=1, out=tmp_path / "study"
    )
    assert remark in str(study)
