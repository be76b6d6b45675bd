"""Where a case happens, and what must hold after every command."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from real_processes import HUBBUB, ended, is_gone, started, wait_for

from hubbub.settings.sections import flattened
from hubbub.settings.toml_text import format_value

ODD_NAMES = [
    "two  words ",
    "résumé à Łódź",
    "de\u0301compose\u0301 機械",
    'it\'s 100% "$HOME" & {a,b} [c] #1',
    "x" * 255,
    "é" * 36,  # short in characters, but too long for a socket in bytes
    "/".join(["deep and long " * 12] * 8),
]


class Case:
    """Takes over its process's working folder, temporary folder and standard error."""

    def __init__(self, rng, folder):
        self.rng, self.folder, self.story, self.socket_folders = rng, folder, [], set()
        self.errors = folder / "errors"
        os.dup2(os.open(self.errors, os.O_WRONLY | os.O_CREAT), sys.stderr.fileno())
        self.settle(odd=rng.random() < 0.3)

    def settle(self, odd):
        home, self.temporary = (self.folder / f"{part}{odd:d}" / self.name(odd) for part in "wt")
        for folder in home, self.temporary:
            folder.mkdir(parents=True, exist_ok=True)
        os.chdir(home)
        os.environ["TMPDIR"], tempfile.tempdir = str(self.temporary), None
        self.out = Path("out", self.name(odd))
        self.story[:] = [f"in {str(home)[:80]!r}, with TMPDIR={str(self.temporary)[:80]!r}"]

    def name(self, odd):
        return self.rng.choice(ODD_NAMES) if odd else "a"

    @contextmanager
    def start(self, *words, under=()):
        """Start `hubbub WORDS`. `under` is a command that sets limits and runs the rest."""
        self.story.append("$ " + shlex.join(map(str, [*under, "hubbub", *words])))
        with started(*under, *HUBBUB, *words) as process:
            yield process

    def end(self, process):
        """Its status and errors, once it and all that it started have gone."""
        try:
            status, _, errors = ended(process)
        except subprocess.TimeoutExpired:
            what = "hang" if process.poll() is None else "orphan"
            raise AssertionError(f"{what}: {commands(descendants())}") from None
        self.story.append(f"{errors}status {status}")
        assert "Traceback" not in errors and "Exception ignored" not in errors, "a traceback"
        assert "UserWarning" not in errors, "a warning"
        assert status <= 0 or "hubbub: " in errors, "a failure with no message"
        self.check_nothing_is_left()
        return status, errors

    def finish(self, *words, under=()):
        with self.start(*words, under=under) as process:
            return self.end(process)

    def note_sockets(self):
        """With a long TMPDIR, sockets are among other runs' in /tmp. The supervisor's command says where."""
        words = [word for command in commands(descendants()) for word in command]
        self.socket_folders |= {Path(word) for word in words if word.startswith("/tmp/hubbub-")}

    def check_nothing_is_left(self):
        with suppress(AssertionError):
            wait_for(lambda: not descendants())
        assert not descendants(), f"orphan: {commands(descendants())}"
        left = [*self.temporary.iterdir(), *filter(Path.exists, self.socket_folders)]
        assert not left, f"leftover: {left}"
        assert "Traceback" not in (errors := self.errors.read_text()), errors


def descendants():
    return [each for each in psutil.Process().children(recursive=True) if not is_gone(each.pid)]


def commands(processes):
    return [command_of(each) for each in processes]


def command_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


def as_words(settings):
    return [f"{key}={format_value(value)}" for key, value in flattened(settings).items()]
