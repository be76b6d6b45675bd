"""Python's newer ways to import, annotate and name things travel like the older ones."""

import importlib

import pytest
from saying import TURNS, python, robot, total, totals, write

LAZY = {
    "module": robot("params.N", top="lazy import params"),
    "name": robot("N", top="lazy from params import N"),
}
# It gives 7, with `N = 7` in params.py.
EVERYTHING = robot(
    "first(Cell[int](statistics.mode([N, params.N])).both()) * TABLE['n'] * (self.mode is UNSET)",
    top="""
        from dataclasses import dataclass
        lazy import absent, params, statistics
        lazy from params import N
        TABLE, UNSET = frozendict(n=1), sentinel("UNSET")
        type Pair[T] = tuple[T, T] | Cell[T]
        @dataclass
        class Cell[T: int]:
            value: T
            def both(self) -> Pair[T]: return self.value, self.value
        def first[T](pair: Pair[T] | OnlyForCheckers) -> T: return pair[0]
    """,
    in_class="mode: Bot | OnlyForCheckers = UNSET",
)
SCRIPT = """
if __name__ == "__main__":
    from saying import total, totals
    study = hubbub.sweep("tally.py", robots=3, runs=1, jobs=1, robot=Bot)
    print({total("process", robot=Bot), *totals(study), total("inline", robot=Bot)})
"""


@pytest.fixture(autouse=True)
def params(project):
    write("params.py", "N = 7")


def test_in_a_named_file_and_an_imported_one(sweep):
    write("mybot.py", EVERYTHING)
    assert total("inline", robot="mybot.py") == 7 * TURNS
    assert totals(sweep(robot="mybot.py")) == [7 * TURNS] * 2
    bot = importlib.import_module("mybot").Bot
    assert totals(sweep(robot=bot)) == [7 * TURNS] * 2
    assert total("process", robot=bot) == 7 * TURNS


def test_in_a_script(monkeypatch, pytestconfig):
    write("script.py", EVERYTHING + SCRIPT)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath / "tests"))
    assert python("script.py")[0] == str({7 * TURNS})


@pytest.mark.parametrize("name", LAZY)
def test_a_lazy_helper_is_the_one_beside_its_file_and_counts_for_a_study(sweep, name):
    for folder, number in ("v1", 1), ("v2", 10):
        write(f"{folder}/bot.py", LAZY[name])
        write(f"{folder}/params.py", f"N = {number}")
    robots = ["v1/bot.py", "v2/bot.py"]
    assert total("inline", robot=robots) == total("process", robot=robots) == 2 * (1 + 10 + 1)
    assert totals(sweep(robot="v1/bot.py")) == [TURNS] * 2
    write("v1/params.py", "N = 3")
    assert totals(sweep(robot="v1/bot.py")) == [3 * TURNS] * 2


@pytest.mark.parametrize("name", LAZY)
def test_a_change_to_a_lazy_helper_counts_before_and_after_its_first_use(sweep, name):
    write("mybot.py", LAZY[name])
    bot = importlib.import_module("mybot").Bot
    importlib.import_module("params").N = 5
    before = sweep(robot=bot)
    assert totals(before) == [total("inline", robot=bot)] * 2 == [5 * TURNS] * 2
    assert totals(sweep(robot=bot)) == [5 * TURNS] * 2
