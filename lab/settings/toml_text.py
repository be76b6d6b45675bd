"""Single settings as people write them: TOML values, and KEY=VALUE words on a command line."""

import json
import re
import tomllib
from collections.abc import Iterable
from typing import Any

from hubbub.base.bad_input import BadInput, refusing_with
from hubbub.settings.sections import UNSET
from hubbub.settings.typing_slips import slip_in

# Numbers that TOML would want another digit in, such as -.5 and 5.
LOOSE_NUMBER = re.compile(r"[-+]?(\.\d+|\d+\.)([eE][-+]?\d+)?", re.ASCII)
# These would pass for text, which nobody who types them means.
_NO_WORD = re.compile(r"[-+]?[\d.]*\d\s*%|[-+]?\d+(,\d+)+|[−–—]\.?\d[\d.]*|[“”„‘’«»].*")
_BARE_WORD = re.compile(r"[\w./:-]+")


def parse_setting(key: str, text: str) -> Any:
    with refusing_with(f"{key}: "):
        return parse_value(text)


def parse_value(text: str) -> Any:
    """A TOML value or a bare word."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if LOOSE_NUMBER.fullmatch(text):
        return float(text)
    if _NO_WORD.fullmatch(text):
        several = " For several values, use `hubbub sweep`." if "," in text else ""
        raise BadInput(f"{slip_in(text)}{several} If it is meant as text, write '\"{text[:60]}\"'.")
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except ValueError, RecursionError:
        if text.startswith(("[", "{", '"')):
            way_out = slip_in(text) or "Close every bracket, and quote words inside."
            raise BadInput(f"{text[:60]} is not a TOML value. {way_out}") from None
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
