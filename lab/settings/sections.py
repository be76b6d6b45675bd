"""Checks users' values against a `Section`, and turns a section back into plain values."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, Field, fields
from functools import lru_cache
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from hubbub.base.bad_input import BadInput, nearest
from hubbub.base.section import Section
from hubbub.broker.code.folders import Folders, shortened
from hubbub.broker.code.plugins import name_of
from hubbub.broker.events import Event
from hubbub.noise.radio.settings import RadioSettings
from hubbub.settings.values import MAX_NESTING, check_range, checked_value, noun, options_of, shown

UNSET = "none"  # TOML has no null


def _by_class[T](function: Callable[[type], T]) -> Callable[[type], T]:
    """A cache that is bounded, as each copy of a user's code has new classes."""
    return lru_cache(maxsize=32)(function)


def nested(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """The layers as one tree, with dotted keys unfolded. A later layer wins, key by key."""
    tree: dict[str, Any] = {}
    for layer in layers:
        for key, value in (flat := flattened(layer)).items():
            *parents, last = key.split(".")
            branch = tree
            for depth, parent in enumerate(parents, 1):
                if not isinstance(flat.get(whole := ".".join(parents[:depth])), dict | None):
                    raise BadInput(f"{whole} is set as a whole, so {key} cannot be set too. Keep one.")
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
        parts = value if isinstance(value, list | tuple) else [value]
        if any(isinstance(part, Section) for part in parts):  # such as a `Box`, which counts as its table
            value = plain(value)
        if isinstance(value, Mapping):
            flat.update(flattened(value, name + ".") or {name: {}})
        else:
            flat[name] = value
    return flat


def build[S: Section](kind: type[S], values: Mapping[str, Any], folders: Folders | None = None) -> S:
    """A checked section. A setting that names a file then holds its whole path."""
    _check_defaults(kind)
    section = kind(**_checked(kind, nested(values), "", folders or Folders()))
    # A value that was worked out is stored too, and the stored settings must be fit to run again.
    for name, (field, _) in _declared(kind).items():
        if default_of(kind, name) is None and name not in values:
            check_range(f"with these settings, {name}", getattr(section, name), field.metadata)
    return section


def checked_settings[S: Section](kind: type[S], /, **values: Any) -> S:
    """Settings for use outside a run, given and checked as for `hubbub.run`."""
    return build(kind, values)


def plain(value: Any, folder: Path | None = None, is_path: bool = False) -> Any:
    """Settings as JSON's types, with every default included, and files as one would type them in a folder."""
    if type(value) in (int, float, bool, NoneType):
        return value
    if isinstance(value, Section):
        return {
            name: plain(getattr(value, name), folder, field.metadata.get("path", False))
            for name, (field, _) in _declared(type(value)).items()
        }
    if isinstance(value, dict):
        return {key: plain(part, folder) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part, folder, is_path) for part in value]
    if hasattr(value, "tolist") and not isinstance(value, type):  # a default is kept as it was declared
        return value.tolist()
    if isinstance(value, PathLike):
        value = str(value)
    if is_path and folder and isinstance(value, str) and value:
        return shortened(Path(value), folder)
    return name_of(value, folder) if isinstance(value, type) else value


def files_named(value: Any, folder: Path, is_path: bool = False) -> Iterator[str]:
    """The data files and the Python files that settings name, as one would type them in a folder."""
    if isinstance(value, Section):
        for name, (field, _) in _declared(type(value)).items():
            if (
                field.metadata.get("path")
                or field.metadata.get("plugin")
                or isinstance(getattr(value, name), Section)
            ):
                yield from files_named(getattr(value, name), folder, field.metadata.get("path", False))
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from files_named(part, folder, is_path)
    elif isinstance(value, type) and not value.__module__.startswith("hubbub."):
        yield name_of(value, folder).rpartition(":")[0]
    elif is_path and value:
        yield shortened(Path(value), folder)


