"""Checks one value against its setting's type and range."""

import math
import os
import re
import reprlib
from collections.abc import Mapping
from functools import partial
from os import PathLike
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import msgspec

from hubbub.base.bad_input import BadInput, nearest, refusing_with
from hubbub.broker.code.folders import Folders
from hubbub.broker.code.inputs import note_path, watchers
from hubbub.broker.code.plugins import load_class

MAX_NESTING = 16
DEPLOYED_POLICY = "as_robot(policy)"  # the name of the robot class that an environment makes for one
_NOT_TEXT = re.compile("[\ud800-\udfff]")  # what Python makes of bytes that it cannot decode
_NOUNS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", dict: "a table"}

Rules = Mapping[str, Any]  # the keywords that `setting` was given


def checked_value(key: str, value: Any, hint: Any, rules: Rules, folders: Folders) -> Any:
    value = _native(key, value, rules, depth=0)
    if base := rules.get("plugin"):
        return _plugins(key, value, hint, base, folders)
    if rules.get("path"):
        value = _located(key, value, folders)
    if watchers():
        _note_files(value)
    if int in options_of(hint) and isinstance(value, float) and value.is_integer():
        value = int(value)  # as in max_iterations=1e6
    try:
        return msgspec.convert(value, hint)
    except msgspec.ValidationError:
        is_word = isinstance(value, str) and get_origin(hint) is Literal
        way_out = nearest(value, map(str, get_args(hint))) if is_word else ""
        raise BadInput(f"{key} is {shown(value)}, but must be {noun(hint)}.{way_out}") from None


def check_range(subject: str, value: Any, rules: Rules, verb: str = "is") -> None:
    """Refuse a number that is outside its setting's range, or a list that has one."""
    if isinstance(value, list | tuple):
        for part in value:
            check_range(subject, part, rules, "has")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return
    least, above, most = rules.get("least"), rules.get("above"), rules.get("most")
    too_low = (least is not None and value < least) or (above is not None and value <= above)
    if not (too_low or (most is not None and value > most)):
        return
    if least is not None and most is not None:
        allowed = f"between {least:,.12g} and {most:,.12g}"
    else:
        limits = {"at least": least, "above": above, "at most": most}
        allowed = " and ".join(f"{word} {at:,.12g}" for word, at in limits.items() if at is not None)
    is_percent = (least, most) == (0, 1) and 1 < value <= 100
    way_out = f" For {value:g}%, write {value / 100:g}." if is_percent else ""
    raise BadInput(f"{subject} {verb} {shown(value)}, but must be {allowed}.{way_out}")


def options_of(hint: Any) -> list[Any]:
    """The types that a hint allows, besides None."""
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    return [option for option in options if option is not NoneType]


def _native(key: str, value: Any, rules: Rules, depth: int) -> Any:
    """The value in Python's own types, with every number in it checked."""
    if depth > MAX_NESTING:
        raise BadInput(f"{key} is nested more than {MAX_NESTING} deep.")
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_native(key, part, rules, depth + 1) for part in value]
    if isinstance(value, Mapping):
        return {str(name): _native(f"{key}.{name}", part, rules, depth + 1) for name, part in value.items()}
    if isinstance(value, str | PathLike):
        if _NOT_TEXT.search(str(value)):
            raise BadInput(f"{key} is {shown(value)}, which is not UTF-8 text.")
        return value if isinstance(value, str) else str(value)
    if isinstance(value, bool) or (isinstance(value, type) and rules.get("plugin")):
        return value
    if not isinstance(value, int | float):
        raise BadInput(f"{key} is {shown(value)}, but a setting cannot hold a {type(value).__name__}.")
    check_range(key, value, rules, verb := "has" if depth else "is")
    if abs(value) >= 2**63 or math.isnan(value):
        raise BadInput(f"{key} {verb} {shown(value)}, but must be a finite number that fits 64 bits.")
    return value


def _located(key: str, value: Any, folders: Folders) -> Any:
    if isinstance(value, list):  # in which an empty text names no file
        return [part and _located(key, part, folders) for part in value]
    return str(folders.locate(value, key)) if isinstance(value, str) else value


def _note_files(value: Any) -> None:
    """Compiled code opens files unseen, so a file that a setting names counts as read."""
    if isinstance(value, str):
        if os.path.isfile(value):
            note_path(value)
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            _note_files(part)


def _plugins(key: str, value: Any, hint: Any, base: type, folders: Folders) -> Any:
    """Load the classes that a value names. The choices of a `Literal` in its type stay words."""
    if get_origin(hint) is list or (hint is Any and isinstance(value, list)):
        parts = value if isinstance(value, list) else [value]
        return [_plugins(key, part, type, base, folders) for part in parts]
    if hint is Any and isinstance(value, dict):
        return {name: _plugins(f"{key}.{name}", part, type, base, folders) for name, part in value.items()}
    words = [
        word for option in options_of(hint) if get_origin(option) is Literal for word in get_args(option)
    ]
    if value in words:
        return value
    if words and isinstance(value, str) and not ("." in value or ":" in value):
        allowed = f"{', '.join(words)}, or your own as file.py:Class"
        raise BadInput(f"{key} is {shown(value)}, but must be one of {allowed}.{nearest(value, words)}")
    # Before its script is loaded, which may train all over again.
    if isinstance(value, str) and value.endswith(f":{DEPLOYED_POLICY}"):
        raise BadInput(
            f"{key} was a policy from env.as_robot, which is not stored with a run. "
            "Repeat the run from the script or notebook that has the policy."
        )
    with refusing_with(f"{key}: "):
        return load_class(value, base, partial(folders.locate, key=key))


def noun(hint: Any) -> str:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(map(noun, options_of(hint)))
    if origin is Literal:
        return "one of " + ", ".join(map(str, parts))
    if origin is tuple and ... not in parts:
        return f"a list of {len(parts)} values, each {noun(parts[0])}"
    if origin in (list, tuple):
        return f"a list in which each is {noun(parts[0])}"
    return _NOUNS.get(origin or hint, str(hint))


def shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else reprlib.repr(value)
