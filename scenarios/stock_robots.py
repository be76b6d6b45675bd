"""What worlds share in dealing with their stock robots, and with users' robots in their place."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import fields
from typing import Any

import msgspec

from hubbub.base.bad_input import BadInput
from hubbub.broker.record.keeper import robots_have
from hubbub.broker.settings import Settings

_MISFIT = ValueError, msgspec.ValidationError


def stock_ids(settings: Settings) -> list[int]:
    return [robot for robot in range(settings.robots) if settings.own_class(robot) is None]


def briefed(settings: Settings, rules: type[msgspec.Struct]) -> dict[str, Any]:
    """The settings that `rules` names, as a brief from which a stock robot makes its `rules`."""
    return {name: getattr(settings, name) for name in rules.__struct_fields__}


def refuse_overrides(settings: Settings, names: Iterable[str]) -> None:
    """As `brief.*`, these would reach the stock robots unchecked, and the world not at all."""
    for name in names:
        if name in settings.brief and stock_ids(settings):
            if name in {field.name for field in fields(settings)}:
                raise BadInput(f"brief.{name} would override the setting {name}. Set that, or rename yours.")
            raise BadInput(
                f"brief.{name} would override what the world tells its stock robots. Rename yours."
            )


def check_loaded(settings: Settings, read: Callable[[Any], object]) -> None:
    """Refuse loaded tables that a stock robot would get, and could not read."""
    robots = settings.saved.robots if settings.saved else []
    for robot in stock_ids(settings):
        if robot < len(robots) and robots[robot] is not None:
            try:
                read(robots[robot])
            except _MISFIT as error:
                raise BadInput(
                    f"{settings.load}: robot {robot}'s tables do not fit the stock robot: {error}. "
                    "If a class of yours learned them, set `robot` to it."
                ) from None


def readable[T](
    answers: Mapping[int, Any], crashed: Container[int], read: Callable[[Any], T]
) -> tuple[dict[int, T], list[str]]:
    """Of the answers to "tables", those that the world can judge, and remarks on the others."""
    tables, silent, misfits = {}, [], {}
    for robot, answer in answers.items():
        if answer is not None:
            try:
                tables[robot] = read(answer)
            except _MISFIT as error:
                misfits[robot] = error
        elif robot not in crashed:
            silent.append(robot)
    remarks = []
    if silent:
        remarks.append(
            f"{robots_have(silent)} no method on_tables, so the metrics that read tables leave them out. "
            "To be judged, saved and frozen for tests, a robot needs the methods in docs/robots.md."
        )
    if misfits:
        remarks.append(
            f"{robots_have(list(misfits))} tables of another shape than this world judges "
            f"({next(iter(misfits.values()))!s:.200}), so the metrics that read tables leave them out."
        )
    return tables, remarks
