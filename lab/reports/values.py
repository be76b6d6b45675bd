"""Senses, acts and bodies can be any msgpack value. Here they become short text, or JSON."""

import math
from itertools import islice
from typing import Any

from hubbub.base.payload import MAX_DEPTH

MAX_TEXT = 160
_MAX_PARTS = 40
_MAX_JSON_DEPTH = MAX_DEPTH + 3  # a line, what it heard and a message hold a body


def as_text(value: Any) -> str:
    """One line of at most `MAX_TEXT` characters."""
    return as_label(_text(value, 3))


def as_label(value: Any) -> str:
    """Like `as_text`, but text has no quotes and None is blank."""
    if isinstance(value, str):
        return value if len(value) <= MAX_TEXT else value[: MAX_TEXT - 1] + "…"
    return "" if value is None else as_text(value)


def _text(value: Any, depth: int) -> str:
    kind = type(value)
    if kind is int:
        return str(value)
    if kind is float:
        return f"{value:.4g}"
    if kind is list or kind is tuple:
        parts = [_text(part, depth - 1) for part in value[:_MAX_PARTS]] if depth else []
        return f"({_joined(parts, len(value))})"
    if kind is dict:
        pairs = islice(value.items(), _MAX_PARTS if depth else 0)
        parts = [f"{_text(key, depth - 1)}: {_text(part, depth - 1)}" for key, part in pairs]
        return "{" + _joined(parts, len(value)) + "}"
    return repr(value[:MAX_TEXT] if kind is str or kind is bytes else value)


def _joined(parts: list[str], whole_length: int) -> str:
    return ", ".join([*parts, "…"] if len(parts) < whole_length else parts)


def as_json(value: Any, depth: int = _MAX_JSON_DEPTH) -> Any:
    """What JSON has no form for becomes an object with one key that starts with $."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"$float": str(value)}
    if isinstance(value, bytes):
        return {"$bytes": value.hex()}
    if depth and isinstance(value, list | tuple):
        return [as_json(part, depth - 1) for part in value]
    if depth and isinstance(value, dict):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: as_json(part, depth - 1) for key, part in value.items()}
        return {"$map": [[as_json(key, depth - 1), as_json(part, depth - 1)] for key, part in value.items()]}
    return {"$text": as_text(value)}
