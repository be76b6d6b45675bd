"""A study goes on only with the code and data that it began with."""

import errno
import fcntl
import os
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest
from saying import TURNS, python, robot, totals, write

import hubbub
from hubbub import BadInput
from hubbub.studies.define.definition import prepare

NOTEBOOK = """
import dataclasses, enum, functools, types
import numpy as np
from hubbub import Act, Robot, Settings, World, setting

WEIGHTS = np.array([1, 2])
WORDS = {"left", "right"}
OPTIONS = types.SimpleNamespace(gain=3)
RNG = np.random.default_rng(11)
runs = 10

@functools.cache
def countdown(n, floor=0):
    return countdown(n - 1) if n > floor else [WEIGHTS[0] for _ in WORDS]

class Mood(enum.Enum):
    CALM = 13

@dataclasses.dataclass(frozen=True)
class Memory:
    size: int = 5

KEPT = {Memory(17), Memory(19)}

class Base(Robot):
    @property
    def gain(self) -> float:
        return 0.25 * OPTIONS.gain * RNG.random()

class Bot(Base):
    def on_turn(self, turn):
        super().on_turn
        return Act(do=countdown(Memory.size), say=[Mood.CALM.value, len(KEPT)])

class Own(Settings):
    width_m: float = setting(7.5, "How wide")

class Field(World):
    settings: Own
    stock_robot = Bot
"""


@pytest.fixture
def code_of(monkeypatch):
    def code_of(cells):
        monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
        exec(cells, vars(notebook))
        return prepare(notebook.Field, {}, {}, False, runs=1).design.code

    return code_of


def test_a_notebook_that_runs_again_with_a_comment_and_more_runs_has_the_same_code(code_of):
    assert code_of("# lower down\n" + NOTEBOOK.replace("runs = 10", "runs = 20")) == code_of(NOTEBOOK)


def test_looking_at_a_class_is_no_change(code_of):
    assert code_of(NOTEBOOK + "Bot.__annotations__") == code_of(NOTEBOOK)


def test_the_order_of_sets_is_no_part_of_a_scripts_code():
    shown = "from hubbub.studies.define.definition import prepare\n"
    shown += "print(prepare(Field, {}, {}, False, runs=1).design.code)"
    write("script.py", NOTEBOOK + shown)
    assert len({python("script.py", env=os.environ | {"PYTHONHASHSEED": seed})[0] for seed in "12"}) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[1, 2]", "[1, 3]"),
        ("[1, 2]", "[[1], [2]]"),
        ('"left"', '"up"'),
        ("gain=3", "gain=3.0"),
        ("(11)", "(12)"),
        ("= 13", "= 14"),
        ("(17)", "(18)"),
        ("floor=0", "floor=1"),
        ("n > floor", "n >= floor"),
        ("int = 5", "int = 6"),
        ("0.25", "0.5"),
        ("7.5", "8.5"),
    ],
)
def test_an_edit_to_anything_that_a_notebooks_classes_use_is_noticed(code_of, old, new):
    assert code_of(NOTEBOOK) != code_of(NOTEBOOK.replace(old, new))


def test_a_comment_in_a_file_is_no_change(sweep):
    write("bot.py", robot("1"))
    first = sweep(robot="bot.py").folder
    write("bot.py", "# mine\n" + robot("1"))
    assert sweep(robot="bot.py").folder == first


def set_file(number):
    write("data/n.txt", str(number))


def set_listing(number):
    for each in range(number):
        write(f"data/{each}.txt", "")


def set_variable(number):
    os.environ["HUBBUB_TEST_N"] = str(number)


def set_module(number):
    write("dynamic.py", f"N = {number}")


