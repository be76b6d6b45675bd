"""A run has the code and the state that were asked for, wherever it runs."""

import importlib
import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from enum import Enum
from pathlib import Path
from typing import NewType

import pytest
from saying import TURNS, python, robot, total, totals, write

import hubbub
from hubbub import BadInput
from hubbub.studies.execute import worker


def everywhere(sweep, **settings):
    return {total("inline", **settings), total("process", **settings), *totals(sweep(**settings))}


@pytest.mark.parametrize(
    ("source", "helper"),
    [
        (robot("params.N", top="import params"), "params.py"),
        (robot("N", first="from params import N"), "params.py"),
        (robot("N", top="from parts.params import N"), "parts/params.py"),
        (
            robot("params.N", top="import sys\nsys.path.append(__file__[:-6] + 'lib')\nimport params"),
            "lib/params.py",
        ),
    ],
)
def test_each_file_has_the_helper_that_is_beside_it(sweep, source, helper):
    for folder, number in ("v1", 1), ("v2", 10):
        write(f"{folder}/bot.py", source)
        write(f"{folder}/{helper}", f"N = {number}")
    assert totals(sweep({"robot": ["v1/bot.py", "v2/bot.py"]}, runs=1)) == [TURNS, 10 * TURNS]
    assert everywhere(sweep, robot=["v1/bot.py", "v2/bot.py"]) == {2 * (1 + 10 + 1)}
    assert not {"params", "parts"} & sys.modules.keys()


def test_a_neighbour_comes_before_the_programs_module_of_that_name_but_not_before_a_library():
    write("params.py", "N = 1")
    write("v2/params.py", "N = 2")
    write("v2/numpy.py", "raise SystemExit")
    write("v2/bot.py", robot("params.N", top="import numpy, params"))
    ours = importlib.import_module("params")
    assert total("inline", robot="v2/bot.py") == total("process", robot="v2/bot.py") == 2 * TURNS
    assert sys.modules["params"] is ours


@pytest.mark.parametrize("name", ["bot.py", "bot:Bot"])
def test_a_helper_that_is_edited_between_two_runs_is_read_again(sweep, name):
    write("bot.py", robot("params.N", top="import params"))
    for number in 1, 5:
        write("params.py", f"N = {number}")
        assert everywhere(sweep, robot=name) == {number * TURNS}


MYBOT = robot(
    "self.n + N + params.N + TABLE['n'] + (self.mode is FAST) + extra()",
    top="""
        import threading, params
        from concurrent.futures import ThreadPoolExecutor
        N, TABLE, FAST, SLOW = 0, {"n": 0}, object(), object()
        LOCK, POOL = threading.Lock(), ThreadPoolExecutor(1)
        def extra():
            with LOCK:
                return POOL.submit(int).result()
    """,
    in_class="n, mode = 0, SLOW",
)


CHANGES = [
    "mybot.Bot.n = 1",
    "mybot.N = 1",
    "mybot.params.N = 1",
    "mybot.TABLE['n'] = 1",
    "mybot.Bot.mode = mybot.FAST",
    "mybot.extra = lambda: 1",
    "was = mybot.Bot.on_turn; mybot.Bot.on_turn = lambda *given: hubbub.Act(do=was(*given).do + 1)",
]


@pytest.mark.parametrize("changes", [*([each] for each in CHANGES), CHANGES], ids=[*CHANGES, "all"])
def test_what_a_program_changes_after_importing_counts_everywhere(sweep, changes):
    write("mybot.py", MYBOT)
    write("params.py", "N = 0")
    mybot = importlib.import_module("mybot")
    assert totals(sweep(robot=mybot.Bot)) == [0, 0]
    exec("\n".join(changes), {"mybot": mybot, "hubbub": hubbub})
    assert totals(sweep(robot=mybot.Bot)) == [len(changes) * TURNS] * 2
    if changes is CHANGES:  # processes are slow to start, so they get all at once
        assert everywhere(sweep, robot=mybot.Bot) == {len(changes) * TURNS}
    mybot.POOL.shutdown()


def test_a_named_file_gets_the_helper_as_the_program_has_changed_it(sweep):
    write("bot.py", robot("N", top="from params import N"))
    write("params.py", "N = 1")
    importlib.import_module("params").N = 5
    assert everywhere(sweep, robot="bot.py") == {5 * TURNS}


def test_an_imported_class_is_run_as_it_is_in_memory_until_it_is_reloaded(sweep):
    write("mybot.py", robot("N * 1", top="N = 1"))
    mybot = importlib.import_module("mybot")
    write("mybot.py", robot("N * 10", top="N = 20"))
    assert everywhere(sweep, robot=mybot.Bot) == {TURNS}
    assert everywhere(sweep, robot=importlib.reload(mybot).Bot) == {200 * TURNS}


