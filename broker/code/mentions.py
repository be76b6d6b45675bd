"""Finds the files that users' code mentions. Compiled libraries and child processes open them unseen."""

import ast
import os
import pickletools
from collections.abc import Iterator
from contextlib import suppress

from hubbub.broker.code.capture import Capture


def mentioned_files(captured: Capture) -> list[str]:
    """Each text in the code or its state that names a file, from the working folder or beside the code."""
    sources = [source for known in captured.sources.values() for source in known.values()]
    words = {word for source in sources for word in _words(source.text)}
    for packed in captured.classes, captured.state:
        words.update(value for _, value, _ in pickletools.genops(packed) if type(value) is str)
    if captured.libraries <= {"numpy"} and words.isdisjoint({"subprocess", "ctypes"}):
        return []  # Python tells of all that these open
    folders = {"", *(os.path.dirname(source.path) for source in sources), captured.search_path[0]}
    paths = {os.path.join(folder, word) for folder in folders for word in words if not word.endswith(".py")}
    return sorted(filter(os.path.isfile, paths))


def _words(source: bytes) -> Iterator[str]:
    """Its texts and imports, but for those that only a script uses."""
    with suppress(SyntaxError, ValueError):
        for statement in ast.parse(source).body:
            if not (isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)):
                for node in ast.walk(statement):
                    for key in "value", "name", "module":
                        if isinstance(word := getattr(node, key, None), str):
                            yield word