READING = {
    "in a turn": (robot("int(open('data/n.txt').read())"), set_file),
    "on import": (
        robot("N", top="import numpy\nN = numpy.loadtxt(__file__[:-6] + 'data/n.txt', int)"),
        set_file,
    ),
    "in a thread": (
        robot(
            "int(Pool(1).submit(Path('data/n.txt').read_text).result())",
            top="from concurrent.futures import ThreadPoolExecutor as Pool\nfrom pathlib import Path",
        ),
        set_file,
    ),
    "compiled": (
        robot("N", top="import polars\nN = polars.scan_csv('data/n.txt', has_header=False).collect().item()"),
        set_file,
    ),
    "a child": (robot("int(subprocess.check_output(['cat', 'data/n.txt']))", "import subprocess"), set_file),
    "whether it exists": (robot("1 + os.path.exists('data/1.txt')", top="import os"), set_listing),
    "a listing": (robot("len(glob.glob('data/*'))", top="import glob"), set_listing),
    "a variable": (robot("int(os.getenv('HUBBUB_TEST_N'))", top="import os"), set_variable),
    "a module": (robot("importlib.import_module('dyna' + 'mic').N", top="import importlib"), set_module),
}


@pytest.mark.parametrize(
    ("way", "transport"), [*((way, "inline") for way in READING), ("in a turn", "process")]
)
def test_what_runs_read_is_part_of_a_study(sweep, way, transport, monkeypatch):
    source, change = READING[way]
    monkeypatch.setenv("HUBBUB_TEST_N", "")
    write("bot.py", source)
    change(1)
    first = sweep(robot="bot.py", transport=transport, runs=1)
    assert sweep(robot="bot.py").folder == first.folder
    change(2)
    assert totals(sweep(robot="bot.py", runs=3)) == [2 * TURNS] * 3
    with pytest.raises(
        BadInput, match=r"holds runs from before .*(data|HUBBUB_TEST_N|dynamic).* was changed"
    ):
        sweep(robot="bot.py", out=first.folder)
    assert totals(hubbub.load_study(first.folder)) == [TURNS] * 2


def test_a_file_that_a_setting_names_counts_even_if_only_compiled_code_opens_it(sweep):
    write("bot.py", robot("int(subprocess.check_output(['cat', self.brief['file']]))", "import subprocess"))
    for number in 1, 2:
        set_file(number)
        assert totals(sweep(robot="bot.py", brief={"file": "data/n.txt"}, runs=1)) == [number * TURNS]


def test_data_that_changes_during_a_sweep_starts_it_again_or_is_refused(sweep, monkeypatch):
    from hubbub.studies.execute.runs_writer import RunsWriter

    def add_and_edit(*arguments, add=RunsWriter.add):
        add(*arguments)
        write("edited.txt", "2")
        os.replace("edited.txt", "data/n.txt")

    monkeypatch.setattr(RunsWriter, "add", add_and_edit)
    write("bot.py", READING["in a turn"][0])
    set_file(1)
    assert totals(sweep(robot="bot.py", runs=9, jobs=1)) == [2 * TURNS] * 9
    set_file(1)
    with pytest.raises(BadInput, match=r"data/n\.txt has changed"):
        sweep(robot="bot.py", runs=9, jobs=1, out="named")
    assert set(totals(hubbub.load_study("named"))) == {TURNS}


@pytest.mark.parametrize(
    "writes",
    [
        "open('log.txt', 'a+').write('x')",
        "import os; os.path.exists('log.txt'); open('log.txt', 'a').write('x')",
        "open('own.txt', 'w').write(str(self.rng.random())); open('own.txt').read()",
        "import tempfile; tempfile.TemporaryDirectory(dir='.').cleanup(); tempfile.TemporaryFile()",
        "import sqlite3; sqlite3.connect('log.db').execute(f'create table t{self.rng.getrandbits(60)} (a)')",
    ],
)
def test_what_runs_write_is_no_part_of_a_study(sweep, writes):
    write("bot.py", robot("1", first=writes))
    sweep(robot="bot.py", out="out")
    assert totals(sweep(robot="bot.py", out="out", runs=3)) == [TURNS] * 3
    assert not hubbub.load_study("out").design.inputs


def test_runs_that_feed_each_other_through_a_file_are_refused(sweep):
    set_file(1)
    write(
        "bot.py",
        robot("n", first="n = int(open('data/n.txt').read()); open('data/n.txt', 'w').write(str(n + 1))"),
    )
    with pytest.raises(BadInput, match=r"read data/n\.txt and then change it"):
        sweep(robot="bot.py")


