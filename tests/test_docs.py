"""The manual's Python and the examples run as a reader would run them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    """A page's blocks in order, each on the same lines as in the page, so that a traceback leads there."""
    text, script = page.read_text(encoding="utf-8"), ""
    for block in _BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


def run_in(folder, script):
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("node_modules"))
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def name(path):
    return path.name


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=name)
def test_a_pages_python_runs(page, tmp_path):
    (script := tmp_path / f"{page.stem}_md.py").write_text(script_of(page), encoding="utf-8")
    run_in(tmp_path, script)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=name)
def test_an_example_runs(example, tmp_path):
    run_in(tmp_path, example.relative_to(ROOT))


def test_the_tutorial_builds_the_example_which_is_under_60_lines():
    example = (ROOT / "examples" / "consensus.py").read_text()
    steps = _BLOCK.findall((ROOT / "docs" / "scenarios.md").read_text(encoding="utf-8"))[:3]
    assert "\n\n".join(steps) in example and example.count("\n") < 60
