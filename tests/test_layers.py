import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "agents": {"agents"},
    "noise": {"noise"},
    "broker": {"agents", "noise", "broker"},
    "scenarios": {"agents", "noise", "broker", "scenarios"},
}


def imported(folder):
    modules = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                modules |= {prefix + alias.name for alias in node.names}
    return [module.split(".")[1:] for module in modules if module.startswith("hubbub.")]


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(folder):
    assert {parts[0] for parts in imported(folder)} <= MAY_IMPORT[folder]


def test_the_lab_knows_no_scenario_by_name():
    assert [parts for parts in imported("lab") if parts[0] == "scenarios"] == [["scenarios"]]


def test_a_robots_process_imports_nothing_heavy():
    program = "import sys, hubbub.broker.nursery; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numpy", "scipy", "simpy", "matplotlib", "numba"} & set(modules.split())