@pytest.mark.parametrize(("old", "new"), [("= 1", "= 7"), ("Gear(Slow", "Gear(Fast")])
def test_an_edit_that_cannot_be_undone_asks_for_a_reload(sweep, old, new):
    top = (
        "import enum\nclass Slow: k = 2\nclass Fast: k = 14\nclass Gear(Slow): ...\nclass N(enum.Enum): A = 1"
    )
    write("mybot.py", source := robot("N.A.value * Gear.k", top))
    mybot = importlib.import_module("mybot")
    write("mybot.py", source.replace(f"{old}\n", f"{new}\n").replace(f"{old})", f"{new})"))
    with pytest.raises(BadInput, match="edited since mybot was imported"):
        sweep(robot=mybot.Bot)
    assert totals(sweep(robot=importlib.reload(mybot).Bot)) == [14 * TURNS] * 2


def test_a_sweep_in_threads_that_fails_leaves_no_run_going(monkeypatch):
    began, ended = threading.Event(), []

    def run_batch(_hash, _task, seeds, _patience_s):
        if seeds == [0]:
            began.wait()
            raise BadInput("refused")
        began.set()
        time.sleep(0.1)
        ended.append(seeds)

    monkeypatch.setattr(worker, "run_guest_batch", run_batch)
    with ThreadPoolExecutor(2) as executor:
        with pytest.raises(BadInput, match="refused"):
            hubbub.sweep("chatter", runs=2, executor=executor)
        assert ended == [[1]]


def test_a_change_that_cannot_be_sent_fails_only_the_runs_that_use_it(sweep):
    write("mybot.py", robot("HELD['n']", top="import threading\nHELD = {'n': 1, 'lock': threading.Lock()}"))
    mybot = importlib.import_module("mybot")
    mybot.HELD["n"] = 2
    with pytest.raises(hubbub.RunFailed, match=r"mybot\.HELD has changed"):
        total("process", robot=mybot.Bot)
    assert all("mybot.HELD has changed" in row["error"] for row in sweep(robot=mybot.Bot).rows)
    exec("Bot.on_turn = lambda self, turn: hubbub.Act(do=1)", vars(mybot))
    assert everywhere(sweep, robot=mybot.Bot) == {TURNS}


def test_an_installed_packages_robot_has_the_programs_changes_too(sweep, monkeypatch):
    write("site-packages/kit.py", robot("self.n", in_class="n = 1"))
    monkeypatch.syspath_prepend(os.path.abspath("site-packages"))
    kit = importlib.import_module("kit")
    kit.Bot.n = 5
    assert everywhere(sweep, robot=kit.Bot) == {5 * TURNS}


def test_a_helper_that_is_edited_during_a_sweep_changes_no_row():
    write("params.py", "N = 1")
    edit = "open('params.py', 'w').write('N = 5'); import params"
    write(
        "bot.py",
        robot("params.N", first=edit, in_class="seen = []; __init__ = lambda self: self.seen.append(1)"),
    )
    assert totals(hubbub.sweep("tally.py", robots=3, robot="bot.py", runs=4, jobs=2)) == [TURNS] * 4


SCRIPT = (
    robot(
        "args.n * int(choice([1])) + double(0)",
        top="""
            import argparse, functools
            from random import choice
            parser = argparse.ArgumentParser()
            parser.add_argument("--n", type=int)
            parser.add_argument("--seeds", type=int)
            args = parser.parse_args()
            @functools.cache
            def double(n):
                return 2 * n
        """,
    )
    + """
study = hubbub.sweep("tally.py", robots=3, robot=Bot, runs=args.seeds, jobs=1)
print([row["total"] for row in study.rows])
"""
)


def test_a_scripts_options_count_if_robots_read_them():
    write("script.py", SCRIPT)
    assert python("script.py", "--n", "1", "--seeds", "1")[0] == "[6]"
    assert python("script.py", "--n", "5", "--seeds", "1")[0] == "[30]"
    write("script.py", "# a comment\n" + SCRIPT)
    rows, said = python("script.py", "--n", "1", "--seeds", "2")
    assert rows == "[6, 6]" and "1 of them done already" in said


def test_a_world_may_give_a_new_class_at_a_restart(sweep):
    write(
        "phoenix.py",
        """
        import hubbub, tally
        class Phoenix(tally.Tally):
            made = 0
            def robot_class(self, robot):
                number = self.made = self.made + 1
                class Bot(hubbub.Robot):
                    def on_turn(self, turn):
                        return hubbub.Act(do=number)
                return Bot
        """,
    )
    settings = {"robots": 3, "timeline": [{"at_s": 0.5, "restart": 0}, {"at_s": 0.6, "restart": 1}]}
    runs = [hubbub.run("phoenix.py", transport=each, **settings) for each in ("inline", "process")]
    swept = totals(hubbub.sweep("phoenix.py", runs=2, jobs=1, **settings))
    assert [run.metrics["total"] for run in runs] == swept == [(1 + 2 + 3) + (4 + 5 + 3)] * 2


