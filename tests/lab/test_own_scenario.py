"""A user's scenario, from a file, a package, a script and a notebook."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from manual import few_pictures
from troubles import TROUBLES

import hubbub
from hubbub import Act, Findings, Robot, World
from hubbub.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "consensus.py"
SOURCE = EXAMPLE.read_text().partition('if __name__ == "__main__":')[0]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def inline(scenario=EXAMPLE, seed=0, **settings):
    return hubbub.run(scenario, seed=seed, transport="inline", **settings)


def python(*words, **options):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows(folder):
    with Path(folder, "runs.csv").open() as file:
        return list(csv.DictReader(file))


def test_averaging_keeps_the_mean_on_a_perfect_radio_and_loses_it_on_a_lossy_one():
    perfect, lossy = inline(), inline(radio={"loss": 0.3})
    assert perfect.outcome == lossy.outcome == "finished"
    assert perfect.metrics["error"] < 1e-12 and lossy.metrics["error"] > 1e-4


def test_with_no_radio_the_ring_is_cut_off():
    result = inline(radio={"muted": True}, max_rounds=7)
    assert (result.outcome, result.metrics) == ("timed_out", {"rounds": 7, "error": None})


def test_a_file_can_be_listed_run_reported_and_run_again_from_its_stored_settings(capsys):
    shutil.copy(EXAMPLE, "ring.py")
    assert main(["list", "ring.py"]) == 0
    assert "Estimates this close together" in capsys.readouterr().out
    assert main(["run", "ring.py", "radio.loss=0.3", "--seed", "0", "--out", "one"]) == 0
    assert main(["report", "one"]) == 0
    digest = inline(radio={"loss": 0.3}).digest
    assert digest in capsys.readouterr().out and digest in Path("one/report.html").read_text()
    assert hubbub.run("one/settings.toml", transport="inline").digest == digest


def test_a_file_can_be_swept_over_its_own_settings_and_the_radios():
    words = ["sweep", str(EXAMPLE), "tolerance=0.1,0.001", "radio.loss=0,1", "--runs", "2", "--jobs", "2"]
    assert main([*words, "--out", "study"]) == 0
    assert len(rows("study")) == 8
    for row in rows("study"):
        alone = inline(seed=int(row["seed"]), **{key: float(row[key]) for key in ("tolerance", "radio.loss")})
        assert (row["digest"], int(row["rounds"])) == (alone.digest, alone.metrics["rounds"])
        assert (row["outcome"] == "timed_out") == (float(row["radio.loss"]) == 1)
    with few_pictures():
        assert "rounds" in hubbub.report("study").read_text()


def test_its_own_settings_are_checked(capsys):
    assert main(["run", str(EXAMPLE), "tolerance=0"]) == 2
    assert "tolerance is 0, but must be above 0" in capsys.readouterr().err


def declare(setting="pass", annotation="settings: Own"):
    Path("own.py").write_text(
        "import math, pathlib, numpy\nfrom hubbub import Findings, Settings, World, setting\n"
        f"class Own(Settings):\n    {setting}\n"
        f"class Brief(World):\n    {annotation}\n"
        "    def run(self, swarm):\n        yield swarm.wait(1)\n        return Findings()\n"
    )


@pytest.mark.parametrize(
    "setting",
    [
        "limit_s: float = setting(math.inf, '')",
        "span_m: tuple[float, float] = setting((0, math.inf), '')",
        "data: str = setting(pathlib.Path('own.py'), '')",
        "angles_rad: list[float] = setting(numpy.deg2rad([0, 90]), '')",
    ],
)
def test_a_default_that_cannot_be_typed_is_listed_stored_and_repeated(setting):
    declare(setting)
    assert main(["list", "own.py"]) == 0
    assert inline("own.py", out="one").settings == inline("one/settings.toml").settings


def test_an_undefined_type_is_refused_only_if_it_is_one_of_the_settings():
    declare(annotation="settings: Own; helper: ImportedOnlyForTypeCheckers")
    assert inline("own.py").outcome == "finished"
    declare(annotation="settings: Onw")
    with pytest.raises(hubbub.BadInput, match="Brief must have `settings: Name`"):
        inline("own.py")
    declare("side: Literal['left', 'right'] = setting('left', '')")
    with pytest.raises(hubbub.BadInput, match="Own has the type Literal, which is not defined"):
        inline("own.py")


@pytest.mark.parametrize("trouble", TROUBLES)
def test_every_kind_of_noise_reaches_it(trouble):
    result = inline(max_rounds=40, **TROUBLES[trouble])
    assert result.outcome in ("finished", "timed_out")
    assert (result.digest == inline(max_rounds=40).digest) == trouble.startswith(
        "reward_noise"
    )  # it pays none


def test_an_installed_package_adds_a_scenario_by_name(tmp_path):
    site = tmp_path / "site"
    (info := site / "ring_lab-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: ring-lab\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[hubbub.scenarios]\nring = ring_lab:Consensus\n")
    (site / "ring_lab.py").write_text(SOURCE)

    def command(*words):
        return python("-m", "hubbub", *words, env=os.environ | {"PYTHONPATH": str(site)})

    assert "Robots in a ring agree" in command("list")
    summary = json.loads(command("run", "ring", "--seed", "0", "--json"))
    command("sweep", "ring", "--runs", "2", "--jobs", "2", "--out", "study")
    assert summary["scenario"] == "ring"
    assert summary["digest"] == rows("study")[0]["digest"] == inline().digest


@pytest.mark.parametrize("where", ["script", "notebook"])
def test_classes_with_no_module_to_import_work_as_processes_and_in_sweeps(where):
    code = SOURCE + (
        "print(hubbub.run(Consensus, seed=0).digest)\n"
        "hubbub.sweep(Consensus, runs=2, jobs=2, out='study')\n"
        # As when a cell is edited and run again.
        "class Averager(Robot):\n"
        "    def on_turn(self, turn): return Act(do=0.5)\n"
        "print(hubbub.run(Consensus, robot=Averager, seed=0).metrics['rounds'])\n"
    )
    Path("script.py").write_text(code)
    # Like a notebook's, the `__main__` of `python -c` has no file.
    printed = python("script.py") if where == "script" else python("-c", code)
    assert printed.split() == [inline().digest, "1"]
    assert [row["digest"] for row in rows("study")] == [inline(seed=seed).digest for seed in (0, 1)]


class Stock(Robot):
    def on_turn(self, turn):
        return Act(do=type(self).__name__[0])


class RollCall(World):
    stock_robot = Stock

    def run(self, swarm):
        done = yield swarm.turn(dict.fromkeys(swarm.robots))
        return Findings(remarks=list(done.values()))


@pytest.mark.parametrize(
    ("robot", "roll"),
    [
        ("mine.py:Ant", "AAAAA"),
        (["mine.py:Ant", "mine.py:Bee"], "ABABA"),
        ({0: "mine.py:Bee", 3: "mine.py:Ant"}, "BSSAS"),
    ],
)
def test_classes_share_a_swarm_by_list_or_by_id(robot, roll):
    Path("mine.py").write_text(
        "from hubbub import Act, Robot\n"
        "class Ant(Robot):\n    def on_turn(self, turn): return Act('A')\n"
        "class Bee(Robot):\n    def on_turn(self, turn): return Act('B')\n"
    )
    assert "".join(inline(RollCall, robots=5, robot=robot).remarks) == roll


def test_one_stubborn_robot_in_its_own_process_pulls_the_ring_to_its_value(capsys):
    Path("stubborn.py").write_text(
        "from hubbub import Act, Robot\n"
        "class Stubborn(Robot):\n    def on_turn(self, turn): return Act(1.0, [1.0])\n"
    )
    words = ["run", str(EXAMPLE), "robots=4", "robot.0=stubborn.py", "--seed", "0", "--out", "one"]
    assert main(words) == 0
    capsys.readouterr()
    assert main(["trace", "one"]) == 0
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    estimates = {line["robot"]: line["do"] for line in lines if "do" in line}
    assert list(estimates.values()) == pytest.approx([1] * 4, abs=0.01)


def test_a_folders_name_may_hold_a_colon():
    Path("12:30").mkdir()
    Path("12:30/mute.py").write_text(
        "import hubbub\nclass Mute(hubbub.Robot):\n    on_turn = lambda *_: hubbub.Act()"
    )
    assert hubbub.run("chatter", robot="12:30/mute.py", steps=2, transport="inline").radio["sent"] == 0
