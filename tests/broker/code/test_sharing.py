"""A sweep's inline robots share no more than processes do, and leave nothing behind."""

import logging
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from real_processes import is_gone, wait_for
from saying import TURNS, python, robot, total, totals, write

import hubbub

# In a process of its own, each robot counts 1 and then 2.
COUNTING = {
    "class": {
        "in_class": "seen = set()",
        "first": "self.seen.add((self.id, turn.time_s))",
        "does": "len(self.seen)",
    },
    "global": {"top": "N = 0", "first": "global N; N += 1", "does": "N"},
    "default": {"top": "def add(to=[]):\n    to.append(1)\n    return len(to)", "does": "add()"},
    "object": {"top": "class Box:\n    n = 0\nBOX = Box()", "first": "BOX.n += 1", "does": "BOX.n"},
    "bound": {"top": "import itertools\nnext_n = itertools.count(1).__next__", "does": "next_n()"},
    "generator": {"top": "COUNT = (n for n in range(1, 99))", "does": "next(COUNT)"},
    "array": {"top": "import numpy\nA = numpy.zeros(1, int)", "first": "A[0] += 1", "does": "A[0]"},
    "cache": {
        "top": "import functools\n@functools.cache\ndef box():\n    return []",
        "first": "box().append(1)",
        "does": "len(box())",
    },
    "helper": {"first": "import counter; counter.N += 1", "does": "counter.N"},
    "by name": {
        "top": "import importlib",
        "first": "(c := importlib.import_module('counter')).N += 1",
        "does": "c.N",
    },
    "open file": {"top": "FILE = open('counts.txt', 'rb', buffering=0)", "does": "int(FILE.read(1))"},
}


@pytest.mark.parametrize("library", ["", "import simpy\n"], ids=["copied", "looked at"])
@pytest.mark.parametrize("way", COUNTING)
def test_a_sweep_gives_each_robot_its_own_state(sweep, way, library):
    write("counter.py", "N = 0")
    write("counts.txt", "123456789" * 9)
    write("bot.py", library + robot(**COUNTING[way]))
    assert totals(sweep(robot="bot.py", runs=3)) == [3 * (1 + 2)] * 3


@pytest.mark.parametrize("way", ["class", "open file"])
def test_so_do_processes(way):
    write("counts.txt", "123456789")
    write("bot.py", robot(**COUNTING[way]))
    assert total("process", robot="bot.py") == 3 * (1 + 2)


def test_even_sharing_that_leaves_no_trace_is_kept_apart(sweep):
    write(
        "bot.py",
        robot(
            "BOARD.pop() if self.id == 1 and BOARD else 0", "BOARD = []", first="self.id or BOARD.append(7)"
        ),
    )
    assert totals(sweep(robot="bot.py")) == [0, 0]


def test_a_scripts_class_is_kept_apart_too(sweep):
    class Bot(hubbub.Robot):
        seen = set()

        def on_turn(self, turn):
            self.seen.add(self.id)
            return hubbub.Act(do=len(self.seen))

    assert totals(sweep(robot=Bot)) == [TURNS] * 2 and not Bot.seen


@pytest.mark.parametrize("transport", ["inline", "process"])
def test_a_world_starts_each_run_afresh(transport):
    write(
        "tally.py",
        Path("tally.py")
        .read_text()
        .replace("total = 0", "Tally.runs = total = getattr(Tally, 'runs', 0) + 1"),
    )
    write("bot.py", robot("0"))
    study = hubbub.sweep("tally.py", robots=3, robot="bot.py", runs=2, jobs=1, transport=transport)
    assert totals(study) == [1, 1]


def test_a_robot_that_pickles_its_own_class_works(sweep):
    write(
        "bot.py", robot("pickle.loads(pickle.dumps(Brain())).n", top="import pickle\nclass Brain:\n    n = 1")
    )
    assert totals(sweep(robot="bot.py")) == [TURNS] * 2


# Each robot's draws are six digits of the total.
DRAWING = robot(
    "0 if turn.time_s else 10 ** (6 * self.id) * drawn",
    top="import random\nimport numpy as np\nAT_IMPORT = int(np.random.randint(1000))",
    first="drawn = 1000 * random.randrange(1000) + (int(np.random.randint(1000)) + AT_IMPORT) % 1000",
)


