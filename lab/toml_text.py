"""Settings as people write them: TOML files, and KEY=VALUE words on a command line."""

import json
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hubbub.noise.bad_input import BadInput, read_text
from hubbub.settings import UNSET

MAX_FILE_BYTES = 4 * 2**20
_BARE_WORD = re.compile(r"[\w./:-]+")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        why = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise BadInput(f"{path} is not valid TOML: {why}.") from None


def parse_value(text: str) -> Any:
    """A TOML value or a bare word."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        (value,) = tomllib.loads("value = " + re.sub(r"^\.(?=\d+$)", "0.", text)).values()
    except (ValueError, RecursionError):
        if text.startswith(("[", "{", '"')):
            raise BadInput(
                f"{text[:60]} is not a TOML value. Close every bracket, and quote words inside."
            ) from None
        return text
    return value


def split_assignments(words: Iterable[str]) -> dict[str, str]:
    """The text of each KEY=VALUE, by key."""
    texts: dict[str, str] = {}
    for word in words:
        key, equals, text = map(str.strip, word.partition("="))
        if not (key and equals and text):
            raise BadInput(f"{word[:60]!r} is not a setting. Write KEY=VALUE, with no spaces.")
        if key in texts:
            raise BadInput(f"{key} is given twice.")
        texts[key] = text
    return texts


def format_value(value: Any, inside: bool = False) -> str:
    """One line that `parse_value` reads back."""
    if isinstance(value, dict):
        pairs = [f"{format_value(k, True)}={format_value(v, True)}" for k, v in value.items()]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(format_value(part, True) for part in value) + "]"
    value = UNSET if value is None else value
    if isinstance(value, str) and not inside and _BARE_WORD.fullmatch(value) and parse_value(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # TOML forbids a bare DEL
