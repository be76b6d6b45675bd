import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from saying import WORLD, write

import hubbub


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A working folder with tally.py, from which the test may import as a notebook does."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write("tally.py", WORLD)
    yield
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(getattr(module, "__spec__", "")):
            del sys.modules[name]


@pytest.fixture
def sweep():
    """Of tally.py, without the cost of starting processes."""
    with ThreadPoolExecutor(1) as executor:
        yield partial(hubbub.sweep, "tally.py", robots=3, runs=2, executor=executor)
