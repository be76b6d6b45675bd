import json
import os
import resource
import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from real_processes import is_gone, wait_for

from hubbub.base.bad_input import BadInput
from hubbub.studies.results.study import load_study
from hubbub.studies.sweeping import sweep

RUNS = Path("out/runs.csv")
HANGING = ["-m", "hubbub", "sweep", "race.py", "mishap=hang", "--runs", "6", "--jobs", "1", "--out", "out"]


def hanging_pids():
    return {int(path.name.removeprefix("hanging-")) for path in Path().glob("hanging-*")}


def seeds_stored():
    return [row["seed"] for row in load_study("out").rows]


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_keeps_its_rows_leaves_no_worker_and_resumes(quick_sweep, start, blow):
    process = start(*HANGING, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    (worker,) = wait_for(hanging_pids)
    wait_for(lambda: seeds_stored() == [0, 1, 2])
    with pytest.raises(BadInput, match="another sweep is writing"):
        quick_sweep("race.py", mishap="hang", runs=6, out="out")
    process.send_signal(blow)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if blow == signal.SIGINT else -blow)
    wait_for(lambda: is_gone(worker))
    Path("go").touch()
    quick_sweep("race.py", mishap="hang", runs=6, out="out")
    assert seeds_stored() == list(range(6))


def test_a_run_whose_worker_is_killed_from_outside_does_not_fail(start):
    process = start(*HANGING)
    (worker,) = wait_for(hanging_pids)
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: is_gone(worker))
    Path("go").touch()
    assert process.wait() == 0
    assert seeds_stored() == list(range(6))


def test_a_full_disk_stops_the_sweep_and_loses_nothing(quick_sweep, start):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    words = ["-B", "-m", "hubbub", "sweep", "race.py", "--runs", "60", "--jobs", "1", "--out", "out"]
    process = start(*words, preexec_fn=limit_files)
    assert "the same command finishes the rest" in process.communicate()[1]
    assert process.returncode == 1
    assert RUNS.stat().st_size == 2000
    assert 20 < len(seeds_stored()) < 60
    for out in "out", "undisturbed":
        quick_sweep("race.py", runs=60, out=out)
    assert RUNS.read_bytes() == Path("undisturbed/runs.csv").read_bytes()


def test_a_broken_executor_blames_no_run():
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as executor,
        pytest.raises(OSError, match="workers are gone"),
    ):
        sweep("race.py", mishap="exit", runs=6, out="out", executor=executor)
    assert load_study("out").outcomes["failed"] == 0
    assert seeds_stored()[0] == 0


def test_wherever_the_last_line_is_torn_its_run_is_done_again(quick_sweep):
    def run():
        quick_sweep("race.py", variants={"é, ü": {}}, runs=3, out="out")
        return RUNS.read_bytes()

    whole = run()
    for size in range(whole.rindex(b"\n", 0, -1) + 1, len(whole) - 1):
        RUNS.write_bytes(whole[:size])
        assert seeds_stored() == [0, 1]
    assert run() == whole


def test_more_runs_and_values_extend_a_study_and_repeat_nothing(quick_sweep):
    quick_sweep("race.py", pace=1, runs=2, out="out")
    RUNS.write_text(RUNS.read_text().replace("finished,2.0", "finished,-2.0"))  # a rerun would undo this
    quick_sweep("race.py", {"pace": [2, 1]}, runs=3, out="out")
    narrow = quick_sweep("race.py", pace=3, runs=1, out="out")
    assert [row["time"] for row in narrow.rows] == [3]
    assert "also holds 6 runs" in str(narrow)
    times = {cell.label: list(cell.values("time")) for cell in load_study("out").cells}
    assert times == {"pace=1": [1, -2, 3], "pace=2": [2, 4, 6], "pace=3": [3]}


