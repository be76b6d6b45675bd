"""Checks users' values against a `Section`, and turns a section back into plain values."""

import math
import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, Field, fields
from functools import cache
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec

from hubbub.broker.plugins import load_class, locate, name_of
from hubbub.noise.bad_input import BadInput, nearest
from hubbub.noise.radio_settings import RadioSettings
from hubbub.noise.section import Section
from hubbub.noise.timeline import Event

S = TypeVar("S", bound=Section)

MAX_NESTING = 16
UNSET = "none"  # TOML has no null
_hints = cache(get_type_hints)
_NOUNS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", dict: "a table"}


def nested(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """The layers as one tree, with dotted keys unfolded. A later layer wins, key by key."""
    tree: dict[str, Any] = {}
    for layer in layers:
        for key, value in flattened(layer).items():
            *parents, last = key.split(".")
            branch = tree
            for parent in parents:
                if not isinstance(branch.get(parent), dict):
                    branch[parent] = {}
                branch = branch[parent]
            if not (isinstance(value, dict) and isinstance(branch.get(last), dict)):
                branch[last] = value
    return tree


def flattened(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The tree with dotted keys, such as "radio.loss"."""
    flat = {}
    for key, value in tree.items():
        name = f"{prefix}{key}"
        if name.count(".") > MAX_NESTING:
            raise BadInput(f"{name[:40]}... is nested more than {MAX_NESTING} deep.")
        if isinstance(value, Mapping):
            flat.update(flattened(value, name + ".") or {name: {}})
        else:
            flat[name] = value
    return flat


def build(kind: type[S], values: Mapping[str, Any], folder: Path | None = None) -> S:
    """A checked section. Files that the values name are looked for in `folder` first."""
    return kind(**_checked(kind, nested(values), "", folder))


def plain(value: Any) -> Any:
    """Settings as JSON's types, with every default included."""
    if isinstance(value, Section):
        return {name: plain(getattr(value, name)) for name in _declared(type(value))}
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return name_of(value) if isinstance(value, type) else value


def described(kind: type[Section], like: Section | None = None) -> Iterator[tuple[str, Any, str]]:
    """Each setting's dotted name, default and meaning."""
    for name, (field, hint) in _declared(kind).items():
        default, meaning = getattr(like, name) if like else _default(field), field.metadata.get("meaning", "")
        if isinstance(default, Section):
            for inner, value, detail in described(type(default), default):
                yield f"{name}.{inner}", value, detail
        else:
            choices = f": {_noun(hint)}" if get_origin(hint) is Literal else ""
            yield name, plain(default), meaning + choices


def _declared(kind: type) -> dict[str, tuple[Field[Any], Any]]:
    hints = _hints(kind)
    return {field.name: (field, hints[field.name]) for field in fields(kind)}


def _default(field: Field[Any]) -> Any:
    if field.default_factory is not MISSING:
        return field.default_factory()
    return None if field.default is MISSING else field.default


def _options(hint: Any) -> list[Any]:
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    return [option for option in options if option is not NoneType]


def _is_section(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Section)


def _checked(kind: type[Section], values: Any, place: str, folder: Path | None) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        example = f"{place}{next(iter(_declared(kind)))}"
        raise BadInput(
            f"{place[:-1]} is {_shown(values)}, but must be a table of settings, such as {example}."
        )
    declared = _declared(kind)
    for name, (field, hint) in declared.items():
        if _is_section(hint) and isinstance(_default(field), dict):
            raise BadInput(f"the default of {place}{name} must be a {hint.__name__}(...), not a dict.")
        if name not in values and field.default is MISSING and field.default_factory is MISSING:
            raise BadInput(f"{place}{name} has no default, so it must be set.")
    checked: dict[str, Any] = {}
    for name, value in values.items():
        key = f"{place}{name}"
        if name not in declared:
            known = [place + inner for inner, _, _ in described(kind)]
            inside = [inner for inner in known if inner.endswith(f".{name}")]
            hint = f" Did you mean {inside[0]}?" if inside else nearest(key, known)
            raise BadInput(f"there is no setting {key}.{hint or ' `hubbub list SCENARIO` shows them all.'}")
        field, hint = declared[name]
        default, (first, *_) = _default(field), _options(hint)
        is_unset = value is None or (isinstance(value, str) and value.lower() == UNSET)
        if is_unset and (default is None or NoneType in get_args(hint)):
            checked[name] = None
        elif _is_section(first):
            inherited = {inner: getattr(default, inner) for inner in _declared(first) if default is not None}
            checked[name] = first(**inherited | _checked(first, value, key + ".", folder))
        elif get_origin(first) is list and _is_section(item := get_args(first)[0]):
            if not isinstance(value, list | tuple):
                raise BadInput(f"{key} must be a list of tables. In a file, head each one [[{key}]].")
            tables = [nested(each) if isinstance(each, Mapping) else each for each in value]
            checked[name] = [
                item(**_checked(item, each, f"{key}[{n}].", folder)) for n, each in enumerate(tables)
            ]
        elif kind is Event and name == "radio":
            checked[name] = _checked(RadioSettings, value, key + ".", folder)
        else:
            checked[name] = _leaf(key, value, hint, field.metadata, folder)
    return checked


def _leaf(key: str, value: Any, hint: Any, rules: Mapping[str, Any], folder: Path | None) -> Any:
    value = _in_range(key, value, rules, depth=0)
    if base := rules.get("plugin"):
        return _plugins(key, value, hint, base, folder)
    if rules.get("path") and isinstance(value, str):
        return str(locate(value, folder))
    if int in _options(hint) and isinstance(value, float) and value.is_integer():
        value = int(value)  # as in max_iterations=1e6
    try:
        return msgspec.convert(value, hint)
    except msgspec.ValidationError:
        choices = [str(choice) for option in _options(hint) for choice in get_args(option)]
        way_out = nearest(value, choices) if isinstance(value, str) and get_origin(hint) is Literal else ""
        raise BadInput(f"{key} is {_shown(value)}, but must be {_noun(hint)}.{way_out}") from None


def _in_range(key: str, value: Any, rules: Mapping[str, Any], depth: int) -> Any:
    """The value in Python's own types, with every number in it checked."""
    if depth > MAX_NESTING:
        raise BadInput(f"{key} is nested more than {MAX_NESTING} deep.")
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_in_range(key, part, rules, depth + 1) for part in value]
    if isinstance(value, Mapping):
        return {str(name): _in_range(f"{key}.{name}", part, rules, depth + 1) for name, part in value.items()}
    if isinstance(value, PathLike):
        return str(value)
    if isinstance(value, bool | str) or (isinstance(value, type) and rules.get("plugin")):
        return value
    if not isinstance(value, int | float):
        raise BadInput(f"{key} is {_shown(value)}, but a setting cannot hold a {type(value).__name__}.")
    least, above, most = rules.get("least"), rules.get("above"), rules.get("most")
    said = f"{key} {'has' if depth else 'is'} {_shown(value)}, but must be"
    if (
        (least is not None and value < least)
        or (above is not None and value <= above)
        or (most and value > most)
    ):
        limits = [
            (word, f"{limit:,.12g}")
            for word, limit in zip(("at least", "above", "at most"), (least, above, most))
            if limit is not None
        ]
        allowed = " and ".join(map(" ".join, limits))
        if least is not None and most is not None:
            allowed = f"between {limits[0][1]} and {limits[1][1]}"
        percent = (
            f" For {value:g}%, write {value / 100:g}." if (least, most) == (0, 1) and 1 < value <= 100 else ""
        )
        raise BadInput(f"{said} {allowed}.{percent}")
    if abs(value) >= 2**63 or math.isnan(value):
        raise BadInput(f"{said} a finite number that fits 64 bits.")
    return value


def _plugins(key: str, value: Any, hint: Any, base: type, folder: Path | None) -> Any:
    """Load the classes that a value names. The choices of a `Literal` in its type stay words."""
    if get_origin(hint) is list:
        return [
            _plugins(key, part, type, base, folder)
            for part in (value if isinstance(value, list) else [value])
        ]
    if hint is Any and isinstance(value, list):
        return [_plugins(key, part, type, base, folder) for part in value]
    if hint is Any and isinstance(value, dict):
        return {name: _plugins(f"{key}.{name}", part, type, base, folder) for name, part in value.items()}
    words = [word for option in _options(hint) if get_origin(option) is Literal for word in get_args(option)]
    if value in words:
        return value
    if words and isinstance(value, str) and not ("." in value or ":" in value):
        allowed = f"{', '.join(words)}, or your own as file.py:Class"
        raise BadInput(f"{key} is {_shown(value)}, but must be one of {allowed}.{nearest(value, words)}")
    try:
        return load_class(value, base, folder)
    except BadInput as error:
        raise BadInput(f"{key}: {error}") from None


def _noun(hint: Any) -> str:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(map(_noun, _options(hint)))
    if origin is Literal:
        return "one of " + ", ".join(map(str, parts))
    if origin is tuple and ... not in parts:
        return f"a list of {len(parts)} values, each {_noun(parts[0])}"
    if origin in (list, tuple):
        return f"a list in which each is {_noun(parts[0])}"
    return _NOUNS.get(origin or hint, str(hint))


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else reprlib.repr(value)