def described(kind: type[Section], like: Section | None = None) -> Iterator[tuple[str, Any, str]]:
    """Each setting's dotted name, default and meaning."""
    for name, (field, hint) in _declared(kind).items():
        default = default_of(kind, name) if like is None else getattr(like, name)
        if isinstance(default, Section):
            for inner, value, detail in described(type(default), default):
                yield f"{name}.{inner}", value, detail
        else:
            choices = f": {noun(hint)}" if get_origin(hint) is Literal else ""
            yield name, plain(default), field.metadata.get("meaning", "") + choices


def default_of(kind: type, name: str) -> Any:
    """Only to be read: every caller gets the same object."""
    return _defaults(kind)[name]


@_by_class
def _defaults(kind: type) -> dict[str, Any]:
    return {name: _default(field) for name, (field, _) in _declared(kind).items()}


@_by_class
def _declared(kind: type) -> dict[str, tuple[Field[Any], Any]]:
    try:
        hints = get_type_hints(kind)
    except NameError as error:
        raise BadInput(
            f"a setting of {kind.__name__} has the type {error.name}, which is not defined."
        ) from None
    return {field.name: (field, hints[field.name]) for field in fields(kind)}


def _default(field: Field[Any]) -> Any:
    if field.default_factory is not MISSING:
        return field.default_factory()
    return None if field.default is MISSING else field.default


def _is_section(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Section)


def _check_defaults(kind: type[Section], like: Section | None = None, place: str = "") -> None:
    for name, (field, hint) in _declared(kind).items():
        default = default_of(kind, name) if like is None else getattr(like, name)
        needs = field.metadata.get("needs") or {}
        if not (isinstance(needs, dict) and all(map(callable, needs.values()))):
            raise BadInput(f'the needs of {place}{name} must be like {{"wind": lambda s: s.wind_mps > 0}}.')
        if isinstance(default, Section):
            _check_defaults(type(default), default, f"{place}{name}.")
        elif _is_section(hint) and isinstance(default, dict):
            raise BadInput(f"the default of {place}{name} must be a {hint.__name__}(...), not a dict.")
        else:
            check_range(f"the default of {place}{name}", default, field.metadata)


def _checked(kind: type[Section], values: Any, place: str, folders: Folders) -> dict[str, Any]:
    """The keywords for a section, from the table that a user gave at this place."""
    declared = _declared(kind)
    if not isinstance(values, Mapping):
        example = f"{place}{next(iter(declared))}"
        raise BadInput(f"{place[:-1]} is {shown(values)}, but must be a table, with keys such as {example}.")
    for name in values:
        if name not in declared:
            known = [place + inner for inner, _, _ in described(kind)]
            inside = [inner for inner in known if inner.endswith(f".{name}")]
            near = f" Did you mean {inside[0]}?" if inside else nearest(place + name, known)
            way_out = near or " `hubbub list SCENARIO` shows them all."
            raise BadInput(f"there is no setting {place}{name}.{way_out}")
    for name, (field, _) in declared.items():
        if name not in values and field.default is MISSING and field.default_factory is MISSING:
            raise BadInput(f"{place}{name} has no default, so it must be set.")
    return {name: _entry(kind, name, value, place + name, folders) for name, value in values.items()}


def _entry(kind: type[Section], name: str, value: Any, key: str, folders: Folders) -> Any:
    field, hint = _declared(kind)[name]
    default, (first, *_) = _default(field), options_of(hint)
    is_unset = value is None or (isinstance(value, str) and value.lower() == UNSET)
    if is_unset and (default is None or NoneType in get_args(hint)):
        return None
    if _is_section(first):
        given = _checked(first, value, f"{key}.", folders)
        if default is None or (isinstance(default, RadioSettings) and given.get("preset")):
            return first(**given)
        return first(**{inner: getattr(default, inner) for inner in _declared(first)} | given)
    if get_origin(first) is list and _is_section(item := get_args(first)[0]):
        if not isinstance(value, list | tuple):
            raise BadInput(f"{key} must be a list of tables. In a file, head each one [[{key}]].")
        tables = [nested(each) if isinstance(each, Mapping) else each for each in value]
        return [item(**_checked(item, table, f"{key}[{n}].", folders)) for n, table in enumerate(tables)]
    if kind is Event and name == "radio":  # changes, which make a whole section only with the run's radio
        return _checked(RadioSettings, value, f"{key}.", folders)
    return checked_value(key, value, hint, field.metadata, folders)