def test_a_study_resumes_from_another_folder_and_after_its_project_has_moved(tmp_path, monkeypatch, capsys):
    def resumed(folder, way, runs):
        monkeypatch.chdir(tmp_path / folder)
        grid = {"robot": [f"{way}a/bot.py", f"{way}b/bot.py"]}
        study = hubbub.sweep(f"{way}tally.py", grid, robots=3, runs=runs, jobs=1, out=f"{way}out")
        assert totals(study) == [TURNS, 2 * TURNS] * runs
        return capsys.readouterr().err

    for folder, number in ("a", 1), ("b", 2):
        write(f"home/{folder}/bot.py", robot("N", top="N = int(open(__file__[:-6] + 'n.txt').read())"))
        write(f"home/{folder}/n.txt", str(number))
    shutil.move("tally.py", "home")
    resumed("home", "", 1)
    assert "2 of them done" in resumed("home/a", "../", 2)
    shutil.move(tmp_path / "home", tmp_path / "moved")
    assert "4 of them done" in resumed("", "moved/", 3)
    write("moved/b/n.txt", "3")
    with pytest.raises(BadInput, match=r"before b/n\.txt was changed"):
        resumed("", "moved/", 3)


@pytest.mark.filterwarnings("ignore:.*flock")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_flock_still_takes_one_sweep_at_a_time(sweep, monkeypatch, code):
    from hubbub.studies.execute.folder import claimed

    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    write("bot.py", robot("1"))
    study = prepare("tally.py", {"robots": 3, "robot": "bot.py"}, {}, False, runs=2)
    with claimed({Path("out"): study}, dict), pytest.raises(BadInput, match="another sweep"):
        sweep(robot="bot.py", out="out")
    assert totals(sweep(robot="bot.py", out="out")) == [TURNS] * 2


def test_classes_that_one_function_makes_are_told_apart(sweep):
    def make(number):
        class Bot(hubbub.Robot):
            def on_turn(self, turn):
                return hubbub.Act(do=number)

        return Bot

    one, two, ten = make(1), make(2), make(10)
    for first, number in (one, 1), (two, 2):
        study = sweep(variants={"a": {"robot": first}, "b": {"robot": ten}}, runs=1)
        assert totals(study) == [number * TURNS, 10 * TURNS]
    assert totals(sweep(robot=[one, one, ten], runs=1)) == [2 * 12]
    assert totals(sweep(robot=[one, ten, ten], runs=1)) == [2 * 21]


@pytest.mark.parametrize("out", [None, "study"])
def test_a_sweeps_own_folder_is_no_change_to_a_listing(sweep, out):
    write("bot.py", robot("len(FILES)", top="import glob\nFILES = glob.glob('*.py')"))
    assert totals(sweep(robot="bot.py", out=out)) == [2 * TURNS] * 2
    assert len(list(Path().rglob("study.json"))) == 1


def test_a_file_that_is_loaded_by_its_path_is_part_of_a_study(sweep):
    top = """
        from importlib.util import module_from_spec, spec_from_file_location
        spec = spec_from_file_location("config", "config.py")
        spec.loader.exec_module(config := module_from_spec(spec))
    """
    write("bot.py", robot("config.N", top))
    for number in 1, 5:
        write("config.py", f"N = {number}")
        assert totals(sweep(robot="bot.py")) == [number * TURNS] * 2


def test_a_default_that_a_file_gives_a_variable_is_no_change(sweep, monkeypatch):
    write("bot.py", robot("int(GAIN)", top="import os\nGAIN = os.environ.setdefault('GAIN', '1')"))
    monkeypatch.setenv("GAIN", "5")
    assert totals(sweep(robot="bot.py")) == [5 * TURNS] * 2
    del os.environ["GAIN"]
    assert totals(sweep(robot="bot.py", out="study")) == totals(sweep(robot="bot.py")) == [TURNS] * 2
