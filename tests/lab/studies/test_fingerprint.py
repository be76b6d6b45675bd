import sys
from types import ModuleType

import pytest

from hubbub.plan import make_plan
from hubbub.studies.fingerprint import fingerprints

NOTEBOOK = """
import functools
import numpy as np
from hubbub import Act, Robot, Settings, World, setting

WEIGHTS = np.array([1, 2])
WORDS = {"left", "right"}
runs = 10

@functools.cache
def countdown(n, floor=0):
    return countdown(n - 1) if n > floor else [WEIGHTS[0] for _ in WORDS]

class Memory:
    size = 5

class Base(Robot):
    @property
    def gain(self):
        return 0.25

class Bot(Base):
    def on_turn(self, turn):
        super().on_turn
        return Act(do=countdown(Memory.size))

class Own(Settings):
    width_m: float = setting(7.5, "How wide")

class Field(World):
    settings: Own
    stock_robot = Bot
"""


@pytest.fixture
def fingerprint_of(monkeypatch):
    def fingerprint_of(cells):
        monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
        exec(cells, vars(notebook))
        return fingerprints([make_plan(notebook.Field, {})])

    return fingerprint_of


def test_a_notebook_that_runs_again_with_more_runs_has_the_same_code(fingerprint_of):
    again = "# lower down\n" + NOTEBOOK.replace("runs = 10", "runs = 20")
    assert fingerprint_of(again) == fingerprint_of(NOTEBOOK)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("[1, 2]", "[1, 3]", "Bot"),
        ('"left"', '"up"', "Bot"),
        ("floor=0", "floor=1", "Bot"),
        ("n > floor", "n >= floor", "Bot"),
        ("size = 5", "size = 6", "Memory"),
        ("0.25", "0.5", "Base"),
        ("7.5", "8.5", "Own"),
    ],
)
def test_an_edit_to_anything_that_a_notebooks_classes_use_is_noticed(fingerprint_of, old, new, changed):
    before, after = fingerprint_of(NOTEBOOK), fingerprint_of(NOTEBOOK.replace(old, new))
    assert [name for name in before if before[name] != after[name]] == [changed]