def test_without_a_folder_the_same_study_finds_its_own(quick_sweep):
    def folder(paces, **options):
        return quick_sweep("race.py", {"pace": paces}, **{"runs": 1} | options).folder

    first = folder([1, 2])
    assert first.parent == Path("results")
    assert folder([1, 2, 3], runs=2) == first
    assert len({first, folder([1, 2], limit=5), folder([1, 2], seed=5)}) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"limit": 6}, "limit is 5, but now it is 6"),
        ({"robots": 2}, "robots is not set, but now it is 2"),
        ({"grid": {"robots": [1, 2]}}, "robots is not set, but now it is varied"),
        ({"seed": 1}, "seeds from 0, not from 1"),
        ({"variants": {"a": {"pace": 3}}}, "the cell a with pace=2, not 3"),
        ({"variants": None, "pace": 2}, "with named variants"),
    ],
)
def test_another_study_is_refused_and_changes_nothing(quick_sweep, change, message):
    options = {"variants": {"a": {"pace": 2}}, "limit": 5, "runs": 1, "out": "out"}
    quick_sweep("race.py", **options)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    with pytest.raises(BadInput, match=message):
        quick_sweep("race.py", **options | change)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize("edited", ["bot.py", "words_of_bot.py"])
def test_an_edit_to_a_robots_file_or_what_it_imports_is_refused(quick_sweep, edited):
    Path("words_of_bot.py").write_text("WORD = 1\n")
    Path("bot.py").write_text(
        "import hubbub\nclass Bot(hubbub.Robot):\n def on_turn(self, turn):\n  import os, words_of_bot\n"
    )
    quick_sweep("race.py", robot="bot.py", runs=1, out="out")
    Path(edited).write_text(Path(edited).read_text() + "WORD = 2\n")
    with pytest.raises(BadInput, match=f"before {edited} was changed"):
        quick_sweep("race.py", robot="bot.py", runs=2, out="out")


def test_a_study_is_read_without_its_code_and_a_damaged_or_newer_one_is_refused(quick_sweep):
    quick_sweep("race.py", runs=2, out="out")
    Path("race.py").unlink()
    assert seeds_stored() == [0, 1]
    deep = '"settings": {"deep": ' + "[" * 900 + "]" * 900 + "}"
    Path("out/study.json").write_text(Path("out/study.json").read_text().replace('"settings": {}', deep))
    with pytest.raises(BadInput, match="nested too deep"):
        load_study("out")
    Path("out/study.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(BadInput, match="format version 99"):
        load_study("out")


def reversed_rows(text):
    header, *lines = text.splitlines(keepends=True)
    return "".join([header, *lines[::-1]])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("true", "TRUE").replace("false", "FALSE").replace("1.0,", "1,"),
        lambda text: text + ",,,,,,,\n\n",
        lambda text: "\n".join('"' + line.replace(",", '","') + '"' for line in text.splitlines()),
        reversed_rows,
    ],
)
def test_a_file_that_a_spreadsheet_saved_reads_the_same(quick_sweep, resave):
    study = quick_sweep("race.py", {"pace": [1, 0.5]}, runs=3, out="out")
    RUNS.write_text(resave(RUNS.read_text()), newline="")
    assert str(load_study("out")) == str(study)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "Results\n" + text, "line 1: there is no column seed"),
        (lambda text: text.replace("finished,1.5", 'finished,"1,500"'), "line 7: time is '1,500'"),
        (lambda text: text.replace("0.5,1,", "0.6,1,"), "line 5: study.json has no cell pace=0.6"),
        (lambda text: text + text.splitlines(keepends=True)[1], "line 8: seed 0 is there twice"),
        (lambda text: text.replace("0.5,2,", "0.5,3,"), "line 7: seed 3 is not one"),
        (lambda text: text.replace(",false,", ",", 1), "line 2: it has 18 values"),
    ],
)
def test_a_damaged_file_is_refused_at_its_line_and_left_as_it_is(quick_sweep, damage, message):
    quick_sweep("race.py", {"pace": [1, 0.5]}, runs=3, out="out")
    RUNS.write_text(damaged := damage(RUNS.read_text()))
    with pytest.raises(BadInput, match=message):
        quick_sweep("race.py", {"pace": [1, 0.5]}, runs=3, out="out")
    assert RUNS.read_text() == damaged
