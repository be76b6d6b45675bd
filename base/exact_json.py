"""Python's values in JSON's types and back, with nothing changed on the way. docs/files.md lists the tags."""

import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from typing import Any

lazy import numpy as np

_MAX_DEPTH = 64  # tags make a value up to three times as deep, and it must still fit the wire
_ARRAY_KINDS = "biufc"  # numpy's truths and numbers: any other array may hold pointers
_STORABLE = "None, booleans, numbers, text, bytes, lists, tuples, sets, dicts and numpy's arrays of numbers"


class Unstorable(ValueError):
    """The text says what cannot be stored, and continues "... cannot be stored: "."""


def as_base64(data: bytes) -> str:
    return b64encode(data).decode()


def from_base64(text: Any) -> bytes:
    return b64decode(text, validate=True)


def tagged(value: Any, depth: int = 0, spell: Callable[[bytes], Any] = as_base64) -> Any:
    """What JSON has no form for becomes an object with one key, which starts with $.

    `spell` gives what stands for the bytes of an array, or for bytes.
    """
    if depth > _MAX_DEPTH:
        raise Unstorable(f"it is nested more than {_MAX_DEPTH} deep, or holds itself")
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**64 else {"$int": hex(value)}
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else {"$float": str(float(value))}
    if isinstance(value, str):
        try:
            return value.encode().decode()
        except UnicodeEncodeError:
            raise Unstorable(f"{value!a:.60} is not UTF-8 text") from None
    if isinstance(value, bytes | bytearray):
        return {"$base64": spell(bytes(value))}
    if isinstance(value, list):
        if _are_floats(value) and all(map(math.isfinite, value)):
            return list(value)
        return [tagged(part, depth + 1, spell) for part in value]
    if isinstance(value, tuple):
        return {"$tuple": tagged(list(value), depth, spell)}
    if isinstance(value, set):
        return {"$set": sorted(tagged(list(value), depth, spell), key=repr)}
    if isinstance(value, dict):
        pairs = [
            [tagged(key, depth + 1, spell), tagged(part, depth + 1, spell)] for key, part in value.items()
        ]
        has_plain_keys = all(type(key) is str and not key.startswith("$") for key, _ in pairs)
        return dict(pairs) if has_plain_keys else {"$map": pairs}
    if type(value).__module__ == "numpy" and hasattr(value, "tobytes") and value.dtype.kind in _ARRAY_KINDS:
        if type(value).__name__ == "ndarray":
            return {"$array": [value.dtype.str, list(value.shape), spell(value.tobytes())]}
        if isinstance(number := value.item(), int | float):
            return tagged(number)
    way_out = "Give its .numpy()" if hasattr(value, "numpy") else f"Use {_STORABLE}"
    raise Unstorable(f"it holds a {type(value).__name__}. {way_out}")


def _are_floats(values: Sequence[Any]) -> bool:
    """Most of most tables is rows of floats, which need no call each."""
    return set(map(type, values)) == {float}


def untagged(value: Any, read: Callable[[Any], bytes] = from_base64) -> Any:
    """The inverse of `tagged`, also after the wire has made its lists tuples. Raises ValueError."""

    def whole(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(value if _are_floats(value) else map(whole, value))
        if not isinstance(value, dict):
            return value
        match list(value.items()):
            case [("$int", digits)]:
                return int(digits, 16)
            case [("$float", word)]:
                return float(word)
            case [("$base64", spelled)]:
                return read(spelled)
            case [("$tuple", parts)]:
                return tuple(map(whole, parts))
            case [("$set", parts)]:
                return set(map(whole, parts))
            case [("$map", pairs)]:
                return dict(map(whole, pairs))
            case [("$array", (str(dtype), shape, spelled))] if dtype[1:2] in _ARRAY_KINDS:
                return np.frombuffer(read(spelled), dtype).reshape(shape).copy()
        return {key: whole(part) for key, part in value.items()}

    try:
        return whole(value)
    except (TypeError, RecursionError) as error:
        raise ValueError(error) from None