def test_stored_settings_load_what_the_run_loaded_and_not_what_it_learned(tmp_path, monkeypatch):
    def iterations(scenario, **options):
        return hubbub.run(scenario, transport="inline", **options).metrics["iterations"]

    iterations("asrl", concepts=4, max_iterations=5, seed=1, out="first")
    Path("first/learned.json").rename("learned.json")
    expected = iterations("asrl", concepts=4, load="learned.json", seed=1, out="second")
    assert iterations("second/settings.toml") == expected
    assert iterations("second/settings.toml", load="second") < expected
    assert json.loads(Path("second/summary.json").read_text())["settings"]["load"] == "learned.json"
    monkeypatch.chdir("second")
    assert iterations("settings.toml") == expected
    (tmp_path / "learned.json").unlink()
    with pytest.raises(BadInput, match="this run's own result"):
        iterations("settings.toml")


def test_a_file_that_is_typed_is_the_working_folders_and_one_in_a_settings_file_is_its_neighbour():
    write("bot.py", robot("1"))
    write("saved/bot.py", robot("2"))
    write("saved/run.toml", 'scenario = "tally.py"\nrobots = 3\nrobot = "bot.py"')
    assert hubbub.run("saved/run.toml", transport="inline").metrics["total"] == 2 * TURNS
    assert hubbub.run("saved/run.toml", transport="inline", robot="bot.py").metrics["total"] == TURNS


def test_stored_settings_of_a_newer_format_are_refused_and_older_ones_lose_what_is_gone():
    def run(version):
        heading = f"# hubbub settings, format version {version}"
        write("settings.toml", f'{heading}\nscenario = "chatter"\nsteps = 1\nwarp = 9\nradio.ether = 1')
        return hubbub.run("settings.toml", transport="inline")

    assert [remark.split()[0] for remark in run(1).remarks] == ["warp", "radio.ether"]
    with pytest.raises(BadInput, match="no setting warp"):
        run(2)
    with pytest.raises(BadInput, match="format version 99"):
        run(99)


CONFIG = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--n", type=int, required=True)
parser.add_argument("--seeds")
args = parser.parse_args()
"""


def test_a_helper_may_parse_the_programs_arguments(sweep, monkeypatch):
    write("config.py", CONFIG)
    write("mybot.py", robot("args.n", top="from config import args"))
    monkeypatch.setattr(sys, "argv", ["script.py", "--n", "2"])
    mybot = importlib.import_module("mybot")
    assert everywhere(sweep, robot=mybot.Bot) == {2 * TURNS}
    folder = sweep(robot=mybot.Bot).folder
    mybot.args.seeds = "9"
    assert sweep(robot=mybot.Bot).folder == folder
    mybot.args.n = 3
    assert totals(sweep(robot=mybot.Bot)) == [3 * TURNS] * 2


@pytest.mark.parametrize(("does", "top"), [("int(sys.argv[2])", "import sys"), ("args.n", CONFIG)])
def test_arguments_that_a_file_reads_are_the_programs_and_part_of_a_study(sweep, monkeypatch, does, top):
    write("bot.py", robot(does, top))
    for number in 1, 5:
        monkeypatch.setattr(sys, "argv", ["script.py", "--n", str(number)])
        assert totals(sweep(robot="bot.py")) == [number * TURNS] * 2


def test_a_package_finds_its_data_as_resources(sweep):
    write("kit/__init__.py", "")
    write("kit/more/b.txt", "1")
    does = "int(pkgutil.get_data('kit', 'a.txt')) * int((files('kit.more') / 'b.txt').read_text())"
    write("bot.py", robot(does, top="import pkgutil, kit.more\nfrom importlib.resources import files"))
    for number in 1, 5:
        write("kit/a.txt", str(number))
        assert totals(sweep(robot="bot.py")) == [number * TURNS] * 2


def test_a_scripts_enum_keeps_what_its_members_were_given(sweep):
    Metres = NewType("Metres", int)
    Metres.__module__ = "__main__"

    class Way(Enum):
        NORTH = 0, 3

        def __init__(self, east_m, north_m):
            self.north_m = north_m

    class Bot(hubbub.Robot):
        def on_turn(self, turn):
            return hubbub.Act(do=Metres(Way.NORTH.north_m))

    assert totals(sweep(robot=Bot)) == [3 * TURNS] * 2


def test_threads_may_each_run_their_own_file():
    for folder, number in ("v1", 1), ("v2", 10):
        write(f"{folder}/bot.py", robot("params.N", top="import time\ntime.sleep(0.01)\nimport params"))
        write(f"{folder}/params.py", f"N = {number}")
    path = sys.path
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda bot: total("inline", robot=bot), ["v1/bot.py", "v2/bot.py"] * 8)
    assert list(found) == [TURNS, 10 * TURNS] * 8 and sys.path is path


def test_an_environment_and_its_copy_each_find_their_own_classes():
    write(
        "keeper.py",
        """
        import hubbub, pickle
        class Note: ...
        class Keeper(hubbub.World):
            def spaces(self):
                return {"senses": {}, "does": [0], "says": [0]}
            def run(self, swarm):
                yield swarm.turn({0: None})
                return hubbub.Findings({"own": type(pickle.loads(pickle.dumps(Note()))) is Note})
        """,
    )
    first = hubbub.parallel_env("keeper.py", robots=1)
    for env in first, deepcopy(first):
        env.reset(seed=0)
        env.step({"robot_0": (0, 0)})
        assert env.metrics == {"own": True}
