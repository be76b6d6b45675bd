"""Imports go one way, wherever they stand: at the top, in a function, or under TYPE_CHECKING."""

import ast
import subprocess
import sys
import tomllib
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
MAY_IMPORT = {
    "base": {"base"},
    "agents": {"base", "agents"},
    "noise": {"base", "noise"},
    "broker": {"base", "agents", "noise", "broker"},
    "scenarios": {"base", "agents", "noise", "broker", "scenarios"},
}


def import_graph(root, folders):
    """For each of our modules, those of ours that it imports."""
    files = []
    for top, folder in folders.items():
        for path in (root / folder).rglob("*.py"):
            package = ".".join([top, *path.parent.relative_to(root / folder).parts])
            files.append((package if path.stem == "__init__" else f"{package}.{path.stem}", package, path))
    graph = {module: set() for module, _, _ in files}
    for module, package, path in files:
        for name in imported_names(path, package):
            while name and name not in graph:  # from `module.Class` to `module`
                name = name.rpartition(".")[0]
            if name:
                graph[module].add(name)
    return graph


def imported_names(path, package):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def reached_from(module, graph):
    reached, waiting = set(), [module]
    while waiting:
        new = graph[waiting.pop()] - reached
        reached |= new
        waiting += new
    return reached


def circles(graph):
    """Each largest group of modules that all reach each other."""
    reach = {module: reached_from(module, graph) for module in graph}
    groups = {frozenset(other for other in reach[module] if module in reach[other]) for module in graph}
    return sorted(sorted(group) for group in groups if group)


def folder_of(module):
    package = ".".join(module.split(".")[:2])
    return FOLDERS.get(package, FOLDERS["hubbub"])


@cache
def our_graph():
    return import_graph(ROOT, FOLDERS)


def our_imports():
    return [(module, other) for module, others in sorted(our_graph().items()) for other in sorted(others)]


@pytest.mark.parametrize("folder", sorted(set(FOLDERS.values()) - {"lab"}))
def test_a_folder_imports_only_those_below_it(folder):
    own = [(module, other) for module, other in our_imports() if folder_of(module) == folder]
    assert [(module, other) for module, other in own if folder_of(other) not in MAY_IMPORT[folder]] == []


def test_the_lab_knows_no_scenario_by_name():
    # The top module only lists names.
    inner = [(module, other) for module, other in our_imports() if module != "hubbub"]
    known = {
        other for module, other in inner if (folder_of(module), folder_of(other)) == ("lab", "scenarios")
    }
    assert known == {"hubbub.scenarios"}


def test_there_are_no_import_circles():
    assert circles(our_graph()) == []


@pytest.mark.parametrize(
    "line",
    [
        "import top.room.b",
        "from top.room import b",
        "from . import b",
        "from .b import Thing",
        "from ..room.b import *",
        "def late():\n    from .b import Thing",
        "lazy from .b import Thing",
        "if TYPE_CHECKING:\n    from .b import Thing",
    ],
)
def test_every_way_to_import_is_seen(line, tmp_path):
    (room := tmp_path / "source/room").mkdir(parents=True)
    for name, text in {"__init__": "", "a": line, "b": "import json\nfrom . import a"}.items():
        (room / f"{name}.py").write_text(text)
    assert circles(import_graph(tmp_path, {"top": "source"})) == [["top.room.a", "top.room.b"]]


def test_a_robots_process_imports_nothing_heavy():
    program = "import sys, hubbub.broker.transport.supervisor; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numpy", "scipy", "simpy", "matplotlib", "numba"} & set(modules.split())
