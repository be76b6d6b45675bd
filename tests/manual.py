"""Finds the programs and commands in a manual, today's or a release's, and runs them as a reader would."""

import re
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from shutil import which
from unittest.mock import patch

import pytest

from hubbub.cli import main

ROOT = Path(__file__).parents[1]

# The only commands that are not run, and why.
NOT_RUN = {
    r"pip install |micromamba |make (demo|test|test-all|soak|trainers)$|make bench\b": "installs packages",
    r"\.venv/bin/(pytest|python (tests|benchmarks)/)": "runs the tests or benchmarks themselves",
    r"scp |dask |hubbub join |hubbub .*--(listen|scheduler)\b": "needs another machine",
    r"hubbub .*(--live|trainer=keyboard)": "needs a person",
}
# Added to a sweep of this scenario, unless it names the setting itself.
SHORT = {
    "asrl": "max_iterations=50",
    "foraging": "minutes=1",
    "box-pushing": "test_poses=1",
    "population": "max_s=20",
    "school": "max_iterations=5",
}


@dataclass
class Sample:
    """Two samples are equal if they would do the same."""

    name: str
    kind: str  # "python" or "sh"
    code: str
    named_files: dict[str, str]
    examples: dict[str, str] = field(compare=False, repr=False)

    def __str__(self):
        return f"{self.name}-{self.kind}"


def read_manual(root):
    """The text of each page and example, by its path."""
    paths = [root / "README.md", *root.glob("docs/*.md")]
    paths += [*root.glob("examples/*.py"), *root.glob("examples/studies/*.toml")]
    return {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in sorted(paths)}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def commands_in(name, text):
    """A page's `sh` blocks and its lines after a `$` prompt, or the commands in an example's heading."""
    if name.endswith(".md"):
        lines = "".join(blocks(text, "sh")).replace("\\\n", "").splitlines()
        lines += re.findall(r"^\$ (.*)", text, re.MULTILINE)
    else:
        lines = re.findall(r"^(?:# )?(hubbub (?:run|sweep) .*)", text, re.MULTILINE)
    without_comments = [re.sub(r"(^|\s)#.*", "", line).strip() for line in lines]
    return [line for line in without_comments if line]


def samples_of(manual):
    examples = {name: text for name, text in manual.items() if name.startswith("examples/")}
    samples = []
    for name, text in manual.items():
        python = text if name.endswith(".py") else "\n".join(blocks(text, "python"))
        commands = [line for line in commands_in(name, text) if not re.match("|".join(NOT_RUN), line)]
        for kind, code in ("python", python), ("sh", "\n".join(commands)):
            files = {path: example for path, example in examples.items() if path in code}
            if kind == "sh":
                # A command that names a file of the reader's means the one that its page shows.
                for path, suffix in re.findall(r"[ =]([\w-]+\.(py|toml))\b", code):
                    files[path] = blocks(text, "python" if suffix == "py" else "toml")[0]
            if code:
                samples.append(Sample(name, kind, code, files, examples))
    return samples


def as_param(sample, name):
    """Sweeps take long, so only the README's is among the quick tests."""
    is_slow = "hubbub sweep" in sample.code and sample.kind == "sh" and sample.name != "README.md"
    return pytest.param(sample, id=name, marks=pytest.mark.slow if is_slow else ())


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def run_sample(sample, folder):
    write_files(folder, sample.examples | sample.named_files)
    if sample.kind == "python":
        script = sample.name if sample.name.endswith(".py") else f"{Path(sample.name).stem}_md.py"
        write_files(folder, {script: sample.code})
        done = subprocess.run(
            [sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stderr
    else:
        with chdir(folder):
            for line in sample.code.splitlines():
                for words in hubbub_calls(line):
                    run_scaled_down(words)


def hubbub_calls(line):
    """The arguments that bash gives each `hubbub` in a line. It is restricted, so nothing else runs."""
    script = r"""hubbub() { printf '%s\0' "$@"; echo; }; set -e -o pipefail; """ + line
    done = subprocess.run(
        [which("bash"), "-rc", script], env={"PATH": "/dev/null"}, capture_output=True, text=True
    )
    assert done.returncode == 0 and not done.stderr, f"{line}\n{done.stderr}Run only hubbub, or see NOT_RUN."
    return [call.split("\0")[:-1] for call in done.stdout.splitlines()]


def run_scaled_down(words):
    """Call the command in this process, which spares importing numpy for each."""
    assert not any(re.match("join$|--listen|--scheduler", word) for word in words), "it names another machine"
    expected_status, expected_error = 0, ""
    if words[:2] == ["run", "box-pushing"]:
        words = [*shortened(words), "attempt_steps=10"]
    if words[0] == "run" and "--transport" not in words:
        words = [*words, "--transport", "inline"]
    elif words[0] == "sweep":
        words = [*shortened(words), "--runs", "2", "--jobs", "1"]
    elif words[0] == "replicate":
        # Even one run of each cell is slow. The folder is checked last, so its refusal passes all the rest.
        write_files(Path("taken"), {"settings.toml": ""})
        words, expected_status, expected_error = [*words, "--out", "taken"], 2, "taken holds other results"
    with redirect_stderr(StringIO()) as errors, few_pictures():
        status = main(words)
    said = errors.getvalue()
    assert status == expected_status and expected_error in said, f"hubbub {' '.join(words)}\n{said}"


@contextmanager
def few_pictures():
    with (
        patch("hubbub.reports.study_page._MAX_CHARTED", 1),
        patch("hubbub.reports.replay.animation._PICTURES", 3),
    ):
        yield


def shortened(words):
    setting = SHORT.get(words[1])
    if words[1].endswith(".toml"):
        setting = SHORT.get(re.search(r'^scenario = "(.*)"', Path(words[1]).read_text(), re.MULTILINE)[1])
    if not setting:
        return words
    return [*(word for word in words if word.partition("=")[0] != setting.partition("=")[0]), setting]