def test_global_streams_are_each_robots_own_and_follow_from_the_seed(sweep):
    write("bot.py", DRAWING)
    found = [total("process", seed, robot="bot.py") for seed in (0, 1)]
    assert found == totals(sweep(robot="bot.py"))
    assert len({each // 10 ** (6 * place) % 10**6 for each in found for place in range(3)}) == 6


def test_a_run_leaves_the_programs_own_streams_alone():
    import random

    write("bot.py", robot("1", top="import random\nrandom.random()"))
    before = random.getstate()
    total("inline", robot="bot.py")
    assert random.getstate() == before


POOL = """
from concurrent.futures import ThreadPoolExecutor
POOL = ThreadPoolExecutor(1)
POOL.submit(int).result()
"""


@pytest.mark.parametrize("where", ["bot.py", "site-packages/threaded.py"])
def test_threads_that_start_on_import_work_in_every_process(where, monkeypatch):
    monkeypatch.syspath_prepend(os.path.abspath("site-packages"))
    write("site-packages/threaded.py", POOL)
    top = POOL if where == "bot.py" else "from threaded import POOL"
    write("bot.py", robot("POOL.submit(int, os.environ['OMP_NUM_THREADS']).result()", f"import os\n{top}"))
    assert total("process", robot="bot.py", turn_deadline_s=10) == TURNS


@pytest.mark.parametrize("when", ["__init__", "on_turn"])
def test_a_robot_that_changes_folder_changes_only_its_own(sweep, when, tmp_path):
    write("data/n.txt", "2")
    go = {"in_class": "__init__ = lambda self: os.chdir('data')"}
    go = go if when == "__init__" else {"first": "os.path.exists('n.txt') or os.chdir('data')"}
    write("bot.py", robot("int(open('n.txt').read())", top="import os", **go))
    assert total("inline", robot="bot.py", out="run") == 2 * TURNS
    assert totals(hubbub.sweep("tally.py", robots=3, robot="bot.py", runs=2, jobs=1)) == [2 * TURNS] * 2
    assert Path.cwd() == tmp_path and Path("run/summary.json").exists()


def test_a_world_that_changes_folder_still_has_its_summary_stored():
    write("data/bot.py", robot("1"))
    write(
        "tally.py",
        Path("tally.py").read_text().replace("total = 0", "import os; os.chdir('data'); total = 0"),
    )
    assert total("process", robot="data/bot.py", out="run") == TURNS and Path("run/summary.json").exists()


LITTER = """
    import os, subprocess, threading
    def litter():
        threading.Thread(target=threading.Event().wait).start()
        child = subprocess.Popen(["sleep", "600"])
        open(f"child-{child.pid}", "w").close()
        return threading.active_count()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a thread's children")
def test_threads_and_children_that_inline_robots_leave_hold_nothing_up():
    write("bot.py", robot("litter()", top=LITTER))
    python("-m", "hubbub", "run", "tally.py", "robots=3", "robot=bot.py", "--transport", "inline")
    rows = totals(hubbub.sweep("tally.py", robots=3, robot="bot.py", runs=5, jobs=1))
    assert max(rows) <= rows[1]  # or the threads would pile up
    children = [int(path.name.removeprefix("child-")) for path in Path().glob("child-*")]
    assert len(children) >= 6 * TURNS
    wait_for(lambda: all(map(is_gone, children)))


def test_a_worker_frees_robots_that_have_a_reference_cycle():
    hoard = "def __init__(self): self.me, self.data = self, bytes([1]) * 2**23"
    write("bot.py", robot("psutil.Process().memory_info().rss // 6", top="import psutil", in_class=hoard))
    rows = totals(hubbub.sweep("tally.py", robots=3, robot="bot.py", runs=10, jobs=1))
    assert max(rows) - rows[0] < 3 * 3 * 2**23  # the robots of three runs


@pytest.mark.parametrize("when", ["__init__", "on_turn"])
def test_what_a_robot_unpickles_is_of_its_own_classes(sweep, when):
    write("brains.py", "class Brain: ...")
    load = "self.brain = pickle.loads(b'cbrains\\nBrain\\n)\\x81.')"
    where = {"in_class": f"def __init__(self): {load}"} if when == "__init__" else {"first": load}
    write("bot.py", robot("int(type(self.brain) is brains.Brain)", top="import pickle, brains", **where))
    assert totals(sweep(robot="bot.py")) == [TURNS] * 2


def test_a_file_may_hold_an_open_archive_of_weights(sweep):
    np.savez("weights.npz", gain=2)
    write("bot.py", robot("int(WEIGHTS['gain'])", top="import numpy\nWEIGHTS = numpy.load('weights.npz')"))
    assert totals(sweep(robot="bot.py")) == [2 * TURNS] * 2


def test_each_line_is_logged_once_however_often_the_file_is_loaded(sweep):
    top = "import logging\nlog = logging.getLogger('bot')\nlog.addHandler(logging.FileHandler('bot.log'))"
    write("bot.py", robot("1", top, first="log.error('turn')"))
    sweep(robot="bot.py")
    logging.getLogger("bot").handlers.pop().close()
    assert Path("bot.log").read_text() == "turn\n" * 2 * TURNS
